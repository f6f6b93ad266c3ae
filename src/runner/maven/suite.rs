//! A whole Maven build, or the part of it that was asked for.

use super::console::Console;
use super::exclusions::Exclusions;
use super::reading::Mark;
use super::reports::BuildReading;
use crate::runner::jvm::names;
use crate::runner::jvm::suite::{self, Part};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};
use std::fs::File;
use std::sync::Arc;

/// A failed test must not keep other tests, modules or checks from running.
const KEEP_GOING: [&str; 3] =
    ["--fail-at-end", "-Dsurefire.skipAfterFailureCount=0", "-Dfailsafe.skipAfterFailureCount=0"];
/// A part of the tests may leave a module with none, and cannot reach the coverage that is asked of them all.
const ALLOW_A_PART: [&str; 2] = ["-DfailIfNoTests=false", "-Djacoco.haltOnFailure=false"];

/// `job` is the build, in the reactor's folder. Gives `None` if no class of it was asked for.
pub fn step(job: Job, paths: &JobPaths, request: &SuiteRequest) -> Result<Option<SuiteStep>> {
    let reactor = job.folder.clone();
    let names = Arc::new(names::read(&paths.root, &reactor));
    let mark = Mark::new();
    let mut job = mark.apply(job).args(KEEP_GOING);
    if !request.is_everything() {
        let part = Part::new(names.classes().all(), request);
        if part.is_empty() {
            return Ok(None);
        }
        let exclusions = Exclusions { root: &paths.root, part };
        job = job.args(exclusions.options(&paths.reports)?).args(ALLOW_A_PART);
    }

    let clock = File::create(paths.reports.join("started")).and_then(|file| file.metadata()?.modified());
    let started_at = clock.context("cannot write to the folder for reports")?;
    let reading = BuildReading {
        root: paths.root.clone(),
        reactor,
        mark,
        names: Arc::clone(&names),
        started_at,
        console: Console::default(),
    };

    Ok(Some(SuiteStep { job, reading: Box::new(reading), identify: suite::identify(names, request) }))
}
