//! What every experiment works with: making attempts, following a lead, and confirming it.

use super::evidence::{Contest, tail};
use super::{Found, Hints, Lab, Pace, Seen};
use crate::model::diagnosis::{Cause, Diagnosis, Experiment, ExperimentResult, Proof, Provoked, Trigger};
use crate::model::{Outcome, Tally};
use std::collections::HashMap;

const MOST_PROVOKED: usize = 50;
const MOST_FOLLOW_UPS: u32 = 8;

pub struct Inquest<'a> {
    pub lab: &'a mut dyn Lab,
    pub hints: &'a Hints,
    pub diagnosis: Diagnosis,
    pub rng: fastrand::Rng,
    /// Attempts as good as natural whose seeds are known, and whether each failed.
    pub seeded: Vec<(Trigger, bool)>,
    /// How many failures among those have been followed up.
    pub followed: usize,
    /// The first failure of each kind that came unprovoked.
    natural_failures: Vec<Seen>,
    /// A cause of another kind of failure than its history has, which stands unless a better one is found.
    runner_up: Found,
    confirmations: u32,
    last_error: String,
    show: &'a mut dyn FnMut(&Diagnosis),
}

/// A trigger that is worth confirming.
pub struct Lead {
    pub trigger: Trigger,
    pub control: Trigger,
    pub rate: f64,
}

impl<'a> Inquest<'a> {
    pub fn new(
        lab: &'a mut dyn Lab,
        hints: &'a Hints,
        diagnosis: Diagnosis,
        show: &'a mut dyn FnMut(&Diagnosis),
    ) -> Self {
        let (seeded, followed, natural_failures, runner_up, confirmations, last_error) = Default::default();
        Self {
            lab,
            hints,
            diagnosis,
            rng: fastrand::Rng::with_seed(hints.seed),
            seeded,
            followed,
            natural_failures,
            runner_up,
            confirmations,
            last_error,
            show,
        }
    }

    pub fn is_over(&self) -> bool {
        self.lab.spent() >= 1.0
    }

    pub fn has_only_failed(&self) -> bool {
        self.diagnosis.natural.passes == 0
    }

    /// Never quite 0 or 1, since few attempts may stand behind it.
    pub fn natural_rate(&self) -> f64 {
        (f64::from(self.diagnosis.natural.fails) + 0.2) / (f64::from(self.diagnosis.natural.observed()) + 0.4)
    }

    pub fn cannot(&mut self, cause: Cause, why: &str) -> Found {
        let words = format!("{cause}: {why}");
        if !self.diagnosis.not_tried.contains(&words) {
            self.diagnosis.not_tried.push(words);
        }
        None
    }

    /// Starts a row of the table, to which the attempts that follow are counted.
    pub fn begin(&mut self, cause: Cause, what: impl Into<String>) {
        self.end(ExperimentResult::Nothing);
        self.diagnosis.experiments.push(Experiment { cause, what: what.into(), ..Experiment::default() });
        (self.show)(&self.diagnosis);
    }

    pub fn end(&mut self, showing: ExperimentResult) {
        let (is_over, error) = (self.is_over(), self.last_error.clone());
        let Some(row) = self.diagnosis.experiments.last_mut().filter(|row| row.showing == ExperimentResult::Running)
        else {
            return;
        };
        row.showing = showing;
        if row.trigger.observed() == 0 {
            let (row, why) = (row.clone(), if is_over { "there was no time left" } else { &error });
            self.diagnosis.experiments.pop();
            if (row.trigger.errors > 0 || is_over) && row.cause != Cause::Unexplained {
                self.cannot(row.cause, &format!("{} gave no result: {why}", row.what));
            }
        }
    }

    /// Attempts that are counted to no row.
    fn attempt(&mut self, triggers: &[Trigger], pace: Pace) -> Vec<Seen> {
        let (mut seen, is_fresh) = (self.lab.run(triggers, pace), pace == Pace::Fresh || !self.lab.forks());
        for (trigger, seen) in triggers.iter().zip(&mut seen) {
            // The detector also slows the test down, and only its report shows a race.
            if trigger.race && seen.outcome.failed() && !seen.output.contains("DATA RACE") {
                seen.outcome = Outcome::Pass;
            }
            let is_seeded = trigger.hash_seed.is_some() || trigger.random_seed.is_some();
            if *trigger == Trigger::default() && is_fresh {
                self.count_as_natural(seen);
            } else if seen.outcome.failed() && trigger.after.len() <= 20 && !is_seeded {
                self.keep(trigger, seen);
            }
            if !seen.outcome.observed() {
                self.last_error.clone_from(&seen.message);
            }
        }
        seen
    }

    pub fn count_as_natural(&mut self, seen: &Seen) {
        self.diagnosis.natural.count(seen.outcome, u32::from(seen.outcome.observed() || !self.is_over()));
        if seen.outcome.failed() && self.natural_failures.iter().all(|it| it.kind != seen.kind) {
            self.natural_failures.push(seen.clone());
        }
        if seen.left_behind.len() > self.diagnosis.left_behind.len() {
            self.diagnosis.left_behind = seen.left_behind.iter().take(20).cloned().collect();
        }
    }

    fn keep(&mut self, trigger: &Trigger, seen: &Seen) {
        let provoked = &mut self.diagnosis.provoked;
        match provoked.iter_mut().find(|it| (&it.conditions, &it.signature) == (trigger, &seen.signature)) {
            Some(known) => known.count += 1,
            None => provoked.push(Provoked {
                conditions: trigger.clone(),
                count: 1,
                signature: seen.signature.clone(),
                message: seen.message.clone(),
            }),
        }
        provoked.drain(..provoked.len().saturating_sub(MOST_PROVOKED));
    }

    pub fn run(&mut self, triggers: &[Trigger], pace: Pace) -> Vec<Seen> {
        let (seen, is_over) = (self.attempt(triggers, pace), self.is_over());
        if let Some(row) = self.diagnosis.experiments.last_mut() {
            seen.iter().filter(|it| it.outcome.observed() || !is_over).for_each(|it| row.trigger.count(it.outcome, 1));
        }
        (self.show)(&self.diagnosis);
        seen
    }

    pub fn tally(&mut self, trigger: &Trigger, count: usize, pace: Pace) -> Tally {
        let mut tally = Tally::default();
        self.run(&vec![trigger.clone(); count], pace).iter().for_each(|seen| tally.count(seen.outcome, 1));
        tally
    }

    /// Tries each trigger `count` times, and gives the first that fails more than the test does by itself.
    pub fn screen(&mut self, triggers: &[Trigger], count: usize, pace: Pace) -> Option<Lead> {
        for triggers in triggers.chunks(4) {
            let batch: Vec<Trigger> = triggers.iter().flat_map(|it| vec![it.clone(); count]).collect();
            let seen = self.run(&batch, pace);
            for (trigger, seen) in triggers.iter().zip(seen.chunks(count)) {
                let mut tally = Tally::default();
                seen.iter().for_each(|it| tally.count(it.outcome, 1));
                let most = tally.runs() + MOST_FOLLOW_UPS;
                while f64::from(tally.fails) > f64::from(tally.observed()) * self.natural_rate() && tally.runs() < most
                {
                    if tail(tally.fails, tally.observed(), self.natural_rate()) < 0.03 {
                        let rate = f64::from(tally.fails) / f64::from(tally.observed());
                        return Some(Lead { trigger: trigger.clone(), control: Trigger::default(), rate });
                    }
                    tally = tally + self.tally(trigger, 2, pace);
                }
            }
        }
        None
    }

    /// The one way to a cause. Attempts that led here do not count, and the two sides take turns at random.
    pub fn confirm(&mut self, cause: Cause, lead: Lead, pace: Pace) -> Found {
        self.end(ExperimentResult::Lead);
        self.begin(cause, format!("{} against {}", lead.trigger, lead.control));
        self.confirmations += 1;
        let (mut contest, began) = (Contest::new(self.confirmations, lead.rate), self.lab.spent());
        let (mut kinds, is_seed) =
            (HashMap::<String, (u32, Seen)>::new(), matches!(cause, Cause::HashSeed | Cause::RandomSeed));
        let is_sure = |contest: &Contest| contest.trigger.passes == 0 && contest.control.fails == 0;
        while !contest.is_won() {
            let is_slow = self.lab.spent() - began > 0.3 && !contest.is_promising();
            if contest.is_hopeless() || is_slow || self.is_over() || (is_seed && !is_sure(&contest)) {
                return None;
            }
            let (mut pair, first) = ([lead.trigger.clone(), lead.control.clone()], self.rng.usize(..2));
            pair.swap(0, first);
            let seen = self.attempt(&pair, pace);
            let (with_trigger, with_control) = (&seen[first], &seen[1 - first]);
            contest.add(with_trigger.outcome, with_control.outcome);
            if with_trigger.outcome.failed() {
                kinds.entry(with_trigger.kind.clone()).or_insert_with(|| (0, with_trigger.clone())).0 += 1;
                if is_seed {
                    self.keep(&lead.trigger, with_trigger);
                }
            }
            let row = self.diagnosis.experiments.last_mut()?;
            (row.trigger, row.control) = (contest.trigger, Some(contest.control));
            (self.show)(&self.diagnosis);
        }
        let (count, Seen { signature, kind, message, output, failed_first, .. }) =
            kinds.into_values().max_by_key(|(count, _)| *count)?;
        if 3 * count < 2 * contest.trigger.fails || (is_seed && !is_sure(&contest)) {
            self.diagnosis.notes.push(format!(
                "It fails more often {}, but not in one way, so that is not named as the cause.",
                lead.trigger
            ));
            return None;
        }
        if pace == Pace::Quick && self.lab.forks() && !self.holds_when_fresh(&lead, contest.trigger) {
            self.lab.stop_forking();
            return None;
        }
        let is_another_failure =
            !self.natural_failures.is_empty() && self.natural_failures.iter().all(|it| it.kind != kind);
        if is_another_failure && !is_seed && !lead.trigger.race {
            self.diagnosis.notes.push(format!(
                "It also fails {} ({cause}), but in another way than it does by itself: {message}",
                lead.trigger
            ));
            return None;
        }
        self.end(ExperimentResult::Confirmed);
        let Lead { trigger, control, .. } = lead;
        let is_known = is_seed
            || trigger.race
            || !self.natural_failures.is_empty()
            || self.hints.signatures.is_empty()
            || self.hints.signatures.contains(&signature);
        let found = Some((
            cause,
            Proof {
                trigger,
                with_trigger: contest.trigger,
                control: Some(control),
                with_control: contest.control,
                signature,
                message,
                output,
                failed_first,
            },
        ));
        if is_known {
            return found;
        }
        self.runner_up = self.runner_up.take().or(found);
        None
    }

    /// A fork must not be the cause, and the reproducer will not fork.
    fn holds_when_fresh(&mut self, lead: &Lead, forked: Tally) -> bool {
        (0..4 * forked.observed() / forked.fails.max(1)).any(|_| {
            let seen = self.attempt(&[lead.trigger.clone(), lead.control.clone()], Pace::Fresh);
            seen[0].outcome.failed() && seen[1].outcome == Outcome::Pass
        })
    }

    pub fn conclude(mut self, found: Found) -> Diagnosis {
        self.end(ExperimentResult::Nothing);
        let is_second_best = found.is_none() && self.runner_up.is_some();
        self.diagnosis.notes.extend(
            is_second_best
                .then(|| "The failures in its history read differently, so they may have another cause.".into()),
        );
        let found = found.or(self.runner_up.take());
        let (natural, cut_short) = (self.diagnosis.natural, found.is_none() && self.is_over());
        let unprovoked = self.natural_failures.into_iter().next().map(|Seen { signature, message, output, .. }| {
            let cause = if natural.passes == 0 { Cause::AlwaysFails } else { Cause::Unexplained };
            (cause, Proof { with_trigger: natural, signature, message, output, ..Proof::default() })
        });
        let (cause, proof) = found.or(unprovoked).unzip();
        let culprits = match (cause, &proof) {
            (Some(Cause::Polluted), Some(proof)) => proof.trigger.after.clone(),
            (Some(Cause::NeedsSetup), Some(Proof { control: Some(control), .. })) => control.after.clone(),
            _ => Vec::new(),
        };
        self.diagnosis.notes.extend((natural.observed() == 0).then_some(self.last_error));
        Diagnosis { cause: cause.unwrap_or_default(), culprits, proof, cut_short, ..self.diagnosis }
    }
}
