//! What flakelab and a cell say to each other.

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// The first message to a cell.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub scratch: PathBuf,
    pub namespaces: Option<Layout>,
}

/// The mounts of the namespace level.
#[derive(Serialize, Deserialize)]
pub struct Layout {
    /// Folders to show copy-on-write.
    pub overlays: Vec<PathBuf>,
    /// Paths under those that stay the real thing.
    pub through: Vec<PathBuf>,
    /// Sockets to hide.
    pub masked: Vec<PathBuf>,
    /// Where an attempt's writes go.
    pub layers: PathBuf,
    pub private_network: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub argv: Vec<String>,
    pub folder: PathBuf,
    pub env: Vec<(String, String)>,
    pub collect: Option<Collect>,
    /// Leave what it started running until the cell ends: a hook may start a server.
    pub spare: bool,
    /// Stop it with SIGQUIT rather than SIGTERM.
    pub quits_first: bool,
}

/// Files to move out of the sandbox before it vanishes, for runners that choose their own report folder.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Collect {
    pub from: PathBuf,
    pub depth: usize,
    pub name_holds: String,
    pub to: PathBuf,
}

impl Job {
    pub fn new<S: Into<String>>(argv: impl IntoIterator<Item = S>, folder: &Path) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), folder: folder.into(), ..Self::default() }
    }

    pub fn args<S: Into<String>>(mut self, args: impl IntoIterator<Item = S>) -> Self {
        self.argv.extend(args.into_iter().map(Into::into));
        self
    }

    pub(super) fn command(&self) -> anyhow::Result<Command> {
        let (program, args) = self.argv.split_first().context("the command is empty")?;
        let mut command = Command::new(if program.contains('/') { self.folder.join(program) } else { program.into() });
        command.args(args).envs(self.env.iter().cloned()).env("PWD", &self.folder).current_dir(&self.folder);
        Ok(command)
    }

    pub fn env(mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        self.env.push((name.into(), value.as_ref().to_string_lossy().into()));
        self
    }
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    Run(Job),
    /// Report the traces of the running job.
    Inspect,
    /// End the running job, allowing it this long to do so itself.
    Stop(Duration),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    Ready,
    Failed(String),
    Inspected(SideEffects),
    Ended { exit: Exit, duration: Duration, peak_memory: u64, side_effects: SideEffects },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::Signal(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => f.write_str(name),
                None => write!(f, "signal {signal}"),
            },
        }
    }
}

/// What a job has done to its sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SideEffects {
    /// The first of the files that it made, changed or deleted, and a digest of them all.
    pub files: Vec<PathBuf>,
    pub files_digest: u64,
    pub processes: usize,
    /// It tried to reach something that its private network does not have.
    pub reached_out: bool,
    /// Closed connections still hold ports.
    pub ports_held: bool,
    pub free_bytes: u64,
}

impl SideEffects {
    pub const MOST_FILES: usize = 100;

    /// Whether a second job would find the sandbox as the first did.
    pub fn same_state(&self, other: &Self) -> bool {
        (self.files_digest, self.processes, self.ports_held) == (other.files_digest, other.processes, other.ports_held)
    }
}

pub fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut frame = vec![0; 4];
    serde_json::to_writer(&mut frame, message)?;
    let length = (frame.len() - 4) as u32;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    socket.write_all(&frame)
}

/// Reads no further than the message, because a cell and its children take turns on one socket.
pub fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; 4];
    socket.read_exact(&mut length)?;
    let mut body = vec![0; u32::from_le_bytes(length) as usize];
    socket.read_exact(&mut body)?;
    Ok(serde_json::from_slice(&body)?)
}
