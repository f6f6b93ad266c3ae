//! Writes one file's results, wholly or not at all.

use super::names::TestKey;
use super::sources::{self, Kind, NewSource};
use super::writer::Writer;
use super::{Store, campaigns, commits, investigations, summaries};
use crate::model::diagnosis::Investigation;
use crate::model::{Attempt, Campaign, Identity, InvestigationKind, Origin, RunEnd, SourceId, TestId};
use anyhow::Result;
use rusqlite::{OptionalExtension, Params, Transaction, params};

/// In kibibytes, which SQLite takes as a negative number. A large file fills many buckets at once.
const PAGE_CACHE: i64 = -64_000;

/// An import under way. Dropping it without a commit undoes everything.
pub struct Import<'a> {
    store: &'a Store,
    writer: Writer<'a>,
    transaction: Transaction<'a>,
    /// Adding to a report up to this one changes what its tests' summaries were made from.
    summarised_through: SourceId,
    added: u64,
}

/// What became of a file that is one report.
pub struct FileReport {
    /// The source that holds its attempts, which is an earlier one if the file was known.
    pub source: SourceId,
    /// How many attempts the store did not have yet.
    pub added: u64,
}

impl Store {
    pub fn import(&self) -> Result<Import<'_>> {
        let begin = || {
            self.db.pragma_update(None, "cache_size", PAGE_CACHE)?;
            let transaction = self.begin_change()?;
            let summarised_through = summaries::summarised_through(&self.db)?;
            Ok(Import { store: self, writer: Writer::new(&self.db), transaction, summarised_through, added: 0 })
        };
        begin().map_err(|error| self.explain(error))
    }
}

impl Import<'_> {
    /// Finds or adds a test. One that is known from its source has no identity.
    pub fn test(&mut self, name: &TestId, identity: Option<&Identity>) -> Result<TestKey> {
        self.write(|writer| match identity {
            Some(identity) => writer.reported_test(name, identity),
            None => writer.test(name),
        })
    }

    /// The ID under which a test is stored. It is not the name that was given if another test had that already.
    pub fn name_of(&mut self, test: TestKey) -> Result<TestId> {
        self.write(|writer| writer.name_of(test))
    }

    /// Finds or adds a report. A file's own report has no UUID until [`Import::commit_file`].
    pub fn report(&mut self, uuid: Option<&str>, origin: &Origin) -> Result<SourceId> {
        self.write(|writer| {
            let origin = Some(serde_json::to_string(origin)?);
            sources::find_or_insert(writer.db(), &NewSource { uuid, origin, ..NewSource::of(Kind::Report) })
        })
    }

    /// Marks a report as one of our own runs.
    pub fn end_run(&mut self, report: SourceId, end: &RunEnd) -> Result<()> {
        self.write(|writer| sources::set_record(writer.db(), report, end))
    }

    /// Adds an attempt to the report, and at the position, that its `source` names.
    pub fn add_to_report(&mut self, test: TestKey, attempt: &Attempt) -> Result<()> {
        let source = attempt.source;
        let is_summarised = source.id <= self.summarised_through;
        let is_new = self.write(|writer| {
            let is_new = writer.add(Kind::Report, source.id, source.position, test, attempt)?;
            if is_new && is_summarised {
                summaries::discard(writer.db(), test)?;
            }
            Ok(is_new)
        })?;
        self.added += u64::from(is_new);
        Ok(())
    }

    /// Finds or adds an exported campaign. Without its record it can only be found.
    pub fn campaign(&mut self, uuid: &str, record: Option<&Campaign>) -> Result<Option<SourceId>> {
        self.write(|writer| match record {
            Some(record) => campaigns::insert(writer, uuid, record).map(Some),
            None => sources::find(writer.db(), Kind::Campaign, uuid),
        })
    }

    /// Adds an attempt to the campaign, and at the position, that its `source` names.
    pub fn add_to_campaign(&mut self, attempt: &Attempt) -> Result<()> {
        let is_new = self.write(|writer| add_counted(writer, attempt.source.id, attempt))?;
        self.added += u64::from(is_new);
        Ok(())
    }

    pub fn add_investigation(&mut self, uuid: &str, investigation: &Investigation) -> Result<()> {
        self.write(|writer| investigations::insert(writer, uuid, investigation).map(drop))
    }

    /// Adds an attempt to the investigation with this UUID. Returns false if there is no such investigation.
    pub fn add_experiment(&mut self, uuid: &str, attempt: &Attempt) -> Result<bool> {
        self.write(|writer| {
            for &kind in InvestigationKind::ALL {
                if let Some(source) = sources::find(writer.db(), kind.into(), uuid)? {
                    add_counted(writer, source, attempt)?;
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    /// Returns how many attempts the store did not have yet.
    pub fn commit(self) -> Result<u64> {
        drop(self.writer);
        self.transaction.commit().map_err(|error| self.store.explain(error.into()))?;
        Ok(self.added)
    }

    /// Names a file's report by its content and its origin, and commits it unless it is known. The same bytes
    /// from another commit or job are another run, since some formats hold nothing that differs between runs.
    pub fn commit_file(self, report: SourceId, digest: &str, origin: &Origin) -> Result<FileReport> {
        let store = self.store;
        self.name_and_commit(report, digest, origin).map_err(|error| store.explain(error))
    }

    fn name_and_commit(self, report: SourceId, digest: &str, origin: &Origin) -> Result<FileReport> {
        let db = self.writer.db();
        let commit = origin.commit.as_deref().unwrap_or_default();
        let origin = serde_json::to_string(origin)?;
        let no_origin = serde_json::to_string(&Origin::default())?;
        let uuid = content_uuid(&format!("{digest}{origin}"));

        let mut known = sources::find(db, Kind::Report, &uuid)?;
        if known.is_none() && origin == no_origin {
            known = self.find_source("SELECT id FROM sources WHERE digest = ?", [digest])?;
        }
        if let Some(source) = known {
            return Ok(FileReport { source, added: 0 });
        }

        let without_origin =
            self.find_source("SELECT id FROM sources WHERE digest = ? AND origin = ?", [digest, &no_origin])?;
        if let Some(earlier) = without_origin {
            // The file came in before with no origin, which is now known.
            let bucket = Kind::Report.bucket_of(report);
            db.execute("DELETE FROM attempts WHERE bucket = ? AND source = ?", params![bucket, report])?;
            db.execute("DELETE FROM sources WHERE id = ?", [report])?;
            db.execute("UPDATE sources SET uuid = ?, origin = ? WHERE id = ?", params![uuid, origin, earlier])?;
            summaries::discard_for_report(db, earlier)?;
            commits::learn_name(db, commit, self.summarised_through)?;
            self.commit()?;
            return Ok(FileReport { source: earlier, added: 0 });
        }

        db.execute("UPDATE sources SET uuid = ?, digest = ? WHERE id = ?", params![uuid, digest, report])?;
        Ok(FileReport { source: report, added: self.commit()? })
    }

    fn find_source(&self, sql: &str, values: impl Params) -> Result<Option<SourceId>> {
        Ok(self.writer.db().query_row(sql, values, |row| row.get(0)).optional()?)
    }

    fn write<T>(&mut self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        work(&mut self.writer).map_err(|error| self.store.explain(error))
    }
}

fn add_counted(writer: &mut Writer, source: SourceId, attempt: &Attempt) -> Result<bool> {
    let test = sources::test_of(writer.db(), source)?;
    writer.add_counted(source, attempt.source.position, test, attempt)
}

/// The UUID of a report with this content. Exports carry it, so the way in which it is made never changes.
fn content_uuid(content: &str) -> String {
    let mut bytes = super::columns::digest(content.as_bytes());
    // These are the marks of a version 4 UUID.
    bytes[6] = 0x40 | (bytes[6] & 0x0f);
    bytes[8] = 0xa0 | (bytes[8] & 0x0f);
    uuid::Uuid::from_bytes(bytes).to_string()
}
