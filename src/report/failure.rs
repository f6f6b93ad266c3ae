//! Finds the line that explains a failure in its text. This describes a result and never decides one.

use crate::model::text;
use regex::Regex;
use std::sync::LazyLock;

/// In order of trust. A pattern may leave out either group.
static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let patterns = [
        r"panicked at (?<place>[^\n]+?):[0-9]+:[0-9]+:\n(?<message>[^\n]*)",
        r"(?m)^(?<message>(?:panic|fatal error): [^\n]*?)(?: \[recovered[^\n]*)?$",
        r"Error Trace:[ \t]+(?:[^\n]*/)?(?<place>[^/\n]+\.go):[0-9]+\n(?:[^\n]*\n)*?[ \t]+Error:[ \t]+(?<message>[^\n]+)",
        // Logs and failures look alike in Go, and the failure is nearly always last.
        r"(?s:.*)(?m:^)[ \t]+(?<place>[^ \n:]+\.go):[0-9]+: (?<message>[^\n]+)",
        // pytest ends with the file that raised, which is what our own helper records.
        r"(?m)^E +(?<message>[^\n]+)(?:(?s:.*)^(?:[^\n]*/)?(?<place>[^/\n]+\.py):[0-9]+: [A-Za-z_.]+$)?",
    ];
    patterns.iter().map(|pattern| Regex::new(pattern).expect("a valid pattern")).collect()
});

/// The file in which it failed and a one-line message. Either may be empty.
pub fn summarise(detail: &str) -> (String, String) {
    if detail.is_empty() {
        return Default::default();
    }
    match PATTERNS.iter().find_map(|pattern| pattern.captures(detail)) {
        Some(found) => {
            let group = |name| found.name(name).map_or("", |group| group.as_str());
            (group("place").to_owned(), text::headline(group("message")))
        }
        None => (
            String::new(),
            text::headline(
                detail.lines().find(|line| !line.trim().is_empty() && !line.starts_with("=== ")).unwrap_or_default(),
            ),
        ),
    }
}

/// The line of a build's or a runner's own output that best says why it gave up.
pub fn complaint(output: &str) -> String {
    static TELLING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?m)^(?:E +|\[ERROR\] +)?(?<line>error(?:\[[^\n]+\])?: [^\n]+|ERROR: [^\n]+|[^ \n]+\.(?:go|java|kt):\[?[0-9][^\n]+|[A-Za-z.]*(?:Error|Exception)(?: \[[A-Z_]+\])?: [^\n]+|(?:go|panic|[^ \n]+: error): [^\n]+)";
        Regex::new(pattern).expect("a valid pattern")
    });
    let output = text::clean(output);
    let mut telling = TELLING.captures_iter(&output).filter_map(|found| Some(found.name("line")?.as_str()));
    let last = || output.lines().rfind(|line| !line.trim().is_empty());
    text::headline(
        telling
            .find(|line| !line.starts_with("go: downloading") && !line.starts_with("ERROR: usage:"))
            .or_else(last)
            .unwrap_or_default(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_telling_line() {
        for (detail, place, message) in [
            ("\nthread 't' (3) panicked at src/lib.rs:10:19:\nempty\nnote: …", "src/lib.rs", "empty"),
            ("    a_test.go:8: starting\n    a_test.go:9: tails\n", "a_test.go", "tails"),
            ("--- FAIL: T\npanic: nil map [recovered, repanicked]\n", "", "panic: nil map"),
            (
                "    a_test.go:9: \n    \tError Trace:\t/r/a_test.go:9\n    \tError:  \tNot equal\n",
                "a_test.go",
                "Not equal",
            ),
            ("\n\x1b[31mError: boom\x1b[0m\n    at a.js:1", "", "Error: boom"),
        ] {
            assert_eq!(summarise(detail), (place.into(), message.into()));
        }
    }

    #[test]
    fn a_complaint_skips_progress_lines() {
        assert_eq!(complaint("   Compiling a\nerror[E0425]: no `x`\nerror: could not compile"), "error[E0425]: no `x`");
        assert_eq!(
            complaint("go: downloading x\n# a\na_test.go:5:4: undefined: x\nFAIL"),
            "a_test.go:5:4: undefined: x"
        );
        assert_eq!(complaint("one\nlast words\n\n"), "last words");
    }
}
