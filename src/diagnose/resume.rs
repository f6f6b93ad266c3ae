//! Goes on from the diagnoses that have been made on the same inputs.

use super::diagnoser::{Diagnoser, SeededAttempt, is_unprovoked};
use super::leads::Sighting;
use crate::model::diagnosis::Diagnosis;
use crate::model::{Attempt, Process};
use crate::session::Observation;

pub struct Earlier {
    /// The latest of them, which includes what the others found.
    pub diagnosis: Diagnosis,
    /// The attempts of them all, oldest first.
    pub attempts: Vec<Attempt>,
}

impl Diagnoser<'_> {
    pub(super) fn go_on_from(&mut self, Earlier { diagnosis: earlier, attempts }: Earlier) {
        for attempt in attempts {
            self.recall(Observation::new(attempt));
        }
        for lead in earlier.leads {
            let symptom = self.record.symptom(&lead.conditions).cloned();
            self.sightings.extend(symptom.map(|symptom| Sighting { lead, symptom }));
        }

        let last_reported_failure = self.progress.last_reported_failure;
        self.progress = earlier.progress.unwrap_or_default();
        if self.progress.last_reported_failure != last_reported_failure {
            // The record still spares the attempts that have been made.
            self.progress.finished.clear();
            self.progress.last_reported_failure = last_reported_failure;
        }

        let diagnosis = &mut self.diagnosis;
        diagnosis.causes = earlier.causes;
        // What is said of a test that fails by itself is worked out anew at the end.
        diagnosis.causes.retain(|proven| proven.proof.control.is_some());
        diagnosis.natural = earlier.natural;
        diagnosis.experiments = earlier.experiments;
        diagnosis.provoked = earlier.provoked;
        diagnosis.left_behind = earlier.left_behind;
        diagnosis.other_tests = earlier.other_tests;
        diagnosis.notes.push("It went on from an earlier diagnosis of the same code. --restart starts anew.".into());
    }

    fn recall(&mut self, observation: Observation) {
        let conditions = &observation.attempt.conditions;
        self.record.add(conditions, &observation);
        self.has_ever_passed |= observation.passed();
        if !is_unprovoked(conditions) || !observation.outcome().observed() {
            return;
        }
        if !conditions.is_empty() {
            self.seeded_attempts.push(SeededAttempt { seeds: conditions.clone(), failed: observation.failed() });
        }
        if observation.attempt.setting.process != Process::Forked {
            self.note_natural_failure(&observation);
        }
    }
}
