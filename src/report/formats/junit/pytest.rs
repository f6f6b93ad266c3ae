//! Joins the test cases that pytest writes for one test.
//!
//! pytest writes a failure in teardown as a second case. pytest-rerunfailures writes each retried failure as a case
//! with nothing in it, which looks like a pass. Under xdist, the cases of other tests come in between.

use super::test_case::TestCase;
use crate::model::Outcome;
use crate::report::case::Case;
use crate::report::retries::RETRIED;
use crate::report::sink::Sink;
use anyhow::Result;
use std::collections::{HashMap, VecDeque};

/// The name that pytest gives its one suite.
pub const SUITE_NAME: &str = "pytest";

const TEARDOWN_MESSAGE: &str = "failed on teardown";

/// Cases wait for those that may continue them, but a large report must not pile up. This holds some 20,000 passes.
const MOST_WAITING_BYTES: usize = 16 << 20;

/// A test's class and names.
type Key = (String, Vec<String>);

#[derive(Default)]
pub struct Joiner {
    waiting: VecDeque<Waiting>,
    waiting_bytes: usize,
    /// The position in the suite of each waiting test's latest case.
    latest: HashMap<Key, usize>,
    /// The position of the first case that is waiting.
    first_position: usize,
    joined_teardowns: u64,
}

struct Waiting {
    case: Case,
    bytes: usize,
    is_listed_again: bool,
}

/// Why a test has several cases.
#[derive(Clone, Copy)]
enum Repetition {
    Retry,
    /// It was to run several times whatever its outcome, as with xdist's `--dist each`.
    Planned,
}

impl Joiner {
    pub fn add(&mut self, test_case: TestCase, sink: &mut dyn Sink) -> Result<()> {
        let is_teardown =
            test_case.deciding_remark().is_some_and(|remark| remark.message.starts_with(TEARDOWN_MESSAGE));
        let mut case = test_case.into_result();
        let key = key_of(&case);
        let earlier = self.latest.get(&key).and_then(|position| self.waiting.get_mut(position - self.first_position));
        if let Some(earlier) = earlier {
            if is_teardown && earlier.case.outcome.failed() {
                earlier.case.add_failure(&case);
                self.joined_teardowns += 1;
                return Ok(());
            }
            earlier.is_listed_again = true;
            case.attempt = earlier.case.attempt + 1;
        }

        self.latest.insert(key, self.first_position + self.waiting.len());
        let bytes = bytes_of(&case);
        self.waiting_bytes += bytes;
        self.waiting.push_back(Waiting { case, bytes, is_listed_again: false });
        while self.waiting_bytes > MOST_WAITING_BYTES {
            self.hand_on_first(Repetition::Retry, sink)?;
        }
        Ok(())
    }

    /// The header counts every planned execution, and no retry.
    pub fn finish(&mut self, listed_cases: u64, claimed_tests: u64, sink: &mut dyn Sink) -> Result<()> {
        let executions = listed_cases.saturating_sub(std::mem::take(&mut self.joined_teardowns));
        let repetition = if executions == claimed_tests { Repetition::Planned } else { Repetition::Retry };
        while !self.waiting.is_empty() {
            self.hand_on_first(repetition, sink)?;
        }
        Ok(())
    }

    fn hand_on_first(&mut self, repetition: Repetition, sink: &mut dyn Sink) -> Result<()> {
        let Some(Waiting { case, bytes, is_listed_again }) = self.waiting.pop_front() else { return Ok(()) };
        self.first_position += 1;
        self.waiting_bytes -= bytes;
        if !is_listed_again {
            self.latest.remove(&key_of(&case));
        }
        sink.try_case(match repetition {
            Repetition::Retry if is_listed_again => as_retried(case),
            Repetition::Retry => case,
            Repetition::Planned => Case { attempt: 1, ..case },
        })
    }
}

fn key_of(case: &Case) -> Key {
    (case.suite.clone(), case.names.clone())
}

/// Roughly how much memory a case and its key take.
fn bytes_of(case: &Case) -> usize {
    let names: usize = case.names.iter().map(String::len).sum();
    size_of::<Waiting>() + 2 * (case.suite.len() + names + case.detail.len())
}

/// Only a failure is ever retried, however bare its element is.
fn as_retried(case: Case) -> Case {
    if case.outcome == Outcome::Pass { Case { outcome: Outcome::Fail, message: RETRIED.into(), ..case } } else { case }
}
