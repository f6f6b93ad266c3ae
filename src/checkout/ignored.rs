//! Watches the files that git ignores, such as generated code, for being removed or added.
//!
//! Tools write to ignored files all the time, so their content is not watched, and nor are caches and the files of
//! editors.

use super::Snapshot;
use crate::git::{self, Repo};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

/// The most entries that are watched inside one ignored folder.
const MOST_INSIDE_A_FOLDER: usize = 200;
const UNWATCHED_NAMES: [&str; 7] = [".git", ".flakelab", ".idea", ".vscode", ".DS_Store", ".coverage", "__pycache__"];
const UNWATCHED_ENDINGS: [&str; 8] = ["_cache", ".log", ".pyc", ".swp", ".swo", ".swx", ".tmp", "~"];

/// Tells a file from a later one at the same path. File systems reuse inodes, so the time of birth is part of it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Identity {
    inode: u64,
    born: Option<SystemTime>,
}

impl Identity {
    fn of(path: &Path) -> Option<Self> {
        let file = path.symlink_metadata().ok()?;
        Some(Self { inode: file.ino(), born: file.created().ok() })
    }
}

/// Ignored entries, by their paths from the repository's root.
#[derive(Default)]
pub struct IgnoredFiles {
    /// Those that lie directly in a folder that git knows. They are what `git clean` removes.
    outermost: BTreeMap<String, Identity>,
    /// Those that lie directly inside the outermost ones.
    inner: Vec<String>,
}

impl IgnoredFiles {
    pub fn list(repo: &Repo, snapshot: &Snapshot) -> Self {
        let mut ignored = Self::default();
        let beside_inputs = snapshot.folders().flat_map(|folder| watched_entries(repo, folder));
        for path in beside_inputs.filter(|path| !snapshot.covers(path)) {
            let full_path = repo.root.join(&path);
            let Some(identity) = Identity::of(&full_path) else { continue };
            // Compilers and package managers rewrite the inside of their folders as they please.
            if !git::is_generated(&full_path) {
                ignored.inner.extend(watched_entries(repo, &path).take(MOST_INSIDE_A_FOLDER));
            }
            ignored.outermost.insert(path, identity);
        }
        ignored
    }

    /// An entry that has gone, or an outermost one that was removed and made again.
    pub fn lost(&self, root: &Path) -> Option<String> {
        for (path, identity) in &self.outermost {
            if Identity::of(&root.join(path)) != Some(*identity) {
                return Some(path.clone());
            }
        }
        self.inner.iter().find(|path| Identity::of(&root.join(path)).is_none()).cloned()
    }

    /// An outermost entry of a later list that this one lacks.
    pub fn added_in(&self, later: &Self) -> Option<String> {
        later.outermost.keys().find(|path| !self.outermost.contains_key(*path)).cloned()
    }
}

/// The paths of the entries in a folder. A file has none.
fn watched_entries(repo: &Repo, folder: &str) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(repo.root.join(folder)).into_iter().flatten().flatten();
    entries.filter_map(move |entry| {
        let name = entry.file_name().into_string().ok().filter(|name| is_watched(name))?;
        let path = Path::new(folder).join(name);
        path.to_str().filter(|_| !repo.is_ours(&path)).map(String::from)
    })
}

fn is_watched(name: &str) -> bool {
    !UNWATCHED_NAMES.contains(&name) && !UNWATCHED_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
