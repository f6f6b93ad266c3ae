//! The answer of `sync`.

use crate::model::sync::{self, RecordCounts, RecordKind};
use serde::Serialize;

#[derive(Serialize)]
pub struct Synced<'a> {
    remote: &'a str,
    /// Runs and reports.
    pulled: u32,
    pushed: u32,
    also_pulled: OtherRecords,
    also_pushed: OtherRecords,
    compacted: u32,
    left_out: u32,
    too_old: u32,
    expired_weeks: u32,
    unread: &'a [String],
    notes: &'a [String],
}

#[derive(Serialize)]
struct OtherRecords {
    campaigns: u32,
    diagnoses: u32,
    verifications: u32,
    provocations: u32,
    blames: u32,
    judgements: u32,
}

impl From<&RecordCounts> for OtherRecords {
    fn from(counts: &RecordCounts) -> Self {
        Self {
            campaigns: counts.of(RecordKind::Campaign),
            diagnoses: counts.of(RecordKind::Diagnosis),
            verifications: counts.of(RecordKind::Verification),
            provocations: counts.of(RecordKind::Provocation),
            blames: counts.of(RecordKind::Blame),
            judgements: counts.of(RecordKind::Judgement),
        }
    }
}

impl<'a> From<&'a sync::Synced> for Synced<'a> {
    fn from(synced: &'a sync::Synced) -> Self {
        let pushed = synced.pushed.clone().unwrap_or_default();
        Self {
            remote: &synced.remote,
            pulled: synced.pulled.of(RecordKind::Report),
            pushed: pushed.of(RecordKind::Report),
            also_pulled: (&synced.pulled).into(),
            also_pushed: (&pushed).into(),
            compacted: synced.compacted,
            left_out: synced.left_out,
            too_old: synced.too_old,
            expired_weeks: synced.expired_weeks,
            unread: &synced.unread,
            notes: &synced.notes,
        }
    }
}
