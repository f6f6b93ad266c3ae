//! Joins the test cases that xmlrunner writes for one test of unittest or Django.
//!
//! It lists a test that passes under its own name. Otherwise it lists each failure apart, and names that of a subtest
//! after the subtest, as in `test_adds (size=2)`. Such a name never passes, so its failures go to the test's own.

use super::test_case::TestCase;
use crate::report::case::Case;
use crate::report::failure::Account;
use crate::report::sink::Sink;
use anyhow::Result;

/// xmlrunner's type and message for this are its own. These are the words of `flakelab_unittest_journal.py`.
const UNEXPECTED_SUCCESS: &str = "unexpected success: the test is marked as an expected failure";
/// The failures of one class wait for each other, but a large report must not pile up.
const MOST_WAITING: usize = 1000;
/// A loop may fail thousands of subtests, and more than this many add nothing to the description.
const MOST_FAILURES_DESCRIBED: usize = 100;

#[derive(Default)]
pub struct Joiner {
    failed: Vec<Case>,
}

/// xmlrunner names each suite after its class, with the time of the run added, and gives it a Python file.
pub fn is_its_failure(test_case: &TestCase, suite: &str) -> bool {
    let case = &test_case.bare;
    let is_in_python = case.file.as_ref().is_some_and(|file| file.ends_with(".py"));
    is_in_python && !case.suite.is_empty() && suite.starts_with(&case.suite) && test_case.outcome().failed()
}

impl Joiner {
    pub fn add(&mut self, test_case: TestCase, sink: &mut dyn Sink) -> Result<()> {
        let is_unexpected_success =
            test_case.deciding_remark().is_some_and(|remark| remark.type_name == "UnexpectedSuccess");
        let mut case = test_case.into_result();
        if let Some(name) = case.names.last_mut() {
            name.truncate(name.find(" (").into_iter().chain(name.find(" [")).min().unwrap_or(name.len()));
        }
        if is_unexpected_success {
            case.message = UNEXPECTED_SUCCESS.into();
            case.separate_accounts = vec![Account::trace("", UNEXPECTED_SUCCESS)];
        }
        match self.failed.iter_mut().find(|earlier| earlier.suite == case.suite && earlier.names == case.names) {
            Some(earlier) if earlier.separate_accounts.len() >= MOST_FAILURES_DESCRIBED => {}
            Some(earlier) => earlier.add_failure(&case),
            None => self.failed.push(case),
        }
        if self.failed.len() > MOST_WAITING {
            sink.try_case(self.failed.remove(0))?;
        }
        Ok(())
    }

    pub fn finish(&mut self, sink: &mut dyn Sink) -> Result<()> {
        self.failed.drain(..).try_for_each(|case| sink.try_case(case))
    }
}
