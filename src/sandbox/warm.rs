//! A runner that has loaded its test and forks one attempt each time it is told to.
//!
//! Its forks share one sandbox, so it is only used again while that sandbox is exactly as it was.

use super::{Ending, Job, JobResult, Limits, Observer, Sandbox, SideEffects};
use anyhow::Result;
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

pub struct WarmProcess {
    /// We write a byte to `go` for each attempt. The runner writes one to `bell` whenever it is ready.
    go: File,
    bell: File,
    clean: SideEffects,
    pub start_up: Duration,
    pub reusable: bool,
}

fn fifo(path: &Path) -> io::Result<File> {
    let _ = fs::remove_file(path);
    let name = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `name` is a live C string.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    // Holding both ends means that opening never blocks, on either side.
    File::options().read(true).write(true).open(path)
}

impl WarmProcess {
    /// The inner error is the run of a job that did not become ready.
    pub fn start(sandbox: &mut Sandbox, job: Job, limits: Limits) -> Result<Result<Self, Box<JobResult>>> {
        let (go_path, bell_path) = (sandbox.folder.join("go"), sandbox.folder.join("bell"));
        let (go, bell) = (fifo(&go_path)?, fifo(&bell_path)?);
        sandbox.begin(job.env("FLAKELAB_GO", go_path).env("FLAKELAB_BELL", bell_path))?;
        let ran = sandbox.finish_or_ring(&bell, limits, &mut ());
        // The temp folder is emptied between attempts, which would take these files from under the test.
        if ran.ending != Ending::Waiting || !ran.temp_files.is_empty() {
            sandbox.abandon();
            return Ok(Err(Box::new(ran)));
        }
        Ok(Ok(Self { go, bell, clean: ran.side_effects, start_up: ran.duration, reusable: true }))
    }

    pub fn attempt(&mut self, sandbox: &mut Sandbox, limits: Limits, observer: &mut dyn Observer) -> Result<JobResult> {
        sandbox.tidy()?;
        self.go.write_all(&[0])?;
        let ran = sandbox.finish_or_ring(&self.bell, limits, observer);
        self.reusable = ran.ending == Ending::Waiting && ran.side_effects.same_state(&self.clean);
        Ok(ran)
    }
}
