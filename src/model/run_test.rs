//! One test within a run, and the totals of a run's tests.

use super::{Attempt, Outcome, Tally, TestId, Verdict, string_enum};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

string_enum! {
    /// How a test in a run compares with the baseline run. The most pressing come first.
    #[derive(Default)]
    Class {
        Regression = "regression",
        Flaky = "flaky",
        StillFailing = "still_failing",
        Unobserved = "unobserved",
        Quarantined = "quarantined",
        Dropped = "dropped",
        Fixed = "fixed",
        #[default]
        New = "new",
        StablePass = "stable_pass",
    }
}

impl Class {
    /// Whether every test of this class passed, and never failed.
    pub fn is_clean_pass(self) -> bool {
        matches!(self, Self::StablePass | Self::Fixed)
    }
}

/// How each test that a run attempted ended in it, by the test's ID and variant.
pub type RunVerdicts = HashMap<(TestId, Option<String>), Verdict>;

/// An attempt as a run refers to it.
#[derive(Clone, Debug, PartialEq)]
pub struct RunAttempt {
    /// Which of the run's reports it came from, counted from 0. A retry comes from the same one as its failure.
    pub part: u32,
    pub attempt: Attempt,
}

impl RunAttempt {
    fn is_retry_of(&self, earlier: &Self) -> bool {
        self.part == earlier.part && self.attempt.number > earlier.attempt.number
    }
}

impl From<Attempt> for RunAttempt {
    /// An attempt of a run that has only one part.
    fn from(attempt: Attempt) -> Self {
        Self { part: 0, attempt }
    }
}

/// One test in one run: what happened, and what was made of it at the time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunTest {
    pub id: TestId,
    pub variant: Option<String>,
    pub class: Class,
    pub attempts: Vec<RunAttempt>,
    /// Whether it turns the gate red.
    pub blocks: bool,
    /// Why it blocks the gate, or why its failure does not.
    pub reason: Option<String>,
    /// Its record before this run. Only a test that failed here and has flaked before has one.
    pub flaked_before: Option<Tally>,
    pub selected_because: Option<String>,
}

impl RunTest {
    /// The `reason` of a failure that blocks for no special reason. It tells a reader nothing, so it is not shown.
    pub const PLAIN_FAILURE: &str = "failed";

    /// Groups attempts by test and variant, in the order in which those first appear.
    pub fn gather(attempts: impl IntoIterator<Item = impl Into<RunAttempt>>) -> Vec<Self> {
        let mut tests: Vec<Self> = Vec::new();
        let mut indexes = HashMap::new();
        for run_attempt in attempts {
            let run_attempt: RunAttempt = run_attempt.into();
            let key = (run_attempt.attempt.test.clone(), run_attempt.attempt.variant.clone());
            let index = *indexes.entry(key).or_insert_with_key(|(id, variant)| {
                tests.push(Self { id: id.clone(), variant: variant.clone(), ..Self::default() });
                tests.len() - 1
            });
            // Most tests have one attempt, and room for four would be wasted on each of them.
            if tests[index].attempts.is_empty() {
                tests[index].attempts.reserve_exact(1);
            }
            tests[index].attempts.push(run_attempt);
        }
        tests
    }

    /// Its attempts, from every part of the run.
    pub fn each_attempt(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.attempts.iter().map(|run_attempt| &run_attempt.attempt)
    }

    pub fn tally(&self) -> Tally {
        Tally::of(self.each_attempt())
    }

    pub fn failures(&self) -> impl Iterator<Item = &Attempt> {
        self.each_attempt().filter(|attempt| attempt.outcome.failed())
    }

    pub fn has_failed(&self) -> bool {
        self.failures().next().is_some()
    }

    /// Whether it has a failure that no retry made good. Only such a failure makes its runner fail, or stop.
    pub fn ends_in_failure(&self) -> bool {
        self.attempts.iter().filter(|failed| failed.attempt.outcome.failed()).any(|failed| {
            let mut retries = self.attempts.iter().filter(|other| other.is_retry_of(failed));
            retries.all(|retry| retry.attempt.outcome != Outcome::Pass)
        })
    }

    /// Whether it should have had a result and has none. A skip counts as an answer.
    pub fn is_lost(&self) -> bool {
        self.tally().observed() == 0 && self.each_attempt().any(|attempt| attempt.outcome != Outcome::Skip)
    }

    /// Whether a report lists the test by name. Plain passes and skips are only counted.
    pub fn is_notable(&self) -> bool {
        let is_skipped = self.class == Class::Unobserved && !self.is_lost();
        let is_plain_pass = self.reason.is_none() && matches!(self.class, Class::StablePass | Class::New);
        !is_skipped && !is_plain_pass
    }

    /// Its ID, followed by its variant if it has one.
    pub fn name(&self) -> String {
        match &self.variant {
            Some(variant) => format!("{} [{variant}]", self.id),
            None => self.id.to_string(),
        }
    }
}

/// A run's tests, counted by how they ended. One that both passed and failed counts as failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub tests: u32,
    pub passed: u32,
    pub failed: u32,
    pub skipped: u32,
    pub no_result: u32,
    pub attempts: u32,
    pub classes: BTreeMap<Class, u32>,
}

impl Totals {
    pub fn of(tests: &[RunTest]) -> Self {
        let mut totals = Self::default();
        for test in tests {
            totals.count(test);
        }
        totals
    }

    fn count(&mut self, test: &RunTest) {
        *self.classes.entry(test.class).or_default() += 1;
        // A test that only the baseline has is classed, but is no test of this run.
        if test.attempts.is_empty() {
            return;
        }
        let tally = test.tally();
        self.tests += 1;
        self.attempts += tally.runs();
        if tally.fails > 0 {
            self.failed += 1;
        } else if tally.passes > 0 {
            self.passed += 1;
        } else if test.is_lost() {
            self.no_result += 1;
        } else {
            self.skipped += 1;
        }
    }
}
