//! The facts about a repository, as libgit2 gives them.
//!
//! libgit2 reports "there is none" as an error. That is left as it is, because the `git` command is asked again
//! after any error here.

use super::backend::{
    Backend, Delta, EXECUTABLE_MODE, GitVariables, Head, IndexEntry, Location, NewContent, SUBMODULE_MODE,
};
use crate::model::encoding::decode;
use anyhow::Result;
use git2::{DiffDelta, DiffOptions, ErrorCode, Oid, Repository, RepositoryOpenFlags, Tree};
use std::ffi::OsStr;
use std::path::Path;

/// The size of an index of about 2,000 files. Beyond it, git's threaded status wins back the cost of starting a
/// process.
const LARGE_INDEX_BYTES: u64 = 200_000;

pub struct Library {
    repository: Repository,
}

/// Finds the repository around `folder`, or gives `None` if libgit2 cannot open one with a working tree.
pub fn locate(folder: &Path, variables: GitVariables) -> Option<Location> {
    let library = Library::open(folder, variables).ok()?;
    let repository = &library.repository;
    Some(Location {
        root: repository.workdir()?.canonicalize().ok()?,
        git_dir: repository.path().canonicalize().ok()?,
        common_dir: repository.commondir().canonicalize().ok()?,
        needs_command: library.is_large() || library.would_misread().unwrap_or(true),
    })
}

/// Makes a repository of `folder`, and commits all that it holds.
pub fn create(folder: &Path) -> Result<()> {
    let repository = Repository::init_opts(folder, git2::RepositoryInitOptions::new().initial_head("main"))?;
    let mut index = repository.index()?;
    index.add_all(["*"], git2::IndexAddOption::DEFAULT, None)?;
    index.write()?;
    let tree = repository.find_tree(index.write_tree()?)?;
    let author = git2::Signature::now("flakelab", "flakelab@localhost")?;
    repository.commit(Some("HEAD"), &author, &author, "Start the project", &tree, &[])?;
    Ok(())
}

impl Library {
    pub fn open(folder: &Path, variables: GitVariables) -> Result<Self> {
        let flags = match variables {
            GitVariables::Honoured => RepositoryOpenFlags::FROM_ENV,
            GitVariables::Ignored => RepositoryOpenFlags::empty(),
        };
        let ceiling_folders: [&OsStr; 0] = [];
        Ok(Self { repository: Repository::open_ext(folder, flags, ceiling_folders)? })
    }

    fn is_large(&self) -> bool {
        let index = self.repository.path().join("index");
        index.metadata().is_ok_and(|metadata| metadata.len() > LARGE_INDEX_BYTES)
    }

    /// libgit2 shows the files outside a sparse checkout as deleted, and cannot fetch what a partial clone left out.
    /// It raises no error for either.
    fn would_misread(&self) -> Result<bool> {
        let config = self.repository.config()?;
        let is_sparse = config.get_bool("core.sparseCheckout").unwrap_or(false);
        let is_partial = config.get_string("extensions.partialClone").is_ok()
            || config.get_bool("remote.origin.promisor").unwrap_or(false);
        Ok(is_sparse || is_partial)
    }

    fn tree(&self, commit: Option<&str>) -> Result<Option<Tree<'_>>> {
        let Some(commit) = commit else { return Ok(None) };
        Ok(Some(self.repository.find_commit(Oid::from_str(commit)?)?.tree()?))
    }
}

fn diff_options() -> DiffOptions {
    let mut options = DiffOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true).include_typechange(true);
    options.skip_binary_check(true).disable_pathspec_match(true);
    options
}

fn path_of(delta: &DiffDelta) -> String {
    decode(delta.new_file().path_bytes().unwrap_or_default()).into_owned()
}

/// libgit2 gives an ID of zeros where there is no object.
fn object_id(id: Oid) -> Option<String> {
    if id.is_zero() { None } else { Some(id.to_string()) }
}

/// `content` is where the newer content is, unless the file has been deleted.
fn to_delta(delta: &DiffDelta, content: NewContent) -> Delta {
    let is_deleted = delta.status() == git2::Delta::Deleted;
    Delta {
        path: path_of(delta),
        old_blob: object_id(delta.old_file().id()),
        new: if is_deleted { NewContent::Deleted } else { content },
    }
}

fn to_index_entry(entry: git2::IndexEntry) -> IndexEntry {
    let is_assumed_unchanged = entry.flags & git2::IndexEntryFlag::VALID.bits() != 0;
    let is_skipped = entry.flags_extended & git2::IndexEntryExtendedFlag::SKIP_WORKTREE.bits() != 0;
    IndexEntry {
        path: decode(&entry.path).into_owned(),
        blob: entry.id.to_string(),
        executable: entry.mode == EXECUTABLE_MODE,
        is_submodule: entry.mode == SUBMODULE_MODE,
        unchecked: is_assumed_unchanged || is_skipped,
    }
}

impl Backend for Library {
    fn head(&self) -> Result<Head> {
        let reference = self.repository.find_reference("HEAD")?;
        let branch = reference.symbolic_target()?.and_then(|name| name.strip_prefix("refs/heads/"));
        let commit = match self.repository.head() {
            Ok(head) => head.target().map(|id| id.to_string()),
            Err(error) if error.code() == ErrorCode::UnbornBranch => None,
            Err(error) => return Err(error.into()),
        };
        Ok(Head { commit, branch: branch.map(str::to_owned) })
    }

    fn resolve(&self, revision: &str) -> Result<Option<String>> {
        let commit = self.repository.revparse_single(revision)?.peel_to_commit()?;
        Ok(Some(commit.id().to_string()))
    }

    fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>> {
        let base = self.repository.merge_base(Oid::from_str(one)?, Oid::from_str(other)?)?;
        Ok(Some(base.to_string()))
    }

    fn index(&self) -> Result<Vec<IndexEntry>> {
        Ok(self.repository.index()?.iter().map(to_index_entry).collect())
    }

    fn dirty(&self) -> Result<Vec<String>> {
        let diff = self.repository.diff_index_to_workdir(None, Some(&mut diff_options()))?;
        Ok(diff.deltas().map(|delta| path_of(&delta)).collect())
    }

    fn staged(&self, commit: Option<&str>) -> Result<Vec<Delta>> {
        let tree = self.tree(commit)?;
        let diff = self.repository.diff_tree_to_index(tree.as_ref(), None, Some(&mut diff_options()))?;
        let mut deltas = Vec::new();
        for delta in diff.deltas() {
            let content = object_id(delta.new_file().id()).map_or(NewContent::WorkingTree, NewContent::Blob);
            deltas.push(to_delta(&delta, content));
        }
        Ok(deltas)
    }

    fn working(&self, commit: Option<&str>, only: &[String]) -> Result<Vec<Delta>> {
        let mut options = diff_options();
        for path in only {
            options.pathspec(path);
        }
        let tree = self.tree(commit)?;
        let diff = self.repository.diff_tree_to_workdir_with_index(tree.as_ref(), Some(&mut options))?;
        Ok(diff.deltas().map(|delta| to_delta(&delta, NewContent::WorkingTree)).collect())
    }

    fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        let mut blobs = Vec::new();
        for id in ids {
            blobs.push(self.repository.revparse_single(id)?.peel_to_blob()?.content().to_vec());
        }
        Ok(blobs)
    }
}
