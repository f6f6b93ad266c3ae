//! Replays a known trigger: `provoke` to show the failure, and `verify` until the failure is ruled out.

use super::executor::{Executor, Pace};
use super::verify_race;
use crate::model::conditions::{Delays, HashSeed, RandomSeed, ShuffleSeed, TraceLines};
use crate::model::diagnosis::{EarlierFailure, Replay, ReplayResult};
use crate::model::{Conditions, KnownTrigger, Outcome, Tally, stats};
use crate::session::Observation;

/// A verification ends with so many attempts without the trigger: a test that passes only under it is not fixed.
const ATTEMPTS_WITHOUT_TRIGGER: u32 = 2;
const OTHER_SHUFFLES: u32 = 10;
/// Other seeds are tried until a failure rate of at least this is ruled out.
const LEAST_RATE_FOR_OTHER_SEEDS: f64 = 0.02;
/// A replay gives up once its attempts without a result outnumber its passes by more than this.
const SPARE_ERRORS: u32 = 2;

/// Works out how many passes would prove that the failure under a known trigger has gone.
pub fn plan_verification(known: KnownTrigger) -> Replay {
    let trigger = known.conditions;
    let earlier_rate = cautious_rate(known.tally);
    let with_same_seeds = earlier_rate.map_or(0, stats::passes_to_rule_out);
    // An edit can move a failure to another seed, so the other seeds must be ruled out too.
    let with_other_seeds = if trigger.has::<HashSeed>() || trigger.has::<RandomSeed>() {
        stats::passes_to_rule_out(cautious_rate(known.natural).unwrap_or(0.0).max(LEAST_RATE_FOR_OTHER_SEEDS))
    } else if trigger.has::<ShuffleSeed>() {
        OTHER_SHUFFLES
    } else {
        0
    };
    let without_trigger = if trigger.is_empty() { 0 } else { ATTEMPTS_WITHOUT_TRIGGER };
    Replay {
        trigger,
        needed: with_same_seeds + with_other_seeds + without_trigger,
        exact: with_same_seeds,
        earlier_rate,
        failed_first: known.failed_first,
        had_host_network: known.had_host_network,
        earlier_failure: EarlierFailure { signature: known.signature, message: known.message, race: known.race },
        others: known.others.into_iter().map(plan_verification).collect(),
        lesser: known.lesser,
        ..Replay::default()
    }
}

/// The low end of the failure rate's interval, if there was any failure.
fn cautious_rate(tally: Tally) -> Option<f64> {
    tally.failure_rate().filter(|_| tally.fails > 0).map(|rate| rate.low)
}

/// Makes the attempts that `plan` and its other triggers call for. The answer is the first that shows no fix, if any.
pub fn replay(executor: &mut dyn Executor, mut plan: Replay, show: &mut dyn FnMut(&Replay)) -> Replay {
    let others = std::mem::take(&mut plan.others);
    let lesser = std::mem::take(&mut plan.lesser);
    let mut first = replay_trigger(executor, plan, show);
    if first.result != ReplayResult::Fixed {
        return first;
    }
    for other in others {
        let plan = Replay { test: first.test.clone(), at: first.at, notes: first.notes.clone(), ..other };
        let mut next = replay_trigger(executor, plan, show);
        if next.result != ReplayResult::Fixed {
            next.notes.push(format!("It no longer fails {}.", first.trigger));
            return next;
        }
        first.notes.push(format!("It no longer fails {} either.", next.trigger));
    }
    for trigger in lesser {
        let note = format!("It has also failed {trigger}. That was not tried again; the diagnosis has its reproducer.");
        first.notes.push(note);
    }
    first
}

fn replay_trigger(executor: &mut dyn Executor, plan: Replay, show: &mut dyn FnMut(&Replay)) -> Replay {
    let is_verification = plan.is_verification();
    match plan.trigger.get::<Delays>().filter(|_| is_verification).cloned() {
        Some(delays) => verify_race::verify(executor, plan, &delays, show),
        None => replay_one(executor, plan, show),
    }
}

/// Stops at the first failure.
pub(super) fn replay_one(executor: &mut dyn Executor, mut replay: Replay, show: &mut dyn FnMut(&Replay)) -> Replay {
    while needs_more_attempts(&replay) && !executor.is_out_of_time() {
        let passes = replay.tally.passes;
        // Batches grow as a failure becomes less likely.
        let batch_size = if replay.trigger.need_the_machine() { 1 } else { (passes / 4).clamp(2, 16) };
        let numbers = passes..replay.needed.min(passes + batch_size);
        let batch: Vec<Conditions> = numbers.map(|number| conditions_of_attempt(&replay, number)).collect();

        let mut observations = executor.execute(&batch, Pace::Fresh);
        // The session also runs the test by itself, to check a launcher. A pass there says nothing of the trigger.
        let is_evidence = |extra: &Observation| extra.failed() || batch.contains(&extra.attempt.conditions);
        observations.extend(executor.take_unrequested().into_iter().filter(is_evidence));
        for observation in observations {
            count(&mut replay, observation, executor.is_out_of_time());
        }
        show(&replay);
    }
    replay.result = if replay.tally.fails > 0 {
        ReplayResult::StillFailing
    } else if replay.tally.passes >= replay.needed.max(1) {
        ReplayResult::Fixed
    } else {
        ReplayResult::NotEnoughEvidence
    };
    replay
}

fn needs_more_attempts(replay: &Replay) -> bool {
    let Tally { passes, fails, errors } = replay.tally;
    fails == 0 && passes < replay.needed && errors <= passes + SPARE_ERRORS
}

/// The trigger itself comes first, then the trigger with other seeds, and last the test alone.
fn conditions_of_attempt(replay: &Replay, number: u32) -> Conditions {
    let trigger = &replay.trigger;
    if number < replay.exact {
        return trigger.clone();
    }
    if number + ATTEMPTS_WITHOUT_TRIGGER >= replay.needed {
        return Conditions::none();
    }
    with_new_seeds(trigger)
}

/// The same conditions, with each of their seeds drawn anew.
pub fn with_new_seeds(trigger: &Conditions) -> Conditions {
    let new_seed = || fastrand::u32(1..100_000);
    trigger
        .clone()
        .with_optional(trigger.has::<HashSeed>().then(|| HashSeed(new_seed())))
        .with_optional(trigger.has::<RandomSeed>().then(|| RandomSeed(new_seed())))
        .with_optional(trigger.has::<ShuffleSeed>().then(|| ShuffleSeed(new_seed())))
}

pub(super) fn count(replay: &mut Replay, observation: Observation, is_out_of_time: bool) {
    let observation = doubt_pass_after_failed_polluter(observation, replay);
    let observation = doubt_pass_without_network(observation, replay);
    let outcome = observation.outcome();
    if replay.leaks.is_empty() {
        replay.leaks.clone_from(&observation.leaks);
    }
    if replay.trigger.has::<TraceLines>() {
        replay.traced.extend(observation.hits.iter().map(|hit| hit.place.clone()));
        replay.traced.sort();
        replay.traced.dedup();
    }
    // The first failure is the one that is shown.
    if replay.tally.fails == 0 && outcome != Outcome::Pass {
        replay.message = observation.attempt.message().to_owned();
        if outcome.failed() {
            replay.output = observation.attempt.output;
            replay.trigger = observation.attempt.conditions;
        }
    }
    // An attempt that the end of the budget cut off is no error.
    if outcome.observed() || !is_out_of_time {
        replay.tally.count(outcome, 1);
    }
}

/// A polluter that has begun to fail may stop before it pollutes, so a pass after it proves no fix.
fn doubt_pass_after_failed_polluter(observation: Observation, replay: &Replay) -> Observation {
    let is_verification = replay.is_verification();
    let newly_failing = observation.failed_before.iter().find(|test| !replay.failed_first.contains(test));
    match newly_failing {
        Some(polluter) if is_verification && observation.outcome() == Outcome::Pass => {
            let reason = format!("{polluter} now fails, perhaps before it pollutes. Mend it first");
            observation.voided(Outcome::Unknown, reason)
        }
        _ => observation,
    }
}

/// A polluter that lacks the network which it had may stop before it pollutes, too.
fn doubt_pass_without_network(observation: Observation, replay: &Replay) -> Observation {
    if replay.had_host_network && observation.reached_out && observation.passed() {
        let reason = "it failed on the host's network, and reaches for it. --host-network lets it through".into();
        return observation.voided(Outcome::Unknown, reason);
    }
    observation
}
