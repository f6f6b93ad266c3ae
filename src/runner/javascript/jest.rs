//! Jest.

use super::project::{Project, SuiteFiles};
use super::runner::{AttemptRequest, Framework, descriptor};
use super::tools::{JEST, Tool};
use crate::model::TestId;
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::incident::Suspects;
use crate::runner::interface::Launch;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;

pub const DESCRIPTOR: Descriptor = descriptor::<Jest>();

const REPORTER: Helper = Helper { file_name: "jest.cjs", source: include_str!("../helpers/jest.cjs") };

struct Jest;

impl Framework for Jest {
    const NAME: &str = "jest";
    const TOOL: &Tool = &JEST;
    const HELPERS: &[Helper<'static>] = &[REPORTER];
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Seeded;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(i32::MAX as u32);

    fn command(project: &Project, tests_before: &[TestId]) -> Vec<String> {
        let mut command = project.command(&[]);
        command.push("--runInBand".into());
        if let Some(titles) = project.title_filter(tests_before) {
            command.push(format!("--testNamePattern=^{titles}$"));
        }
        if let Some(file) = project.file_filter() {
            command.extend(["--runTestsByPath".into(), file]);
        }
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Launch {
        let mut job = project.job(paths, Self::command(project, attempt.tests_before));
        // The cache holds compiled sources and no results, so it can be kept from one attempt to the next.
        job = job.args(["--coverage=false".into(), format!("--cacheDirectory={}", paths.cache.display())]);
        if let Some(seed) = attempt.shuffle_seed {
            job = job.args(["--randomize".into(), format!("--seed={seed}")]);
        }
        with_report(project, job, paths, attempt.suspects)
    }

    fn suite(project: &Project, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        let job = project.job(paths, project.command(&[])).args(["--passWithNoTests"]);
        let job = match project.suite_files(request) {
            None => return Ok(Vec::new()),
            Some(SuiteFiles::All) => job,
            Some(SuiteFiles::Only(files)) => job.args(["--runTestsByPath"]).args(files),
        };
        Ok(vec![project.suite_step(with_report(project, job, paths, Suspects::Suite), request)])
    }

    fn suite_command(project: &Project) -> Vec<String> {
        project.command(&[])
    }
}

fn with_report(project: &Project, job: Job, paths: &JobPaths, suspects: Suspects) -> Launch {
    let report = paths.reports.join("report.json");
    let job = job
        .args(["--json", "--watchman=false", "--bail=0", "--reporters=default"])
        // Forcing an exit hides a late error, so it is done only where the project does it too.
        .args(project.script.switch(&["--forceExit", "--force-exit"]))
        .args([format!("--reporters={}", project.helper(REPORTER.file_name))])
        .args([format!("--outputFile={}", report.display())]);
    ReportFiles::from_report(paths, &report, ANY_FORMAT).with_unhandled_errors(suspects).launch(job)
}
