//! Finds the test that a person has typed for a change to the quarantine.

use crate::app::App;
use crate::config::quarantine::Quarantine;
use crate::model::TestId;
use crate::model::quarantine::QuarantineChange;
use anyhow::{Result, bail, ensure};

impl App {
    /// Any known test for an addition, and otherwise one in the quarantine.
    pub fn find_for(&self, change: QuarantineChange, typed: &str) -> Result<TestId> {
        if change == QuarantineChange::Add { self.find_known_test(typed) } else { self.find_listed_test(typed) }
    }

    fn find_known_test(&self, typed: &str) -> Result<TestId> {
        let mut history = self.history()?;
        if let Some(stored) = history.get(&TestId::parse(typed)) {
            return Ok(stored.id.clone());
        }
        let test = self.narrow(&mut history, typed)?;
        let is_in_source = || self.tests_in(test.path()).iter().any(|site| site.id.covers(&test));
        ensure!(
            !history.tests.is_empty() || is_in_source(),
            "{test} is neither in the source nor in the history. Check its name, or run it first"
        );
        Ok(test)
    }

    fn find_listed_test(&self, typed: &str) -> Result<TestId> {
        let listed: Vec<TestId> = Quarantine::load(&self.repo.root)?.tests.into_iter().map(|entry| entry.id).collect();
        if let Some(test) = self.choose(typed, &listed)? {
            return Ok(test);
        }
        match self.find_by_place(typed) {
            Ok(Some(test)) if listed.contains(&test) => Ok(test),
            _ => bail!("`{typed}` is not in the quarantine. `flakelab quarantine list` shows what is"),
        }
    }
}
