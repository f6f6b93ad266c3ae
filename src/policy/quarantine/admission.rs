//! Which tests may enter the quarantine, and which failures their entries cover.

use crate::config::QuarantineSettings;
use crate::model::quarantine::{Breadth, Entry, Evidence, KnownFailure};
use crate::model::secrets::mask_credentials;
use crate::model::time::Moment;
use crate::model::{Millis, RecentRuns, Signal, Tally, TestId};
use crate::policy::rounds::{self, CurrentCode, Round, natural};
use crate::policy::summary::WINDOW;
use std::collections::BTreeMap;

/// A subtest and its parent end within this time of each other.
const SAME_MOMENT: Millis = 1000;

/// Whether a test enters the quarantine by itself. `rounds` are those since its last release or fix, oldest first.
pub fn qualifies(rounds: &[Round], settings: QuarantineSettings) -> bool {
    let history: Vec<&Round> = natural(rounds).collect();
    let Some(last) = history.last() else { return false };
    let flipped_enough = |rounds_ago: usize| {
        rounds_ago < history.len()
            && rounds::flip_rate(&history[..history.len() - rounds_ago], settings.window) >= settings.flip_rate
    };
    // Failures on inputs that have seen no pass may be a break, whatever came before.
    let can_pass = history.iter().any(|round| round.circumstances == last.circumstances && round.has_passed());
    history.len() >= settings.min_runs
        && can_pass
        && (0..settings.consecutive).all(flipped_enough)
        && rounds::flaky_record(rounds).is_some()
}

/// A quick test that rules most tests out without their rounds. It holds for a test that has never been released
/// and has never failed in a campaign.
pub fn may_qualify(recent: RecentRuns, settings: QuarantineSettings) -> bool {
    if settings.window > WINDOW {
        return true;
    }
    // Each failure makes at most two flips, and each run is at least one round.
    let most_flips = 2 * recent.fails;
    let fewest_neighbours = (recent.runs as usize).min(settings.window).saturating_sub(1).max(1);
    f64::from(most_flips) / fewest_neighbours as f64 >= settings.flip_rate
}

/// Why a person may not put a test into the quarantine, or keep it there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// It has only failed on the current inputs.
    RealFailure,
    /// It has failed ever since a commit.
    Broken,
}

/// `cases` has the rounds of the test and of each of its parameters and subtests. `signal` is the test's own.
pub fn refusal(cases: &[Vec<Round>], signal: Option<Signal>, current: &CurrentCode) -> Option<Refusal> {
    if cases.iter().any(|rounds| rounds::is_real_failure(rounds, current)) {
        return Some(Refusal::RealFailure);
    }
    let passes_today = cases.iter().flatten().any(|round| round.has_passed() && round.is_on(current));
    (signal == Some(Signal::Broken) && !passes_today).then_some(Refusal::Broken)
}

/// Which failures an entry is to cover.
#[derive(Clone, Copy, PartialEq)]
pub enum Vouched<'a> {
    /// Those that the history shows to be flakes.
    ByHistory,
    /// Those, and the latest failure that came by itself and the latest that was provoked.
    ByPerson,
    /// Those that a person has described. The entry then lists none.
    AsBroadAs(&'a Breadth),
}

impl Vouched<'_> {
    fn rounds_among(self, rounds: &[Round]) -> Vec<&Round> {
        let mut covered: Vec<&Round> = rounds::flakes(rounds).collect();
        covered.extend(rounds.iter().filter(|round| round.is_lone_failure));
        if self != Self::ByHistory {
            // A suspect test's lone failures are what the person means. Its latest may be a break that was mended.
            if !rounds.iter().any(|round| round.is_lone_failure) {
                covered.extend(latest_failing(natural(rounds)));
            }
            covered.extend(latest_failing(rounds.iter().filter(|round| round.is_experiment)));
        }
        covered
    }

    fn admits(self, message: &str) -> bool {
        match self {
            Self::AsBroadAs(breadth) => breadth.admits_message(message),
            Self::ByHistory | Self::ByPerson => true,
        }
    }
}

/// What an entry rests on, and what it covers.
pub struct Grounds {
    pub evidence: Evidence,
    /// Their faults are still to be looked up.
    pub failures: Vec<KnownFailure>,
}

impl Grounds {
    /// `rounds` are those of the test and of its parameters and subtests, oldest first.
    pub fn of(test: &TestId, rounds: &[Round], window: usize, vouched: Vouched) -> Self {
        let mut messages: BTreeMap<(&TestId, &str), &str> = BTreeMap::new();
        for round in vouched.rounds_among(rounds) {
            for failure in round.failures.iter().filter(|failure| vouched.admits(&failure.message)) {
                let message = messages.entry((&round.test, &failure.signature)).or_insert(&failure.message);
                // An experiment's message may name a folder that flakelab made, so a natural one is preferred.
                if !round.is_experiment {
                    *message = &failure.message;
                }
            }
        }

        // A real break in its past would overstate the flake's rate, and so make a release too easy.
        let failed_only_as_covered = |round: &&Round| {
            round.failures.iter().all(|failure| messages.contains_key(&(&round.test, failure.signature.as_str())))
        };
        let is_of_a_flaky_case =
            |round: &&Round| messages.is_empty() || messages.keys().any(|(case, _)| **case == round.test);
        let tally = rounds::total(natural(rounds).filter(failed_only_as_covered).filter(is_of_a_flaky_case));
        // Failures without a pass give no flake's rate. Taken for one, they would let a broken test stay excused.
        let tally = if tally.passes == 0 { Tally::default() } else { tally };
        let flip_rate = rounds::flip_rate(&natural(rounds).collect::<Vec<_>>(), window);
        let evidence =
            Evidence { fails: tally.fails, attempts: tally.observed(), flip_rate: (flip_rate * 100.0).round() / 100.0 };

        if matches!(vouched, Vouched::AsBroadAs(_)) {
            return Self { evidence, failures: Vec::new() };
        }
        let failures = messages.into_iter().map(|((case, signature), message)| KnownFailure {
            signature: signature.into(),
            message: mask_credentials(message),
            case: (case != test).then(|| case.clone()),
            faults: Vec::new(),
        });
        Self { evidence, failures: failures.collect() }
    }
}

/// The latest round that failed, with the rounds of the parents and subtests that ended together with it.
fn latest_failing<'a>(rounds: impl DoubleEndedIterator<Item = &'a Round> + Clone) -> Vec<&'a Round> {
    let Some(last) = rounds.clone().rfind(|round| round.has_failed()) else { return Vec::new() };
    let ended_with_it = |round: &&Round| {
        round.test != last.test && round.circumstances == last.circumstances && last.at - round.at < SAME_MOMENT
    };
    rounds.filter(ended_with_it).chain([last]).collect()
}

/// Gives an entry the reason of `renewal`, its expiry if that is later, and the failures that it does not cover yet.
/// A broad failure stays only if `renewal` has it too, since it has otherwise been narrowed.
pub fn renew(entry: &mut Entry, renewal: Entry) {
    entry.signatures.retain(|known| !known.is_broad() || renewal.signatures.iter().any(|kept| kept.is_same_as(known)));
    for failure in renewal.signatures {
        if !entry.signatures.iter().any(|known| known.is_same_as(&failure)) {
            entry.signatures.push(failure);
        }
    }
    entry.expires = Moment(entry.expires.0.max(renewal.expires.0));
    entry.reason = renewal.reason;
    if entry.evidence.fails == 0 {
        entry.evidence = renewal.evidence;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::samples::{reported, rounds};
    use crate::policy::summary::summarise;

    fn covered(rounds: &[Round], vouched: Vouched) -> String {
        let grounds = Grounds::of(&TestId::default(), rounds, 30, vouched);
        grounds.failures.into_iter().map(|failure| failure.signature).collect()
    }

    #[test]
    fn only_a_lasting_flake_qualifies() {
        for (history, expected) in [
            ("P F P F P", true),
            ("P F P F", false),
            ("P P P F P", false),
            ("P P P F P F", true),
            ("P1 F2 F2 F2 F2", false),
            ("P1 F2 P3 F4 P5 F6", false),
            ("F P P P P P P", false),
        ] {
            assert_eq!(qualifies(&rounds(history), QuarantineSettings::default()), expected, "{history}");
        }
    }

    #[test]
    fn the_quick_test_rules_out_no_test_that_qualifies() {
        let mut random = fastrand::Rng::with_seed(10);
        let mut ruled_out = 0;
        for _ in 0..1000 {
            let rate = random.f64() / 3.0;
            let length = random.usize(1..60);
            let words: Vec<&str> = (0..length).map(|_| if random.f64() < rate { "F1" } else { "P1" }).collect();
            let attempts = reported(&words.join(" "));
            let settings = QuarantineSettings { window: random.usize(2..40), ..QuarantineSettings::default() };
            if !may_qualify(summarise(&attempts).recent_runs(), settings) {
                ruled_out += 1;
                assert!(!qualifies(&Round::gather(attempts), settings), "{words:?}");
            }
        }
        assert!(ruled_out > 100);
    }

    #[test]
    fn a_real_break_in_a_flaky_test_is_not_covered() {
        assert_eq!(covered(&rounds("P1 F1 P1 G2 G2"), Vouched::ByHistory), "F");
        assert_eq!(covered(&rounds("G0 P1 F1 P1 H2"), Vouched::ByPerson), "FH");
        let grounds = Grounds::of(&TestId::default(), &rounds("G0 G0 P1 F1"), 30, Vouched::ByHistory);
        assert_eq!(grounds.evidence.attempts, 2);
    }

    #[test]
    fn only_a_person_vouches_for_a_provoked_failure() {
        let mut rounds = rounds("P1 F1");
        rounds[1].is_experiment = true;
        assert_eq!(covered(&rounds, Vouched::ByHistory), "");
        assert_eq!(covered(&rounds, Vouched::ByPerson), "F");
        assert_eq!(Grounds::of(&TestId::default(), &rounds, 30, Vouched::ByPerson).evidence.fails, 0);
    }
}
