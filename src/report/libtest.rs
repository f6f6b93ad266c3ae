//! Follows the JSON events of Rust's built-in test harness, line by line.

use super::case::Case;
use super::detail;
use super::sink::Sink;
use crate::model::Outcome;
use crate::model::encoding::decode;
use serde::Deserialize;

/// A test may print text that looks like the start of an event, so this many such places in a line are tried.
const MOST_STARTS_TRIED: usize = 8;

/// Of the tests that die together, this many are given the output that they shared.
const MOST_COPIES_OF_OUTPUT: usize = 64;

#[derive(Deserialize)]
struct Event {
    /// `suite` or `test`.
    #[serde(rename = "type")]
    subject: String,
    #[serde(default, rename = "event")]
    action: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    stdout: String,
    #[serde(default)]
    message: String,
    #[serde(default)]
    reason: String,
    #[serde(default, rename = "exec_time")]
    seconds: f64,
    /// At the start of a suite, how many tests it has.
    #[serde(default)]
    test_count: u64,
    /// At the end of a suite, how many of its tests ended in each way.
    passed: Option<u32>,
    #[serde(default)]
    failed: u32,
    #[serde(default)]
    ignored: u32,
    #[serde(default)]
    measured: u32,
}

impl Event {
    /// How the test ended, or `None` if the event is not the end of one.
    fn outcome(&self) -> Option<Outcome> {
        match self.action.as_str() {
            "ok" => Some(Outcome::Pass),
            "failed" if self.reason == "time limit exceeded" => Some(Outcome::Timeout),
            "failed" => Some(Outcome::Fail),
            "ignored" => Some(Outcome::Skip),
            _ => None,
        }
    }
}

/// The state of one test binary after another.
#[derive(Default)]
pub struct Harness {
    running: Vec<String>,
    /// What has been printed between events since a moment at which no test was running.
    output: String,
    started: u64,
    is_in_suite: bool,
    tests_in_suite: u64,
    suite_has_failure: bool,
}

impl Harness {
    /// How many tests have started.
    pub fn started(&self) -> u64 {
        self.started
    }

    pub fn is_in_suite(&self) -> bool {
        self.is_in_suite
    }

    /// Takes one line of the binary's output.
    pub fn line(&mut self, line: &[u8], sink: &mut dyn Sink) {
        let (printed, event) = split_off_event(line);
        detail::append(&mut self.output, &decode(printed));
        let Some(event) = event else { return };
        match (event.subject.as_str(), event.action.as_str()) {
            ("suite", "started") => {
                // If the binary before this one is still in its suite, it has died.
                self.close(sink);
                self.is_in_suite = true;
                self.tests_in_suite = event.test_count;
                self.suite_has_failure = false;
            }
            ("suite", _) => self.end_suite(&event, sink),
            ("test", "started") => self.start_test(event.name),
            ("test", _) => self.end_test(event, sink),
            _ => {}
        }
    }

    /// Notes that the process has ended. The tests that were still running died with it.
    pub fn close(&mut self, sink: &mut dyn Sink) {
        let running = std::mem::take(&mut self.running);
        if !self.is_in_suite {
            return;
        }
        sink.incomplete("a test binary did not reach its end".into());
        for (index, name) in running.into_iter().enumerate() {
            let output = if index < MOST_COPIES_OF_OUTPUT { self.output.as_str() } else { "" };
            sink.case(Case { open: true, ..Case::new("", vec![name], Outcome::Fatal) }.explained(output));
        }
    }

    fn end_suite(&mut self, end: &Event, sink: &mut dyn Sink) {
        self.is_in_suite = false;
        self.running.clear();
        let Some(passed) = end.passed else { return };
        let ended: u64 = [passed, end.failed, end.ignored, end.measured].into_iter().map(u64::from).sum();
        if ended < self.tests_in_suite {
            sink.incomplete(format!("a test binary stopped after {ended} of its {} tests", self.tests_in_suite));
        } else if end.failed > 0 && !self.suite_has_failure {
            sink.error("a test binary counts failures, but lists none".into());
        }
    }

    fn start_test(&mut self, name: String) {
        if self.running.is_empty() {
            self.output.clear();
        }
        self.started += 1;
        self.running.push(name);
    }

    fn end_test(&mut self, event: Event, sink: &mut dyn Sink) {
        let Some(outcome) = event.outcome() else { return };
        self.running.retain(|name| *name != event.name);
        let case = Case {
            duration_ms: event.seconds * 1000.0,
            message: event.message,
            listed_once: true,
            ..Case::new("", vec![event.name], outcome)
        };
        if !outcome.failed() {
            return sink.case(case);
        }
        self.suite_has_failure = true;
        let text = if event.stdout.is_empty() { self.output_of(case.name()) } else { &event.stdout };
        sink.case(case.explained(text));
    }

    /// A test runs on a thread that bears its name, which picks its panic out of the output that all tests share.
    fn output_of(&self, test: &str) -> &str {
        let start = self.output.rfind(&format!("thread '{test}' ")).unwrap_or(0);
        &self.output[start..]
    }
}

/// Splits a line into what a test printed without a newline, and the event that follows that.
fn split_off_event(line: &[u8]) -> (&[u8], Option<Event>) {
    let begins_event = |&brace: &usize| line[brace + 1..].trim_ascii_start().starts_with(b"\"type\"");
    for start in memchr::memchr_iter(b'{', line).filter(begins_event).take(MOST_STARTS_TRIED) {
        if let Ok(event) = serde_json::from_slice(&line[start..]) {
            return (&line[..start], Some(event));
        }
    }
    (line, None)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Report;

    const START: &str = r#"{ "type": "suite", "event": "started", "test_count": 1 }
{ "type": "test", "event": "started", "name": "t" }
"#;

    fn cases_after_start(rest: &str) -> Vec<Case> {
        let mut harness = Harness::default();
        let mut report = Report::default();
        for line in format!("{START}{rest}").split_inclusive('\n') {
            harness.line(line.as_bytes(), &mut report);
        }
        harness.close(&mut report);
        report.cases
    }

    #[test]
    fn finds_an_event_behind_raw_output() {
        let cases = cases_after_start(r#"{"type" no newline{ "type": "test", "name": "t", "event": "ok" }"#);
        assert!(matches!(cases[..], [Case { outcome: Outcome::Pass, .. }]));
    }

    #[test]
    fn a_start_without_an_end_is_open() {
        let cases = cases_after_start("");
        assert!(matches!(cases[..], [Case { open: true, outcome: Outcome::Fatal, .. }]));
    }
}
