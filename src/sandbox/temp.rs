//! A temp folder for one sandbox, for where no overlay can give its jobs a private view of the usual one.

use super::files::{self, OWNER_ACCESS};
use super::result::JobResult;
use anyhow::{Context, Result};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// The path of a Unix socket may have only about 100 bytes, and tests put sockets in the temp folder.
const NAME_LENGTH: usize = 3;

/// Dropping this removes the folder.
pub struct OwnTemp {
    path: PathBuf,
}

impl OwnTemp {
    pub fn new(parent: &Path) -> Result<Self> {
        Ok(Self { path: make_private_folder(parent, "", NAME_LENGTH)? })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn empty(&self) -> Result<()> {
        files::empty_folder(&self.path).context("cannot make the attempt's temp folder")
    }

    /// The names of the first entries in the folder.
    pub fn names(&self) -> Vec<String> {
        let entries = files::entries(&self.path).take(JobResult::MOST_TEMP_FILES);
        entries.map(|entry| entry.file_name().to_string_lossy().into()).collect()
    }
}

impl Drop for OwnTemp {
    fn drop(&mut self) {
        files::remove(&self.path);
    }
}

/// Makes a folder that only this user can enter. Its name is `prefix` followed by random characters.
pub fn make_private_folder(parent: &Path, prefix: &str, random_characters: usize) -> Result<PathBuf> {
    let folder = tempfile::Builder::new()
        .prefix(prefix)
        .rand_bytes(random_characters)
        .permissions(Permissions::from_mode(OWNER_ACCESS))
        .tempdir_in(parent)
        .with_context(|| format!("cannot make a folder in {}. Set TMPDIR", parent.display()))?;
    Ok(folder.keep())
}
