//! How each test in an attempt's process ended, for a search that watches many tests at once.

use super::harness::Harness;
use crate::model::{Attempt, Outcome, TestId, TestIndex, text};
use crate::report::Case;
use crate::runner::go_panic_of;
use crate::sandbox::{Ending, JobPaths, JobResult};
use std::collections::HashMap;

/// The end of one test, with all its rows, subtests and repeats. Nothing has checked a failure in it.
#[derive(Clone, Debug)]
pub struct TestEnd {
    pub test: TestId,
    pub outcome: Outcome,
    pub duration_ms: f64,
    /// The failure in one line.
    pub message: String,
    /// It hung or crashed, so the tests after it did not run.
    pub was_last: bool,
}

/// The ends in the order of the report. `attempt` is what was made of the judged test.
pub fn read(harness: &Harness, paths: &JobPaths, cases: &[Case], job: &JobResult, attempt: &Attempt) -> Vec<TestEnd> {
    let mut wanted = attempt.conditions.other_tests().to_vec();
    let Some(orders) = harness.runner.ordering().filter(|_| !wanted.is_empty()) else {
        return vec![TestEnd::of_attempt(attempt)];
    };
    wanted.push(attempt.test.clone());
    let index: TestIndex<&TestId> = wanted.iter().map(|test| (test.clone(), test)).collect();

    let mut ends: Vec<TestEnd> = Vec::new();
    let mut positions = HashMap::new();
    for (case, reported) in cases.iter().zip(orders.tests_of(paths, cases, &wanted)) {
        let Some(reported) = reported else { continue };
        // A row or a subtest counts for the test that was asked for. A title with placeholders covers none.
        let asked_for = index.covering(&reported).last().copied().cloned();
        let end = TestEnd::of_case(asked_for.unwrap_or(reported), case, job);
        match positions.get(&end.test) {
            Some(&position) => TestEnd::add(&mut ends[position], end),
            None => {
                positions.insert(end.test.clone(), ends.len());
                ends.push(end);
            }
        }
    }
    ends
}

impl TestEnd {
    fn of_attempt(attempt: &Attempt) -> Self {
        Self {
            test: attempt.test.clone(),
            outcome: attempt.outcome,
            duration_ms: attempt.duration_ms,
            message: attempt.message().into(),
            was_last: matches!(attempt.outcome, Outcome::Timeout | Outcome::Fatal),
        }
    }

    fn of_case(test: TestId, case: &Case, job: &JobResult) -> Self {
        let panic = if case.outcome.failed() { go_panic_of(case, &job.output) } else { None };
        let (outcome, message) = match job.ending {
            _ if !case.open => (case.outcome, text::headline(panic.map_or(&case.message, str::trim_start))),
            Ending::TimedOut(_) => (Outcome::Timeout, "it did not end".into()),
            _ => (case.outcome, "its process ended in it".into()),
        };
        Self { test, outcome, duration_ms: case.duration_ms, message, was_last: case.was_last() || panic.is_some() }
    }

    /// A failure outweighs a pass, and a pass outweighs a skip.
    fn add(&mut self, other: Self) {
        let weight = |outcome: Outcome| (outcome.failed(), outcome.observed());
        if weight(other.outcome) > weight(self.outcome) {
            self.outcome = other.outcome;
            self.message = other.message;
        }
        self.duration_ms += other.duration_ms;
        self.was_last |= other.was_last;
    }
}
