//! Runs the steps of a build in the real working tree, where the tools' caches are.

use crate::model::encoding;
use crate::report::failure;
use crate::sandbox::{Ending, HostShell, Job, JobResult, Limits};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

pub struct Builder<'a> {
    pub shell: &'a mut HostShell,
    pub limits: Limits<'a>,
    /// A folder for binaries and helpers, which every sandbox can read.
    pub scratch: &'a Path,
}

/// A script of ours that is compiled into the program and runs inside a runner.
#[derive(Clone, Copy)]
pub struct Helper<'a> {
    pub file_name: &'a str,
    pub source: &'a str,
}

/// The error of a build step that did not succeed.
#[derive(Debug)]
pub struct BuildFailure {
    /// What went wrong, in one line.
    pub reason: String,
    /// All that the step printed.
    pub output: String,
}

impl fmt::Display for BuildFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.reason)
    }
}

impl std::error::Error for BuildFailure {}

impl Builder<'_> {
    /// Runs one step. The error is a [`BuildFailure`].
    pub(super) fn run(&mut self, job: &Job) -> Result<()> {
        Ok(check(self.shell.run(job, self.limits, &mut ()))?)
    }

    /// Runs one step, and returns the whole of its output.
    pub(super) fn output_of(&mut self, job: &Job) -> Result<String> {
        let mut output = Vec::new();
        check(self.shell.run(job, self.limits, &mut output))?;
        Ok(encoding::decode(&output).into_owned())
    }

    /// Writes helpers where every sandbox can read them, and returns their folder.
    pub(super) fn install(&self, helpers: &[Helper]) -> Result<PathBuf> {
        let folder = self.scratch.join("helpers");
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        for helper in helpers {
            let path = folder.join(helper.file_name);
            fs::write(&path, helper.source).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(folder)
    }
}

fn check(result: JobResult) -> Result<(), BuildFailure> {
    if result.succeeded() {
        return Ok(());
    }
    let reason = match &result.ending {
        Ending::Broken(reason) => reason.clone(),
        Ending::TimedOut(limit) => format!("the build took more than {} s. Raise --build-timeout", limit.as_secs()),
        _ => format!("the build failed: {}", failure::complaint(&result.output)),
    };
    Err(BuildFailure { reason, output: result.output })
}
