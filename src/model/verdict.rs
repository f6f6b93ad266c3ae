//! From counts of attempts to what they show.

use super::{Attempt, Outcome, stats, string_enum};
use serde::{Deserialize, Serialize};

string_enum! {
    /// What attempts on the same inputs and under the same conditions show.
    Verdict {
        /// It has passed and failed.
        Flaky = "flaky",
        /// It has only failed.
        RealFailure = "real_failure",
        /// It has only passed, so no failure was reproduced.
        Transient = "transient",
        /// It has no result.
        Inconclusive = "inconclusive",
    }
}

string_enum! {
    /// What a test's whole history suggests, the flakiest first.
    Signal {
        /// A failure and a pass on the same inputs.
        StrongFlake = "strong_flake",
        /// Lone failures that come and go, in a history without retries. It is only a suspicion.
        Scattered = "scattered",
        /// Failures that follow remote execution, or one platform.
        Environment = "environment",
        /// Infrastructure failures or timeouts, and no assertion failure.
        Infrastructure = "infrastructure",
        /// Passed until a commit, and has failed ever since.
        Broken = "broken",
        /// Outcomes differ only across different inputs.
        InputsChanged = "inputs_changed",
    }
}

/// Attempts counted by what they showed. `errors` are those that showed nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub passes: u32,
    pub fails: u32,
    pub errors: u32,
}

impl std::ops::Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { passes: self.passes + other.passes, fails: self.fails + other.fails, errors: self.errors + other.errors }
    }
}

impl std::iter::Sum for Tally {
    fn sum<Tallies: Iterator<Item = Self>>(tallies: Tallies) -> Self {
        tallies.fold(Self::default(), |sum, tally| sum + tally)
    }
}

impl Tally {
    pub fn of<'a>(attempts: impl IntoIterator<Item = &'a Attempt>) -> Self {
        let mut tally = Self::default();
        for attempt in attempts {
            tally.count(attempt.outcome, 1);
        }
        tally
    }

    pub fn count(&mut self, outcome: Outcome, count: u32) {
        match outcome {
            Outcome::Pass => self.passes += count,
            outcome if outcome.failed() => self.fails += count,
            _ => self.errors += count,
        }
    }

    pub fn observed(self) -> u32 {
        self.passes + self.fails
    }

    /// All attempts, with those that showed nothing.
    pub fn runs(self) -> u32 {
        self.observed() + self.errors
    }

    pub fn verdict(self) -> Verdict {
        match (self.passes > 0, self.fails > 0) {
            (true, true) => Verdict::Flaky,
            (false, true) => Verdict::RealFailure,
            (true, false) => Verdict::Transient,
            (false, false) => Verdict::Inconclusive,
        }
    }

    /// The share of the results that are failures. It is 0 if there are no results.
    pub fn share_failed(self) -> f64 {
        f64::from(self.fails) / f64::from(self.observed().max(1))
    }

    pub fn failure_rate(self) -> Option<stats::Rate> {
        stats::Rate::of(self.fails, self.observed())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(outcomes: &[Outcome]) -> Verdict {
        let mut tally = Tally::default();
        for &outcome in outcomes {
            tally.count(outcome, 1);
        }
        tally.verdict()
    }

    #[test]
    fn hangs_and_crashes_are_failures() {
        assert_eq!(verdict(&[Outcome::Pass, Outcome::Timeout]), Verdict::Flaky);
        assert_eq!(verdict(&[Outcome::Fatal]), Verdict::RealFailure);
    }

    #[test]
    fn unobserved_attempts_never_move_a_verdict() {
        for absent in [Outcome::Skip, Outcome::InfraFailure, Outcome::Unknown] {
            assert_eq!(verdict(&[absent]), Verdict::Inconclusive);
            assert_eq!(verdict(&[Outcome::Pass, absent]), Verdict::Transient);
            assert_eq!(verdict(&[Outcome::Fail, absent]), Verdict::RealFailure);
        }
    }
}
