//! A brief diagnosis, which follows only what a hunt has seen of the test.

use super::confirm::confirm_shared;
use super::diagnoser::Diagnoser;
use super::executor::Executor;
use super::experiments::DateFaking;
use super::schedule::Schedule;
use super::{Outset, experiments};
use crate::model::diagnosis::{Cause, Comparison, Diagnosis, ExperimentResult};
use crate::model::{Conditions, TestId};

/// What may have made a test fail in a process with many other tests and several conditions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clue {
    /// Some of these tests, which ran before it in this order.
    After(Vec<TestId>),
    /// The lack of some of these tests, after which it passed.
    Without(Vec<TestId>),
    /// Other tests, in an order that is not known.
    SomeOrder,
    /// One of these conditions.
    Under(Conditions),
    Chance,
    /// Nothing has yet, but its source suggests that a pause might.
    Pauses,
}

/// Tests that are proved to pollute another test, and that have failed this one too.
#[derive(Clone, Debug)]
pub struct SharedPolluters {
    pub culprits: Vec<TestId>,
    /// How the test has done after them and without them, in processes that it shared with their other victims.
    pub comparison: Comparison,
}

#[derive(Clone, Debug, Default)]
pub struct Trail {
    pub shared_polluters: Option<SharedPolluters>,
    /// The likeliest and cheapest first.
    pub clues: Vec<Clue>,
    /// Then nothing else is left to explain once it turns out that the test cannot bear the faking.
    pub has_failed_only_on_faked_dates: bool,
    /// How many tests can share its process.
    pub neighbours: usize,
    /// How many of the hunt's comparisons have proved nothing. Each makes the next one stricter, so that the whole
    /// hunt is no likelier to name a false cause than one diagnosis is.
    pub failed_proofs: u32,
}

/// Follows the clues until one proves a cause. A later diagnosis goes on with all that this one leaves out.
pub fn follow(executor: &mut dyn Executor, outset: Outset, trail: &Trail) -> Diagnosis {
    let Outset { diagnosis, hints, selection, earlier } = outset;
    let mut show_nothing = |_: &Diagnosis| {};
    let mut diagnoser = Diagnoser::new(executor, &hints, &selection, diagnosis, &mut show_nothing);
    if let Some(earlier) = earlier {
        diagnoser.go_on_from(earlier);
    }
    diagnoser.progress.confirmations = diagnoser.progress.confirmations.max(trail.failed_proofs);

    let proven = trail.shared_polluters.as_ref().and_then(|shared| confirm_shared(&mut diagnoser, shared));
    diagnoser.diagnosis.causes.extend(proven);
    experiments::first_look(&mut diagnoser);
    for clue in &trail.clues {
        let has_answer = diagnoser.diagnosis.causes.iter().any(|proven| proven.cause != Cause::Fragile);
        let blames_the_faking =
            trail.has_failed_only_on_faked_dates && matches!(diagnoser.date_faking, DateFaking::Impossible(_));
        if has_answer || blames_the_faking || diagnoser.is_out_of_time() || diagnoser.diagnosis.natural.observed() == 0
        {
            break;
        }
        let proven = experiments::explain_natural_failures(&mut diagnoser)
            .or_else(|| experiments::follow_clue(&mut diagnoser, clue, trail.neighbours));
        diagnoser.end_row(ExperimentResult::Nothing);
        diagnoser.diagnosis.causes.extend(proven);
    }
    let left_out = Schedule::new(&diagnoser).left_out_by_a_hunt(&diagnoser);
    diagnoser.conclude(left_out)
}
