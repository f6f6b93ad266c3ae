//! Vitest, whose report has the shape of Jest's.

use super::attempt_file::AttemptFile;
use super::conditions::other_files;
use super::project::{Project, helper};
use super::runner::{AttemptRequest, Framework, WarmAttempts, descriptor};
use super::suite::StepRequest;
use super::tools::{Tool, VITEST};
use crate::model::{Company, Conditions};
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::files::file_argument;
use crate::runner::incident::Suspects;
use crate::runner::interface::Launch;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles};
use crate::runner::version;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

pub const DESCRIPTOR: Descriptor = Descriptor { litter: &[".vitest-secret-token"], ..descriptor::<Vitest>() };

const REPORTER: Helper = Helper { file_name: "vitest.mjs", source: include_str!("../helpers/vitest.mjs") };
const OWN_REPORTERS: Helper =
    Helper { file_name: "vitest_reporters.mjs", source: include_str!("../helpers/vitest_reporters.mjs") };
const ATTEMPT: Helper =
    Helper { file_name: "vitest_attempt.mjs", source: include_str!("../helpers/vitest_attempt.mjs") };
const WARM: Helper = Helper { file_name: "vitest_warm.mjs", source: include_str!("../helpers/vitest_warm.mjs") };
const SETUP: Helper = Helper { file_name: "vitest_setup.cjs", source: include_str!("../helpers/vitest_setup.cjs") };
const CONDITIONS: Helper =
    Helper { file_name: "vitest_conditions.cjs", source: include_str!("../helpers/vitest_conditions.cjs") };

pub(super) const HELPERS: &[Helper] = &[REPORTER, OWN_REPORTERS, ATTEMPT, WARM, SETUP, CONDITIONS];

/// How a command line or a config turns isolation off, for all pools or for one.
static NO_ISOLATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"--no-isolate\b|\bisolate["']?\s*[:= ]\s*false"#).expect("a valid pattern"));

struct Vitest;

impl Framework for Vitest {
    const TOOL: &Tool = &VITEST;
    const VERSIONS: version::Tool = version::Tool { name: "Vitest", oldest: &[0, 28], newest: &[5] };
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Exact;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);
    const LISTS_FILES: Option<&[&str]> = Some(&["--filesOnly"]);
    const WARM_ATTEMPTS: Option<WarmAttempts> = Some(WarmAttempts::InNewWorkers);

    fn command(project: &Project, conditions: &Conditions) -> Vec<String> {
        let mut others = other_files(project, conditions);
        if !others.is_empty() && !Self::shares_process_between_files(project) {
            others.clear();
        }
        let others = others.into_iter().map(|file| file_argument(file, project.folder()));
        let mut command = project.command_for(others.chain(project.file_filter()));
        command.extend(name_pattern(project, conditions).map(|pattern| format!("--testNamePattern={pattern}")));
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Result<Launch> {
        let mut job = project.job(paths, Self::command(project, attempt.conditions));
        job = job.args(["--no-coverage"]);
        // From version 22, Node keeps compiled modules in this folder. Vite would otherwise choose the temp folder.
        job = job.env("NODE_COMPILE_CACHE", paths.cache.join("compiled"));
        let pattern = name_pattern(project, attempt.conditions);
        job = AttemptFile::new(project, paths, attempt, pattern).hand_to(job, paths)?;
        if project.target.company == Company::Alone {
            job = job.env("FLAKELAB_STARTS_ON_LOAD", "1");
        }
        Ok(with_report(&project.helpers, job, paths, attempt.suspects))
    }

    /// A config is a program, so its text can mislead. The helper then finds the files apart, and there is no result.
    fn shares_process_between_files(project: &Project) -> bool {
        NO_ISOLATION.is_match(&settings_of(project))
    }

    fn may_have_concurrent_tests(project: &Project) -> bool {
        project.target.source().contains("concurrent") || settings_of(project).contains("concurrent")
    }
}

/// The text of the command and of the config.
fn settings_of(project: &Project) -> String {
    format!("{}\n{}", project.command().join(" "), project.config_text(&["vitest.config.", "vite.config."]))
}

/// Vitest 2 and earlier put a space before the first title.
fn name_pattern(project: &Project, conditions: &Conditions) -> Option<String> {
    project.title_filter(conditions.other_tests()).map(|titles| format!("^ ?{titles}$"))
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
