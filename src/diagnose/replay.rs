//! Replays a known trigger: to show the failure, or until it is ruled out.

use super::{Lab, Pace, Seen};
use crate::model::diagnosis::{Proof, Replay, ReplayResult, Trigger};
use crate::model::{Outcome, Tally, stats};

/// The last attempts of a verification have no trigger.
const PLAIN: u32 = 2;

/// The attempts in which a failure of this rate shows 99 times in 100, at the cautious end of the rate.
pub fn attempts_to_show(tally: Tally) -> u32 {
    let low = tally.failure_rate().map_or(1.0, |rate| rate.low).max(0.001);
    (0.01f64.ln() / (1.0 - low).ln()).ceil().max(1.0) as u32
}

/// A verification that has yet to run. `natural` is how the test did without the trigger.
pub fn verification(proof: Proof, natural: Tally) -> Replay {
    let Proof { trigger, with_trigger: earlier, failed_first, .. } = proof;
    let low = |tally: Tally| tally.failure_rate().filter(|_| tally.fails > 0).map(|rate| rate.low);
    // An edit can move a failure to another seed, so the other seeds must be ruled out too.
    let others = match () {
        () if trigger.hash_seed.or(trigger.random_seed).is_some() => {
            stats::passes_to_rule_out(low(natural).unwrap_or(0.0).max(0.02))
        }
        () if trigger.shuffle_seed.is_some() => 10,
        () => 0,
    };
    // A test that now passes only under the trigger is not fixed.
    let plain = if trigger == Trigger::default() { 0 } else { PLAIN };
    let needed = low(earlier).map_or(0, stats::passes_to_rule_out);
    Replay {
        trigger,
        needed: needed + others + plain,
        exact: needed,
        earlier_rate: low(earlier),
        failed_first,
        ..Replay::default()
    }
}

/// A polluter that has begun to fail may stop before it pollutes, so a pass after it proves no fix.
fn as_evidence(seen: Seen, replay: &Replay) -> Seen {
    match seen.failed_first.iter().find(|test| !replay.failed_first.contains(test)) {
        Some(test) if seen.outcome == Outcome::Pass && replay.earlier_rate.is_some() => {
            Seen::nothing(format!("{test} now fails, perhaps before it pollutes. Mend it first"))
        }
        _ => seen,
    }
}

/// Stops at the first failure.
pub fn replay(lab: &mut dyn Lab, mut replay: Replay, show: &mut dyn FnMut(&Replay)) -> Replay {
    let is_open =
        |it: &Replay| it.tally.fails == 0 && it.tally.passes < it.needed && it.tally.errors <= 2 + it.tally.passes;
    while is_open(&replay) && lab.spent() < 1.0 {
        let trigger = |number: u32| {
            if number >= replay.exact && number + PLAIN >= replay.needed {
                return Trigger::default();
            }
            let vary = |seed: Option<u32>| {
                seed.map(|seed| if number < replay.exact { seed } else { fastrand::u32(1..100_000) })
            };
            let Trigger { hash_seed, random_seed, shuffle_seed, .. } = replay.trigger;
            Trigger {
                hash_seed: vary(hash_seed),
                random_seed: vary(random_seed),
                shuffle_seed: vary(shuffle_seed),
                ..replay.trigger.clone()
            }
        };
        let (done, batch) = (
            replay.tally.passes,
            if replay.trigger.needs_the_machine() { 1 } else { (replay.tally.passes / 4).clamp(2, 16) },
        );
        let triggers: Vec<Trigger> = (done..replay.needed.min(done + batch)).map(trigger).collect();
        for (seen, trigger) in lab.run(&triggers, Pace::Fresh).into_iter().zip(triggers) {
            let seen = as_evidence(seen, &replay);
            if seen.outcome.failed() && replay.tally.fails == 0 {
                (replay.message, replay.output, replay.trigger) = (seen.message, seen.output, trigger);
            } else if !seen.outcome.observed() && replay.tally.fails == 0 {
                replay.message = seen.message;
            }
            replay.tally.count(seen.outcome, u32::from(seen.outcome.observed() || lab.spent() < 1.0));
        }
        show(&replay);
    }
    replay.result = match replay.tally {
        Tally { fails: 1.., .. } => ReplayResult::StillFailing,
        Tally { passes, .. } if passes >= replay.needed.max(1) => ReplayResult::Fixed,
        _ => ReplayResult::NotEnoughEvidence,
    };
    replay
}
