//! The Common Test Report Format.

use super::{Case, MOST_RETRIES, Sink, after_retries};
use crate::model::{Millis, Outcome, text};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    name: Option<String>,
    status: String,
    /// One name, or a list of them.
    #[serde(default)]
    suite: Value,
    file_path: Option<String>,
    browser: Option<String>,
    device: Option<String>,
    duration: Option<f64>,
    start: Option<Millis>,
    message: Option<String>,
    trace: Option<String>,
    retries: Option<usize>,
    flaky: Option<bool>,
    retry_attempts: Option<Vec<Test>>,
}

impl Test {
    fn apply(&self, case: &Case) -> Case {
        let outcome = match &*self.status {
            "passed" => Outcome::Pass,
            "failed" => Outcome::Fail,
            "skipped" | "pending" => Outcome::Skip,
            _ => Outcome::Unknown,
        };
        let message = self.message.as_deref().filter(|_| outcome != Outcome::Pass).unwrap_or_default();
        let case = Case {
            outcome,
            message: text::headline(message),
            duration_ms: self.duration.unwrap_or(0.0),
            at: self.start.or(case.at),
            ..case.clone()
        };
        case.explained(self.trace.as_deref().unwrap_or(message))
    }
}

pub fn test(test: Test, at: Option<Millis>, sink: &mut dyn Sink) {
    let suites =
        test.suite.as_array().map_or(std::slice::from_ref(&test.suite), Vec::as_slice).iter().filter_map(Value::as_str);
    let names = suites.chain(test.name.as_deref()).map(Into::into).collect();
    let variant =
        Some([test.browser.as_deref(), test.device.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(" "))
            .filter(|it| !it.is_empty());
    let case =
        Case { file: test.file_path.clone(), variant, at, listed_once: true, ..Case::new("", names, Outcome::Unknown) };
    let listed = test.retry_attempts.as_deref().unwrap_or_default();
    let Some(last) = listed.last() else {
        let retries = test.retries.unwrap_or(0).max(usize::from(test.flaky == Some(true) && test.status == "passed"));
        return after_retries(vec![None; retries.min(MOST_RETRIES)], test.apply(&case), sink);
    };
    // Some reporters list the final attempt with the earlier ones, and some do not.
    let has_final =
        test.retries.map_or(last.status == test.status, |retries| listed.len() > retries) || last.status == "passed";
    for (attempt, number) in listed.iter().chain((!has_final).then_some(&test)).zip(1..) {
        sink.case(Case { attempt: number, ..attempt.apply(&case) });
    }
}
