//! The state of a diagnosis, and the steps from which experiments are made.

pub use crate::model::diagnosis::ProvenCause;

use super::evidence::chance_of_so_many_failures;
use super::executor::{Executor, Pace, Profile};
use super::experiments::{DateFaking, Tracing};
use super::hints::Hints;
use super::leads::Sighting;
use super::record::Record;
use super::steering::Selection;
use crate::model::conditions::{Delays, HashSeed, RaceDetector, RandomSeed};
use crate::model::diagnosis::{Cause, Diagnosis, Progress, Proof, Provoked};
use crate::model::{Conditions, FailureKind, Outcome, Tally, TestId};
use crate::runner::LoadScope;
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

/// Conditions under which a failure was seen, not yet proven against their control.
pub struct Lead {
    pub trigger: Conditions,
    pub control: Conditions,
    /// How often the trigger seems to make the test fail.
    pub failure_rate: f64,
}

/// An attempt with seeds that were drawn at random. It is as good as a natural one, and it can be repeated.
pub struct SeededAttempt {
    pub seeds: Conditions,
    pub failed: bool,
    /// It failed in a fork, which counts as natural only once a fresh process has shown that a seed is to blame.
    pub is_uncounted: bool,
}

pub struct Diagnoser<'a> {
    pub executor: &'a mut dyn Executor,
    pub hints: &'a Hints,
    pub selection: &'a Selection,
    /// The causes that the user has asked for while it ran, the latest first.
    pub chosen: Vec<Cause>,
    pub diagnosis: Diagnosis,
    pub progress: Progress,
    pub record: Record,
    pub rng: fastrand::Rng,
    pub seeded_attempts: Vec<SeededAttempt>,
    /// How many of the seeded attempts that failed have been repeated.
    pub seeded_failures_followed: usize,
    /// The test has passed, under whichever conditions.
    pub has_ever_passed: bool,
    pub date_faking: DateFaking,
    pub tracing: Tracing,
    /// The first failure of each symptom that came unprovoked.
    pub(super) natural_failures: Vec<Observation>,
    pub(super) sightings: Vec<Sighting>,
    /// The failures that the search for a cause has itself brought about.
    pub(super) dismissed: Vec<(Cause, Symptom)>,
    pub(super) is_experiment_unfinished: bool,
    /// An experiment for another cause than the running one's has not yet had a turn.
    pub(super) are_others_waiting: bool,
    /// Why the latest attempt without a result had none.
    pub(super) latest_error: String,
    /// How many attempts without a result the running row had when it was taken up.
    pub(super) errors_before_row: u32,
    show: &'a mut dyn FnMut(&Diagnosis),
}

impl<'a> Diagnoser<'a> {
    pub fn new(
        executor: &'a mut dyn Executor,
        hints: &'a Hints,
        selection: &'a Selection,
        diagnosis: Diagnosis,
        show: &'a mut dyn FnMut(&Diagnosis),
    ) -> Self {
        let progress = Progress {
            began: diagnosis.at,
            last_reported_failure: hints.last_reported_failure(),
            ..diagnosis.progress.clone().unwrap_or_default()
        };
        Self {
            executor,
            hints,
            selection,
            chosen: Vec::new(),
            diagnosis,
            progress,
            record: Record::default(),
            rng: fastrand::Rng::with_seed(hints.seed),
            seeded_attempts: Vec::new(),
            seeded_failures_followed: 0,
            has_ever_passed: false,
            date_faking: DateFaking::Untried,
            tracing: Tracing::Untried,
            natural_failures: Vec::new(),
            sightings: Vec::new(),
            dismissed: Vec::new(),
            is_experiment_unfinished: false,
            are_others_waiting: false,
            latest_error: String::new(),
            errors_before_row: 0,
            show,
        }
    }

    pub fn looks_for(&self, cause: Cause) -> bool {
        self.selection.includes(cause) || self.chosen.contains(&cause)
    }

    /// Whether the user has agreed to all that these conditions would run.
    pub fn may_run(&self, conditions: &Conditions) -> bool {
        let has_chosen_more = !self.chosen.is_empty() && !self.selection.is_alone;
        !conditions.involve_other_tests() || self.selection.may_run_other_tests() || has_chosen_more
    }

    pub fn has_proven(&self, causes: &[Cause]) -> bool {
        self.diagnosis.causes.iter().any(|proven| causes.contains(&proven.cause))
    }

    pub(super) fn add_cause(&mut self, proven: ProvenCause) {
        self.diagnosis.causes.push(proven);
        self.show();
    }

    /// The other tests that can run in the test's process, in their usual order. The user is told how many.
    pub fn neighbours(&mut self, scope: LoadScope) -> Vec<TestId> {
        let mut tests = self.executor.neighbours(scope);
        let within = &self.selection.within;
        tests.retain(|test| within.is_empty() || within.iter().any(|path| path.covers(test)));
        self.diagnosis.other_tests = self.diagnosis.other_tests.max(Some(tests.len()));
        self.show();
        tests
    }

    /// What the attempts so far say of how these conditions do at this pace.
    pub fn tally_so_far(&self, conditions: &Conditions, pace: Pace) -> Tally {
        if self.is_fresh(pace) {
            self.record.in_fresh_processes(conditions)
        } else {
            self.record.in_any_process(conditions)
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

    /// Whether its failure under these conditions is one that it has had unprovoked, here or in its history.
    pub fn has_failed_so_unprovoked(&self, conditions: &Conditions) -> bool {
        let Some(failure) = self.record.failure(conditions) else { return false };
        // A symptom knows only the line, at which a wrong value and a timeout would look alike.
        let is_the_same = |natural: &Observation| {
            Some(&natural.symptom()) == self.record.symptom(conditions)
                && natural.attempt.failure.as_ref().is_some_and(|natural| natural.is_like(failure))
        };
        self.natural_failures.iter().any(is_the_same) || failure.is_among(&self.hints.natural_signatures)
    }

    /// How often the test fails unprovoked. It is never quite 0 or 1, since few attempts may stand behind it.
    pub fn natural_rate(&self) -> f64 {
        let natural = self.diagnosis.natural;
        (f64::from(natural.fails) + 0.2) / (f64::from(natural.observed()) + 0.4)
    }

    pub fn show(&mut self) {
        (self.show)(&self.diagnosis);
    }

    /// Makes one attempt under each set of conditions, and counts them in the row that is running.
    pub fn run(&mut self, conditions: &[Conditions], pace: Pace) -> Vec<Observation> {
        let observations = self.run_outside_table(conditions, pace);
        let is_out_of_time = self.is_out_of_time();
        if let Some(row) = self.running_row() {
            // An attempt that the end of the budget cut off is no error.
            let counted = observations.iter().filter(|seen| seen.outcome().observed() || !is_out_of_time);
            // Some lines run only now and then, so that is no error either while other plans do reach theirs.
            let has_results = row.trigger.observed() + tally_of(&observations).observed() > 0;
            for observation in counted.filter(|seen| !(seen.missed_its_pauses && has_results)) {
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
            self.note(conditions, observation);
            if conditions.has::<RaceDetector>() {
                overlook_all_but_races(observation);
            }
            if conditions.is_empty() && is_fresh {
                self.count_as_natural(observation);
            } else if observation.failed() && is_worth_listing(conditions) {
                self.list_provoked(conditions, observation);
            }
        }
        for observation in self.executor.take_unrequested() {
            self.note(&observation.attempt.conditions, &observation);
            if is_unprovoked(&observation.attempt.conditions) {
                self.count_as_natural(&observation);
            }
        }
        observations
    }

    /// Keeps what any attempt shows, whichever experiment made it.
    pub(super) fn note(&mut self, conditions: &Conditions, observation: &Observation) {
        let has_result = observation.outcome().observed();
        if has_result || !self.is_out_of_time() {
            self.record.add(conditions, observation);
        }
        if !has_result {
            self.latest_error = observation.attempt.message().to_owned();
        }
        if observation.failed() {
            self.note_failure(conditions, observation);
        }
        self.has_ever_passed |= observation.passed();
        if observation.reached_out {
            self.note_lack_of_network(conditions);
        }
    }

    /// A test without the network that it wants may leave out the very part that fails, or that pollutes.
    fn note_lack_of_network(&mut self, conditions: &Conditions) {
        if is_unprovoked(conditions) {
            self.progress.lacks_network = true;
            self.remark("It reaches for the network, and had a private one. --host-network lets it through.".into());
        } else if !conditions.other_tests().is_empty() && !self.progress.lacks_network {
            let why = "other tests reach for the network, and had a private one. --host-network lets them through";
            self.note_not_tried(Cause::Polluted, why);
        }
    }

    /// Counts an attempt that shows how the test does when nothing provokes it.
    pub fn count_as_natural(&mut self, observation: &Observation) {
        if observation.outcome().observed() || !self.is_out_of_time() {
            self.diagnosis.natural.count(observation.outcome(), 1);
        }
        self.note_natural_failure(observation);
        if observation.left_behind.len() > self.diagnosis.left_behind.len() {
            self.diagnosis.left_behind = observation.left_behind.iter().take(MOST_LEFT_BEHIND).cloned().collect();
        }
    }

    pub(super) fn note_natural_failure(&mut self, observation: &Observation) {
        if observation.failed() && !self.fails_so_by_itself(&observation.symptom()) {
            self.natural_failures.push(observation.clone());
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
    /// A trigger that has passed as often already is left out.
    pub fn screen(&mut self, triggers: &[Conditions], count: usize, pace: Pace) -> Option<Lead> {
        let mut triggers = triggers.to_vec();
        triggers.retain(|trigger| {
            let so_far = self.tally_so_far(trigger, pace);
            so_far.fails > 0 || (so_far.passes as usize) < count
        });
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
        while tally.fails > 0 && tally.runs() < most_runs && !self.is_out_of_time() {
            let failure_rate = tally.share_failed();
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
}

/// A seed that was drawn at random is as good as none.
pub fn is_unprovoked(conditions: &Conditions) -> bool {
    conditions.clone().without::<HashSeed>().without::<RandomSeed>().is_empty()
}

pub fn is_a_seed(cause: Cause) -> bool {
    matches!(cause, Cause::HashSeed | Cause::RandomSeed)
}

fn tally_of(observations: &[Observation]) -> Tally {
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

/// The race detector also slows the test down, so only a reported race proves one. Other failures stay leads.
fn overlook_all_but_races(observation: &mut Observation) {
    let attempt = &mut observation.attempt;
    if attempt.failure.take_if(|failure| failure.kind != FailureKind::DataRace).is_some() {
        attempt.outcome = Outcome::Pass;
    }
}

/// A search tries hundreds of seeds, long orders and broad plans, which would crowd out what says something.
fn is_worth_listing(conditions: &Conditions) -> bool {
    let is_seeded = conditions.has::<HashSeed>() || conditions.has::<RandomSeed>();
    let is_broad_plan = conditions.get::<Delays>().is_some_and(|delays| delays.0.len() > 1);
    !is_seeded && !is_broad_plan && conditions.other_tests().len() <= MOST_LISTED_TESTS_BEFORE
}
