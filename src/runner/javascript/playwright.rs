//! Playwright Test.

use super::attempt_file::AttemptFile;
use super::options::Argument;
use super::project::{Project, helper};
use super::runner::{AttemptRequest, Framework, descriptor};
use super::suite::StepRequest;
use super::tools::{PLAYWRIGHT, Tool};
use crate::model::Conditions;
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::interface::Launch;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles};
use crate::runner::version;
use crate::runner::words::escape_pattern;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::path::Path;

pub const DESCRIPTOR: Descriptor =
    Descriptor { litter: &["playwright-", "test-results/"], ..descriptor::<Playwright>() };

const REPORTER: Helper = Helper { file_name: "playwright.cjs", source: include_str!("../helpers/playwright.cjs") };
const OWN_REPORTERS: Helper =
    Helper { file_name: "playwright_reporters.cjs", source: include_str!("../helpers/playwright_reporters.cjs") };
const SEED: Helper =
    Helper { file_name: "playwright_seed.cjs", source: include_str!("../helpers/playwright_seed.cjs") };

/// Matches the tags, such as ` @slow`, that Playwright puts after any title in the text that `--grep` sees.
const ANY_TAGS: &str = r"(?: @\S+)*";

pub(super) const HELPERS: &[Helper] = &[REPORTER, OWN_REPORTERS, SEED];

struct Playwright;

impl Framework for Playwright {
    const TOOL: &Tool = &PLAYWRIGHT;
    const VERSIONS: version::Tool = version::Tool { name: "Playwright Test", oldest: &[1, 29], newest: &[1] };
    /// Only recent versions can shuffle, so a diagnosis does not count on it.
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Fixed;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);
    const CAN_WATCH_STATE: bool = false;
    const CAN_PAUSE: bool = false;

    fn command(project: &Project, conditions: &Conditions) -> Vec<String> {
        let mut command = project.command_for(project.file_filter().as_deref().map(file_pattern));
        if let Some(titles) = project.title_filter(conditions.tests_before()) {
            // The text begins with the project and the file, so the pattern cannot be anchored there.
            let titles = titles.replace(' ', &format!("{ANY_TAGS} "));
            command.push(format!("--grep=/ {titles}{ANY_TAGS}$/"));
        }
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Result<Launch> {
        let mut job = project
            .job(paths, Self::command(project, attempt.conditions))
            .args(["--retries=0", "--workers=1"])
            .args([format!("--output={}", paths.reports.join("output").display())])
            .env("PWTEST_CACHE_DIR", &paths.cache);
        job = AttemptFile::hand_over_if_needed(project, paths, attempt, job)?;
        if let Some(seed) = attempt.shuffle_seed {
            job = job.args(["--fully-parallel".into(), format!("--shuffle={seed}")]);
        }
        Ok(with_report(&project.helpers, job, paths))
    }

    fn lack_of_shuffle(project: &Project) -> Option<String> {
        project.is_before(&[1, 64]).then(|| "playwright cannot shuffle before version 1.64".into())
    }
}

pub(super) fn in_suite(step: &mut StepRequest) -> Launch {
    if !step.filter.admits_everything() {
        // No helper can drop a file. But a file argument is a pattern, which can say what is not to match.
        let left_out: Vec<String> =
            step.filter.left_out().map(|file| escape_pattern(&file.to_string_lossy())).collect();
        let named: Vec<&str> = step.invocation.positionals().collect();
        let pattern = format!("^(?!(?:{})$).*(?:{})", left_out.join("|"), named.join("|"));
        step.invocation.arguments.retain(|argument| !argument.is_positional());
        step.invocation.arguments.insert(0, Argument::switch(&pattern));
        step.replace("--pass-with-no-tests", "--pass-with-no-tests");
    }
    with_report(step.helpers, Job::default(), step.paths)
}

/// Playwright takes a file argument as a pattern for the absolute path.
fn file_pattern(file: &str) -> String {
    format!("{}$", escape_pattern(file.trim_start_matches("./")))
}

fn with_report(helpers: &Path, job: Job, paths: &JobPaths) -> Launch {
    let report = paths.reports.join("report.json");
    let job = job
        .args(["--repeat-each=1", "--max-failures=0"])
        .args([format!("--reporter=line,json,{}", helper(helpers, REPORTER.file_name))])
        .env("PLAYWRIGHT_JSON_OUTPUT_FILE", &report)
        // This is the variable's name before version 1.45.
        .env("PLAYWRIGHT_JSON_OUTPUT_NAME", &report);
    ReportFiles::from_report(paths, &report, ANY_FORMAT).launch(job)
}
