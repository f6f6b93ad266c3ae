//! The quarantine's entries and its log, as `.flakelab/quarantine.yml` holds them.

use super::signature::Fault;
use super::time::Moment;
use super::{Failure, Millis, TestId, string_enum};
use serde::{Deserialize, Serialize};

/// A test whose known failures the gate tolerates.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: TestId,
    pub reason: String,
    pub owner: String,
    pub added: Moment,
    pub expires: Moment,
    pub evidence: Evidence,
    /// The only failures that the entry covers.
    pub signatures: Vec<KnownFailure>,
}

impl Entry {
    pub fn is_expired(&self, now: Millis) -> bool {
        now >= self.expires.0
    }

    pub fn is_broad(&self) -> bool {
        self.signatures.iter().any(KnownFailure::is_broad)
    }
}

/// The test's record when it entered the quarantine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evidence {
    pub fails: u32,
    pub attempts: u32,
    pub flip_rate: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    pub signature: String,
    /// This is only for the people who review the file.
    pub message: String,
    /// The parameter or subtest that has this failure, if that is not the entry's own test.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<TestId>,
    /// Its failed assertions and throws. Version 1 of the file has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
}

impl KnownFailure {
    /// Whether it is known only by its broad signature, which other assertions in its test may share.
    pub fn is_broad(&self) -> bool {
        self.faults.is_empty()
    }

    /// Whether `failure` has all of this one's faults.
    pub fn is_shown_by(&self, failure: &Failure) -> bool {
        if self.is_broad() {
            return self.signature == failure.broad_signature();
        }
        self.faults.iter().all(|known| failure.faults.iter().any(|fault| known.is_same_as(fault)))
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.signature == other.signature && self.case == other.case
    }
}

string_enum! {
    QuarantineChange {
        Add = "add",
        Renew = "renew",
        Release = "release",
    }
}

impl QuarantineChange {
    /// The word that reports the change once it is made.
    pub fn done(self) -> &'static str {
        match self {
            Self::Add => "Quarantined",
            Self::Renew => "Renewed",
            Self::Release => "Released",
        }
    }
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
