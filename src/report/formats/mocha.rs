//! Mocha's JSON report.

use crate::model::{Millis, Outcome, time};
use crate::report::case::Case;
use crate::report::format::{DocumentReader, Format, Syntax};
use crate::report::retries::hand_on_with_retries;
use crate::report::sink::Sink;
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

pub const FORMAT: Format = Format {
    name: "mocha",
    syntax: Syntax::JsonDocument {
        large_keys: &["tests", "passes", "failures", "pending"],
        new_reader: || Box::<Reader>::default(),
    },
};

const BEFORE_EACH: &str = "\"before each\" hook";

/// Mocha lists a hook that failed as a test, whose title begins with one of these.
const HOOK_TITLES: [&str; 4] = ["\"before all\" hook", BEFORE_EACH, "\"after all\" hook", "\"after each\" hook"];

const UNCAUGHT_ERROR_TITLE: &str = "Uncaught error outside test suite";

#[derive(Default)]
struct Reader {
    has_stats: bool,
    started_at: Option<Millis>,
}

impl DocumentReader for Reader {
    fn recognises(&self, _key: &str) -> bool {
        self.has_stats
    }

    fn value(&mut self, key: &str, value: &Value, _: &mut dyn Sink) {
        if key == "stats" && value["passes"].is_number() {
            self.has_stats = true;
            self.started_at = value["start"].as_str().and_then(time::parse);
        }
    }

    fn element(&mut self, key: &str, element: Value, sink: &mut dyn Sink) -> Result<()> {
        // `tests` has the same tests again, and does not say how they ended.
        let outcome = match key {
            "passes" => Outcome::Pass,
            "failures" => Outcome::Fail,
            "pending" => Outcome::Skip,
            _ => return Ok(()),
        };
        let test: Test = serde_json::from_value(element)?;
        if outcome == Outcome::Fail && test.is_outside_any_test() {
            sink.error(format!("{}: {}", test.title, test.thrown("message")));
            return Ok(());
        }
        hand_on_with_retries(test.to_case(outcome, self.started_at), test.current_retry, &[], sink)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    title: String,
    full_title: String,
    file: Option<String>,
    /// In milliseconds.
    duration: Option<f64>,
    current_retry: usize,
    /// Whatever was thrown, which need not be an object.
    #[serde(rename = "err")]
    error: Value,
}

impl Test {
    /// A field of what was thrown, or nothing.
    fn thrown(&self, field: &str) -> &str {
        self.error[field].as_str().unwrap_or_default()
    }

    /// The test that a `beforeEach` hook ran for. The hook's failure belongs to that test, as a fixture's does.
    fn test_being_set_up(&self) -> Option<&str> {
        let (_, quoted_title) = self.title.strip_prefix(BEFORE_EACH)?.split_once(" for \"")?;
        quoted_title.strip_suffix('"')
    }

    fn is_outside_any_test(&self) -> bool {
        let is_hook = HOOK_TITLES.iter().any(|start| self.title.starts_with(start));
        (is_hook && self.test_being_set_up().is_none()) || self.title == UNCAUGHT_ERROR_TITLE
    }

    fn names(&self) -> Vec<String> {
        let own = self.test_being_set_up().unwrap_or(&self.title).to_owned();
        // The outer titles come joined with spaces, and cannot be told apart again.
        let outer = self.full_title.strip_suffix(&self.title).unwrap_or_default().trim_end();
        if outer.is_empty() { vec![own] } else { vec![outer.to_owned(), own] }
    }

    fn to_case(&self, listed_as: Outcome, started_at: Option<Millis>) -> Case {
        let outcome = if self.thrown("code") == "ERR_MOCHA_TIMEOUT" { Outcome::Timeout } else { listed_as };
        let case = Case {
            file: self.file.clone(),
            at: started_at,
            listed_once: true,
            duration_ms: self.duration.unwrap_or(0.0),
            ..Case::new("", self.names(), outcome)
        };
        let stack = self.thrown("stack");
        case.explained(if stack.is_empty() { self.thrown("message") } else { stack })
    }
}
