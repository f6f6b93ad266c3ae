//! Keeps every failure that was seen, until a cause accounts for it.

use super::diagnoser::{Diagnoser, Lead};
use crate::model::conditions::{CompareState, Delays, Restore};
use crate::model::diagnosis::{Cause, Comparison, OpenLead};
use crate::model::{Conditions, Tally};
use crate::session::{Observation, Symptom};

/// One way in which the test has failed while one cause was looked for.
pub struct Sighting {
    pub lead: OpenLead,
    pub symptom: Symptom,
}

impl Diagnoser<'_> {
    /// Notes a failure. Of those that look alike, the one with the fewest other tests or delays is kept.
    pub(super) fn note_failure(&mut self, conditions: &Conditions, observation: &Observation) {
        // These only take apart a cause that is proved already.
        if conditions.has::<CompareState>() || conditions.has::<Restore>() {
            return;
        }
        // Such an order only points to a suspect. As a lead, it would have the test for its own culprit.
        if conditions.tests_before().contains(&self.diagnosis.test) {
            return;
        }
        let cause = self.running_row().map_or(Cause::Unexplained, |row| row.cause);
        let symptom = observation.symptom();
        let message = observation.attempt.message().to_owned();
        let lead = OpenLead { cause, conditions: conditions.clone(), message, ..OpenLead::default() };
        let is_alike = |seen: &&mut Sighting| seen.lead.cause == cause && seen.symptom == symptom;
        match self.sightings.iter_mut().find(is_alike) {
            None => self.sightings.push(Sighting { lead, symptom }),
            Some(seen) if seen.lead.comparison.is_some() => {}
            Some(seen) if size_of_trigger(conditions) < size_of_trigger(&seen.lead.conditions) => seen.lead = lead,
            Some(_) => {}
        }
    }

    /// Keeps a lead that is not proved. `comparison` is how far the proof had got, if it is to go on later.
    pub(super) fn keep_lead(&mut self, cause: Cause, lead: &Lead, comparison: Option<Comparison>) {
        let Some(symptom) = self.record.symptom(&lead.trigger).cloned() else { return };
        let is_alike = |seen: &Sighting| seen.lead.cause == cause && seen.symptom == symptom;
        let alike = self.sightings.iter().position(is_alike).map(|position| self.sightings.remove(position));
        let any_like_it = || self.sightings.iter().find(|seen| seen.symptom == symptom);
        let message = alike.as_ref().or_else(any_like_it).map(|seen| seen.lead.message.clone()).unwrap_or_default();
        let (conditions, control) = (lead.trigger.clone(), lead.control.clone());
        let lead = OpenLead { cause, conditions, control, comparison, message, tally: Tally::default() };
        self.sightings.push(Sighting { lead, symptom });
    }

    /// Takes up the proof of a lead where it was cut short, if it was.
    pub(super) fn take_comparison(&mut self, lead: &Lead) -> Option<Comparison> {
        let is_same = |seen: &&mut Sighting| seen.lead.conditions == lead.trigger && seen.lead.control == lead.control;
        self.sightings.iter_mut().find(is_same)?.lead.comparison.take()
    }

    /// Rules that failures like the one under `conditions` are flakelab's own doing, while it looks for this cause.
    pub fn dismiss_failures(&mut self, cause: Cause, conditions: &Conditions) {
        self.dismissed.extend(self.record.symptom(conditions).map(|symptom| (cause, symptom.clone())));
    }

    /// The leads that no cause accounts for, with all the attempts under their conditions.
    pub fn open_leads(&self) -> Vec<OpenLead> {
        let open = self.sightings.iter().filter(|seen| !self.is_accounted_for(seen));
        let with_tally =
            |lead: &OpenLead| OpenLead { tally: self.record.in_any_process(&lead.conditions), ..lead.clone() };
        open.map(|seen| with_tally(&seen.lead)).collect()
    }

    fn is_accounted_for(&self, Sighting { lead, symptom }: &Sighting) -> bool {
        let causes = &self.diagnosis.causes;
        if causes.iter().any(|proven| proven.proof.trigger == lead.conditions) {
            return true;
        }
        // It stood out from whatever else makes the test fail, and only time was lacking.
        if lead.comparison.is_some() {
            return false;
        }
        // One race shows under many delays, and in many ways.
        if lead.cause == Cause::Timing && self.has_proven(&[Cause::Timing, Cause::Fragile]) {
            return true;
        }
        let has_a_culprit = |culprits: Vec<_>| {
            !culprits.is_empty() && culprits.iter().all(|culprit| lead.conditions.other_tests().contains(culprit))
        };
        self.fails_so_by_itself(symptom)
            || self.has_cause_for(symptom)
            || self.dismissed.contains(&(lead.cause, symptom.clone()))
            || causes.iter().any(|proven| proven.cause == lead.cause && has_a_culprit(proven.proof.culprits()))
    }

    fn has_cause_for(&self, symptom: &Symptom) -> bool {
        self.diagnosis.causes.iter().any(|proven| self.record.symptom(&proven.proof.trigger) == Some(symptom))
    }
}

fn size_of_trigger(conditions: &Conditions) -> usize {
    conditions.other_tests().len() + conditions.get::<Delays>().map_or(0, |delays| delays.0.len())
}
