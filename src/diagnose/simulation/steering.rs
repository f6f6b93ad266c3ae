//! The user and the history choose the experiments, and a later diagnosis goes on from an earlier one.

use super::{Simulation, certain_if, is_after, neighbour};
use crate::diagnose::steering::Steer;
use crate::diagnose::{ReportedFailure, Selection};
use crate::model::Conditions;
use crate::model::conditions::{Clock, Load, RandomSeed};
use crate::model::diagnosis::{Cause, ExperimentResult};

fn polluted() -> Simulation {
    Simulation { files: 64, ..Simulation::new(1, |order| certain_if(is_after(order, 300))) }
}

fn only(cause: Cause) -> Selection {
    Selection { only: vec![cause], ..Selection::default() }
}

/// How many attempts it takes to prove a cause, in diagnoses with this budget each.
fn attempts_to_prove(simulation: Simulation, budget: usize) -> usize {
    let mut simulation = Simulation { budget, ..simulation };
    assert!((0..20).any(|_| !simulation.diagnose().causes.is_empty()), "no cause in 20 diagnoses of {budget}");
    simulation.attempts.len()
}

#[test]
fn short_diagnoses_add_up_to_a_long_one() {
    let selected = || Simulation { selection: only(Cause::Polluted), ..polluted() };
    let in_one_go = (1..200).find(|&budget| !Simulation { budget, ..selected() }.diagnose().causes.is_empty()).unwrap();
    let budget = in_one_go / 4;
    let in_parts = attempts_to_prove(selected(), budget);
    assert!(in_parts <= in_one_go + 2 * budget, "{in_parts} attempts in parts, and {in_one_go} in one go");
}

#[test]
fn a_finished_diagnosis_is_not_made_again() {
    let mut simulation = Simulation::new(1, |_| 0.0);
    let first = simulation.diagnose();
    let attempts = simulation.attempts.len();
    let second = simulation.diagnose();
    assert_eq!((second.cause, second.natural, simulation.attempts.len()), (first.cause, first.natural, attempts));
}

#[test]
fn what_was_left_out_is_named_and_is_tried_next_time() {
    let fails = |seeds: &Conditions| certain_if(seeds.get::<RandomSeed>().is_some_and(|seed| seed.0 % 5 == 0));
    let mut simulation = Simulation { selection: only(Cause::HashSeed), ..Simulation::new(1, fails) };
    let first = simulation.diagnose();
    assert_eq!(first.cause, Cause::Inconclusive);
    assert!(first.not_tried.contains(&"random-seed: it was left out by --only or --skip".into()), "{first:?}");
    assert!(!first.unfinished.contains(&Cause::HashSeed) && !first.cut_short, "{first:?}");

    simulation.selection = Selection::default();
    assert_eq!(simulation.diagnose().cause, Cause::RandomSeed);
}

#[test]
fn alone_no_other_test_runs() {
    let mut simulation = Simulation { selection: Selection { is_alone: true, ..Selection::default() }, ..polluted() };
    assert_eq!(simulation.diagnose().cause, Cause::Inconclusive);
    assert!(simulation.attempts.iter().all(|attempt| attempt.conditions.other_tests().is_empty()));
}

#[test]
fn a_skipped_experiment_rules_nothing_out() {
    let diagnosis = Simulation { steer: Some((8, Steer::Skip)), ..Simulation::new(1, |_| 0.0) }.diagnose();
    assert_eq!(diagnosis.cause, Cause::Inconclusive);
    assert_eq!(diagnosis.not_tried, ["polluted: it was skipped"]);
    assert!(diagnosis.experiments.iter().any(|row| row.result == ExperimentResult::Skipped));
}

#[test]
fn a_chosen_experiment_comes_next_and_the_other_goes_on_afterwards() {
    let mut simulation = Simulation { steer: Some((8, Steer::Choose(Cause::CpuLoad))), ..Simulation::new(1, |_| 0.0) };
    assert_eq!(simulation.diagnose().cause, Cause::NotReproduced);
    assert!(simulation.attempts[8].conditions.has::<Load>());
}

#[test]
fn the_time_of_a_failure_in_ci_is_tried_first() {
    const FAILED_AT: i64 = 1_790_000_000_000;
    let fails = |it: &Conditions| certain_if(it.get::<Clock>().is_some_and(|clock| clock.0.0 == FAILED_AT));
    let mut simulation = Simulation::new(1, fails);
    simulation.hints.reported_failures = vec![ReportedFailure { at: FAILED_AT, zone: None }];
    let diagnosis = simulation.diagnose();
    assert_eq!((diagnosis.cause, diagnosis.experiments[1].cause), (Cause::Clock, Cause::Clock));
}

#[test]
fn the_order_of_a_failure_in_ci_is_tried_first() {
    let mut simulation = polluted();
    simulation.hints.suspects = vec![Cause::Polluted];
    simulation.hints.failing_order = [7, 300, 41].map(neighbour).into();
    let diagnosis = simulation.diagnose();
    assert_eq!(diagnosis.experiments[1].what, "in the order of a run that failed");
    assert_eq!(diagnosis.culprits, [neighbour(300)]);
}

#[test]
fn a_cause_that_is_asked_for_again_gets_more_attempts() {
    let mut simulation = Simulation { selection: only(Cause::CpuLoad), ..Simulation::new(1, |_| 0.0) };
    simulation.diagnose();
    let attempts = simulation.attempts.len();
    simulation.diagnose();
    assert!(simulation.attempts[attempts..].iter().any(|attempt| attempt.conditions.has::<Load>()));
}

#[test]
fn a_long_search_does_not_hold_up_the_others_in_short_diagnoses() {
    let fails = |it: &Conditions| certain_if(it.has::<Load>());
    let simulation = Simulation { files: 600, ..Simulation::new(2, fails) };
    assert!(attempts_to_prove(simulation, 40) < 600);
}
