//! Vitest, whose report has the shape of Jest's.

use super::attempt_file::AttemptFile;
use super::project::{Project, helper};
use super::runner::{AttemptRequest, Framework, WarmAttempts, descriptor};
use super::suite::StepRequest;
use super::tools::{Tool, VITEST};
use crate::model::{Company, TestId};
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::incident::Suspects;
use crate::runner::interface::Launch;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles};
use crate::runner::version;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::path::Path;

pub const DESCRIPTOR: Descriptor = Descriptor { litter: &[".vitest-secret-token"], ..descriptor::<Vitest>() };

const REPORTER: Helper = Helper { file_name: "vitest.mjs", source: include_str!("../helpers/vitest.mjs") };
const OWN_REPORTERS: Helper =
    Helper { file_name: "vitest_reporters.mjs", source: include_str!("../helpers/vitest_reporters.mjs") };
const ATTEMPT: Helper =
    Helper { file_name: "vitest_attempt.mjs", source: include_str!("../helpers/vitest_attempt.mjs") };
const WARM: Helper = Helper { file_name: "vitest_warm.mjs", source: include_str!("../helpers/vitest_warm.mjs") };

pub(super) const HELPERS: &[Helper] = &[REPORTER, OWN_REPORTERS, ATTEMPT, WARM];

struct Vitest;

impl Framework for Vitest {
    const TOOL: &Tool = &VITEST;
    const VERSIONS: version::Tool = version::Tool { name: "Vitest", oldest: &[0, 28], newest: &[5] };
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Seeded;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);
    const LISTS_FILES: Option<&[&str]> = Some(&["--filesOnly"]);
    const WARM_ATTEMPTS: Option<WarmAttempts> = Some(WarmAttempts::InNewWorkers);

    fn command(project: &Project, tests_before: &[TestId]) -> Vec<String> {
        let mut command = project.command_for(project.file_filter());
        command.extend(name_pattern(project, tests_before).map(|pattern| format!("--testNamePattern={pattern}")));
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Result<Launch> {
        let mut job = project.job(paths, Self::command(project, attempt.tests_before));
        job = job.args(["--no-coverage"]);
        // From version 22, Node keeps compiled modules in this folder. Vite would otherwise choose the temp folder.
        job = job.env("NODE_COMPILE_CACHE", paths.cache.join("compiled"));
        let pattern = name_pattern(project, attempt.tests_before);
        job = AttemptFile::new(project, paths, attempt, pattern).hand_to(job, paths)?;
        if project.target.company == Company::Alone {
            job = job.env("FLAKELAB_STARTS_ON_LOAD", "1");
        }
        Ok(with_report(&project.helpers, job, paths, attempt.suspects))
    }
}

/// Vitest 2 and earlier put a space before the first title.
fn name_pattern(project: &Project, tests_before: &[TestId]) -> Option<String> {
    project.title_filter(tests_before).map(|titles| format!("^ ?{titles}$"))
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
        .args(["--reporter=default"])
        .args([format!("--reporter={}", helper(helpers, REPORTER.file_name))])
        // Ours comes first, because it adds to what the JSON reporter writes.
        .args(["--reporter=json"])
        .args([format!("--outputFile.json={}", report.display())]);
    ReportFiles::from_report(paths, &report, ANY_FORMAT).with_unhandled_errors(suspects).launch(job)
}
