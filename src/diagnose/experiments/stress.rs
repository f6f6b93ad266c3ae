//! Load on the processor, copies of the test side by side, and threads.

use crate::diagnose::confirm::confirm;
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::conditions::{Copies, Idle, Load, Procs, RaceDetector};
use crate::model::diagnosis::Cause;
use crate::model::{Conditions, Tally};

pub const BUSY_LOOPS: u32 = 12;
/// A test that takes milliseconds gets this many times the attempts.
const CHEAP_TEST_FACTOR: usize = 5;
/// The share of the budget for comparing two extremes.
const SHARE_FOR_EXTREMES: f64 = 0.2;
/// Fewer pairs would rule nothing out, so these are made whatever share they take.
const FEWEST_PAIRS: u32 = 4;
/// Gaps between the failures of two extremes, in standard deviations.
const GAP_THAT_ENDS_THE_SEARCH: f64 = 2.0;
const GAP_THAT_IS_A_LEAD: f64 = 1.5;

/// Load can hide a race as well as show one, so either extreme may be the trigger.
pub fn load(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    try_extremes(diagnoser, Cause::CpuLoad, [Conditions::of(Load(BUSY_LOOPS)), Conditions::of(Idle)])
}

pub fn copies(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    try_trigger(diagnoser, Cause::Concurrency, Conditions::of(Copies(3)), 5, Pace::Fresh)
}

pub fn data_race(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    if let Err(unsupported) = diagnoser.executor.supports(&RaceDetector.into()) {
        diagnoser.note_not_tried(Cause::DataRace, &unsupported.reason);
        return None;
    }
    let detected = try_trigger(diagnoser, Cause::DataRace, Conditions::of(RaceDetector), 4, Pace::Fresh);
    detected.or_else(|| try_extremes(diagnoser, Cause::DataRace, [Conditions::of(Procs(8)), Conditions::of(Procs(1))]))
}

/// Tries one trigger, and holds it against the test alone if it seems to matter.
pub(super) fn try_trigger(
    diagnoser: &mut Diagnoser,
    cause: Cause,
    trigger: Conditions,
    attempts: usize,
    pace: Pace,
) -> Option<ProvenCause> {
    diagnoser.begin_row(cause, trigger.to_string());
    let attempts = if diagnoser.profile().is_cheap { CHEAP_TEST_FACTOR * attempts } else { attempts };
    let lead = diagnoser.screen(&[trigger], attempts, pace)?;
    confirm(diagnoser, cause, lead, pace)
}

/// Tries two extremes of one setting, and holds the one that fails more against the other.
fn try_extremes(diagnoser: &mut Diagnoser, cause: Cause, mut extremes: [Conditions; 2]) -> Option<ProvenCause> {
    diagnoser.begin_row(cause, format!("{}, or {}", extremes[0], extremes[1]));
    let deadline = diagnoser.deadline_after(SHARE_FOR_EXTREMES);
    let most_pairs = match (diagnoser.profile().is_cheap, diagnoser.has_failed_by_itself()) {
        (true, true) => 150,
        (true, false) | (false, true) => 30,
        (false, false) => FEWEST_PAIRS,
    };
    let mut tallies = [Tally::default(); 2];
    for pairs in 0..most_pairs {
        let has_had_its_share = pairs >= FEWEST_PAIRS && diagnoser.is_past(deadline);
        if gap(tallies) >= GAP_THAT_ENDS_THE_SEARCH || has_had_its_share || diagnoser.is_out_of_time() {
            break;
        }
        let observations = diagnoser.run(&extremes, Pace::Fresh);
        for (tally, observation) in tallies.iter_mut().zip(observations) {
            tally.count(observation.outcome(), 1);
        }
    }

    if tallies[0].fails < tallies[1].fails {
        tallies.reverse();
        extremes.reverse();
    }
    let [worse, better] = tallies;
    let is_the_only_failure = worse.fails > 0 && better.fails == 0 && !diagnoser.has_failed_by_itself();
    if gap(tallies) < GAP_THAT_IS_A_LEAD && !is_the_only_failure {
        return None;
    }
    let [trigger, control] = extremes;
    confirm(diagnoser, cause, Lead { trigger, control, failure_rate: worse.share_failed() }, Pace::Fresh)
}

/// The difference between two counts of failures, in standard deviations.
fn gap([one, other]: [Tally; 2]) -> f64 {
    let deviation = f64::from(one.fails + other.fails).sqrt().max(1.0);
    f64::from(one.fails.abs_diff(other.fails)) / deviation
}
