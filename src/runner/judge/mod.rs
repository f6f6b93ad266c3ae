//! From a report to the outcome of one attempt. The same rules hold for every runner.

mod accounts;
mod evidence;
mod notes;
mod outcome;
mod output;
#[cfg(test)]
mod tests;

pub use accounts::go_panic_of;
pub use evidence::Sharing;
pub use outcome::NO_RESULT;

use crate::model::{Failure, Outcome};
use crate::report::failure::Account;
use crate::report::{Case, Report};
use crate::sandbox::JobResult;
use evidence::Evidence;
use outcome::Decision;

/// How one attempt went.
#[derive(Debug, PartialEq)]
pub struct Judged {
    pub outcome: Outcome,
    /// The failure in one line, or why there was no result.
    pub message: String,
    /// Present exactly when the outcome is a failure. It has only its broad signature so far.
    pub failure: Option<Failure>,
    /// What the runner said about each of the attempt's failures.
    pub accounts: Vec<Account>,
    pub output: String,
    /// Remarks on the health of the run. They never change the outcome.
    pub notes: Vec<String>,
}

/// `own_cases` are the report's cases that belong to the test.
pub fn judge(report: &Report, own_cases: &[&Case], result: &JobResult, sharing: Sharing) -> Judged {
    let evidence = Evidence::new(report, own_cases, result, sharing);
    let decision = outcome::decide(&evidence);
    let output = output::to_show(&evidence, decision.outcome);
    let decision = outcome::excuse_for_the_machine(decision, result, &output);
    Judged {
        failure: failure_of(&evidence, &decision, &output),
        accounts: if decision.outcome.failed() { accounts::of(&evidence) } else { Vec::new() },
        notes: notes::about(&evidence, decision.outcome),
        outcome: decision.outcome,
        message: decision.message,
        output,
    }
}

fn failure_of(evidence: &Evidence, decision: &Decision, output: &str) -> Option<Failure> {
    let case = evidence.deciding?;
    let mut failure = Failure::new(decision.outcome, &case.place, &decision.message, output)?;
    if let Some(kind) = case.failure_kind {
        failure.kind = kind;
    }
    Some(failure)
}
