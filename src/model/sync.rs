//! What a sync exchanges with a remote, and how one went.

use super::{Millis, string_enum};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

string_enum! {
    /// What a shared record is of.
    RecordKind {
        /// The attempts of one of our own runs, or of an imported report.
        Report = "report",
        Campaign = "campaign",
        Diagnosis = "diagnosis",
        Verification = "verification",
        Provocation = "provocation",
        Blame = "blame",
        /// What a gate made of some reports.
        Judgement = "judgement",
    }
}

/// Names a campaign, an investigation, a report or a judgement in every clone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordKey(pub String);

impl RecordKey {
    pub fn of(kind: RecordKind, uuid: &str) -> Self {
        Self(format!("{:.16}", blake3::hash(format!("{kind} {uuid}").as_bytes()).to_hex()))
    }
}

/// How many records of each kind have gone one way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RecordCounts(BTreeMap<RecordKind, u32>);

impl RecordCounts {
    pub fn add(&mut self, kind: RecordKind) {
        *self.0.entry(kind).or_default() += 1;
    }

    pub fn of(&self, kind: RecordKind) -> u32 {
        self.0.get(&kind).copied().unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Synced {
    /// As the user named it, without any password.
    pub remote: String,
    pub pulled: RecordCounts,
    /// `None` if it was only to pull.
    pub pushed: Option<RecordCounts>,
    /// How many of the pulled reports were so old that only the tests which have failed were taken from them.
    pub compacted: u32,
    /// How many reports were older still, and were not taken at all.
    pub left_out: u32,
    /// How many records were not sent, because they are older than all that the remote keeps.
    pub too_old: u32,
    /// How many weeks were deleted from the remote.
    pub expired_weeks: u32,
    /// The records that could not be read, each with the reason.
    pub unread: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastSync {
    pub at: Millis,
    /// It went both ways.
    pub has_pushed: bool,
}
