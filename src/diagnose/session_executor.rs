//! Runs the attempts of a diagnosis or a replay in a session, and stores each as an experiment.

use super::executor::{Executor, Pace, Profile};
use super::steering::{Steer, Steering};
use crate::model::conditions::{Condition, Copies, Delays, HashSeed, Load, RaceDetector, TraceLines};
use crate::model::time::now;
use crate::model::{Attempt, Conditions, Outcome, TestId, encoding};
use crate::runner::{LoadScope, Unsupported};
use crate::sandbox::{Ending, Exit};
use crate::session::{Observation, OutputQuota, ParentPlan, Request, Session, Start};
use crate::store::{InvestigationId, Store};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

/// A fresh attempt that takes less than this is cheap enough to make by the hundred.
const CHEAP: Duration = Duration::from_millis(60);
/// Once the test has passed, it is taken to hang after this long plus a multiple of its usual time. A hang is worth
/// seeing, but not for the whole budget.
const HANG_AFTER: Duration = Duration::from_secs(10);
const USUAL_TIMES_BEFORE_A_HANG: u32 = 20;
/// Once a delay or a trace has made the test hang for that long, the further hangs of the search are cut off sooner.
const HANG_AGAIN_AFTER: Duration = Duration::from_secs(1);
const USUAL_TIMES_BEFORE_A_HANG_AGAIN: u32 = 4;

/// A build that only some conditions need, and that is made when the first of them comes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ExtraBuild {
    RaceDetector,
    Delays,
}

impl ExtraBuild {
    fn needed_for(conditions: &Conditions) -> Option<Self> {
        if conditions.has::<RaceDetector>() {
            return Some(Self::RaceDetector);
        }
        conditions.watch_lines().then_some(Self::Delays)
    }
}

pub struct SessionExecutor<'a, 'checkout> {
    session: &'a mut Session<'checkout>,
    store: &'a Store,
    investigation: InvestigationId,
    /// Gives the tests that the source shows, for a runner that lists none itself.
    tests_in_source: &'a dyn Fn() -> Vec<TestId>,
    steering: &'a Steering,
    /// The deadline of an attempt that has no reason to be slow.
    usual_timeout: Duration,
    quickest_fresh_attempt: Option<Duration>,
    draws_random_values: bool,
    /// The warm processes. Their hash seed is one with which the test has passed.
    parents: ParentPlan,
    /// The error says why one has failed.
    extra_builds: HashMap<ExtraBuild, Result<(), String>>,
    has_hung_under_delays: bool,
    outputs: OutputQuota,
    unrequested: Vec<Observation>,
    /// What stopped the attempts, if it was an error such as a full disk.
    error: Option<anyhow::Error>,
}

impl<'a, 'checkout> SessionExecutor<'a, 'checkout> {
    /// The session must have been built. The budget starts now.
    pub fn new(
        session: &'a mut Session<'checkout>,
        store: &'a Store,
        investigation: InvestigationId,
        tests_in_source: &'a dyn Fn() -> Vec<TestId>,
        steering: &'a Steering,
    ) -> Self {
        session.set_budget(steering.budget());
        Self {
            usual_timeout: session.target().timeout,
            session,
            store,
            investigation,
            tests_in_source,
            steering,
            quickest_fresh_attempt: None,
            draws_random_values: false,
            parents: ParentPlan { scope: Some(LoadScope::File), ..ParentPlan::default() },
            extra_builds: HashMap::new(),
            has_hung_under_delays: false,
            outputs: OutputQuota::default(),
            unrequested: Vec::new(),
            error: None,
        }
    }

    /// Fails if an error cut the attempts short.
    pub fn finish(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }

    fn request(&self, conditions: &Conditions, pace: Pace) -> Request {
        let has_other_tests = !conditions.other_tests().is_empty();
        Request {
            conditions: conditions.clone(),
            start: match pace {
                Pace::Fresh => Start::Fresh,
                Pace::Quick => Start::Forked(self.parents),
                Pace::Plain => Start::Plain,
            },
            // Checking a failure after half a suite would be slow, and a lead is checked before it is a cause.
            is_search: (has_other_tests || conditions.watch_lines()) && pace == Pace::Quick,
            ..Request::new(self.timeout_at(conditions, pace))
        }
    }

    /// A plain attempt has the whole time, so that a slow attempt is never proved to be a hang.
    fn timeout_at(&self, conditions: &Conditions, pace: Pace) -> Duration {
        let usual = self.timeout(conditions);
        // A trace that is cut off still has its lines, and tracing alone often loses a close race.
        if conditions.has::<TraceLines>() && pace == Pace::Quick {
            return whole_seconds(usual / 2);
        }
        let delays = conditions.get::<Delays>().filter(|_| self.has_hung_under_delays && pace != Pace::Plain);
        let (Some(delays), Some(quickest)) = (delays, self.quickest_fresh_attempt) else { return usual };
        let pauses = Duration::from_millis(delays.total_ms().into());
        usual.min(whole_seconds(HANG_AGAIN_AFTER + USUAL_TIMES_BEFORE_A_HANG_AGAIN * quickest + pauses))
    }

    /// Makes a build unless that has been tried. The error says why it has failed.
    fn make(&mut self, build: ExtraBuild) -> Result<(), String> {
        if let Some(result) = self.extra_builds.get(&build) {
            return result.clone();
        }
        let result = match build {
            ExtraBuild::RaceDetector => self.session.build_with_race_detector(),
            ExtraBuild::Delays => self.session.build_for_delays(),
        };
        let result = result.map_err(|error| format!("{error:#}"));
        // One that was cut off may succeed when there is more time.
        if result.is_ok() || !self.is_out_of_time() {
            self.extra_builds.insert(build, result.clone());
        }
        result
    }

    fn execute_and_store(&mut self, requests: &[Request]) -> Result<Vec<Observation>> {
        let inputs = self.session.inputs();
        self.session.execute(requests, &mut |observation| {
            if observation.request.is_none() {
                self.unrequested.push(observation.clone());
            }
            let mut attempt = Attempt { inputs: Some(inputs.clone()), ..observation.attempt.clone() };
            self.outputs.trim(&mut attempt);
            self.store.add_experiment(self.investigation, &attempt)
        })
    }

    fn learn_from(&mut self, observation: &Observation, pace: Pace) {
        self.draws_random_values |= observation.drew_random_values;
        let is_watched = observation.attempt.conditions.watch_lines();
        self.has_hung_under_delays |= is_watched && observation.outcome() == Outcome::Timeout;
        if pace != Pace::Fresh || !observation.outcome().observed() {
            return;
        }
        let attempt = &observation.attempt;
        let duration = Duration::from_secs_f64(attempt.duration_ms / 1000.0);
        self.quickest_fresh_attempt =
            Some(self.quickest_fresh_attempt.map_or(duration, |quickest| quickest.min(duration)));
        if observation.passed() {
            self.parents.hash_seed = self.parents.hash_seed.or(attempt.conditions.get::<HashSeed>().copied());
            let hang_after = whole_seconds(HANG_AFTER + USUAL_TIMES_BEFORE_A_HANG * duration);
            self.usual_timeout = self.usual_timeout.min(hang_after);
        }
    }

    /// The answers to `count` attempts that could not be made.
    fn no_results(&self, count: usize, reason: String) -> Vec<Observation> {
        let attempt = Attempt::new(self.session.target().test.clone(), Outcome::Unknown, now());
        vec![Observation::new(Attempt { reason: Some(reason), ..attempt }); count]
    }
}

/// Rounds a deadline up, since the message of a hang shows it.
fn whole_seconds(deadline: Duration) -> Duration {
    Duration::from_secs(deadline.as_secs_f64().ceil() as u64)
}

impl Executor for SessionExecutor<'_, '_> {
    fn profile(&self) -> Profile {
        let runner = self.session.runner();
        Profile {
            order_freedom: self.session.order_freedom(),
            keeps_shuffle: runner.ordering().is_some_and(|orders| orders.keeps_shuffle()),
            can_run_between_others: self.session.has_launcher(),
            has_random_hash_seed: runner.has_random_hash_seed() && self.session.supports(&HashSeed(1).into()).is_ok(),
            forks: self.session.may_fork(),
            is_cheap: self.quickest_fresh_attempt.is_some_and(|duration| duration < CHEAP),
            draws_random_values: self.draws_random_values,
        }
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        self.session.supports(condition)
    }

    fn execute(&mut self, conditions: &[Conditions], pace: Pace) -> Vec<Observation> {
        if let Err(reason) = conditions.iter().filter_map(ExtraBuild::needed_for).try_for_each(|build| self.make(build))
        {
            return self.no_results(conditions.len(), reason);
        }
        let requests: Vec<Request> = conditions.iter().map(|conditions| self.request(conditions, pace)).collect();
        let observations = self.execute_and_store(&requests).unwrap_or_else(|error| {
            let answers = self.no_results(requests.len(), format!("{error:#}"));
            self.error.get_or_insert(error);
            answers
        });
        for observation in &observations {
            self.learn_from(observation, pace);
        }
        observations
    }

    fn timeout(&self, conditions: &Conditions) -> Duration {
        // Other tests may be slow, and load or copies make everything so. Neither is a hang.
        let may_be_slow =
            !conditions.other_tests().is_empty() || conditions.has::<Load>() || conditions.has::<Copies>();
        let pauses = Duration::from_millis(conditions.get::<Delays>().map_or(0, Delays::total_ms).into());
        let whole = self.session.target().timeout;
        if may_be_slow { whole } else { whole.min(whole_seconds(self.usual_timeout + pauses)) }
    }

    fn take_unrequested(&mut self) -> Vec<Observation> {
        std::mem::take(&mut self.unrequested)
    }

    fn neighbours(&mut self, scope: LoadScope) -> Vec<TestId> {
        self.parents.scope = self.parents.scope.max(Some(scope));
        let mut tests =
            self.session.list_tests(self.parents).unwrap_or_else(|| match self.session.runner().ordering() {
                Some(orders) => orders.neighbours(&(self.tests_in_source)()),
                None => Vec::new(),
            });
        let own_test = &self.session.target().test;
        let mut seen = HashSet::new();
        tests.retain(|test| {
            let is_in_scope = scope == LoadScope::Suite || test.path() == own_test.path();
            let is_unloaded_file = test.is_only_a_path();
            is_in_scope && !is_unloaded_file && !test.overlaps(own_test) && seen.insert(test.clone())
        });
        tests
    }

    fn source(&self, file: &str) -> Option<String> {
        let bytes = std::fs::read(self.session.target().root.join(file)).ok()?;
        Some(encoding::decode(&bytes).into_owned())
    }

    fn stop_forking(&mut self) {
        self.session.stop_forking();
    }

    fn runner_command(&self, conditions: &Conditions) -> Option<Vec<String>> {
        self.session.runner_command(conditions)
    }

    fn output_if_it_fails(&mut self, command: &[String]) -> Option<String> {
        if self.is_out_of_time() {
            return None;
        }
        let result = self.session.run_plain_command(command).ok()?;
        matches!(result.ending, Ending::Exited(Exit::Code(1..))).then_some(result.output)
    }

    fn take_steer(&mut self) -> Option<Steer> {
        self.steering.take_wish(|| {
            if let Err(error) = self.session.resume() {
                self.error.get_or_insert(error);
            }
        })
    }

    fn set_ceiling(&mut self, share: Option<f64>) {
        if let Some(share) = share {
            self.session.budget().set_ceiling(share);
        } else if let Err(error) = self.session.lift_ceiling() {
            self.error.get_or_insert(error);
        }
    }

    fn budget_spent(&self) -> f64 {
        if self.error.is_some() || self.session.is_stopped() {
            return 1.0;
        }
        self.session.budget().share_spent()
    }
}
