//! Sets the scene inside a sandbox, and then becomes the attempt. All that it starts dies with the attempt.

use super::Job;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

/// The command-line argument that makes this program the stage. A file with its `Stage` follows.
pub const ARGUMENT: &str = "__stage";

#[derive(Default, Serialize, Deserialize)]
pub struct Stage {
    pub folders: Vec<PathBuf>,
    /// Run to their end first.
    pub before: Vec<Job>,
    pub beside: Vec<Job>,
    /// Busy loops, on one core with the attempt.
    pub load: u32,
    /// A journal. They run from its first record to a test's end, so as to starve the test rather than its runner.
    pub cue: Option<PathBuf>,
}

impl Stage {
    pub fn around(&self, job: Job, file: PathBuf) -> Result<Job> {
        std::fs::write(&file, serde_json::to_vec(&(self, &job))?)?;
        let argv = [std::env::current_exe()?, ARGUMENT.into(), file].map(|word| word.to_string_lossy().into_owned());
        Ok(Job { collect: job.collect, ..Job::new(argv, &job.folder) })
    }
}

pub fn main(args: &[OsString]) -> Result<()> {
    let (stage, job): (Stage, Job) =
        serde_json::from_slice(&std::fs::read(args.first().context("no stage was named")?)?)?;
    stage.folders.iter().try_for_each(std::fs::create_dir_all)?;
    let quiet = |job: &Job| -> Result<Command> {
        let mut command = job.command()?;
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    };
    stage.before.iter().try_for_each(|job| quiet(job)?.status().map(drop).map_err(anyhow::Error::from))?;
    stage.beside.iter().try_for_each(|job| quiet(job)?.spawn().map(drop).map_err(anyhow::Error::from))?;
    if stage.load > 0 {
        keep_to_one_core();
    }
    for _ in 0..stage.load {
        // SAFETY: this process has one thread.
        if unsafe { libc::fork() } == 0 {
            while stage.cue.as_ref().is_some_and(|cue| !cue.exists()) {
                std::thread::sleep(Duration::from_millis(2));
            }
            while !stage
                .cue
                .as_ref()
                .is_some_and(|cue| std::fs::read_to_string(cue).is_ok_and(|it| it.contains(r#""event":"end""#)))
            {
                std::hint::spin_loop();
            }
            std::process::exit(0);
        }
    }
    Err(job.command()?.exec().into())
}

/// Elsewhere the loops alone must do.
fn keep_to_one_core() {
    #[cfg(target_os = "linux")]
    {
        let mut cores = rustix::thread::CpuSet::new();
        cores.set(rustix::thread::sched_getcpu());
        let _ = rustix::thread::sched_setaffinity(None, &cores);
    }
}
