//! The right causes are found, and no others.

use super::{Simulation, certain_if, change, is_after, neighbour, position};
use crate::model::conditions::{Clock, HashSeed, Load, Loading, Restore, Twice, Zone};
use crate::model::diagnosis::{Cause, Diagnosis};
use crate::model::time::DAY;
use crate::model::{Conditions, Millis, TestId};
use std::cell::Cell;

fn assert_found(cause: Cause, culprits: &[usize], failure_rate: fn(&Conditions) -> f64) {
    let culprits: Vec<TestId> = culprits.iter().copied().map(neighbour).collect();
    let diagnoses = (0..100).map(|seed| Simulation::new(seed, failure_rate).diagnose());
    let missed = diagnoses.filter(|diagnosis| diagnosis.cause != cause || diagnosis.culprits != culprits);
    let missed: Vec<_> = missed.map(|diagnosis| causes_of(&diagnosis)).collect();
    assert!(missed.len() <= 6, "{cause} {culprits:?} was missed in {} of 100: {missed:?}", missed.len());
}

fn causes_of(diagnosis: &Diagnosis) -> Vec<(Cause, Vec<TestId>)> {
    diagnosis.causes.iter().map(|proven| (proven.cause, proven.proof.culprits())).collect()
}

fn has_false_cause(diagnosis: &Diagnosis) -> bool {
    diagnosis.causes.iter().any(|proven| Cause::SOUGHT.contains(&proven.cause))
}

#[test]
fn sound_and_coin_flip_tests_get_under_one_percent_false_causes() {
    for (rate, trials) in [(0.0, 20), (0.02, 300), (0.2, 300), (0.5, 300), (0.9, 300)] {
        let diagnoses = (0..trials).map(|seed| Simulation::new(seed, move |_| rate).diagnose());
        let false_causes = diagnoses.filter(has_false_cause).count();
        assert!(false_causes * 100 < trials as usize, "{false_causes} false causes in {trials} at {rate}");
    }
}

#[test]
fn asking_again_and_again_gets_no_more_false_causes() {
    let after_five_diagnoses = |seed| {
        let mut simulation = Simulation { budget: 150, ..Simulation::new(seed, |_| 0.3) };
        (0..5).map(|_| simulation.diagnose()).last().unwrap()
    };
    let false_causes = (0..300).map(after_five_diagnoses).filter(has_false_cause).count();
    assert!(false_causes < 3, "{false_causes} false causes in 300");
}

#[test]
fn a_polluter_is_found_through_noise() {
    assert_found(Cause::Polluted, &[19], |conditions| certain_if(position(conditions, 19).is_some()).max(0.1));
}

#[test]
fn two_tests_that_only_pollute_together_are_both_found() {
    assert_found(Cause::Polluted, &[3, 27], |conditions| {
        certain_if(position(conditions, 3).is_some() && position(conditions, 27).is_some())
    });
}

#[test]
fn a_polluter_whose_neighbours_clean_up_is_found() {
    assert_found(Cause::Polluted, &[20], |conditions| {
        certain_if(position(conditions, 20) > position(conditions, 19).max(position(conditions, 21)))
    });
}

#[test]
fn a_missing_setup_is_found() {
    assert_found(Cause::NeedsSetup, &[30], |conditions| certain_if(position(conditions, 30).is_none()));
}

#[test]
fn a_hash_seed_is_found() {
    assert_found(Cause::HashSeed, &[], |conditions| match conditions.get() {
        Some(HashSeed(seed)) => certain_if(seed % 10 == 0),
        None => 0.1,
    });
}

#[test]
fn load_is_found_whether_it_shows_the_failure_or_hides_it() {
    assert_found(Cause::CpuLoad, &[], |conditions| if conditions.has::<Load>() { 0.85 } else { 0.01 });
    assert_found(Cause::CpuLoad, &[], |conditions| if conditions.has::<Load>() { 0.01 } else { 0.44 });
}

#[test]
fn a_polluter_that_does_harm_half_of_the_time_drags_no_innocent_test_along() {
    let diagnoses =
        (0..100).map(|seed| Simulation::new(seed, |order| 0.5 * certain_if(is_after(order, 19))).diagnose());
    let accusations: Vec<Vec<TestId>> = diagnoses.map(|diagnosis| diagnosis.culprits).collect();
    let right = accusations.iter().filter(|culprits| **culprits == [neighbour(19)]).count();
    let wrong = accusations.iter().filter(|culprits| culprits.iter().any(|test| *test != neighbour(19))).count();
    assert!(right >= 85 && wrong <= 1, "{right} right and {wrong} wrong in {accusations:?}");
}

#[test]
fn every_cause_is_given_and_the_polluters_come_first() {
    let in_kolkata = |conditions: &Conditions| {
        conditions.get::<Zone>().is_some_and(|zone| zone.0.contains("Kolkata") || zone.0.contains(":30"))
    };
    let fails =
        move |it: &Conditions| certain_if(it.has::<Twice>() || is_after(it, 2) || is_after(it, 20) || in_kolkata(it));
    let expected = [
        (Cause::Polluted, vec![neighbour(2)]),
        (Cause::Polluted, vec![neighbour(20)]),
        (Cause::Timezone, vec![]),
        (Cause::NotRepeatable, vec![]),
    ];
    assert_eq!(causes_of(&Simulation { budget: 5000, ..Simulation::new(1, fails) }.diagnose()), expected);
}

#[test]
fn a_file_that_pollutes_as_it_loads_is_the_culprit() {
    let loads_the_file = |conditions: &Conditions| {
        let is_loaded = conditions.get::<Loading>().is_some_and(|loading| loading.0.contains(&"file_2".into()));
        certain_if(is_loaded || conditions.tests_before().iter().any(|test| test.path() == "file_2"))
    };
    let diagnosis = Simulation::new(1, loads_the_file).diagnose();
    assert_eq!(causes_of(&diagnosis), [(Cause::Polluted, vec![TestId::parse("file_2")])]);
}

#[test]
fn the_leaks_that_matter_are_told_from_the_other_changes() {
    let is_restored = |conditions: &Conditions, number| {
        conditions.get::<Restore>().is_some_and(|restore| restore.0.contains(&change(number).state))
    };
    let fails = move |it: &Conditions| certain_if(is_after(it, 2) && !(is_restored(it, 4) && is_restored(it, 9)));
    let proven = Simulation::new(1, fails).diagnose().causes.remove(0);
    assert!(proven.are_leaks_proven);
    assert_eq!(proven.leaks, [change(4), change(9)]);
}

#[test]
fn changes_that_cannot_be_shown_to_matter_are_only_listed() {
    let proven = Simulation::new(1, |order| certain_if(is_after(order, 2))).diagnose().causes.remove(0);
    assert!(!proven.are_leaks_proven && !proven.leaks.is_empty());
    assert_eq!(proven.cleaner, None);
}

#[test]
fn a_cleaner_is_named() {
    let diagnosis = Simulation::new(1, |order| certain_if(position(order, 2) > position(order, 6))).diagnose();
    assert_eq!(diagnosis.causes[0].cleaner, Some(neighbour(6)));
}

/// The cause of a test that fails once the faked clock is so many milliseconds ahead.
fn cause_with_failures_from(ahead: Millis) -> Cause {
    let now = Simulation::new(0, |_| 0.0).hints.now;
    let is_late = move |conditions: &Conditions| conditions.get::<Clock>().is_some_and(|clock| clock.0.0 > now + ahead);
    Simulation::new(0, move |conditions| certain_if(is_late(conditions))).diagnose().cause
}

#[test]
fn an_odd_age_limit_is_told_from_an_odd_expiry_by_moving_on_with_the_real_time() {
    const AHEAD: Millis = 99_999_999_000;
    let now = Simulation::new(0, |_| 0.0).hints.now;
    let elapsed = Cell::new(0);
    let is_too_old = move |conditions: &Conditions| {
        elapsed.set(elapsed.get() + 300);
        certain_if(conditions.get::<Clock>().is_some_and(|clock| clock.0.0 > now + elapsed.get() + AHEAD))
    };
    assert_eq!(Simulation::new(0, is_too_old).diagnose().cause, Cause::NotReproduced);
    assert_eq!(cause_with_failures_from(AHEAD), Cause::Clock);
}

#[test]
fn an_expiry_is_a_cause_and_the_age_of_a_file_under_a_faked_clock_is_not() {
    const HOUR: Millis = DAY / 24;
    for age_limit in [4 * HOUR, DAY, 30 * DAY, 365 * DAY] {
        assert_eq!(cause_with_failures_from(age_limit), Cause::NotReproduced, "{age_limit}");
    }
    for until_expiry in [3 * DAY + HOUR, 400 * DAY - 7 * HOUR] {
        assert_eq!(cause_with_failures_from(until_expiry), Cause::Clock, "{until_expiry}");
    }
}
