//! What `sync` reads from the history, and what it remembers of each remote.

use super::reader::{Outputs, Scope};
use super::sources::{self, Kind};
use super::{Store, campaigns, columns};
use crate::model::diagnosis::Investigation;
use crate::model::sync::{LastSync, RecordKey, RecordKind};
use crate::model::{Attempt, Campaign, Origin, Run, RunEnd, SourceId};
use anyhow::{Context, Result};
use rusqlite::{Connection, params};
use std::collections::HashSet;
use std::path::Path;

/// Holds the time of the last sync. It is no part of the database, so that a sync with no news leaves that as it is.
const LAST_SYNC: &str = "history.db.synced";

/// Something in the history that is one record on a remote.
pub struct StoredRecord {
    pub kind: RecordKind,
    pub uuid: String,
    /// It came from a remote, and may have been compacted on the way. It is never sent on.
    pub is_pulled: bool,
}

impl StoredRecord {
    pub fn key(&self) -> RecordKey {
        RecordKey::of(self.kind, &self.uuid)
    }
}

pub struct StoredReport {
    pub origin: Origin,
    pub digest: Option<String>,
    pub end: Option<RunEnd>,
    pub attempts: Vec<Attempt>,
}

pub(super) fn settle<'a>(db: &Connection, remote: &str, keys: impl IntoIterator<Item = &'a RecordKey>) -> Result<()> {
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO settled VALUES (?, ?)")?;
    for RecordKey(key) in keys {
        insert.execute([remote, key])?;
    }
    Ok(())
}

impl Store {
    /// The last sync of the history in `folder`, if it has had one.
    pub fn last_sync(folder: &Path) -> Option<LastSync> {
        serde_json::from_slice(&std::fs::read(folder.join(LAST_SYNC)).ok()?).ok()
    }

    pub fn note_sync(&self, sync: LastSync) {
        // Without the note, the history only seems less fresh than it is.
        let _ = std::fs::write(self.path.with_file_name(LAST_SYNC), serde_json::to_vec(&sync).unwrap_or_default());
        self.announce();
    }

    /// The sources that came from a teammate or from CI.
    pub fn pulled_sources(&self) -> Result<HashSet<SourceId>> {
        self.read(|reader| {
            let mut query = reader.db().prepare("SELECT id FROM sources WHERE is_pulled")?;
            let sources = query.query_and_then([], |row| Ok(row.get(0)?))?;
            sources.collect()
        })
    }

    pub fn records(&self) -> Result<Vec<StoredRecord>> {
        self.read(|reader| {
            let mut query = reader.db().prepare(
                "SELECT kind, uuid, is_pulled FROM sources WHERE uuid IS NOT NULL AND kind != 'archive'
                 UNION ALL SELECT 'judgement', uuid, json_extract(record, '$.provenance') IS NOT NULL FROM runs",
            )?;
            let records = query.query_and_then([], |row| {
                Ok(StoredRecord { kind: columns::word(row, 0)?, uuid: row.get(1)?, is_pulled: row.get(2)? })
            })?;
            records.collect()
        })
    }

    /// The records that need neither be sent to this remote nor taken from it.
    pub fn settled(&self, remote: &str) -> Result<HashSet<RecordKey>> {
        self.read(|reader| {
            let mut query = reader.db().prepare("SELECT record FROM settled WHERE remote = ?")?;
            Ok(query.query_map([remote], |row| row.get(0).map(RecordKey))?.collect::<Result<_, _>>()?)
        })
    }

    pub fn settle(&self, remote: &str, keys: &[RecordKey]) -> Result<()> {
        if keys.is_empty() { Ok(()) } else { self.write(|writer| settle(writer.db(), remote, keys)) }
    }

    /// The report with this UUID. Its attempts are without their output.
    pub fn report(&self, uuid: &str) -> Result<Option<StoredReport>> {
        self.read(|reader| {
            let db = reader.db();
            let Some(source) = sources::find(db, Kind::Report, uuid)? else { return Ok(None) };
            Ok(Some(StoredReport {
                origin: reader.origin(source)?.clone(),
                digest: db.query_row("SELECT digest FROM sources WHERE id = ?", [source], |row| row.get(0))?,
                end: sources::record_of(db, source)?,
                attempts: reader.all(Scope::Source(source), Outputs::Skip)?,
            }))
        })
    }

    pub fn campaign(&self, uuid: &str) -> Result<Option<(Campaign, Vec<Attempt>)>> {
        self.read(|reader| {
            let Some(source) = sources::find(reader.db(), Kind::Campaign, uuid)? else { return Ok(None) };
            let campaign = campaigns::read_campaign(reader.db(), source)?;
            Ok(Some((campaign, reader.all(Scope::Source(source), Outputs::Skip)?)))
        })
    }

    /// `None` unless the investigation has ended.
    pub fn investigation(&self, kind: RecordKind, uuid: &str) -> Result<Option<(Investigation, Vec<Attempt>)>> {
        self.read(|reader| {
            let kind = kind.as_str().parse().map_err(anyhow::Error::msg)?;
            let Some(source) = sources::find(reader.db(), kind, uuid)? else { return Ok(None) };
            let Some(investigation) = sources::record_of(reader.db(), source)? else { return Ok(None) };
            Ok(Some((investigation, reader.all(Scope::Source(source), Outputs::Skip)?)))
        })
    }

    /// A run, with the UUIDs of the reports that hold its attempts. `None` if anything else holds some of them.
    pub fn run_of_reports(&self, uuid: &str) -> Result<Option<(Run, Vec<String>)>> {
        self.read(|reader| {
            let db = reader.db();
            let mut query = db.prepare_cached("SELECT record FROM runs WHERE uuid = ?")?;
            let run =
                query.query_and_then([uuid], |row| columns::json(row, 0))?.next().context("a run is missing")??;
            let mut query = db.prepare_cached(
                "SELECT iif(kind = 'report', sources.uuid, NULL)
                 FROM runs JOIN run_parts ON run = runs.id JOIN sources ON sources.id = source
                 WHERE runs.uuid = ? GROUP BY source ORDER BY min(part)",
            )?;
            let reports: Vec<Option<String>> = query.query_map([uuid], |row| row.get(0))?.collect::<Result<_, _>>()?;
            Ok(reports.into_iter().collect::<Option<_>>().map(|reports| (run, reports)))
        })
    }
}

pub(super) fn is_pulled(db: &Connection, source: SourceId) -> Result<bool> {
    Ok(db.prepare_cached("SELECT is_pulled FROM sources WHERE id = ?")?.query_row([source], |row| row.get(0))?)
}

pub(super) fn mark_pulled(db: &Connection, source: SourceId, digest: Option<&str>) -> Result<()> {
    let mut update = db.prepare_cached("UPDATE sources SET is_pulled = TRUE, digest = ? WHERE id = ?")?;
    Ok(update.execute(params![digest, source]).map(drop)?)
}
