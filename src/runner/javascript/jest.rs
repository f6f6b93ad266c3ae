//! Jest.

use super::attempt_file::AttemptFile;
use super::project::{Project, helper};
use super::runner::{AttemptRequest, Framework, WarmAttempts, descriptor};
use super::script::{Invocation, program_name};
use super::suite::StepRequest;
use super::tools::{JEST, Tool};
use crate::model::Conditions;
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

pub const DESCRIPTOR: Descriptor = descriptor::<Jest>();

const REPORTER: Helper = Helper { file_name: "jest.cjs", source: include_str!("../helpers/jest.cjs") };
const OWN_REPORTERS: Helper =
    Helper { file_name: "jest_reporters.cjs", source: include_str!("../helpers/jest_reporters.cjs") };
const FILTER: Helper = Helper { file_name: "jest_filter.cjs", source: include_str!("../helpers/jest_filter.cjs") };
const OLDER: Helper = Helper { file_name: "jest_older.cjs", source: include_str!("../helpers/jest_older.cjs") };
const WARM: Helper = Helper { file_name: "jest_warm.cjs", source: include_str!("../helpers/jest_warm.cjs") };
const SHARED_STATE: Helper =
    Helper { file_name: "shared_state.cjs", source: include_str!("../helpers/shared_state.cjs") };
const CIRCUS: Helper = Helper { file_name: "jest_circus.cjs", source: include_str!("../helpers/jest_circus.cjs") };
const CONDITIONS: Helper =
    Helper { file_name: "jest_conditions.cjs", source: include_str!("../helpers/jest_conditions.cjs") };

pub(super) const HELPERS: &[Helper] = &[REPORTER, OWN_REPORTERS, FILTER, OLDER, WARM, SHARED_STATE, CIRCUS, CONDITIONS];

/// Earlier versions do not say when a test starts, and most of them cannot shuffle. Our helper does both for them.
const FIRST_TO_REPORT_STARTS: &[u32] = &[29, 6];

struct Jest;

impl Framework for Jest {
    const TOOL: &Tool = &JEST;
    const VERSIONS: version::Tool = version::Tool { name: "Jest", oldest: &[27], newest: &[30] };
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Exact;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(i32::MAX as u32);
    const LISTS_FILES: Option<&[&str]> = Some(&["--listTests", "--watchman=false", "--watchAll=false"]);
    const WARM_ATTEMPTS: Option<WarmAttempts> = Some(WarmAttempts::InOwnProcess);

    fn command(project: &Project, conditions: &Conditions) -> Vec<String> {
        let mut command = project.command();
        command.push("--runInBand".into());
        command.extend(name_pattern(project, conditions).map(|pattern| format!("--testNamePattern={pattern}")));
        if let Some(file) = project.file_filter() {
            command.extend(["--runTestsByPath".into(), file]);
        }
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Result<Launch> {
        let mut job = project.job(paths, Self::command(project, attempt.conditions));
        // The cache holds compiled sources and no results, so it can be kept from one attempt to the next.
        job = job.args(["--coverage=false".into(), format!("--cacheDirectory={}", paths.cache.display())]);
        let pattern = name_pattern(project, attempt.conditions);
        job = AttemptFile::new(project, paths, attempt, pattern).hand_to(job, paths)?;
        if project.is_before(FIRST_TO_REPORT_STARTS) {
            job = job.env("FLAKELAB_JEST_IS_OLD", "1");
        } else if let Some(seed) = attempt.shuffle_seed {
            job = job.args(["--randomize".into(), format!("--seed={seed}")]);
        }
        Ok(with_report(&project.helpers, job, paths, attempt.suspects))
    }

    /// Jest 27 starts a concurrent test where it is defined, whatever the filter says.
    fn may_have_concurrent_tests(project: &Project) -> bool {
        !project.is_before(&[28]) && project.target.source().contains(".concurrent")
    }
}

fn name_pattern(project: &Project, conditions: &Conditions) -> Option<String> {
    project.title_filter(conditions.other_tests()).map(|titles| format!("^{titles}$"))
}

pub(super) fn in_suite(step: &mut StepRequest) -> Launch {
    let mut job = Job::default();
    if is_front_end(step.invocation) {
        job = job.env("FLAKELAB_CONFIG_IS_HIDDEN", "1");
    }
    if !step.filter.admits_everything() {
        if let Some(own) = step.invocation.arguments.iter().find(|argument| argument.is_one_of("--filter")) {
            job = job.env("FLAKELAB_OWN_FILTER", own.value());
        }
        step.replace("--filter", &format!("--filter={}", helper(step.helpers, FILTER.file_name)));
        step.replace("--passWithNoTests", "--passWithNoTests");
    }
    if step.filter.is_part {
        step.replace("--coverageThreshold --coverage-threshold", "--coverageThreshold={}");
    }
    with_report(step.helpers, job, step.paths, Suspects::Suite)
}

/// Such a program makes up Jest's config by itself, where our helper cannot read it.
fn is_front_end(invocation: &Invocation) -> bool {
    invocation.tool == &JEST && program_name(&invocation.program[0]) != JEST.program
}

/// Says which reporters cannot be kept. The config of `react-scripts` can name none.
pub(super) fn note_on_reporters(invocation: &Invocation) -> Option<String> {
    let program = program_name(&invocation.program[0]);
    (is_front_end(invocation) && program != "react-scripts")
        .then(|| format!("any reporters that {program} adds to Jest's config did not run."))
}

fn with_report(helpers: &Path, job: Job, paths: &JobPaths, suspects: Suspects) -> Launch {
    let report = paths.reports.join("report.json");
    let job = job
        .args(["--json", "--watchman=false", "--watchAll=false", "--bail=0", "--reporters=default"])
        .args([format!("--reporters={}", helper(helpers, REPORTER.file_name))])
        .args([format!("--outputFile={}", report.display())]);
    ReportFiles::from_report(paths, &report, ANY_FORMAT).with_unhandled_errors(suspects).launch(job)
}
