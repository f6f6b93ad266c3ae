//! The quarantine, and the history by which a test enters and leaves it.

use super::time::Moment;
use super::{FailureGroup, Millis, Tally, TestId, string_enum};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: TestId,
    pub reason: String,
    pub owner: String,
    pub added: Moment,
    pub expires: Moment,
    pub evidence: Evidence,
    /// The only failures that it covers.
    pub signatures: Vec<KnownFailure>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub fails: u32,
    pub attempts: u32,
    pub flip_rate: f64,
}

/// The message is for the people who review the file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    pub signature: String,
    pub message: String,
    /// The parameter or subtest that has it, if not the entry's own test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<TestId>,
}

string_enum! {
    QuarantineChange { Add = "add", Renew = "renew", Release = "release" }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogEntry {
    pub at: Moment,
    pub action: QuarantineChange,
    pub test: TestId,
    pub by: String,
    pub reason: String,
}

/// What one run, report or campaign saw of one test on one set of inputs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Round {
    pub test: TestId,
    pub at: Millis,
    pub inputs: String,
    pub tally: Tally,
    pub failures: Vec<FailureGroup>,
}

impl QuarantineChange {
    pub fn done(self) -> &'static str {
        match self {
            Self::Add => "Quarantined",
            Self::Renew => "Renewed",
            Self::Release => "Released",
        }
    }
}
