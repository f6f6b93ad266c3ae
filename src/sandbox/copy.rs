//! The copy level: one copy of the working tree per worker, put right again after each attempt.

use super::protocol::SideEffects;
use super::{is_runner_cache, remove};
use anyhow::{Context, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};

/// Ignored files above this size are linked like ignored folders.
const LARGEST_IGNORED_COPY: u64 = 8 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Folder,
    Copied,
    Linked,
}

/// Mode, then for a file its inode, size and change time.
type Stamp = (u32, Option<(u64, u64, i64, i64)>);

pub struct TreeCopy {
    pub root: PathBuf,
    source: PathBuf,
    /// Relative paths. A folder sorts before what it holds.
    entries: BTreeMap<PathBuf, (Kind, Stamp)>,
    /// What the last survey found different.
    dirty: BTreeSet<PathBuf>,
}

fn stamp(file: &Metadata) -> Stamp {
    (file.mode(), (!file.is_dir()).then(|| (file.ino(), file.len(), file.ctime(), file.ctime_nsec())))
}

impl TreeCopy {
    pub fn make(source: &Path, folder: &Path, files: &[String]) -> Result<Self> {
        // Under its own name, which some tools take for the project's.
        let root = folder.join("tree").join(source.file_name().unwrap_or("root".as_ref()));
        fs::create_dir_all(&root)?;
        let inputs: BTreeSet<&Path> = files.iter().flat_map(|file| Path::new(file).ancestors()).collect();
        let mut copy = Self { root, source: source.into(), entries: BTreeMap::new(), dirty: BTreeSet::new() };
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(source.join(&folder))?.flatten() {
                let (path, Ok(file)) = (folder.join(entry.file_name()), entry.metadata()) else { continue };
                let is_input = inputs.contains(&*path);
                let kind = match () {
                    () if !is_input && is_runner_cache(&entry.file_name()) => continue,
                    () if file.is_dir() && (is_input || is_hollow(&entry.path())) => Kind::Folder,
                    () if file.is_symlink() || (file.is_file() && (is_input || file.len() <= LARGEST_IGNORED_COPY)) => {
                        Kind::Copied
                    }
                    () => Kind::Linked,
                };
                folders.extend((kind == Kind::Folder).then(|| path.clone()));
                copy.place(path, kind)?;
            }
        }
        Ok(copy)
    }

    fn place(&mut self, path: PathBuf, kind: Kind) -> Result<()> {
        let (from, to) = (self.source.join(&path), self.root.join(&path));
        let placed = match (kind, fs::read_link(&from)) {
            (Kind::Folder, _) => fs::create_dir(&to),
            (Kind::Linked, _) => symlink(&from, &to),
            (Kind::Copied, Ok(target)) => symlink(target, &to),
            (Kind::Copied, Err(_)) => copy_file(&from, &to),
        };
        match placed {
            // Deleting an input is an edit, which the campaign notices by itself.
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied) => {
                return Ok(());
            }
            placed => placed.with_context(|| format!("cannot copy {}", from.display()))?,
        }
        self.entries.insert(path, (kind, stamp(&fs::symlink_metadata(&to)?)));
        Ok(())
    }

    /// What differs from a clean copy, under its real path, and a digest of that.
    pub fn survey(&mut self) -> (Vec<PathBuf>, u64) {
        let mut found = BTreeMap::new();
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(self.root.join(&folder)).into_iter().flatten().flatten() {
                let (path, Ok(file)) = (folder.join(entry.file_name()), entry.metadata()) else { continue };
                if self.entries.contains_key(&path) || !is_runner_cache(&entry.file_name()) {
                    folders.extend(file.is_dir().then(|| path.clone()));
                    found.insert(path, stamp(&file));
                }
            }
        }
        let changed =
            self.entries.iter().filter(|(path, (_, was))| found.get(*path) != Some(was)).map(|(path, _)| path);
        self.dirty = changed.chain(found.keys().filter(|path| !self.entries.contains_key(*path))).cloned().collect();
        let mut digest = DefaultHasher::new();
        self.dirty.iter().for_each(|path| (path, found.get(path)).hash(&mut digest));
        (self.dirty.iter().take(SideEffects::MOST_FILES).map(|path| self.source.join(path)).collect(), digest.finish())
    }

    pub fn restore(&mut self) -> Result<()> {
        let mut done: Option<PathBuf> = None;
        for path in std::mem::take(&mut self.dirty) {
            // What lies under a restored path is clean, and may now be reached through a link to the real tree.
            if done.as_ref().is_some_and(|done| path.starts_with(done)) {
                continue;
            }
            remove(&self.root.join(&path));
            let inside = self.entries.range(path.clone()..).take_while(|(inner, _)| inner.starts_with(&path));
            for (inner, kind) in inside.map(|(inner, (kind, _))| (inner.clone(), *kind)).collect::<Vec<_>>() {
                self.place(inner, kind)?;
            }
            done = Some(path);
        }
        Ok(())
    }
}

/// An empty folder is no input to git, but a link to it would let a test write to the real tree.
fn is_hollow(folder: &Path) -> bool {
    fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none())
}

/// Keeps the time, so that build tools see nothing to redo.
fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    fs::File::open(to)?.set_modified(fs::metadata(from)?.modified()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restores_what_an_attempt_did_and_never_touches_the_source() {
        let (source, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        for (path, text) in [("src/a", "a"), ("src/b", "b"), ("deps/lib", "lib"), (".env", "key")] {
            fs::create_dir_all(source.path().join(path).parent().unwrap()).unwrap();
            fs::write(source.path().join(path), text).unwrap();
        }
        let mut copy = TreeCopy::make(source.path(), folder.path(), &["src/a".into(), "src/b".into()]).unwrap();
        let root = copy.root.clone();
        assert!(root.join("deps").is_symlink() && !root.join(".env").is_symlink());
        assert!(copy.survey().0.is_empty());

        fs::write(root.join("src/a"), "changed").unwrap();
        fs::remove_file(root.join("src/b")).unwrap();
        fs::remove_file(root.join("deps")).unwrap();
        fs::create_dir(root.join("deps")).unwrap();
        fs::write(root.join("deps/lib"), "fake").unwrap();
        assert_eq!(copy.survey().0, ["deps", "deps/lib", "src/a", "src/b"].map(|path| source.path().join(path)));
        copy.restore().unwrap();

        assert!(copy.survey().0.is_empty());
        for (path, text) in [("src/a", "a"), ("src/b", "b"), ("deps/lib", "lib")] {
            assert_eq!(fs::read_to_string(root.join(path)).unwrap(), text);
            assert_eq!(fs::read_to_string(source.path().join(path)).unwrap(), text);
        }
    }
}
