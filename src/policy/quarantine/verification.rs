//! What `verify` has shown about the failures that an entry is for.

use crate::model::diagnosis::ReplayResult;
use crate::model::quarantine::{Breadth, Entry, KnownFailure};
use crate::model::{Attempt, Failure, Inputs, KnownTrigger};
use crate::policy::investigations::Investigations;
use crate::policy::rounds::Round;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verification {
    /// Plain passes can show that it is fixed.
    NotNeeded,
    /// Plain passes cannot show it, or may date from a fix that has been undone.
    Missing,
    /// The trigger no longer makes it fail, but the entry is also for other failures.
    OfAnotherFailure,
    /// The very failure that the entry is for has been shown to be gone.
    Conclusive,
}

/// What is known of the failure that `verify` replays.
pub struct Replayed<'a> {
    pub trigger: &'a KnownTrigger,
    pub investigations: &'a Investigations,
    /// The test's attempts from every source. They are needed only if there is a proven fix.
    pub attempts: &'a [Attempt],
}

impl Verification {
    /// A test with no trigger of its own may still have been verified, with that of another of its parameters.
    pub fn without_a_trigger(investigations: &Investigations) -> Self {
        let is_refuted = investigations.is_still_failing() || investigations.fix_is_undone;
        if investigations.trigger.is_none() && is_refuted { Self::Missing } else { Self::NotNeeded }
    }

    /// `cases` has the rounds of the entry's test and of each of its parameters and subtests.
    pub fn of(entry: &Entry, cases: &[Vec<Round>], replayed: &Replayed, current: &Inputs) -> Self {
        let failures = cases.iter().flatten().filter(|round| round.has_failed() && has_a_say(entry, round));
        let must_be_after = failures.map(|round| round.at).fold(entry.added.0, i64::max);
        // What was verified may have been advice, which is not the trigger that the entry is held to.
        let fix = replayed.investigations.proven_fix().filter(|fix| fix.trigger == replayed.trigger.conditions);
        if fix.is_some_and(|fix| fix.at >= must_be_after) {
            let is_whole_entry = entry.signatures.iter().all(|known| replayed.is_of(known))
                && entry.breadth().is_none_or(|breadth| replayed.is_all_within(&breadth, cases));
            return if is_whole_entry { Self::Conclusive } else { Self::OfAnotherFailure };
        }
        let fails_by_itself = replayed.trigger.conditions.is_empty();
        if fails_by_itself && !replayed.has_lost_its_fix(current) { Self::NotNeeded } else { Self::Missing }
    }
}

impl Replayed<'_> {
    fn is_of(&self, known: &KnownFailure) -> bool {
        let is_listed = self.failure().is_some_and(|failure| known.is_shown_by(failure));
        known.case.is_none() && (is_listed || known.signature == self.trigger.signature)
    }

    /// Whether the failure is within an entry's breadth, and no other stored one is.
    fn is_all_within(&self, breadth: &Breadth, cases: &[Vec<Round>]) -> bool {
        let Some(replayed) = self.failure().filter(|failure| breadth.admits(failure)) else { return false };
        let failures = cases.iter().flatten().flat_map(|round| &round.failures);
        let mut within = failures.filter(|failure| breadth.admits_message(&failure.message));
        within.all(|failure| failure.signature == replayed.signature)
    }

    /// A trigger from a campaign names no failure. The passes of `verify` then rule out only the commonest.
    fn failure(&self) -> Option<&Failure> {
        let trigger = self.trigger;
        let mut by_signature: BTreeMap<&str, Vec<&Failure>> = BTreeMap::new();
        for attempt in self.attempts.iter().filter(|attempt| attempt.inputs.as_ref() == Some(&trigger.inputs)) {
            let Some(failure) = &attempt.failure else { continue };
            let is_of_campaign = trigger.signature.is_empty() && attempt.conditions.is_empty();
            if is_of_campaign || failure.signature == trigger.signature {
                by_signature.entry(&failure.signature).or_default().push(failure);
            }
        }
        by_signature.into_values().max_by_key(Vec::len)?.pop()
    }

    fn has_lost_its_fix(&self, current: &Inputs) -> bool {
        let Some(verification) = &self.investigations.verification else { return false };
        let is_known_to_be_gone = !verification.fix.is_empty() || self.trigger.inputs == *current;
        verification.result == ReplayResult::Fixed && self.investigations.verification_is_stale && is_known_to_be_gone
    }
}

/// Whether a round has a say in a release. One from an outage has none, unless the test failed as its entry knows.
pub(super) fn has_a_say(entry: &Entry, round: &Round) -> bool {
    let is_known = |signature: &str| entry.signatures.iter().any(|known| known.signature == signature);
    let has_its_text = |message: &str| entry.matching.as_ref().is_some_and(|text| message.contains(text));
    round.outage.is_none()
        || round.failures.iter().any(|failure| is_known(&failure.signature) || has_its_text(&failure.message))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Conditions;
    use crate::model::conditions::Delays;
    use crate::model::diagnosis::Replay;

    #[test]
    fn the_fix_of_another_trigger_proves_nothing() {
        let verdict_after = |verified: Conditions| {
            let fix = Replay { trigger: verified, result: ReplayResult::Fixed, at: i64::MAX, ..Replay::default() };
            let investigations = Investigations { verification: Some(fix), ..Investigations::default() };
            let replayed =
                Replayed { trigger: &KnownTrigger::default(), investigations: &investigations, attempts: &[] };
            Verification::of(&Entry::default(), &[], &replayed, &Inputs::named("today"))
        };
        let advice = Conditions::of(Delays(vec!["pay.py:3=5".parse().unwrap()]));
        assert_eq!(verdict_after(advice), Verification::NotNeeded);
        assert_eq!(verdict_after(Conditions::none()), Verification::Conclusive);
    }
}
