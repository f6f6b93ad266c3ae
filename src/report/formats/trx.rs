//! Visual Studio's TRX, which `dotnet test` writes.
//!
//! A result names its class only through a definition that usually comes later, so the results are held until the
//! file ends.

use crate::model::{Millis, Outcome, text, time};
use crate::report::case::Case;
use crate::report::detail;
use crate::report::format::{Format, Syntax};
use crate::report::input::Input;
use crate::report::proportion::check_waiting_results;
use crate::report::sink::Sink;
use crate::report::xml::{self, Element, Ending, Item};
use anyhow::Result;
use std::collections::HashMap;

pub const FORMAT: Format =
    Format { name: "trx", syntax: Syntax::Xml { recognises: |head| xml::root_name(head) == Some("TestRun"), read } };

/// The outcomes of a run that did not reach its end.
const STOPPED_RUN_OUTCOMES: [&str; 3] = ["Aborted", "Timeout", "PassedButRunAborted"];
const FAILED_RUN_OUTCOMES: [&str; 2] = ["Error", "Failed"];

/// When its test host crashes, `dotnet test` calls the run failed, and only a remark says that it stopped.
const ABORT_REMARK: &str = "test run was aborted";

fn read(input: &mut Input, sink: &mut dyn Sink) -> Result<()> {
    let mut run = TestRun::default();
    let ending = xml::read(input, &mut |item| {
        match item {
            Item::Open(element) => run.open(element),
            Item::Text(text) => run.text(text),
            Item::Close(name) => run.close(name),
        }
        check_waiting_results(run.results.len())
    })?;

    let has_failed_test = run.results.iter().any(|result| result.outcome.failed());
    if ending == Ending::CutOff {
        sink.incomplete(xml::CUT_OFF.into());
    } else if STOPPED_RUN_OUTCOMES.contains(&run.outcome.as_str()) || run.was_aborted {
        sink.incomplete("the run was aborted".into());
    } else if FAILED_RUN_OUTCOMES.contains(&run.outcome.as_str()) && !has_failed_test {
        sink.error(format!("the run's outcome is {}", run.outcome));
    }
    for result in run.results {
        let class = run.classes.get(&result.test_id).map_or("", String::as_str);
        sink.try_case(result.into_case(class))?;
    }
    Ok(())
}

#[derive(Default)]
struct TestRun {
    results: Vec<TestResult>,
    /// The results whose elements have not closed yet, outermost first.
    open_results: Vec<TestResult>,
    is_in_error_info: bool,
    is_in_run_info: bool,
    was_aborted: bool,
    /// The class of each test, by the test's ID.
    classes: HashMap<String, String>,
    /// The ID of the test whose definition is being read.
    defined_test: Option<String>,
    outcome: String,
}

impl TestRun {
    fn open(&mut self, element: &Element) {
        match element.name() {
            "UnitTestResult" => {
                if let Some(outer) = self.open_results.last_mut() {
                    outer.has_data_rows = true;
                }
                self.open_results.push(TestResult::new(element));
            }
            "ErrorInfo" => self.is_in_error_info = true,
            "RunInfo" => self.is_in_run_info = true,
            "UnitTest" => self.defined_test = Some(element.attribute_or_empty("id")),
            "TestMethod" => {
                // The name of the assembly may follow that of the class, after a comma.
                let class = element.attribute_or_empty("className").split(',').next().unwrap_or_default().to_owned();
                if let Some(id) = self.defined_test.take() {
                    self.classes.insert(id, class);
                }
            }
            "ResultSummary" => self.outcome = element.attribute_or_empty("outcome"),
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        self.was_aborted |= self.is_in_run_info && text.contains(ABORT_REMARK);
        if self.is_in_error_info
            && let Some(result) = self.open_results.last_mut()
        {
            detail::append(&mut result.error, text);
        }
    }

    fn close(&mut self, name: &str) {
        match name {
            "ErrorInfo" => self.is_in_error_info = false,
            "RunInfo" => self.is_in_run_info = false,
            "UnitTestResult" => self.results.extend(self.open_results.pop().filter(|result| !result.has_data_rows)),
            _ => {}
        }
    }
}

struct TestResult {
    test_id: String,
    name: String,
    outcome: Outcome,
    started_at: Option<Millis>,
    duration_ms: f64,
    error: String,
    /// The result only sums up the results inside it, each of which is a test.
    has_data_rows: bool,
}

impl TestResult {
    fn new(element: &Element) -> Self {
        let outcome = match element.attribute_or_empty("outcome").as_str() {
            "Passed" | "PassedButRunAborted" | "Warning" => Outcome::Pass,
            "Failed" | "Error" => Outcome::Fail,
            "Timeout" => Outcome::Timeout,
            "NotExecuted" | "Inconclusive" => Outcome::Skip,
            _ => Outcome::Unknown,
        };
        Self {
            test_id: element.attribute_or_empty("testId"),
            name: element.attribute_or_empty("testName"),
            outcome,
            started_at: time::parse(&element.attribute_or_empty("startTime")),
            duration_ms: parse_seconds(&element.attribute_or_empty("duration")) * 1000.0,
            error: String::new(),
            has_data_rows: false,
        }
    }

    fn into_case(self, class: &str) -> Case {
        // Some test frameworks put the class before the test's name.
        let name = self.name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(&self.name);
        Case {
            duration_ms: self.duration_ms,
            at: self.started_at,
            listed_once: true,
            message: text::headline(&self.error),
            detail: self.error,
            ..Case::new(class, vec![name.to_owned()], self.outcome)
        }
    }
}

/// Reads `HOURS:MINUTES:SECONDS`, in which the seconds may have a decimal comma.
fn parse_seconds(duration: &str) -> f64 {
    let mut seconds = 0.0;
    for part in duration.split(':') {
        seconds = seconds * 60.0 + part.replace(',', ".").parse().unwrap_or(0.0);
    }
    seconds
}
