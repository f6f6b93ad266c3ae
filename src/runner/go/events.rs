//! Reads the events of `go test -json` in a whole run.

use super::races::{REPORT_START, RaceReport, RacedTests};
use crate::model::{Outcome, Tally};
use crate::report::{LineSplitter, Report};
use crate::runner::reading::Reading;
use crate::runner::report_files::{ANY_FORMAT, read_reports};
use crate::sandbox::{JobResult, Observer};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

/// Keeps the stream on disk until the end. Meanwhile it reads only what the live counters need, and races.
pub struct EventsReading {
    file: File,
    path: PathBuf,
    lines: LineSplitter,
    seen: SeenSoFar,
}

#[derive(Default)]
struct SeenSoFar {
    tests_started: u64,
    tally: Tally,
    /// The first race of each test, by package and then by test. A race outside any test is under the empty name.
    races: BTreeMap<String, BTreeMap<String, RaceReport>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct OutputEvent {
    package: String,
    test: String,
    output: String,
}

impl EventsReading {
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { file, path, lines: LineSplitter::default(), seen: SeenSoFar::default() })
    }
}

impl SeenSoFar {
    fn line(&mut self, line: &str) {
        match action_of(line) {
            Some("output") => self.watch_for_races(line),
            _ if !line.contains(r#""Test":"#) => {}
            Some("run" | "cont") => self.tests_started += 1,
            Some("pass") => self.tally.count(Outcome::Pass, 1),
            Some("fail") => self.tally.count(Outcome::Fail, 1),
            _ => {}
        }
    }

    /// Events are parsed only from the first race on, so a run without one pays nothing for this.
    fn watch_for_races(&mut self, line: &str) {
        if self.races.is_empty() && !line.contains(REPORT_START) {
            return;
        }
        let Ok(event) = serde_json::from_str::<OutputEvent>(line) else { return };
        if event.output.starts_with(REPORT_START) {
            self.races.entry(event.package).or_default().entry(event.test).or_default().line(&event.output);
        } else if let Some(race) = self.races.get_mut(&event.package).and_then(|tests| tests.get_mut(&event.test)) {
            race.line(&event.output);
        }
    }

    fn add_races(&self, report: &mut Report, result: &JobResult) {
        for (package, races) in &self.races {
            let mut raced_tests = RacedTests::default();
            for case in report.cases.iter_mut().filter(|case| case.suite == *package) {
                // A parent, or a test that ran beside the one that raced, has no report of its own.
                let race = races.range(case.name().to_owned()..).chain(races).next();
                raced_tests.mark(case, race.and_then(|(_test, race)| race.text()));
            }
            // Another test's failure would otherwise be taken for the only reason why the package failed.
            if !result.succeeded() && races.contains_key("") {
                report.errors.push(format!("package {package} has a data race outside any test"));
            }
        }
    }
}

/// Finds an event's action without parsing it.
fn action_of(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once(r#""Action":""#)?;
    rest.split('"').next()
}

impl Observer for EventsReading {
    fn output(&mut self, bytes: &[u8]) {
        // A full disk cuts the stream off, which the reader reports.
        let _ = self.file.write_all(bytes);
        self.lines.push(bytes, |line| self.seen.line(str::from_utf8(line).unwrap_or_default()));
    }

    fn progress(&mut self) -> u64 {
        self.seen.tests_started
    }
}

impl Reading for EventsReading {
    fn so_far(&mut self) -> Tally {
        self.seen.tally
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = read_reports(&self.path, ANY_FORMAT).unwrap_or_default();
        self.seen.add_races(&mut report, result);
        report
    }
}
