//! Follows the tests of one Go package, from the lines that its test binary prints or from `go test -json`.

use super::case::Case;
use super::detail;
use super::sink::{Report, Sink};
use crate::model::Outcome;
use crate::model::encoding::decode;
use std::collections::HashMap;

/// With `-test.v=test2json`, the testing package prints this byte before each of its own lines, so that a test's
/// output cannot pass for one of them.
const FRAME: u8 = 0x16;

const TIMEOUT_PANIC: &str = "panic: test timed out";

/// A test that has started and not yet ended.
#[derive(Default)]
struct Running {
    output: String,
    /// A parallel test is paused while it waits for its turn.
    is_paused: bool,
    start_order: u64,
    /// The top-level test that started it, unless it is one itself.
    host: Option<String>,
    /// The tests that it started and that have failed.
    failed_guests: Vec<String>,
}

#[derive(Default)]
pub struct Package {
    name: String,
    running: HashMap<String, Running>,
    /// The test that the latest framed line named, to which the output after that line belongs.
    current_test: String,
    /// The top-level test that has started, and has neither paused nor ended.
    serial_test: Option<String>,
    started: u64,
    top_level_started: u64,
}

impl Package {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// How often a test that is no subtest has started or resumed. It shows that the binary is making progress.
    pub fn top_level_started(&self) -> u64 {
        self.top_level_started
    }

    /// The tests that have called `t.Parallel` and wait for their turn.
    pub fn paused_tests(&self) -> impl Iterator<Item = &str> {
        self.running.iter().filter(|(_, running)| running.is_paused).map(|(test, _)| test.as_str())
    }

    /// The tests that have started, and have neither paused nor ended.
    pub fn active_tests(&self) -> impl Iterator<Item = &str> {
        self.running.iter().filter(|(_, running)| !running.is_paused).map(|(test, _)| test.as_str())
    }

    /// Takes one line from a test binary that runs with `-test.v=test2json`.
    pub fn framed_line(&mut self, line: &[u8], report: &mut Report) {
        let frame = memchr::memrchr(FRAME, line);
        let printed = &line[..frame.unwrap_or(line.len())];
        let current_test = std::mem::take(&mut self.current_test);
        self.print(&current_test, &decode(printed));
        self.current_test = current_test;
        if let Some(frame) = frame {
            self.follow_marker(&decode(&line[frame + 1..]), report);
        }
    }

    /// Takes one line from a test binary that runs with `-test.v=true`. As for `go test -json` before Go 1.20, a line
    /// is the testing package's if it begins like one.
    pub fn plain_line(&mut self, line: &[u8], report: &mut Report) {
        let text = decode(line);
        let mut words = text.split_whitespace();
        match (words.next(), words.next(), words.next()) {
            (Some("==="), Some("RUN" | "PAUSE" | "CONT"), _) => self.follow_marker(&text, report),
            (Some("---"), _, Some(test)) if self.is_running(test) || self.reopen(test, report) => {
                self.follow_marker(&text, report);
            }
            _ => self.print(&self.current_test.clone(), &text),
        }
    }

    /// Takes back the latest result if it is this test's. If a test ends twice, it printed the first end itself.
    fn reopen(&mut self, test: &str, report: &mut Report) -> bool {
        let has_moved_on = self.serial_test.as_ref().is_some_and(|running| !test.starts_with(&format!("{running}/")));
        let Some(case) = report.cases.pop_if(|case| case.name() == test && !has_moved_on) else { return false };
        self.running.insert(test.to_owned(), Running { output: case.detail, ..Running::default() });
        true
    }

    /// Follows a line of the testing package, such as `=== RUN TestA` or `--- PASS: TestA (0.01s)`.
    fn follow_marker(&mut self, marker: &str, report: &mut Report) {
        let mut words = marker.split_whitespace();
        let (Some("===" | "---"), Some(action)) = (words.next(), words.next()) else { return };
        let test = words.next().unwrap_or_default();
        let seconds = words.next().and_then(|time| time.trim_matches(['(', 's', ')']).parse().ok()).unwrap_or(0.0);
        match action {
            "RUN" => self.start(test),
            "PAUSE" => self.pause(test),
            "CONT" => self.resume(test),
            "PASS:" => self.end(test, Outcome::Pass, seconds, report),
            "FAIL:" => self.end(test, Outcome::Fail, seconds, report),
            "SKIP:" => self.end(test, Outcome::Skip, seconds, report),
            _ => {}
        }
        test.clone_into(&mut self.current_test);
    }

    pub(super) fn start(&mut self, test: &str) {
        self.started += 1;
        let host = self.host_of(test);
        if host.is_none() {
            self.serial_test = Some(test.to_owned());
        }
        self.running.insert(test.to_owned(), Running { start_order: self.started, host, ..Running::default() });
        self.count_progress(test);
    }

    /// Go starts a top-level test only when the one before it has ended or paused. Any other was started by that one.
    fn host_of(&self, test: &str) -> Option<String> {
        let parent = test.split_once('/').and_then(|(function, _)| self.running.get_key_value(function));
        match parent {
            Some((function, running)) => Some(running.host.as_ref().unwrap_or(function).clone()),
            None => self.serial_test.clone().filter(|serial_test| serial_test != test),
        }
    }

    pub(super) fn pause(&mut self, test: &str) {
        self.serial_test.take_if(|serial_test| serial_test == test);
        if let Some(running) = self.running.get_mut(test) {
            running.is_paused = true;
        }
    }

    pub(super) fn resume(&mut self, test: &str) {
        if let Some(running) = self.running.get_mut(test) {
            running.is_paused = false;
            self.count_progress(test);
        }
    }

    fn count_progress(&mut self, test: &str) {
        if !test.contains('/') {
            self.top_level_started += 1;
        }
    }

    pub(super) fn is_running(&self, test: &str) -> bool {
        self.running.contains_key(test)
    }

    /// Adds to the output of a test, if that test is running.
    pub(super) fn print(&mut self, test: &str, text: &str) {
        if let Some(running) = self.running.get_mut(test) {
            detail::append(&mut running.output, text);
        }
    }

    pub(super) fn end(&mut self, test: &str, outcome: Outcome, seconds: f64, report: &mut Report) {
        self.serial_test.take_if(|serial_test| serial_test == test);
        let Running { output, host, failed_guests, .. } = self.running.remove(test).unwrap_or_default();
        if outcome.failed() {
            self.copy_to_parent(test, &output);
            if let Some(host) = host.and_then(|host| self.running.get_mut(&host)) {
                host.failed_guests.push(test.to_owned());
            }
        } else if outcome == Outcome::Pass {
            excuse(&failed_guests, test, &mut report.cases);
        }
        let case = Case { duration_ms: seconds * 1000.0, ..Case::new(&self.name, vec![test.to_owned()], outcome) };
        report.case(if outcome == Outcome::Pass { case } else { case.explained(&output) });
    }

    /// A parent fails with its subtest and has nothing of its own to say, so it is given the subtest's output.
    fn copy_to_parent(&mut self, subtest: &str, output: &str) {
        for (slash, _) in subtest.rmatch_indices('/') {
            if let Some(parent) = self.running.get_mut(&subtest[..slash]) {
                return detail::append(&mut parent.output, output);
            }
        }
    }

    /// Notes that the process has ended. The tests that were still running died with it.
    pub fn close(&mut self, sink: &mut dyn Sink) {
        let mut tests: Vec<(String, Running)> = self.running.drain().collect();
        tests.sort_by_key(|(_, running)| running.start_order);
        let has_timed_out = tests.iter().any(|(_, running)| running.output.contains(TIMEOUT_PANIC));
        for (name, running) in tests {
            let outcome = if running.is_paused {
                Outcome::Unknown
            } else if has_timed_out {
                Outcome::Timeout
            } else {
                Outcome::Fatal
            };
            let case = Case { open: !running.is_paused, ..Case::new(&self.name, vec![name], outcome) };
            sink.case(case.explained(&running.output));
        }
    }
}

/// A failed subtest always fails its parent. So a test that passes has run these through `testing.RunTests` to see them
/// fail, and `go test` does not count them. Like any expected failure, they become skips.
fn excuse(failed_guests: &[String], host: &str, cases: &mut [Case]) {
    for guest in failed_guests {
        if let Some(case) = cases.iter_mut().rfind(|case| case.outcome.failed() && case.name() == guest) {
            let message = format!("it failed inside {host}, which passed");
            *case = Case { message, ..Case::new(&case.suite, case.names.clone(), Outcome::Skip) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FailureKind;
    use Outcome::{Fail, Fatal, Pass, Skip, Unknown};

    const RACE: &str = "==================\nWARNING: DATA RACE\nRead at 0x01 by goroutine 8:\n  shop.TestA.func1()\n\
                        ==================\n";

    /// Reads a binary's output, in which `^` stands for the framing byte.
    fn read(output: &str) -> Report {
        let mut package = Package::default();
        let mut report = Report::default();
        for line in output.replace('^', "\x16").split_inclusive('\n') {
            package.framed_line(line.as_bytes(), &mut report);
        }
        package.close(&mut report);
        report
    }

    fn outcomes(report: &Report) -> Vec<(&str, Outcome)> {
        report.cases.iter().map(|case| (case.name(), case.outcome)).collect()
    }

    #[test]
    fn printed_markers_are_only_output() {
        let report = read("^=== RUN   TestA\n--- FAIL: TestA (0.00s)\nno newline^--- PASS: TestA (0.01s)\n^PASS\n");
        assert_eq!(outcomes(&report), [("TestA", Pass)]);
    }

    #[test]
    fn a_parent_takes_its_subtests_message() {
        let report = read("^=== RUN T\n^=== RUN T/s\n    a_test.go:4: no\n^--- FAIL: T/s (0s)\n^--- FAIL: T (0s)\n");
        assert_eq!(outcomes(&report), [("T/s", Fail), ("T", Fail)]);
        assert_eq!(report.cases[1].message, "no");
    }

    #[test]
    fn a_failure_is_excused_only_by_the_pass_of_the_test_that_ran_it() {
        let inside = "^=== RUN A\n^=== RUN Inner\n^--- FAIL: Inner (0s)\n";
        assert_eq!(outcomes(&read(&format!("{inside}^--- PASS: A (0s)\n"))), [("Inner", Skip), ("A", Pass)]);
        assert_eq!(outcomes(&read(&format!("{inside}^--- FAIL: A (0s)\n"))), [("Inner", Fail), ("A", Fail)]);

        let beside = "^=== RUN A\n^=== PAUSE A\n^=== RUN B\n^=== PAUSE B\n^=== CONT A\n^=== CONT B\n^=== RUN B/s\n\
                      ^--- FAIL: B/s (0s)\n^--- FAIL: B (0s)\n^--- PASS: A (0s)\n";
        assert_eq!(outcomes(&read(beside)), [("B/s", Fail), ("B", Fail), ("A", Pass)]);
    }

    #[test]
    fn a_crash_is_not_the_fault_of_a_paused_test() {
        let report = read("^=== RUN A\n^=== PAUSE A\n^=== RUN B\npanic: boom\n");
        assert_eq!(outcomes(&report), [("A", Unknown), ("B", Fatal)]);
        assert_eq!(report.cases[1].message, "panic: boom");
    }

    #[test]
    fn a_race_deep_in_a_long_log_is_kept() {
        let progress = "counting the shelves\n".repeat(5000);
        let verdict = "    testing.go:1712: race detected during execution of test\n^--- FAIL: TestA (0s)\n";
        let report = read(&format!("^=== RUN TestA\n{progress}{RACE}{progress}{verdict}"));
        assert_eq!(report.cases[0].failure_kind, Some(FailureKind::DataRace));
        assert!(report.cases[0].detail.contains("WARNING: DATA RACE\nRead at 0x01"));
    }
}
