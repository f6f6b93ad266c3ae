//! What a hunt has seen and done so far, which is all that it needs in order to go on.

use crate::model::conditions::{Beside, Clock, HashSeed, RandomSeed, ShuffleSeed};
use crate::model::hunt::Hunt;
use crate::model::{Conditions, Millis, Outcome, Tally, TestId};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    pub hunt: Hunt,
    /// Decides the seeds of all its sweeps.
    pub seed: u64,
    /// The moment from which it counts its dates.
    pub began: Millis,
    /// The tests of the neighbourhoods that are finished, and those that cannot be run.
    pub settled: BTreeSet<TestId>,
    /// Of the neighbourhood that is being hunted.
    pub(super) tracks: Tracks,
    /// How many comparisons with a control have proved nothing.
    pub(super) failed_proofs: u32,
    /// How many suspects have turned out to be no flakes.
    pub(super) cleared_suspects: u32,
    /// The seconds that the neighbourhoods so far have left for looking closer. Overspending makes it negative.
    pub(super) spare_seconds: f64,
}

impl Progress {
    pub fn new(hunt: Hunt, seed: u64, began: Millis) -> Self {
        Self { hunt, seed, began, ..Self::default() }
    }
}

/// A list of sweeps that is made from its start to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    Main,
    Straining,
    AmongOwnFiles,
    AmongAll,
    Adjacent,
    Lone,
    FurtherSeeds,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tracks {
    /// There is none until the tests have run in their usual order.
    pub survey: Option<Survey>,
    /// How many sweeps of each stage have been made.
    pub made: BTreeMap<Stage, usize>,
    pub records: Vec<Record>,
    /// The tests that have hung or crashed. Later sweeps leave them out, since they keep others from running.
    pub stoppers: BTreeSet<TestId>,
    /// The tests that fail or hang on a faked date, even today's.
    pub spared_dates: BTreeSet<TestId>,
    /// How each suspect had done in the sweeps when it was last followed up.
    pub followed: BTreeMap<TestId, Tally>,
    /// The polluters that have run before the tests of all other files.
    pub swept_after: BTreeSet<Vec<TestId>>,
    pub paused: BTreeSet<TestId>,
}

/// What the first sweep has shown.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// The tests that gave a result, as the runner names them and in their usual order.
    pub tests: Vec<TestId>,
    pub duration: Duration,
    pub can_fake_dates: bool,
    pub under_load: Vec<TestId>,
}

/// One process of a sweep.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub conditions: Conditions,
    /// The tests that passed or failed, in the order in which they ran.
    pub order: Vec<TestId>,
    pub failures: BTreeMap<TestId, Failure>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub outcome: Outcome,
    pub message: String,
}

/// The conditions that a usual run does not have. Seeds and shuffles only stand for chance and for an order.
pub fn unusual_part(conditions: &Conditions) -> Conditions {
    conditions.clone().without::<HashSeed>().without::<RandomSeed>().without::<ShuffleSeed>()
}

impl Record {
    pub fn seeds(&self) -> Conditions {
        let hash_seed = Conditions::none().with_optional(self.conditions.get::<HashSeed>().copied());
        hash_seed.with_optional(self.conditions.get::<RandomSeed>().copied())
    }

    /// The tests that had ended before this one began, if it ran here and that can be told.
    pub fn tests_before(&self, test: &TestId) -> Option<&[TestId]> {
        let position = self.order.iter().position(|other| other == test)?;
        (!self.conditions.has::<Beside>()).then(|| &self.order[..position])
    }
}

impl Tracks {
    /// Whether a sweep under these conditions is to leave the test out.
    pub fn spares(&self, test: &TestId, conditions: &Conditions) -> bool {
        self.stoppers.contains(test) || (conditions.has::<Clock>() && self.spared_dates.contains(test))
    }

    /// How each test has done in the sweeps.
    pub fn tallies(&self) -> HashMap<&TestId, Tally> {
        let mut tallies: HashMap<&TestId, Tally> = HashMap::new();
        for record in &self.records {
            for test in &record.order {
                let outcome = record.failures.get(test).map_or(Outcome::Pass, |failure| failure.outcome);
                tallies.entry(test).or_default().count(outcome, 1);
            }
        }
        tallies
    }

    pub fn has_failed_only_on_faked_dates(&self, test: &TestId) -> bool {
        let mut failed = self.records.iter().filter(|record| record.failures.contains_key(test)).peekable();
        failed.peek().is_some() && failed.all(|record| record.conditions.has::<Clock>())
    }

    pub fn first_failure(&self, test: &TestId) -> Option<&Failure> {
        self.records.iter().find_map(|record| record.failures.get(test))
    }
}
