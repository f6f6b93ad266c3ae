//! What each set of conditions has given so far, so that no search starts from nothing.

use crate::model::{Conditions, Process, Tally};
use crate::session::{Observation, Symptom};
use std::collections::HashMap;

#[derive(Default)]
pub struct Record(HashMap<Conditions, Tried>);

#[derive(Default)]
struct Tried {
    fresh: Tally,
    /// These are kept apart, since forks may turn out to mislead.
    forked: Tally,
    first_failure: Option<Symptom>,
}

impl Record {
    pub fn add(&mut self, conditions: &Conditions, observation: &Observation) {
        let tried = self.0.entry(conditions.clone()).or_default();
        let is_forked = observation.attempt.setting.process == Process::Forked;
        let tally = if is_forked { &mut tried.forked } else { &mut tried.fresh };
        tally.count(observation.outcome(), 1);
        if observation.failed() {
            tried.first_failure.get_or_insert_with(|| observation.symptom());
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
        self.0.get(conditions)?.first_failure.as_ref()
    }
}
