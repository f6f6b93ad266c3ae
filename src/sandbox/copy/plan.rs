//! Decides which parts of the working tree a copy holds, and which it only links to.

use crate::sandbox::files::{self, is_runner_cache};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, DirEntry, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// An ignored file that lies beside inputs is copied if it is no larger than this.
const LARGEST_IGNORED_FILE: u64 = 8 << 20;

/// How much of the ignored folders may be copied. A folder is copied whole or not at all, the smallest first.
#[derive(Clone, Copy)]
pub struct Budget {
    entries: usize,
    bytes: u64,
}

impl Budget {
    /// The control runs few jobs, so it can afford to copy more.
    pub const FOR_CONTROL: Self = Self { entries: 5000, bytes: 128 << 20 };

    /// Every copied entry is checked after every attempt, so ignored ones may add only a little to the inputs.
    pub fn for_attempts(inputs: &[String]) -> Self {
        Self { entries: 200 + inputs.len() / 25, bytes: 16 << 20 }
    }

    fn after_spending(self, entries: usize, bytes: u64) -> Option<Self> {
        Some(Self { entries: self.entries.checked_sub(entries)?, bytes: self.bytes.checked_sub(bytes)? })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Entry {
    Folder,
    /// A file or a symbolic link that git does not ignore. An edit to one is noticed elsewhere, and ends the work.
    Input,
    /// An ignored file or symbolic link, with the state of the original. Builds and hooks may change it.
    Ignored(Stamp),
    /// Something that is too large to copy, or that a copy could not replace, such as a socket.
    Uncopied,
}

/// Enough about a file to tell that it has changed. Of a folder it holds only the mode.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub struct Stamp {
    mode: u32,
    inode: u64,
    bytes: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        if metadata.is_dir() {
            return Self { mode: metadata.mode(), ..Self::default() };
        }
        Self {
            mode: metadata.mode(),
            inode: metadata.ino(),
            bytes: metadata.len(),
            changed_seconds: metadata.ctime(),
            changed_nanoseconds: metadata.ctime_nsec(),
        }
    }
}

#[derive(Clone)]
pub struct CopyPlan {
    /// The real working tree.
    pub source: PathBuf,
    /// The paths are relative to the tree. A folder sorts just before what it holds.
    pub entries: BTreeMap<PathBuf, Entry>,
    /// The inputs, and the folders that hold them.
    inputs: HashSet<PathBuf>,
    budget: Budget,
}

/// An ignored folder that is small enough to copy, with all that it holds.
struct SmallFolder {
    path: PathBuf,
    contents: Vec<(PathBuf, Entry)>,
    bytes: u64,
}

impl CopyPlan {
    pub fn make(source: &Path, inputs: &[String], budget: Budget) -> Result<Self> {
        let inputs = inputs.iter().flat_map(|file| Path::new(file).ancestors()).map(PathBuf::from).collect();
        let mut plan = Self { source: source.into(), entries: BTreeMap::new(), inputs, budget };
        plan.renew()?;
        Ok(plan)
    }

    /// The paths that the copy leaves out, relative to the tree.
    pub fn uncopied(&self) -> Vec<PathBuf> {
        self.entries.iter().filter(|(_, entry)| **entry == Entry::Uncopied).map(|(path, _)| path.clone()).collect()
    }

    /// Looks at the tree again, and returns the entries as they were before.
    pub fn renew(&mut self) -> Result<BTreeMap<PathBuf, Entry>> {
        let previous = std::mem::take(&mut self.entries);
        let mut ignored_folders = self.add_folders_with_inputs()?;
        // A folder that was too large once is not measured again.
        ignored_folders.retain(|folder| previous.get(folder) != Some(&Entry::Uncopied));
        self.add_smallest(ignored_folders);
        Ok(previous)
    }

    /// Adds all that lies in a folder with inputs. Returns the ignored folders among that, which it adds as uncopied.
    fn add_folders_with_inputs(&mut self) -> Result<Vec<PathBuf>> {
        let mut ignored_folders = Vec::new();
        let mut unread = vec![PathBuf::new()];
        while let Some(folder) = unread.pop() {
            let real_folder = self.source.join(&folder);
            let listing =
                fs::read_dir(&real_folder).with_context(|| format!("cannot read {}", real_folder.display()))?;
            for found in listing.flatten() {
                let path = folder.join(found.file_name());
                let Some(entry) = self.classify(&path, &found) else { continue };
                if entry == Entry::Folder {
                    unread.push(path.clone());
                } else if files::is_folder(&found) && found.file_name() != ".git" {
                    // `.git` is never copied, because flakelab's own history in it changes with every attempt.
                    ignored_folders.push(path.clone());
                }
                self.entries.insert(path, entry);
            }
        }
        Ok(ignored_folders)
    }

    /// Returns `None` for something that has no place in the copy.
    fn classify(&self, path: &Path, found: &DirEntry) -> Option<Entry> {
        let file_type = found.file_type().ok()?;
        let is_copyable_file = file_type.is_file() || file_type.is_symlink();
        if self.inputs.contains(path) {
            if file_type.is_dir() {
                return Some(Entry::Folder);
            }
            if is_copyable_file {
                return Some(Entry::Input);
            }
        }
        if is_runner_cache(&found.file_name()) {
            return None;
        }
        let metadata = found.metadata().ok()?;
        if is_copyable_file && metadata.len() <= LARGEST_IGNORED_FILE {
            Some(Entry::Ignored(Stamp::of(&metadata)))
        } else {
            Some(Entry::Uncopied)
        }
    }

    /// Adds the contents of as many of these folders as the budget allows.
    fn add_smallest(&mut self, ignored_folders: Vec<PathBuf>) {
        let mut small: Vec<SmallFolder> = ignored_folders.into_iter().filter_map(|path| self.measure(path)).collect();
        small.sort_by_cached_key(|folder| (folder.contents.len(), folder.path.clone()));
        let mut budget = self.budget;
        for folder in small {
            let Some(rest) = budget.after_spending(folder.contents.len(), folder.bytes) else { continue };
            budget = rest;
            self.entries.insert(folder.path, Entry::Folder);
            self.entries.extend(folder.contents);
        }
    }

    /// Lists an ignored folder. Gives up once it exceeds the budget, or proves to hold something that cannot be copied.
    fn measure(&self, path: PathBuf) -> Option<SmallFolder> {
        let mut unread = vec![path.clone()];
        let mut small = SmallFolder { path, contents: Vec::new(), bytes: 0 };
        while let Some(folder) = unread.pop() {
            for found in fs::read_dir(self.source.join(&folder)).ok()?.flatten() {
                if is_runner_cache(&found.file_name()) {
                    continue;
                }
                let Ok(metadata) = found.metadata() else { continue };
                let path = folder.join(found.file_name());
                if metadata.is_dir() {
                    unread.push(path.clone());
                    small.contents.push((path, Entry::Folder));
                } else if metadata.is_file() || metadata.is_symlink() {
                    small.bytes += metadata.len();
                    small.contents.push((path, Entry::Ignored(Stamp::of(&metadata))));
                } else {
                    return None;
                }
                self.budget.after_spending(small.contents.len(), small.bytes)?;
            }
        }
        Some(small)
    }
}
