//! The output of `go test -json`, in which the events of several packages are interleaved.

mod late_race;
mod repeats;

use crate::model::{Execution, Millis, Outcome, time};
use crate::report::bystanders::acquit_bystanders;
use crate::report::format::{Format, Syntax};
use crate::report::go::Package;
use crate::report::input::Input;
use crate::report::recognise::check_stray_line;
use crate::report::sink::{Report, Sink};
use crate::report::{detail, failure, json_lines};
use anyhow::Result;
use late_race::LateRace;
use repeats::Repeats;
use serde::Deserialize;
use std::collections::BTreeMap;

const KEY: &str = "Action";

/// A package with this many results did not come from the cache, and they must not pile up.
const MOST_WAITING_RESULTS: usize = 20_000;

/// How a line begins that shows a process to have died, or to have found goroutines left over.
const SIGNS_OF_A_BAD_END: [&str; 4] = [failure::GO_PANIC, "fatal error: ", "signal: ", "goleak: "];

const ACTIONS: [&str; 11] =
    ["start", "run", "pause", "cont", "pass", "bench", "fail", "output", "skip", "build-output", "build-fail"];

pub const FORMAT: Format =
    Format { name: "go-test", syntax: Syntax::JsonLines { recognises, unusual_key: Some(KEY), read } };

/// Other programs log their actions too.
fn recognises(record: &serde_json::Value) -> bool {
    record[KEY].as_str().is_some_and(|action| ACTIONS.contains(&action))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    time: String,
    action: String,
    package: String,
    /// The package that a `build-` event is about.
    import_path: String,
    /// Empty in an event about a whole package.
    test: String,
    output: String,
    /// In seconds.
    elapsed: f64,
    /// In the `fail` event of a package, what did not build.
    failed_build: String,
}

impl Event {
    /// How the test or the package ended, or `None` if the event is not an end.
    fn outcome(&self) -> Option<Outcome> {
        match self.action.as_str() {
            "pass" => Some(Outcome::Pass),
            "fail" => Some(Outcome::Fail),
            "skip" => Some(Outcome::Skip),
            _ => None,
        }
    }

    /// Whether the output is the line in which the `go` command says that the package passed.
    fn is_ok_line(&self) -> bool {
        let rest = self.output.strip_prefix("ok  \t").and_then(|rest| rest.strip_prefix(&self.package));
        rest.is_some_and(|rest| rest.starts_with('\t'))
    }

    /// Whether the output is a line such as `=== RUN`, which only repeats what another event says.
    fn is_marker_line(&self) -> bool {
        let line = self.output.trim_start();
        line.starts_with("=== ") || line.starts_with("--- ")
    }
}

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut stream = Stream::default();
    input.lines(|line, has_newline| {
        // The `go` command and its wrappers print plain lines among the events.
        let event: Option<Event> =
            if line.starts_with("{\"") { json_lines::record(line, has_newline, sink)? } else { None };
        match event.filter(|event| !event.action.is_empty()) {
            Some(event) => stream.follow(event, sink),
            None => check_stray_line(line, FORMAT.name, sink),
        }
        Ok(())
    })?;
    for (name, run) in stream.packages {
        run.abandon(&name, sink);
    }
    Ok(())
}

#[derive(Default)]
struct Stream {
    /// The packages that have not ended yet.
    packages: BTreeMap<String, PackageRun>,
    build_output: String,
    repeats: Repeats,
}

impl Stream {
    fn follow(&mut self, event: Event, sink: &mut dyn Sink) {
        match event.action.as_str() {
            "build-output" => detail::append(&mut self.build_output, &event.output),
            "build-fail" => {
                sink.error(format!("{} did not build: {}", event.import_path, failure::complaint(&self.build_output)));
                self.build_output.clear();
            }
            "start" => {
                if let Some(earlier_run) = self.packages.insert(event.package.clone(), PackageRun::new(&event)) {
                    earlier_run.abandon(&event.package, sink);
                }
            }
            _ => self.follow_package(event, sink),
        }
    }

    fn follow_package(&mut self, event: Event, sink: &mut dyn Sink) {
        if event.test.is_empty()
            && let Some(outcome) = event.outcome()
        {
            let run = self.packages.remove(&event.package).unwrap_or_else(|| PackageRun::new(&event));
            if self.repeats.is_another_run(&event.package, &run.results.cases) {
                sink.next_report();
            }
            return run.finish(&event, outcome, sink);
        }
        let run = self.packages.entry(event.package.clone()).or_insert_with(|| PackageRun::new(&event));
        run.follow(event, sink);
    }
}

/// One run of one package's tests.
struct PackageRun {
    package: Package,
    /// The results wait for the end of the package, which says whether they came from the cache and whether a data
    /// race overturns a pass.
    results: Report,
    late_race: LateRace,
    started_at: Option<Millis>,
    is_cached: bool,
    /// A test that ended the process with exit code 0. The package's `ok` line then counts as its output, and the
    /// `pass` that follows is not the test's own.
    exited_test: Option<String>,
    /// The testing package has given its verdict, so only `TestMain` is still running.
    are_tests_over: bool,
    /// The first sign after that verdict that the process went wrong.
    bad_end: Option<String>,
}

impl PackageRun {
    fn new(first_event: &Event) -> Self {
        Self {
            package: Package::named(&first_event.package),
            results: Report::default(),
            late_race: LateRace::default(),
            started_at: time::parse(&first_event.time),
            is_cached: false,
            exited_test: None,
            are_tests_over: false,
            bad_end: None,
        }
    }

    fn follow(&mut self, event: Event, sink: &mut dyn Sink) {
        if let Some(outcome) = event.outcome() {
            if self.exited_test.as_ref() != Some(&event.test) {
                self.package.end(&event.test, outcome, event.elapsed, &mut self.results);
            }
            if self.results.cases.len() >= MOST_WAITING_RESULTS {
                self.hand_on(sink);
            }
            return;
        }
        match event.action.as_str() {
            "run" => self.package.start(&event.test),
            "pause" => self.package.pause(&event.test),
            "cont" => self.package.resume(&event.test),
            "output" if event.is_ok_line() => {
                self.is_cached = event.output.contains("\t(cached)");
                self.exited_test = Some(event.test);
            }
            "output" if event.is_marker_line() => self.exited_test = None,
            "output" if self.package.is_running(&event.test) => self.package.print(&event.test, &event.output),
            "output" => self.note_output_outside_tests(&event.output),
            _ => {}
        }
    }

    fn note_output_outside_tests(&mut self, output: &str) {
        self.late_race.note_output_outside_tests(output);
        let line = output.trim_end();
        if self.are_tests_over && SIGNS_OF_A_BAD_END.iter().any(|sign| line.starts_with(sign)) {
            self.bad_end.get_or_insert_with(|| line.to_owned());
        }
        self.are_tests_over |= line == "PASS" || line == "FAIL";
    }

    /// Ends the run with the package's final result.
    fn finish(mut self, event: &Event, outcome: Outcome, sink: &mut dyn Sink) {
        self.package.close(&mut self.results);
        let has_panicked = self.has_panicked();
        acquit_bystanders(&mut self.results.cases, has_panicked);

        if outcome == Outcome::Fail && event.failed_build.is_empty() {
            self.account_for_failure(&event.package, sink);
        }
        self.hand_on(sink);
    }

    /// Makes sure that every reason for the package's failure is a failed test or an error.
    fn account_for_failure(&mut self, package: &str, sink: &mut dyn Sink) {
        if let Some(report) = self.late_race.report() {
            if !late_race::blame(report, &mut self.results.cases) {
                sink.error(format!("package {package} has a data race outside any test"));
            }
        } else if let Some(line) = &self.bad_end {
            sink.error(format!("package {package} failed after its tests: {line}"));
        } else if !self.results.cases.iter().any(|case| case.outcome.failed()) {
            sink.error(format!("package {package} failed outside any test"));
        }
    }

    /// Ends a run that has no final result.
    fn abandon(mut self, name: &str, sink: &mut dyn Sink) {
        sink.incomplete(format!("package {name} has no final result"));
        self.package.close(&mut self.results);
        let is_cut_off = self.exited_test.is_none();
        let is_explained = is_cut_off || self.has_panicked();
        acquit_bystanders(&mut self.results.cases, is_explained);
        self.hand_on(sink);
    }

    /// Whether a test has ended with a panic, which takes the tests that were still running with it.
    fn has_panicked(&self) -> bool {
        let mut failures = self.results.cases.iter().filter(|case| case.outcome.failed() && !case.open);
        failures.any(|case| case.detail.lines().any(|line| line.starts_with(failure::GO_PANIC)))
    }

    fn hand_on(&mut self, sink: &mut dyn Sink) {
        for case in &mut self.results.cases {
            case.at = self.started_at;
            case.execution = if self.is_cached { Execution::LocalActionCache } else { Execution::Local };
        }
        self.results.move_to(sink);
    }
}
