//! node:test. Each file has a process of its own, so running with the suite is the same as running with the file.

use super::attempt_file::AttemptFile;
use super::project::{Project, helper};
use super::runner::{AttemptRequest, Framework, JavaScriptRunner, descriptor};
use super::suite::StepRequest;
use super::tools::{NODE, Tool};
use crate::model::conditions::RandomSeed;
use crate::model::{Company, Conditions, TestId};
use crate::report::{Case, journal};
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::incident::Suspects;
use crate::runner::interface::{Launch, Runner};
use crate::runner::report_files::ReportFiles;
use crate::runner::target::Target;
use crate::runner::version::{self, Version};
use crate::sandbox::{Job, JobPaths};
use anyhow::{Result, ensure};

pub const DESCRIPTOR: Descriptor = Descriptor { new, ..descriptor::<Node>() };

const PRELOAD: Helper = Helper { file_name: "node_start.cjs", source: include_str!("../helpers/node_start.cjs") };
const REPORTER: Helper = Helper { file_name: "node_report.mjs", source: include_str!("../helpers/node_report.mjs") };
const FILE_RUNNER: Helper = Helper { file_name: "node_file.cjs", source: include_str!("../helpers/node_file.cjs") };
const CONDITIONS: Helper =
    Helper { file_name: "node_conditions.cjs", source: include_str!("../helpers/node_conditions.cjs") };

pub(super) const HELPERS: &[Helper] = &[PRELOAD, REPORTER, FILE_RUNNER, CONDITIONS];

struct Node;

fn new(target: &Target) -> Result<Box<dyn Runner>> {
    ensure!(target.company != Company::Shuffled, "node:test cannot shuffle. Use --with file");
    JavaScriptRunner::<Node>::boxed(target)
}

impl Framework for Node {
    const TOOL: &Tool = &NODE;
    const VERSIONS: version::Tool = version::Tool { name: "Node", oldest: &[18, 20], newest: &[26] };
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Fixed;
    const LARGEST_SHUFFLE_SEED: Option<u32> = None;

    fn command(project: &Project, conditions: &Conditions) -> Vec<String> {
        command_with(project, conditions, None)
    }

    /// Our helper gives the values of V8's own seed, and node:test draws none itself.
    fn command_with_seed(project: &Project, conditions: &Conditions, seed: RandomSeed) -> Option<Vec<String>> {
        // V8 takes a signed number, and 0 for no seed. `helpers/random.cjs` does the same sum.
        let for_v8 = if seed.0 == 0 { i32::MIN } else { seed.0 as i32 };
        Some(command_with(project, conditions, Some(format!("--random-seed={for_v8}"))))
    }

    /// Runs the file without `--test`, which would only start the same process from another.
    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Result<Launch> {
        let report = paths.reports.join("report");
        let helpers = &project.helpers;
        let file = paths.root.join(project.target.file());
        let require = |required: Helper| format!("--require={}", helper(helpers, required.file_name));
        let job = project
            .job(paths, project.command_for(attempt.for_helper.is_some().then(|| require(CONDITIONS))))
            .args([require(PRELOAD), format!("--test-reporter={}", helper(helpers, REPORTER.file_name))])
            .args(name_filters(project, attempt.conditions.tests_before()))
            .args([project.target.file_argument(project.folder())])
            .env("FLAKELAB_REPORT", &report)
            .env("FLAKELAB_FILE", &file)
            .env("FLAKELAB_TEST_FILE", &file);
        let job = AttemptFile::hand_over_if_needed(project, paths, attempt, job)?;
        Ok(ReportFiles::from_report(paths, &report, journal::read).with_unhandled_errors(attempt.suspects).launch(job))
    }

    fn version(_: &Project) -> Option<Version> {
        Version::of_program(NODE.program, &["--version"])
    }

    /// The journal has only a test's full name, which it splits wherever a title holds ` > `. Before
    /// Node 20.16, it has only the test's own title.
    fn name_of(project: &Project, case: &Case) -> String {
        let own_name = project.target.test.name();
        let reported = case.names.join("::");
        let is_own = || reported == own_name.replace(" > ", "::") || project.titles.is_only_one_titled(&reported);
        if case.open && is_own() { own_name.into() } else { reported }
    }
}

/// `node --test` finds the files and starts a process for each, in which our helper takes over.
pub(super) fn in_suite(step: &mut StepRequest) -> Launch {
    let dropped = "--test-isolation --experimental-test-isolation";
    step.invocation.arguments.retain(|argument| !argument.is_one_of(dropped));
    if step.filter.is_part {
        let thresholds = "--test-coverage-lines --test-coverage-branches --test-coverage-functions";
        step.invocation.arguments.retain(|argument| !argument.is_one_of(thresholds));
    }
    let report = step.paths.reports.join("report");
    let job = Job::default()
        .args([format!("--require={}", helper(step.helpers, FILE_RUNNER.file_name))])
        .env("FLAKELAB_REPORT", &report);
    ReportFiles::from_report(step.paths, &report, journal::read).with_unhandled_errors(Suspects::Suite).launch(job)
}

fn command_with(project: &Project, conditions: &Conditions, option: Option<String>) -> Vec<String> {
    let mut command = project.command_for(option);
    command.push("--test".into());
    command.extend(name_filters(project, conditions.tests_before()));
    command.push(project.target.file_argument(project.folder()));
    command
}

/// A subtest runs only if its parent matches too, so each parent that is a test gets a filter of its own.
fn name_filters(project: &Project, tests_before: &[TestId]) -> Vec<String> {
    if project.target.company != Company::Alone {
        return Vec::new();
    }
    let own_name = project.target.test.name();
    let parents = own_name.match_indices("::").map(|(end, _)| &own_name[..end]);
    let mut names: Vec<&str> = parents.filter(|parent| project.titles.is_in_source(parent)).collect();
    names.push(own_name);
    names.extend(tests_before.iter().map(TestId::name));
    names.into_iter().map(|name| name_filter(project, name)).collect()
}

/// Node 20 matches a test's own title, and later versions its full name. So every ending of the name is offered.
fn name_filter(project: &Project, name: &str) -> String {
    let mut endings = vec![project.titles.filter_for(name)];
    for (start, separator) in name.match_indices("::") {
        endings.push(project.titles.filter_for(&name[start + separator.len()..]));
    }
    format!("--test-name-pattern=^(?:{})$", endings.join("|"))
}
