//! Remarks on how an attempt ran, which a person should know although they change no outcome.

use super::evidence::{Evidence, Sharing};
use crate::model::{Outcome, text};
use crate::report::Case;
use crate::sandbox::{Ending, Exit};

pub fn about(evidence: &Evidence, outcome: Outcome) -> Vec<String> {
    let mut notes = Vec::new();
    if evidence.own_cases.iter().any(|case| case.attempt > 1) {
        notes.push("The runner retried the test by itself. Only first executions count.".into());
    }
    if is_listed_twice(&evidence.first_executions) {
        notes.push("The report has this name more than once, and all were judged together.".into());
    }
    if evidence.sharing == Sharing::WithOtherTests {
        return notes;
    }
    if has_run_a_namesake(evidence) {
        notes.push(
            "The runner's filter also ran a namesake, which was not judged but may have affected the test.".into(),
        );
    }
    if outcome == Outcome::Pass
        && let Some(trouble) = trouble_after_pass(evidence)
    {
        notes.push(format!("The test passed, but {trouble}."));
    }
    notes
}

fn is_listed_twice(cases: &[&Case]) -> bool {
    let Some((first, others)) = cases.split_first() else { return false };
    others.iter().any(|case| case.names == first.names && case.variant == first.variant)
}

fn has_run_a_namesake(evidence: &Evidence) -> bool {
    let own_cases = evidence.own_cases;
    let has_own_name = |case: &Case| own_cases.iter().any(|own| own.name().eq_ignore_ascii_case(case.name()));
    evidence.report.cases.iter().any(|case| case.outcome.observed() && !own_cases.contains(&case) && has_own_name(case))
}

fn trouble_after_pass(evidence: &Evidence) -> Option<String> {
    if let Some(error) = evidence.report.errors.first() {
        return Some(format!("the runner also reported: {}", text::headline(error)));
    }
    let has_another_failed = evidence.report.cases.iter().any(|case| case.outcome.failed());
    match evidence.result.ending {
        Ending::TimedOut(_) => Some("the runner then hung until the deadline".into()),
        Ending::Exited(exit) if exit != Exit::Code(0) && !has_another_failed => {
            Some(format!("the runner then ended with {exit}"))
        }
        _ => None,
    }
}
