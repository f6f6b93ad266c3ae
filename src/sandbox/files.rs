//! Small file operations that both flakelab and its supervisors need.

use std::ffi::OsStr;
use std::fs::{self, DirEntry, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::Path;

/// The bits of a mode that let its owner read, write and enter.
pub const OWNER_ACCESS: u32 = 0o700;

/// The entries of a folder. A folder that cannot be read has none.
pub fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Whether an entry is a folder itself, rather than a link to one.
pub fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|file_type| file_type.is_dir())
}

pub fn is_empty_folder(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

/// Python, pytest and Vitest write these whatever the test does, and no test reads them.
pub fn is_runner_cache(name: &OsStr) -> bool {
    name == "__pycache__" || name == ".pytest_cache" || name == "pytest-current" || name == ".vitest-cache"
}

/// Removes a file or a folder with all that it holds, even where a test has made folders read-only.
pub fn remove(path: &Path) {
    if fs::remove_file(path).is_ok() || fs::remove_dir_all(path).is_ok() {
        return;
    }
    // Changing the mode of a link would change that of its target.
    if path.is_symlink() {
        return;
    }
    let mut folders = vec![path.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = fs::set_permissions(&folder, Permissions::from_mode(OWNER_ACCESS));
        folders.extend(entries(&folder).filter(is_folder).map(|entry| entry.path()));
    }
    let _ = fs::remove_dir_all(path);
}

/// Makes a folder, unless there is one. Whatever else a test has put at that path is removed, and never followed.
pub fn ensure_folder(folder: &Path) -> io::Result<()> {
    match fs::symlink_metadata(folder) {
        Ok(metadata) if metadata.is_dir() => return Ok(()),
        Ok(_) => fs::remove_file(folder)?,
        Err(_) => {}
    }
    fs::create_dir_all(folder)
}

/// Leaves an empty folder at this path.
pub fn empty_folder(folder: &Path) -> io::Result<()> {
    ensure_folder(folder)?;
    for entry in entries(folder) {
        remove(&entry.path());
    }
    Ok(())
}

/// Copies a file with its mode and its time of modification, so that build tools see nothing to redo.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let original = fs::metadata(from)?;
    fs::copy(from, to)?;
    File::open(to)?.set_modified(original.modified()?)
}

/// Gives a folder the mode of `original`, and its owner and group where this user may. The folder's owner keeps full
/// access, so that it can be filled and emptied.
pub fn imitate_folder(folder: &Path, original: &Metadata) -> io::Result<()> {
    let _ = lchown(folder, Some(original.uid()), Some(original.gid()));
    fs::set_permissions(folder, Permissions::from_mode(original.mode() | OWNER_ACCESS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emptying_a_folder_never_follows_a_link_in_its_place() {
        let parent = tempfile::tempdir().unwrap();
        let precious = parent.path().join("precious");
        fs::create_dir(&precious).unwrap();
        fs::write(precious.join("file"), "").unwrap();
        let reports = parent.path().join("reports");
        std::os::unix::fs::symlink(&precious, &reports).unwrap();

        empty_folder(&reports).unwrap();

        assert!(is_empty_folder(&reports));
        assert!(precious.join("file").exists());
    }
}
