//! Reads and writes the small files that people also edit and commit.

use crate::model::encoding::decode;
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The permissions of a new file, before the user's umask is applied.
const NEW_FILE_MODE: u32 = 0o666;

/// The one field that every version of every file has. It is read first, because the unknown keys of a newer file
/// are no typing mistakes.
#[derive(Deserialize)]
pub struct Versioned {
    pub version: Option<u32>,
}

/// Refuses the file called `name` if its format is newer than the `supported` one.
pub fn check_version(name: &str, found: u32, supported: u32) -> Result<()> {
    ensure!(
        found <= supported,
        "{name} was written by a newer flakelab (format {found}; this one reads up to {supported}). \
         Upgrade flakelab; nothing was changed"
    );
    Ok(())
}

/// The text of a file, or `None` if there is no such file.
///
/// Invalid bytes are an error here. Replacing them would silently change a setting, and would damage the file when
/// it is written back.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        Err(error) => return Err(error.into()),
    };
    let text = decode(&bytes);
    // Valid UTF-8 is borrowed, and any replacement character in it is the file's own.
    if let Cow::Owned(converted) = &text
        && let Some(index) = converted.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER))
    {
        bail!("line {} is not UTF-8. Save the file as UTF-8", index + 1);
    }
    Ok(Some(text.into_owned()))
}

/// Reads a JSON file that flakelab wrote, or gives the default if there is none. `advice` is the error for a file
/// that is damaged.
pub fn load_json<T: DeserializeOwned + Default>(path: &Path, name: &str, supported: u32, advice: &str) -> Result<T> {
    let damaged = || advice.to_owned();
    let Some(text) = read_text(path).with_context(damaged)? else { return Ok(T::default()) };
    let Versioned { version } = serde_json::from_str(&text).with_context(damaged)?;
    check_version(name, version.unwrap_or(supported), supported)?;
    serde_json::from_str(&text).with_context(damaged)
}

/// Parses a YAML file that people write. An empty file gives the default, and an error names its line and column.
pub fn parse_yaml<T: DeserializeOwned + Default>(name: &str, text: &str, supported: u32) -> Result<T> {
    if let Ok(Versioned { version: Some(version) }) = serde_yaml::from_str(text) {
        check_version(name, version, supported)?;
    }
    let parsed: Option<T> = serde_yaml::from_str(text).map_err(|error| yaml_error(name, &error))?;
    Ok(parsed.unwrap_or_default())
}

/// Moves the position to the front, as `FILE:LINE:COLUMN`, where editors and terminals recognise it.
fn yaml_error(name: &str, error: &serde_yaml::Error) -> anyhow::Error {
    let position = match error.location() {
        Some(location) => format!(":{}:{}", location.line(), location.column()),
        None => String::new(),
    };
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    anyhow!("{name}{position}: {cause}. Correct it there; docs/config.md lists every key")
}

/// Keeps other flakelab processes from changing the files in a folder, until the result is dropped.
///
/// The folder is locked because a lock on a file would be lost when that file is replaced.
pub fn lock_folder(folder: &Path) -> Result<File> {
    let handle = File::open(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    // Some network file systems have no locks. A write there is still whole, so it goes ahead.
    if let Err(error) = handle.lock() {
        tracing::debug!("cannot lock {}: {error}", folder.display());
    }
    Ok(handle)
}

/// Replaces a file whole or not at all. Its permissions are kept, and a link to it stays a link.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    replace(&target, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut new_file =
        tempfile::Builder::new().permissions(Permissions::from_mode(NEW_FILE_MODE)).tempfile_in(folder)?;
    if let Ok(old) = fs::metadata(path) {
        new_file.as_file().set_permissions(old.permissions())?;
    }
    new_file.write_all(bytes)?;
    new_file.as_file().sync_all()?;
    new_file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Option<String>> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(file.path(), bytes).unwrap();
        read_text(file.path())
    }

    #[test]
    fn unicode_is_read_in_any_marked_encoding() {
        let utf16: Vec<u8> = "\u{feff}café".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(read(&utf16).unwrap().as_deref(), Some("café"));
        assert_eq!(read("\u{feff}caf\u{fffd}".as_bytes()).unwrap().as_deref(), Some("caf\u{fffd}"));
    }

    #[test]
    fn an_invalid_byte_is_refused_with_its_line() {
        let error = read(b"one\ncaf\xe9\n").unwrap_err();
        assert_eq!(error.to_string(), "line 2 is not UTF-8. Save the file as UTF-8");
    }
}
