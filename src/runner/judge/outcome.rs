//! Decides an attempt's outcome. The report owns the result, and an exit code never overwrites it.

use super::evidence::{Evidence, Sharing};
use crate::model::{Outcome, text};
use crate::report::{Case, Report, failure};
use crate::sandbox::{Ending, Exit, JobResult};

/// With fewer free bytes than this, the disk is full.
const FULL_DISK: u64 = 64 << 10;
/// A test that ran out of room may have deleted its files again before we looked.
const NEARLY_FULL_DISK: u64 = 512 << 20;
/// How C and Go spell the error ENOSPC. Nothing but the test's output tells us that it met one.
const NO_SPACE: [&str; 2] = ["No space left on device", "no space left on device"];

pub struct Decision {
    pub outcome: Outcome,
    pub message: String,
}

impl Decision {
    fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self { outcome, message: message.into() }
    }
}

pub fn decide(evidence: &Evidence) -> Decision {
    match &evidence.result.ending {
        Ending::Broken(reason) => Decision::new(Outcome::InfraFailure, reason),
        Ending::Cancelled => Decision::new(Outcome::Unknown, "cancelled"),
        _ => evidence
            .deciding
            .and_then(|case| decide_by_case(case, evidence))
            .unwrap_or_else(|| Decision::new(Outcome::Unknown, why_there_is_no_result(evidence))),
    }
}

/// Returns `None` if the case is no result.
fn decide_by_case(case: &Case, evidence: &Evidence) -> Option<Decision> {
    if evidence.report.incomplete.is_some() && !case.outcome.failed() {
        return None;
    }
    if case.open
        && let Some(decision) = decide_unfinished(case, evidence)
    {
        return Some(decision);
    }
    if case.outcome == Outcome::Skip {
        return Some(Decision::new(Outcome::Skip, why_it_was_skipped(case, evidence.report)));
    }
    if case.outcome.failed() && case.message.is_empty() {
        let message = failure::summarise(&evidence.result.output).message;
        return Some(Decision::new(case.outcome, message));
    }
    case.outcome.observed().then(|| Decision::new(case.outcome, text::headline(&case.message)))
}

/// Decides for a test that was seen to start and never to end.
fn decide_unfinished(case: &Case, evidence: &Evidence) -> Option<Decision> {
    let ending = &evidence.result.ending;
    if let Ending::TimedOut(limit) = ending {
        return Some(Decision::new(Outcome::Timeout, format!("hung: still running after {} s", limit.as_secs_f64())));
    }
    if evidence.sharing == Sharing::WithOtherTests && evidence.was_another_test_running() {
        return Some(Decision::new(Outcome::Unknown, "the runner died while several tests were running"));
    }
    let Ending::Exited(exit) = ending else { return None };
    Some(Decision::new(Outcome::Fatal, with_reason(format!("died with {exit}"), &case.message)))
}

/// Takes the blame off a test that did not pass while the disk was full or flakelab was suspended.
pub fn excuse_for_the_machine(decision: Decision, result: &JobResult, output: &str) -> Decision {
    if decision.outcome == Outcome::Pass || matches!(result.ending, Ending::Broken(_) | Ending::Cancelled) {
        return decision;
    }
    let met_full_disk = NO_SPACE.iter().any(|error| output.contains(error));
    let least_free_bytes = if met_full_disk { NEARLY_FULL_DISK } else { FULL_DISK };
    if result.side_effects.free_bytes < least_free_bytes {
        Decision::new(Outcome::InfraFailure, "the disk is full. Free some space")
    } else if result.suspended {
        Decision::new(Outcome::Unknown, "flakelab was suspended during the attempt")
    } else {
        decision
    }
}

fn why_it_was_skipped(case: &Case, report: &Report) -> String {
    let reason = report.errors.first().unwrap_or(&case.message);
    if reason.is_empty() {
        return "skipped by the runner".into();
    }
    format!("skipped: {}", text::headline(reason).trim_start_matches("Skipped: "))
}

/// What is said of a runner that made a sound report, in which the test is missing.
pub const NO_RESULT: &str = "no result for the test";

fn why_there_is_no_result(evidence: &Evidence) -> String {
    let Evidence { report, result, .. } = evidence;
    if let Some(running) = report.cases.iter().rfind(|case| case.open) {
        return format!("the run ended in {}, before the test had a result", text::headline(running.name()));
    }
    if let Ending::TimedOut(limit) = result.ending {
        let seconds = limit.as_secs_f64();
        return format!("no result after {seconds} s, and the test was not seen to be running. Raise --timeout");
    }
    if let Some(error) = report.errors.first() {
        return text::headline(error);
    }
    if let Some(reason) = &report.incomplete {
        return format!("the report is unusable: {reason}");
    }
    match result.ending {
        Ending::Exited(exit) if exit != Exit::Code(0) => {
            with_reason(format!("the runner ended with {exit} and {NO_RESULT}"), &failure::complaint(&result.output))
        }
        _ => format!("the runner gave {NO_RESULT}. Check its name, and any tags or features that it needs"),
    }
}

fn with_reason(statement: String, reason: &str) -> String {
    if reason.is_empty() { statement } else { format!("{statement}: {reason}") }
}
