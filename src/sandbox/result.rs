//! How a job ended, and what it did to its sandbox.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct JobResult {
    pub ending: Ending,
    pub duration: Duration,
    /// The start and the end of what the job wrote to standard output and standard error.
    pub output: String,
    /// The most memory that one of the job's processes used, in bytes.
    pub peak_memory: Option<u64>,
    /// Whether flakelab was stopped or the machine slept during the job, which may be why it went wrong.
    pub suspended: bool,
    pub side_effects: SideEffects,
    /// The first of the entries that the job left in the temp folder, relative to that folder.
    pub temp_files: Vec<String>,
}

impl JobResult {
    pub(super) const MOST_TEMP_FILES: usize = 20;

    /// The result of a job about which nothing is known but its ending.
    pub fn ended(ending: Ending) -> Self {
        Self {
            ending,
            duration: Duration::ZERO,
            output: String::new(),
            peak_memory: None,
            suspended: false,
            side_effects: SideEffects::default(),
            temp_files: Vec::new(),
        }
    }

    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exited(Exit::Code(0))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Exited(Exit),
    /// The job is a warm process, which has finished an attempt and is waiting to be asked for another.
    Waiting,
    /// The job made no progress for this long.
    TimedOut(Duration),
    Cancelled,
    /// The job could not be started or followed, for this reason.
    Broken(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

impl From<ExitStatus> for Exit {
    fn from(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::Signal(signal),
            None => Self::Code(libc::WEXITSTATUS(status.into_raw())),
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Code(code) => write!(formatter, "exit code {code}"),
            Self::Signal(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => formatter.write_str(name),
                None => write!(formatter, "signal {signal}"),
            },
        }
    }
}

/// What a job has done to its sandbox.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SideEffects {
    /// The first of the files that the job made, changed or deleted, under their real paths.
    pub files: Vec<PathBuf>,
    /// A digest of all such files.
    pub files_digest: u64,
    /// How many of the job's processes are running.
    pub processes: usize,
    /// Whether the job tried to reach something that its private network does not have.
    pub reached_out: bool,
    /// Whether closed connections still hold ports on its private network.
    pub ports_held: bool,
    /// The room that is left where the job writes.
    pub free_bytes: u64,
}

impl SideEffects {
    pub const MOST_FILES: usize = 100;

    /// Whether a job would find the sandbox the same at both moments.
    pub fn same_state(&self, other: &Self) -> bool {
        self.files_digest == other.files_digest
            && self.processes == other.processes
            && self.ports_held == other.ports_held
    }
}
