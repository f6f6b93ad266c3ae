//! Checks, from a binary's output, that the other tests ran when the conditions said.

use crate::model::Outcome;
use crate::report::{Case, Report, go::Package};
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// The other tests are to run beside the judged one.
    Wanted,
    /// The other tests are to end before the judged one starts.
    Forbidden,
}

pub struct OverlapWatch {
    /// The judged test's name as Go reports it.
    judged: String,
    overlap: Overlap,
    /// The tests that have paused, as `t.Parallel` makes them.
    parallel_tests: HashSet<String>,
    /// Another test that was running while the judged one was.
    seen_at_once: Option<String>,
}

impl OverlapWatch {
    pub fn new(judged: String, overlap: Overlap) -> Self {
        Self { judged, overlap, parallel_tests: HashSet::new(), seen_at_once: None }
    }

    /// Must be called whenever a test may have started, paused or resumed.
    pub fn look(&mut self, package: &Package) {
        self.parallel_tests.extend(package.paused_tests().map(String::from));
        if self.seen_at_once.is_none() && package.active_tests().any(|test| test == self.judged) {
            self.seen_at_once = package.active_tests().find(|test| self.branch_of(test).is_some()).map(String::from);
        }
    }

    /// Takes away the results that would claim a condition which did not hold.
    pub fn correct(&self, report: &mut Report) {
        match self.overlap {
            Overlap::Wanted => {
                let is_serial = |case: &Case| {
                    !case.open && self.branch_of(case.name()).is_some_and(|test| !self.parallel_tests.contains(test))
                };
                report.cases.retain(|case| !is_serial(case));
                if !report.cases.iter().any(|case| self.branch_of(case.name()).is_some()) {
                    self.void(report, "no other test ran beside it, as only those that call t.Parallel can".into());
                }
            }
            Overlap::Forbidden => {
                if let Some(other) = &self.seen_at_once {
                    self.void(report, format!("{other} ran at the same time, and not before it"));
                }
            }
        }
    }

    fn void(&self, report: &mut Report, reason: String) {
        for case in report.cases.iter_mut().filter(|case| case.name() == self.judged) {
            case.outcome = Outcome::Unknown;
            case.open = false;
        }
        report.errors.push(reason);
    }

    /// The outermost test around `test` that does not hold the judged one too. The judged test has none, nor have its
    /// parents and its subtests.
    fn branch_of<'a>(&self, test: &'a str) -> Option<&'a str> {
        let mut length = 0;
        for (level, judged_level) in test.split('/').zip(self.judged.split('/')) {
            length += level.len();
            if level != judged_level {
                return Some(&test[..length]);
            }
            length += '/'.len_utf8();
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::{Fail, Pass, Unknown};

    /// Reads markers such as `RUN A` and `PASS: A`, with commas between them. The judged test is `T/v`.
    fn outcomes(overlap: Overlap, markers: &str) -> Vec<(String, Outcome)> {
        let mut watch = OverlapWatch::new("T/v".into(), overlap);
        let mut package = Package::default();
        let mut report = Report::default();
        for marker in markers.split(", ") {
            package.framed_line(format!("\x16=== {marker}\n").as_bytes(), &mut report);
            watch.look(&package);
        }
        watch.correct(&mut report);
        report.cases.iter().map(|case| (case.name().to_owned(), case.outcome)).collect()
    }

    const TOGETHER: &str =
        "RUN T, RUN T/a, PAUSE T/a, RUN T/v, PAUSE T/v, CONT T/a, CONT T/v, FAIL: T/v, PASS: T/a, FAIL: T";
    const IN_TURN: &str = "RUN T, RUN T/a, PASS: T/a, RUN T/v, RUN T/v/inner, FAIL: T/v/inner, FAIL: T/v, FAIL: T";

    #[test]
    fn a_failure_beside_a_test_is_none_after_it() {
        assert!(outcomes(Overlap::Wanted, TOGETHER).contains(&("T/v".into(), Fail)));
        assert!(outcomes(Overlap::Forbidden, TOGETHER).contains(&("T/v".into(), Unknown)));
    }

    #[test]
    fn a_failure_after_a_test_is_none_beside_it() {
        assert!(outcomes(Overlap::Forbidden, IN_TURN).contains(&("T/v".into(), Fail)));
        let beside = outcomes(Overlap::Wanted, IN_TURN);
        assert!(beside.contains(&("T/v".into(), Unknown)));
        assert!(!beside.contains(&("T/a".into(), Pass)));
    }
}
