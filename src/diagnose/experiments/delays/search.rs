//! Tries plans until one fails, and takes that one to a proven race.

use super::explain;
use super::shrink::Shrinker;
use super::trace::Trace;
use crate::diagnose::confirm::confirm;
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::Conditions;
use crate::model::conditions::Delays;
use crate::model::diagnosis::{Cause, ExperimentResult};
use crate::session::Symptom;
use std::rc::Rc;

/// A race turns on one line or two. More pauses only add up to some deadline, which any test has.
const MOST_POINTS: usize = 2;
const PLANS_PER_BATCH: usize = 4;
/// Shrinking a broad plan is dear, so it is given up for a failure after so many tries.
const MOST_TRIES_PER_SYMPTOM: usize = 2;

pub struct Search<'a, 'diagnoser> {
    pub diagnoser: &'a mut Diagnoser<'diagnoser>,
    pub trace: Rc<Trace>,
    /// The share of the budget at which it makes way for other experiments.
    deadline: f64,
    /// The symptom of each plan that has been shrunk.
    shrunk: Vec<Symptom>,
    /// A plan under which the test fails in another way than it is known to.
    other_failure: Option<Delays>,
}

impl<'a, 'diagnoser> Search<'a, 'diagnoser> {
    pub fn new(diagnoser: &'a mut Diagnoser<'diagnoser>, trace: Rc<Trace>, share_of_budget: f64) -> Self {
        let deadline = diagnoser.deadline_after(share_of_budget);
        Self { diagnoser, trace, deadline, shrunk: Vec::new(), other_failure: None }
    }

    fn is_over(&self) -> bool {
        self.diagnoser.is_past(self.deadline)
    }

    /// `what` names the row in the table.
    pub fn try_plans(&mut self, what: &str, plans: Vec<Delays>) -> Option<ProvenCause> {
        let triggers: Vec<Conditions> = plans.into_iter().map(Conditions::of).collect();
        let mut untried = &triggers[..];
        while !untried.is_empty() {
            self.diagnoser.begin_or_keep_row(Cause::Timing, what);
            if self.is_over() {
                self.diagnoser.leave_unfinished();
                return None;
            }
            let batch = &untried[..PLANS_PER_BATCH.min(untried.len())];
            let lead = self.diagnoser.screen(batch, 1, Pace::Quick);
            let position = lead.as_ref().and_then(|lead| batch.iter().position(|trigger| *trigger == lead.trigger));
            untried = &untried[position.map_or(batch.len(), |position| position + 1)..];
            if let Some(proven) = lead.and_then(|lead| self.follow(&lead.trigger)) {
                return Some(proven);
            }
        }
        None
    }

    fn follow(&mut self, trigger: &Conditions) -> Option<ProvenCause> {
        let plan = trigger.get::<Delays>()?.clone();
        // The failure that the user has seen comes first.
        if has_failure_on_record(self.diagnoser) && !self.diagnoser.has_failed_so_unprovoked(trigger) {
            self.other_failure.take_if(|known| known.0.len() > plan.0.len());
            self.other_failure.get_or_insert(plan);
            return None;
        }
        self.prove(plan, false)
    }

    /// For when no plan has brought on the failure that is on record.
    pub fn prove_other_failure(&mut self) -> Option<ProvenCause> {
        let has_advice = self.diagnoser.has_proven(&[Cause::Fragile]);
        let plan = self.other_failure.take().filter(|_| !has_advice && !self.is_over())?;
        self.prove(plan, false)
    }

    /// Shrinks a plan that has failed, and holds it against its control. Unless `may_be_unsure`, it must fail nearly
    /// every time, since the search may yet find one that does.
    pub fn prove(&mut self, plan: Delays, may_be_unsure: bool) -> Option<ProvenCause> {
        let symptom = self.diagnoser.record.symptom(&Conditions::of(plan.clone()))?.clone();
        let tries = self.shrunk.iter().filter(|known| **known == symptom).count();
        if tries >= MOST_TRIES_PER_SYMPTOM && plan.0.len() > 1 {
            return None;
        }
        self.shrunk.push(symptom.clone());
        self.diagnoser.end_row(ExperimentResult::Lead);
        self.diagnoser.begin_row(Cause::Timing, "with fewer and shorter pauses");

        let mut shrinker = Shrinker { diagnoser: self.diagnoser, symptom };
        let fewest = shrinker.fewest_points(plan);
        if fewest.0.len() > MOST_POINTS {
            self.dismiss_sum_of_pauses(fewest);
            return None;
        }
        let surest = shrinker.surest_length(&fewest).or_else(|| may_be_unsure.then_some(fewest))?;
        self.confirm(surest)
    }

    fn dismiss_sum_of_pauses(&mut self, plan: Delays) {
        let trigger = Conditions::of(plan);
        let is_sure = self.diagnoser.record.in_any_process(&trigger).passes == 0;
        if is_sure && !self.diagnoser.is_out_of_time() && !self.diagnoser.has_failed_so_unprovoked(&trigger) {
            self.diagnoser.remark("It fails when many pauses add up, as any test with a deadline does.".into());
            self.diagnoser.dismiss_failures(Cause::Timing, &trigger);
        }
    }

    pub fn confirm(&mut self, plan: Delays) -> Option<ProvenCause> {
        let diagnoser = &mut *self.diagnoser;
        let trigger = Conditions::of(plan.clone());
        let failure_rate = diagnoser.record.in_any_process(&trigger).share_failed();
        let lead = Lead { trigger: trigger.clone(), control: Conditions::of(plan.control()), failure_rate };
        let proven = confirm(diagnoser, Cause::Timing, lead, Pace::Fresh)?;

        let (paused, failure) = (diagnoser.record.paused_hits(&trigger), diagnoser.record.failure(&trigger));
        let race = explain::race(&self.trace, &plan, paused, failure, diagnoser.diagnosis.test.path());
        let is_timing = diagnoser.has_failed_so_unprovoked(&trigger);
        Some(ProvenCause {
            cause: if is_timing { Cause::Timing } else { Cause::Fragile },
            is_other_failure: !is_timing && has_failure_on_record(diagnoser),
            race: Some(race),
            ..proven
        })
    }
}

/// Whether the test has ever failed with nothing provoking it.
pub fn has_failure_on_record(diagnoser: &Diagnoser) -> bool {
    diagnoser.has_failed_by_itself() || !diagnoser.hints.natural_signatures.is_empty()
}
