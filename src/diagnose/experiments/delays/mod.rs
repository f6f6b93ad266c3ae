//! Takes a race to its line, by pausing threads and I/O. docs/timing.md describes the method.
//!
//! | File | Job |
//! | --- | --- |
//! | `tracing`, `trace` | The lines that the test runs, and on which threads |
//! | `ranking`, `roles` | Which of them are the most promising |
//! | `plans` | Which lines to pause together, and for how long |
//! | `search`, `shrink` | From a failing plan to a proven line |
//! | `explain` | What the pause holds, and which pattern the code resembles |
//! | `growth` | The sleeps that a fix has added or lengthened |

mod explain;
mod growth;
mod plans;
mod ranking;
mod roles;
mod search;
mod shrink;
mod trace;
mod tracing;

pub use self::tracing::Tracing;
pub use growth::Growth;
pub use roles::suggests_a_race;

use self::tracing::trace_of;
use crate::diagnose::diagnoser::{Diagnoser, ProvenCause};
use crate::model::Conditions;
use crate::model::conditions::Delays;
use crate::model::diagnosis::{Cause, Sleep};
use crate::model::trace::SourceLine;
use plans::LONGEST_MS;
use search::{Search, has_failure_on_record};
use std::rc::Rc;

const SHORT_ROUNDS: usize = 2;
const SHARE_FOR_SHORT_ONES: f64 = 0.2;
const SHARE_FOR_LONG_ONES: f64 = 0.35;
/// The last search leaves the rest of the budget for a proof.
const END_OF_SEARCH: f64 = 0.8;
const MOST_FURTHER_ROUNDS: usize = 30;
/// A verification outlasts a sleep of up to this length, since the fix may be just that sleep.
const LONGEST_MS_TO_VERIFY: u32 = 7000;

pub fn short_ones(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let mut search = begin(diagnoser, SHARE_FOR_SHORT_ONES).filter(|search| search.trace.is_concurrent)?;
    // A diagnosis that goes on from this one draws the same plans, and so skips those that have been tried.
    let mut rng = fastrand::Rng::with_seed(search.diagnoser.progress.began.cast_unsigned());
    let plans = (0..SHORT_ROUNDS).flat_map(|_| plans::short_round(&search.trace, &mut rng)).collect();
    search.try_plans("with short pauses at many lines", plans)
}

pub fn long_ones(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let mut search = begin(diagnoser, SHARE_FOR_LONG_ONES)?;
    let ms = plans::long_ms(&search.trace.sleeps, LONGEST_MS);
    let mut proven = search.try_plans(&long_row(ms), plans::long_round(&search.trace, ms));
    if proven.is_none() && ms < LONGEST_MS && has_failure_on_record(search.diagnoser) && search.trace.is_concurrent {
        proven = search.try_plans(&long_row(LONGEST_MS), plans::best_alone(&search.trace, LONGEST_MS));
    }
    proven.or_else(|| search.prove_other_failure())
}

/// Goes on for a failure that nothing has explained: with every point alone, and then with new random plans.
pub fn more(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    if !has_failure_on_record(diagnoser) {
        return None;
    }
    // The search for a rare seed comes after this one, and gets the other half.
    let looks_for_seeds = diagnoser.looks_for(Cause::HashSeed) || diagnoser.looks_for(Cause::RandomSeed);
    let share_left = END_OF_SEARCH - diagnoser.executor.budget_spent();
    let share_of_budget = if looks_for_seeds { share_left / 2.0 } else { share_left };
    let mut search = begin(diagnoser, share_of_budget).filter(|search| search.trace.is_concurrent)?;
    let trace = Rc::clone(&search.trace);
    let mut plans = plans::each_alone(&trace.points, plans::long_ms(&trace.sleeps, LONGEST_MS));
    plans.extend((0..MOST_FURTHER_ROUNDS).flat_map(|_| plans::short_round(&trace, &mut search.diagnoser.rng)));
    search.try_plans("with further pauses", plans)
}

/// Gives a lead another chance, even if its plan fails only now and then. `is_shrunk` says that its proof had begun.
pub fn pursue(diagnoser: &mut Diagnoser, trigger: &Conditions, is_shrunk: bool) -> Option<ProvenCause> {
    let plan = trigger.get::<Delays>().filter(|plan| plan.longest_ms() > 0)?.clone();
    let mut search = begin(diagnoser, 1.0)?;
    if is_shrunk { search.confirm(plan) } else { search.prove(plan, true) }
}

/// Searches code that has been edited, beginning near the delays that made it fail before.
pub fn search_again(diagnoser: &mut Diagnoser, earlier: &Delays, earlier_sleeps: &[Sleep]) -> Option<ProvenCause> {
    let old_places: Vec<SourceLine> = earlier.0.iter().map(|delay| delay.place.clone()).collect();
    let trace = trace_of(diagnoser, &old_places)?;
    let mut search = Search::new(diagnoser, Rc::clone(&trace), 1.0);

    let mut nearby = trace.points.clone();
    nearby.retain(|point| old_places.iter().any(|old| old.is_near(&point.place)));
    nearby.sort_by_key(|point| old_places.iter().map(|old| old.line.abs_diff(point.place.line)).min());
    let waited_out = trace.sleeps.iter().filter(|sleep| !sleep.is_deadline);
    let nearby_ms = plans::long_ms(waited_out, LONGEST_MS_TO_VERIFY).max(earlier.longest_ms());
    let mut plans = plans::each_alone(&nearby, nearby_ms);
    plans.extend(plans::short_round(&trace, &mut search.diagnoser.rng));
    let usual_ms = plans::long_ms(&trace.sleeps, LONGEST_MS);
    plans.extend(plans::long_round(&trace, usual_ms));
    // The edit may also have moved the race far from its old line.
    let grown_ms = plans::long_ms(Growth::between(earlier_sleeps, &trace.sleeps).sleeps, LONGEST_MS_TO_VERIFY);
    if grown_ms > usual_ms {
        plans.extend(plans::best_alone(&trace, grown_ms));
    }
    search.try_plans("with pauses", plans).or_else(|| search.prove_other_failure())
}

/// The sleeps that the test has been seen to use, the longest first.
pub fn sleeps(diagnoser: &mut Diagnoser) -> Vec<Sleep> {
    trace_of(diagnoser, &[]).map(|trace| trace.sleeps.clone()).unwrap_or_default()
}

fn long_row(ms: u32) -> String {
    format!("with pauses of {ms} ms")
}

fn begin<'a, 'diagnoser>(
    diagnoser: &'a mut Diagnoser<'diagnoser>,
    share_of_budget: f64,
) -> Option<Search<'a, 'diagnoser>> {
    // Without a failure to explain, one piece of advice is enough.
    if diagnoser.has_proven(&[Cause::Fragile]) && !has_failure_on_record(diagnoser) {
        return None;
    }
    let trace = trace_of(diagnoser, &[])?;
    Some(Search::new(diagnoser, trace, share_of_budget))
}
