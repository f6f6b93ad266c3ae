//! Hands each clue of a hunt to the experiment that can prove it.

use super::order_search::OrderSearch;
use super::{clock, delays, neighbours, order, repeats, seeds, stress, zone};
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::diagnose::trail::Clue;
use crate::model::conditions::{After, Beside, Clock, HashSeed, Load, RandomSeed, Twice, Zone};
use crate::model::diagnosis::Cause;
use crate::model::{Conditions, TestId};
use crate::runner::LoadScope;

/// Loading more tests than this for forks takes longer than a few dozen fresh processes do.
const MOST_TESTS_TO_LOAD: usize = 1000;

/// `neighbours` is the number of tests that can share the test's process.
pub fn follow_clue(diagnoser: &mut Diagnoser, clue: &Clue, neighbours: usize) -> Option<ProvenCause> {
    match (clue, diagnoser.has_passed_by_itself()) {
        (Clue::After(tests), true) => try_order(diagnoser, Cause::Polluted, tests, neighbours),
        (Clue::Without(tests), false) => try_order(diagnoser, Cause::NeedsSetup, tests, neighbours),
        (Clue::SomeOrder, true) => order::polluter(diagnoser),
        (Clue::SomeOrder, false) => order::missing_setup(diagnoser),
        (Clue::Under(conditions), true) => try_each_of(diagnoser, conditions),
        (Clue::Chance, true) => try_chance(diagnoser),
        (Clue::Chance, false) => zone::zone_it_was_written_for(diagnoser).or_else(|| seeds::some_seeds(diagnoser)),
        (Clue::Pauses, true) => try_pauses(diagnoser),
        // What makes a test fail says nothing of one that cannot pass, and the other way round.
        (Clue::After(_) | Clue::Under(_) | Clue::Pauses, false) | (Clue::Without(_), true) => None,
    }
}

fn try_order(diagnoser: &mut Diagnoser, cause: Cause, tests: &[TestId], neighbours: usize) -> Option<ProvenCause> {
    let is_within_file = tests.iter().all(|test| test.path() == diagnoser.diagnosis.test.path());
    if !is_within_file && neighbours > MOST_TESTS_TO_LOAD {
        diagnoser.executor.stop_forking();
    }
    order::with_and_without_forks(diagnoser, |diagnoser| {
        if !is_within_file && diagnoser.profile().forks {
            // A fork can run only what its parent has loaded.
            diagnoser.neighbours(LoadScope::Suite);
        }
        let order = Conditions::of(After(tests.to_vec()));
        OrderSearch::new(diagnoser, cause, 1.0)?.try_orders("after the tests that a hunt points to", &[order])
    })
}

fn try_each_of(diagnoser: &mut Diagnoser, conditions: &Conditions) -> Option<ProvenCause> {
    if conditions.has::<Twice>() {
        repeats::twice_in_a_process(diagnoser).or_else(|| repeats::twice_in_a_sandbox(diagnoser))
    } else if conditions.has::<Load>() {
        stress::load(diagnoser)
    } else if conditions.has::<Beside>() {
        neighbours::neighbour(diagnoser)
    } else if let Some(&date) = conditions.get::<Clock>() {
        try_date(diagnoser, date, conditions.get::<Zone>())
    } else if let Some(zone) = conditions.get::<Zone>() {
        zone::try_zone(diagnoser, zone)
    } else {
        let seeds = Conditions::none().with_optional(conditions.get::<HashSeed>().copied());
        seeds::try_again(diagnoser, seeds.with_optional(conditions.get::<RandomSeed>().copied()))
    }
}

fn try_date(diagnoser: &mut Diagnoser, date: Clock, zone: Option<&Zone>) -> Option<ProvenCause> {
    if !clock::can_fake_the_date(diagnoser, Cause::Clock) {
        return None;
    }
    let at = |clock: Clock| Conditions::of(clock).with_optional(zone.cloned());
    diagnoser.begin_row(Cause::Clock, at(date).to_string());
    let lead = diagnoser.screen(&[at(date)], 1, Pace::Fresh)?;
    // The control has a faked clock too, so that the faking cannot be the cause.
    let control = at(Clock::control(diagnoser.hints.now));
    clock::confirm_date_or_zone(diagnoser, Lead { control, ..lead })
}

fn try_chance(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let by_a_seed = seeds::some_seeds(diagnoser).or_else(|| seeds::more_seeds(diagnoser));
    // Once no seed explains a failure that comes by itself, a race is its likeliest cause.
    by_a_seed.or_else(|| if diagnoser.has_failed_by_itself() { try_pauses(diagnoser) } else { None })
}

fn try_pauses(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    if diagnoser.has_proven(&[Cause::Fragile]) {
        return None;
    }
    delays::short_ones(diagnoser).or_else(|| delays::long_ones(diagnoser))
}
