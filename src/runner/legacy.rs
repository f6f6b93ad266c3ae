//! The runner as `campaign`, `diagnose` and `suite::execute` call it.

use super::abilities::{LoadScope, OrderFreedom};
use super::builder::Builder;
use super::interface::Runner;
use crate::model::TestId;
use crate::model::conditions::{Condition, RandomSeed, Twice};
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ordering {
    #[default]
    None,
    Fixed,
    Seeded,
    Exact,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    pub ordering: Ordering,
    pub keeps_shuffle: bool,
    pub twice: bool,
    pub hash_seed: bool,
    pub random_seed: bool,
    pub race: bool,
    pub is_static: bool,
    /// Attempts have turned out to take milliseconds.
    pub is_light: bool,
    /// The test has been seen to draw from the generator that a seed pins.
    pub draws: bool,
}

impl dyn Runner + '_ {
    pub fn abilities(&self) -> Abilities {
        let ordering = match self.ordering().map(|orders| orders.freedom()) {
            None => Ordering::None,
            Some(OrderFreedom::Fixed) => Ordering::Fixed,
            Some(OrderFreedom::Seeded) => Ordering::Seeded,
            Some(OrderFreedom::Exact) => Ordering::Exact,
        };
        Abilities {
            ordering,
            keeps_shuffle: self.ordering().is_some_and(|orders| orders.keeps_shuffle()),
            twice: self.supports(&Condition::Twice(Twice::Process)).is_ok(),
            hash_seed: self.has_random_hash_seed(),
            random_seed: self.supports(&RandomSeed(0).into()).is_ok(),
            race: self.race_detector().is_some(),
            is_static: self.needs_zone_file(),
            is_light: false,
            draws: false,
        }
    }

    pub fn can_fork(&self) -> bool {
        self.warm().is_some()
    }

    pub fn build_for_races(&self, builder: &mut Builder) -> Result<()> {
        self.race_detector().with_context(|| format!("{} has no race detector", self.name()))?.build(builder)
    }

    pub fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        self.ordering().map_or_else(Vec::new, |orders| orders.neighbours(known))
    }

    pub fn loading(&self, job: Job, paths: &JobPaths, whole_suite: bool) -> Job {
        let scope = if whole_suite { LoadScope::Suite } else { LoadScope::File };
        match self.warm() {
            Some(forks) => forks.loading(job, paths, scope),
            None => job,
        }
    }

    pub fn listed(&self, paths: &JobPaths) -> Result<Vec<TestId>> {
        self.warm().with_context(|| format!("{} lists no tests", self.name()))?.listed(paths)
    }
}
