//! Finds flakes in a history without retries, in which no test ever fails and passes on one commit.
//!
//! 1. `lapses` finds where a test failed and then passed again. That much is kept in its summary.
//! 2. `crowds` sets aside the lapses that many tests had at once.
//! 3. `change` says what git shows around each of the others.
//! 4. `odds` weighs flakiness against breaks that were mended.
//! 5. `settle` says which campaign would decide the matter.

pub mod change;
mod crowds;
pub mod lapses;
mod odds;
pub mod settle;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod world;

pub use crowds::Crowds;

use super::rounds::Round;
use crate::model::{Change, Lapse, LoneFailure, Signal, Summary, Suspicion, stats};
use odds::{Clue, Exposure};
use std::collections::BTreeMap;

/// Only so many of a test's latest runs count, so that a long sound past does not hide a new flake.
const WINDOW: u32 = 600;

/// A test is suspected if it is more likely flaky than not.
const LEAST_CONFIDENCE: f64 = 0.5;

/// No count of lone failures is the proof that a failure and a pass on the same inputs are.
const MOST_CONFIDENCE: f64 = 0.99;

/// Failures in a row that are less likely than this for the flake are a break.
const BEYOND_CHANCE: f64 = 0.01;

/// A suspicion takes so many lone failures, or `FEWEST_UNRELATED` that no change explains.
const FEWEST_FAILURES: usize = 3;
const FEWEST_UNRELATED: usize = 2;

/// The lapses of a test that may be flakes. There are none if they are too few, or if more is known of the test.
pub fn candidates<'a>(summary: &'a Summary, crowds: &Crowds) -> Vec<&'a Lapse> {
    if summary.signal == Some(Signal::StrongFlake) {
        return Vec::new();
    }
    let start = first_run(summary);
    let lapses = summary.lapses.latest.iter().filter(|lapse| lapse.run >= start && !crowds.has(lapse));
    let lapses: Vec<&Lapse> = lapses.collect();
    if lapses.len() < FEWEST_UNRELATED { Vec::new() } else { lapses }
}

/// `lapses` are the test's candidates, each with what git shows of it. The suspicion has no proof yet.
pub fn suspect(summary: &Summary, lapses: &[(&Lapse, Change)]) -> Option<Suspicion> {
    let runs = summary.tally.observed().saturating_sub(first_run(summary));
    let exposure = Exposure { runs, draft_share: f64::from(summary.lapses.draft_percent) / 100.0 };

    let mut confidence: f64 = 0.0;
    let mut failures = BTreeMap::new();
    for group in groups(lapses).into_iter().filter(|group| are_enough(group)) {
        let weighing = odds::weigh(&group, exposure);
        if weighing.confidence >= LEAST_CONFIDENCE && are_enough(&weighing.flakes) {
            confidence = confidence.max(weighing.confidence.min(MOST_CONFIDENCE));
            for Clue { lapse, change } in weighing.flakes {
                failures.insert(lapse.run, LoneFailure { lapse: lapse.clone(), change });
            }
        }
    }
    let suspicion = Suspicion { confidence, failures: failures.into_values().collect(), runs, proof: Vec::new() };
    (is_current(&suspicion, summary) && explains_the_signal(&suspicion, summary)).then_some(suspicion)
}

/// A test that has broken, or that always fails in one place, keeps that signal whatever else it does.
fn explains_the_signal(suspicion: &Suspicion, summary: &Summary) -> bool {
    let tally = suspicion.tally();
    match summary.signal {
        Some(Signal::Environment) => 2 * tally.fails >= summary.tally.fails,
        Some(Signal::Broken) => {
            let streak = summary.runs.iter().rev().take_while(|run| run.failed()).count();
            let chance = (f64::from(tally.fails) / f64::from(tally.observed())).powf(streak as f64);
            let known = suspicion.signatures();
            let mut signatures = summary.proof.iter().filter_map(|attempt| attempt.signature());
            streak > 0 && chance >= BEYOND_CHANCE && signatures.all(|signature| known.contains(signature))
        }
        _ => true,
    }
}

/// Marks the rounds of one test that have its lone failures, so that a person can quarantine those. The latest round
/// is among them if it failed once in the same way, though no pass has ended it yet.
pub fn mark_lone_failures(rounds: &mut [Round], suspicion: &Suspicion) {
    let signatures = suspicion.signatures();
    let natural = rounds.iter_mut().rev().filter(|round| !round.is_experiment);
    for (age, round) in natural.enumerate() {
        let begins_one = suspicion.failures.iter().any(|failure| failure.lapse.report() == round.source.id.0);
        let is_alike = round.failures.iter().all(|failure| signatures.contains(failure.signature.as_str()));
        let may_be_the_next = age == 0 && round.tally.fails == 1;
        round.is_lone_failure = round.has_failed() && is_alike && (begins_one || may_be_the_next);
    }
}

fn first_run(summary: &Summary) -> u32 {
    summary.tally.observed().saturating_sub(WINDOW).max(summary.lapses.whole_from)
}

/// The sets of lapses that may be one flake: those with one signature, and those that no change explains.
fn groups<'a>(lapses: &[(&'a Lapse, Change)]) -> Vec<Vec<Clue<'a>>> {
    let mut by_signature: BTreeMap<&str, Vec<Clue>> = BTreeMap::new();
    let mut unrelated = Vec::new();
    for &(lapse, change) in lapses {
        by_signature.entry(&lapse.signature).or_default().push(Clue { lapse, change });
        if change == Change::Unrelated {
            unrelated.push(Clue { lapse, change });
        }
    }
    let mut groups: Vec<Vec<Clue>> = by_signature.into_values().collect();
    if groups.len() > 1 {
        groups.push(unrelated);
    }
    groups
}

fn are_enough(clues: &[Clue]) -> bool {
    let unrelated = clues.iter().filter(|clue| clue.change == Change::Unrelated).count();
    // A flake can look like a mended break by chance, but hardly most of the time.
    let mended = clues.iter().filter(|clue| clue.change == Change::Mended).count();
    unrelated >= FEWEST_UNRELATED || (clues.len() >= FEWEST_FAILURES && 2 * mended <= clues.len())
}

/// Whether there are lone failures, and they have not stopped, as they do when the flake is fixed.
fn is_current(suspicion: &Suspicion, summary: &Summary) -> bool {
    /// Each such stretch of passes has a chance of 5% at the earlier rate.
    const STRETCHES: u32 = 3;
    let Some(last) = suspicion.failures.last() else { return false };
    let runs_since = summary.tally.observed().saturating_sub(last.lapse.run + 1);
    let runs_before = suspicion.runs.saturating_sub(runs_since).max(1);
    let rate = suspicion.failures.len() as f64 / f64::from(runs_before);
    runs_since < stats::passes_to_rule_out(rate).saturating_mul(STRETCHES)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Attempt, Origin, Outcome, SourceId, TestId};
    use crate::policy::summary::summarise;
    use std::sync::Arc;

    /// The test has one run a commit, and fails in these runs with a signature that `signature` gives.
    fn suspicion(runs: i64, failing: &[i64], signature: fn(i64) -> i64, change: Change) -> Option<Suspicion> {
        let attempt = |run: i64| {
            let outcome = if failing.contains(&run) { Outcome::Fail } else { Outcome::Pass };
            let mut attempt = Attempt::new(TestId::default(), outcome, run)
                .explained(String::new(), Some(signature(run).to_string()));
            attempt.source.id = SourceId(run);
            attempt.origin = Arc::new(Origin { commit: Some(format!("c{run}")), ..Origin::default() });
            attempt
        };
        let summary = summarise(&(1..=runs).map(attempt).collect::<Vec<_>>());
        let lapses = candidates(&summary, &Crowds::among([]));
        suspect(&summary, &lapses.into_iter().map(|lapse| (lapse, change)).collect::<Vec<_>>())
    }

    #[test]
    fn lone_failures_are_suspect_unless_git_explains_them() {
        let lone = [4, 11, 21, 27];
        for (change, expected) in
            [(Change::Unrelated, true), (Change::Ordinary, true), (Change::Unknown, true), (Change::Mended, false)]
        {
            assert_eq!(suspicion(30, &lone, |_| 0, change).is_some(), expected, "{change}");
        }
    }

    #[test]
    fn different_failures_are_suspect_only_if_no_change_explains_them() {
        assert!(suspicion(30, &[4, 11, 21, 27], |run| run, Change::Unknown).is_none());
        assert!(suspicion(30, &[4, 11, 21, 27], |run| run, Change::Unrelated).is_some());
    }

    #[test]
    fn breaks_that_last_are_not_suspect_and_are_not_counted() {
        let breaks = [10, 11, 12, 40, 41, 70, 71, 72, 73];
        assert!(suspicion(100, &breaks, |_| 0, Change::Unknown).is_none());
        let both = suspicion(100, &[5, 20, 35, 50, 51, 52, 53, 70, 85, 98], |_| 0, Change::Unknown).unwrap();
        assert_eq!(both.tally().fails, 6);
    }

    #[test]
    fn a_flake_may_fail_twice_in_a_row_but_can_still_break() {
        let lone = [4, 9, 13, 18, 22, 25];
        let ending_with = |streak: &[i64]| [&lone, streak].concat();
        assert!(suspicion(32, &ending_with(&[31, 32]), |_| 0, Change::Unknown).is_some());
        assert!(suspicion(32, &ending_with(&[31, 32]), |run| run / 31, Change::Unknown).is_none());
        assert!(suspicion(32, &ending_with(&[29, 30, 31, 32]), |_| 0, Change::Unknown).is_none());
    }

    #[test]
    fn a_suspicion_ends_when_the_failures_stop_and_a_sound_past_hides_none() {
        assert!(suspicion(200, &[4, 11, 21, 27], |_| 0, Change::Unrelated).is_none());
        let lately: Vec<i64> = (2820..3000).step_by(20).collect();
        assert!(suspicion(3000, &lately, |_| 0, Change::Unknown).is_some());
    }
}
