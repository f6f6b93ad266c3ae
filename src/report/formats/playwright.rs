//! Playwright Test's JSON report.

use crate::model::{Outcome, text, time};
use crate::report::case::Case;
use crate::report::format::{DocumentReader, Format, Syntax};
use crate::report::sink::Sink;
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;

const FILES: &str = "suites";
const ERRORS: &str = "errors";

/// Playwright has no status for a crash, and says this in the message.
const WORKER_CRASH: &str = "worker process exited unexpectedly";

pub const FORMAT: Format = Format {
    name: "playwright",
    syntax: Syntax::JsonDocument { large_keys: &[FILES, ERRORS], new_reader: || Box::<Reader>::default() },
};

#[derive(Default)]
struct Reader {
    /// The folder that the paths of files are relative to.
    root_folder: String,
    /// The titles of the tests that did not run, although nothing asked to skip them.
    unreached: Vec<String>,
    has_failure: bool,
}

impl DocumentReader for Reader {
    fn recognises(&self, key: &str) -> bool {
        key == FILES && !self.root_folder.is_empty()
    }

    fn value(&mut self, key: &str, value: &Value, _: &mut dyn Sink) {
        if key == "config" {
            self.root_folder = value["rootDir"].as_str().unwrap_or_default().to_owned();
        }
    }

    fn element(&mut self, key: &str, element: Value, sink: &mut dyn Sink) -> Result<()> {
        match key {
            FILES => {
                let file: Group = serde_json::from_value(element)?;
                let path = Path::new(&self.root_folder).join(&file.file);
                file.hand_on(&path.to_string_lossy(), &mut Vec::new(), sink)?;
                file.gather_unreached(&mut self.unreached);
                self.has_failure |= file.has_failure();
            }
            ERRORS => sink.error(text::headline(element["message"].as_str().unwrap_or_default())),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut dyn Sink) -> Result<()> {
        // A report in which nothing failed may be a mere list of the tests.
        if self.has_failure
            && let Some(example) = self.unreached.first()
        {
            let count = text::count(self.unreached.len(), "test");
            sink.error(format!("{count} did not run after a failure, such as {}", text::headline(example)));
        }
        Ok(())
    }
}

/// A file, a `describe` block, or a spec, which is one `test(…)` call in the source.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Group {
    title: String,
    file: String,
    suites: Vec<Group>,
    specs: Vec<Group>,
    /// A spec has one test for each project.
    tests: Vec<Test>,
}

impl Group {
    /// Hands on every execution in the group. `titles` are those of this group and the groups around it.
    fn hand_on<'a>(&'a self, file: &str, titles: &mut Vec<&'a str>, sink: &mut dyn Sink) -> Result<()> {
        for test in &self.tests {
            for execution in &test.results {
                sink.try_case(test.to_case(execution, file, titles))?;
            }
        }
        for inner in self.specs.iter().chain(&self.suites) {
            titles.push(&inner.title);
            inner.hand_on(file, titles, sink)?;
            titles.pop();
        }
        Ok(())
    }

    fn has_failure(&self) -> bool {
        self.tests.iter().any(|test| test.status == "unexpected")
            || self.specs.iter().chain(&self.suites).any(Self::has_failure)
    }

    fn gather_unreached(&self, titles: &mut Vec<String>) {
        let unreached = self.tests.iter().filter(|test| test.is_unreached());
        titles.extend(unreached.map(|_| self.title.clone()));
        for inner in self.specs.iter().chain(&self.suites) {
            inner.gather_unreached(titles);
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    project_name: String,
    /// `failed` for a test that is marked with `test.fail()`.
    expected_status: String,
    /// `unexpected` if it has failed in the end.
    status: String,
    results: Vec<Execution>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Execution {
    start_time: String,
    status: String,
    /// In milliseconds.
    duration: f64,
    /// Counts from 0.
    retry: u32,
    errors: Vec<Thrown>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Thrown {
    message: String,
}

impl Test {
    /// A failure ends a serial group, the projects that depend on its own, and a run with `--max-failures`.
    fn is_unreached(&self) -> bool {
        self.expected_status != "skipped" && self.results.iter().all(|execution| execution.status == "skipped")
    }

    fn to_case(&self, execution: &Execution, file: &str, titles: &[&str]) -> Case {
        let messages: Vec<&str> = execution.errors.iter().map(|error| error.message.as_str()).collect();
        let errors = messages.join("\n\n");
        let outcome = self.outcome(&execution.status, &errors);
        let names = titles.iter().filter(|title| !title.is_empty()).map(|title| title.to_string()).collect();
        let case = Case {
            file: Some(file.to_owned()),
            variant: Some(self.project_name.clone()).filter(|name| !name.is_empty()),
            attempt: execution.retry.saturating_add(1),
            at: time::parse(&execution.start_time),
            open: execution.status == "interrupted",
            duration_ms: execution.duration,
            ..Case::new("", names, outcome)
        };
        if outcome == Outcome::Pass {
            case
        } else if execution.status == "passed" {
            case.explained("passed, but is marked to fail")
        } else {
            case.explained(&errors)
        }
    }

    fn outcome(&self, status: &str, errors: &str) -> Outcome {
        match status {
            "skipped" => Outcome::Skip,
            "timedOut" => Outcome::Timeout,
            "failed" if errors.contains(WORKER_CRASH) => Outcome::Fatal,
            "passed" | "failed" if status == self.expected_status => Outcome::Pass,
            "passed" | "failed" => Outcome::Fail,
            _ => Outcome::Unknown,
        }
    }
}
