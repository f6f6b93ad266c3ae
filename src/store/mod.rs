//! The history: one SQLite file that every worktree and process of a repository shares.
//!
//! Every attempt is a row of one table, under a *source*: a campaign, an investigation or a report.
//! `schema.sql` has the tables, and docs/store.md the reasons for them.

mod campaigns;
mod changes;
mod columns;
mod commits;
mod error;
mod import;
mod investigations;
mod migrate;
mod names;
mod open;
mod outages;
mod prune;
mod reader;
mod reports;
mod runs;
mod sharing;
mod sources;
mod summaries;
mod writer;

pub use crate::model::CampaignId;
pub use changes::ChangeKey;
pub use error::StoreError;
pub use import::Import;
pub use investigations::InvestigationId;
pub use names::TestKey;
pub use reports::OwnRun;
pub use sharing::StoredRecord;
pub use summaries::SummaryRules;

use anyhow::Result;
use reader::Reader;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use std::path::PathBuf;
use writer::Writer;

const FILE: &str = "history.db";

/// A file that is rewritten after each change, for a workbench to watch. The database's own files will not do,
/// since merely reading it touches them.
pub const BELL: &str = "history.db.changed";

pub struct Store {
    db: Connection,
    /// The user's file, even when `db` is a copy of it.
    path: PathBuf,
    /// Holds the temporary copy through which a read-only history is being read, if it needs one.
    copy: Option<tempfile::TempDir>,
}

pub fn new_uuid() -> String {
    uuid::Uuid::new_v4().to_string()
}

impl Store {
    /// Checks that the history is whole and can be written.
    pub fn check(&self) -> Result<()> {
        let answer: String =
            self.read(|reader| Ok(reader.db().pragma_query_value(None, "quick_check", |row| row.get(0))?))?;
        if answer != "ok" {
            return Err(StoreError::damaged(&self.path, &answer).into());
        }
        self.write(|_| Ok(()))
    }

    /// Tells any open workbench that the history has changed.
    pub fn announce(&self) {
        // A workbench that misses the bell only shows the change later.
        let _ = std::fs::write(self.path.with_file_name(BELL), "\n");
    }

    /// Runs queries that all see the history as it was at one moment.
    fn read<T>(&self, work: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        self.snapshot(work).map_err(|error| self.explain(error))
    }

    /// Like `read`, for work that calls back into the caller. The caller's own errors pass through as they are.
    fn read_for_caller<T>(&self, work: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        self.snapshot(work).map_err(|error| if error.is::<rusqlite::Error>() { self.explain(error) } else { error })
    }

    fn snapshot<T>(&self, work: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        let _snapshot = if self.db.is_autocommit() { Some(self.db.unchecked_transaction()?) } else { None };
        work(&mut Reader::new(&self.db))
    }

    /// Makes a change wholly or not at all.
    fn write<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let change = || {
            let transaction = self.begin_change()?;
            let result = work(&mut Writer::new(&self.db))?;
            transaction.commit()?;
            Ok(result)
        };
        change().map_err(|error| self.explain(error))
    }

    fn begin_change(&self) -> Result<Transaction<'_>> {
        if self.copy.is_some() {
            return Err(StoreError::unwritable(&self.path, &"it is read-only, or its disk is full").into());
        }
        Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?)
    }

    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        StoreError::explain(&self.path, error)
    }
}
