//! The rows that attempts belong to, and where in the table of attempts each one's lie.
//!
//! Attempts are sorted by *bucket*, then by test. Sorted by test alone, each import would write to pages all over
//! the file, and cost more as the history grew. Sorted by source alone, reading one test would take a search in
//! every source. So a few consecutive reports share a bucket, and an import writes only to the latest.

use super::columns;
use super::names::TestKey;
use crate::model::{Inputs, InvestigationKind, Millis, SourceId, string_enum};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

const REPORTS_PER_BUCKET: i64 = 16;

/// Campaigns and investigations have one test each, so they can all share a bucket.
pub(super) const ONE_TEST_BUCKET: i64 = 0;

/// Reports have this bucket and all above it.
pub(super) const FIRST_REPORT_BUCKET: i64 = 1;

string_enum! {
    Kind {
        Campaign = "campaign",
        Diagnosis = "diagnosis",
        Verification = "verification",
        Provocation = "provocation",
        Blame = "blame",
        /// An imported report, or one of our own runs.
        Report = "report",
        /// Attempts that a run refers to, and that are no part of any test's history.
        Archive = "archive",
    }
}

impl Kind {
    pub(super) fn bucket_of(self, source: SourceId) -> i64 {
        match self {
            Self::Campaign | Self::Diagnosis | Self::Verification | Self::Provocation | Self::Blame => ONE_TEST_BUCKET,
            Self::Report => FIRST_REPORT_BUCKET + source.0 / REPORTS_PER_BUCKET,
            Self::Archive => -source.0,
        }
    }
}

impl From<InvestigationKind> for Kind {
    fn from(kind: InvestigationKind) -> Self {
        match kind {
            InvestigationKind::Diagnosis => Self::Diagnosis,
            InvestigationKind::Verification => Self::Verification,
            InvestigationKind::Provocation => Self::Provocation,
            InvestigationKind::Blame => Self::Blame,
        }
    }
}

/// A row of `sources`. `schema.sql` describes the columns.
pub(super) struct NewSource<'a> {
    pub kind: Kind,
    pub uuid: Option<&'a str>,
    pub at: Option<Millis>,
    pub test: Option<TestKey>,
    pub inputs: Option<&'a Inputs>,
    pub digest: Option<&'a str>,
    pub origin: Option<String>,
    pub record: Option<String>,
}

impl NewSource<'_> {
    pub fn of(kind: Kind) -> Self {
        Self { kind, uuid: None, at: None, test: None, inputs: None, digest: None, origin: None, record: None }
    }
}

pub(super) fn find(db: &Connection, kind: Kind, uuid: &str) -> Result<Option<SourceId>> {
    let mut query = db.prepare_cached("SELECT id FROM sources WHERE kind = ? AND uuid = ?")?;
    Ok(query.query_row([kind.as_str(), uuid], |row| row.get(0)).optional()?)
}

/// Adds a source, unless one of its kind has its UUID already.
pub(super) fn find_or_insert(db: &Connection, source: &NewSource) -> Result<SourceId> {
    if let Some(uuid) = source.uuid
        && let Some(id) = find(db, source.kind, uuid)?
    {
        return Ok(id);
    }
    let mut insert = db.prepare_cached(
        "INSERT INTO sources (kind, uuid, at, test, inputs, digest, origin, record) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let id = insert.insert(params![
        source.kind.as_str(),
        source.uuid,
        source.at,
        source.test,
        source.inputs.map(Inputs::as_str),
        source.digest,
        source.origin,
        source.record,
    ])?;
    Ok(SourceId(id))
}

/// The one test of a campaign or an investigation.
pub(super) fn test_of(db: &Connection, source: SourceId) -> Result<TestKey> {
    Ok(db.prepare_cached("SELECT test FROM sources WHERE id = ?")?.query_row([source], |row| row.get(0))?)
}

pub(super) fn uuid_of(db: &Connection, source: SourceId) -> Result<String> {
    Ok(db.prepare_cached("SELECT uuid FROM sources WHERE id = ?")?.query_row([source], |row| row.get(0))?)
}

pub(super) fn record_of<T: DeserializeOwned>(db: &Connection, source: SourceId) -> Result<Option<T>> {
    let mut query = db.prepare_cached("SELECT record FROM sources WHERE id = ?")?;
    query.query_row([source], |row| Ok(columns::optional_json(row, 0)))?
}

pub(super) fn set_record(db: &Connection, source: SourceId, record: &impl Serialize) -> Result<()> {
    db.execute("UPDATE sources SET record = ? WHERE id = ?", params![serde_json::to_string(record)?, source])?;
    Ok(())
}

pub(super) fn set_inputs(db: &Connection, source: SourceId, inputs: &Inputs) -> Result<()> {
    db.execute("UPDATE sources SET inputs = ? WHERE id = ?", params![inputs.as_str(), source])?;
    Ok(())
}
