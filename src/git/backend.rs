//! The few facts about a repository that libgit2 and the `git` command can both give.
//!
//! Paths are relative to the root of the working tree and are written with `/`.

use anyhow::Result;
use std::path::PathBuf;

/// What is checked out. A new repository has no commit, and a detached HEAD has no branch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    pub commit: Option<String>,
    pub branch: Option<String>,
}

/// Whether variables such as `GIT_DIR` and `GIT_INDEX_FILE` apply to a repository.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GitVariables {
    /// They describe the user's repository. A pre-commit hook, for example, is given a temporary index in this way.
    Honoured,
    /// They would redirect commands from this repository to the user's.
    Ignored,
}

/// Where a repository's parts are, with links resolved.
pub struct Location {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    /// libgit2 cannot open this repository, would misread it, or would be slow on it.
    pub needs_command: bool,
}

/// A file in the index.
pub struct IndexEntry {
    pub path: String,
    /// The ID of the file's content, or of the commit that a submodule is at.
    pub blob: String,
    pub executable: bool,
    pub is_submodule: bool,
    /// Git was told not to look at the working copy, so its status says nothing about this file.
    pub unchecked: bool,
}

/// A path that differs between a commit and the index or the working tree.
pub struct Delta {
    pub path: String,
    /// The content in the commit, or `None` for a new file.
    pub old_blob: Option<String>,
    pub new: NewContent,
}

/// Where the newer content of a changed path is to be found.
pub enum NewContent {
    Deleted,
    Blob(String),
    WorkingTree,
}

pub const EXECUTABLE_MODE: u32 = 0o100_755;
pub const SUBMODULE_MODE: u32 = 0o160_000;

pub trait Backend {
    fn head(&self) -> Result<Head>;

    /// The commit that a revision names, or `None` if there is no such commit.
    fn resolve(&self, revision: &str) -> Result<Option<String>>;

    fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>>;

    fn index(&self) -> Result<Vec<IndexEntry>>;

    /// The paths whose working copy differs from the index, untracked ones included.
    fn dirty(&self) -> Result<Vec<String>>;

    /// The differences between a commit and the index. Without a commit, every file is new.
    fn staged(&self, commit: Option<&str>) -> Result<Vec<Delta>>;

    /// The differences between a commit and the working tree, for `only` these paths, or for all if that is empty.
    /// Unchanged files may be listed too.
    fn working(&self, commit: Option<&str>, only: &[String]) -> Result<Vec<Delta>>;

    /// The content of each blob, in the order of `ids`.
    fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>>;
}
