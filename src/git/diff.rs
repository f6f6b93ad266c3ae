//! Which files a scope covers, and what each of them held before.

use super::backend::{Backend, Delta, NewContent};
use super::renames;
use super::repo::{Repo, unknown_revision};
use anyhow::{Result, bail};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::{fmt, fs};

/// The part of the work that a command looks at.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    Uncommitted,
    Staged,
    /// Everything since the merge base with a revision, uncommitted work included.
    Base(String),
    All,
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uncommitted => formatter.write_str("uncommitted"),
            Self::Staged => formatter.write_str("staged"),
            Self::Base(revision) => write!(formatter, "since {revision}"),
            Self::All => formatter.write_str("all files"),
        }
    }
}

/// A file that a scope covers.
#[derive(Debug)]
pub struct ChangedFile {
    pub path: String,
    /// The staged content, where that is to be read in place of the working copy.
    pub staged: Option<Vec<u8>>,
    /// The earlier content, under this name or the one that the file had. A new file has none.
    pub old: Option<Vec<u8>>,
}

impl Repo {
    /// The files in a scope that are `wanted`, sorted by path. If `only` names any paths, others may be left out.
    pub fn changes(&self, scope: &Scope, only: &[String], wanted: &dyn Fn(&str) -> bool) -> Result<Vec<ChangedFile>> {
        if *scope == Scope::All {
            let paths = self.unignored_files(only)?.into_iter().filter(|path| wanted(path));
            return Ok(paths.map(|path| ChangedFile { path, staged: None, old: None }).collect());
        }
        self.ask(|git| {
            let commit = self.commit_to_compare(git, scope)?;
            let mut deltas = match scope {
                Scope::Staged => git.staged(commit.as_deref())?,
                _ => working_deltas(git, commit.as_deref(), only, wanted)?,
            };
            deltas.retain(|delta| wanted(&delta.path));
            self.load_contents(git, deltas)
        })
    }

    /// Every path whose content a scope changes, deleted ones included.
    pub fn changed_paths(&self, scope: &Scope) -> Result<BTreeSet<String>> {
        self.ask(|git| {
            let commit = self.commit_to_compare(git, scope)?;
            let mut paths = BTreeSet::from_iter(git.dirty()?);
            paths.extend(git.staged(commit.as_deref())?.into_iter().map(|delta| delta.path));
            Ok(paths)
        })
    }

    /// Whether any file is not as it was committed, apart from flakelab's own and those in a folder that a tool fills.
    pub fn has_edits(&self) -> Result<bool> {
        let mut generated_folders = HashMap::new();
        let is_an_edit =
            |path: &String| !self.is_ours(path.as_ref()) && !self.is_in_generated(path, &mut generated_folders);
        Ok(self.changed_paths(&Scope::Uncommitted)?.iter().any(is_an_edit))
    }

    /// The paths whose working copies may differ from a commit's, each with its blob there if it has one.
    /// flakelab's own files are left out.
    pub fn blobs_changed_since(&self, commit: &str) -> Result<BTreeMap<String, Option<String>>> {
        let mut blobs: BTreeMap<String, Option<String>> = BTreeMap::new();
        for delta in self.ask(|git| git.working(Some(commit), &[]))? {
            // A file that is on the disk but not in the index comes twice, and only once with its blob.
            let blob = blobs.entry(delta.path).or_default();
            *blob = blob.take().or(delta.old_blob);
        }
        blobs.retain(|path, _| !self.is_ours(Path::new(path)));
        Ok(blobs)
    }

    /// The paths among `only` that git does not ignore, or all such paths if `only` is empty.
    fn unignored_files(&self, only: &[String]) -> Result<Vec<String>> {
        if only.is_empty() {
            return self.files();
        }
        let deltas = self.ask(|git| git.working(None, only))?;
        Ok(deltas.into_iter().map(|delta| delta.path).collect())
    }

    /// The commit that a scope's changes are measured from, or `None` in a repository that has no commit yet.
    fn commit_to_compare(&self, git: &dyn Backend, scope: &Scope) -> Result<Option<String>> {
        match scope {
            Scope::Base(revision) => self.merge_base_with(git, revision).map(Some),
            // Resolving is quicker, but libgit2 fails at it before the first commit.
            _ => git.resolve("HEAD").or_else(|_| Ok(git.head()?.commit)),
        }
    }

    /// The commit at which HEAD's history parts from a revision's.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        self.ask(|git| self.merge_base_with(git, revision))
    }

    fn merge_base_with(&self, git: &dyn Backend, revision: &str) -> Result<String> {
        let base = git.resolve(revision)?.ok_or_else(|| unknown_revision(revision))?;
        let Some(head) = git.head()?.commit else { bail!("there is no commit yet to compare. Leave out --base") };
        if let Some(merge_base) = git.merge_base(&base, &head)? {
            return Ok(merge_base);
        }
        if self.common_dir.join("shallow").exists() {
            bail!(
                "this shallow clone has no merge base with `{revision}`. Run `git fetch --unshallow`, \
                 or check out with a fetch depth of 0"
            );
        }
        bail!("HEAD and `{revision}` have no merge base. Name a revision that this branch came from")
    }

    /// Reads the old and staged content of each changed file, with one request for all of the blobs.
    fn load_contents(&self, git: &dyn Backend, deltas: Vec<Delta>) -> Result<Vec<ChangedFile>> {
        let mut blobs = git.blobs(&blob_ids(&deltas))?.into_iter();
        // A file that was taken out of the index but is still on the disk comes twice: deleted, and untracked.
        let mut files = BTreeMap::new();
        let mut deleted = BTreeMap::new();
        for Delta { path, old_blob, new } in deltas {
            let old = old_blob.and_then(|_| blobs.next());
            let staged = match new {
                NewContent::Blob(_) => blobs.next(),
                NewContent::WorkingTree => None,
                NewContent::Deleted => {
                    deleted.extend(old.map(|content| (path, content)));
                    continue;
                }
            };
            files.insert(path.clone(), ChangedFile { path, staged, old });
        }
        let mut files: Vec<ChangedFile> = files.into_values().collect();
        self.follow_renames(&mut files, deleted.into_values().collect());
        Ok(files)
    }

    /// Gives each new file that is a renamed one the content that it had under its old name.
    fn follow_renames(&self, files: &mut [ChangedFile], mut deleted: Vec<Vec<u8>>) {
        if deleted.is_empty() {
            return;
        }
        let mut new_files: Vec<&mut ChangedFile> = files.iter_mut().filter(|file| file.old.is_none()).collect();
        let new_contents = new_files.iter().map(|file| self.current_content(file));
        for rename in renames::find(new_contents, &deleted) {
            new_files[rename.new].old = Some(std::mem::take(&mut deleted[rename.deleted]));
        }
    }

    /// A file that cannot be read counts as empty, and so resembles no other.
    fn current_content(&self, file: &ChangedFile) -> Vec<u8> {
        match &file.staged {
            Some(content) => content.clone(),
            None => fs::read(self.root.join(&file.path)).unwrap_or_default(),
        }
    }
}

fn working_deltas(
    git: &dyn Backend,
    commit: Option<&str>,
    only: &[String],
    wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<Delta>> {
    let deltas = git.working(commit, only)?;
    // A new file may be a renamed one, whose old name is not among `only`.
    if !only.is_empty() && deltas.iter().any(|delta| delta.old_blob.is_none() && wanted(&delta.path)) {
        return git.working(commit, &[]);
    }
    Ok(deltas)
}

/// The blobs that the deltas name, in order, with each delta's old one before its new one.
fn blob_ids(deltas: &[Delta]) -> Vec<&str> {
    let mut ids = Vec::new();
    for delta in deltas {
        ids.extend(delta.old_blob.as_deref());
        if let NewContent::Blob(id) = &delta.new {
            ids.push(id);
        }
    }
    ids
}
