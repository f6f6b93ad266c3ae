//! What a session hands back for each attempt.

use super::every_test::TestEnd;
use crate::model::trace::Hit;
use crate::model::{Attempt, Leak, Outcome, TestId};

/// An attempt, with what was noticed around it and is not stored with it.
#[derive(Clone, Debug)]
pub struct Observation {
    pub attempt: Attempt,
    /// The number of the request that it answers. An attempt that the session made to check a failure has none.
    pub request: Option<usize>,
    /// No earlier attempt was forked from the same process, so it shares nothing with one.
    pub is_new_process: bool,
    /// The most attempts that ran at once during it, itself included.
    pub at_once: u32,
    /// The files that it wrote and did not remove.
    pub left_behind: Vec<String>,
    /// What the tests before it left changed in its process, if it was asked to compare that.
    pub leaks: Vec<Leak>,
    /// The traced or delayed lines that it came to, in that order.
    pub hits: Vec<Hit>,
    /// It has no result because it passed without coming to any line at which it was to pause.
    pub missed_its_pauses: bool,
    /// Of a few tests that ran before it in its process, those that failed themselves.
    pub failed_before: Vec<TestId>,
    /// How every test in its process ended, if it was asked to read that.
    pub every_test: Vec<TestEnd>,
    /// Its process tried to reach something that its private network lacks.
    pub reached_out: bool,
    /// It drew from the generator that a random seed pins.
    pub drew_random_values: bool,
    /// Remarks on the health of the run, which do not change the outcome.
    pub notes: Vec<String>,
}

/// Tells one way of ending from another within a session, whatever values a message holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symptom {
    pub outcome: Outcome,
    place: Option<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    /// A line of the test's own file. Lines cannot move during a session, as that would end it.
    Line(u32),
    Signature(String),
}

impl Observation {
    pub fn new(attempt: Attempt) -> Self {
        Self {
            attempt,
            request: None,
            is_new_process: true,
            at_once: 1,
            left_behind: Vec::new(),
            leaks: Vec::new(),
            hits: Vec::new(),
            missed_its_pauses: false,
            failed_before: Vec::new(),
            every_test: Vec::new(),
            reached_out: false,
            drew_random_values: false,
            notes: Vec::new(),
        }
    }

    pub fn outcome(&self) -> Outcome {
        self.attempt.outcome
    }

    pub fn passed(&self) -> bool {
        self.outcome() == Outcome::Pass
    }

    pub fn failed(&self) -> bool {
        self.outcome().failed()
    }

    pub fn symptom(&self) -> Symptom {
        let place = self.attempt.failure.as_ref().map(|failure| match failure.line_in(self.attempt.test.path()) {
            Some(line) => Place::Line(line),
            // Without the source, a signature may rest on all that the test printed, which conditions can change.
            None if failure.faults.iter().any(|fault| fault.sites.is_empty()) => {
                Place::Signature(failure.broad_signature().into())
            }
            None => Place::Signature(failure.signature.clone()),
        });
        Symptom { outcome: self.outcome(), place }
    }

    /// The same attempt as one that says nothing about the test. `outcome` must be neither a pass nor a failure.
    pub fn voided(mut self, outcome: Outcome, reason: String) -> Self {
        self.attempt.outcome = outcome;
        self.attempt.failure = None;
        self.attempt.reason = Some(reason);
        self
    }
}

impl Symptom {
    pub fn is_pass(&self) -> bool {
        self.outcome == Outcome::Pass
    }

    #[cfg(test)]
    pub fn at_line(outcome: Outcome, line: u32) -> Self {
        Self { outcome, place: outcome.failed().then_some(Place::Line(line)) }
    }
}
