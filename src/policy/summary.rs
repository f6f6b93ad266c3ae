//! Adds a test's attempts in runs and reports up to its summary.

use super::scattered::lapses;
use super::{jobs, signal};
use crate::model::{Attempt, FailureGroup, Outcome, RunResult, SourceId, Summary};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// How many of the latest runs a summary keeps, and the history's flip rate is taken over.
pub const WINDOW: usize = 30;

const MOST_FAILURE_KINDS: usize = 20;

/// Makes a summary from all of a test's attempts, which come oldest first.
pub fn summarise(attempts: &[Attempt]) -> Summary {
    let mut summary = Summary::default();
    count(&mut summary, attempts);
    let reading = signal::read(attempts);
    let branches = Arc::new(Summary::branches_of(attempts));
    let lapses = lapses::find(attempts);
    Summary { branches, lapses, signal: reading.signal, proof: reading.proof, precedent: reading.precedent, ..summary }
}

/// Adds the attempts of further reports to a summary's counts. Returns whether its signal and its lapses are sure
/// to be what `summarise` would give. If not, only the whole history can tell. The branches are left to the store,
/// which grows one set for all the tests that share it.
pub fn extend(summary: &mut Summary, attempts: &[Attempt]) -> bool {
    count(summary, attempts);
    attempts.iter().all(|attempt| {
        signal::is_unmoved_by(&summary.precedent, attempt) && lapses::is_unmoved_by(&summary.lapses, attempt)
    })
}

fn count(summary: &mut Summary, attempts: &[Attempt]) {
    for attempt in attempts {
        count_attempt(summary, attempt);
    }
    add_runs(&mut summary.runs, attempts);
    add_failures(&mut summary.failures, attempts);
}

fn count_attempt(summary: &mut Summary, attempt: &Attempt) {
    if attempt.at >= summary.last_at {
        summary.last_at = attempt.at;
        summary.status.clone_from(&attempt.status);
    }
    if attempt.execution.is_replay() {
        summary.replays += 1;
    } else if attempt.outcome == Outcome::Skip {
        summary.skips += 1;
    } else {
        summary.tally.count(attempt.outcome, 1);
        summary.outage_fails += u32::from(attempt.outage.is_some());
        if attempt.outcome != Outcome::Pass || attempt.number > 1 {
            summary.time_lost_ms += attempt.duration_ms;
        }
    }
}

fn add_runs(runs: &mut Vec<RunResult>, attempts: &[Attempt]) {
    let mut indexes: HashMap<SourceId, usize> = HashMap::new();
    for attempt in attempts.iter().filter(|attempt| attempt.is_trial()) {
        let index = *indexes.entry(attempt.source.id).or_insert_with(|| {
            runs.push(RunResult { at: attempt.at, place: jobs::place_number(&attempt.origin), ..RunResult::default() });
            runs.len() - 1
        });
        if attempt.outcome.failed() {
            let run = &mut runs[index];
            run.is_outage = attempt.outage.is_some() && (run.fails == 0 || run.is_outage);
            run.fails += 1;
        }
    }
    runs.sort_by_key(|run| run.at);
    runs.drain(..runs.len().saturating_sub(WINDOW));
}

fn add_failures(groups: &mut Vec<FailureGroup>, attempts: &[Attempt]) {
    let mut by_signature: BTreeMap<String, FailureGroup> =
        groups.drain(..).map(|group| (group.signature.clone(), group)).collect();
    for attempt in attempts.iter().filter(|attempt| attempt.is_trial()) {
        let Some(failure) = &attempt.failure else { continue };
        let first =
            || FailureGroup { signature: failure.signature.clone(), count: 0, message: failure.message.clone() };
        by_signature.entry(failure.signature.clone()).or_insert_with(first).count += 1;
    }
    groups.extend(by_signature.into_values());
    groups.sort_by_key(|group| Reverse(group.count));
    groups.truncate(MOST_FAILURE_KINDS);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::samples::reported;

    #[test]
    fn replays_and_skips_are_no_runs() {
        let summary = summarise(&reported("P1 F1c S2 F3 I4"));
        let runs: Vec<_> = summary.runs.iter().map(|run| (run.at, run.fails)).collect();
        assert_eq!(runs, [(1, 0), (4, 1)]);
        assert_eq!(summary.replays, 1);
        assert_eq!(summary.skips, 1);
        assert_eq!(summary.time_lost_ms, 20.0);
    }

    #[test]
    fn a_pass_on_a_new_commit_needs_no_look_at_the_history() {
        let attempts = reported("P1 F2 P2 P3");
        assert!(extend(&mut summarise(&attempts[..3]), &attempts[3..]));
    }

    fn random_history(random: &mut fastrand::Rng) -> Vec<Attempt> {
        let outcomes = ["P", "P", "P", "P", "P", "P", "F", "F", "T", "I", "S", "O", "M"];
        let commits = ["1", "2", "3", "4", "5"];
        let places = ["", "", "", "r", "c", "win", "mac", "@py2", "@nightly", "#", "#"];
        let length = random.usize(2..14);
        let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
        let words: Vec<String> =
            (0..length).map(|_| [pick(&outcomes), pick(&commits), pick(&places)].concat()).collect();
        let mut attempts = reported(&words.join(" "));
        // Reports do not always arrive in the order of their times.
        for attempt in &mut attempts {
            attempt.at += random.i64(..=3).rem_euclid(4);
        }
        attempts
    }

    fn summarise_in_any_order(attempts: &[Attempt]) -> Summary {
        let mut attempts = attempts.to_vec();
        attempts.sort_by_key(|attempt| attempt.at);
        summarise(&attempts)
    }

    #[test]
    fn extending_gives_what_starting_afresh_gives() {
        let mut random = fastrand::Rng::with_seed(9);
        let mut kept_signals = 0;
        for _ in 0..10_000 {
            let attempts = random_history(&mut random);
            let known = random.usize(1..attempts.len());
            let mut extended = summarise_in_any_order(&attempts[..known]);
            let mut is_current = true;
            for attempt in &attempts[known..] {
                is_current &= extend(&mut extended, std::slice::from_ref(attempt));
            }

            let fresh = summarise_in_any_order(&attempts);
            assert_eq!(extended.tally, fresh.tally);
            assert_eq!(extended.runs, fresh.runs);
            assert_eq!(extended.failures, fresh.failures);
            if is_current {
                assert_eq!(extended.lapses, fresh.lapses, "{attempts:#?}");
                assert_eq!(extended.signal, fresh.signal, "{attempts:#?}");
                assert_eq!(extended.proof, fresh.proof, "{attempts:#?}");
                kept_signals += u32::from(fresh.signal.is_some());
            }
        }
        assert!(kept_signals > 100, "only {kept_signals} histories kept a signal");
    }
}
