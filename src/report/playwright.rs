//! Playwright Test's JSON report.

use super::{Case, Sink};
use crate::model::{Outcome, time};
use serde::Deserialize;
use std::path::Path;

/// A file at the top, and a `describe` below it. A spec has the same shape, with tests for content.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Suite {
    title: String,
    file: String,
    suites: Vec<Suite>,
    specs: Vec<Suite>,
    tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    project_name: String,
    expected_status: String,
    results: Vec<Execution>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Execution {
    start_time: String,
    status: String,
    duration: f64,
    retry: u32,
    errors: Vec<Thrown>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Thrown {
    message: String,
}

pub fn file(root: &str, file: &Suite, sink: &mut dyn Sink) {
    walk(&Path::new(root).join(&file.file).to_string_lossy(), file, &[], sink);
}

fn walk(file: &str, suite: &Suite, names: &[String], sink: &mut dyn Sink) {
    for test in &suite.tests {
        for execution in &test.results {
            let detail = execution.errors.iter().map(|error| &*error.message).collect::<Vec<_>>().join("\n\n");
            let outcome = match &*execution.status {
                "skipped" => Outcome::Skip,
                "timedOut" => Outcome::Timeout,
                "failed" if detail.contains("worker process exited unexpectedly") => Outcome::Fatal,
                status @ ("passed" | "failed") if status == test.expected_status => Outcome::Pass,
                "passed" | "failed" => Outcome::Fail,
                _ => Outcome::Unknown,
            };
            let case = Case {
                file: Some(file.into()),
                variant: Some(test.project_name.clone()).filter(|name| !name.is_empty()),
                attempt: execution.retry.saturating_add(1),
                at: time::parse(&execution.start_time),
                open: execution.status == "interrupted",
                duration_ms: execution.duration,
                ..Case::new("", names.to_vec(), outcome)
            };
            let unexpected = outcome == Outcome::Fail && execution.status == "passed";
            sink.case(if outcome == Outcome::Pass {
                case
            } else {
                case.explained(if unexpected { "passed, but is marked to fail" } else { &detail })
            });
        }
    }
    for inner in suite.specs.iter().chain(&suite.suites) {
        let title = Some(inner.title.clone()).filter(|title| !title.is_empty());
        walk(file, inner, &names.iter().cloned().chain(title).collect::<Vec<_>>(), sink);
    }
}
