//! The state of a diagnosis, and the steps from which experiments are made.

use super::evidence::chance_of_so_many_failures;
use super::executor::{Executor, Pace, Profile};
use crate::model::conditions::{HashSeed, RaceDetector, RandomSeed};
use crate::model::diagnosis::{Cause, Diagnosis, Experiment, ExperimentResult, Proof, Provoked};
use crate::model::{Conditions, FailureKind, Millis, Outcome, Tally, TestId};
use crate::session::{Observation, Symptom};

/// The most kinds of provoked failure that a diagnosis lists.
const MOST_PROVOKED: usize = 50;
/// A failure after more tests than this is a step of a search, and not worth listing.
const MOST_LISTED_TESTS_BEFORE: usize = 20;
const MOST_LEFT_BEHIND: usize = 20;
/// The further attempts that a trigger gets while it seems to fail more often than the test does by itself.
const MOST_FOLLOW_UPS: u32 = 8;
/// Failures that are less likely than this by chance alone make a lead.
const LEAD_SIGNIFICANCE: f64 = 0.03;
const TRIGGERS_PER_BATCH: usize = 4;

/// What is known of the test beforehand.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// The causes that its findings and its history point to.
    pub suspects: Vec<Cause>,
    /// The tests that ran before it in a report in which it failed.
    pub failing_order: Vec<TestId>,
    /// The signatures of the failures in its history.
    pub signatures: Vec<String>,
    pub now: Millis,
    /// The offset of the test's time zone, in seconds east of UTC.
    pub zone_offset: i64,
    /// Seeds every random choice of the diagnosis.
    pub seed: u64,
}

/// Conditions under which a failure was seen, not yet proven against their control.
pub struct Lead {
    pub trigger: Conditions,
    pub control: Conditions,
    /// How often the trigger seems to make the test fail.
    pub failure_rate: f64,
}

pub struct ProvenCause {
    pub cause: Cause,
    pub proof: Proof,
}

/// An attempt with seeds that were drawn at random. It is as good as a natural one, and it can be repeated.
pub struct SeededAttempt {
    pub seeds: Conditions,
    pub failed: bool,
}

pub struct Diagnoser<'a> {
    pub executor: &'a mut dyn Executor,
    pub hints: &'a Hints,
    pub diagnosis: Diagnosis,
    pub rng: fastrand::Rng,
    pub seeded_attempts: Vec<SeededAttempt>,
    /// How many of the seeded attempts that failed have been repeated.
    pub seeded_failures_followed: usize,
    /// How many leads have been held against their controls.
    pub confirmations: u32,
    /// A proven cause of a failure that the test's history does not have. It stands if no better one is found.
    pub second_best: Option<ProvenCause>,
    /// The test has passed, under whichever conditions.
    pub has_ever_passed: bool,
    /// The first failure of each symptom that came unprovoked.
    natural_failures: Vec<Observation>,
    /// Why the latest attempt without a result had none.
    latest_error: String,
    show: &'a mut dyn FnMut(&Diagnosis),
}

impl<'a> Diagnoser<'a> {
    pub fn new(
        executor: &'a mut dyn Executor,
        hints: &'a Hints,
        diagnosis: Diagnosis,
        show: &'a mut dyn FnMut(&Diagnosis),
    ) -> Self {
        Self {
            executor,
            hints,
            diagnosis,
            rng: fastrand::Rng::with_seed(hints.seed),
            seeded_attempts: Vec::new(),
            seeded_failures_followed: 0,
            confirmations: 0,
            second_best: None,
            has_ever_passed: false,
            natural_failures: Vec::new(),
            latest_error: String::new(),
            show,
        }
    }

    pub fn profile(&self) -> Profile {
        self.executor.profile()
    }

    pub fn is_out_of_time(&self) -> bool {
        self.executor.is_out_of_time()
    }

    /// The share of the budget that will be spent once a further `share` of it has gone.
    pub fn deadline_after(&self, share: f64) -> f64 {
        (self.executor.budget_spent() + share).min(1.0)
    }

    pub fn is_past(&self, deadline: f64) -> bool {
        self.executor.budget_spent() >= deadline
    }

    /// Whether attempts at this pace are new processes.
    pub fn is_fresh(&self, pace: Pace) -> bool {
        pace != Pace::Quick || !self.profile().forks
    }

    pub fn has_passed_by_itself(&self) -> bool {
        self.diagnosis.natural.passes > 0
    }

    pub fn has_failed_by_itself(&self) -> bool {
        !self.natural_failures.is_empty()
    }

    pub fn fails_so_by_itself(&self, symptom: &Symptom) -> bool {
        self.natural_failures.iter().any(|failure| failure.symptom() == *symptom)
    }

    /// How often the test fails unprovoked. It is never quite 0 or 1, since few attempts may stand behind it.
    pub fn natural_rate(&self) -> f64 {
        let natural = self.diagnosis.natural;
        (f64::from(natural.fails) + 0.2) / (f64::from(natural.observed()) + 0.4)
    }

    pub fn show(&mut self) {
        (self.show)(&self.diagnosis);
    }

    /// Records that a cause could not be looked into, so that "nothing found" does not seem to cover it.
    pub fn note_not_tried(&mut self, cause: Cause, why: &str) {
        let entry = format!("{cause}: {why}");
        if !self.diagnosis.not_tried.contains(&entry) {
            self.diagnosis.not_tried.push(entry);
        }
    }

    /// Starts a row in the table of experiments. The attempts that follow are counted in it.
    pub fn begin_row(&mut self, cause: Cause, what: impl Into<String>) {
        self.end_row(ExperimentResult::Nothing);
        self.diagnosis.experiments.push(Experiment { cause, what: what.into(), ..Experiment::default() });
        self.show();
    }

    /// Ends the row that is running. A row without any result moves to the list of what was not tried.
    pub fn end_row(&mut self, result: ExperimentResult) {
        let Some(mut row) = self.diagnosis.experiments.pop_if(|row| row.result == ExperimentResult::Running) else {
            return;
        };
        if row.trigger.observed() > 0 {
            row.result = result;
            self.diagnosis.experiments.push(row);
            return;
        }
        if row.cause == Cause::Unexplained {
            return;
        }
        if self.is_out_of_time() {
            self.note_not_tried(row.cause, &format!("{} gave no result: there was no time left", row.what));
        } else if row.trigger.errors > 0 {
            self.note_not_tried(row.cause, &format!("{} gave no result: {}", row.what, self.latest_error));
        }
    }

    /// Makes one attempt under each set of conditions, and counts them in the row that is running.
    pub fn run(&mut self, conditions: &[Conditions], pace: Pace) -> Vec<Observation> {
        let observations = self.run_outside_table(conditions, pace);
        let is_out_of_time = self.is_out_of_time();
        if let Some(row) = self.diagnosis.experiments.last_mut() {
            // An attempt that the end of the budget cut off is no error.
            let counted = observations.iter().filter(|seen| seen.outcome().observed() || !is_out_of_time);
            for observation in counted {
                row.trigger.count(observation.outcome(), 1);
            }
        }
        self.show();
        observations
    }

    /// Makes `count` attempts under the same conditions.
    pub fn repeat(&mut self, conditions: &Conditions, count: usize, pace: Pace) -> Tally {
        tally_of(&self.run(&vec![conditions.clone(); count], pace))
    }

    /// Makes attempts that are counted in no row.
    pub fn run_outside_table(&mut self, conditions: &[Conditions], pace: Pace) -> Vec<Observation> {
        let mut observations = self.executor.execute(conditions, pace);
        let is_fresh = self.is_fresh(pace);
        for (conditions, observation) in conditions.iter().zip(&mut observations) {
            if conditions.has::<RaceDetector>() {
                overlook_all_but_races(observation);
            }
            self.has_ever_passed |= observation.passed();
            if conditions.is_empty() && is_fresh {
                self.count_as_natural(observation);
            } else if observation.failed() && is_worth_listing(conditions) {
                self.list_provoked(conditions, observation);
            }
            if !observation.outcome().observed() {
                self.latest_error = observation.attempt.message().to_owned();
            }
        }
        for observation in self.executor.take_unrequested() {
            let unseeded = observation.attempt.conditions.clone().without::<HashSeed>().without::<RandomSeed>();
            if unseeded.is_empty() {
                self.count_as_natural(&observation);
            }
        }
        observations
    }

    /// Counts an attempt that shows how the test does when nothing provokes it.
    pub fn count_as_natural(&mut self, observation: &Observation) {
        if observation.outcome().observed() || !self.is_out_of_time() {
            self.diagnosis.natural.count(observation.outcome(), 1);
        }
        if observation.failed() && !self.fails_so_by_itself(&observation.symptom()) {
            self.natural_failures.push(observation.clone());
        }
        if observation.left_behind.len() > self.diagnosis.left_behind.len() {
            self.diagnosis.left_behind = observation.left_behind.iter().take(MOST_LEFT_BEHIND).cloned().collect();
        }
    }

    /// Adds a failure to the diagnosis's list of those that were provoked.
    pub fn list_provoked(&mut self, conditions: &Conditions, observation: &Observation) {
        let Some(failure) = &observation.attempt.failure else { return };
        let listed = &mut self.diagnosis.provoked;
        let is_same = |known: &&mut Provoked| known.conditions == *conditions && known.signature == failure.signature;
        if let Some(known) = listed.iter_mut().find(is_same) {
            known.count += 1;
            return;
        }
        if listed.len() == MOST_PROVOKED {
            listed.remove(0);
        }
        listed.push(Provoked {
            conditions: conditions.clone(),
            count: 1,
            signature: failure.signature.clone(),
            message: failure.message.clone(),
        });
    }

    /// Tries each trigger `count` times, and gives the first that fails more often than the test does by itself.
    pub fn screen(&mut self, triggers: &[Conditions], count: usize, pace: Pace) -> Option<Lead> {
        for triggers in triggers.chunks(TRIGGERS_PER_BATCH) {
            let batch: Vec<Conditions> = triggers.iter().flat_map(|trigger| vec![trigger.clone(); count]).collect();
            let observations = self.run(&batch, pace);
            for (trigger, observations) in triggers.iter().zip(observations.chunks(count)) {
                if let Some(lead) = self.follow_up(trigger, tally_of(observations), pace) {
                    return Some(lead);
                }
            }
        }
        None
    }

    /// Repeats a trigger for as long as it seems to fail more often than the test does by itself.
    fn follow_up(&mut self, trigger: &Conditions, mut tally: Tally, pace: Pace) -> Option<Lead> {
        let most_runs = tally.runs() + MOST_FOLLOW_UPS;
        while tally.fails > 0 && tally.runs() < most_runs {
            let failure_rate = f64::from(tally.fails) / f64::from(tally.observed());
            if failure_rate <= self.natural_rate() {
                break;
            }
            if chance_of_so_many_failures(tally, self.natural_rate()) < LEAD_SIGNIFICANCE {
                return Some(Lead { trigger: trigger.clone(), control: Conditions::none(), failure_rate });
            }
            tally = tally + self.repeat(trigger, 2, pace);
        }
        None
    }

    /// Completes the diagnosis with the cause that was proven, or else with how the test did by itself.
    pub fn conclude(mut self, proven: Option<ProvenCause>) -> Diagnosis {
        self.end_row(ExperimentResult::Nothing);
        if proven.is_none() && self.second_best.is_some() {
            let note = "The failures in its history read differently, so they may have another cause.";
            self.diagnosis.notes.push(note.into());
        }
        let proven = proven.or(self.second_best.take());
        self.diagnosis.cut_short = proven.is_none() && self.is_out_of_time();
        if let Some(ProvenCause { cause, proof }) = proven.or_else(|| self.unprovoked_failure()) {
            self.diagnosis.cause = cause;
            self.diagnosis.culprits = culprits(cause, &proof).to_vec();
            self.diagnosis.proof = Some(proof);
        }
        if self.diagnosis.natural.observed() == 0 {
            self.diagnosis.notes.push(self.latest_error);
        }
        self.diagnosis
    }

    /// What can be said of a test that failed by itself, when no experiment explains why.
    fn unprovoked_failure(&self) -> Option<ProvenCause> {
        let failure = self.natural_failures.first()?;
        let cause = if self.has_passed_by_itself() { Cause::Unexplained } else { Cause::AlwaysFails };
        Some(ProvenCause { cause, proof: Proof { with_trigger: self.diagnosis.natural, ..proof_showing(failure) } })
    }
}

pub fn tally_of(observations: &[Observation]) -> Tally {
    let mut tally = Tally::default();
    for observation in observations {
        tally.count(observation.outcome(), 1);
    }
    tally
}

/// A proof that has this failure as its example, and no conditions or counts yet.
pub fn proof_showing(observation: &Observation) -> Proof {
    let attempt = &observation.attempt;
    Proof {
        signature: attempt.failure.as_ref().map(|failure| failure.signature.clone()).unwrap_or_default(),
        message: attempt.message().to_owned(),
        output: attempt.output.clone(),
        failed_first: observation.failed_before.clone(),
        ..Proof::default()
    }
}

/// The race detector also slows the test down, so a failure under it only counts if it is a reported race.
fn overlook_all_but_races(observation: &mut Observation) {
    let attempt = &mut observation.attempt;
    if attempt.failure.take_if(|failure| failure.kind != FailureKind::DataRace).is_some() {
        attempt.outcome = Outcome::Pass;
    }
}

/// A search tries hundreds of seeds and long orders, which would crowd out the failures that say something.
fn is_worth_listing(conditions: &Conditions) -> bool {
    let is_seeded = conditions.has::<HashSeed>() || conditions.has::<RandomSeed>();
    !is_seeded && conditions.tests_before().len() <= MOST_LISTED_TESTS_BEFORE
}

fn culprits(cause: Cause, proof: &Proof) -> &[TestId] {
    match (cause, &proof.control) {
        (Cause::Polluted, _) => proof.trigger.tests_before(),
        (Cause::NeedsSetup, Some(control)) => control.tests_before(),
        _ => &[],
    }
}
