//! The JSON events of Rust's built-in test harness.

use super::{Case, Input, Report, Sink, append};
use crate::model::Outcome;
use serde::Deserialize;

#[derive(Deserialize)]
struct Event {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    event: String,
    #[serde(default)]
    name: String,
    #[serde(default)]
    stdout: String,
    #[serde(default)]
    message: String,
    #[serde(default)]
    reason: String,
    #[serde(default)]
    exec_time: f64,
}

#[derive(Default)]
pub struct Harness {
    running: Vec<String>,
    /// What was printed between events since no test was running.
    output: String,
    started: u64,
    in_suite: bool,
}

pub(super) fn read(input: &mut Input, sink: &mut dyn Sink) -> anyhow::Result<()> {
    let (mut harness, mut found, mut is_cut_off) = (Harness::default(), Report::default(), false);
    let mut pass_on = |found: &mut Report, is_cut_off| {
        super::acquit_bystanders(&mut found.cases, is_cut_off);
        found.incomplete.take().into_iter().for_each(|why| sink.incomplete(why));
        found.cases.drain(..).for_each(|case| sink.case(case));
    };
    input.lines(|line, is_whole| {
        is_cut_off = !is_whole && !line.ends_with('}');
        harness.line(format!("{line}\n").as_bytes(), &mut found);
        pass_on(&mut found, false);
        Ok(())
    })?;
    harness.close(&mut found);
    pass_on(&mut found, is_cut_off);
    Ok(())
}

impl Harness {
    pub fn started(&self) -> u64 {
        self.started
    }

    /// Takes one line, in which a test's own output may be glued to the front of an event.
    pub fn line(&mut self, line: &[u8], sink: &mut dyn Sink) {
        let starts =
            memchr::memchr_iter(b'{', line).filter(|&at| line[at + 1..].trim_ascii_start().starts_with(b"\"type\""));
        let found = starts.take(8).find_map(|at| Some((at, serde_json::from_slice::<Event>(&line[at..]).ok()?)));
        append(&mut self.output, &String::from_utf8_lossy(&line[..found.as_ref().map_or(line.len(), |(at, _)| *at)]));
        let Some((_, event)) = found else { return };
        let outcome = match (&*event.kind, &*event.event) {
            ("suite", phase) => {
                self.in_suite &= phase == "started";
                self.close(sink);
                self.in_suite = phase == "started";
                return;
            }
            ("test", "started") => {
                if self.running.is_empty() {
                    self.output.clear();
                }
                self.started += 1;
                return self.running.push(event.name);
            }
            ("test", "ok") => Outcome::Pass,
            ("test", "failed") if event.reason == "time limit exceeded" => Outcome::Timeout,
            ("test", "failed") => Outcome::Fail,
            ("test", "ignored") => Outcome::Skip,
            _ => return,
        };
        self.running.retain(|name| *name != event.name);
        // Tests run on threads that bear their names, which picks a test's panic out of shared output.
        let own =
            self.output.rfind(&format!("thread '{}' ", event.name)).map_or(&*self.output, |at| &self.output[at..]);
        let detail = if event.stdout.is_empty() { own } else { &event.stdout };
        let case = Case {
            duration_ms: event.exec_time * 1000.0,
            message: event.message,
            listed_once: true,
            ..Case::new("", vec![event.name], outcome)
        };
        sink.case(if outcome.failed() { case.explained(detail) } else { case });
    }

    /// The process has ended. What is still running died with it.
    pub fn close(&mut self, sink: &mut dyn Sink) {
        if self.in_suite {
            sink.incomplete("a test binary did not reach its end".into());
        }
        for name in self.running.drain(..).filter(|_| self.in_suite) {
            sink.case(Case { open: true, ..Case::new("", vec![name], Outcome::Fatal) }.explained(&self.output));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = r#"{ "type": "suite", "event": "started", "test_count": 1 }
{ "type": "test", "event": "started", "name": "t" }
"#;

    fn read(rest: &str) -> Vec<Case> {
        let (mut harness, mut report) = (Harness::default(), Report::default());
        [START, rest].concat().split_inclusive('\n').for_each(|line| harness.line(line.as_bytes(), &mut report));
        harness.close(&mut report);
        report.cases
    }

    #[test]
    fn finds_an_event_behind_raw_output() {
        let cases = read(r#"{"type" no newline{ "type": "test", "name": "t", "event": "ok" }"#);
        assert_eq!(cases.iter().map(|case| case.outcome).collect::<Vec<_>>(), [Outcome::Pass]);
    }

    #[test]
    fn a_start_without_an_end_is_open() {
        assert!(matches!(&read("")[..], [Case { open: true, outcome: Outcome::Fatal, .. }]));
    }
}
