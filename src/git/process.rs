//! Starts the `git` command. Every git process that flakelab runs for itself starts here.

use super::backend::GitVariables;
use crate::model::encoding::decode;
use anyhow::{Context, Result, bail};
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

/// Looking at a repository must not run its monitor hook, nor refresh its index, which would wake the watcher.
const GLOBAL_OPTIONS: [&str; 4] = ["-c", "core.fsmonitor=false", "--no-optional-locks", "--literal-pathspecs"];

/// The variables that point git at one particular repository.
const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// The `git` command, run in one folder.
#[derive(Clone, Copy)]
pub struct Git<'a> {
    pub folder: &'a Path,
    pub variables: GitVariables,
}

impl Git<'_> {
    /// Runs git to its end. It is an error only if git cannot be started.
    pub fn run(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        tracing::debug!(folder = %self.folder.display(), "git {}", shell_words::join(args));
        let mut child = self.command(args).spawn().context("cannot run git. Install it, or put it on PATH")?;
        let stdin = child.stdin.take();
        // Git may fill its output pipe before it has read all of its input, so the input has a thread of its own.
        std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            Ok(child.wait_with_output()?)
        })
    }

    /// The output of a command that has to succeed.
    pub fn bytes(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.run(args, input)?;
        if !output.status.success() {
            bail!("git {} failed: {}", args[0], error_message(&output));
        }
        Ok(output.stdout)
    }

    /// Runs a command that has to succeed, for its effect.
    pub fn execute(&self, args: &[&str]) -> Result<()> {
        self.bytes(args, &[]).map(drop)
    }

    /// The records of a command that was given `-z`.
    pub fn records(&self, args: &[&str]) -> Result<Vec<String>> {
        let output = self.bytes(args, &[])?;
        Ok(decode(&output).split_terminator('\0').map(str::to_owned).collect())
    }

    /// The one line that a command prints, or `None` if it fails or prints nothing, which is how git says that there
    /// is no such thing.
    pub fn answer(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.run(args, &[])?;
        let line = decode(&output.stdout).trim().to_owned();
        if output.status.success() && !line.is_empty() { Ok(Some(line)) } else { Ok(None) }
    }

    /// The command, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.args(GLOBAL_OPTIONS).args(args).current_dir(self.folder);
        command.env("LC_ALL", "C").env("GIT_TERMINAL_PROMPT", "0");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if self.variables == GitVariables::Ignored {
            for name in REPOSITORY_VARIABLES {
                command.env_remove(name);
            }
        }
        command
    }
}

/// What git said when it failed.
pub fn error_message(output: &Output) -> String {
    decode(&output.stderr).trim().trim_start_matches("fatal: ").to_owned()
}
