//! Delays find the line of a race, and tell a flake from advice.

use super::{Simulation, certain_if, is_after};
use crate::model::Conditions;
use crate::model::conditions::{Delays, Load, RandomSeed};
use crate::model::diagnosis::{Cause, Diagnosis};

/// How long the first hit of a line is held.
fn pause_at(conditions: &Conditions, line: u32) -> u32 {
    let delays = conditions.get::<Delays>().into_iter().flat_map(|delays| &delays.0);
    delays.filter(|delay| delay.place.line == line).map(|delay| delay.ms_at(1)).sum()
}

fn pauses_of(diagnosis: &Diagnosis) -> Vec<(u32, u32)> {
    let pauses = diagnosis.race().into_iter().flat_map(|race| &race.pauses);
    pauses.map(|pause| (pause.delay.place.line, pause.delay.ms)).collect()
}

fn causes_of(diagnosis: &Diagnosis) -> Vec<Cause> {
    diagnosis.causes.iter().map(|proven| proven.cause).collect()
}

#[test]
fn a_race_that_also_comes_by_itself_is_timing_at_its_line() {
    let diagnoses =
        (0..50).map(|seed| Simulation::new(seed, |it| certain_if(pause_at(it, 6) >= 2).max(0.05)).diagnose());
    let right = diagnoses.filter(|found| found.cause == Cause::Timing && pauses_of(found) == [(6, 12)]).count();
    assert!(right >= 47, "{right} of 50");
}

#[test]
fn a_failure_that_only_a_delay_brings_on_is_advice() {
    let diagnosis = Simulation::new(1, |it| certain_if(pause_at(it, 6) >= 50)).diagnose();
    assert_eq!((causes_of(&diagnosis), pauses_of(&diagnosis)), (vec![Cause::Fragile], vec![(6, 200)]));
    assert!(!diagnosis.has_failure() && !diagnosis.is_inconclusive());
}

#[test]
fn a_failure_in_the_history_makes_advice_a_cause() {
    let mut simulation = Simulation::new(1, |it| certain_if(pause_at(it, 6) >= 50));
    let signature = simulation.diagnose().proof.unwrap().signature;

    simulation.hints.natural_signatures = vec!["another failure".into()];
    assert_eq!(simulation.diagnose().cause, Cause::Fragile);
    simulation.hints.natural_signatures = vec![signature];
    assert_eq!(causes_of(&simulation.diagnose()), [Cause::Timing]);
}

#[test]
fn a_race_that_a_random_wait_decides_is_named_before_its_seed() {
    let rate = |it: &Conditions| match it.get() {
        Some(RandomSeed(seed)) => certain_if(seed % 3 == 0),
        None => certain_if(pause_at(it, 6) >= 2).max(0.33),
    };
    let diagnose = |seed| {
        let mut simulation = Simulation::new(seed, rate);
        simulation.hints.suspects = vec![Cause::Timing];
        simulation.diagnose()
    };
    let with_a_seed: Vec<_> = (0..30).map(diagnose).filter(|it| causes_of(it).contains(&Cause::RandomSeed)).collect();
    let right = with_a_seed.iter().filter(|found| found.cause == Cause::Timing).count();
    assert!(right >= 20 && right + 1 >= with_a_seed.len(), "{right} of {}", with_a_seed.len());
}

#[test]
fn load_stays_among_the_causes() {
    let rate = |it: &Conditions| certain_if(pause_at(it, 6) >= 2 || it.has::<Load>()).max(0.2);
    assert_eq!(causes_of(&Simulation::new(3, rate).diagnose()), [Cause::Timing, Cause::CpuLoad]);
}

#[test]
fn pauses_that_only_add_up_to_a_deadline_accuse_nothing() {
    let total = |it: &Conditions| (1..=500).map(|line| pause_at(it, line)).sum::<u32>();
    let program = vec![("main", "step()"); 500];
    let diagnosis = Simulation { program, ..Simulation::new(1, move |it| certain_if(total(it) > 350)) }.diagnose();
    assert_eq!(diagnosis.cause, Cause::NotReproduced);
    assert!(diagnosis.notes.iter().any(|note| note.contains("add up")), "{:?}", diagnosis.notes);
}

#[test]
fn the_line_after_a_signal_is_found_early_among_five_hundred() {
    let mut program = [[("main", "step()"); 250], [("worker", "step()"); 250]].concat();
    program[399].1 = "done.set()";
    let mut simulation = Simulation { program, ..Simulation::new(1, |it| certain_if(pause_at(it, 401) >= 60)) };
    simulation.selection.only = vec![Cause::Timing];
    assert_eq!(pauses_of(&simulation.diagnose()), [(401, 400)]);
    let until_first_failure = simulation.attempts.iter().take_while(|attempt| !attempt.outcome.failed()).count();
    assert!(until_first_failure < 60, "{until_first_failure} attempts");
}

#[test]
fn a_hint_puts_delays_first_and_leaves_time_for_a_polluter() {
    let program = [("main", "step()"), ("worker", "step()")].repeat(250);
    let mut simulation = Simulation { program, budget: 150, ..Simulation::new(1, |it| certain_if(is_after(it, 19))) };
    simulation.hints.suspects = vec![Cause::Timing];
    let diagnosis = simulation.diagnose();
    assert_eq!((diagnosis.experiments[1].cause, diagnosis.cause), (Cause::Timing, Cause::Polluted));
}

#[test]
fn a_slow_suite_leaves_time_for_delays() {
    let racy = Simulation::new(1, |it| certain_if(pause_at(it, 6) >= 2));
    let diagnosis = Simulation { budget: 1000, files: 400, cost_of_other_test: 2, ..racy }.diagnose();
    assert_eq!(pauses_of(&diagnosis), [(6, 12)]);
    assert!(diagnosis.unfinished.contains(&Cause::Polluted), "{:?}", diagnosis.not_tried);
}

#[test]
fn a_pause_that_only_just_outlasts_a_sleep_is_made_longer() {
    let rate = |it: &Conditions| match pause_at(it, 6) {
        0..100 => 0.0,
        100 => 0.4,
        _ => 1.0,
    };
    let diagnoses = (0..20).map(|seed| Simulation::new(seed, rate).diagnose());
    let lengths: Vec<u32> = diagnoses.flat_map(|found| pauses_of(&found)).map(|(_, ms)| ms).collect();
    assert!(!lengths.is_empty() && lengths.iter().all(|&ms| ms == 400), "{lengths:?}");
}

#[test]
fn an_ordinary_line_at_the_end_of_five_hundred_gets_a_long_pause() {
    let program = [[("main", "step()"); 250], [("worker", "step()"); 250]].concat();
    // A pause on the test's own thread lets the worker catch up.
    let on_own_thread = |it: &Conditions| (1..=250).map(|line| pause_at(it, line)).sum::<u32>();
    let simulation = Simulation::new(1, move |it| certain_if(pause_at(it, 500) >= 60 + on_own_thread(it)));
    assert_eq!(pauses_of(&Simulation { program, ..simulation }.diagnose()), [(500, 400)]);
}
