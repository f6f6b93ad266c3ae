//! Mocha.

use super::attempt_file::AttemptFile;
use super::choice;
use super::conditions::other_files;
use super::options::Argument;
use super::project::{Project, helper};
use super::runner::{AttemptRequest, Framework, descriptor};
use super::suite::StepRequest;
use super::tools::{MOCHA, Tool};
use crate::model::Conditions;
use crate::model::conditions::Loading;
use crate::report::journal;
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::files::file_argument;
use crate::runner::incident::Suspects;
use crate::runner::interface::Launch;
use crate::runner::report_files::ReportFiles;
use crate::runner::version;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = descriptor::<Mocha>();

const REPORTER: Helper = Helper { file_name: "mocha.cjs", source: include_str!("../helpers/mocha.cjs") };
const OWN_REPORTERS: Helper =
    Helper { file_name: "mocha_reporter.cjs", source: include_str!("../helpers/mocha_reporter.cjs") };
const CONDITIONS: Helper =
    Helper { file_name: "mocha_conditions.cjs", source: include_str!("../helpers/mocha_conditions.cjs") };

pub(super) const HELPERS: &[Helper] = &[REPORTER, OWN_REPORTERS, CONDITIONS];

struct Mocha;

impl Framework for Mocha {
    const TOOL: &Tool = &MOCHA;
    const VERSIONS: version::Tool = version::Tool { name: "Mocha", oldest: &[8], newest: &[12] };
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Exact;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);
    const RUNS_INNER_GROUPS_LAST: bool = true;

    fn command(project: &Project, conditions: &Conditions) -> Vec<String> {
        let is_in_suite_order = conditions.has::<Loading>();
        command_for(project, conditions, files_of(project, conditions, is_in_suite_order))
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Result<Launch> {
        // Our helper orders the tests however their files were loaded. A stored shuffle depends on the files' order.
        let mut arguments = files_of(project, attempt.conditions, attempt.shuffle_seed.is_none());
        if attempt.for_helper.is_some() {
            arguments.insert(0, format!("--require={}", helper(&project.helpers, CONDITIONS.file_name)));
        }
        let command = command_for(project, attempt.conditions, arguments);
        let mut job = project.job(paths, command).args(["--retries=0", "--no-parallel"]);
        job = AttemptFile::hand_over_if_needed(project, paths, attempt, job)?;
        // Mocha cannot shuffle, so our helper does.
        if let Some(seed) = attempt.shuffle_seed {
            job = job.env("FLAKELAB_SEED", seed.to_string());
        }
        Ok(with_report(&project.helpers, job, paths, attempt.suspects))
    }

    fn shares_process_between_files(_: &Project) -> bool {
        true
    }
}

fn command_for(project: &Project, conditions: &Conditions, first_arguments: Vec<String>) -> Vec<String> {
    let mut command = project.command_for(first_arguments);
    command.extend(project.title_filter(conditions.other_tests()).map(|titles| format!("--grep=^{titles}$")));
    command
}

/// The files to load. The test's own comes last, unless they are to load as they do in the suite: by the script's
/// patterns, and then by their paths.
fn files_of(project: &Project, conditions: &Conditions, is_in_suite_order: bool) -> Vec<String> {
    let patterns = project.script_files();
    let Some(own_file) = project.file_filter() else { return patterns };
    let others = other_files(project, conditions).into_iter().map(|file| file_argument(file, project.folder()));
    let mut files: Vec<String> = others.chain([own_file]).collect();
    if is_in_suite_order && files.len() > 1 {
        files.sort_by_cached_key(|file| {
            let pattern = patterns.iter().position(|pattern| choice::names_file(&MOCHA, pattern, file));
            (pattern, PathBuf::from(file))
        });
    }
    files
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
