//! Notices that a runner stopped at a failure, and left tests unreached.
//!
//! No report says so. The signs are tests that are missing although they still exist, and skips that nobody asked for.

mod from_source;
#[cfg(test)]
mod tests;

use crate::model::{Outcome, RunTest, RunVerdicts, TestId, Verdict, text};
use std::collections::HashSet;

/// A parallel runner lets the tests that have begun come to their end. More results than this show that it went on.
const MOST_RESULTS_AFTER_A_STOP: usize = 8;

/// A file with one of these words may skip its tests on purpose.
const SKIP_WORDS: [&str; 10] =
    ["skip", "disable", "ignore", "todo", "pending", "fixme", "assum", "xit", "xdescribe", ".only"];

/// Whether a test that a run lacks still exists.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Exists,
    Deleted,
    /// The source does not show tests of this kind.
    Unknown,
}

/// The repository's source. It is asked only after a failure, so a run that passes pays nothing.
pub trait Source {
    /// The tests that it defines, in order of file and line.
    fn tests(&self) -> &[TestId];
    fn text_of(&self, file: &str) -> String;
    /// The presence of each `absent` test. Those that `ran` show whether the source can be searched for such tests.
    fn presence(&self, absent: &[&TestId], ran: &[&TestId]) -> Vec<Presence>;
    /// Whether a test may have been written since the baseline ran.
    fn may_be_new(&self, test: &TestId) -> bool;
}

/// What a run is held against.
#[derive(Clone, Copy)]
pub struct Expected<'a> {
    pub baseline: Option<&'a RunVerdicts>,
    /// The run did not set out to cover the whole suite.
    pub is_partial: bool,
    /// The results come from a command that flakelab did not put together, which may well stop at a failure.
    pub is_foreign: bool,
}

/// The last failure of one process, and the results after it.
struct LastFailure<'a> {
    test: &'a RunTest,
    before: Vec<&'a RunTest>,
    after: Vec<&'a RunTest>,
}

/// Says which tests a failure kept from running, if any. `tests` are in the order of their reports.
pub fn gap(tests: &[RunTest], expected: Expected, source: &dyn Source) -> Option<String> {
    let failures = last_failures(tests);
    let first = failures.first()?;
    let functions: HashSet<&str> = tests.iter().map(|test| function_of(&test.id)).collect();
    let search = Search { tests, functions, expected, source };

    let mut unreached = search.missing_since_baseline(&failures);
    let mut culprit = first.test;
    for failure in &failures {
        if !unreached.is_empty() {
            break;
        }
        culprit = failure.test;
        unreached = search.skipped_unasked(failure);
        if expected.is_foreign {
            unreached.extend(search.missing_from_source(failure));
        }
    }
    unreached.sort();
    unreached.dedup();
    let example = unreached.first()?;
    let count = text::count(unreached.len(), "test");
    Some(format!("it may have stopped when {} failed: {count} did not run, such as {example}", culprit.name()))
}

/// The last failure of each report. Go runs each package in a process of its own, so there it is that of each package.
fn last_failures(tests: &[RunTest]) -> Vec<LastFailure<'_>> {
    let mut seen = HashSet::new();
    let mut failures = Vec::new();
    for (position, test) in tests.iter().enumerate().rev() {
        if test.ends_in_failure() && seen.insert(process_of(test)) {
            let is_of_same_process = |other: &&RunTest| process_of(other) == process_of(test);
            let before = tests[..position].iter().filter(is_of_same_process).collect();
            let after = tests[position + 1..].iter().filter(is_of_same_process).collect();
            failures.push(LastFailure { test, before, after });
        }
    }
    failures.reverse();
    failures
}

fn process_of(test: &RunTest) -> (Option<u32>, &str) {
    let package = if is_go(&test.id) { folder_of(test.id.path()) } else { "" };
    (test.attempts.first().map(|attempt| attempt.part), package)
}

impl LastFailure<'_> {
    fn passes_after(&self) -> usize {
        self.after.iter().filter(|test| test.tally().passes > 0).count()
    }
}

struct Search<'a> {
    tests: &'a [RunTest],
    /// The IDs of the run's tests, without their parameters.
    functions: HashSet<&'a str>,
    expected: Expected<'a>,
    source: &'a dyn Source,
}

impl<'a> Search<'a> {
    /// The tests that have a result in the baseline.
    fn baseline_tests(&self) -> impl Iterator<Item = &'a TestId> {
        let verdicts = self.expected.baseline.into_iter().flatten();
        verdicts.filter(|(_, verdict)| **verdict != Verdict::Inconclusive).map(|((test, _variant), _)| test)
    }

    /// The tests that ran in the baseline, and that are neither in this run nor deleted.
    fn missing_since_baseline(&self, failures: &[LastFailure]) -> Vec<&'a TestId> {
        if self.expected.is_partial {
            return Vec::new();
        }
        let before: HashSet<&TestId> = self.baseline_tests().collect();
        let now: HashSet<&TestId> = self.tests.iter().map(|test| &test.id).collect();
        let moved: HashSet<&str> = now.difference(&before).map(|test| test.leaf()).collect();
        let absent = before.iter().copied().filter(|test| !now.contains(test) && !moved.contains(test.leaf()));
        let (cases, functions): (Vec<&TestId>, Vec<&TestId>) =
            absent.partition(|test| self.functions.contains(function_of(test)));

        // Parameters come and go with their data, so one is missed only if its test ended at a failure.
        let endings: Vec<&LastFailure> = failures.iter().filter(|failure| failure.passes_after() == 0).collect();
        let was_cut_short = |case: &&TestId| {
            let is_same_function = |other: &TestId| function_of(other) == function_of(case);
            let is_renamed = now.difference(&before).any(|new| is_same_function(new));
            endings.iter().any(|failure| is_same_function(&failure.test.id)) && !is_renamed
        };
        let mut missing: Vec<&TestId> = cases.into_iter().filter(was_cut_short).collect();

        if !functions.is_empty() {
            let ran: Vec<&TestId> = failures.iter().map(|failure| &failure.test.id).collect();
            for (&test, presence) in functions.iter().zip(self.source.presence(&functions, &ran)) {
                if presence == Presence::Exists || (presence == Presence::Unknown && !endings.is_empty()) {
                    missing.push(test);
                }
            }
        }
        missing
    }

    /// Some runners list the tests that they did not reach as skipped. No test passes after those.
    fn skipped_unasked(&self, failure: &LastFailure<'a>) -> Vec<&'a TestId> {
        let is_skipped = |test: &&&RunTest| test.each_attempt().all(|attempt| attempt.outcome == Outcome::Skip);
        let mut skipped: Vec<&RunTest> = failure.after.iter().rev().take_while(is_skipped).copied().collect();
        if skipped.is_empty() || failure.passes_after() > MOST_RESULTS_AFTER_A_STOP {
            return Vec::new();
        }
        let before: HashSet<&TestId> = self.baseline_tests().collect();
        skipped.retain(|test| {
            let source = self.source.text_of(test.id.path()).to_lowercase();
            let is_asked_for = SKIP_WORDS.iter().any(|word| source.contains(word));
            let has_reason = test.each_attempt().any(|attempt| !attempt.message().is_empty());
            match self.expected.baseline {
                Some(_) => before.contains(&test.id) && !(is_asked_for && (has_reason || failure.passes_after() > 0)),
                None => !source.is_empty() && !is_asked_for && !has_reason && failure.passes_after() == 0,
            }
        });
        skipped.iter().map(|test| &test.id).collect()
    }
}

fn function_of(test: &TestId) -> &str {
    &test.as_str()[..test.as_str().len() - test.parameters().len()]
}

fn is_go(test: &TestId) -> bool {
    test.path().ends_with(".go")
}

fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}
