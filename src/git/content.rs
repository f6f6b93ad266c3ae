//! The content of the working tree, as the IDs that git would give its files.

use super::Repo;
use super::folders::{is_generated, walk};
use anyhow::Result;
use git2::{ObjectType, Oid};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const EXECUTABLE_BY_OWNER: u32 = 0o100;

#[derive(Clone, Default)]
pub struct FileContent {
    /// The ID of its blob, which is the same before and after the file is committed.
    pub blob: String,
    pub is_executable: bool,
}

#[derive(Clone)]
pub struct Content {
    /// Every file that is neither ignored nor flakelab's own, by its path.
    pub files: BTreeMap<String, FileContent>,
    /// How many paths differ from the index.
    pub unstaged: usize,
}

impl Repo {
    /// Takes what it can from the index, and reads only the files that may differ from it.
    pub fn content(&self) -> Result<Content> {
        let (index, mut to_read) = self.ask(|git| Ok((git.index()?, git.dirty()?)))?;
        let tracked: HashSet<&str> = index.iter().map(|entry| entry.path.as_str()).collect();
        let mut generated_folders = HashMap::new();
        to_read.retain(|path| tracked.contains(path.as_str()) || !self.is_in_generated(path, &mut generated_folders));
        let unstaged = to_read.len();

        let mut files = BTreeMap::new();
        for entry in index {
            // A submodule's entry is a folder, whose files are inputs like any others.
            let is_submodule = self.root.join(&entry.path).join(".git").exists();
            if entry.unchecked || is_submodule {
                to_read.push(entry.path);
            } else {
                files.insert(entry.path, FileContent { blob: entry.blob, is_executable: entry.executable });
            }
        }
        for path in to_read {
            files.remove(&path);
            for file in files_at(self.root.join(&path)) {
                let Some(content) = read_content(&file) else { continue };
                files.insert(file.strip_prefix(&self.root).unwrap_or(&file).to_string_lossy().into_owned(), content);
            }
        }
        files.retain(|path, _| !self.is_ours(Path::new(path)));
        Ok(Content { files, unstaged })
    }

    /// Whether a path lies in a folder that a tool fills. `known` remembers the answer for each folder.
    pub(super) fn is_in_generated(&self, path: &str, known: &mut HashMap<PathBuf, bool>) -> bool {
        let mut folders = Path::new(path).ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty());
        folders.any(|folder| *known.entry(folder.to_owned()).or_insert_with(|| is_generated(&self.root.join(folder))))
    }
}

/// The file at `path`, or all that lies in the folder there.
fn files_at(path: PathBuf) -> Vec<PathBuf> {
    if path.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
        walk(&path).map(ignore::DirEntry::into_path).collect()
    } else {
        vec![path]
    }
}

/// Returns `None` for whatever is neither a file nor a link.
fn read_content(path: &Path) -> Option<FileContent> {
    let file = path.symlink_metadata().ok().filter(|file| !is_our_output(file))?;
    let blob = if file.is_symlink() {
        Oid::hash_object(ObjectType::Blob, fs::read_link(path).ok()?.as_os_str().as_bytes())
    } else if file.is_file() {
        Oid::hash_file(ObjectType::Blob, path)
    } else {
        return None;
    };
    let is_executable = file.is_file() && file.mode() & EXECUTABLE_BY_OWNER != 0;
    Some(FileContent { blob: blob.ok()?.to_string(), is_executable })
}

/// `flakelab rerun … > log` must not look like an edit.
fn is_our_output(file: &Metadata) -> bool {
    [rustix::stdio::stdout(), rustix::stdio::stderr()].iter().any(|stream| {
        let stream = stream.try_clone_to_owned().and_then(|stream| File::from(stream).metadata());
        stream.is_ok_and(|stream| stream.dev() == file.dev() && stream.ino() == file.ino())
    })
}
