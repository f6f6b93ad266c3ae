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

/// A line in which a compiler or a runner gives up, after any prefix that pytest or Maven puts before it.
static ERROR_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let rust_error = r"error(?:\[[^\n]+\])?: [^\n]+";
    let pytest_error = r"ERROR: [^\n]+";
    let error_at_source_line = r"[^ \n]+\.(?:go|java|kt):\[?[0-9][^\n]+";
    let exception = r"[A-Za-z.]*(?:Error|Exception)(?: \[[A-Z_]+\])?: [^\n]+";
    let tool_error = r"(?:go|panic|[^ \n]+: error): [^\n]+";
    let any_error = [rust_error, pytest_error, error_at_source_line, exception, tool_error].join("|");
    Regex::new(&format!(r"(?m)^(?:E +|\[ERROR\] +)?(?<line>{any_error})")).expect("a valid pattern")
});

/// Lines that look like errors and explain nothing.
const FALSE_ALARMS: [&str; 2] = ["go: downloading", "ERROR: usage:"];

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

/// The line of a build's or a runner's own output that best says why it gave up: its first error, else its last line.
pub fn complaint(output: &str) -> String {
    let output = text::clean(output);
    for found in ERROR_LINE.captures_iter(&output) {
        let line = &found["line"];
        if !FALSE_ALARMS.iter().any(|start| line.starts_with(start)) {
            return text::headline(line);
        }
    }
    let last_line = output.lines().rfind(|line| !line.trim().is_empty());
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
}
