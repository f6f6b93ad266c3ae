//! Reads the JUnit report that nextest writes at its end.

use crate::model::{Outcome, Tally, encoding, text};
use crate::report::{LineSplitter, Report};
use crate::runner::reading::Reading;
use crate::runner::report_files::{ANY_FORMAT, read_reports};
use crate::sandbox::{Ending, JobResult, Observer};
use std::path::PathBuf;

/// The report lists each setup script as a test, in a suite whose name begins so.
const SETUP_SCRIPT: &str = "@setup-script:";

pub struct NextestReading {
    report: PathBuf,
    lines: LineSplitter,
    /// The status lines so far. They show progress, and decide nothing.
    seen: Tally,
}

impl NextestReading {
    pub fn new(report: PathBuf) -> Self {
        Self { report, lines: LineSplitter::default(), seen: Tally::default() }
    }
}

impl Observer for NextestReading {
    fn output(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, |line| match text::clean(&encoding::decode(line)).trim_start().split_once(" [") {
            Some(("PASS" | "LEAK", _)) => self.seen.passes += 1,
            Some(("FAIL", _)) => self.seen.fails += 1,
            _ => {}
        });
    }

    fn progress(&mut self) -> u64 {
        self.seen.runs().into()
    }
}

impl Reading for NextestReading {
    fn so_far(&mut self) -> Tally {
        self.seen
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = read_reports(&self.report, ANY_FORMAT).unwrap_or_else(|| {
            let incomplete = result.succeeded().then(|| "cargo nextest wrote no report".into());
            Report { incomplete, ..Report::default() }
        });
        for script in report.cases.extract_if(.., |case| case.suite.starts_with(SETUP_SCRIPT)) {
            if script.outcome != Outcome::Pass {
                report.errors.push(format!("nextest's setup script {} failed", script.name()));
            }
        }
        // nextest reports a test that we stopped as if it had crashed.
        let was_stopped = !matches!(result.ending, Ending::Exited(_));
        for case in report.cases.iter_mut().filter(|case| was_stopped && case.outcome == Outcome::Fatal) {
            case.open = true;
        }
        report
    }
}
