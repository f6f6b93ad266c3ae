//! Vitest, whose report has the shape of Jest's.

use super::project::{Project, helper};
use super::runner::{AttemptRequest, Framework, descriptor};
use super::suite::StepRequest;
use super::tools::{Tool, VITEST};
use crate::model::{Company, TestId};
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::incident::Suspects;
use crate::runner::interface::Launch;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles};
use crate::sandbox::{Job, JobPaths};
use std::path::Path;

pub const DESCRIPTOR: Descriptor = descriptor::<Vitest>();

const REPORTER: Helper = Helper { file_name: "vitest.mjs", source: include_str!("../helpers/vitest.mjs") };
const OWN_REPORTERS: Helper =
    Helper { file_name: "vitest_reporters.mjs", source: include_str!("../helpers/vitest_reporters.mjs") };
const GLOB_SYNTAX: [char; 5] = ['*', '?', '[', '(', '{'];

pub(super) const HELPERS: &[Helper] = &[REPORTER, OWN_REPORTERS];

struct Vitest;

impl Framework for Vitest {
    const TOOL: &Tool = &VITEST;
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Seeded;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);
    const LISTS_FILES: Option<&[&str]> = Some(&["--filesOnly"]);

    fn command(project: &Project, tests_before: &[TestId]) -> Vec<String> {
        let mut command = project.command_for(project.file_filter());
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
        with_report(&project.helpers, job, paths, attempt.suspects)
    }
}

pub(super) fn in_suite(step: &mut StepRequest) -> Launch {
    if !step.filter.admits_everything() {
        step.replace("--passWithNoTests --pass-with-no-tests", "--passWithNoTests");
    }
    with_report(step.helpers, Job::default(), step.paths, Suspects::Suite)
}

fn with_report(helpers: &Path, job: Job, paths: &JobPaths, suspects: Suspects) -> Launch {
    let report = paths.reports.join("report.json");
    let job = job
        .args(["--bail=0", "--reporter=default"])
        .args([format!("--reporter={}", helper(helpers, REPORTER.file_name))])
        // Ours comes first, because it adds to what the JSON reporter writes.
        .args(["--reporter=json"])
        .args([format!("--outputFile.json={}", report.display())]);
    ReportFiles::from_report(paths, &report, ANY_FORMAT).with_unhandled_errors(suspects).launch(job)
}
