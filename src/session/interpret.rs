//! From a process's report to an attempt at the session's test, given the conditions that it was to run under.

use super::harness::Harness;
use super::observation::Observation;
use super::process::ProcessResult;
use super::{hits, state};
use crate::model::conditions::{Load, Twice};
use crate::model::time::now;
use crate::model::{Attempt, Company, Conditions, Outcome, TestId};
use crate::report::Case;
use crate::runner::{self, Judged, Sharing};
use crate::sandbox::{JobPaths, JobResult};
use crate::signature::{Signer, Version};
use std::path::Path;

/// Of more tests than this, some may well be skipped or fail, so they are not followed one by one.
const FEW_TESTS: usize = 4;

pub fn observe(harness: &Harness, paths: &JobPaths, conditions: &Conditions, result: &ProcessResult) -> Observation {
    let ProcessResult { job, report } = result;
    let other_tests = conditions.other_tests();
    let own_cases = harness.runner.pick(paths, &report.cases);
    let is_alone = harness.target.company == Company::Alone && other_tests.is_empty();
    let sharing = if is_alone { Sharing::Alone } else { Sharing::WithOtherTests };
    let mut judged = if conditions.get() == Some(&Twice::Process) && own_cases.len() > 1 {
        let second = second_execution(&own_cases);
        runner::judge(report, &second.iter().collect::<Vec<_>>(), job, sharing)
    } else {
        runner::judge(report, &own_cases, job, sharing)
    };

    if !judged.outcome.observed() {
        judged.message = harness.explain(&judged.message);
    }

    let is_other_result = |case: &&Case| case.outcome.observed() && !own_cases.contains(case);
    let others: Vec<&Case> =
        if other_tests.is_empty() { Vec::new() } else { report.cases.iter().filter(is_other_result).collect() };
    let leaks = if state::is_wanted(conditions) { state::read(paths) } else { Some(Vec::new()) };
    let lacks_comparison = leaks.is_none();
    let observation = Observation {
        leaks: leaks.unwrap_or_default(),
        left_behind: left_behind(job, &harness.repo.root),
        failed_before: failed_among(other_tests, &others),
        drew_random_values: harness.runner.has_drawn(paths),
        notes: std::mem::take(&mut judged.notes),
        ..Observation::new(Attempt {
            conditions: conditions.clone(),
            duration_ms: job.duration.as_secs_f64() * 1000.0,
            peak_memory_bytes: job.peak_memory,
            ..attempt_from(harness.target.test.clone(), judged, &harness.signer)
        })
    };
    match (observation.outcome(), missing_among(other_tests, &others, &harness.target.test)) {
        // A pass says nothing about a condition that was not applied.
        (Outcome::Pass, Some(missing)) => {
            observation.voided(Outcome::Unknown, format!("{missing} did not run {}", when_others_run(conditions)))
        }
        (Outcome::Pass, None) if lacks_comparison => {
            observation.voided(Outcome::Unknown, "its process did not compare its state".into())
        }
        (Outcome::Timeout, _) if conditions.has::<Load>() => {
            observation.voided(Outcome::Unknown, "the load kept it from ending".into())
        }
        _ if conditions.watch_lines() => {
            let mut observation = hits::add_to(observation, harness, paths, conditions);
            hits::mark_deadlines(&mut observation.hits, own_cases.iter().map(|case| case.duration_ms).sum());
            observation
        }
        _ => observation,
    }
}

fn when_others_run(conditions: &Conditions) -> &'static str {
    if conditions.tests_beside().is_empty() { "before it" } else { "beside it" }
}

/// An attempt at `test` that has just ended as `judged` says.
pub fn attempt_from(test: TestId, judged: Judged, signer: &Signer) -> Attempt {
    let has_reason = !judged.outcome.observed() && !judged.message.is_empty();
    let mut attempt = Attempt {
        failure: judged.failure,
        reason: has_reason.then_some(judged.message),
        output: judged.output,
        ..Attempt::new(test, judged.outcome, now())
    };
    signer.sign(&mut attempt, &judged.accounts, Version::WorkingTree);
    attempt
}

/// An attempt that could not be made. `outcome` must be neither a pass nor a failure.
pub fn not_made(harness: &Harness, conditions: &Conditions, outcome: Outcome, reason: String) -> Observation {
    Observation::new(Attempt {
        conditions: conditions.clone(),
        reason: Some(reason),
        ..Attempt::new(harness.target.test.clone(), outcome, now())
    })
}

/// The later half of the cases of a test that ran twice, as if they were its only execution.
fn second_execution(cases: &[&Case]) -> Vec<Case> {
    cases[cases.len() / 2..].iter().map(|&case| Case { attempt: 1, ..case.clone() }).collect()
}

/// A test that was to run first and did not. The judged test may be among them, and has a result of its own.
fn missing_among<'a>(tests_before: &'a [TestId], reported: &[&Case], judged: &TestId) -> Option<&'a TestId> {
    if tests_before.len() > FEW_TESTS && !reported.is_empty() {
        return None;
    }
    tests_before.iter().find(|test| *test != judged && !reported.iter().any(|case| is_case_of(test, case)))
}

fn failed_among(tests_before: &[TestId], reported: &[&Case]) -> Vec<TestId> {
    if tests_before.len() > FEW_TESTS {
        return Vec::new();
    }
    let has_failed = |test: &&TestId| reported.iter().any(|case| case.outcome.failed() && is_case_of(test, case));
    tests_before.iter().filter(has_failed).cloned().collect()
}

fn is_case_of(test: &TestId, case: &Case) -> bool {
    // Go writes a space in a name as an underscore.
    let without_spaces = |name: &str| name.replace(char::is_whitespace, "_");
    // The rest of a title may be filled in as the test runs.
    let fixed_start = test.leaf().split(['$', '%', '`']).next().unwrap_or_default();
    without_spaces(case.name()).contains(&without_spaces(fixed_start))
}

/// The files that an attempt left, apart from those that runners always leave.
fn left_behind(job: &JobResult, root: &Path) -> Vec<String> {
    let written =
        job.side_effects.files.iter().map(|file| file.strip_prefix(root).unwrap_or(file).display().to_string());
    let in_temp = job.temp_files.iter().map(|name| format!("{}{name}", state::TEMP_FOLDER));
    written.chain(in_temp).filter(|path| !runner::is_own_litter(path)).collect()
}
