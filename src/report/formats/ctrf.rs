//! The Common Test Report Format.

use crate::model::{Millis, Outcome, text};
use crate::report::case::Case;
use crate::report::declared::Counts;
use crate::report::format::{DocumentReader, Format, Syntax};
use crate::report::proportion::check_waiting_results;
use crate::report::retries::hand_on_with_retries;
use crate::report::sink::Sink;
use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashMap;

const TESTS: &str = "results.tests";

pub const FORMAT: Format = Format {
    name: "ctrf",
    syntax: Syntax::JsonDocument { large_keys: &["results", TESTS], new_reader: || Box::<Reader>::default() },
};

#[derive(Default)]
struct Reader {
    started_at: Option<Millis>,
    declared: Counts,
    listed: Counts,
    /// The tests wait for the end of the report, which shows whether any of them share a name.
    tests: Vec<Test>,
}

impl DocumentReader for Reader {
    fn recognises(&self, key: &str) -> bool {
        key == "results.tool" || key == TESTS
    }

    fn value(&mut self, key: &str, value: &Value, _: &mut dyn Sink) {
        if key == "results.summary" {
            self.started_at = value["start"].as_i64();
            let count = |name: &str| value[name].as_u64().unwrap_or(0);
            self.declared = Counts { tests: count("tests"), failures: count("failed") };
        }
    }

    fn element(&mut self, key: &str, element: Value, _: &mut dyn Sink) -> Result<()> {
        if key != TESTS {
            return Ok(());
        }
        check_waiting_results(self.tests.len())?;
        self.tests.push(serde_json::from_value(element)?);
        Ok(())
    }

    fn finish(&mut self, sink: &mut dyn Sink) -> Result<()> {
        let mut namesakes: HashMap<_, usize> = HashMap::new();
        for test in self.tests.iter().filter(|test| test.distinction().is_some()) {
            *namesakes.entry(test.place()).or_default() += 1;
        }
        for test in &self.tests {
            let has_namesake = test.distinction().is_some() && namesakes[&test.place()] > 1;
            test.hand_on(has_namesake, self.started_at, sink)?;
            self.listed.add(test.outcome().failed());
        }
        self.listed.check_against(self.declared, sink);
        Ok(())
    }
}

/// A test, or one of its retries.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    name: Option<String>,
    test_id: Option<String>,
    parameters: Option<Value>,
    status: String,
    /// One name, or a list of names.
    #[serde(default)]
    suite: Value,
    file_path: Option<String>,
    browser: Option<String>,
    device: Option<String>,
    /// In milliseconds.
    duration: Option<f64>,
    start: Option<Millis>,
    message: Option<String>,
    trace: Option<String>,
    retries: Option<usize>,
    flaky: Option<bool>,
    retry_attempts: Option<Vec<Test>>,
}

impl Test {
    fn hand_on(&self, has_namesake: bool, run_started_at: Option<Millis>, sink: &mut dyn Sink) -> Result<()> {
        let blank = Case {
            file: self.file_path.clone(),
            variant: self.variant(),
            at: run_started_at,
            listed_once: true,
            ..Case::new("", self.distinct_names(has_namesake), Outcome::Unknown)
        };
        let listed = self.retry_attempts.as_deref().unwrap_or_default();
        if listed.is_empty() {
            return hand_on_with_retries(self.fill_in(blank), self.retry_count(), &[], sink);
        }
        let mut executions: Vec<&Self> = listed.iter().collect();
        if !self.includes_final_attempt(listed) {
            executions.push(self);
        }
        for (execution, attempt) in executions.into_iter().zip(1..) {
            sink.try_case(Case { attempt, ..execution.fill_in(blank.clone()) })?;
        }
        Ok(())
    }

    fn names(&self) -> Vec<String> {
        let suites = match &self.suite {
            Value::Array(suites) => suites.as_slice(),
            suite => std::slice::from_ref(suite),
        };
        let mut names: Vec<String> = suites.iter().filter_map(Value::as_str).map(str::to_owned).collect();
        names.extend(self.name.clone());
        names
    }

    /// All that names the test, apart from its distinction.
    fn place(&self) -> (Option<&str>, Vec<String>, Option<String>) {
        (self.file_path.as_deref(), self.names(), self.variant())
    }

    /// What tells the test from its namesakes in every run. `id` and `executionId` may be new each time.
    fn distinction(&self) -> Option<String> {
        let parameters = self.parameters.as_ref().filter(|value| value.as_object().is_some_and(|all| !all.is_empty()));
        self.test_id.clone().or_else(|| parameters.map(Value::to_string))
    }

    /// A name with no file or suite may have namesakes in other reports, so it never stands without its `testId`.
    fn distinct_names(&self, has_namesake: bool) -> Vec<String> {
        let mut names = self.names();
        let is_bare =
            self.file_path.is_none() && names.len() == 1 && self.test_id.is_some() && self.test_id != self.name;
        if let Some(distinction) = self.distinction().filter(|_| has_namesake || is_bare) {
            let name = names.pop().unwrap_or_default();
            names.push(format!("{name} [{distinction}]"));
        }
        names
    }

    fn variant(&self) -> Option<String> {
        let parts: Vec<&str> = [self.browser.as_deref(), self.device.as_deref()].into_iter().flatten().collect();
        Some(parts.join(" ")).filter(|variant| !variant.is_empty())
    }

    /// A pass that is marked as flaky has had at least one retry, even if the report counts none.
    fn retry_count(&self) -> usize {
        let retries = self.retries.unwrap_or(0);
        if self.flaky == Some(true) && self.outcome() == Outcome::Pass { retries.max(1) } else { retries }
    }

    /// Some reporters list the final attempt among the retries, and some do not.
    fn includes_final_attempt(&self, listed: &[Self]) -> bool {
        let Some(last) = listed.last() else { return false };
        if last.outcome() == Outcome::Pass {
            return true;
        }
        match self.retries {
            Some(retries) => listed.len() > retries,
            None => last.status == self.status,
        }
    }

    fn outcome(&self) -> Outcome {
        match self.status.as_str() {
            "passed" => Outcome::Pass,
            "failed" => Outcome::Fail,
            "skipped" | "pending" => Outcome::Skip,
            _ => Outcome::Unknown,
        }
    }

    /// Adds the result of this execution to a case that only says which test it is.
    fn fill_in(&self, blank: Case) -> Case {
        let outcome = self.outcome();
        let message = if outcome == Outcome::Pass { "" } else { self.message.as_deref().unwrap_or_default() };
        let case = Case {
            outcome,
            message: text::headline(message),
            duration_ms: self.duration.unwrap_or(0.0),
            at: self.start.or(blank.at),
            ..blank
        };
        case.explained(self.trace.as_deref().unwrap_or(message))
    }
}
