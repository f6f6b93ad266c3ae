//! Goes on from the diagnoses that have been made on the same inputs.

use super::diagnoser::{Diagnoser, SeededAttempt, is_unprovoked};
use super::leads::Sighting;
use super::schedule::reopen;
use super::table::is_obstacle_to;
use crate::model::diagnosis::{Cause, Diagnosis, Progress};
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
        // An attempt without a result may have one now, as with a longer timeout.
        for attempt in attempts.into_iter().filter(|attempt| attempt.outcome.observed()) {
            self.recall(Observation::new(attempt));
        }
        let to_reopen = self.causes_to_reopen(&earlier);
        for lead in earlier.leads {
            let symptom = self.record.symptom(&lead.conditions).cloned();
            self.sightings.extend(symptom.map(|symptom| Sighting { lead, symptom }));
        }

        let Progress { last_reported_failure, timeout_seconds, isolation, .. } = self.progress;
        self.progress = Progress { timeout_seconds, isolation, ..earlier.progress.unwrap_or_default() };
        for cause in to_reopen {
            reopen(&mut self.progress, cause);
        }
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

    /// The causes that the user asks for again, that have left a lead, or that may no longer have anything in their way.
    fn causes_to_reopen(&self, earlier: &Diagnosis) -> Vec<Cause> {
        let has_lead = |cause| earlier.leads.iter().any(|lead| lead.cause == cause && lead.comparison.is_none());
        let had_obstacle = |cause| earlier.not_tried.iter().any(|obstacle| is_obstacle_to(cause, obstacle));
        let is_wanted_again = |&cause: &Cause| {
            let was_finished = !earlier.unfinished.contains(&cause);
            let is_named = self.selection.only.contains(&cause);
            let may_be_possible_now = earlier.unfinished.is_empty() && had_obstacle(cause);
            was_finished && self.looks_for(cause) && (is_named || has_lead(cause) || may_be_possible_now)
        };
        Cause::SOUGHT.iter().copied().filter(is_wanted_again).collect()
    }

    fn recall(&mut self, observation: Observation) {
        let conditions = &observation.attempt.conditions;
        self.record.add(conditions, &observation);
        self.has_ever_passed |= observation.passed();
        if !is_unprovoked(conditions) {
            return;
        }
        let is_forked = observation.attempt.setting.process == Process::Forked;
        if !conditions.is_empty() {
            let failed = observation.failed();
            let is_uncounted = failed && is_forked;
            self.seeded_attempts.push(SeededAttempt { seeds: conditions.clone(), failed, is_uncounted });
        }
        if !is_forked {
            self.note_natural_failure(&observation);
        }
    }
}
