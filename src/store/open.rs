//! Opens the history, for writing or only for reading.

use super::{FILE, Store, StoreError, migrate};
use anyhow::Result;
use rusqlite::{Connection, OpenFlags};
use std::fmt::Write;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

/// How long to wait for another process that is writing.
const PATIENCE: Duration = Duration::from_secs(60);

/// More than the number of different statements that one import or one summary uses.
const CACHED_STATEMENTS: usize = 64;

impl Store {
    /// Opens the history in `folder` for writing. It is made, or brought up to this version, if need be.
    pub fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|error| StoreError::unwritable(folder, &error))?;
        // Switching a new file to WAL fails at once, rather than waiting, if another process is doing the same.
        // Where the file system has no locks, SQLite's own still keep the content safe.
        let lock = File::open(folder).map_err(|error| StoreError::unwritable(folder, &error))?;
        let _ = lock.lock();

        let path = folder.join(FILE);
        let db = open_writable(&path).map_err(|error| StoreError::explain(&path, error))?;
        Ok(Self { db, path, copy: None })
    }

    /// Opens the history in `folder` if there is one. One that cannot be written can still be read.
    pub fn existing(folder: &Path) -> Result<Option<Self>> {
        if folder.is_file() {
            return Err(StoreError::unwritable(folder, &"it is a file, not a folder").into());
        }
        let path = folder.join(FILE);
        if !path.exists() {
            return Ok(None);
        }
        match Self::open(folder) {
            Err(unwritable) if StoreError::forbids_only_writing(&unwritable) => match Self::open_read_only(&path) {
                Ok(store) => Ok(Some(store)),
                // If there is no room for a copy either, the first error says best what to do.
                Err(error) if error.is::<std::io::Error>() => Err(unwritable),
                Err(error) => Err(StoreError::explain(&path, error)),
            },
            opened => opened.map(Some),
        }
    }

    fn open_read_only(path: &Path) -> Result<Self> {
        // A connection that may not make its shared memory file can only read the history as one that never
        // changes. That would miss what a killed process left in the log, so such a history is copied whole.
        let has_log = fs::metadata(log_of(path)).is_ok_and(|log| log.len() > 0);
        if has_log {
            return Self::copy_of(path);
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let db = Connection::open_with_flags(format!("{}?immutable=1", file_uri(path)), flags)?;
        if !migrate::is_current(&db)? {
            return Self::copy_of(path);
        }
        db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        Ok(Self { db, path: path.into(), copy: None })
    }

    /// Opens a temporary copy, in which a migration or a cache can be written. Other changes are refused.
    pub(super) fn copy_of(path: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join(FILE);
        copy_content(path, &copy)?;
        if log_of(path).exists() {
            copy_content(&log_of(path), &log_of(&copy))?;
        }
        Ok(Self { db: open_writable(&copy)?, path: path.into(), copy: Some(folder) })
    }
}

fn open_writable(path: &Path) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.busy_timeout(PATIENCE)?;
    db.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // In WAL mode a commit survives the death of the process without waiting for the disk.
    db.pragma_update(None, "synchronous", "NORMAL")?;
    // Checking references would add several lookups to each attempt that is stored. The tests check them.
    db.pragma_update(None, "foreign_keys", "OFF")?;
    migrate::bring_up_to_date(&db)?;
    Ok(db)
}

fn log_of(path: &Path) -> std::path::PathBuf {
    path.with_file_name(format!("{FILE}-wal"))
}

/// `fs::copy` would copy the permissions too, and make the copy as read-only as the original.
fn copy_content(from: &Path, to: &Path) -> Result<()> {
    std::io::copy(&mut File::open(from)?, &mut File::create(to)?)?;
    Ok(())
}

/// Escapes every byte, since `?`, `#` and `%` in a folder's name would otherwise be read as part of the URI.
fn file_uri(path: &Path) -> String {
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_bytes() {
        let _ = write!(uri, "%{byte:02x}");
    }
    uri
}
