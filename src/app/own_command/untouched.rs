//! Accounts for the reports that lie among a command's own, and that it did not write.
//!
//! Gradle, Nx and Bazel leave a report untouched when they take its tests to be up to date. Nothing then shows that
//! those tests pass on this tree. Other old reports are only litter.

use crate::app::App;
use crate::app::import::Imported;
use crate::model::{Run, RunTest, TestId, text};
use crate::policy::early_stop::Presence;
use anyhow::Result;
use std::collections::HashSet;

/// A name with this many digits holds a date or a random number, so each run writes a report of another name.
const DIGITS_OF_A_UNIQUE_NAME: usize = 8;

/// How many of the tests that ran are looked for in the source, to see whether it shows such tests.
const SAMPLE: usize = 20;

const MOST_NAMED: usize = 10;

impl App {
    /// Names the `old_reports` in the run's gaps if they may have changed its gate, and otherwise in its notes.
    pub(super) fn account_for_untouched(
        &self,
        old_reports: &[Imported],
        tests: &[RunTest],
        run: &mut Run,
    ) -> Result<()> {
        let ran: HashSet<&TestId> = tests.iter().map(|test| &test.id).collect();
        let others: HashSet<&TestId> =
            old_reports.iter().flat_map(tests_of).filter(|test| !ran.contains(test)).collect();
        let others = Vec::from_iter(others);
        let sample: Vec<&TestId> = tests.iter().take(SAMPLE).map(|test| &test.id).collect();
        let presences = others.iter().zip(self.presence(&others, &sample)?);
        let deleted: HashSet<&TestId> =
            presences.filter(|(_, presence)| *presence == Presence::Deleted).map(|(test, _)| *test).collect();

        let is_litter = |report: &&Imported| {
            // The same tests may also run in another environment, but no cache keeps a failure or renames a report.
            let is_superseded = report.failed > 0 || has_unique_name(&report.path);
            tests_of(report).all(|test| deleted.contains(test) || (is_superseded && ran.contains(test)))
        };
        let (litter, needed): (Vec<&Imported>, Vec<&Imported>) = old_reports.iter().partition(is_litter);
        if !needed.is_empty() {
            run.extent.gaps.push(format!(
                "the command left {} untouched, as a cache does: {}. Have it run those tests, or remove what is old",
                text::count(needed.len(), "report"),
                names_of(&needed)
            ));
        }
        if !litter.is_empty() {
            run.notes.push(format!("Left over from earlier runs, and not counted: {}.", names_of(&litter)));
        }
        Ok(())
    }
}

fn tests_of(report: &Imported) -> impl Iterator<Item = &TestId> {
    report.batches.iter().flat_map(|batch| &batch.attempts).map(|attempt| &attempt.test)
}

fn has_unique_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.chars().filter(char::is_ascii_digit).count() >= DIGITS_OF_A_UNIQUE_NAME
}

fn names_of(reports: &[&Imported]) -> String {
    let names: Vec<&str> = reports.iter().take(MOST_NAMED).map(|report| report.path.as_str()).collect();
    match reports.len() - names.len() {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
