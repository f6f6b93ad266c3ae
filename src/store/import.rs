//! Writes one file's results, wholly or not at all.

use super::names::TestKey;
use super::sources::{self, Kind, NewSource};
use super::writer::Writer;
use super::{Store, campaigns, commits, investigations, sharing, summaries};
use crate::model::diagnosis::Investigation;
use crate::model::sync::RecordKey;
use crate::model::{Attempt, Campaign, Identity, InvestigationKind, Origin, RunEnd, SourceId, TestId};
use anyhow::Result;
use rusqlite::{OptionalExtension, Params, Transaction, params};
use std::collections::HashSet;

/// In kibibytes, which SQLite takes as a negative number. A large file fills many buckets at once.
const PAGE_CACHE: i64 = -64_000;

/// An import under way. Dropping it without a commit undoes everything.
pub struct Import<'a> {
    store: &'a Store,
    writer: Writer<'a>,
    transaction: Transaction<'a>,
    /// Adding to a report up to this one changes what its tests' summaries were made from.
    summarised_through: SourceId,
    /// The reports that this import has met, and that had come by `sync`.
    pulled_reports: HashSet<SourceId>,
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
            Ok(Import {
                store: self,
                writer: Writer::new(&self.db),
                transaction,
                summarised_through,
                pulled_reports: HashSet::new(),
                added: 0,
            })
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
        let report = self.write(|writer| {
            let origin = Some(serde_json::to_string(origin)?);
            sources::find_or_insert(writer.db(), &NewSource { uuid, origin, ..NewSource::of(Kind::Report) })
        })?;
        if self.write(|writer| sharing::is_pulled(writer.db(), report))? {
            self.pulled_reports.insert(report);
        }
        Ok(report)
    }

    /// Whether the history has this report. A file that came in with no origin is the same as any with its digest.
    pub fn has_report(&mut self, uuid: &str, digest: Option<&str>, origin: &Origin) -> Result<bool> {
        self.write(|writer| {
            let no_origin = serde_json::to_string(&Origin::default())?;
            let mut query =
                writer.db().prepare_cached("SELECT 1 FROM sources WHERE digest = ? AND (? OR origin = ?)")?;
            let has_its_file = query.exists(params![digest, *origin == Origin::default(), no_origin])?;
            Ok(has_its_file || sources::find(writer.db(), Kind::Report, uuid)?.is_some())
        })
    }

    /// Notes that a source has come by `sync`, once all its attempts are in.
    pub fn mark_pulled(&mut self, source: SourceId, digest: Option<&str>) -> Result<()> {
        self.write(|writer| sharing::mark_pulled(writer.db(), source, digest))
    }

    /// Like [`Store::settle`].
    pub fn settle(&mut self, remote: &str, keys: &[RecordKey]) -> Result<()> {
        self.write(|writer| sharing::settle(writer.db(), remote, keys))
    }

    /// Marks a report as one of our own runs.
    pub fn end_run(&mut self, report: SourceId, end: &RunEnd) -> Result<()> {
        self.write(|writer| sources::set_record(writer.db(), report, end))
    }

    /// Adds an attempt to the report, and at the position, that its `source` names.
    pub fn add_to_report(&mut self, test: TestKey, attempt: &Attempt) -> Result<()> {
        let source = attempt.source;
        // A pulled report has its attempts, though perhaps in another order. It lacks only their output.
        if self.pulled_reports.contains(&source.id) {
            return self.write(|writer| writer.fill_in_output(test, attempt));
        }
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
        match record {
            Some(record) => self.add_campaign(uuid, record).map(Some),
            None => self.write(|writer| sources::find(writer.db(), Kind::Campaign, uuid)),
        }
    }

    pub fn add_campaign(&mut self, uuid: &str, record: &Campaign) -> Result<SourceId> {
        self.write(|writer| campaigns::insert(writer, uuid, record))
    }

    /// Adds an attempt to the campaign or investigation, and at the position, that its `source` names.
    pub fn add_to_campaign(&mut self, attempt: &Attempt) -> Result<()> {
        let is_new = self.write(|writer| add_counted(writer, attempt.source.id, attempt))?;
        self.added += u64::from(is_new);
        Ok(())
    }

    pub fn add_investigation(&mut self, uuid: &str, investigation: &Investigation) -> Result<SourceId> {
        self.write(|writer| investigations::insert(writer, uuid, investigation))
    }

    /// Adds an attempt to the investigation with this UUID. Returns false if there is no such investigation.
    pub fn add_experiment(&mut self, uuid: &str, attempt: &Attempt) -> Result<bool> {
        self.write(|writer| {
            for &kind in InvestigationKind::ALL {
                if let Some(source) = sources::find(writer.db(), kind.into(), uuid)? {
                    // A pulled investigation has only some of its attempts, so their positions are not the same.
                    if !sharing::is_pulled(writer.db(), source)? {
                        add_counted(writer, source, attempt)?;
                    }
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
            if sharing::is_pulled(db, source)? {
                self.hand_outputs_over(report, source)?;
                self.commit()?;
            }
            return Ok(FileReport { source, added: 0 });
        }

        let without_origin =
            self.find_source("SELECT id FROM sources WHERE digest = ? AND origin = ?", [digest, &no_origin])?;
        if let Some(earlier) = without_origin {
            // The file came in before with no origin, which is now known.
            self.hand_outputs_over(report, earlier)?;
            db.execute("UPDATE sources SET uuid = ?, origin = ? WHERE id = ?", params![uuid, origin, earlier])?;
            summaries::discard_for_report(db, earlier)?;
            commits::learn_name(db, commit, self.summarised_through)?;
            self.commit()?;
            return Ok(FileReport { source: earlier, added: 0 });
        }

        db.execute("UPDATE sources SET uuid = ?, digest = ? WHERE id = ?", params![uuid, digest, report])?;
        Ok(FileReport { source: report, added: self.commit()? })
    }

    /// Deletes a report that has turned out to be known. The known one gets any output that it lacks.
    fn hand_outputs_over(&self, report: SourceId, known: SourceId) -> Result<()> {
        let db = self.writer.db();
        let bucket = Kind::Report.bucket_of(report);
        db.execute(
            "UPDATE attempts SET output = new.output FROM attempts AS new
             WHERE new.bucket = ? AND new.source = ? AND new.output IS NOT NULL
               AND attempts.bucket = ? AND attempts.source = ? AND attempts.output IS NULL
               AND attempts.test = new.test AND attempts.position = new.position",
            params![bucket, report, Kind::Report.bucket_of(known), known],
        )?;
        db.execute("DELETE FROM attempts WHERE bucket = ? AND source = ?", params![bucket, report])?;
        db.execute("DELETE FROM sources WHERE id = ?", [report])?;
        Ok(())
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
