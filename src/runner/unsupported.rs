//! The error for a condition that cannot be applied.

use crate::model::conditions::Condition;
use std::fmt;

/// Prints as "the test cannot be run with hash seed 3: go test has no hash seed to set".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported {
    pub condition: Condition,
    /// A clause that can stand alone, such as "jest has no race detector".
    pub reason: String,
}

impl Unsupported {
    pub fn new(condition: &Condition, reason: impl Into<String>) -> Self {
        Self { condition: condition.clone(), reason: reason.into() }
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the test cannot be run {}: {}", self.condition.describe(), self.reason)
    }
}

impl std::error::Error for Unsupported {}
