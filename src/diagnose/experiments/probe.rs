//! Finds a polluter whose work the very next test undoes, where a process for each test would take too long.
//!
//! One process runs the test after each of many others, and fails if any of those executions does.

use super::order_search::OrderSearch;
use crate::diagnose::diagnoser::ProvenCause;
use crate::model::conditions::After;
use crate::model::diagnosis::Cause;
use crate::model::{Conditions, TestId};

const WHAT: &str = "after each other test in turn, in one process";
/// The search can only stop between processes, so none should take long.
const TESTS_PER_PROCESS: usize = 64;

pub fn after_each_in_turn(search: &mut OrderSearch, tests: &[TestId]) -> Option<ProvenCause> {
    let diagnoser = &search.diagnoser;
    // So many executions would be sure to meet a failure that the test has by itself.
    let can_tell = diagnoser.profile().can_run_between_others && !diagnoser.has_failed_by_itself();
    if !can_tell || search.cause != Cause::Polluted || tests.len() < 2 || search.is_over() {
        return None;
    }
    let own_test = search.diagnoser.diagnosis.test.clone();
    search.diagnoser.begin_row(Cause::Polluted, WHAT);
    if search.first_hit(&[Conditions::of(After(vec![own_test; 2]))]).is_some() {
        search.diagnoser.note_not_tried(Cause::Polluted, &format!("{WHAT}, since it fails when it runs twice"));
        return None;
    }

    let groups: Vec<&[TestId]> = tests.chunks(TESTS_PER_PROCESS.min(tests.len().div_ceil(2))).collect();
    for pair in groups.chunks(2) {
        if search.is_over() {
            return None;
        }
        let Some(group) = failing_group(search, pair) else { continue };
        let suspects = narrow(search, group);
        let proven =
            search.try_orders("after the tests that this points to", &[Conditions::of(After(suspects.into()))]);
        if proven.is_some() {
            return proven;
        }
        let note = format!("It failed once among its executions {WHAT}, near {}.", suspects[0]);
        search.diagnoser.diagnosis.notes.push(note);
        search.diagnoser.begin_row(Cause::Polluted, WHAT);
    }
    None
}

/// Halves a failing group for as long as one half fails.
fn narrow<'a>(search: &mut OrderSearch, mut suspects: &'a [TestId]) -> &'a [TestId] {
    while suspects.len() > 1 && !search.diagnoser.is_out_of_time() {
        let (first_half, second_half) = suspects.split_at(suspects.len() / 2);
        let Some(half) = failing_group(search, &[first_half, second_half]) else { break };
        suspects = half;
    }
    suspects
}

fn failing_group<'a>(search: &mut OrderSearch, groups: &[&'a [TestId]]) -> Option<&'a [TestId]> {
    let own_test = &search.diagnoser.diagnosis.test;
    let orders: Vec<Conditions> = groups.iter().map(|group| with_test_between(group, own_test)).collect();
    search.first_hit(&orders).map(|hit| groups[hit])
}

fn with_test_between(others: &[TestId], own_test: &TestId) -> Conditions {
    Conditions::of(After(others.iter().flat_map(|other| [other.clone(), own_test.clone()]).collect()))
}
