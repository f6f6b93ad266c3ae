//! Whether a quarantined test has stopped passing. It is then broken, and its entry excuses it no longer.

use crate::model::quarantine::Entry;
use crate::model::{FailureGroup, Millis, SourceKind};
use crate::policy::rounds::Round;

/// It takes this many failures in a row, however seldom the test used to fail.
pub(super) const LEAST_FAILS_OF_A_BREAK: u32 = 3;

/// Failures in a row are a break if the flake would have them less often than this. The test gets this chance with
/// every run, so it is also about the share of runs that a mere flake turns red.
const BEYOND_CHANCE: f64 = 0.001;

/// On inputs where it has never passed, failures have a likelier explanation, and so it takes fewer.
const BEYOND_CHANCE_ON_NEW_INPUTS: f64 = 0.01;

/// However often it used to fail, a long enough run of failures is a break.
const HIGHEST_RATE_OF_A_FLAKE: f64 = 0.8;

/// What a retry counts for. It often fails for the same passing reason as the attempt before it.
const WEIGHT_OF_A_RETRY: f64 = 0.5;

/// The branch whose history is asked about.
#[derive(Clone, Copy)]
pub struct Branch<'a> {
    /// Results that name no branch are taken to be the default branch's.
    pub name: Option<&'a str>,
    pub default: &'a str,
}

impl Branch<'_> {
    /// Whether a pulled round that ran on other code than ours says anything of this branch. A teammate's may be of
    /// uncommitted work, which only shares the branch's name, and so only reports of a commit and CI's runs do.
    pub fn is_shown_by_pulled(self, round: &Round) -> bool {
        let origin = &round.origin;
        let is_from_ci = origin.run.is_some() || origin.job.is_some();
        let is_of_a_commit = is_from_ci || (round.source.kind == SourceKind::Report && origin.commit.is_some());
        is_of_a_commit && !self.lineage([round].into_iter()).is_empty()
    }

    /// The default branch's rounds, and then this branch's own. No other branch has a say.
    fn lineage<'a>(self, rounds: impl Iterator<Item = &'a Round>) -> Vec<&'a Round> {
        let (mut trunk, mut others): (Vec<&Round>, Vec<&Round>) =
            rounds.partition(|round| round.origin.branch.as_deref().is_none_or(|name| name == self.default));
        others.retain(|round| round.origin.branch.as_deref() == self.name);
        trunk.append(&mut others);
        trunk
    }
}

/// How many times in a row the test has failed, if that is too many for the flake that it was. Only the rounds
/// of the same platform and job as `latest` count. `rounds` come oldest first.
pub fn stopped_passing(entry: &Entry, rounds: &[Round], latest: &Round, branch: Branch) -> Option<u32> {
    let is_comparable =
        |round: &&Round| !round.is_experiment && round.circumstances.is_placed_as(&latest.circumstances);
    let lineage = branch.lineage(rounds.iter().filter(is_comparable));

    let mut record = Record::of(entry);
    let mut streak_start = 0;
    for (index, round) in lineage.iter().enumerate().filter(|(_, round)| round.has_passed()) {
        let streak = &lineage[streak_start..index];
        // A break that was mended says nothing of the flake's rate.
        if !is_unlikely(streak, record.rate(), BEYOND_CHANCE) {
            streak.iter().for_each(|failed| record.add(failed));
        }
        record.add(round);
        streak_start = index + 1;
    }

    let (before, streak) = lineage.split_at(streak_start);
    let circumstances = &streak.last()?.circumstances;
    let has_passed_so = before.iter().any(|round| round.has_passed() && round.circumstances == *circumstances);
    let on_latest_inputs: Vec<&Round> =
        streak.iter().copied().filter(|round| round.circumstances == *circumstances).collect();
    let is_in_suites = streak.iter().all(|round| is_of_a_suite(round));
    let rate = record.rate().max(rate_in_suites(entry, before).filter(|_| is_in_suites).unwrap_or(0.0));
    let is_broken = is_unlikely(streak, rate, BEYOND_CHANCE)
        || (!has_passed_so && is_unlikely(&on_latest_inputs, rate, BEYOND_CHANCE_ON_NEW_INPUTS));
    is_broken.then(|| streak.iter().map(|round| round.tally.fails).sum())
}

/// Like `stopped_passing`, on whichever platform or job it has.
pub fn stopped_passing_anywhere(entry: &Entry, rounds: &[Round], branch: Branch) -> Option<u32> {
    let mut places: Vec<&Round> = Vec::new();
    for round in rounds.iter().filter(|round| round.has_failed()) {
        if !places.iter().any(|known| known.circumstances.is_placed_as(&round.circumstances)) {
            places.push(round);
        }
    }
    places.into_iter().filter_map(|place| stopped_passing(entry, rounds, place, branch)).max()
}

fn is_of_a_suite(round: &Round) -> bool {
    round.source.kind != SourceKind::Campaign
}

/// An entry's evidence counts reruns too. A test that only fails with others passes all of those, and so fails far more
/// often in a suite than its evidence says. For such a test, this is how often it has failed there in a covered way.
fn rate_in_suites(entry: &Entry, rounds: &[&Round]) -> Option<f64> {
    let (in_suites, alone): (Vec<&Round>, Vec<&Round>) = rounds.iter().partition(|round| is_of_a_suite(round));
    if alone.is_empty() || alone.iter().any(|round| round.has_failed()) {
        return None;
    }
    let is_covered = |failure: &FailureGroup| entry.signatures.iter().any(|known| known.signature == failure.signature);
    let mut record = Record { fails: 0.0, attempts: 0.0, since: Millis::MIN };
    for round in in_suites.iter().filter(|round| round.failures.iter().all(is_covered)) {
        record.add(round);
    }
    (record.fails > 0.0).then(|| record.rate())
}

fn is_unlikely(streak: &[&Round], rate: f64, chance: f64) -> bool {
    let fails: f64 = streak.iter().map(|round| independent_fails(round)).sum();
    fails >= LEAST_FAILS_OF_A_BREAK.into() && rate.powf(fails) < chance
}

fn independent_fails(round: &Round) -> f64 {
    let fails = f64::from(round.tally.fails);
    if round.source.kind == SourceKind::Campaign { fails } else { 1.0 + (fails - 1.0) * WEIGHT_OF_A_RETRY }
}

/// How often the test fails as a flake: its entry's evidence, and what has been seen since. A fresh clone has only
/// the evidence.
struct Record {
    fails: f64,
    attempts: f64,
    /// The evidence has counted the rounds before this time.
    since: Millis,
}

impl Record {
    fn of(entry: &Entry) -> Self {
        let since = if entry.evidence.attempts == 0 { Millis::MIN } else { entry.added.0 };
        Self { fails: entry.evidence.fails.into(), attempts: entry.evidence.attempts.into(), since }
    }

    fn add(&mut self, round: &Round) {
        if round.at >= self.since && round.is_natural() {
            self.fails += f64::from(round.tally.fails);
            self.attempts += f64::from(round.tally.observed());
        }
    }

    /// Laplace's rule of succession gives a rate above zero even to a test that has never been seen to fail.
    fn rate(&self) -> f64 {
        ((self.fails + 1.0) / (self.attempts + 2.0)).min(HIGHEST_RATE_OF_A_FLAKE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::quarantine::{Evidence, KnownFailure};
    use crate::policy::samples::rounds;
    use std::sync::Arc;

    const MAIN: Branch = Branch { name: Some("main"), default: "main" };
    const FEATURE: Branch = Branch { name: Some("feature"), ..MAIN };

    fn entry(fails: u32, attempts: u32) -> Entry {
        Entry { evidence: Evidence { fails, attempts, flip_rate: 0.0 }, ..Entry::default() }
    }

    /// In `history`, the inputs that are named by a letter are those of the feature branch.
    fn stopped(entry: &Entry, history: &str, branch: Branch) -> Option<u32> {
        let mut rounds = rounds(history);
        for (round, word) in rounds.iter_mut().zip(history.split(' ')) {
            if word.ends_with(char::is_lowercase) {
                Arc::make_mut(&mut round.origin).branch = Some("feature".into());
            }
        }
        stopped_passing_anywhere(entry, &rounds, branch)
    }

    #[test]
    fn a_streak_is_held_against_the_entrys_own_rate() {
        assert_eq!(stopped(&entry(1, 20), "F1 F2", MAIN), None);
        assert_eq!(stopped(&entry(1, 20), "F1 F2 F3", MAIN), Some(3));
        assert_eq!(stopped(&entry(1, 20), "F1 F2 F3 P4 F5", MAIN), None);
        assert_eq!(stopped(&entry(1, 20), "F1 F2 F3 F4 F5 F6 P7 F8 F9 F0", MAIN), Some(3));
        assert_eq!(stopped(&entry(10, 20), "F1 F2 F3 F4 F5 F6 F7 F8 F9", MAIN), None);
        assert_eq!(stopped(&entry(10, 20), "F1 F2 F3 F4 F5 F6 F7 F8 F9 F0", MAIN), Some(10));
    }

    #[test]
    fn passes_alone_do_not_make_a_victims_streak_in_the_suite_unlikely() {
        let known = KnownFailure { signature: "F".into(), ..KnownFailure::default() };
        let entry = Entry { signatures: vec![known], ..entry(1, 300) };
        // The first round is a rerun, and the others are runs of the suite.
        let stopped = |history: &str| {
            let mut rounds = rounds(history);
            rounds.iter_mut().skip(1).for_each(|round| round.source.kind = SourceKind::Run);
            stopped_passing_anywhere(&entry, &rounds, MAIN)
        };
        assert_eq!(stopped("P1 F1 P1 F1 F1 F1"), None);
        assert_eq!(stopped("P1 F1 P1 F1 F1 F1 F1 F1 F1 F1 F1 F1 F1"), Some(10));
        assert_eq!(stopped("F1 F1 P1 F1 F1 F1"), Some(3), "it fails alone too");
        assert_eq!(stopped("P1 G1 P1 F1 F1 F1"), Some(3), "its earlier failure was another one");
    }

    #[test]
    fn it_takes_fewer_failures_on_inputs_where_it_has_never_passed() {
        assert_eq!(stopped(&entry(0, 0), "P1 P1 F1 P1 F2 F2 F2 F2 F2", MAIN), Some(5));
        assert_eq!(stopped(&entry(0, 0), "P1 P1 F1 P1 F1 F1 F1 F1 F1", MAIN), None);
    }

    #[test]
    fn a_branch_inherits_from_the_default_one_and_never_the_reverse() {
        let entry = entry(1, 20);
        assert_eq!(stopped(&entry, "P1 Fa Fb Fc F2", MAIN), None);
        assert_eq!(stopped(&entry, "P1 Fa Fb P2 Fc", FEATURE), Some(3));
        assert_eq!(stopped(&entry, "F1 F2 Pa F3", MAIN), Some(3));
        assert_eq!(stopped(&entry, "F1 F2 F3 Fa", FEATURE), Some(4));
        assert_eq!(stopped(&entry, "F1 F2 F3 Fa P4 Fb", FEATURE), None);
    }

    #[test]
    fn the_retries_of_one_run_count_for_less() {
        let after_retries = |fails| {
            let mut rounds = rounds("F1");
            rounds[0].source.kind = SourceKind::Run;
            rounds[0].tally.fails = fails;
            stopped_passing_anywhere(&entry(1, 20), &rounds, MAIN)
        };
        assert_eq!(after_retries(3), None);
        assert_eq!(after_retries(5), Some(5));
    }

    #[test]
    fn a_flake_is_seldom_called_broken_and_a_break_soon_is() {
        const ENTRIES: usize = 200;
        const RUNS: usize = 100;
        let mut random = fastrand::Rng::with_seed(14);
        for (rate, slowest) in [(0.02, 4), (0.05, 4), (0.2, 6), (0.5, 12)] {
            let mut false_reds = 0;
            let mut delays = Vec::new();
            for _ in 0..ENTRIES {
                let entry = entry((0..20).filter(|_| random.f64() < rate).count().max(1) as u32, 20);
                let word = |run| format!("{}{run}", if run >= RUNS || random.f64() < rate { "F" } else { "P" });
                let history = rounds(&(0..RUNS + 40).map(word).collect::<Vec<_>>().join(" "));
                let is_red = |&run: &usize| {
                    history[run].has_failed()
                        && stopped_passing(&entry, &history[..=run], &history[run], MAIN).is_some()
                };
                false_reds += (0..RUNS).filter(is_red).count();
                delays.push((RUNS..history.len()).find(is_red).unwrap() + 1 - RUNS);
            }
            delays.sort();
            let share = false_reds as f64 / (ENTRIES * RUNS) as f64;
            println!("{rate}: {share} of runs are red; a break takes {} runs", delays[ENTRIES / 2]);
            assert!(share < 0.003 && delays[ENTRIES / 2] <= slowest, "{rate}: {share}, {delays:?}");
        }
    }
}
