//! What each set of conditions has given so far, so that no search starts from nothing.

use crate::model::trace::Hit;
use crate::model::{Conditions, Failure, Process, Tally};
use crate::session::{Observation, Symptom};
use std::collections::HashMap;

#[derive(Default)]
pub struct Record(HashMap<Conditions, Tried>);

#[derive(Default)]
struct Tried {
    fresh: Tally,
    /// These are kept apart, since forks may turn out to mislead.
    forked: Tally,
    first_symptom: Option<Symptom>,
    first_failure: Option<Failure>,
    /// Those of a failure under delays. The history does not keep them, so the first may have none.
    paused_hits: Vec<Hit>,
}

impl Record {
    pub fn add(&mut self, conditions: &Conditions, observation: &Observation) {
        let tried = self.0.entry(conditions.clone()).or_default();
        let is_forked = observation.attempt.setting.process == Process::Forked;
        let tally = if is_forked { &mut tried.forked } else { &mut tried.fresh };
        tally.count(observation.outcome(), 1);
        if observation.failed() && tried.paused_hits.is_empty() {
            tried.paused_hits = observation.hits.iter().filter(|hit| hit.paused_ms > 0).cloned().collect();
        }
        if observation.failed() && tried.first_symptom.is_none() {
            tried.first_symptom = Some(observation.symptom());
            tried.first_failure.clone_from(&observation.attempt.failure);
        }
    }

    pub fn in_fresh_processes(&self, conditions: &Conditions) -> Tally {
        self.0.get(conditions).map(|tried| tried.fresh).unwrap_or_default()
    }

    pub fn in_any_process(&self, conditions: &Conditions) -> Tally {
        self.0.get(conditions).map(|tried| tried.fresh + tried.forked).unwrap_or_default()
    }

    /// How the test first failed under these conditions.
    pub fn symptom(&self, conditions: &Conditions) -> Option<&Symptom> {
        self.0.get(conditions)?.first_symptom.as_ref()
    }

    /// The failure that has that symptom.
    pub fn failure(&self, conditions: &Conditions) -> Option<&Failure> {
        self.0.get(conditions)?.first_failure.as_ref()
    }

    /// The hits that were paused when the test failed under these conditions.
    pub fn paused_hits(&self, conditions: &Conditions) -> &[Hit] {
        self.0.get(conditions).map_or(&[], |tried| &tried.paused_hits)
    }
}
