//! The failures that say nothing about the test itself: those of an outage, and of one job of an unnamed matrix.

use super::Proven;
use super::circumstances::{code, code_and_place};
use crate::model::{Attempt, Signal};
use crate::policy::jobs;
use std::collections::HashSet;

/// A service that has been missing on this many commits in a row is more likely to have been broken by one.
const COMMITS_OF_A_BREAK: usize = 3;

/// A test's trials outside outages, sorted by whom they are about. Each list is oldest first.
#[derive(Default)]
pub(super) struct Sorted<'a> {
    /// This includes the failures that many tests share, if a change to the code may have caused them.
    pub own: Vec<&'a Attempt>,
    in_unnamed_job: Vec<&'a Attempt>,
}

impl<'a> Sorted<'a> {
    pub fn of(trials: &[&'a Attempt]) -> Self {
        let is_outage = outage_test(trials);
        let unnamed_job = jobs::failed_in_unnamed_job(trials.iter().copied());
        let mut sorted = Self::default();
        for &trial in trials.iter().filter(|trial| !is_outage(trial)) {
            if trial.outcome.failed() && unnamed_job.contains(&trial.source.id) {
                sorted.in_unnamed_job.push(trial);
            } else {
                sorted.own.push(trial);
            }
        }
        sorted
    }

    /// The latest failure in a job that is not named, and a pass of the same run.
    pub fn difference_of_jobs(&self) -> Option<Proven<'a>> {
        let &fail = self.in_unnamed_job.last()?;
        let &pass = self.own.iter().find(|trial| !trial.outcome.failed() && trial.origin.run == fail.origin.run)?;
        Some(Proven { signal: Signal::Environment, proof: vec![fail, pass] })
    }
}

/// Tells whether a failure that many tests shared is better explained by an outage than by the code.
fn outage_test<'a>(trials: &[&'a Attempt]) -> impl Fn(&'a Attempt) -> bool + use<'a> {
    let mut passed_in = HashSet::new();
    if trials.iter().any(|trial| trial.outage.is_some()) {
        passed_in.extend(trials.iter().filter(|trial| !trial.outcome.failed()).map(|pass| code_and_place(pass)));
    }
    let since_last_pass = trials.iter().rev().take_while(|trial| trial.outcome.failed());
    let mut lasting: HashSet<_> = since_last_pass.map(|fail| code(fail)).collect();
    if lasting.len() < COMMITS_OF_A_BREAK {
        lasting.clear();
    }
    move |trial| {
        trial.outage.is_some_and(|outage| {
            passed_in.contains(&code_and_place(trial)) || (outage.names_a_service && !lasting.contains(&code(trial)))
        })
    }
}
