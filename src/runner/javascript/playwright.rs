//! Playwright Test.

use super::project::{Project, SuiteFiles};
use super::runner::{AttemptRequest, Framework, descriptor};
use super::tools::{PLAYWRIGHT, Tool};
use crate::model::TestId;
use crate::runner::abilities::OrderFreedom;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::interface::Launch;
use crate::runner::report_files::{ANY_FORMAT, ReportFiles};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::words::escape_pattern;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;

pub const DESCRIPTOR: Descriptor =
    Descriptor { litter: &["playwright-", "test-results/"], ..descriptor::<Playwright>() };

const REPORTER: Helper = Helper { file_name: "playwright.cjs", source: include_str!("../helpers/playwright.cjs") };

/// Matches the tags, such as ` @slow`, that Playwright puts after any title in the text that `--grep` sees.
const ANY_TAGS: &str = r"(?: @\S+)*";

struct Playwright;

impl Framework for Playwright {
    const NAME: &str = "playwright";
    const TOOL: &Tool = &PLAYWRIGHT;
    const HELPERS: &[Helper<'static>] = &[REPORTER];
    /// Only recent versions can shuffle, so a diagnosis does not count on it.
    const ORDER_FREEDOM: OrderFreedom = OrderFreedom::Fixed;
    const LARGEST_SHUFFLE_SEED: Option<u32> = Some(u32::MAX);

    fn command(project: &Project, tests_before: &[TestId]) -> Vec<String> {
        let mut command = project.command(&["test"]);
        command.extend(project.file_filter().as_deref().map(file_pattern));
        if let Some(titles) = project.title_filter(tests_before) {
            // The text begins with the project and the file, so the pattern cannot be anchored there.
            let titles = titles.replace(' ', &format!("{ANY_TAGS} "));
            command.push(format!("--grep=/ {titles}{ANY_TAGS}$/"));
        }
        command
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Launch {
        let mut job = project
            .job(paths, Self::command(project, attempt.tests_before))
            .args(["--retries=0", "--workers=1"])
            .args([format!("--output={}", paths.reports.join("output").display())])
            .env("PWTEST_CACHE_DIR", &paths.cache);
        if let Some(seed) = attempt.shuffle_seed {
            job = job.args(["--fully-parallel".into(), format!("--shuffle={seed}")]);
        }
        with_report(project, job, paths)
    }

    fn suite(project: &Project, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        let patterns = match project.suite_files(request) {
            None => return Ok(Vec::new()),
            Some(SuiteFiles::All) => Vec::new(),
            Some(SuiteFiles::Only(files)) => files.iter().map(|file| file_pattern(file)).collect(),
        };
        let job = project.job(paths, project.command(&["test"])).args(patterns).args(["--pass-with-no-tests"]);
        Ok(vec![project.suite_step(with_report(project, job, paths), request)])
    }
}

/// Playwright takes a file argument as a pattern for the absolute path.
fn file_pattern(file: &str) -> String {
    format!("{}$", escape_pattern(file.trim_start_matches("./")))
}

fn with_report(project: &Project, job: Job, paths: &JobPaths) -> Launch {
    let report = paths.reports.join("report.json");
    let job = job
        .args(["--repeat-each=1", "--max-failures=0"])
        .args([format!("--reporter=line,json,{}", project.helper(REPORTER.file_name))])
        .env("PLAYWRIGHT_JSON_OUTPUT_FILE", &report);
    ReportFiles::from_report(paths, &report, ANY_FORMAT).launch(job)
}
