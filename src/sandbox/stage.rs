//! A helper process that starts an attempt's neighbours inside its sandbox, and then becomes the attempt. The
//! neighbours are other jobs and busy loops, and they die with the attempt.

use super::job::Job;
use crate::platform::processes;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::Duration;
use std::{env, fs, hint, thread};

/// The command-line argument that makes this program the stage. The path of its instructions follows.
pub const ARGUMENT: &str = "__stage";

/// The text in a runner's journal that says that a test has ended.
const TEST_ENDED: &str = r#""event":"end""#;

const JOURNAL_POLL_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stage {
    /// Folders to make before anything runs.
    pub folders: Vec<PathBuf>,
    /// Jobs that run to their end before the attempt starts.
    pub before: Vec<Job>,
    /// Jobs that run at the same time as the attempt.
    pub beside: Vec<Job>,
    /// The number of busy loops that share one core with the attempt.
    pub load: u32,
    /// The runner's journal, if it keeps one. The loops then spin only from its first record, so that they starve the
    /// tests rather than the runner's start-up.
    pub cue: Option<PathBuf>,
    /// Only one test runs, so the loops can stop once the journal shows its end.
    pub has_one_test: bool,
}

#[derive(Serialize, Deserialize)]
struct Instructions {
    stage: Stage,
    attempt: Job,
}

impl Stage {
    /// A job that sets this stage and then runs `job`. The instructions for that are written to `file`.
    pub fn around(&self, job: Job, file: PathBuf) -> Result<Job> {
        let argv = [env::current_exe()?, ARGUMENT.into(), file.clone()];
        let mut staged = Job::new(argv.iter().map(|word| word.to_string_lossy()), &job.folder);
        staged.collect = job.collect.clone();
        fs::write(&file, serde_json::to_vec(&Instructions { stage: self.clone(), attempt: job })?)?;
        Ok(staged)
    }

    fn set(&self) -> Result<()> {
        for folder in &self.folders {
            fs::create_dir_all(folder)?;
        }
        for job in &self.before {
            silent_command(job)?.status()?;
        }
        for job in &self.beside {
            silent_command(job)?.spawn()?;
        }
        if self.load > 0 {
            processes::keep_to_one_core();
        }
        for _ in 0..self.load {
            // SAFETY: this process has one thread.
            if unsafe { libc::fork() } == 0 {
                spin(self.cue.as_deref(), self.has_one_test);
                process::exit(0);
            }
        }
        Ok(())
    }
}

/// Returns only if the attempt could not be started.
pub fn main(args: &[OsString]) -> Result<()> {
    let file = args.first().context("no stage was named")?;
    let instructions: Instructions = serde_json::from_slice(&fs::read(file)?)?;
    instructions.stage.set()?;
    Err(instructions.attempt.command()?.exec().into())
}

fn silent_command(job: &Job) -> Result<Command> {
    let mut command = job.command()?;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}

/// Keeps a core busy for as long as tests may be running.
fn spin(journal: Option<&Path>, has_one_test: bool) {
    while journal.is_some_and(|journal| !journal.exists()) {
        thread::sleep(JOURNAL_POLL_INTERVAL);
    }
    let shows_an_end = |journal: &Path| fs::read_to_string(journal).is_ok_and(|records| records.contains(TEST_ENDED));
    while !(has_one_test && journal.is_some_and(shows_an_end)) {
        hint::spin_loop();
    }
}
