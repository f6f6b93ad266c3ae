//! The two answers that each step of a selection can give.

use crate::model::TestId;
use std::collections::BTreeMap;
use std::fmt;

/// Tests and whole files, each with the reason for which it was chosen.
pub type Chosen = BTreeMap<TestId, String>;

/// No selection can be trusted, so every test must run.
pub struct RunEverything {
    /// Words that complete "Everything ran, because …".
    reason: String,
}

impl RunEverything {
    pub fn because(reason: impl Into<String>) -> Self {
        Self { reason: reason.into() }
    }
}

impl fmt::Display for RunEverything {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Everything ran, because {}.", self.reason)
    }
}
