//! The JSON report of Jest, and Vitest's, which has the same shape.

use super::{Case, Sink};
use crate::model::{Outcome, text};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct File {
    start_time: Option<f64>,
    name: String,
    status: String,
    message: Option<String>,
    assertion_results: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    duration: Option<f64>,
    failure_messages: Option<Vec<String>>,
    /// Jest's count of executions, retries included. Vitest has none.
    invocations: Option<u32>,
    retry_reasons: Vec<String>,
}

pub fn file(file: File, sink: &mut dyn Sink) {
    let message = text::clean(file.message.as_deref().unwrap_or_default());
    let explained = file.assertion_results.iter().any(|test| test.status == "failed");
    if file.status == "failed" && (!explained || message.contains("Test suite failed to run")) {
        let why = text::headline(message.rsplit("Test suite failed to run").next().unwrap_or_default());
        let name = file.name.rsplit('/').next().unwrap_or_default();
        sink.error(format!("{name}: {}", if why.is_empty() { "a hook failed" } else { &why }));
    }
    file.assertion_results
        .into_iter()
        .for_each(|test| attempts(&file.name, file.start_time.map(|at| at as i64), test, sink));
}

fn attempts(file: &str, at: Option<i64>, test: Test, sink: &mut dyn Sink) {
    let mut failures = test.failure_messages.unwrap_or_default();
    let outcome = match &*test.status {
        // A listing says `passed` too.
        "passed" if test.invocations == Some(0) => return,
        "passed" => Outcome::Pass,
        "failed" => Outcome::Fail,
        "pending" | "skipped" | "todo" | "disabled" => Outcome::Skip,
        _ => Outcome::Unknown,
    };
    // Vitest's only sign of a retry is a pass that has failure messages.
    let earlier = match test.invocations {
        Some(count) => {
            (1..count as usize).map(|at| test.retry_reasons.get(at - 1).cloned()).take(super::MOST_RETRIES).collect()
        }
        None if outcome == Outcome::Pass => failures.drain(..).map(Some).collect(),
        None => Vec::new(),
    };
    let names = test.ancestor_titles.into_iter().filter(|title| !title.is_empty()).chain([test.title]).collect();
    let last = Case {
        file: Some(file.into()),
        at,
        listed_once: true,
        duration_ms: test.duration.unwrap_or(0.0),
        ..Case::new("", names, outcome)
    };
    super::after_retries(earlier, last.explained(&failures.join("\n\n")), sink);
}
