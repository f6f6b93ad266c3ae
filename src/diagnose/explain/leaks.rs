//! What the tests that run first leave changed, and which of those changes makes the test fail.

use crate::diagnose::diagnoser::Diagnoser;
use crate::diagnose::executor::Pace;
use crate::model::conditions::{CompareState, Restore};
use crate::model::diagnosis::{Cause, ExperimentResult, ProvenCause};
use crate::model::{Conditions, Leak, StateKind, StateName, stats};
use crate::session::Observation;

/// The likeliest changes are restored one at a time, before all are restored at once.
const FIRST_SINGLES: usize = 2;
/// Restoring too much can break a test too, so where all at once do not help, so many are tried one at a time.
const MOST_SINGLES: usize = 16;
const MOST_UNPROVEN_LEAKS: usize = 8;
/// A trigger that fails too seldom for this many passes to prove anything has its leaks only listed.
const MOST_PASSES: u32 = 30;
const TRIES_TO_FAIL: usize = 3;

pub fn find(diagnoser: &mut Diagnoser, proven: &mut ProvenCause) {
    if let Err(unsupported) = diagnoser.executor.supports(&CompareState.into()) {
        diagnoser.remark(format!("What leaks was not looked into, because {}.", unsupported.reason));
        return;
    }
    let mut search = LeakSearch { diagnoser, cause: proven.cause, trigger: &proven.proof.trigger };
    let Some(changes) = search.changes().filter(|changes| !changes.is_empty()) else {
        if !diagnoser.is_out_of_time() {
            let trigger = &proven.proof.trigger;
            diagnoser.remark(format!("Comparing its state did not show what is left changed {trigger}."));
        }
        return;
    };

    let restorable: Vec<Leak> = changes.iter().filter(|leak| leak.can_restore).cloned().collect();
    let earlier_rate = proven.proof.with_trigger.failure_rate().map_or(1.0, |rate| rate.low);
    let passes_needed = stats::passes_to_rule_out(earlier_rate);
    let needed = if passes_needed <= MOST_PASSES { search.fewest_to_restore(&restorable) } else { None };
    if let Some(needed) = needed.filter(|needed| search.always_passes(needed, passes_needed)) {
        proven.leaks = needed;
        proven.are_leaks_proven = true;
        return;
    }
    // A file that the test writes when it runs alone says nothing about the tests before it.
    let own_files = &diagnoser.diagnosis.left_behind;
    let is_own_file = |leak: &Leak| leak.state.kind == StateKind::File && own_files.contains(&leak.state.name);
    proven.leaks = changes.into_iter().filter(|leak| !is_own_file(leak)).take(MOST_UNPROVEN_LEAKS).collect();
}

struct LeakSearch<'search, 'diagnosis> {
    diagnoser: &'search mut Diagnoser<'diagnosis>,
    cause: Cause,
    trigger: &'search Conditions,
}

impl LeakSearch<'_, '_> {
    /// All that has changed in an attempt that fails. A comparison that itself hides the failure is of no use.
    fn changes(&mut self) -> Option<Vec<Leak>> {
        self.diagnoser.begin_row(self.cause, format!("{}, to see what is left changed", self.trigger));
        let comparing = [self.trigger.clone().with(CompareState)];
        let attempt = |_| self.diagnoser.run(&comparing, Pace::Fresh).into_iter().find(Observation::failed);
        let failure = (0..TRIES_TO_FAIL).find_map(attempt);
        self.diagnoser.end_row(if failure.is_some() { ExperimentResult::Confirmed } else { ExperimentResult::Nothing });
        let Observation { mut leaks, mut left_behind, .. } = failure?;
        // A helper may have reported some of them too.
        left_behind.retain(|file| !leaks.iter().any(|leak| leak.state.name == *file));
        leaks.extend(left_behind.into_iter().map(|name| Leak {
            state: StateName { kind: StateKind::File, name },
            value: None,
            is_removed: false,
            can_restore: true,
        }));
        Some(leaks)
    }

    fn fewest_to_restore(&mut self, leaks: &[Leak]) -> Option<Vec<Leak>> {
        let (first, rest) = leaks.split_at(leaks.len().min(FIRST_SINGLES));
        if let Some(leak) = self.single_of(first) {
            return Some(vec![leak]);
        }
        if leaks.len() > 1 && self.first_that_passes(&[leaks.to_vec()]).is_some() {
            let needed = self.shrink(&[], leaks);
            return Some(self.without_needless(needed));
        }
        let rest = &rest[..rest.len().min(MOST_SINGLES)];
        rest.chunks(FIRST_SINGLES).find_map(|batch| self.single_of(batch)).map(|leak| vec![leak])
    }

    fn single_of(&mut self, leaks: &[Leak]) -> Option<Leak> {
        let singles: Vec<Vec<Leak>> = leaks.chunks(1).map(<[Leak]>::to_vec).collect();
        self.first_that_passes(&singles).map(|position| leaks[position].clone())
    }

    /// The fewest of `leaks` that must be restored, besides those that are known to be `needed`.
    fn shrink(&mut self, needed: &[Leak], leaks: &[Leak]) -> Vec<Leak> {
        if leaks.len() <= 1 || self.diagnoser.is_out_of_time() {
            return leaks.to_vec();
        }
        let halves = <[&[Leak]; 2]>::from(leaks.split_at(leaks.len() / 2));
        if let Some(position) = self.first_that_passes(&halves.map(|half| [needed, half].concat())) {
            return self.shrink(needed, halves[position]);
        }
        let from_first = self.shrink(&[needed, halves[1]].concat(), halves[0]);
        let from_second = self.shrink(&[needed, &from_first].concat(), halves[1]);
        [from_first, from_second].concat()
    }

    /// An attempt without a result makes both halves seem needed, so each of several leaks is left out once more.
    fn without_needless(&mut self, mut needed: Vec<Leak>) -> Vec<Leak> {
        for leak in needed.clone() {
            let others: Vec<Leak> = needed.iter().filter(|other| **other != leak).cloned().collect();
            if !others.is_empty() && self.first_that_passes(std::slice::from_ref(&others)).is_some() {
                needed = others;
            }
        }
        needed
    }

    fn restoring(&self, leaks: &[Leak]) -> Conditions {
        self.trigger.clone().with(Restore(leaks.iter().map(|leak| leak.state.clone()).collect()))
    }

    fn first_that_passes(&mut self, choices: &[Vec<Leak>]) -> Option<usize> {
        let batch: Vec<Conditions> = choices.iter().map(|leaks| self.restoring(leaks)).collect();
        self.diagnoser.run_outside_table(&batch, Pace::Fresh).iter().position(Observation::passed)
    }

    /// The attempts of the search do not count, since it chose them for their outcome.
    fn always_passes(&mut self, leaks: &[Leak], passes: u32) -> bool {
        let restoring = self.restoring(leaks);
        self.diagnoser.begin_row(self.cause, restoring.to_string());
        let has_passed = self.diagnoser.repeat(&restoring, passes as usize, Pace::Fresh).passes == passes;
        self.diagnoser.end_row(if has_passed { ExperimentResult::Cured } else { ExperimentResult::Nothing });
        has_passed
    }
}
