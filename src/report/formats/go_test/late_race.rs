//! Notices a data race that Go reports after a test has passed.
//!
//! Go fails a test for a race only if the race happens while that test runs. A goroutine that outlives its test can
//! race later. Every test is then marked as passed, and yet `go test` fails.

use crate::model::{FailureKind, Outcome};
use crate::report::bystanders::is_subtest;
use crate::report::case::Case;
use crate::report::detail;
use std::collections::BTreeSet;

const MESSAGE: &str = "data race after the test had passed";

/// The testing package prints this if a race is the only thing that went wrong.
const RACE_BETWEEN_TESTS: &str = "testing: race detected outside of test execution";

/// The runtime prints `Found 1 data race(s)` if the process would otherwise have exited successfully.
const RACES_AT_EXIT: &str = " data race(s)";

#[derive(Default)]
pub struct LateRace {
    /// What was printed outside any test, from the first race report onwards.
    report: String,
    /// Go itself has said that a race fails the process.
    is_confirmed: bool,
}

impl LateRace {
    pub fn note_output_outside_tests(&mut self, text: &str) {
        let line = text.trim_end();
        self.is_confirmed |=
            line == RACE_BETWEEN_TESTS || (line.starts_with("Found ") && line.ends_with(RACES_AT_EXIT));
        if !self.report.is_empty() {
            detail::append(&mut self.report, text);
        } else if let Some(report) = detail::from_race_report(text) {
            detail::append(&mut self.report, report);
        }
    }

    /// The report of the race, if there was one. It is to be believed only if the package has failed, because
    /// `TestMain` may have printed another program's report.
    pub fn report(&self) -> Option<&str> {
        if !self.report.is_empty() {
            Some(&self.report)
        } else if self.is_confirmed {
            Some("The race detector wrote its report elsewhere.")
        } else {
            None
        }
    }
}

/// Turns the pass of each test that caused the race into a failure. Those are the tests that the report's stacks
/// name, or else the only test that ran. Returns whether there was such a pass.
pub fn blame(report: &str, cases: &mut [Case]) -> bool {
    let top_level: BTreeSet<String> =
        cases.iter().map(Case::name).filter(|name| !name.contains('/')).map(str::to_owned).collect();
    let mut has_blamed = false;
    for test in &top_level {
        if top_level.len() == 1 || is_in_stacks(test, report) {
            for name in with_only_subtests(test, cases) {
                has_blamed |= fail_first_pass(&name, report, cases);
            }
        }
    }
    has_blamed
}

/// A frame is `package.TestA()`, or `package.TestA.func1()` for a closure in the test.
fn is_in_stacks(test: &str, report: &str) -> bool {
    report.contains(&format!(".{test}(")) || report.contains(&format!(".{test}."))
}

/// A test's name, and those of its subtests if only one ran at each level. A stack does not name a subtest, so
/// none of several can be blamed.
fn with_only_subtests(test: &str, cases: &[Case]) -> Vec<String> {
    let subtests: BTreeSet<&str> = cases.iter().map(Case::name).filter(|name| is_subtest(name, test)).collect();
    let mut names = vec![test];
    names.extend(subtests);
    if !names.windows(2).all(|pair| is_subtest(pair[1], pair[0])) {
        names.truncate(1);
    }
    names.into_iter().map(str::to_owned).collect()
}

/// The race detector reports each race once, so one execution fails even if the test ran several times.
fn fail_first_pass(name: &str, report: &str, cases: &mut [Case]) -> bool {
    let Some(case) = cases.iter_mut().find(|case| case.name() == name && case.outcome == Outcome::Pass) else {
        return false;
    };
    case.outcome = Outcome::Fail;
    case.failure_kind = Some(FailureKind::DataRace);
    case.message = MESSAGE.to_owned();
    case.detail = report.to_owned();
    true
}

#[cfg(test)]
mod tests {
    use crate::report::{self, Case, Input, Report};
    use serde_json::json;

    const RACE: &str = "output::WARNING: DATA RACE\n  shop.TestA.func1()\n";

    /// Reads events that are written as `ACTION:TEST:OUTPUT`, or as the start of that.
    fn read(events: &[&str]) -> Report {
        let mut stream = String::new();
        for event in events {
            let mut parts = event.splitn(3, ':');
            let mut next = || parts.next().unwrap_or_default();
            stream += &format!("{}\n", json!({"Action": next(), "Package": "shop", "Test": next(), "Output": next()}));
        }
        let mut report = Report::default();
        report::read(&mut Input::new(stream.as_bytes()).unwrap(), &mut report).unwrap();
        report
    }

    fn failed_tests(report: &Report) -> Vec<&str> {
        report.cases.iter().filter(|case| case.outcome.failed()).map(Case::name).collect()
    }

    #[test]
    fn the_test_that_the_stacks_name_fails_even_beside_another_failure() {
        let report = read(&["pass:TestA", "pass:TestAnother", RACE, "fail:TestC", "fail"]);
        assert_eq!(failed_tests(&report), ["TestA", "TestC"]);
    }

    #[test]
    fn the_only_test_fails_with_its_only_subtest() {
        let report = read(&["pass:TestB/empty", "pass:TestB", RACE, "fail"]);
        assert_eq!(failed_tests(&report), ["TestB/empty", "TestB"]);

        let report = read(&["pass:TestB/empty", "pass:TestB/full", "pass:TestB", RACE, "fail"]);
        assert_eq!(failed_tests(&report), ["TestB"]);
    }

    #[test]
    fn a_race_that_names_no_test_is_a_run_error_even_beside_a_failure() {
        let report = read(&["pass:TestB", RACE, "fail:TestC", "fail"]);
        assert_eq!(failed_tests(&report), ["TestC"]);
        assert_eq!(report.errors, ["package shop has a data race outside any test"]);
    }

    #[test]
    fn a_report_that_was_only_printed_fails_nothing() {
        let by_test_main = read(&["pass:TestA", RACE, "pass"]);
        assert!(failed_tests(&by_test_main).is_empty() && by_test_main.errors.is_empty());

        let by_test = read(&["run:TestA", &RACE.replacen("::", ":TestA:", 1), "pass:TestA", "fail:TestC", "fail"]);
        assert_eq!(failed_tests(&by_test), ["TestC"]);
        assert!(by_test.errors.is_empty());
    }
}
