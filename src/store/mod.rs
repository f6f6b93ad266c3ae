//! The history: one SQLite file that every worktree and process of a repository shares.

mod import;
mod inquiries;
mod read;
mod results;
mod runs;
mod write;

pub use import::{Import, ReportKey, TestKey, new_uuid};

use anyhow::{Context, Result, anyhow, bail};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Step `n` takes a store from version `n` to `n + 1`. A released step never changes.
const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];
/// "FLAK", so that another program's database is never mistaken for an empty store.
const APPLICATION_ID: i64 = 0x464c_414b;
const FILE: &str = "history.db";
/// Rewritten after a change, for a workbench to watch. Merely reading the database touches its own files.
pub const BELL: &str = "history.db.changed";

pub struct Store {
    db: Connection,
    path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CampaignId(pub i64);

impl Store {
    /// Opens the store in `folder`, making it if need be.
    pub fn open(folder: &Path) -> Result<Self> {
        std::fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
        // Switching a new file to WAL fails at once, rather than waiting, if another process is doing the same.
        let turn = std::fs::File::open(folder).map_err(|error| unwritable(folder, &error))?;
        let _ = turn.lock();
        let path = folder.join(FILE);
        let db = Connection::open(&path).map_err(|error| explain(&path, error.into()))?;
        let mut store = Self { db, path };
        store.migrate().map_err(|error| explain(&store.path, error))?;
        Ok(store)
    }

    /// Like `open`, but leaves no trace where nothing has been stored yet.
    pub fn existing(folder: &Path) -> Result<Option<Self>> {
        if folder.is_file() {
            return Err(unwritable(folder, &"it is a file, not a folder"));
        }
        folder.join(FILE).exists().then(|| Self::open(folder)).transpose()
    }

    fn migrate(&mut self) -> Result<()> {
        self.db.busy_timeout(Duration::from_secs(60))?;
        let pragma = |name| self.db.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        let version = usize::try_from(pragma("user_version")?).context("its version is negative")?;
        if pragma("application_id")? != APPLICATION_ID && (version != 0 || pragma("schema_version")? != 0) {
            bail!("it is another program's database. Name another folder with --store; nothing was changed");
        }
        if version > MIGRATIONS.len() {
            bail!(
                "it was written by a newer flakelab (format {version}; this one reads up to {}). \
                 Upgrade flakelab; nothing was changed",
                MIGRATIONS.len()
            );
        }
        // In WAL mode a commit survives the death of the process without waiting for the disk.
        self.db.pragma_update(None, "synchronous", "NORMAL")?;
        if version < MIGRATIONS.len() {
            self.db.pragma_update(None, "journal_mode", "WAL")?;
            let change = self.db.transaction_with_behavior(TransactionBehavior::Immediate)?;
            for step in &MIGRATIONS[version..] {
                change.execute_batch(step)?;
            }
            change.pragma_update(None, "application_id", APPLICATION_ID)?;
            change.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
            change.commit()?;
        }
        Ok(())
    }

    /// Whether it is whole, and can be written.
    pub fn check(&self) -> Result<()> {
        self.with(|db| {
            let answer: String = db.pragma_query_value(None, "quick_check", |row| row.get(0))?;
            anyhow::ensure!(answer == "ok", "it is damaged ({answer}). Move it away to start afresh");
            Ok(db.execute_batch("BEGIN IMMEDIATE; ROLLBACK")?)
        })
    }

    pub fn announce(&self) {
        let _ = std::fs::write(self.path.with_file_name(BELL), "\n");
    }

    /// Runs a query, and says what to do if it fails.
    fn with<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(&self.db).map_err(|error| explain(&self.path, error))
    }
}

fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> anyhow::Error {
    anyhow!(
        "cannot write the history at {}: {cause}. Make it writable, or name another folder with --store",
        path.display()
    )
}

fn explain(path: &Path, error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => anyhow!(
            "the history at {} is damaged ({error}) and was left as it is. Move it away to start afresh; \
             `sqlite3 FILE .recover` may save its content",
            path.display()
        ),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => unwritable(path, &error),
        Some(ErrorCode::DiskFull) => anyhow!("the disk that holds {} is full. Free some space", path.display()),
        _ => error.context(format!("cannot use the history at {}", path.display())),
    }
}
