//! Where a reader puts what it finds in a report.

use super::case::Case;
use crate::model::diagnosis::Investigation;
use crate::model::{Attempt, Origin, RunEnd, Tally};
use anyhow::Result;

pub trait Sink {
    fn case(&mut self, case: Case);

    /// Like [`Sink::case`], but fails if the sink takes no more, so that a reader can stop at once.
    fn try_case(&mut self, case: Case) -> Result<()> {
        self.case(case);
        Ok(())
    }

    /// Something went wrong outside any test, such as a build, a hook or the loading of a file.
    fn error(&mut self, message: String);

    /// The report stops short, so tests may be missing from it.
    fn incomplete(&mut self, why: String);

    /// The cases from here on are of another report, which was joined to the file. None is a retry of an earlier one.
    fn next_report(&mut self) {}

    /// The report has a record of a kind that a later version of its format has added.
    fn passed_over(&mut self) {}

    /// An export holds a diagnosis or a replay.
    fn investigation(&mut self, _invocation: &str, _investigation: &Investigation) {}

    /// An export holds an attempt of the investigation that came before it.
    fn experiment(&mut self, _invocation: &str, _attempt: &Attempt) {}

    /// An export holds the end of one of flakelab's own runs.
    fn seal(&mut self, _invocation: &str, _seal: RunEnd, _origin: Origin) {}
}

/// A sink that keeps a whole report in memory.
#[derive(Debug, Default)]
pub struct Report {
    pub cases: Vec<Case>,
    pub errors: Vec<String>,
    /// The first reason that was given for the report to be incomplete.
    pub incomplete: Option<String>,
}

impl Report {
    /// Counts the passes and the failures.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for case in &self.cases {
            if case.outcome.observed() {
                tally.count(case.outcome, 1);
            }
        }
        tally
    }

    /// Hands on everything that has been gathered, which leaves this report empty.
    pub(super) fn move_to(&mut self, sink: &mut dyn Sink) {
        for case in self.cases.drain(..) {
            sink.case(case);
        }
        for message in self.errors.drain(..) {
            sink.error(message);
        }
        if let Some(why) = self.incomplete.take() {
            sink.incomplete(why);
        }
    }
}

impl Sink for Report {
    fn case(&mut self, case: Case) {
        self.cases.push(case);
    }

    fn error(&mut self, message: String) {
        self.errors.push(message);
    }

    fn incomplete(&mut self, why: String) {
        self.incomplete.get_or_insert(why);
    }
}
