//! An answer says no more than its experiments have shown, and leaves out nothing that they have.

use super::{Simulation, certain_if, is_after};
use crate::diagnose::executor::Pace;
use crate::model::Conditions;
use crate::model::conditions::{Copies, Zone};
use crate::model::diagnosis::{Cause, ExperimentResult};
use std::cell::Cell;

#[test]
fn a_sound_test_is_not_reproduced_and_leaves_nothing_open() {
    let diagnosis = Simulation::new(1, |_| 0.0).diagnose();
    assert_eq!(diagnosis.cause, Cause::NotReproduced);
    assert!(diagnosis.unfinished.is_empty() && diagnosis.leads.is_empty() && !diagnosis.cut_short, "{diagnosis:?}");
}

#[test]
fn a_single_failure_stays_a_lead() {
    let has_failed = Cell::new(false);
    let fails_once = move |conditions: &Conditions| certain_if(conditions.has::<Copies>() && !has_failed.replace(true));
    let diagnosis = Simulation::new(1, fails_once).diagnose();
    assert_eq!(diagnosis.cause, Cause::Inconclusive);
    let [lead] = &diagnosis.leads[..] else { panic!("{:?}", diagnosis.leads) };
    assert_eq!((lead.cause, lead.tally.fails), (Cause::Concurrency, 1));
    assert!(lead.conditions.has::<Copies>() && lead.tally.passes > 10, "{lead:?}");
}

#[test]
fn no_budget_makes_a_failure_that_was_seen_vanish() {
    for budget in 1..120 {
        let mut simulation = Simulation { budget, ..Simulation::new(1, |order| certain_if(is_after(order, 19))) };
        let diagnosis = simulation.diagnose();
        let has_failed = simulation.attempts.iter().any(|attempt| attempt.outcome.failed());
        assert_eq!(has_failed, !diagnosis.causes.is_empty() || !diagnosis.leads.is_empty(), "{budget}: {diagnosis:?}");
        assert!(matches!(diagnosis.cause, Cause::Polluted | Cause::Inconclusive), "{budget}: {diagnosis:?}");
        assert!(diagnosis.culprits.len() <= 1, "{budget}: {diagnosis:?}");
    }
}

#[test]
fn an_experiment_that_runs_out_of_time_is_no_negative() {
    let diagnosis = Simulation { budget: 8, ..Simulation::new(1, |_| 0.0) }.diagnose();
    assert_eq!(diagnosis.cause, Cause::Inconclusive);
    assert!(diagnosis.cut_short && diagnosis.unfinished.contains(&Cause::Polluted), "{diagnosis:?}");
    assert_eq!(diagnosis.experiments.last().unwrap().result, ExperimentResult::CutShort);
}

#[test]
fn a_failure_that_needs_our_sandbox_is_no_cause() {
    let failure_rate = Box::new(|order: &Conditions, pace| certain_if(is_after(order, 3) && pace != Pace::Plain));
    let diagnosis = Simulation { failure_rate, ..Simulation::new(1, |_| 0.0) }.diagnose();
    assert_eq!(diagnosis.cause, Cause::NotReproduced);
    assert!(diagnosis.notes.iter().any(|note| note.contains("not in a plain copy")), "{:?}", diagnosis.notes);
}

#[test]
fn a_failure_in_the_zone_of_the_dates_is_put_down_to_that_zone() {
    let fails = |it: &Conditions| certain_if(it.get::<Zone>().is_some_and(|zone| zone.0 == "America/New_York"));
    let diagnosis = Simulation::new(1, fails).diagnose();
    assert_eq!(diagnosis.cause, Cause::Timezone, "{diagnosis:?}");
}

#[test]
fn a_polluter_does_not_explain_a_failure_that_came_without_it() {
    let diagnosis = Simulation::new(1, |order| if is_after(order, 3) { 1.0 } else { 0.3 }).diagnose();
    let causes: Vec<Cause> = diagnosis.causes.iter().map(|proven| proven.cause).collect();
    assert_eq!(causes, [Cause::Polluted, Cause::Unexplained]);
}
