//! Mocha.

use super::detection;
use super::options::Argument;
use super::project::{Project, helper};
use super::runner::{AttemptRequest, Framework, descriptor};
use super::suite::StepRequest;
use super::tools::{MOCHA, Tool};
use crate::model::TestId;
use crate::report::journal;
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::incident::Suspects;
use crate::runner::interface::Launch;
use crate::runner::report_files::ReportFiles;
use crate::runner::version;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

pub const DESCRIPTOR: Descriptor = descriptor::<Mocha>();

const REPORTER: Helper = Helper { file_name: "mocha.cjs", source: include_str!("../helpers/mocha.cjs") };
const OWN_REPORTERS: Helper =
    Helper { file_name: "mocha_reporter.cjs", source: include_str!("../helpers/mocha_reporter.cjs") };

pub(super) const HELPERS: &[Helper] = &[REPORTER, OWN_REPORTERS];

struct Mocha;

impl Framework for Mocha {
    const TOOL: &Tool = &MOCHA;
    const VERSIONS: version::Tool = version::Tool { name: "Mocha", oldest: &[8], newest: &[12] };
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Seeded;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);

    fn command(project: &Project, tests_before: &[TestId]) -> Vec<String> {
        let mut files = project.target.other_file_arguments(tests_before, project.folder());
        match project.file_filter() {
            Some(file) => files.push(file),
            None => files.extend(project.script_files()),
        }
        let mut command = project.command_for(files);
        if let Some(titles) = project.title_filter(tests_before) {
            command.push(format!("--grep=^{titles}$"));
        }
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Result<Launch> {
        let mut job =
            project.job(paths, Self::command(project, attempt.tests_before)).args(["--retries=0", "--no-parallel"]);
        // Mocha cannot shuffle, so our helper does.
        if let Some(seed) = attempt.shuffle_seed {
            job = job.env("FLAKELAB_SEED", seed.to_string());
        }
        Ok(with_report(&project.helpers, job, paths, attempt.suspects))
    }

    /// Mocha loads all of a project's files into one process.
    fn neighbours(project: &Project, known: &[TestId]) -> Vec<TestId> {
        let mut files: BTreeSet<&str> = known.iter().map(TestId::path).collect();
        files.retain(|file| is_mocha_file(project, file));
        known.iter().filter(|test| files.contains(test.path())).cloned().collect()
    }
}

fn is_mocha_file(project: &Project, file: &str) -> bool {
    Path::new(file).starts_with(project.folder())
        && DESCRIPTOR.has_ending_of(file)
        && detection::tool_of(&project.target.for_file(file)) == Some(&MOCHA)
}

pub(super) fn in_suite(step: &mut StepRequest) -> Launch {
    if !step.filter.admits_everything() {
        // Our helper drops tests in Mocha's own process, and cannot reach its workers.
        step.replace("--parallel -p --no-parallel", "--no-parallel");
    }
    // The project's own reporter needs these.
    let is_for_reporter = |argument: &&Argument| argument.is_one_of("--reporter-option --reporter-options -O");
    step.invocation.arguments.extend(step.script_arguments.iter().filter(is_for_reporter).cloned());
    with_report(step.helpers, Job::default(), step.paths, Suspects::Suite)
}

fn with_report(helpers: &Path, job: Job, paths: &JobPaths, suspects: Suspects) -> Launch {
    let report = paths.reports.join("report");
    let job = job
        .args(["--no-bail", "--no-watch"])
        .args([format!("--reporter={}", helper(helpers, REPORTER.file_name))])
        .env("FLAKELAB_REPORT", &report);
    ReportFiles::from_report(paths, &report, journal::read).with_unhandled_errors(suspects).launch(job)
}
