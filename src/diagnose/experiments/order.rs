//! Other tests: one that makes the test fail, or one that it cannot pass without.
//!
//! This file chooses the orders to try. `order_search` runs them and shrinks the one that matters.

use super::order_search::OrderSearch;
use super::probe;
use crate::diagnose::diagnoser::{Diagnoser, ProvenCause};
use crate::model::conditions::{After, ShuffleSeed};
use crate::model::diagnosis::Cause;
use crate::model::{Conditions, TestId};
use crate::runner::{LoadScope, OrderFreedom};
use std::collections::HashSet;

/// In a file with more tests than this, halves are tried before single tests.
const LARGE_FILE: usize = 40;
/// The same, where every attempt has a slow start.
const LARGE_FILE_OF_DEAR_TESTS: usize = 8;
const MOST_RANDOM_GROUPS: usize = 2000;
const SHUFFLES_OF_THE_SUITE: usize = 12;

pub fn polluter(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    with_and_without_forks(diagnoser, |diagnoser| {
        let share_of_budget = if diagnoser.has_proven(&[Cause::Polluted]) { 0.05 } else { 0.4 };
        try_likely_orders(&mut OrderSearch::new(diagnoser, Cause::Polluted, share_of_budget)?)
    })
}

/// Looks for a polluter whose work a later test undoes.
pub fn hidden_polluter(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    with_and_without_forks(diagnoser, |diagnoser| {
        try_unlikely_orders(&mut OrderSearch::new(diagnoser, Cause::Polluted, 0.3)?)
    })
}

/// Looks for the test without which this one always fails.
pub fn missing_setup(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    with_and_without_forks(diagnoser, |diagnoser| {
        let mut search = OrderSearch::new(diagnoser, Cause::NeedsSetup, 0.6)?;
        try_likely_orders(&mut search).or_else(|| try_unlikely_orders(&mut search))
    })
}

/// A generator that is seeded once for a whole file gives a test other values after each other set of tests.
pub fn shared_generator(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    if !diagnoser.profile().draws_random_values {
        return None;
    }
    let file = diagnoser.neighbours(LoadScope::File);
    let mut orders = Vec::new();
    for _ in 0..file.len().saturating_pow(3).min(MOST_RANDOM_GROUPS) {
        let mut group = file.clone();
        diagnoser.rng.shuffle(&mut group);
        group.truncate(diagnoser.rng.usize(1..=4));
        orders.push(Conditions::of(After(group)));
    }
    OrderSearch::new(diagnoser, Cause::Polluted, 0.25)?.try_orders("after a few tests of its file, at random", &orders)
}

/// Searches again with fresh processes if forks turned out to mislead. Merely loading the other tests may be what
/// matters, and forks of one parent have all loaded the same ones.
pub(super) fn with_and_without_forks(
    diagnoser: &mut Diagnoser,
    search: impl Fn(&mut Diagnoser) -> Option<ProvenCause>,
) -> Option<ProvenCause> {
    let began_with_forks = diagnoser.profile().forks;
    let proven = search(diagnoser);
    let has_stopped_forking = began_with_forks && !diagnoser.profile().forks;
    if proven.is_none() && has_stopped_forking && !diagnoser.is_out_of_time() {
        return search(diagnoser);
    }
    proven
}

fn try_likely_orders(search: &mut OrderSearch) -> Option<ProvenCause> {
    const AFTER_EACH_TEST: &str = "after each test of its file";
    if let Some(proven) = try_failing_order(search) {
        return Some(proven);
    }
    let file = search.neighbours(LoadScope::File);
    let profile = search.diagnoser.profile();
    let shuffles = if profile.is_cheap { 6 } else { 0 };
    let single_tests = search.orders_of(file.chunks(1), shuffles);
    let large_file = if profile.is_cheap || profile.forks { LARGE_FILE } else { LARGE_FILE_OF_DEAR_TESTS };
    if file.len() <= large_file {
        return search.try_orders(AFTER_EACH_TEST, &single_tests).or_else(|| try_the_suite(search, &file));
    }
    let halves = halves_of(search, &file);
    search
        .try_orders("after each half of its file", &halves)
        .or_else(|| try_the_suite(search, &file))
        .or_else(|| search.try_orders(AFTER_EACH_TEST, &single_tests))
}

fn try_failing_order(search: &mut OrderSearch) -> Option<ProvenCause> {
    let mut failing_order = search.diagnoser.hints.failing_order.clone();
    if failing_order.is_empty() {
        return None;
    }
    let suite: HashSet<TestId> = search.neighbours(LoadScope::Suite).into_iter().collect();
    failing_order.retain(|test| suite.contains(test));
    let as_it_failed = search.orders_of([&failing_order[..]], 0);
    search.try_orders("in the order of a run that failed", &as_it_failed)
}

fn try_the_suite(search: &mut OrderSearch, file: &[TestId]) -> Option<ProvenCause> {
    let suite = search.neighbours(LoadScope::Suite);
    let halves = if suite.len() > file.len().max(LARGE_FILE) { halves_of(search, &suite) } else { Vec::new() };

    let can_reverse = search.freedom == OrderFreedom::Exact && suite.len() > 1;
    let reversed: Vec<TestId> = if can_reverse { suite.iter().rev().cloned().collect() } else { Vec::new() };
    let whole = search.orders_of([&suite[..], &reversed[..]], 5);

    search
        .try_orders("after each half of the suite", &halves)
        .or_else(|| probe::after_each_in_turn(search, &suite))
        .or_else(|| search.try_orders("after the whole suite", &whole))
}

/// Two halves side by side take half the time of the whole, and are the first step of bisecting it.
fn halves_of(search: &OrderSearch, tests: &[TestId]) -> Vec<Conditions> {
    search.orders_of(tests.chunks(tests.len().div_ceil(2).max(1)), 0)
}

fn try_unlikely_orders(search: &mut OrderSearch) -> Option<ProvenCause> {
    let suite = search.neighbours(LoadScope::Suite);

    let files = suite.chunk_by(|one, other| one.path() == other.path());
    let each_file = search.orders_of(files.filter(|file| file.len() < suite.len()), 0);

    let shuffled = shuffles_of(search, &suite);

    let profile = search.diagnoser.profile();
    let own_file = search.diagnoser.diagnosis.test.path();
    let in_other_files = suite.chunks(1).filter(|single| single[0].path() != own_file);
    let each_test = if profile.is_cheap || profile.forks { search.orders_of(in_other_files, 3) } else { Vec::new() };

    search
        .try_orders("after each other file", &each_file)
        .or_else(|| search.try_orders("after the suite, shuffled", &shuffled))
        .or_else(|| search.try_orders("after each other test", &each_test))
}

fn shuffles_of(search: &OrderSearch, suite: &[TestId]) -> Vec<Conditions> {
    if suite.len() < 2 || search.freedom == OrderFreedom::Fixed {
        return Vec::new();
    }
    // A diagnosis that goes on draws the same orders, and so knows which it has tried.
    let mut rng = fastrand::Rng::with_seed(search.diagnoser.progress.began.unsigned_abs());
    let mut orders = Vec::new();
    for _ in 0..SHUFFLES_OF_THE_SUITE {
        let mut tests = suite.to_vec();
        if search.freedom == OrderFreedom::Exact {
            rng.shuffle(&mut tests);
            orders.push(Conditions::of(After(tests)));
        } else {
            // The seeds below 6 were tried among the likely orders.
            orders.push(Conditions::of(After(tests)).with(ShuffleSeed(rng.u32(6..100_000))));
        }
    }
    orders
}
