//! Starting a binary that uses Rust's built-in test harness, and reading its events.

use super::probe::TestBinary;
use crate::config::RunnerSettings;
use crate::model::Tally;
use crate::report::{LineSplitter, Report, libtest::Harness};
use crate::runner::reading::Reading;
use crate::runner::target::Target;
use crate::sandbox::{Ending, Exit, Job, JobPaths, JobResult, Observer};

/// The harness's options for listing its tests.
pub const LIST: [&str; 2] = ["--list", "--format=terse"];
/// The harness's options for writing JSON. They are unstable, so they need `RUSTC_BOOTSTRAP`.
pub const WRITE_JSON: [&str; 2] = ["-Zunstable-options", "--format=json"];

/// The name of the one test that a target without the harness is.
pub const WHOLE_PROGRAM: &str = "main";

/// The exit code of the harness, and of Cargo, when a test has failed.
pub const FAILURE_CODE: i32 = 101;

/// The configured arguments. Those before `--` are Cargo's, and those after it are the harness's.
pub struct Arguments {
    pub for_cargo: Vec<String>,
    pub for_harness: Vec<String>,
}

impl Arguments {
    pub fn configured(settings: &RunnerSettings) -> Self {
        let mut halves = settings.args.splitn(2, |arg| arg == "--");
        let mut for_cargo = halves.next().unwrap_or_default().to_vec();
        for_cargo.extend(feature_options(&settings.features));
        Self { for_cargo, for_harness: halves.next().unwrap_or_default().to_vec() }
    }

    /// Whether they say which members of a workspace to test.
    pub fn choose_packages(&self) -> bool {
        self.name_a_package() || self.have_any_of(&["--workspace", "--all", "--manifest-path"])
    }

    pub fn leave_out_packages(&self) -> bool {
        self.name_a_package() || self.have_any_of(&["--exclude"])
    }

    fn name_a_package(&self) -> bool {
        self.have_any_of(&["--package"]) || self.for_cargo.iter().any(|arg| arg.starts_with("-p"))
    }

    /// Whether they say which targets to test. Cargo then builds no others, and runs no doctests.
    pub fn choose_targets(&self) -> bool {
        let kinds = ["--lib", "--bins", "--tests", "--examples", "--benches", "--all-targets"];
        self.have_any_of(&kinds) || self.have_any_of(&["--bin", "--test", "--example", "--bench"])
    }

    fn have_any_of(&self, options: &[&str]) -> bool {
        self.for_cargo.iter().filter_map(|arg| arg.split('=').next()).any(|option| options.contains(&option))
    }
}

pub fn feature_options(features: &[String]) -> impl Iterator<Item = String> {
    features.iter().map(|feature| format!("--features={feature}"))
}

/// The names in the harness's listing.
pub fn listed_tests(listing: &str) -> impl Iterator<Item = &str> {
    listing.lines().filter_map(|line| line.strip_suffix(": test"))
}

/// Runs the binary's tests. Their output is not captured, so that a crash or a hang does not take it along.
pub fn job(binary: &TestBinary, target: &Target, paths: &JobPaths) -> Job {
    let mut configured = Arguments::configured(&target.settings).for_harness;
    configured.retain(|arg| arg != "--nocapture");
    binary
        .job(&target.root, &paths.root)
        .env("RUSTC_BOOTSTRAP", "1")
        .args(WRITE_JSON)
        .args(["--nocapture"])
        .args(configured)
}

#[derive(Default)]
pub struct HarnessReading {
    lines: LineSplitter,
    harness: Harness,
    report: Report,
    must_reach_its_end: bool,
}

impl HarnessReading {
    /// In an attempt, a result that was streamed stands, whatever happened to the binary afterwards.
    pub fn for_attempt() -> Self {
        Self::default()
    }

    /// In a whole run, every test of the binary must be accounted for.
    pub fn for_suite() -> Self {
        Self { must_reach_its_end: true, ..Self::default() }
    }
}

impl Observer for HarnessReading {
    fn output(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, |line| self.harness.line(line, &mut self.report));
    }

    fn progress(&mut self) -> u64 {
        self.harness.started()
    }
}

impl Reading for HarnessReading {
    fn so_far(&mut self) -> Tally {
        self.report.tally()
    }

    fn report(mut self: Box<Self>, result: &JobResult) -> Report {
        self.harness.close(&mut self.report);
        if !self.must_reach_its_end {
            self.report.incomplete = None;
        } else if let Ending::Exited(Exit::Code(code)) = result.ending
            && ![0, FAILURE_CODE].contains(&code)
        {
            self.report
                .incomplete
                .get_or_insert(format!("a test binary exited with {code}, which no failed test explains"));
        }
        self.report
    }
}
