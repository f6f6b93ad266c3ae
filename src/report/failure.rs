//! Finds the line that explains a failure in what a runner printed. This describes a result and never decides one.

use crate::model::text;
use regex::Regex;
use std::sync::LazyLock;

/// How the line begins with which Go reports a panic.
pub const GO_PANIC: &str = "panic: ";

/// What Go logs for a test that it fails because of a data race.
pub const GO_RACE_VERDICT: &str = "race detected during execution of test";

const RUST_PANIC: &str = r"panicked at (?<place>[^\n]+?):[0-9]+:[0-9]+:\n(?<message>[^\n]*)";

const GO_CRASH: &str = r"(?m)^(?<message>(?:panic|fatal error): [^\n]*?)(?: \[recovered[^\n]*)?$";

const GO_TESTIFY: &str = concat!(
    r"Error Trace:[ \t]+(?:[^\n]*/)?(?<place>[^/\n]+\.go):[0-9]+\n",
    r"(?:[^\n]*\n)*?[ \t]+Error:[ \t]+(?<message>[^\n]+)",
);

/// Logs and failures look alike in Go, and the failure is nearly always the last of them.
const GO_LAST_LOG_LINE: &str = r"(?s:.*)(?m:^)[ \t]+(?<place>[^ \n:]+\.go):[0-9]+: (?<message>[^\n]+)";

/// pytest ends with the file that raised the exception, which is also what flakelab's own plugin records.
const PYTEST: &str = r"(?m)^E +(?<message>[^\n]+)(?:(?s:.*)^(?:[^\n]*/)?(?<place>[^/\n]+\.py):[0-9]+: [A-Za-z_.]+$)?";

/// The first pattern that matches gives the message, and the place if it has one.
static FAILURE_PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [RUST_PANIC, GO_CRASH, GO_TESTIFY, GO_LAST_LOG_LINE, PYTEST]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

/// A line in which a compiler or a runner gives up, after any prefix that pytest, Maven or the JVM puts before it.
static ERROR_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let rust_error = r"error(?:\[[^\n]+\])?: [^\n]+";
    let pytest_error = r"ERROR: [^\n]+";
    let error_at_source_line = r"[^ \n]+\.(?:go|java|kt):\[?[0-9][^\n]+";
    let exception = r"[\w.$:]*(?:Error|Exception)(?: \[[A-Z_]+\])?: [^\n]+";
    let bare_jvm_exception = r"(?:[a-z]\w*\.)+[\w$]*(?:Error|Exception)$";
    let ruby_exception = r"[^ \n]+:[0-9]+:in [^\n]+ \([A-Z][\w:]*\)$";
    let tool_error = r"(?:go|panic|[^ \n]+: error): [^\n]+";
    let kinds =
        [rust_error, pytest_error, error_at_source_line, exception, bare_jvm_exception, ruby_exception, tool_error];
    let prefix = r#"E +|e: |\[ERROR\] +|Exception in thread "[^\n"]*" "#;
    Regex::new(&format!(r"(?m)^(?:{prefix})?(?<line>{})", kinds.join("|"))).expect("a valid pattern")
});

/// How Maven and Gradle sum up a failed build. Gradle gives the reasons on lines of their own.
static BUILD_SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let heading = r"(?:\[(?:ERROR|FATAL)\] +)+|\* What went wrong:\n";
    Regex::new(&format!(r"(?m)^(?:{heading})(?<line>[^ \n][^\n]*(?:\n *> [^\n]+)*)")).expect("a valid pattern")
});

/// A line of a stack trace of the JVM, Node, Ruby or Python.
static FRAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"^\s+(?:at |from |File "|\.\.\. [0-9]+ )"#).expect("a valid pattern"));

/// Words in lines that look like errors and explain nothing.
const FALSE_ALARMS: [&str; 5] =
    ["go: downloading", "ERROR: usage:", ": warning: ", "COMPILATION ERROR", "Some problems were encountered"];

/// One failure in the runner's words, from which its signature is made. An execution can have several.
#[derive(Clone, Debug, PartialEq)]
pub enum Account {
    /// A message and a stack trace. Either may be empty.
    Trace { message: String, text: String },
    /// All that a program printed, with nothing to mark the lines that explain its failure.
    Log(String),
}

impl Account {
    pub fn trace(message: &str, text: &str) -> Self {
        Self::Trace { message: message.into(), text: text.into() }
    }
}

/// What can be told from a failure's text. Either part may be empty.
#[derive(Debug, Default, PartialEq)]
pub struct Summary {
    /// The file in which the test failed.
    pub place: String,
    /// The failure in one line.
    pub message: String,
}

pub fn summarise(detail: &str) -> Summary {
    if detail.is_empty() {
        return Summary::default();
    }
    if let Some(found) = FAILURE_PATTERNS.iter().find_map(|pattern| pattern.captures(detail)) {
        let group = |name| found.name(name).map_or("", |group| group.as_str());
        return Summary { place: group("place").to_owned(), message: text::headline(group("message")) };
    }
    // Go marks the start of a test with `=== RUN`.
    let first_line = detail.lines().find(|line| !line.trim().is_empty() && !line.starts_with("=== "));
    Summary { place: String::new(), message: text::headline(first_line.unwrap_or_default()) }
}

/// The line of a build's or a runner's own output that best says why it gave up: its first error, else its last line
/// outside a stack trace.
pub fn complaint(output: &str) -> String {
    let output = text::clean(output);
    let first_match = |pattern: &Regex| {
        let mut lines = pattern.captures_iter(&output).filter_map(|found| found.name("line"));
        lines.find(|line| !FALSE_ALARMS.iter().any(|words| line.as_str().contains(words)))
    };
    if let Some(error) = first_match(&ERROR_LINE).or_else(|| first_match(&BUILD_SUMMARY)) {
        let parts: Vec<&str> = error.as_str().lines().map(str::trim).collect();
        return text::headline(&parts.join(" "));
    }
    let last_line = output.lines().rfind(|line| !line.trim().is_empty() && !FRAME.is_match(line));
    text::headline(last_line.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_summary(detail: &str, place: &str, message: &str) {
        assert_eq!(summarise(detail), Summary { place: place.into(), message: message.into() });
    }

    #[test]
    fn a_rust_panic_gives_its_file_and_message() {
        assert_summary("\nthread 't' (3) panicked at src/lib.rs:10:19:\nempty\nnote: …", "src/lib.rs", "empty");
    }

    #[test]
    fn a_go_failure_is_its_panic_its_assertion_or_its_last_log_line() {
        assert_summary("--- FAIL: T\npanic: nil map [recovered, repanicked]\n", "", "panic: nil map");
        let testify = "    a_test.go:9: \n    \tError Trace:\t/r/a_test.go:9\n    \tError:  \tNot equal\n";
        assert_summary(testify, "a_test.go", "Not equal");
        assert_summary("    a_test.go:8: starting\n    a_test.go:9: tails\n", "a_test.go", "tails");
    }

    #[test]
    fn any_other_failure_is_its_first_line() {
        assert_summary("\n\x1b[31mError: boom\x1b[0m\n    at a.js:1", "", "Error: boom");
    }

    #[test]
    fn a_complaint_skips_progress_lines() {
        let cargo = "   Compiling a\nerror[E0425]: no `x`\nerror: could not compile";
        assert_eq!(complaint(cargo), "error[E0425]: no `x`");
        let go = "go: downloading x\n# a\na_test.go:5:4: undefined: x\nFAIL";
        assert_eq!(complaint(go), "a_test.go:5:4: undefined: x");
        assert_eq!(complaint("one\nlast words\n\n"), "last words");
    }

    #[test]
    fn a_complaint_is_the_first_error_and_never_a_frame() {
        let frames = "\n\tat shop.Till.open(Till.java:3)\n\t... 58 more\n";
        for (output, expected) in [
            ("Exception in thread \"main\" org.log4j2.Bad$InnerError: no", "org.log4j2.Bad$InnerError: no"),
            ("starting\njava.lang.StackOverflowError", "java.lang.StackOverflowError"),
            ("[ERROR] COMPILATION ERROR : \n[ERROR] /a/Till.java:[3,1] no symbol", "/a/Till.java:[3,1] no symbol"),
            ("[ERROR] Failed to execute goal x\n[ERROR] \n[ERROR] Re-run Maven", "Failed to execute goal x"),
            ("[ERROR] [ERROR] Some problems were encountered:\n[FATAL] Non-parseable POM", "Non-parseable POM"),
            ("A.java:1: warning: old\nB.java:2: error: no symbol", "B.java:2: error: no symbol"),
            ("e: file:///a/Till.kt:3:5 Unresolved reference", "file:///a/Till.kt:3:5 Unresolved reference"),
            ("* What went wrong:\nTask failed.\n> No JDK\n\nBUILD FAILED", "Task failed. > No JDK"),
            (
                "a.rb:1:in 'require': no such file (LoadError)\n\tfrom b.rb:2",
                "a.rb:1:in 'require': no such file (LoadError)",
            ),
            ("shop.Refusal: closed", "shop.Refusal: closed"),
        ] {
            assert_eq!(complaint(&format!("{output}{frames}")), expected);
        }
    }
}
