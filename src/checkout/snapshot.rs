//! A digest of a tree's content, and a quick way to tell that the tree has been touched since.

use super::Change;
use crate::config::RunnerSettings;
use crate::git::{Content, Repo};
use crate::model::Inputs;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// What `stat` says of a path. An edit that is undone again still changes it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed_seconds: i64,
    changed_nanoseconds: i64,
}

impl Stamp {
    /// Returns `None` if there is nothing at the path.
    fn of(path: &Path) -> Option<Self> {
        let file = path.symlink_metadata().ok()?;
        Some(Self {
            inode: file.ino(),
            size: file.len(),
            changed_seconds: file.ctime(),
            changed_nanoseconds: file.ctime_nsec(),
        })
    }
}

/// The stamps of some paths, which are relative to the repository's root.
struct Stamps(BTreeMap<String, Option<Stamp>>);

impl Stamps {
    fn take(root: &Path, paths: impl Iterator<Item = String>) -> Self {
        let stamped = paths.map(|path| {
            let stamp = Stamp::of(&root.join(&path));
            (path, stamp)
        });
        Self(stamped.collect())
    }

    fn first_touched(&self, root: &Path) -> Option<&str> {
        let touched = self.0.iter().find(|(path, stamp)| Stamp::of(&root.join(path)) != **stamp);
        touched.map(|(path, _)| path.as_str())
    }
}

pub struct Snapshot {
    /// Depends on the content alone, so staging or committing leaves it as it is.
    digest: String,
    content: Content,
    /// How many of the files differ from the index.
    pub unstaged: usize,
    files: Stamps,
    folders: Stamps,
    /// Git writes its `HEAD` file when another branch is checked out.
    head: Option<Stamp>,
}

impl Snapshot {
    pub fn take(repo: &Repo) -> Result<Self> {
        let head = Stamp::of(&repo.git_dir.join("HEAD"));
        let content = repo.content()?;
        let folders: BTreeSet<&Path> =
            content.files.keys().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
        Ok(Self {
            digest: digest_of(&content),
            unstaged: content.unstaged,
            folders: Stamps::take(&repo.root, folders.into_iter().map(|folder| folder.to_string_lossy().into())),
            files: Stamps::take(&repo.root, content.files.keys().cloned()),
            content,
            head,
        })
    }

    /// Forgets the files that `repo` has since come to count as flakelab's own.
    pub(super) fn leave_out_own_files(&mut self, repo: &Repo) {
        self.content.files.retain(|path, _| !repo.is_ours(Path::new(path)));
        self.files.0.retain(|path, _| self.content.files.contains_key(path));
        self.digest = digest_of(&self.content);
    }

    /// What a test that is run with these settings runs against.
    pub fn inputs(&self, settings: &RunnerSettings) -> Inputs {
        Inputs::of_tree(&self.digest, &settings.digest())
    }

    /// The inputs as they would be if these paths had these blobs. `None` takes a file away.
    pub(super) fn inputs_with(&self, blobs: &BTreeMap<String, Option<String>>, settings: &RunnerSettings) -> Inputs {
        let mut content = self.content.clone();
        for (path, blob) in blobs {
            match blob {
                Some(blob) => content.files.entry(path.clone()).or_default().blob.clone_from(blob),
                None => drop(content.files.remove(path)),
            }
        }
        Inputs::of_tree(&digest_of(&content), &settings.digest())
    }

    pub(super) fn blob_of(&self, path: &str) -> Option<&str> {
        self.content.files.get(path).map(|file| file.blob.as_str())
    }

    /// The inputs' paths that may differ from a commit's, each with its blob there if it has one.
    pub(super) fn changed_since(&self, repo: &Repo, commit: &str) -> Option<BTreeMap<String, Option<String>>> {
        let mut blobs = repo.blobs_changed_since(commit).ok()?;
        // Git also lists untracked files that are no inputs, such as those in a build folder.
        blobs.retain(|path, blob| blob.is_some() || self.covers(path));
        Some(blobs)
    }

    /// The paths of the files that the digest covers.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        self.files.0.keys().map(String::as_str)
    }

    /// The paths of the folders that hold those files.
    pub(super) fn folders(&self) -> impl Iterator<Item = &str> {
        self.folders.0.keys().map(String::as_str)
    }

    pub(super) fn covers(&self, path: &str) -> bool {
        self.files.0.contains_key(path) || self.folders.0.contains_key(path)
    }

    pub(super) fn change(&mut self, repo: &Repo) -> Result<Option<Change>> {
        if let Some(path) = self.files.first_touched(&repo.root) {
            return Ok(Some(Change::File(path.into())));
        }
        if self.folders.first_touched(&repo.root).is_none() {
            return Ok(None);
        }
        // Ignored files touch a folder too, so only git can say whether this matters.
        let now = Self::take(repo)?;
        if now.digest != self.digest {
            let added = now.files().find(|path| !self.covers(path));
            return Ok(Some(Change::File(added.unwrap_or("a file").into())));
        }
        // A branch that only adds files leaves no other trace once it has been left again.
        if now.head != self.head {
            return Ok(Some(Change::Branch));
        }
        self.folders = now.folders;
        Ok(None)
    }

    pub(super) fn rewritten_file(&self, repo: &Repo) -> Result<Option<String>> {
        let Some(touched) = self.files.first_touched(&repo.root) else { return Ok(None) };
        let has_other_content = Self::take(repo)?.digest != self.digest;
        Ok(has_other_content.then(|| touched.into()))
    }
}

fn digest_of(content: &Content) -> String {
    let mut hasher = blake3::Hasher::new();
    for (path, file) in &content.files {
        hasher.update(format!("{path}\0{}\0{}\0", file.blob, file.is_executable).as_bytes());
    }
    hasher.finalize().to_hex()[..32].to_owned()
}
