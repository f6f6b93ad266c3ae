//! The files that tests run against: the working tree, or any commit laid out beside it.
//!
//! A checkout knows its [`Inputs`], and notices when they change. Attempts on either side of a change cannot be
//! compared.

mod borrowed;
pub mod fix;
mod ignored;
mod snapshot;
pub mod uncommitted;

pub use snapshot::Snapshot;

use crate::config::RunnerSettings;
use crate::git::Repo;
use crate::model::Inputs;
use anyhow::{Context, Result};
use ignored::IgnoredFiles;
use std::fmt;
use std::path::PathBuf;
use tempfile::TempDir;

/// How a checkout has changed since it was last read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// A file that git knows or would add was written, added or removed.
    File(String),
    /// Another branch was checked out. It may have been left again since.
    Branch,
    /// A file that git ignores came or went, as after `git clean`.
    IgnoredFile(String),
}

impl Change {
    /// Whether the digest of the inputs misses this change. If so, earlier attempts would seem to be current.
    pub fn escapes_the_digest(&self) -> bool {
        matches!(self, Self::IgnoredFile(_))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "{path} changed"),
            Self::Branch => write!(f, "another branch was checked out"),
            Self::IgnoredFile(path) => write!(f, "{path}, which git ignores, changed"),
        }
    }
}

pub struct Checkout {
    repo: Repo,
    snapshot: Snapshot,
    ignored: IgnoredFiles,
    /// Holds a commit's files, and removes them when it is dropped.
    _commit_folder: Option<TempDir>,
}

impl Checkout {
    pub fn working_tree(repo: &Repo) -> Result<Self> {
        let snapshot = Snapshot::take(repo)?;
        Ok(Self { repo: repo.clone(), snapshot, ignored: IgnoredFiles::default(), _commit_folder: None })
    }

    /// Lays a commit out in a temporary folder. The user's repository is only read.
    pub fn commit(repo: &Repo, revision: &str) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("flakelab-commit-").tempdir();
        let folder = folder.context("cannot make a temporary folder for the commit. Set TMPDIR")?;
        // The root keeps its name, since Python takes that for the package's if the root has an `__init__.py`.
        let root = folder.path().join(repo.root.file_name().unwrap_or_default());
        let laid_out = repo.lay_out(revision, &root)?;
        borrowed::link_dependencies(repo, &laid_out)?;
        borrowed::copy_ignored_files(repo, &laid_out)?;
        Ok(Self { _commit_folder: Some(folder), ..Self::working_tree(&laid_out)? })
    }

    /// Lays HEAD out in a temporary folder, with the uncommitted work on top. It also says whether there is any.
    pub fn copy_of_working_tree(repo: &Repo) -> Result<(Self, bool)> {
        let mut copy = Self::commit(repo, "HEAD")?;
        let settings = RunnerSettings::default();
        let committed = copy.inputs(&settings);
        borrowed::copy_uncommitted_work(repo, &copy.repo)?;
        borrowed::link_dependencies(repo, &copy.repo)?;
        copy.read_again()?;
        let has_uncommitted_work = copy.inputs(&settings) != committed;
        Ok((copy, has_uncommitted_work))
    }

    /// Turns a commit's checkout to another commit of `repo`. Its builds are kept.
    pub fn switch_to(&mut self, repo: &Repo, commit: &str) -> Result<()> {
        borrowed::drop_python_caches(&self.repo, &repo.switch(&self.repo, commit)?);
        borrowed::link_dependencies(repo, &self.repo)?;
        self.read_again()
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// What a test that is run with these settings runs against.
    pub fn inputs(&self, settings: &RunnerSettings) -> Inputs {
        self.snapshot.inputs(settings)
    }

    /// The paths that the inputs cover.
    pub fn files(&self) -> Vec<String> {
        self.snapshot.files().map(String::from).collect()
    }

    /// Takes the files as they are now for the inputs.
    pub fn read_again(&mut self) -> Result<()> {
        self.snapshot = Snapshot::take(&self.repo)?;
        Ok(())
    }

    /// Takes files that have turned out to be a run's output out of the inputs. The paths are absolute.
    pub fn leave_out(&mut self, files: &[PathBuf]) {
        self.repo = self.repo.clone().with_output_files(files);
        self.snapshot.leave_out_own_files(&self.repo);
    }

    /// Any change to the inputs, even one that has been undone again.
    pub fn change(&mut self) -> Result<Option<Change>> {
        self.snapshot.change(&self.repo)
    }

    /// An input whose content is no longer what it was. New files, such as a run's reports, do not count.
    pub fn rewritten_file(&self) -> Result<Option<String>> {
        self.snapshot.rewritten_file(&self.repo)
    }

    /// Notes which ignored files there are. They are no inputs, but a test may well need them.
    pub fn note_ignored_files(&mut self) {
        self.ignored = IgnoredFiles::list(&self.repo, &self.snapshot);
    }

    /// An ignored file that was removed or replaced since they were noted.
    pub fn lost_ignored_file(&self) -> Option<Change> {
        self.ignored.lost(&self.repo.root).map(Change::IgnoredFile)
    }

    /// An ignored file that appeared since they were noted.
    pub fn new_ignored_file(&self) -> Option<Change> {
        self.ignored.added_in(&IgnoredFiles::list(&self.repo, &self.snapshot)).map(Change::IgnoredFile)
    }
}
