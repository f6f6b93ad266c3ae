//! A warm process is a runner that has loaded its test, and forks one attempt each time it is told to.
//!
//! Its forks share one sandbox, so it is used again only while that sandbox is exactly as it was.

use super::job::Job;
use super::limits::{Limits, Observer};
use super::result::{Ending, JobResult, SideEffects};
use super::running::Sandbox;
use anyhow::Result;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

pub struct WarmProcess {
    /// A named pipe to which flakelab writes one byte for each attempt.
    go: File,
    /// A named pipe to which the runner writes one byte whenever it is ready for an attempt.
    bell: File,
    /// The state of the sandbox before the first attempt.
    clean: SideEffects,
    /// How long the runner took to become ready.
    pub start_up: Duration,
    /// Whether another attempt would find the sandbox as the first one did.
    pub reusable: bool,
}

impl WarmProcess {
    /// Starts the runner and waits until it is ready. The inner error is the result of a job that cannot serve.
    pub fn start(sandbox: &mut Sandbox, job: Job, limits: Limits) -> Result<Result<Self, Box<JobResult>>> {
        let go_path = sandbox.folder.join("go");
        let bell_path = sandbox.folder.join("bell");
        let go = make_named_pipe(&go_path)?;
        let bell = make_named_pipe(&bell_path)?;
        sandbox.begin(job.env("FLAKELAB_GO", go_path).env("FLAKELAB_BELL", bell_path))?;

        let result = sandbox.wait(Some(&bell), limits, &mut ());
        // The temp folder is emptied between attempts, which would take the runner's files from under the test.
        if result.ending != Ending::Waiting || !result.temp_files.is_empty() {
            sandbox.abandon();
            return Ok(Err(Box::new(result)));
        }
        Ok(Ok(Self { go, bell, clean: result.side_effects, start_up: result.duration, reusable: true }))
    }

    /// Has the runner fork one attempt. The ending is [`Ending::Waiting`] if the runner is still there afterwards.
    pub fn attempt(&mut self, sandbox: &mut Sandbox, limits: Limits, observer: &mut dyn Observer) -> Result<JobResult> {
        sandbox.empty_reports()?;
        if let Some(own_temp) = &sandbox.own_temp {
            own_temp.empty()?;
        }
        tracing::debug!("forking an attempt from a warm process");
        self.go.write_all(&[0])?;
        let result = sandbox.wait(Some(&self.bell), limits, observer);
        self.reusable = result.ending == Ending::Waiting && result.side_effects.same_state(&self.clean);
        Ok(result)
    }
}

fn make_named_pipe(path: &Path) -> io::Result<File> {
    let _ = fs::remove_file(path);
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `name` is a live C string.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // Holding both ends means that opening the pipe never blocks, for flakelab or for the runner.
    File::options().read(true).write(true).open(path)
}
