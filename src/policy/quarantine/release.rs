//! When a test has earned its release from the quarantine.

use super::stopped::{Branch, LEAST_FAILS_OF_A_BREAK, stopped_passing_anywhere};
use super::verification::{self, Verification};
use crate::model::quarantine::{Entry, Evidence};
use crate::model::{Company, stats, text};
use crate::policy::rounds::{self, CurrentCode, Round};
use std::fmt;

/// The failure rate that is assumed for an entry that has none.
const ASSUMED_RATE: f64 = 0.01;

/// However often it used to fail, a release takes at least as many passes as rule out this rate.
const HIGHEST_RATE_FOR_A_RELEASE: f64 = 0.5;

/// The evidence for a release.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Readiness {
    /// Its passes since it was added, and since it last failed.
    pub clean_runs: u32,
    pub failure_rate: Option<f64>,
    /// So many passes in a row would come less than one time in twenty at that rate.
    pub enough: u32,
    pub ready: bool,
    /// Plain passes do not count until `verify` has shown today's code to be fixed. Either it takes a trigger to
    /// make the test fail, or a proven fix has been undone.
    pub unverified: bool,
    /// This company seems to decide whether it fails, and none of its clean runs was in it. A polluter's victim
    /// passes alone whether or not it is mended.
    pub must_pass_in: Option<Company>,
    /// It has stopped passing, or has failed several times on today's code and never passed there.
    pub always_fails: bool,
    /// If it has stopped passing, so that the gate excuses it no longer, its failures in a row.
    pub stopped_passing: Option<u32>,
}

/// `cases` has the rounds of the entry's test and of each of its parameters and subtests, oldest first.
pub fn readiness(
    entry: &Entry,
    cases: &[Vec<Round>],
    verification: Verification,
    current: &CurrentCode,
    branch: Branch,
) -> Readiness {
    let has_a_say = |rounds: &&Vec<Round>| {
        rounds.iter().rfind(|round| !round.is_experiment).is_some_and(|last| {
            last.at >= entry.added.0 || entry.signatures.iter().any(|known| known.case.as_ref() == Some(&last.test))
        })
    };
    // Of a test with parameters, the one that is least ready speaks for all.
    let least_ready = cases
        .iter()
        .filter(has_a_say)
        .map(|rounds| of_one_case(entry, rounds, verification, current, branch))
        .min_by_key(|case| (case.stopped_passing.is_none(), !case.always_fails, case.ready, case.clean_runs));
    least_ready.unwrap_or_else(|| of_one_case(entry, &[], verification, current, branch))
}

fn of_one_case(
    entry: &Entry,
    rounds: &[Round],
    verification: Verification,
    current: &CurrentCode,
    branch: Branch,
) -> Readiness {
    let Evidence { fails, attempts, .. } = entry.evidence;
    let failure_rate = (fails > 0).then(|| f64::from(fails) / f64::from(attempts.max(fails)));
    let rate = failure_rate.unwrap_or(ASSUMED_RATE);
    let enough = stats::passes_to_rule_out(rate.min(HIGHEST_RATE_FOR_A_RELEASE));

    // A failure with nothing provoked ends a clean run of passes, even if it came from `verify`.
    let latest_first = rounds.iter().rev().take_while(|round| round.at >= entry.added.0);
    let latest_first = latest_first.filter(|round| verification::has_a_say(entry, round));
    let unprovoked = latest_first.filter(|round| !round.is_experiment || round.circumstances.conditions.is_empty());
    let clean = unprovoked.clone().take_while(|round| !round.has_failed());
    let clean = clean.filter(|round| !round.is_experiment);
    let clean_runs = clean.clone().map(|round| round.independent_passes).sum();
    let passed_among = clean.filter_map(|round| round.passed_among).max().unwrap_or(Company::Alone);
    let must_pass_in = rounds::company_that_fails_it(rounds)
        .filter(|company| *company > passed_among && verification != Verification::Conclusive);

    let fails_in_a_row = rounds::total(unprovoked.take_while(|round| !round.has_passed())).fails;
    let is_real_failure = fails_in_a_row >= LEAST_FAILS_OF_A_BREAK && rounds::is_real_failure(rounds, current);
    let stopped_passing = stopped_passing_anywhere(entry, &not_settled_by(verification, rounds), branch);
    let always_fails = is_real_failure || stopped_passing.is_some();

    let ready = match verification {
        Verification::Conclusive => !always_fails,
        Verification::NotNeeded | Verification::OfAnotherFailure => {
            clean_runs >= enough && must_pass_in.is_none() && !always_fails
        }
        Verification::Missing => false,
    };
    let unverified = verification == Verification::Missing;
    Readiness { clean_runs, failure_rate, enough, ready, unverified, must_pass_in, always_fails, stopped_passing }
}

/// A proven fix ends the failures in a row on the platform where it was proved, and on no other.
fn not_settled_by(verification: Verification, rounds: &[Round]) -> Vec<Round> {
    let proof = rounds.iter().rfind(|round| round.is_experiment && round.has_passed());
    let proof = proof.filter(|_| verification == Verification::Conclusive);
    let is_settled = |round: &Round| proof.is_some_and(|proof| proof.circumstances.is_placed_as(&round.circumstances));
    rounds.iter().filter(|round| !is_settled(round)).cloned().collect()
}

impl fmt::Display for Readiness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.ready && self.clean_runs < self.enough {
            return f.write_str("`verify` has shown its failure to be fixed");
        }
        if self.unverified {
            return f.write_str("plain passes prove nothing here, so `verify` must show its known cause to be fixed");
        }
        write!(f, "{} in a row; ", text::count(self.clean_runs, "clean run"))?;
        match self.failure_rate.map(|rate| rate * 100.0) {
            Some(percent) if percent < 1.0 => write!(f, "it failed {percent:.1}% of the time")?,
            Some(percent) => write!(f, "it failed {percent:.0}% of the time")?,
            None => f.write_str("its failure rate is not known")?,
        }
        write!(f, ", so a release takes {}", self.enough)?;
        match self.must_pass_in {
            Some(company) => write!(f, "; it has failed only {}, so one of them must be there", company.phrase()),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Inputs;
    use crate::policy::samples::rounds;

    fn readiness_after(history: &str, verification: Verification) -> Readiness {
        readiness_of(&rounds(history), verification)
    }

    fn readiness_of(rounds: &[Round], verification: Verification) -> Readiness {
        let entry = Entry { evidence: Evidence { fails: 41, attempts: 1000, flip_rate: 0.1 }, ..Entry::default() };
        let current = CurrentCode { inputs: Inputs::named("today"), commit: None };
        of_one_case(&entry, rounds, verification, &current, Branch { name: None, default: "main" })
    }

    #[test]
    fn a_failure_restarts_the_count_of_clean_runs() {
        let readiness = readiness_after("P P P F P P", Verification::NotNeeded);
        assert_eq!(readiness.clean_runs, 2);
        assert_eq!(readiness.enough, 72);
        assert!(!readiness.ready && !readiness.always_fails);
        assert!(readiness_after("P F F F", Verification::NotNeeded).always_fails);
    }

    #[test]
    fn a_proven_fix_ends_a_break_only_on_its_own_platform() {
        let is_ready_after_proof_on = |platform: Option<&str>| {
            let mut rounds = rounds("F1 F1 F1 F1 F1 P2");
            rounds[5].is_experiment = true;
            rounds[5].circumstances.platform = platform.map(Into::into);
            readiness_of(&rounds, Verification::Conclusive).ready
        };
        assert!(is_ready_after_proof_on(None));
        assert!(!is_ready_after_proof_on(Some("macos")));
    }

    #[test]
    fn a_test_that_has_failed_only_among_others_must_pass_among_them() {
        let is_ready = |failed_among, last_passed_among| {
            let mut rounds = rounds(&format!("F1 {}", ["P2"; 72].join(" ")));
            rounds[0].failed_among = Some(failed_among);
            rounds[72].passed_among = Some(last_passed_among);
            readiness_of(&rounds, Verification::NotNeeded).ready
        };
        assert!(is_ready(Company::Alone, Company::Alone));
        assert!(is_ready(Company::File, Company::Suite));
        assert!(is_ready(Company::Suite, Company::Suite));
        assert!(!is_ready(Company::Suite, Company::Alone));
        assert!(!is_ready(Company::Suite, Company::File));
        assert!(!is_ready(Company::Shuffled, Company::Suite));
    }

    #[test]
    fn a_test_that_flakes_in_its_suite_may_earn_its_release_alone() {
        let mut rounds = rounds(&format!("P1 F1 {}", ["P2"; 72].join(" ")));
        rounds[0].passed_among = Some(Company::Suite);
        rounds[1].failed_among = Some(Company::Suite);
        assert!(readiness_of(&rounds, Verification::NotNeeded).ready);
    }

    #[test]
    fn a_known_trigger_must_be_verified() {
        let enough_passes = ["P"; 72].join(" ");
        assert!(readiness_after(&enough_passes, Verification::NotNeeded).ready);
        assert!(!readiness_after(&enough_passes, Verification::Missing).ready);
        assert!(readiness_after(&enough_passes, Verification::OfAnotherFailure).ready);
        assert!(!readiness_after("P", Verification::OfAnotherFailure).ready);
        assert!(readiness_after("P", Verification::Conclusive).ready);
    }
}
