//! The JSON report of Jest, and that of Vitest, which has the same shape and fewer keys.

use crate::model::{Millis, Outcome, text};
use crate::report::case::Case;
use crate::report::failure::Account;
use crate::report::format::{DocumentReader, Format, Syntax};
use crate::report::retries::hand_on_with_retries;
use crate::report::sink::Sink;
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

const FILES: &str = "testResults";
const WAS_INTERRUPTED: &str = "wasInterrupted";

/// Jest heads the message of a file with this if the file did not load, or if an `afterAll` hook threw.
const FILE_ERROR_HEADING: &str = "Test suite failed to run";

pub const JEST: Format = Format {
    name: "jest",
    syntax: Syntax::JsonDocument {
        large_keys: &[FILES],
        new_reader: || Box::new(Reader { identifying_keys: &["numRuntimeErrorTestSuites", WAS_INTERRUPTED] }),
    },
};

/// Jest writes a key of its own before the list of files, so a report that reaches the list first is Vitest's.
pub const VITEST: Format = Format {
    name: "vitest",
    syntax: Syntax::JsonDocument {
        large_keys: &[FILES],
        new_reader: || Box::new(Reader { identifying_keys: &[FILES] }),
    },
};

struct Reader {
    identifying_keys: &'static [&'static str],
}

impl DocumentReader for Reader {
    fn recognises(&self, key: &str) -> bool {
        self.identifying_keys.contains(&key)
    }

    fn value(&mut self, key: &str, value: &Value, sink: &mut dyn Sink) {
        if key == WAS_INTERRUPTED && *value == true {
            sink.incomplete("the run was interrupted".into());
        }
    }

    fn element(&mut self, key: &str, element: Value, sink: &mut dyn Sink) -> Result<()> {
        if key != FILES {
            return Ok(());
        }
        let file: File = serde_json::from_value(element)?;
        if let Some(error) = file.error_outside_tests() {
            sink.error(error);
        }
        let started_at = file.start_time.map(|time| time as Millis);
        for test in file.assertion_results {
            test.hand_on(&file.name, started_at, sink)?;
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    start_time: Option<f64>,
    /// The file's path.
    name: String,
    status: String,
    message: Option<String>,
    assertion_results: Vec<Test>,
}

impl File {
    /// What made the file fail, apart from any of its tests.
    fn error_outside_tests(&self) -> Option<String> {
        if self.status != "failed" {
            return None;
        }
        let message = text::clean(self.message.as_deref().unwrap_or_default());
        let has_failed_test = self.assertion_results.iter().any(|test| test.status == "failed");
        let reason = match message.rsplit_once(FILE_ERROR_HEADING) {
            Some((_, reason)) => text::headline(reason),
            None if has_failed_test => return None,
            None => text::headline(&message),
        };
        let reason = if reason.is_empty() { "a hook failed" } else { &reason };
        let file_name = self.name.rsplit('/').next().unwrap_or_default();
        Some(format!("{file_name}: {reason}"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    /// In milliseconds.
    duration: Option<f64>,
    failure_messages: Option<Vec<String>>,
    /// How often Jest executed the test, retries included. Vitest has no such count.
    invocations: Option<usize>,
    retry_reasons: Vec<String>,
    /// Anything that was attached to the test. In flakelab's own runs, that includes the config's project.
    meta: Value,
}

impl Test {
    fn outcome(&self) -> Outcome {
        match self.status.as_str() {
            "passed" => Outcome::Pass,
            "failed" => Outcome::Fail,
            "pending" | "skipped" | "todo" | "disabled" => Outcome::Skip,
            _ => Outcome::Unknown,
        }
    }

    fn hand_on(self, file: &str, started_at: Option<Millis>, sink: &mut dyn Sink) -> Result<()> {
        let outcome = self.outcome();
        // When Jest only lists the tests, it marks each as passed.
        if outcome == Outcome::Pass && self.invocations == Some(0) {
            return Ok(());
        }
        let mut names = self.ancestor_titles;
        names.retain(|title| !title.is_empty());
        names.push(self.title);
        let last = Case {
            file: Some(file.to_owned()),
            variant: self.meta["flakelabVariant"].as_str().filter(|name| !name.is_empty()).map(String::from),
            at: started_at,
            listed_once: true,
            duration_ms: self.duration.unwrap_or(0.0),
            ..Case::new("", names, outcome)
        };

        let failures = self.failure_messages.unwrap_or_default();
        if self.invocations.is_none() && outcome == Outcome::Pass {
            // Vitest's only sign of a retry is a pass that has failure messages.
            return hand_on_with_retries(last, failures.len(), &failures, sink);
        }
        let retries = self.invocations.unwrap_or(1).saturating_sub(1);
        let separate_accounts = failures.iter().map(|failure| Account::trace("", failure)).collect();
        let last = Case { separate_accounts, ..last };
        hand_on_with_retries(last.explained(&failures.join("\n\n")), retries, &self.retry_reasons, sink)
    }
}
