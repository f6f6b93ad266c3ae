//! A real copy of the working tree, which is put right again after each job.

mod plan;
#[cfg(test)]
mod tests;

pub use plan::{Budget, CopyPlan};

use super::files::{self, is_runner_cache};
use super::result::SideEffects;
use anyhow::{Context, Result};
use plan::{Entry, Stamp};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::ops::Bound;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

/// What a copy has in the place of something that it leaves out.
#[derive(Clone, Copy, PartialEq)]
pub enum Links {
    /// A symbolic link to the real thing.
    Symbolic,
    /// An empty file or folder, on which the supervisor mounts the real thing.
    MountPoints,
}

/// The paths in these maps are relative to the tree.
pub struct TreeCopy {
    root: PathBuf,
    plan: CopyPlan,
    links: Links,
    /// The state of each entry just after it was placed.
    clean: HashMap<PathBuf, Stamp>,
    /// The entries that are not clean, with their present state unless they have been deleted.
    changed: BTreeMap<PathBuf, Option<Stamp>>,
}

impl TreeCopy {
    pub fn make(plan: CopyPlan, root: &Path, links: Links) -> Result<Self> {
        let mut copy = Self { root: root.into(), plan, links, clean: HashMap::new(), changed: BTreeMap::new() };
        copy.place_root()?;
        copy.place_with_contents(Path::new(""))?;
        Ok(copy)
    }

    pub fn links(&self) -> Links {
        self.links
    }

    /// The paths that the copy leaves out, relative to the tree.
    pub fn uncopied(&self) -> Vec<PathBuf> {
        self.plan.uncopied()
    }

    /// Compares the copy with its clean state, and remembers the differences for [`TreeCopy::restore`].
    pub fn find_changes(&mut self) {
        let mut present = self.present_state();
        self.changed.clear();
        for (path, clean) in &self.clean {
            let stamp = present.remove(path);
            if stamp != Some(*clean) {
                self.changed.insert(path.clone(), stamp);
            }
        }
        for (added, stamp) in present {
            self.changed.insert(added, Some(stamp));
        }
    }

    fn present_state(&self) -> HashMap<PathBuf, Stamp> {
        let mut present = HashMap::with_capacity(self.clean.len());
        let mut unread = vec![PathBuf::new()];
        while let Some(folder) = unread.pop() {
            for found in files::entries(&self.root.join(&folder)) {
                let name = found.file_name();
                let path = folder.join(&name);
                if is_runner_cache(&name) && !self.clean.contains_key(&path) {
                    continue;
                }
                let Ok(metadata) = found.metadata() else { continue };
                if metadata.is_dir() {
                    unread.push(path.clone());
                }
                present.insert(path, Stamp::of(&metadata));
            }
        }
        present
    }

    /// Adds the differences that were last found, under their real paths.
    pub fn add_changes_to(&self, side_effects: &mut SideEffects) {
        let mut digest = DefaultHasher::new();
        side_effects.files_digest.hash(&mut digest);
        self.changed.hash(&mut digest);
        side_effects.files_digest = digest.finish();

        let room = SideEffects::MOST_FILES.saturating_sub(side_effects.files.len());
        side_effects.files.extend(self.changed.keys().take(room).map(|path| self.plan.source.join(path)));
    }

    /// Brings the ignored files up to date with the real tree, and restores the rest.
    pub fn refresh(&mut self) -> Result<()> {
        let before = self.plan.renew()?;
        let after = &self.plan.entries;
        let paths = before.keys().chain(after.keys());
        let outdated: BTreeSet<&PathBuf> = paths.filter(|path| before.get(*path) != after.get(*path)).collect();
        for path in outdated {
            self.changed.insert(path.clone(), None);
        }
        self.restore()
    }

    /// Undoes the differences that were last found.
    pub fn restore(&mut self) -> Result<()> {
        if self.changed.is_empty() {
            return Ok(());
        }
        self.place_root()?;
        let mut last_restored: Option<PathBuf> = None;
        for path in std::mem::take(&mut self.changed).into_keys() {
            if !self.plan.entries.contains_key(&path) {
                self.clean.remove(&path);
            }
            // What lies under a restored path is clean already, and may be reached through a link to the real tree.
            if last_restored.as_ref().is_some_and(|restored| path.starts_with(restored)) {
                continue;
            }
            files::remove(&self.root.join(&path));
            self.place_with_contents(&path)?;
            last_restored = Some(path);
        }
        Ok(())
    }

    fn place_root(&self) -> Result<()> {
        files::ensure_folder(&self.root)
            .and_then(|()| files::imitate_folder(&self.root, &fs::metadata(&self.plan.source)?))
            .with_context(|| format!("cannot copy {}", self.plan.source.display()))
    }

    fn place_with_contents(&mut self, top: &Path) -> Result<()> {
        let from_top = self.plan.entries.range::<Path, _>((Bound::Included(top), Bound::Unbounded));
        for (path, entry) in from_top.take_while(|(path, _)| path.starts_with(top)) {
            let original = self.plan.source.join(path);
            let copy = self.root.join(path);
            match place(*entry, self.links, &original, &copy).and_then(|()| fs::symlink_metadata(&copy)) {
                Ok(metadata) => {
                    self.clean.insert(path.clone(), Stamp::of(&metadata));
                }
                // Deleting an input is an edit, which is noticed elsewhere. A file that flakelab may not read is one
                // that the test may not read either.
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
                    self.clean.remove(path);
                }
                Err(error) => return Err(error).with_context(|| format!("cannot copy {}", original.display())),
            }
        }
        Ok(())
    }
}

fn place(entry: Entry, links: Links, original: &Path, copy: &Path) -> io::Result<()> {
    match entry {
        Entry::Folder => {
            let metadata = fs::metadata(original)?;
            fs::create_dir(copy)?;
            files::imitate_folder(copy, &metadata)
        }
        Entry::Input | Entry::Ignored(_) => match fs::read_link(original) {
            Ok(target) => symlink(target, copy),
            Err(_) => files::copy_file(original, copy),
        },
        Entry::Uncopied if links == Links::Symbolic => symlink(original, copy),
        Entry::Uncopied if original.is_dir() => fs::create_dir(copy),
        Entry::Uncopied => File::create(copy).map(drop),
    }
}
