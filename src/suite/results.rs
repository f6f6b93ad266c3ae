//! From one process's report to attempts at tests.

use crate::model::time::now;
use crate::model::{Attempt, Outcome, TestId};
use crate::report::{self, Case, Report};
use crate::runner::{self, Judged};
use crate::sandbox::{Ending, Exit, JobResult};
use std::collections::HashMap;

#[derive(Clone, Debug)]
pub struct Seen {
    pub test: TestId,
    pub attempt: Attempt,
    /// Its process ended before it did, through no known fault of its own.
    pub was_interrupted: bool,
}

impl Seen {
    pub fn new(test: TestId, judged: Judged, duration_ms: f64) -> Self {
        let Judged { outcome, message, failure, mut output, .. } = judged;
        if outcome == Outcome::Pass {
            output.clear();
        }
        let reason = (failure.is_none() && !message.is_empty()).then_some(message);
        let attempt = Attempt { duration_ms, failure, reason, output, ..Attempt::new(test.clone(), outcome, now()) };
        Self { test, attempt, was_interrupted: false }
    }
}

/// How often each test has been listed. A module that is built into two binaries makes two tests of each of its own.
pub type Listed = HashMap<(TestId, Option<String>), u32>;

pub fn read(
    report: &mut Report,
    ran: &JobResult,
    listed: &mut Listed,
    identify: &dyn Fn(&Case) -> Option<TestId>,
) -> Vec<Seen> {
    match ran.ending {
        Ending::TimedOut(_) => {
            report.cases.iter_mut().filter(|case| case.open).for_each(|case| case.outcome = Outcome::Fatal)
        }
        _ => {
            let is_ours = ran.ending == Ending::Cancelled;
            report
                .cases
                .chunk_by_mut(|one, other| one.suite == other.suite)
                .for_each(|cases| report::acquit_bystanders(cases, is_ours));
        }
    }
    // A test that had ended stands, whatever became of its process.
    let finished = JobResult { ending: Ending::Exited(Exit::Code(1)), ..ran.clone() };

    let mut seen = |case: &Case| {
        let test = identify(case)?;
        let count = listed.entry((test.clone(), case.variant.clone())).or_default();
        *count += u32::from(case.attempt == 1);
        let test = if *count > 1 { format!("{test} #{count}").into() } else { test };
        let judged = match case.outcome {
            outcome if outcome.failed() => {
                let first = Case { attempt: 1, ..case.clone() };
                let judged = runner::judge(
                    &Report::default(),
                    &[&first],
                    if case.open { ran } else { &finished },
                    runner::Sharing::WithOtherTests,
                );
                Judged {
                    output: if case.open || case.detail.is_empty() { judged.output } else { case.detail.clone() },
                    ..judged
                }
            }
            outcome => {
                let message =
                    if outcome == Outcome::Pass { String::new() } else { crate::model::text::headline(&case.message) };
                Judged { outcome, message, failure: None, output: String::new(), notes: Vec::new() }
            }
        };
        let mut seen =
            Seen { was_interrupted: case.outcome == Outcome::Unknown, ..Seen::new(test, judged, case.duration_ms) };
        (seen.attempt.number, seen.attempt.variant) = (case.attempt, case.variant.clone());
        Some(seen)
    };
    // Namesakes are numbered in an order that does not depend on which ended first.
    let mut cases: Vec<(usize, &Case)> = report.cases.iter().enumerate().collect();
    cases.sort_by_key(|(_, case)| (case.name().len(), case.name()));
    let mut all: Vec<(usize, Seen)> = cases.into_iter().filter_map(|(at, case)| Some((at, seen(case)?))).collect();
    all.sort_by_key(|(at, _)| *at);
    all.into_iter().map(|(_, seen)| seen).collect()
}

/// Why a process's tests cannot all be accounted for, if so.
pub fn gap(report: &Report, ran: &JobResult) -> Option<String> {
    let said = || report::failure::complaint(&ran.output);
    let last = report.cases.iter().rfind(|case| case.was_last());
    Some(match (&ran.ending, last, &report.incomplete) {
        (Ending::Broken(reason), ..) => reason.clone(),
        (Ending::Cancelled, ..) => return None,
        (Ending::TimedOut(limit), ..) => {
            format!("no test began or ended for {} s, so it was stopped", limit.as_secs_f64())
        }
        (_, Some(case), _) => format!("it ended in {}", case.name()),
        (Ending::Exited(exit), ..) if !ran.succeeded() && report.tally().fails == 0 && report.errors.is_empty() => {
            format!("it ended with {exit}, though no test failed: {}", said()).trim_end_matches([':', ' ']).into()
        }
        (.., Some(why)) => why.clone(),
        _ => return None,
    })
}
