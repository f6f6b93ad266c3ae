//! Goes back to failures that have been seen and not proved.

use super::order_search::OrderSearch;
use super::{delays, neighbours};
use crate::diagnose::confirm::confirm;
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::conditions::{After, Beside, Clock, Loading, Twice};
use crate::model::diagnosis::{Cause, OpenLead};

/// Ends the proofs that an earlier diagnosis had no time for.
pub fn unfinished_proofs(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let mut leads = diagnoser.open_leads();
    leads.retain(|lead| lead.comparison.is_some());
    leads.into_iter().find_map(|lead| pursue(diagnoser, lead))
}

/// Gives every lead more attempts, since its conditions may bring on the failure only now and then.
pub fn open_leads(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let mut leads = diagnoser.open_leads();
    // A proof names its tests as the culprits, so there must be no innocent one among them.
    leads.retain(|lead| lead.comparison.is_some() || lead.conditions.other_tests().len() <= 1);
    leads.into_iter().find_map(|lead| pursue(diagnoser, lead))
}

fn pursue(diagnoser: &mut Diagnoser, open: OpenLead) -> Option<ProvenCause> {
    let OpenLead { cause, conditions: trigger, mut control, tally, comparison, .. } = open;
    if trigger.has::<Clock>() && !control.has::<Clock>() {
        // The control has a faked clock too, so that the faking cannot be the cause.
        control = trigger.clone().with(Clock::control(diagnoser.hints.now));
    }
    let is_wanted = Cause::SOUGHT.contains(&cause) && diagnoser.looks_for(cause);
    let is_allowed = diagnoser.may_run(&trigger) && diagnoser.may_run(&control);
    if !is_wanted || !is_allowed || trigger == control || diagnoser.is_out_of_time() {
        return None;
    }
    let failure_rate = tally.share_failed();
    if trigger.watch_lines() {
        return delays::pursue(diagnoser, &trigger, comparison.is_some());
    }
    // Until a proof has begun, nothing has shown that the other test is the one to blame, and in this way.
    if comparison.is_none() && trigger.has::<Beside>() {
        return neighbours::prove(diagnoser, trigger.tests_beside(), failure_rate);
    }
    if comparison.is_none() && cause == Cause::Polluted && trigger.has::<After>() {
        return OrderSearch::new(diagnoser, cause, 1.0)?.prove(trigger, failure_rate);
    }
    let can_fork = (trigger.has::<After>() || control.has::<After>() || trigger.get() == Some(&Twice::Process))
        && !trigger.has::<Loading>()
        && !control.has::<Loading>();
    confirm(diagnoser, cause, Lead { trigger, control, failure_rate }, if can_fork { Pace::Quick } else { Pace::Fresh })
}
