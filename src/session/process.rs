//! The one place where a test's process is started.

use crate::model::Tally;
use crate::report::Report;
use crate::runner::{Launch, Reading};
use crate::sandbox::{JobResult, Limits, Observer, Sandbox, WarmProcess};
use anyhow::Result;
use std::time::{Duration, Instant};

const SHOW_EVERY: Duration = Duration::from_millis(100);

/// How a test process ended, and what its runner reported.
pub struct ProcessResult {
    pub job: JobResult,
    pub report: Report,
}

/// Runs a test process to its end: as a fork of `parent` if there is one, and otherwise as a new process.
/// `show` is given the counts of the tests that have ended so far.
pub fn run(
    sandbox: &mut Sandbox,
    parent: Option<&mut WarmProcess>,
    launch: Launch,
    limits: Limits,
    show: Option<&mut dyn FnMut(Tally)>,
) -> Result<ProcessResult> {
    let Launch { job, mut reading, .. } = launch;
    let mut observer = LiveCounts { reading: &mut *reading, show, last_shown: Instant::now() };
    let result = match parent {
        Some(parent) => parent.attempt(sandbox, limits, &mut observer)?,
        None => {
            sandbox.begin(job)?;
            sandbox.finish(limits, &mut observer)
        }
    };
    Ok(ProcessResult { report: reading.report(&result), job: result })
}

/// Passes a process's output on to its runner's reading, and shows the counts now and then.
struct LiveCounts<'reading, 'show> {
    reading: &'reading mut dyn Reading,
    show: Option<&'show mut dyn FnMut(Tally)>,
    last_shown: Instant,
}

impl Observer for LiveCounts<'_, '_> {
    fn output(&mut self, bytes: &[u8]) {
        self.reading.output(bytes);
    }

    fn progress(&mut self) -> u64 {
        if let Some(show) = &mut self.show
            && self.last_shown.elapsed() >= SHOW_EVERY
        {
            show(self.reading.so_far());
            self.last_shown = Instant::now();
        }
        self.reading.progress()
    }
}
