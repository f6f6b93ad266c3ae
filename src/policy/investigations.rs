//! What a test's diagnoses, verifications and provocations come to.

use crate::model::blame::Blame;
use crate::model::diagnosis::{Cause, Diagnosis, Edit, Investigation, ProvenCause, Replay, ReplayResult};
use crate::model::{
    Attempt, Campaign, Company, Conditions, Inputs, KnownTrigger, Millis, Network, Process, SourceKind, Tally,
};
use std::collections::HashMap;

#[derive(Clone, Debug, Default)]
pub struct Investigations {
    /// The latest of those that found the most.
    pub diagnosis: Option<Diagnosis>,
    /// The latest since the diagnosis that holds for today's code, else the latest of all.
    pub verification: Option<Replay>,
    /// The verification ran on other inputs than today's, and the fix that it saw may have gone.
    pub verification_is_stale: bool,
    /// Today's code is known to lack that fix: its lines have changed, or the inputs are those on which the test failed.
    pub fix_is_undone: bool,
    /// The best way to make the test fail that a diagnosis or `provoke` has found.
    pub trigger: Option<KnownTrigger>,
    /// The latest that named a commit, else the latest of all.
    pub blame: Option<Blame>,
}

impl Investigations {
    /// The verification, if it shows that the known trigger no longer makes today's code fail.
    pub fn proven_fix(&self) -> Option<&Replay> {
        self.latest_fix().filter(|_| !self.verification_is_stale)
    }

    /// Like [`Self::proven_fix`], on whatever code the verification ran.
    pub fn latest_fix(&self) -> Option<&Replay> {
        let verification = self.verification.as_ref()?;
        let is_of_trigger =
            |trigger: &KnownTrigger| trigger.at <= verification.at && trigger.conditions == verification.trigger;
        let is_proven = verification.result == ReplayResult::Fixed && self.trigger.as_ref().is_none_or(is_of_trigger);
        is_proven.then_some(verification)
    }

    /// Whether the test failed its verification.
    pub fn is_still_failing(&self) -> bool {
        self.verification.as_ref().is_some_and(|replay| replay.result == ReplayResult::StillFailing)
    }

    /// Whether it is known how to make the test fail, in a way that is more than advice.
    pub fn has_real_trigger(&self) -> bool {
        self.trigger.as_ref().is_some_and(|trigger| !trigger.is_advice)
    }

    /// When the test was last diagnosed or made to fail.
    pub fn last_at(&self) -> Option<Millis> {
        let diagnosed_at = self.diagnosis.as_ref().map(|diagnosis| diagnosis.at);
        diagnosed_at.max(self.trigger.as_ref().map(|trigger| trigger.at))
    }
}

/// Takes one test's investigations one at a time, oldest first.
pub struct Review<'a> {
    current: Inputs,
    is_in_place: &'a dyn Fn(&[Edit]) -> bool,
    so_far: Investigations,
    /// When each trigger was last shown to be fixed, on whatever inputs.
    fixed_at: HashMap<Conditions, Millis>,
}

impl<'a> Review<'a> {
    /// `current` are the test's inputs today, and `is_in_place` tells whether today's code has a fix.
    pub fn new(current: Inputs, is_in_place: &'a dyn Fn(&[Edit]) -> bool) -> Self {
        Self { current, is_in_place, so_far: Investigations::default(), fixed_at: HashMap::new() }
    }

    pub fn add(&mut self, investigation: Investigation) {
        match investigation {
            Investigation::Diagnosis(diagnosis) => self.add_diagnosis(*diagnosis),
            Investigation::Verification(verification) => self.add_verification(*verification),
            // A provocation counts by its attempts, which even one that was killed has.
            Investigation::Provocation(_) => {}
            Investigation::Blame(blame) => self.add_blame(*blame),
        }
    }

    fn add_blame(&mut self, blame: Blame) {
        let names_a_commit = |blame: &Blame| blame.culprit().is_some_and(|culprit| culprit.commit.is_some());
        if names_a_commit(&blame) || !self.so_far.blame.as_ref().is_some_and(names_a_commit) {
            self.so_far.blame = Some(blame);
        }
    }

    fn add_diagnosis(&mut self, diagnosis: Diagnosis) {
        // A diagnosis of a mended test finds nothing, and must not displace the trigger that proves the fix.
        if self.so_far.diagnosis.as_ref().is_none_or(|known| strength(&diagnosis) >= strength(known)) {
            self.so_far = Investigations {
                diagnosis: Some(diagnosis),
                blame: self.so_far.blame.take(),
                ..Investigations::default()
            };
        }
    }

    fn add_verification(&mut self, verification: Replay) {
        if verification.result == ReplayResult::Fixed {
            self.fixed_at.insert(verification.trigger.clone(), verification.at);
        }
        let is_stale = verification.inputs != self.current && !(self.is_in_place)(&verification.fix);
        let earlier = self.so_far.verification.as_ref().filter(|_| !self.so_far.verification_is_stale);
        // A later failure may have come in spite of an earlier fix, so only the very same inputs outweigh it.
        let has_failed = verification.result == ReplayResult::StillFailing;
        let earlier_holds = earlier.is_some_and(|earlier| earlier.inputs == self.current || !has_failed);
        if !is_stale || !earlier_holds {
            self.so_far.verification = Some(verification);
            self.so_far.verification_is_stale = is_stale;
        }
    }

    /// `provoked` are the attempts of the test's provocations, oldest first.
    pub fn conclude(self, provoked: &[Attempt]) -> Investigations {
        let diagnosis = self.so_far.diagnosis.as_ref();
        let mut candidates = [diagnosis.and_then(diagnosed_trigger), provoked_trigger(provoked)];
        if diagnosis.is_some_and(|diagnosis| strength(diagnosis) == Strength::Uncontrolled) {
            candidates.reverse();
        }
        let mut candidates: Vec<KnownTrigger> = candidates.into_iter().flatten().collect();

        // Advice comes last. Otherwise a trigger that has yet to be shown fixed comes first, and of those that have,
        // the one verified last does.
        candidates.sort_by_key(|trigger| {
            let fixed_at = self.fixed_at.get(&trigger.conditions).filter(|&&at| at >= trigger.at);
            (trigger.is_advice, fixed_at.map(|&at| std::cmp::Reverse(at)))
        });
        let trigger = candidates.into_iter().next();
        let has_known_lines = self.so_far.verification.as_ref().is_some_and(|replay| !replay.fix.is_empty());
        let is_as_it_failed = trigger.as_ref().is_some_and(|trigger| trigger.inputs == self.current);
        let fix_is_undone = self.so_far.verification_is_stale && (has_known_lines || is_as_it_failed);
        Investigations { trigger, fix_is_undone, ..self.so_far }
    }
}

#[derive(PartialEq, PartialOrd)]
enum Strength {
    NoFailure,
    /// Only a delay makes it fail.
    Advice,
    /// It saw a failure, and did not find what makes the difference.
    Uncontrolled,
    /// It held a trigger against a control.
    Controlled,
}

fn strength(diagnosis: &Diagnosis) -> Strength {
    match &diagnosis.proof {
        None => Strength::NoFailure,
        Some(_) if diagnosis.cause == Cause::Fragile => Strength::Advice,
        Some(proof) if proof.control.is_none() => Strength::Uncontrolled,
        Some(_) => Strength::Controlled,
    }
}

fn diagnosed_trigger(diagnosis: &Diagnosis) -> Option<KnownTrigger> {
    let trigger_of = |ProvenCause { cause, proof, race, .. }: &ProvenCause| KnownTrigger {
        conditions: proof.trigger.clone(),
        inputs: diagnosis.inputs.clone(),
        at: diagnosis.at,
        tally: proof.with_trigger,
        natural: diagnosis.natural,
        failed_first: proof.failed_first.clone(),
        had_host_network: diagnosis.has_host_network(),
        signature: proof.signature.clone(),
        message: proof.message.clone(),
        race: race.clone(),
        is_advice: *cause == Cause::Fragile,
        others: Vec::new(),
        lesser: Vec::new(),
    };
    let causes = diagnosis.every_cause();
    let (first, others) = causes.split_first()?;
    let (lesser, others): (Vec<&ProvenCause>, Vec<&ProvenCause>) = others.iter().partition(|proven| proven.is_lesser());
    let lesser = lesser.into_iter().map(|proven| proven.proof.trigger.clone()).collect();
    Some(KnownTrigger { others: others.into_iter().map(trigger_of).collect(), lesser, ..trigger_of(first) })
}

/// The conditions of the latest provoked failure, with all the attempts that can be compared with it.
fn provoked_trigger(attempts: &[Attempt]) -> Option<KnownTrigger> {
    let held_still = |attempt: &Attempt| attempt.inputs.as_ref().is_some_and(Inputs::held_still);
    let latest = attempts.iter().rfind(|attempt| attempt.outcome.failed() && held_still(attempt))?;
    let tally_under = |conditions: &Conditions| {
        Tally::of(
            attempts.iter().filter(|attempt| attempt.inputs == latest.inputs && attempt.conditions == *conditions),
        )
    };
    Some(KnownTrigger {
        conditions: latest.conditions.clone(),
        inputs: latest.inputs.clone()?,
        at: latest.at,
        tally: tally_under(&latest.conditions),
        natural: tally_under(&Conditions::none()),
        failed_first: Vec::new(),
        had_host_network: latest.setting.network == Network::Host,
        signature: latest.signature()?.into(),
        message: latest.message().into(),
        race: None,
        is_advice: latest.conditions.watch_lines(),
        others: Vec::new(),
        lesser: Vec::new(),
    })
}

/// Tells a trigger how the test did in campaigns, if whatever found it never ran the test plainly. `plain` are
/// the attempts on the trigger's inputs under no conditions.
pub fn add_natural_record(trigger: &mut KnownTrigger, plain: &[Attempt]) {
    let is_alone_and_fresh = |attempt: &&Attempt| {
        attempt.source.kind == SourceKind::Campaign
            && attempt.setting.company == Company::Alone
            && attempt.setting.process == Process::Fresh
    };
    if trigger.natural.observed() == 0 {
        trigger.natural = Tally::of(plain.iter().filter(is_alone_and_fresh));
    }
}

/// The test alone as its own trigger, if a campaign has seen it fail so. `campaigns` come oldest first.
pub fn trigger_in_campaigns(campaigns: &[Campaign]) -> Option<KnownTrigger> {
    let alone = campaigns.iter().filter(|campaign| campaign.company == Company::Alone && campaign.inputs.held_still());
    let latest = alone.clone().rfind(|campaign| campaign.tally.fails > 0)?;
    let tally = alone.filter(|campaign| campaign.inputs == latest.inputs).map(|campaign| campaign.tally).sum();
    let inputs = latest.inputs.clone();
    Some(KnownTrigger { inputs, at: latest.started_at, tally, natural: tally, ..KnownTrigger::default() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::conditions::{HashSeed, TraceLines};
    use crate::model::{Outcome, TestId};

    /// A stored verification with a hash seed. Its JSON is the form in which the history keeps it.
    fn fixed(seed: u32, inputs: &str, at: Millis) -> Investigation {
        let record = serde_json::json!({"verification": {
            "at": at, "inputs": inputs, "trigger": {"hash_seed": seed}, "result": "fixed",
            "passes": 5, "fails": 0, "errors": 0,
        }});
        serde_json::from_value(record).unwrap()
    }

    fn diagnosed(seed: u32, at: Millis) -> Investigation {
        let proof = serde_json::json!({"trigger": {"hash_seed": seed}, "control": {}});
        serde_json::from_value(serde_json::json!({"diagnosis": {"at": at, "inputs": "broken", "proof": proof}}))
            .unwrap()
    }

    fn provoked(seed: u32, outcome: Outcome, inputs: &str, at: Millis) -> Attempt {
        let attempt = Attempt {
            conditions: Conditions::of(HashSeed(seed)),
            inputs: Some(Inputs::named(inputs)),
            ..Attempt::new(TestId::default(), outcome, at)
        };
        attempt.explained("wrong order".into(), None)
    }

    fn review(today: &str, investigations: Vec<Investigation>, provoked: &[Attempt]) -> Investigations {
        let mut review = Review::new(Inputs::named(today), &|fix| !fix.is_empty());
        for investigation in investigations {
            review.add(investigation);
        }
        review.conclude(provoked)
    }

    #[test]
    fn a_failure_under_a_trace_is_only_advice() {
        let traced = Attempt { conditions: Conditions::of(TraceLines), ..provoked(1, Outcome::Fail, "today", 10) };
        let investigations = review("today", Vec::new(), &[traced]);
        assert!(investigations.trigger.is_some() && !investigations.has_real_trigger());
    }

    #[test]
    fn a_fix_is_proven_only_for_the_inputs_that_were_verified() {
        let story = || vec![diagnosed(1, 10), fixed(1, "mended", 20), fixed(1, "mended again", 30)];
        assert_eq!(review("mended", story(), &[]).proven_fix().map(|fix| fix.at), Some(20));

        let reverted = review("broken", story(), &[]);
        assert!(reverted.proven_fix().is_none() && reverted.verification_is_stale);
    }

    #[test]
    fn a_fix_that_is_in_place_holds_on_other_inputs_until_a_verification_fails() {
        let verified = |result, fix, at| {
            let trigger = Conditions::of(HashSeed(1));
            let replay = Replay { at, inputs: Inputs::named("earlier"), trigger, result, fix, ..Replay::default() };
            Investigation::Verification(Box::new(replay))
        };
        let edit = Edit { path: "a.py".into(), lines: 2, digest: String::new(), occurrences: 1 };
        let mut story = vec![diagnosed(1, 10), verified(ReplayResult::Fixed, vec![edit], 20)];
        story.push(verified(ReplayResult::NotEnoughEvidence, Vec::new(), 30));
        assert!(review("today", story.clone(), &[]).proven_fix().is_some());

        story.push(verified(ReplayResult::StillFailing, Vec::new(), 40));
        assert!(review("today", story, &[]).proven_fix().is_none());
    }

    #[test]
    fn a_provoked_failure_is_pooled_only_with_its_own_inputs_and_conditions() {
        let attempts = [
            provoked(2, Outcome::Pass, "older", 1),
            provoked(3, Outcome::Pass, "broken", 2),
            provoked(2, Outcome::Pass, "broken", 3),
            provoked(2, Outcome::Fail, "broken", 4),
        ];
        let trigger = review("broken", Vec::new(), &attempts).trigger.unwrap();
        assert_eq!(trigger.conditions, Conditions::of(HashSeed(2)));
        assert_eq!(trigger.tally, Tally { passes: 1, fails: 1, errors: 0 });
    }

    #[test]
    fn fixing_one_trigger_leaves_the_other_to_be_verified() {
        let attempts = [provoked(2, Outcome::Fail, "broken", 15)];
        let seed = |known: &Investigations| known.trigger.as_ref().unwrap().conditions.get::<HashSeed>().unwrap().0;
        assert_eq!(seed(&review("broken", vec![diagnosed(1, 10)], &attempts)), 1);

        let half_done = review("mended", vec![diagnosed(1, 10), fixed(1, "mended", 20)], &attempts);
        assert_eq!(seed(&half_done), 2);
        assert!(half_done.proven_fix().is_none());

        let done = review("mended", vec![diagnosed(1, 10), fixed(1, "mended", 20), fixed(2, "mended", 30)], &attempts);
        assert!(done.proven_fix().is_some());
    }
}
