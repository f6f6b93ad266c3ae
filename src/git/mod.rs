//! Everything flakelab asks of git, and the watcher on the working tree.
//!
//! libgit2 answers where it is right and quick. The `git` command answers for the repositories that it
//! refuses, misreads or is slow on. Both give the same few facts, and the diff is built on those.

mod command;
mod diff;
mod library;
mod snapshot;
mod watch;

pub use diff::{Changed, Lines, Scope};
pub use snapshot::Snapshot;
pub use watch::{Touched, watch};

use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Repo {
    /// The top of the working tree, with links resolved.
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// Shared by linked worktrees.
    pub common_dir: PathBuf,
    needs_command: bool,
    /// A folder of ours inside the working tree, whose files are no inputs.
    own_folder: Option<PathBuf>,
    /// Files that a run writes.
    own_files: Vec<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Head {
    pub commit: Option<String>,
    pub branch: Option<String>,
}

/// A file in the index. Paths are relative to the root, with `/`.
struct Entry {
    path: String,
    blob: String,
    executable: bool,
    /// Git was told not to look at the working copy, so its status says nothing.
    unchecked: bool,
}

/// A path that differs between two sides.
struct Delta {
    path: String,
    old_blob: Option<String>,
    new: Side,
}

enum Side {
    Deleted,
    Blob(String),
    WorkingTree,
}

trait Backend {
    fn head(&self) -> Result<Head>;
    /// `None` if there is no such commit.
    fn resolve(&self, revision: &str) -> Result<Option<String>>;
    fn merge_base(&self, one: &str, other: &str) -> Result<Option<String>>;
    fn index(&self) -> Result<Vec<Entry>>;
    /// Paths whose working copy differs from the index, untracked ones included.
    fn dirty(&self) -> Result<Vec<String>>;
    /// From a commit (or nothing) to the index.
    fn staged(&self, from: Option<&str>) -> Result<Vec<Delta>>;
    /// From a commit (or nothing) to the working tree. An empty `only` means every path. May list unchanged files too.
    fn working(&self, from: Option<&str>, only: &[String]) -> Result<Vec<Delta>>;
    fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>>;
}

impl Repo {
    /// The repository around `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        match library::discover(folder) {
            Some(repo) => Ok(repo),
            None => command::discover(folder),
        }
    }

    /// Makes a repository of `folder`, with what it holds as the first commit.
    pub fn create(folder: &Path) -> Result<Self> {
        library::create(folder)?;
        Self::discover(folder)
    }

    pub fn leaving_out(self, folder: &Path) -> Self {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
        Self { own_folder: folder.strip_prefix(&self.root).ok().map(Into::into), ..self }
    }

    pub fn writing<'a>(self, files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let inside =
            files.into_iter().filter_map(|file| Some(file.strip_prefix(&self.root).ok()?.components().collect()));
        Self { own_files: inside.collect(), ..self }
    }

    /// The remote's default branch, else `main` or `master`, else the one that the CI names.
    pub fn default_branch(&self) -> String {
        let remote = command::line(self, &["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
        let usual = || {
            ["main", "master"]
                .into_iter()
                .find(|name| self.has_revision(name) || self.has_revision(&format!("origin/{name}")))
        };
        // A CI's checkout knows neither the remote's HEAD nor any branch but its own.
        let by_ci = || {
            ["CI_DEFAULT_BRANCH", "GITHUB_BASE_REF"]
                .iter()
                .find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()))
        };
        (remote.map(|name| name.trim_start_matches("origin/").into()))
            .or_else(|| usual().map(Into::into))
            .or_else(by_ci)
            .unwrap_or_else(|| "main".into())
    }

    pub fn has_revision(&self, revision: &str) -> bool {
        self.ask(|git| git.resolve(revision)).is_ok_and(|commit| commit.is_some())
    }

    /// Whom git would name as an author, else the login.
    pub fn user(&self) -> String {
        let setting = |key, variable| {
            std::env::var(variable).ok().filter(|it| !it.is_empty()).or_else(|| command::line(self, &["config", key]))
        };
        match (setting("user.name", "GIT_AUTHOR_NAME"), setting("user.email", "GIT_AUTHOR_EMAIL")) {
            (Some(name), Some(email)) => format!("{name} <{email}>"),
            (name, email) => name.or(email).or(std::env::var("USER").ok()).unwrap_or_else(|| "unknown".into()),
        }
    }

    /// Whether a path is flakelab's own: its settings, or a store kept in the tree.
    pub fn is_ours(&self, path: &Path) -> bool {
        let is_store = path.parent() == self.own_folder.as_deref() && path.to_string_lossy().contains("history.db");
        path.starts_with(".flakelab") || is_store || self.own_files.iter().any(|file| file == path)
    }

    fn ask<T>(&self, question: impl Fn(&dyn Backend) -> Result<T>) -> Result<T> {
        if !self.needs_command
            && let Ok(answer) = library::Library::open(self).and_then(|library| question(&library))
        {
            return Ok(answer);
        }
        question(&command::Command(self))
    }

    pub fn head(&self) -> Result<Head> {
        self.ask(|git| git.head())
    }

    pub fn watched_folders(&self) -> usize {
        walk(&self.root).filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir())).count()
    }

    /// A file as it is staged.
    pub fn staged_content(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.ask(|git| match git.index()?.into_iter().find(|entry| entry.path == path) {
            Some(entry) => Ok(git.blobs(&[&entry.blob])?.pop()),
            None => Ok(None),
        })
    }

    /// Tracked and untracked paths that are not ignored, sorted. Some may have been deleted.
    pub fn files(&self) -> Result<Vec<String>> {
        let mut files = self
            .ask(|git| Ok(git.index()?.into_iter().map(|entry| entry.path).chain(git.dirty()?).collect::<Vec<_>>()))?;
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }
}

/// Folders that tools make and fill as they run, whether or not anyone told git to ignore them.
pub fn is_generated(folder: &Path) -> bool {
    let named = ["node_modules", "__pycache__", ".pytest_cache"].iter().any(|name| folder.ends_with(name));
    let beside = |name| folder.with_file_name(name).exists();
    named
        || (folder.ends_with("target") && (beside("Cargo.toml") || beside("pom.xml")))
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|tag| folder.join(tag).exists())
}

/// Walks what is neither ignored nor git's own.
fn walk(folder: &Path) -> impl Iterator<Item = ignore::DirEntry> + use<> {
    let wanted = |entry: &ignore::DirEntry| {
        entry.file_name() != ".git" && !(entry.file_type().is_some_and(|it| it.is_dir()) && is_generated(entry.path()))
    };
    ignore::WalkBuilder::new(folder).hidden(false).ignore(false).filter_entry(wanted).build().flatten()
}
