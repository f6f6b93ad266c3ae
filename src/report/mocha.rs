//! Mocha's JSON report.

use super::{Case, Sink};
use crate::model::Outcome;
use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Test {
    title: String,
    full_title: String,
    file: Option<String>,
    duration: Option<f64>,
    current_retry: usize,
    /// Whatever was thrown.
    err: Value,
}

/// `list` is the one that holds the test.
pub fn test(list: &str, test: Test, at: Option<i64>, sink: &mut dyn Sink) {
    let outcome = match list {
        "passes" => Outcome::Pass,
        "failures" => Outcome::Fail,
        _ => Outcome::Skip,
    };
    let thrown = |field: &str| test.err[field].as_str().unwrap_or_default();
    let is_hook = ["before all", "before each", "after all", "after each"]
        .iter()
        .any(|hook| test.title.starts_with(&format!("\"{hook}\" hook")));
    // A `beforeEach` belongs to the one test that it names, as a fixture does.
    let set_up = test
        .title
        .strip_prefix("\"before each\" hook")
        .and_then(|rest| rest.split_once(" for \"")?.1.strip_suffix('"'));
    if outcome == Outcome::Fail && set_up.is_none() && (is_hook || test.title == "Uncaught error outside test suite") {
        sink.error(format!("{}: {}", test.title, thrown("message")));
        return;
    }
    let outcome = if thrown("code") == "ERR_MOCHA_TIMEOUT" { Outcome::Timeout } else { outcome };
    // The outer titles come joined with spaces, and cannot be told apart again.
    let outer = test.full_title.strip_suffix(&test.title).map(str::trim_end).filter(|outer| !outer.is_empty());
    let names = outer.into_iter().chain([set_up.unwrap_or(&test.title)]).map(Into::into).collect();
    let last = Case {
        file: test.file.clone(),
        at,
        listed_once: true,
        duration_ms: test.duration.unwrap_or(0.0),
        ..Case::new("", names, outcome)
    };
    let detail = if thrown("stack").is_empty() { thrown("message") } else { thrown("stack") };
    super::after_retries(vec![None; test.current_retry.min(super::MOST_RETRIES)], last.explained(detail), sink);
}
