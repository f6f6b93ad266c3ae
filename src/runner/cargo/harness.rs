//! Starting a binary that uses Rust's built-in test harness, and reading its events.

use super::probe::TestBinary;
use crate::config::RunnerSettings;
use crate::model::Tally;
use crate::report::{Case, LineSplitter, Report, libtest::Harness};
use crate::runner::reading::Reading;
use crate::runner::target::Target;
use crate::sandbox::{Ending, Exit, Job, JobPaths, JobResult, Observer};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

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

/// The configured options of the harness. It refuses an option that is given twice, so the threads are kept apart.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct HarnessOptions {
    pub threads: Option<usize>,
    pub others: Vec<String>,
}

impl HarnessOptions {
    pub fn configured(settings: &RunnerSettings) -> Self {
        let mut options = Self::default();
        let mut words = Arguments::configured(settings).for_harness.into_iter().peekable();
        while let Some(word) = words.next() {
            let threads = match word.strip_prefix("--test-threads=") {
                Some(number) => number.parse().ok(),
                None if word == "--test-threads" => {
                    words.next_if(|next| next.parse::<usize>().is_ok()).and_then(|number| number.parse().ok())
                }
                None => None,
            };
            match threads {
                Some(_) => options.threads = threads,
                None => options.others.push(word),
            }
        }
        options
    }

    pub fn into_arguments(self) -> Vec<String> {
        self.threads.map(|threads| format!("--test-threads={threads}")).into_iter().chain(self.others).collect()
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
pub fn job(binary: &TestBinary, target: &Target, paths: &JobPaths, mut arguments: Vec<String>) -> Job {
    arguments.retain(|argument| argument != "--nocapture");
    binary
        .job(&target.root, &paths.root)
        .env("RUSTC_BOOTSTRAP", "1")
        .args(WRITE_JSON)
        .args(["--nocapture"])
        .args(arguments)
}

#[derive(Default)]
pub struct HarnessReading {
    lines: LineSplitter,
    harness: Harness,
    report: Report,
    must_reach_its_end: bool,
    /// The place of each test, if the preloaded library is to put them in order.
    places: HashMap<String, usize>,
}

impl HarnessReading {
    /// In an attempt, a result that was streamed stands, whatever happened to the binary afterwards.
    pub fn for_attempt() -> Self {
        Self::default()
    }

    /// For an attempt that has no result unless its tests end in this order.
    pub fn in_order(tests: Vec<String>) -> Self {
        Self { places: tests.into_iter().zip(0..).collect(), ..Self::default() }
    }

    /// In a whole run, every test of the binary must be accounted for.
    pub fn for_suite() -> Self {
        Self { must_reach_its_end: true, ..Self::default() }
    }

    /// Of the tests that were started and never ended, only the first in the order had begun.
    fn forget_waiting_tests(&mut self) {
        let place_if_open = |case: &Case| self.places.get(case.name()).filter(|_| case.open);
        let running = self.report.cases.iter().filter_map(place_if_open).min();
        self.report.cases.retain(|case| place_if_open(case) <= running);
    }

    fn has_kept_the_order(&self) -> bool {
        let ended = self.report.cases.iter().filter(|case| case.outcome.observed());
        // A test that runs its own binary again prints events too, so only the last end of each test counts.
        let mut seen = HashSet::new();
        let last_to_first = ended.rev().filter(|case| seen.insert(case.name()));
        last_to_first.filter_map(|case| self.places.get(case.name())).map(Reverse).is_sorted()
    }
}

impl Observer for HarnessReading {
    fn output(&mut self, bytes: &[u8]) {
        self.lines.push(bytes, |line| self.harness.line(line, &mut self.report));
    }

    fn progress(&mut self) -> u64 {
        // Tests that are put in order all start at once, so only their ends show progress.
        let ended = if self.places.is_empty() { 0 } else { self.report.cases.len() };
        self.harness.started() + ended as u64
    }
}

impl Reading for HarnessReading {
    fn so_far(&mut self) -> Tally {
        self.report.tally()
    }

    fn report(mut self: Box<Self>, result: &JobResult) -> Report {
        if !self.has_kept_the_order() {
            let errors = vec!["its tests did not keep to the order that was asked for".into()];
            return Report { errors, ..Report::default() };
        }
        self.harness.close(&mut self.report);
        self.forget_waiting_tests();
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::words::words;

    #[test]
    fn the_threads_are_found_in_both_spellings() {
        for threads in [&["--test-threads=3"][..], &["--test-threads", "3"]] {
            let mut settings = RunnerSettings::default();
            settings.args = words(&[&["--lib", "--"], threads, &["--ignored"]].concat());
            let expected = HarnessOptions { threads: Some(3), others: words(&["--ignored"]) };
            assert_eq!(HarnessOptions::configured(&settings), expected);
        }
    }

    #[test]
    fn tests_that_end_out_of_order_are_noticed() {
        let keeps_order = |ended: &[&str]| {
            let mut reading = HarnessReading::in_order(words(&["b", "a"]));
            for name in ended {
                reading
                    .output(format!("{{ \"type\": \"test\", \"name\": \"{name}\", \"event\": \"ok\" }}\n").as_bytes());
            }
            reading.has_kept_the_order()
        };
        assert!(keeps_order(&["b", "a"]));
        assert!(keeps_order(&["a", "b", "a"]));
        assert!(!keeps_order(&["a", "b"]));
    }
}
