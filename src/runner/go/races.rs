//! Picks the race detector's reports out of a test's output as it streams by.
//!
//! Output is capped before anything else reads it, and a report may lie in the part that is dropped. The detector
//! has no channel but this text, whose markers have not changed since Go 1.8.

use crate::model::FailureKind;
use crate::report::Case;
use crate::runner::incident::Incident;
use std::collections::HashSet;

/// The first line of a race report.
pub const REPORT_START: &str = "WARNING: DATA RACE";
const REPORT_END: &str = "==================";
/// What the testing package logs for a test that it fails because of a race.
const FAILED_FOR_RACE: &str = "race detected during execution of test";
/// A report holds a few stacks, so anything longer than this is a test that prints the first line itself.
const LONGEST_REPORT: usize = 16 * 1024;

/// Keeps the first race report in a stream of lines.
#[derive(Default)]
pub struct RaceReport {
    text: String,
    is_complete: bool,
}

impl RaceReport {
    pub fn line(&mut self, line: &str) {
        if self.is_open() {
            self.text.push_str(line);
            self.is_complete = line.starts_with(REPORT_END) || self.text.len() > LONGEST_REPORT;
        } else if self.text.is_empty() && line.trim_end() == REPORT_START {
            self.text.push_str(line);
        }
    }

    /// Whether a report has begun and not ended.
    pub fn is_open(&self) -> bool {
        !self.text.is_empty() && !self.is_complete
    }

    pub fn text(&self) -> Option<&str> {
        Some(self.text.as_str()).filter(|text| !text.is_empty())
    }

    /// The race as one that Go has failed no test for, usually because it came when they had all ended.
    pub fn as_incident(&self) -> Option<Incident> {
        Some(Incident {
            kind: FailureKind::DataRace,
            message: "the race detector reported a data race".into(),
            detail: self.text()?.into(),
        })
    }
}

/// Tells which failures were races. It must be shown a package's cases in the order in which they ended.
#[derive(Default)]
pub struct RacedTests {
    /// The tests that are bound to fail because one of their subtests raced.
    parents: HashSet<String>,
}

impl RacedTests {
    /// If the case failed for a race, says so in it, and returns true.
    pub fn mark(&mut self, case: &mut Case, race_report: Option<&str>) -> bool {
        let Some(race_report) = race_report.filter(|_| case.outcome.failed()) else { return false };
        if !self.parents.remove(case.name()) && !case.detail.contains(FAILED_FOR_RACE) {
            return false;
        }
        let name = case.name();
        self.parents.extend(name.match_indices('/').map(|(slash, _)| name[..slash].to_owned()));
        case.failure_kind = Some(FailureKind::DataRace);
        if !case.detail.contains(race_report) {
            case.detail.insert_str(0, race_report);
        }
        true
    }
}
