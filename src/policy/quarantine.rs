//! What a quarantine covers, which tests enter it, and when one has earned its release.

use crate::config::QuarantineSettings;
use crate::model::quarantine::{Entry, Evidence, KnownFailure, Round};
use crate::model::{Millis, RunTest, Tally, TestId, Verdict, stats, text};
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cover {
    None,
    Expired,
    NewFailure,
    Whole,
}

/// Each known failure is one test's, parameter's or subtest's. It also speaks for a parent that fails with it.
pub fn cover(test: &RunTest, quarantine: &[Entry], now: Millis) -> Cover {
    let has_failed = test.failures().next().is_some();
    let is_related = |entry: &&Entry| {
        entry.id == test.id
            || (!entry.id.name().is_empty() && entry.id.covers(&test.id))
            || (has_failed && test.id.covers(&entry.id))
    };
    let (live, expired): (Vec<&Entry>, Vec<&Entry>) =
        quarantine.iter().filter(is_related).partition(|it| now < it.expires.0);
    let known = || {
        live.iter().flat_map(|entry| {
            entry.signatures.iter().filter(|it| test.id.covers(it.case.as_ref().unwrap_or(&entry.id)))
        })
    };
    match () {
        () if live.is_empty() && expired.is_empty() => Cover::None,
        () if live.is_empty() => Cover::Expired,
        () if test.failures().all(|it| known().any(|known| it.signature.as_ref() == Some(&known.signature))) => {
            Cover::Whole
        }
        () => Cover::NewFailure,
    }
}

pub fn total<'a>(rounds: impl IntoIterator<Item = &'a Round>) -> Tally {
    rounds.into_iter().fold(Tally::default(), |sum, round| sum + round.tally)
}

fn flip_rate(rounds: &[Round], window: usize) -> f64 {
    stats::flip_rate(
        &rounds[rounds.len().saturating_sub(window)..].iter().map(|it| it.tally.fails > 0).collect::<Vec<_>>(),
    )
}

/// The rounds that failed on inputs on which the test has also passed. Only these are surely flakes.
fn flakes(rounds: &[Round]) -> impl Iterator<Item = &Round> {
    let passed_on: HashSet<_> =
        rounds.iter().filter(|it| it.tally.passes > 0).map(|it| (&it.test, &it.inputs)).collect();
    rounds.iter().filter(move |it| it.tally.fails > 0 && passed_on.contains(&(&it.test, &it.inputs)))
}

/// Its passes, and the failures that were surely flakes, if there are any.
pub fn flaky_record(rounds: &[Round]) -> Option<Tally> {
    let fails = total(flakes(rounds)).fails;
    (fails > 0).then(|| Tally { fails, ..total(rounds) })
}

/// Whether it has never passed on its latest inputs, and has failed there too often for the flake that it was.
pub fn has_broken(rounds: &[Round]) -> bool {
    let Some(last) = rounds.last() else { return false };
    let (now, before) =
        (total(rounds.iter().filter(|it| it.inputs == last.inputs)), flaky_record(rounds).unwrap_or_default());
    let rate = (f64::from(before.fails) + 1.0) / (f64::from(before.observed()) + 2.0);
    now.passes == 0 && now.fails >= 3 && rate.powf(now.fails.into()) < 0.01
}

/// `inputs` are names for one state of the code. The platform does not matter here.
pub fn is_on(round: &Round, inputs: &[String]) -> bool {
    let own = round.inputs.split(' ').next().unwrap_or_default();
    inputs.iter().any(|it| it == own || (own.len() >= 7 && it.starts_with(own)))
}

pub fn is_real_failure(rounds: &[Round], inputs: &[String]) -> bool {
    total(rounds.iter().filter(|it| is_on(it, inputs))).verdict() == Verdict::RealFailure
}

/// `rounds` are oldest first, and those since the test's last release.
pub fn qualifies(rounds: &[Round], settings: QuarantineSettings) -> bool {
    let stood = |back: usize| {
        back < rounds.len() && flip_rate(&rounds[..rounds.len() - back], settings.window) >= settings.flip_rate
    };
    // Failures on inputs that have seen no pass may be a break, whatever came before.
    let can_pass = |last: &Round| rounds.iter().any(|it| it.inputs == last.inputs && it.tally.passes > 0);
    rounds.len() >= settings.min_runs
        && rounds.last().is_some_and(can_pass)
        && (0..settings.consecutive).all(stood)
        && flaky_record(rounds).is_some()
}

/// What a new entry rests on and covers. An operator also vouches for the latest failure.
pub fn grounds(test: &TestId, rounds: &[Round], window: usize, by_operator: bool) -> (Evidence, Vec<KnownFailure>) {
    let last = rounds.iter().rfind(|it| by_operator && it.tally.fails > 0);
    // A subtest and its parent end within a moment of each other.
    let latest = rounds.iter().filter(|it| {
        last.is_some_and(|last| {
            it.inputs == last.inputs && (std::ptr::eq(*it, last) || (it.test != last.test && last.at - it.at < 1000))
        })
    });
    let known: BTreeMap<_, _> = flakes(rounds)
        .chain(latest)
        .flat_map(|round| round.failures.iter().map(|it| ((&round.test, &it.signature), &it.message)))
        .collect();
    // A real break in its past would overstate the flake's rate, and so make a release too easy.
    let is_known = |round: &&Round| round.failures.iter().all(|it| known.contains_key(&(&round.test, &it.signature)));
    let tally = total(
        rounds
            .iter()
            .filter(is_known)
            .filter(|round| known.is_empty() || known.keys().any(|(case, _)| **case == round.test)),
    );
    let flip_rate = (flip_rate(rounds, window) * 100.0).round() / 100.0;
    let known = known.into_iter().map(|((case, signature), message)| KnownFailure {
        signature: signature.clone(),
        message: message.clone(),
        case: (case != test).then(|| case.clone()),
    });
    (Evidence { fails: tally.fails, attempts: tally.observed(), flip_rate }, known.collect())
}

/// The evidence for a release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Readiness {
    /// Passes since it was added, and since it last failed.
    pub clean_runs: u32,
    pub failure_rate: Option<f64>,
    /// So many passes in a row would come less than one time in twenty at that rate.
    pub enough: u32,
    pub ready: bool,
    /// A trigger is known to make it fail, and has not been seen to have stopped. Plain passes say nothing of that.
    pub unverified: bool,
    pub always_fails: bool,
}

impl std::fmt::Display for Readiness {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let rate = match self.failure_rate.map(|rate| rate * 100.0) {
            Some(percent) => format!("it failed {percent:.*}% of the time", usize::from(percent < 1.0)),
            None => "its failure rate is not known".into(),
        };
        write!(
            f,
            "{} since; {rate}; {} {} enough",
            text::count(self.clean_runs, "clean run"),
            self.enough,
            if self.ready { "were" } else { "would be" }
        )?;
        f.write_str(if self.unverified { ", once `verify` has shown its known cause to be fixed" } else { "" })
    }
}

pub fn readiness(entry: &Entry, rounds: &[Round], inputs: &[String], unverified: bool) -> Readiness {
    let Evidence { fails, attempts, .. } = entry.evidence;
    let failure_rate = (fails > 0).then(|| f64::from(fails) / f64::from(attempts.max(fails)));
    let rate = failure_rate.unwrap_or(0.01).min(0.5);
    let since = || rounds.iter().rev().take_while(|it| it.at >= entry.added.0);
    let clean_runs = total(since().take_while(|it| it.tally.fails == 0)).passes;
    let streak = total(since().take_while(|it| it.tally.passes == 0)).fails;
    let is_beyond_chance = streak >= 3 && failure_rate.unwrap_or(rate).min(0.8).powf(streak.into()) < 0.01;
    let always_fails = is_beyond_chance || (streak >= 3 && is_real_failure(rounds, inputs));
    let enough = stats::passes_to_rule_out(rate);
    Readiness { clean_runs, failure_rate, enough, ready: clean_runs >= enough && !unverified, unverified, always_fails }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::FailureGroup;

    /// Each word is a round: `P` or a failure's signature, then its inputs.
    fn rounds(history: &str) -> Vec<Round> {
        let round = |(word, at): (&str, i64)| {
            let (letter, inputs) = word.split_at(1);
            let failure =
                (letter != "P").then(|| FailureGroup { signature: letter.into(), count: 1, message: String::new() });
            let tally = Tally { passes: u32::from(failure.is_none()), fails: u32::from(failure.is_some()), errors: 0 };
            Round { test: TestId::default(), at, inputs: inputs.into(), tally, failures: Vec::from_iter(failure) }
        };
        history.split(' ').zip(1..).map(round).collect()
    }

    #[test]
    fn only_a_lasting_flake_qualifies() {
        for (history, want) in [
            ("P F P F P", true),
            ("P F P F", false),
            ("P P P F P", false),
            ("P P P F P F", true),
            ("P1 F2 F2 F2 F2", false),
            ("P1 F2 P3 F4 P5 F6", false),
            ("F P P P P P P", false),
        ] {
            assert_eq!(qualifies(&rounds(history), QuarantineSettings::default()), want, "{history}");
        }
    }

    #[test]
    fn a_real_break_in_a_flaky_test_is_not_covered() {
        let signatures = |history, by_operator| -> String {
            grounds(&TestId::default(), &rounds(history), 30, by_operator)
                .1
                .into_iter()
                .map(|it| it.signature)
                .collect()
        };
        assert_eq!(signatures("P1 F1 P1 G2 G2", false), "F");
        assert_eq!(signatures("G0 P1 F1 P1 H2", true), "FH");
        assert_eq!(grounds(&TestId::default(), &rounds("G0 G0 P1 F1"), 30, false).0.attempts, 2);
    }

    #[test]
    fn a_flake_that_has_stopped_passing_is_broken() {
        let got = ["P1 P1 P1 F1 F2 F2", "P1 P1 P1 F1 F2 F2 F2 F2 F2", "P1 F1 F1 F1 F1 F1 F1 F1 F1"]
            .map(|it| has_broken(&rounds(it)));
        assert_eq!(got, [false, true, false]);
    }

    #[test]
    fn a_failure_restarts_the_count_of_clean_runs() {
        let entry = Entry { evidence: Evidence { fails: 41, attempts: 1000, flip_rate: 0.1 }, ..Entry::default() };
        let got = readiness(&entry, &rounds("P P P F P P"), &[], false);
        assert_eq!((got.clean_runs, got.enough, got.ready, got.always_fails), (2, 72, false, false));
        assert!(readiness(&entry, &rounds("P F F F"), &[], false).always_fails);
        assert_eq!(
            [false, true].map(|unverified| readiness(&entry, &rounds(&["P"; 72].join(" ")), &[], unverified).ready),
            [true, false]
        );
    }
}
