//! Finds the reason for a failed build in what Gradle printed. It never decides a test's result.

use crate::model::text;
use crate::report::failure;
use regex::Regex;
use std::sync::LazyLock;

/// An error of Java's compiler or of Kotlin's.
static COMPILER_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^ *(?:e: (?:file://)?(?<kotlin>[^\n]+\.kts?:[^\n]+)|(?<java>[^\n]+\.java:[0-9]+: error: [^\n]+))")
        .expect("a valid pattern")
});

pub fn why_it_failed(output: &str) -> String {
    let output = text::clean(output);
    let compiler_error = COMPILER_ERROR.captures(&output).and_then(|found| found.name("kotlin").or(found.name("java")));
    if let Some(error) = compiler_error {
        return text::headline(error.as_str());
    }
    let Some((_, account)) = output.split_once("* What went wrong:\n") else { return failure::complaint(&output) };
    // The first line says what failed, and the lines after it give a chain of causes.
    let lines = account.lines().take_while(|line| !line.trim().is_empty() && !line.starts_with("* "));
    let causes: Vec<&str> = lines.map(|line| line.trim_start_matches([' ', '>'])).collect();
    text::headline(&causes.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILED_TASK: &str = "FAILURE: Build failed with an exception.\n\n* What went wrong:\n\
        Execution failed for task ':lint'.\n> Two rules are broken.\n\n* Try:\n> Run with --info.\n\nBUILD FAILED in 1s\n";

    #[test]
    fn a_failed_task_is_named_with_its_cause() {
        assert_eq!(why_it_failed(FAILED_TASK), "Execution failed for task ':lint'. Two rules are broken.");
    }

    #[test]
    fn the_first_error_of_a_compiler_comes_before_that() {
        let java = format!("/a/A.java:3: warning: old\n/a/A.java:5: error: no x\n{FAILED_TASK}");
        assert_eq!(why_it_failed(&java), "/a/A.java:5: error: no x");
        let kotlin = format!("e: file:///a/A.kt:4:9 Unresolved reference 'x'.\n{FAILED_TASK}");
        assert_eq!(why_it_failed(&kotlin), "/a/A.kt:4:9 Unresolved reference 'x'.");
    }
}
