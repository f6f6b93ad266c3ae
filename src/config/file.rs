//! Reading and writing the small files that people also edit and commit.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The one field that every version of every file has.
#[derive(Deserialize)]
pub struct Versioned {
    pub version: Option<u32>,
}

pub fn check_version(what: &str, found: u32, supported: u32) -> Result<()> {
    if found > supported {
        bail!(
            "{what} was written by a newer flakelab (format {found}; this one reads up to {supported}). \
             Upgrade flakelab; nothing was changed"
        );
    }
    Ok(())
}

/// `None` if there is no such file. A byte order mark picks UTF-8 or UTF-16.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let bytes = match fs::read(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        other => other?,
    };
    let (text, _, damaged) = encoding_rs::UTF_8.decode(&bytes);
    if damaged {
        let line = text.split('\u{fffd}').next().unwrap_or_default().matches('\n').count() + 1;
        bail!("line {line} is not UTF-8. Save the file as UTF-8");
    }
    Ok(Some(text.into_owned()))
}

/// Replaces a file whole or not at all, keeping its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
