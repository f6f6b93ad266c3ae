//! Go's test events: as a test binary frames them with `-test.v=test2json`, or through `go_json`.

use super::{Case, Sink, append};
use crate::model::Outcome;
use std::collections::HashMap;

/// Only the testing package prints this before a marker, so a test's own output cannot pass for one.
const FRAME: u8 = 0x16;

#[derive(Default)]
struct Running {
    output: String,
    paused: bool,
    order: u64,
}

/// The tests of one package that have started and not yet ended.
#[derive(Default)]
pub struct Package {
    name: String,
    running: HashMap<String, Running>,
    /// The test to which unframed output belongs.
    current: String,
    /// What was printed outside any test.
    output: String,
    started: u64,
    top_level_started: u64,
}

impl Package {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn top_level_started(&self) -> u64 {
        self.top_level_started
    }

    /// Takes one line of a test binary's output.
    pub fn framed_line(&mut self, line: &[u8], sink: &mut dyn Sink) {
        let (before, marker) = line.split_at(memchr::memrchr(FRAME, line).unwrap_or(line.len()));
        let current = std::mem::take(&mut self.current);
        self.print(&current, &String::from_utf8_lossy(before));
        self.current = current;
        let marker = String::from_utf8_lossy(marker.get(1..).unwrap_or_default());
        let mut words = marker.split_whitespace();
        let (Some("===" | "---"), Some(action)) = (words.next(), words.next()) else { return };
        let test = words.next().unwrap_or_default();
        let seconds = words.next().and_then(|time| time.trim_matches(['(', 's', ')']).parse().ok()).unwrap_or(0.0);
        match action {
            "RUN" => self.run(test),
            "PAUSE" | "CONT" => self.pause(test, action == "PAUSE"),
            "PASS:" => self.end(test, Outcome::Pass, seconds, sink),
            "FAIL:" => self.end(test, Outcome::Fail, seconds, sink),
            "SKIP:" => self.end(test, Outcome::Skip, seconds, sink),
            _ => {}
        }
        self.current = test.into();
    }

    pub(super) fn run(&mut self, test: &str) {
        self.started += 1;
        self.top_level_started += u64::from(!test.contains('/'));
        self.running.insert(test.into(), Running { order: self.started, ..Running::default() });
    }

    pub(super) fn pause(&mut self, test: &str, paused: bool) {
        if let Some(running) = self.running.get_mut(test) {
            running.paused = paused;
            self.top_level_started += u64::from(!paused && !test.contains('/'));
        }
    }

    pub(super) fn print(&mut self, test: &str, text: &str) {
        append(self.running.get_mut(test).map_or(&mut self.output, |running| &mut running.output), text);
    }

    pub(super) fn end(&mut self, test: &str, outcome: Outcome, seconds: f64, sink: &mut dyn Sink) {
        let output = self.running.remove(test).unwrap_or_default().output;
        let case = Case { duration_ms: seconds * 1000.0, ..Case::new(&self.name, vec![test.into()], outcome) };
        // A parent fails with its subtest, and has nothing of its own to say about it.
        let mut parents = test.rmatch_indices('/').map(|(at, _)| &test[..at]);
        if outcome.failed()
            && let Some(parent) = parents.find(|parent| self.running.contains_key(*parent))
        {
            self.print(parent, &output);
        }
        sink.case(if outcome == Outcome::Pass { case } else { case.explained(&output) });
    }

    /// The process has ended. What is still running died with it.
    pub fn close(&mut self, sink: &mut dyn Sink) {
        let mut open: Vec<_> = self.running.drain().collect();
        open.sort_by_key(|(_, running)| running.order);
        let timed_out = open.iter().any(|(_, running)| running.output.contains("panic: test timed out"));
        for (test, Running { output, paused, .. }) in open {
            let outcome = match () {
                () if paused => Outcome::Unknown,
                () if timed_out => Outcome::Timeout,
                () => Outcome::Fatal,
            };
            sink.case(Case { open: !paused, ..Case::new(&self.name, vec![test], outcome) }.explained(&output));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Report;

    fn read(stream: &str) -> Vec<(String, Outcome, String)> {
        let (mut package, mut report) = (Package::default(), Report::default());
        stream
            .replace('^', "\x16")
            .split_inclusive('\n')
            .for_each(|line| package.framed_line(line.as_bytes(), &mut report));
        package.close(&mut report);
        report.cases.into_iter().map(|case| (case.name().to_owned(), case.outcome, case.message)).collect()
    }

    #[test]
    fn printed_markers_are_only_output() {
        let cases = read("^=== RUN   TestA\n--- FAIL: TestA (0.00s)\nno newline^--- PASS: TestA (0.01s)\n^PASS\n");
        assert_eq!(cases, [("TestA".into(), Outcome::Pass, String::new())]);
    }

    #[test]
    fn a_parent_takes_its_subtests_message() {
        let cases = read("^=== RUN T\n^=== RUN T/s\n    a_test.go:4: no\n^--- FAIL: T/s (0s)\n^--- FAIL: T (0s)\n");
        assert_eq!(cases[1], ("T".into(), Outcome::Fail, "no".into()));
    }

    #[test]
    fn a_crash_is_not_the_fault_of_a_paused_test() {
        let cases = read("^=== RUN A\n^=== PAUSE A\n^=== RUN B\npanic: boom\n");
        assert_eq!(cases[0].1, Outcome::Unknown);
        assert_eq!(cases[1], ("B".into(), Outcome::Fatal, "panic: boom".into()));
    }
}
