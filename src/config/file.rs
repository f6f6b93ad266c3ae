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

/// A file that people write. An error has its line and column.
pub fn parse_yaml<T: serde::de::DeserializeOwned + Default>(name: &str, text: &str, supported: u32) -> Result<T> {
    // Before the keys: a newer file's unknown keys are not typing mistakes.
    let version = serde_yaml::from_str::<Versioned>(text).ok().and_then(|file| file.version);
    check_version(name, version.unwrap_or(supported), supported)?;
    let parsed = serde_yaml::from_str::<Option<T>>(text).map_err(|error| {
        let place = error.location().map(|at| format!(":{}:{}", at.line(), at.column())).unwrap_or_default();
        let error = error.to_string();
        let cause = error.split(" at line ").next().unwrap_or_default();
        anyhow::anyhow!("{name}{place}: {cause}. Correct it there; docs/config.md lists every key")
    })?;
    Ok(parsed.unwrap_or_default())
}
