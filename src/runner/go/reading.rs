//! Reads the output of one test binary as it runs.

use super::overlap::OverlapWatch;
use super::races::{REPORT_START, RaceReport, RacedTests};
use crate::model::encoding;
use crate::report::{LineSplitter, Report, go::Package};
use crate::runner::incident::Suspects;
use crate::runner::reading::Reading;
use crate::sandbox::{JobResult, Observer};

pub struct BinaryReading {
    lines: LineSplitter,
    package: Package,
    report: Report,
    /// The race that no test has failed for yet.
    unclaimed_race: RaceReport,
    /// The race that a test last failed for. Its parents, and tests that ran beside it, fail for it too.
    claimed_race: RaceReport,
    raced_tests: RacedTests,
    suspects: Suspects,
    has_frames: bool,
    overlap: Option<OverlapWatch>,
}

impl BinaryReading {
    pub fn new(suspects: Suspects) -> Self {
        Self {
            lines: LineSplitter::default(),
            package: Package::default(),
            report: Report::default(),
            unclaimed_race: RaceReport::default(),
            claimed_race: RaceReport::default(),
            raced_tests: RacedTests::default(),
            suspects,
            has_frames: true,
            overlap: None,
        }
    }

    /// For a binary from before Go 1.20, whose own lines look like any others.
    pub fn without_frames(self) -> Self {
        Self { has_frames: false, ..self }
    }

    pub fn watching(self, overlap: Option<OverlapWatch>) -> Self {
        Self { overlap, ..self }
    }

    fn line(&mut self, line: &[u8]) {
        if self.unclaimed_race.is_open() || line.starts_with(REPORT_START.as_bytes()) {
            self.unclaimed_race.line(&encoding::decode(line));
        }
        let ended_before = self.report.cases.len();
        if self.has_frames {
            self.package.framed_line(line, &mut self.report);
        } else {
            self.package.plain_line(line, &mut self.report);
        }
        if let Some(overlap) = &mut self.overlap
            && memchr::memmem::find(line, b"=== ").is_some()
        {
            overlap.look(&self.package);
        }
        for case in &mut self.report.cases[ended_before..] {
            let race = self.unclaimed_race.text().or(self.claimed_race.text());
            if self.raced_tests.mark(case, race) && self.unclaimed_race.text().is_some() {
                self.claimed_race = std::mem::take(&mut self.unclaimed_race);
            }
        }
    }
}

impl Observer for BinaryReading {
    fn output(&mut self, bytes: &[u8]) {
        let mut lines = std::mem::take(&mut self.lines);
        lines.push(bytes, |line| self.line(line));
        self.lines = lines;
    }

    fn progress(&mut self) -> u64 {
        self.package.top_level_started()
    }
}

impl Reading for BinaryReading {
    fn report(mut self: Box<Self>, result: &JobResult) -> Report {
        self.package.close(&mut self.report);
        // A binary with a real race never succeeds, so a test that merely prints such a report still passes.
        if !result.succeeded()
            && let Some(incident) = self.unclaimed_race.as_incident()
        {
            incident.add_to(&mut self.report, self.suspects);
        }
        if let Some(overlap) = &self.overlap {
            overlap.correct(&mut self.report);
        }
        self.report
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{FailureKind, Outcome};
    use crate::sandbox::{Ending, Exit};

    const RACE: &str = "==================\nWARNING: DATA RACE\nWrite at 0x01 by goroutine 8:\n==================\n";
    const BLAME: &str = "    testing.go:1712: race detected during execution of test\n";

    /// `^` stands for the character with which the testing package frames its markers.
    fn read(output: &[&str], exit_code: i32) -> Report {
        let mut reading = Box::new(BinaryReading::new(Suspects::OneTest));
        reading.output(output.concat().replace('^', "\x16").as_bytes());
        reading.report(&JobResult::ended(Ending::Exited(Exit::Code(exit_code))))
    }

    #[test]
    fn a_race_deep_in_a_long_log_is_kept_for_the_subtest_and_its_parent() {
        let noise = "counting the shelves\n".repeat(5000);
        let start = "^=== RUN   T\n^=== RUN   T/sub\n";
        let subtest_end = "^--- FAIL: T/sub (0s)\n^=== NAME  T\n";
        let report = read(&[start, &noise, RACE, &noise, BLAME, subtest_end, &noise, "^--- FAIL: T (0s)\n"], 1);
        assert_eq!(report.cases.len(), 2);
        for case in &report.cases {
            assert_eq!(case.failure_kind, Some(FailureKind::DataRace), "{}", case.name());
            assert!(case.detail.contains("Write at 0x01"), "{}", case.name());
        }
        assert!(report.errors.is_empty());
    }

    #[test]
    fn a_race_after_the_pass_fails_the_test() {
        let report = read(&["^=== RUN   T\n^--- PASS: T (0s)\n^PASS\n", RACE], 66);
        assert_eq!(report.cases[0].outcome, Outcome::Fail);
        assert_eq!(report.cases[0].failure_kind, Some(FailureKind::DataRace));
    }

    #[test]
    fn a_test_that_prints_a_race_report_has_not_raced() {
        let passed = read(&["^=== RUN   T\n", RACE, "^--- PASS: T (0s)\n"], 0);
        assert_eq!(passed.cases[0].outcome, Outcome::Pass);

        let failed = read(&["^=== RUN   T\n", RACE, "    a_test.go:4: no\n^--- FAIL: T (0s)\n"], 1);
        assert_eq!(failed.cases[0].failure_kind, None);
    }
}
