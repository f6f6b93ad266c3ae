//! Turns a failure to use the history into a message that says what to do.

use rusqlite::{ErrorCode, ffi};
use std::fmt::{self, Display};
use std::path::Path;

/// The history cannot be used. This is no fault of the report or the test at hand.
#[derive(Debug)]
pub struct StoreError {
    message: String,
    /// Whether only writing is impossible, so that the history may still be read.
    only_writing: bool,
}

impl StoreError {
    pub(super) fn unwritable(path: &Path, cause: &dyn Display) -> Self {
        let message = format!(
            "cannot write the history at {}: {cause}. Make it writable, or name another folder with --store",
            path.display()
        );
        Self { message, only_writing: true }
    }

    pub(super) fn damaged(path: &Path, cause: &dyn Display) -> Self {
        let message = format!(
            "the history at {} is damaged ({cause}) and was left as it is. Move it away to start afresh; \
             `sqlite3 FILE .recover` may save its content",
            path.display()
        );
        Self { message, only_writing: false }
    }

    fn no_room(path: &Path, what_happened: &str) -> Self {
        let message = format!(
            "the disk that holds {} {what_happened}. Nothing that was stored is lost. Free some space, or name \
             another folder with --store",
            path.display()
        );
        Self { message, only_writing: true }
    }

    /// Explains any error that came of using the history at `path`.
    pub(super) fn explain(path: &Path, error: anyhow::Error) -> anyhow::Error {
        if error.is::<Self>() {
            return error;
        }
        let sqlite = error.downcast_ref().and_then(rusqlite::Error::sqlite_error);
        let explained = match sqlite.map(|sqlite| sqlite.code) {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Self::damaged(path, &error),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                Self::unwritable(path, &error)
            }
            Some(ErrorCode::DiskFull) => Self::no_room(path, "is full"),
            _ if sqlite.is_some_and(is_refused_write) => Self::no_room(path, "is full, over its quota or failing"),
            _ => Self {
                message: format!("cannot use the history at {}: {error:#}", path.display()),
                only_writing: false,
            },
        };
        explained.into()
    }

    pub(super) fn forbids_only_writing(error: &anyhow::Error) -> bool {
        error.downcast_ref::<Self>().is_some_and(|error| error.only_writing)
    }
}

/// SQLite reports a quota, and a full disk under its shared memory file, as plain I/O errors.
fn is_refused_write(error: &ffi::Error) -> bool {
    [ffi::SQLITE_IOERR_WRITE, ffi::SQLITE_IOERR_SHMSIZE, ffi::SQLITE_IOERR_SHMOPEN, ffi::SQLITE_IOERR_TRUNCATE]
        .contains(&error.extended_code.get())
}

impl Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for StoreError {}
