//! Vitest, whose report has the shape of Jest's.

use super::project::{Project, SuiteFiles};
use super::runner::{AttemptRequest, Framework, descriptor};
use super::tools::{Tool, VITEST};
use crate::model::{Company, TestId};
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::incident::Suspects;
use crate::runner::interface::Launch;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;

pub const DESCRIPTOR: Descriptor = descriptor::<Vitest>();

const REPORTER: Helper = Helper { file_name: "vitest.mjs", source: include_str!("../helpers/vitest.mjs") };
const GLOB_SYNTAX: [char; 5] = ['*', '?', '[', '(', '{'];

struct Vitest;

impl Framework for Vitest {
    const NAME: &str = "vitest";
    const TOOL: &Tool = &VITEST;
    const HELPERS: &[Helper<'static>] = &[REPORTER];
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Seeded;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);

    fn command(project: &Project, tests_before: &[TestId]) -> Vec<String> {
        let mut command = project.command(&["run"]);
        command.extend(project.file_filter());
        if let Some(titles) = project.title_filter(tests_before) {
            // Vitest 1 and 2 put a space before the first title.
            command.push(format!("--testNamePattern=^ ?{titles}$"));
        }
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Launch {
        let mut job = project.job(paths, Self::command(project, attempt.tests_before));
        job = job.args(["--retry=0", "--coverage.enabled=false"]);
        // Vitest takes the file as a substring, which files of the same name in deeper folders would match too.
        if let Some(file) = project.file_filter().filter(|file| !file.contains(GLOB_SYNTAX)) {
            job = job.args([format!("--exclude=*/**/{file}")]);
        }
        if let Some(seed) = attempt.shuffle_seed {
            job = job.args(["--sequence.shuffle.tests".into(), format!("--sequence.seed={seed}")]);
        }
        if project.target.company == Company::Alone {
            job = job.env("FLAKELAB_STARTS_ON_LOAD", "1");
        }
        with_report(project, job, paths, attempt.suspects)
    }

    fn suite(project: &Project, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        let files = match project.suite_files(request) {
            None => return Ok(Vec::new()),
            Some(SuiteFiles::All) => Vec::new(),
            Some(SuiteFiles::Only(files)) => files,
        };
        let job = project.job(paths, project.command(&["run"])).args(files).args(["--passWithNoTests"]);
        Ok(vec![project.suite_step(with_report(project, job, paths, Suspects::Suite), request)])
    }
}

fn with_report(project: &Project, job: Job, paths: &JobPaths, suspects: Suspects) -> Launch {
    let report = paths.reports.join("report.json");
    let job = job
        .args(["--bail=0", "--reporter=default", "--reporter=json"])
        .args(project.script.switch(&["--dangerouslyIgnoreUnhandledErrors"]))
        .args([format!("--reporter={}", project.helper(REPORTER.file_name))])
        .args([format!("--outputFile.json={}", report.display())]);
    ReportFiles::from_report(paths, &report, ANY_FORMAT).with_unhandled_errors(suspects).launch(job)
}
