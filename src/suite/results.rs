//! From the report of a process that ran many tests to an attempt at each of them.

use crate::model::time::now;
use crate::model::{Attempt, Outcome, TestId, text};
use crate::report::{self, Case, Report};
use crate::runner::{self, Runner, Sharing};
use crate::sandbox::{Ending, Exit, JobResult};
use crate::session::{self, ProcessResult};
use crate::signature::Signer;
use std::collections::HashMap;

pub struct Tested {
    pub attempt: Attempt,
    /// Its process ended before it did, through no known fault of its own.
    pub was_interrupted: bool,
}

/// Tells tests of one name apart. A module that is built into two binaries makes two tests of each of its own.
pub struct Namesakes {
    are_possible: bool,
    times_listed: HashMap<(TestId, Option<String>), u32>,
}

impl Namesakes {
    pub fn under(runner: &dyn Runner) -> Self {
        Self { are_possible: !runner.has_unique_ids(), times_listed: HashMap::new() }
    }

    /// The ID for this listing of `test`. The second and later ones get a number.
    fn distinguish(&mut self, test: TestId, case: &Case) -> TestId {
        if !self.are_possible {
            return test;
        }
        let times_listed = self.times_listed.entry((test.clone(), case.variant.clone())).or_default();
        let is_retry = case.attempt > 1;
        if !is_retry {
            *times_listed += 1;
        }
        if *times_listed > 1 { TestId::parse(&format!("{test} #{times_listed}")) } else { test }
    }
}

/// Decides which of the tests that were running when the process ended are to blame for that.
pub fn settle_open_cases(result: &mut ProcessResult) {
    let cases = &mut result.report.cases;
    if matches!(result.job.ending, Ending::TimedOut(_)) {
        // Nothing began or ended for the whole timeout, so every test that was running has hung.
        for case in cases.iter_mut().filter(|case| case.open) {
            case.outcome = Outcome::Fatal;
        }
        return;
    }
    let was_cancelled = result.job.ending == Ending::Cancelled;
    for of_one_suite in cases.chunk_by_mut(|one, other| one.suite == other.suite) {
        report::acquit_bystanders(of_one_suite, was_cancelled);
    }
}

/// The attempts in a report, in its order. `identify` leaves out the cases that were not asked for.
pub fn attempts(
    result: &ProcessResult,
    identify: &dyn Fn(&Case) -> Option<TestId>,
    namesakes: &mut Namesakes,
    signer: &Signer,
) -> Vec<Tested> {
    let cases = &result.report.cases;
    // Namesakes are numbered in an order that does not depend on which ended first.
    let mut by_name: Vec<usize> = (0..cases.len()).collect();
    by_name.sort_by_key(|&position| (cases[position].name().len(), cases[position].name()));
    let mut tests = vec![None; cases.len()];
    for position in by_name {
        let case = &cases[position];
        tests[position] = identify(case).map(|test| namesakes.distinguish(test, case));
    }

    // A test that had ended stands, whatever became of its process afterwards.
    let ordinary_end = JobResult { ending: Ending::Exited(Exit::Code(1)), ..result.job.clone() };
    let mut attempts = Vec::new();
    for (case, test) in cases.iter().zip(tests) {
        let Some(test) = test else { continue };
        let attempt = attempt_at(test, case, if case.open { &result.job } else { &ordinary_end }, signer);
        attempts.push(Tested {
            attempt: Attempt {
                number: case.attempt,
                variant: case.variant.clone(),
                duration_ms: case.duration_ms,
                ..attempt
            },
            was_interrupted: case.outcome == Outcome::Unknown,
        });
    }
    attempts
}

fn attempt_at(test: TestId, case: &Case, job: &JobResult, signer: &Signer) -> Attempt {
    if case.outcome == Outcome::Pass {
        return Attempt::new(test, Outcome::Pass, now());
    }
    if !case.outcome.failed() {
        return Attempt::new(test, case.outcome, now()).explained(text::headline(&case.message), None);
    }
    // The judge overlooks retries, and here each execution is an attempt of its own.
    let as_first = Case { attempt: 1, ..case.clone() };
    let mut judged = runner::judge(&Report::default(), &[&as_first], job, Sharing::WithOtherTests);
    if !case.open && !case.detail.is_empty() {
        judged.output = case.detail.clone();
    }
    session::attempt_from(test, judged, signer)
}

/// Why a process's tests cannot all be accounted for, if that is so.
pub fn gap(result: &ProcessResult, runner: &dyn Runner) -> Option<String> {
    let ProcessResult { job, report } = result;
    let exit = match &job.ending {
        Ending::Broken(reason) => return Some(reason.clone()),
        Ending::Cancelled | Ending::Waiting => return None,
        Ending::TimedOut(limit) => {
            return Some(format!("no test began or ended for {} s, so it was stopped", limit.as_secs_f64()));
        }
        Ending::Exited(exit) => exit,
    };
    if let Some(case) = report.cases.iter().rfind(|case| case.was_last()) {
        return Some(format!("it ended in {}", case.name()));
    }
    if job.succeeded() || !report.errors.is_empty() {
        return report.incomplete.clone();
    }
    if !has_lasting_failure(report) {
        let complaint = report::failure::complaint(&job.output);
        let separator = if complaint.is_empty() { "" } else { ": " };
        let though = if report.tally().fails == 0 { "no test failed" } else { "every test passed in the end" };
        return Some(format!("it ended with {exit}, though {though}{separator}{complaint}"));
    }
    if !matches!(*exit, Exit::Code(code) if runner.is_failure_code(code)) {
        let last_line = job.output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        return Some(format!("it ended with {exit} for more than its failed tests: {}", text::headline(last_line)));
    }
    report.incomplete.clone()
}

/// Whether a test has a failure that none of the runner's own retries made good.
fn has_lasting_failure(report: &Report) -> bool {
    let retried_passes: Vec<&Case> =
        report.cases.iter().filter(|case| case.outcome == Outcome::Pass && case.attempt > 1).collect();
    let is_same_test = |one: &Case, other: &Case| {
        (&one.file, &one.suite, &one.names, &one.variant) == (&other.file, &other.suite, &other.names, &other.variant)
    };
    let mut failures = report.cases.iter().filter(|case| case.outcome.failed());
    failures.any(|failure| !retried_passes.iter().any(|pass| is_same_test(pass, failure)))
}
