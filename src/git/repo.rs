//! A git repository with a working tree, and the simple questions that can be asked of it.

use super::backend::{Backend, GitVariables, Head};
use super::library::Library;
use super::process::Git;
use super::{command, folders, library};
use anyhow::Result;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const USUAL_DEFAULT_BRANCHES: [&str; 2] = ["main", "master"];

/// The variables in which GitLab CI and GitHub Actions name the branch that work is merged into.
const CI_BRANCH_VARIABLES: [&str; 2] = ["CI_DEFAULT_BRANCH", "GITHUB_BASE_REF"];

#[derive(Clone, Debug)]
pub struct Repo {
    /// The top of the working tree, with links resolved.
    pub root: PathBuf,
    /// The folder that holds this working tree's index and HEAD.
    pub git_dir: PathBuf,
    /// The folder that holds objects and branches, which linked worktrees share.
    pub common_dir: PathBuf,
    needs_command: bool,
    variables: GitVariables,
    /// The folder of flakelab's store relative to the root, if it is inside the working tree.
    store_folder: Option<PathBuf>,
    /// The files that flakelab was told to write inside the working tree, relative to the root.
    output_files: HashSet<PathBuf>,
}

impl Repo {
    /// Finds the repository around `folder`.
    pub fn discover(folder: &Path) -> Result<Self> {
        Self::open(folder, GitVariables::Honoured)
    }

    /// Makes a repository of `folder`, with what it holds as the first commit.
    pub fn create(folder: &Path) -> Result<Self> {
        library::create(folder)?;
        Self::open(folder, GitVariables::Ignored)
    }

    pub(super) fn open(folder: &Path, variables: GitVariables) -> Result<Self> {
        let location = match library::locate(folder, variables) {
            Some(location) => location,
            None => command::locate(Git { folder, variables })?,
        };
        Ok(Self {
            root: location.root,
            git_dir: location.git_dir,
            common_dir: location.common_dir,
            needs_command: location.needs_command,
            variables,
            store_folder: None,
            output_files: HashSet::new(),
        })
    }

    /// Notes where flakelab's store is, so that writing to it does not count as a change to the working tree.
    pub fn with_store(self, store_folder: &Path) -> Self {
        let folder = store_folder.canonicalize().unwrap_or_else(|_| store_folder.to_owned());
        let store_folder = folder.strip_prefix(&self.root).ok().map(Path::to_owned);
        Self { store_folder, ..self }
    }

    /// Notes the files that flakelab is going to write, so that they do not count as changes to the working tree.
    pub fn with_output_files<'a>(mut self, files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        for file in files {
            if let Ok(relative) = file.strip_prefix(&self.root) {
                // Collecting the components drops any `.` among them.
                self.output_files.insert(relative.components().collect());
            }
        }
        self
    }

    /// Whether a path, relative to the root, is flakelab's own: its settings, its store or a file that it writes.
    pub fn is_ours(&self, path: &Path) -> bool {
        let is_in_store_folder = path.parent() == self.store_folder.as_deref();
        let is_store = is_in_store_folder && path.to_string_lossy().contains("history.db");
        path.starts_with(".flakelab") || is_store || self.output_files.contains(path)
    }

    pub fn head(&self) -> Result<Head> {
        self.ask(|git| git.head())
    }

    pub fn has_revision(&self, revision: &str) -> bool {
        matches!(self.ask(|git| git.resolve(revision)), Ok(Some(_)))
    }

    /// The ID of the commit that a revision names. An unknown revision is an error that says what to do.
    pub fn commit_of(&self, revision: &str) -> Result<String> {
        self.ask(|git| git.resolve(revision))?.ok_or_else(|| unknown_revision(revision))
    }

    /// The remote's default branch, else `main` or `master`, else the branch that the CI names.
    pub fn default_branch(&self) -> String {
        if let Ok(Some(branch)) = self.git().answer(&["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]) {
            return branch.trim_start_matches("origin/").to_owned();
        }
        for branch in USUAL_DEFAULT_BRANCHES {
            if self.has_revision(branch) || self.has_revision(&format!("origin/{branch}")) {
                return branch.to_owned();
            }
        }
        // A CI's checkout knows neither the remote's HEAD nor any branch but its own.
        CI_BRANCH_VARIABLES.into_iter().find_map(variable).unwrap_or_else(|| "main".to_owned())
    }

    /// The person whom git would name as an author, else the login name.
    pub fn user(&self) -> String {
        let name = variable("GIT_AUTHOR_NAME").or_else(|| self.setting("user.name"));
        let email = variable("GIT_AUTHOR_EMAIL").or_else(|| self.setting("user.email"));
        match (name, email) {
            (Some(name), Some(email)) => format!("{name} <{email}>"),
            (Some(known), None) | (None, Some(known)) => known,
            (None, None) => variable("USER").unwrap_or_else(|| "unknown".to_owned()),
        }
    }

    /// How many of the system's watches the watcher needs for the working tree.
    pub fn watched_folders(&self) -> usize {
        folders::source_folders(&self.root).count()
    }

    /// The content of a file as it is staged, or `None` if the index does not have it.
    pub fn staged_content(&self, path: &str) -> Result<Option<Vec<u8>>> {
        self.ask(|git| {
            let Some(entry) = git.index()?.into_iter().find(|entry| entry.path == path) else { return Ok(None) };
            Ok(git.blobs(&[&entry.blob])?.pop())
        })
    }

    /// The content of a file in a commit, or `None` if git cannot give it.
    pub fn content_at(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        self.ask(|git| git.blobs(&[&format!("{commit}:{path}")])).ok()?.pop()
    }

    /// The content that both sides of a file's conflict began with, while git is in the middle of that merge.
    pub fn content_before_merge(&self, path: &str) -> Option<Vec<u8>> {
        self.git().bytes(&["cat-file", "blob", &format!(":1:{path}")], &[]).ok()
    }

    /// The tracked and untracked paths that are not ignored, sorted. Some may have been deleted from the disk.
    pub fn files(&self) -> Result<Vec<String>> {
        let mut files = self.ask(|git| {
            let mut files: Vec<String> = git.index()?.into_iter().map(|entry| entry.path).collect();
            files.extend(git.dirty()?);
            Ok(files)
        })?;
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    /// The ignored files that are not in an ignored folder.
    pub fn ignored_files_among_source(&self) -> Result<Vec<String>> {
        let mut paths =
            self.git().records(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        paths.retain(|path| !path.ends_with('/') && !self.is_ours(path.as_ref()));
        Ok(paths)
    }

    /// Puts a question to libgit2, and to the `git` command if libgit2 is unfit for this repository or fails.
    pub(super) fn ask<T>(&self, question: impl Fn(&dyn Backend) -> Result<T>) -> Result<T> {
        if !self.needs_command {
            match Library::open(&self.root, self.variables).and_then(|library| question(&library)) {
                Ok(answer) => return Ok(answer),
                Err(error) => tracing::debug!("libgit2 has no answer, so git is asked: {error:#}"),
            }
        }
        question(&self.git())
    }

    /// The `git` command, run at the root of the working tree.
    pub(super) fn git(&self) -> Git<'_> {
        Git { folder: &self.root, variables: self.variables }
    }

    /// The value of a key in git's configuration.
    pub(super) fn setting(&self, key: &str) -> Option<String> {
        self.git().answer(&["config", key]).ok().flatten()
    }
}

pub(super) fn unknown_revision(revision: &str) -> anyhow::Error {
    anyhow::anyhow!("unknown revision `{revision}`. Check its spelling, or fetch it first")
}

/// The value of an environment variable that is set and not empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
