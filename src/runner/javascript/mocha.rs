//! Mocha.

use super::detection;
use super::project::{Project, SuiteFiles};
use super::runner::{AttemptRequest, Framework, descriptor};
use super::tools::{MOCHA, Tool};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::incident::Suspects;
use crate::runner::interface::Launch;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::collections::BTreeSet;
use std::path::Path;

pub const DESCRIPTOR: Descriptor = descriptor::<Mocha>();

const HOOKS: Helper = Helper { file_name: "mocha.cjs", source: include_str!("../helpers/mocha.cjs") };

struct Mocha;

impl Framework for Mocha {
    const NAME: &str = "mocha";
    const TOOL: &Tool = &MOCHA;
    const HELPERS: &[Helper<'static>] = &[HOOKS];
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Seeded;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);

    fn command(project: &Project, tests_before: &[TestId]) -> Vec<String> {
        let mut command = project.command(&[]);
        command.extend(project.target.other_file_arguments(tests_before, &project.folder));
        match project.file_filter() {
            Some(file) => command.push(file),
            None => command.extend(project.script_files()),
        }
        if let Some(titles) = project.title_filter(tests_before) {
            command.push(format!("--grep=^{titles}$"));
        }
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Launch {
        let mut job = project.job(paths, Self::command(project, attempt.tests_before)).args(["--retries=0"]);
        // Mocha cannot shuffle, so our helper does.
        if let Some(seed) = attempt.shuffle_seed {
            job = job.env("FLAKELAB_SEED", seed.to_string());
        }
        with_report(project, job, paths, attempt.suspects)
    }

    fn suite(project: &Project, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        let files = match project.suite_files(request) {
            None => return Ok(Vec::new()),
            Some(SuiteFiles::All) => project.script_files(),
            Some(SuiteFiles::Only(files)) => files,
        };
        let job = project.job(paths, project.command(&[])).args(files);
        Ok(vec![project.suite_step(with_report(project, job, paths, Suspects::Suite), request)])
    }

    /// The report joins the outer titles with spaces, so ours are put in their place where they read the same.
    fn name_of(project: &Project, case: &Case) -> String {
        let own_outer = project.target.test.name().rsplit_once("::").map_or("", |(outer, _title)| outer);
        match &case.names[..] {
            [outer, title] if *outer == own_outer.replace("::", " ") => format!("{own_outer}::{title}"),
            titles => titles.join("::"),
        }
    }

    /// Mocha loads all of a project's files into one process.
    fn neighbours(project: &Project, known: &[TestId]) -> Vec<TestId> {
        let mut files: BTreeSet<&str> = known.iter().map(TestId::path).collect();
        files.retain(|file| is_mocha_file(project, file));
        known.iter().filter(|test| files.contains(test.path())).cloned().collect()
    }
}

fn is_mocha_file(project: &Project, file: &str) -> bool {
    Path::new(file).starts_with(&project.folder)
        && DESCRIPTOR.has_ending_of(file)
        && detection::tool_of(&project.target.for_file(file)) == Some(&MOCHA)
}

fn with_report(project: &Project, job: Job, paths: &JobPaths, suspects: Suspects) -> Launch {
    let report = paths.reports.join("report.json");
    let job = job
        .args(["--no-bail", "--no-parallel", "--no-watch", "--reporter=json"])
        // Forcing an exit hides a late error, so it is done only where the project does it too.
        .args(project.script.switch(&["--exit"]))
        .args([format!("--reporter-option=output={}", report.display())])
        .args([format!("--require={}", project.helper(HOOKS.file_name))]);
    ReportFiles::from_report(paths, &report, ANY_FORMAT).with_unhandled_errors(suspects).launch(job)
}
