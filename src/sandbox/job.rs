//! A job is one command that a sandbox runs: an attempt, a build or a hook.

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub argv: Vec<String>,
    /// The folder in which the command starts.
    pub folder: PathBuf,
    /// Variables to set, on top of flakelab's own.
    pub env: Vec<(String, String)>,
    pub collect: Option<Collect>,
    /// Leaves the processes that the job started running until its supervisor ends, since a hook may start a server.
    pub spare: bool,
    /// Stops the job with SIGQUIT rather than SIGTERM, which makes some runtimes print their stacks.
    pub quits_first: bool,
}

/// Files to move out of the sandbox before it vanishes, for runners that choose their own report folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Collect {
    pub from: PathBuf,
    /// How many levels below `from` to search.
    pub depth: usize,
    /// Only a file whose name contains this text is moved.
    pub name_holds: String,
    pub to: PathBuf,
}

/// The paths from which a runner makes a job.
#[derive(Clone, Debug)]
pub struct JobPaths {
    /// The working tree, as the job sees it.
    pub root: PathBuf,
    /// The folder for the job's reports, which flakelab can read after the job has ended.
    pub reports: PathBuf,
    /// A folder that is kept from one job to the next, for what a runner compiles.
    pub cache: PathBuf,
}

impl Job {
    pub fn new<Word: Into<String>>(argv: impl IntoIterator<Item = Word>, folder: &Path) -> Self {
        Self { folder: folder.into(), ..Self::default() }.args(argv)
    }

    pub fn args<Word: Into<String>>(mut self, args: impl IntoIterator<Item = Word>) -> Self {
        self.argv.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().to_string_lossy().into()));
        self
    }

    /// Has the dynamic loader put a library before any others that the job preloads.
    pub fn preloading(self, library: &Path) -> Result<Self> {
        const VARIABLE: &str = "LD_PRELOAD";
        let library = library.to_string_lossy();
        // The loader splits its list at these, and runs the program without what it then cannot find.
        ensure!(
            !library.contains([' ', ':']),
            "{library} cannot be preloaded. Set TMPDIR to a path without spaces or colons"
        );
        let own = self.env.iter().rfind(|(name, _)| name == VARIABLE).map(|(_, others)| others.clone());
        Ok(match own.or_else(|| std::env::var(VARIABLE).ok()) {
            Some(others) => self.env(VARIABLE, format!("{library}:{others}")),
            None => self.env(VARIABLE, &*library),
        })
    }

    pub(super) fn command(&self) -> Result<Command> {
        let (program, args) = self.argv.split_first().context("the command is empty")?;
        let is_path = program.contains('/');
        let mut command = if is_path { Command::new(self.folder.join(program)) } else { Command::new(program) };
        command.args(args);
        command.envs(self.env.iter().cloned());
        command.env("PWD", &self.folder);
        command.current_dir(&self.folder);
        Ok(command)
    }
}
