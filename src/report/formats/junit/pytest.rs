//! Joins the consecutive test cases that pytest writes for one test.
//!
//! pytest writes a failure in teardown as a second case. pytest-rerunfailures writes each retried failure as a case
//! with nothing in it, which looks like a pass.

use super::test_case::TestCase;
use crate::model::Outcome;
use crate::report::case::Case;
use crate::report::retries::RETRIED;
use crate::report::sink::Sink;
use anyhow::Result;

/// The name that pytest gives its one suite.
pub const SUITE_NAME: &str = "pytest";

const TEARDOWN_MESSAGE: &str = "failed on teardown";

#[derive(Default)]
pub struct Joiner {
    /// The latest case, which the next one may turn out to continue.
    previous: Option<Case>,
}

impl Joiner {
    pub fn add(&mut self, test_case: TestCase, sink: &mut dyn Sink) -> Result<()> {
        let is_teardown =
            test_case.deciding_remark().is_some_and(|remark| remark.message.starts_with(TEARDOWN_MESSAGE));
        let mut case = test_case.into_result();
        if let Some(mut previous) = self.previous.take() {
            if previous.suite != case.suite || previous.names != case.names {
                sink.try_case(previous)?;
            } else if is_teardown && previous.outcome.failed() {
                previous.add_failure(&case);
                case = previous;
            } else {
                case.attempt = previous.attempt + 1;
                sink.try_case(as_retried(previous))?;
            }
        }
        self.previous = Some(case);
        Ok(())
    }

    pub fn finish(&mut self, sink: &mut dyn Sink) -> Result<()> {
        match self.previous.take() {
            Some(case) => sink.try_case(case),
            None => Ok(()),
        }
    }
}

/// Only a failure is ever retried, however bare its element is.
fn as_retried(case: Case) -> Case {
    if case.outcome == Outcome::Pass { Case { outcome: Outcome::Fail, message: RETRIED.into(), ..case } } else { case }
}
