//! One attempt's process: a clean view of the files, a process tree that dies with it, capped output and
//! a deadline. docs/isolation.md says what each level covers.
//!
//! Forking is only safe in a process with one thread, so each [`Sandbox`] drives a *cell*: a second copy of
//! this program that starts the attempts, and that cleans up after them even if we are killed.

mod capture;
pub mod cell;
mod copy;
mod layout;
mod link;
#[cfg(target_os = "linux")]
mod namespace;
#[cfg(target_os = "linux")]
mod network;
mod processes;
mod protocol;
pub mod stage;
mod supervise;
mod warm;

pub use link::{Cancel, Ending, JobResult, Limits, Observer};
pub use processes::stop_self;
pub use protocol::{Collect, Exit, Job, SideEffects};
pub use warm::WarmProcess;

use crate::model::{Isolation, Network};
use anyhow::{Context, Result};
use copy::TreeCopy;
use link::Link;
use protocol::Setup;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What the sandboxes of one campaign share. Dropping it removes everything that they made.
pub struct SandboxFactory {
    pub root: PathBuf,
    /// Seen as it is from every sandbox: the place for test binaries and helpers.
    pub scratch: PathBuf,
    git_dir: PathBuf,
}

/// The paths from which a runner makes a job.
#[derive(Clone, Debug)]
pub struct JobPaths {
    /// The working tree, as the attempt sees it.
    pub root: PathBuf,
    /// Empty at the start of each attempt, and readable by us after it.
    pub reports: PathBuf,
    /// Kept from one attempt to the next, for what a runner compiles.
    pub cache: PathBuf,
}

pub struct Sandbox {
    link: Link,
    place: JobPaths,
    folder: PathBuf,
    copy: Option<TreeCopy>,
    has_own_temp: bool,
    keeps_reports: bool,
}

impl SandboxFactory {
    pub fn new(root: &Path, git_dir: &Path) -> Result<Self> {
        let temp = std::env::temp_dir().canonicalize().ok().filter(|temp| !temp.starts_with(root));
        let temp = temp.unwrap_or_else(|| "/tmp".into());
        let mut builder = tempfile::Builder::new();
        let scratch = builder.prefix("flakelab-").permissions(fs::Permissions::from_mode(0o700)).tempdir_in(&temp);
        let scratch = scratch.with_context(|| format!("cannot make a folder in {}. Set TMPDIR", temp.display()))?;
        Ok(Self { root: root.into(), scratch: scratch.keep(), git_dir: git_dir.into() })
    }

    /// Runs builds and hooks: in the real working tree, but with the same hold on their processes.
    pub fn shell(&self) -> Result<HostShell> {
        Ok(HostShell(Link::start(&Setup { scratch: self.scratch.clone(), namespaces: None })?))
    }

    /// `files` are the inputs, for the copy level. The error says why a level was refused.
    pub fn sandbox(&self, isolation: Isolation, network: Network, files: &[String]) -> Result<Sandbox> {
        let folder = tempfile::Builder::new().prefix("").rand_bytes(3).tempdir_in(&self.scratch)?.keep();
        let (namespaces, copy) = match isolation {
            Isolation::Namespace => (Some(layout::plan(self, &folder, network)?), None),
            Isolation::Copy => (None, Some(TreeCopy::make(&self.root, &folder, files)?)),
        };
        let root = copy.as_ref().map_or(&self.root, |copy| &copy.root).clone();
        let place = JobPaths { root, reports: folder.join("reports"), cache: folder.join("cache") };
        let link = Link::start(&Setup { scratch: self.scratch.clone(), namespaces })?;
        Ok(Sandbox { link, place, folder, copy, has_own_temp: true, keeps_reports: false })
    }

    /// The plainest way to run that still protects the working tree, for checking a failure against the sandbox
    /// itself. It has a real copy of the tree, the host's network and the ordinary temp folder's path.
    pub fn control(&self, files: &[String]) -> Result<Sandbox> {
        let mut sandbox = self.sandbox(Isolation::Copy, Network::Host, files)?;
        sandbox.has_own_temp = false;
        Ok(sandbox)
    }

    /// The real working tree with no isolation, but with the same supervision, deadlines, capture and cancelling.
    /// Its reports folder is emptied only by [`Sandbox::empty_reports`].
    pub fn unsandboxed(&self) -> Result<Sandbox> {
        let folder = tempfile::Builder::new().prefix("").rand_bytes(3).tempdir_in(&self.scratch)?.keep();
        let place = JobPaths { root: self.root.clone(), reports: folder.join("reports"), cache: folder.join("cache") };
        fs::create_dir(&place.reports)?;
        let link = Link::start(&Setup { scratch: self.scratch.clone(), namespaces: None })?;
        Ok(Sandbox { link, place, folder, copy: None, has_own_temp: false, keeps_reports: true })
    }

    /// Sentences that say what an attempt at this level can still write to for real.
    pub fn exposures(&self, isolation: Isolation, _files: &[String]) -> Vec<String> {
        match isolation {
            Isolation::Copy => vec!["Attempts can write to the real HOME, /tmp, .git and ignored folders.".into()],
            Isolation::Namespace => self
                .uncovered()
                .iter()
                .map(|folder| {
                    format!("Attempts can write to the real {}: something is mounted inside it.", folder.display())
                })
                .collect(),
        }
    }

    /// Folders that the namespace level should cover but cannot, because something is mounted inside them.
    pub fn uncovered(&self) -> Vec<PathBuf> {
        layout::overlays(self).1
    }
}

impl Drop for SandboxFactory {
    fn drop(&mut self) {
        remove(&self.scratch);
    }
}

pub struct HostShell(Link);

impl HostShell {
    pub fn run(&mut self, job: &Job, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        self.0.begin(job);
        self.0.finish(limits, observer)
    }
}

impl Sandbox {
    pub fn paths(&self) -> &JobPaths {
        &self.place
    }

    fn temp(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    /// Empties the report and temp folders.
    fn tidy(&self) -> Result<()> {
        for folder in [&self.place.reports, &self.temp()] {
            match fs::read_dir(folder) {
                Ok(entries) => entries.flatten().for_each(|entry| remove(&entry.path())),
                Err(_) => fs::create_dir_all(folder).context("cannot make the attempt's temp folder")?,
            }
        }
        Ok(())
    }

    /// Removes the reports of earlier jobs.
    pub fn empty_reports(&self) -> Result<()> {
        self.tidy()
    }

    /// Starts a job on clean files.
    pub fn begin(&mut self, mut job: Job) -> Result<()> {
        if !self.keeps_reports {
            self.empty_reports()?;
        }
        if let Some(copy) = &mut self.copy {
            copy.restore().context("cannot restore the copy of the working tree")?;
        }
        if self.has_own_temp {
            job.env.push(("TMPDIR".into(), self.temp().to_string_lossy().into()));
        }
        self.link.begin(&job);
        Ok(())
    }

    /// Waits until the job and all that it started have ended.
    pub fn finish(&mut self, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        let ran = self.link.finish(limits, observer);
        self.with_files(ran)
    }

    /// Like `finish`, but also returns, with [`Ending::Waiting`] and the job still running, if it writes to `bell`.
    fn finish_or_ring(&mut self, bell: &fs::File, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        let ran = self.link.wait(Some(bell), limits, observer);
        self.with_files(ran)
    }

    /// Kills a job that is still running.
    pub fn abandon(&mut self) {
        self.link.abandon();
        if let Some(copy) = &mut self.copy {
            copy.survey();
        }
    }

    fn with_files(&mut self, mut ran: JobResult) -> JobResult {
        if let Some(copy) = &mut self.copy {
            (ran.side_effects.files, ran.side_effects.files_digest) = copy.survey();
        }
        let in_temp = fs::read_dir(self.temp()).into_iter().flatten().flatten().take(20);
        ran.temp_files = in_temp.map(|entry| entry.file_name().to_string_lossy().into()).collect();
        ran
    }
}

/// Removes a file or a tree, even one whose folders a test made read-only.
fn remove(path: &Path) {
    if fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).is_ok() {
        return;
    }
    let mut folders = vec![path.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = fs::set_permissions(&folder, fs::Permissions::from_mode(0o700));
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        folders.extend(entries.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir())).map(|entry| entry.path()));
    }
    let _ = fs::remove_dir_all(path);
}

/// Python and pytest write these whatever the test does, and no test reads them.
fn is_runner_cache(name: &std::ffi::OsStr) -> bool {
    name == "__pycache__" || name == ".pytest_cache"
}
