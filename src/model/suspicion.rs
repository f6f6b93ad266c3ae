//! The finding that a test's lone failures are better explained by flakiness than by breaks.

use super::{Attempt, Change, Lapse, Tally};
use std::collections::BTreeSet;

/// A lapse that is put down to flakiness.
#[derive(Clone, Debug, PartialEq)]
pub struct LoneFailure {
    pub lapse: Lapse,
    pub change: Change,
}

/// What lies behind the signal `scattered`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suspicion {
    /// The estimated chance that the test is flaky, from 0 to 1.
    pub confidence: f64,
    /// Oldest first.
    pub failures: Vec<LoneFailure>,
    /// How many runs were looked at.
    pub runs: u32,
    /// The first attempts of the latest lone failures, newest first.
    pub proof: Vec<Attempt>,
}

impl Suspicion {
    /// The lone failures as failed attempts, and all other runs as passes.
    pub fn tally(&self) -> Tally {
        let fails = self.failures.iter().map(|failure| failure.lapse.length).sum();
        Tally { passes: self.runs.saturating_sub(fails), fails, errors: 0 }
    }

    pub fn count(&self, change: Change) -> usize {
        self.failures.iter().filter(|failure| failure.change == change).count()
    }

    pub fn signatures(&self) -> BTreeSet<&str> {
        self.failures.iter().map(|failure| failure.lapse.signature.as_str()).collect()
    }
}

/// What campaigns have made of a suspicion.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Settlement {
    /// A campaign of so many fresh attempts would settle it.
    Open { attempts: u32 },
    /// A campaign has seen the test pass and fail on the same inputs.
    Confirmed,
    /// It has passed so many times since that it does not fail at the suspected rate in a campaign.
    NotReproduced { passes: u32 },
}
