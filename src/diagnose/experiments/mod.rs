//! The experiments, and the order in which they are tried. A new one is a function and a line in [`EXPERIMENTS`].

mod clock;
mod order;
mod order_search;
mod repeats;
mod seeds;
mod stress;
mod zone;

use super::diagnoser::{Diagnoser, ProvenCause};
use crate::model::diagnosis::Cause;

type ExperimentFn = fn(&mut Diagnoser) -> Option<ProvenCause>;

#[derive(Clone, Copy)]
struct Experiment {
    run: ExperimentFn,
    /// A hint at this cause moves the experiment to the front.
    brought_forward_by: Option<Cause>,
}

const fn early_if(hint: Cause, run: ExperimentFn) -> Experiment {
    Experiment { run, brought_forward_by: Some(hint) }
}

const fn last_resort(run: ExperimentFn) -> Experiment {
    Experiment { run, brought_forward_by: None }
}

/// The ways to make a test fail that can pass, the cheapest first.
const EXPERIMENTS: &[Experiment] = &[
    early_if(Cause::NotRepeatable, repeats::twice_in_a_process),
    early_if(Cause::Polluted, order::polluter),
    early_if(Cause::RandomSeed, seeds::some_seeds),
    early_if(Cause::NotRepeatable, repeats::twice_in_a_sandbox),
    early_if(Cause::Clock, clock::other_dates),
    early_if(Cause::Clock, zone::other_zones),
    early_if(Cause::CpuLoad, stress::load),
    // Copies also load the machine, so they never come before load has been ruled out.
    early_if(Cause::CpuLoad, stress::copies),
    early_if(Cause::DataRace, stress::data_race),
    last_resort(seeds::more_seeds),
    last_resort(order::hidden_polluter),
    last_resort(order::shared_generator),
    last_resort(seeds::rare_seeds),
];

/// The ways to make a test pass that has only failed.
const CURES: &[ExperimentFn] = &[order::missing_setup, zone::zone_it_was_written_for, seeds::some_seeds];

pub fn find_cause(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    seeds::first_look(diagnoser);
    if diagnoser.diagnosis.natural.observed() == 0 {
        return None;
    }
    for cure in CURES {
        if diagnoser.has_passed_by_itself() || diagnoser.is_out_of_time() {
            break;
        }
        if let Some(proven) = cure(diagnoser) {
            return Some(proven);
        }
    }
    if diagnoser.has_ever_passed {
        seeds::second_look(diagnoser);
    }
    if !diagnoser.has_passed_by_itself() {
        return None;
    }
    for experiment in in_order(&diagnoser.hints.suspects) {
        if diagnoser.is_out_of_time() {
            return None;
        }
        // Once the test has failed unprovoked, chance is the likeliest cause, and it is the noise in every other
        // experiment.
        let proven = seeds::explain_natural_failures(diagnoser).or_else(|| (experiment.run)(diagnoser));
        if proven.is_some() {
            return proven;
        }
    }
    if diagnoser.is_out_of_time() { None } else { seeds::explain_natural_failures(diagnoser) }
}

fn in_order(suspects: &[Cause]) -> Vec<Experiment> {
    let is_suspected =
        |experiment: &Experiment| experiment.brought_forward_by.is_some_and(|cause| suspects.contains(&cause));
    let mut experiments = EXPERIMENTS.to_vec();
    experiments.sort_by_key(|experiment| !is_suspected(experiment));
    experiments
}
