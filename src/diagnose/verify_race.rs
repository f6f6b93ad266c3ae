//! Verifies the fix of a race. An edit moves lines and a longer sleep hides the old pause, so it searches again.

use super::diagnoser::{Diagnoser, ProvenCause};
use super::executor::{Executor, Pace};
use super::experiments::Tracing;
use super::experiments::delays::{self, Growth};
use super::hints::Hints;
use super::replay::{count, replay_one};
use super::steering::Selection;
use crate::model::conditions::Delays;
use crate::model::diagnosis::{Diagnosis, EarlierFailure, Proof, Replay, ReplayResult, Sleep};
use crate::model::{Outcome, signature};

/// The plan's trigger has the `old` delays.
pub fn verify(executor: &mut dyn Executor, mut plan: Replay, old: &Delays, show: &mut dyn FnMut(&Replay)) -> Replay {
    for at_old_place in executor.execute(std::slice::from_ref(&plan.trigger), Pace::Fresh) {
        if at_old_place.outcome().observed() {
            count(&mut plan, at_old_place, false);
        } else {
            // The test no longer comes to that line, so only the search can tell.
            plan.needed -= std::mem::take(&mut plan.exact);
        }
    }
    let mut replay = replay_one(executor, plan, show);
    if replay.result == ReplayResult::NotEnoughEvidence {
        return replay;
    }

    let natural_signatures = vec![replay.earlier_failure.signature.clone()];
    let hints = Hints { natural_signatures, seed: fastrand::u64(..), ..Hints::default() };
    let diagnosis = Diagnosis { test: replay.test.clone(), natural: replay.tally, ..Diagnosis::default() };
    let selection = Selection::default();
    let mut so_far = replay.clone();
    let mut show_search = |diagnosis: &Diagnosis| {
        so_far.tally.passes = replay.tally.passes + passes_in(diagnosis);
        so_far.needed = so_far.needed.max(so_far.tally.passes + 1);
        show(&so_far);
    };
    let mut diagnoser = Diagnoser::new(executor, &hints, &selection, diagnosis, &mut show_search);
    let old_sleeps = replay.earlier_failure.race.as_ref().map_or(&[][..], |race| &race.sleeps);
    let search = (replay.result == ReplayResult::Fixed).then(|| SecondSearch::make(&mut diagnoser, old, old_sleeps));
    let sleeps = delays::sleeps(&mut diagnoser);

    if let Some(search) = search {
        search.add_to(&mut replay, old);
    }
    if replay.result == ReplayResult::StillFailing {
        let pause_ms = replay.trigger.get::<Delays>().map_or(0, Delays::longest_ms);
        let earlier = replay.earlier_failure.race.as_ref();
        replay.notes.extend(earlier.and_then(|earlier| remark_on_sleeps(&earlier.sleeps, &sleeps, pause_ms)));
    }
    replay
}

fn passes_in(diagnosis: &Diagnosis) -> u32 {
    diagnosis.experiments.iter().map(|row| row.trigger.passes).sum()
}

struct SecondSearch {
    proven: Option<ProvenCause>,
    passes: u32,
    /// Why it does not rule the race out, although it has not found it.
    doubt: Option<String>,
}

impl SecondSearch {
    fn make(diagnoser: &mut Diagnoser, old: &Delays, old_sleeps: &[Sleep]) -> Self {
        let proven = delays::search_again(diagnoser, old, old_sleeps);
        let doubt = if diagnoser.is_out_of_time() {
            Some("the time ran out in the search for another pause that fails it".into())
        } else if let Tracing::Impossible(why) = &diagnoser.tracing {
            Some(format!("it could not be searched again: {why}"))
        } else {
            let leads = diagnoser.open_leads();
            let lead = leads.iter().find(|lead| diagnoser.has_failed_so_unprovoked(&lead.conditions));
            lead.map(|lead| format!("it failed as before {}, though not every time", lead.conditions))
        };
        Self { proven, passes: passes_in(&diagnoser.diagnosis), doubt }
    }

    fn add_to(self, replay: &mut Replay, old: &Delays) {
        if let Some(ProvenCause { proof, .. }) = self.proven.as_ref() {
            let options = proof.trigger.options().join(" ");
            if is_same_race(proof, &replay.earlier_failure, old) {
                replay.notes.push(format!("The old pause no longer fails it, but a new search found {options}."));
                replay.result = ReplayResult::StillFailing;
                replay.tally = proof.with_trigger;
                replay.trigger = proof.trigger.clone();
                replay.message.clone_from(&proof.message);
                replay.output.clone_from(&proof.output);
                return;
            }
            replay.notes.push(format!("It is fragile in another way, and fails under {options}: {}", proof.message));
        }
        replay.tally.passes += self.passes;
        if let Some(doubt) = self.doubt {
            replay.result = ReplayResult::NotEnoughEvidence;
            replay.needed = 0;
            replay.message = doubt;
        }
    }
}

/// A fix may rewrite the assertion, so the same words or the same few lines are enough.
fn is_same_race(proof: &Proof, earlier: &EarlierFailure, old: &Delays) -> bool {
    let wording = |message| signature::of(Outcome::Fail, "", message);
    let mut new = proof.trigger.get::<Delays>().into_iter().flat_map(|delays| &delays.0);
    proof.signature == earlier.signature
        || wording(&proof.message) == wording(&earlier.message)
        || new.any(|new| old.0.iter().any(|old| new.place.is_near(&old.place)))
}

/// Says so if the fix has added or lengthened a sleep, which a pause of `pause_ms` outlasts.
fn remark_on_sleeps(earlier: &[Sleep], now: &[Sleep], pause_ms: u32) -> Option<String> {
    let growth = Growth::between(earlier, now);
    let Sleep { place, ms, .. } = growth.sleeps.into_iter().find(|sleep| sleep.ms <= pause_ms)?;
    let change = if growth.replaces_others { "lengthens" } else { "adds" };
    Some(format!(
        "The fix only {change} a sleep, which lasts {ms} ms at {place}. That makes the failure rarer, and leaves \
         the race. Wait for the work itself."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remark(earlier: &[(&str, u32)], now: &[(&str, u32)]) -> String {
        let sleep = |&(code, ms): &(&str, u32)| Sleep { code: code.into(), ms, ..Sleep::default() };
        let [earlier, now] = [earlier, now].map(|sleeps| Vec::from_iter(sleeps.iter().map(sleep)));
        remark_on_sleeps(&earlier, &now, 100).unwrap_or_default()
    }

    #[test]
    fn a_short_sleep_that_is_added_beside_a_longer_one_is_named() {
        let remark = remark(&[("sleep(wait)", 10)], &[("sleep(wait)", 11), ("sleep(1)", 1)]);
        assert!(remark.contains("adds a sleep, which lasts 1 ms"), "{remark}");
    }

    #[test]
    fn a_sleep_can_be_lengthened_through_a_constant() {
        assert!(remark(&[("sleep(wait)", 10)], &[("sleep(wait)", 50)]).contains("lengthens"));
    }

    #[test]
    fn a_timer_that_only_guards_a_wait_is_no_sleep() {
        let guard = Sleep { ms: 50, is_deadline: true, ..Sleep::default() };
        assert_eq!(remark_on_sleeps(&[], &[guard], 100), None);
    }

    #[test]
    fn a_sleep_that_is_only_rewritten_is_not_blamed() {
        assert_eq!(remark(&[("sleep(10)", 10)], &[("sleep(wait)", 11)]), "");
    }
}
