//! Makes a blame's attempts, through a session for each revision that it visits.

use super::range::Range;
use super::trigger;
use crate::app::{App, Proposal};
use crate::blame::{Obstacle, Past, Trials};
use crate::checkout::Checkout;
use crate::diagnose::{Executor, Pace, SessionExecutor, Steering, with_new_seeds};
use crate::model::{Attempt, Conditions, Outcome, TestId, text};
use crate::runner::NO_RESULT;
use crate::sandbox::Cancel;
use crate::session::{Budget, NetworkRule, Session};
use crate::store::{InvestigationId, Store};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// So many passes without the trigger show that a revision's failures are due to it.
const CONTROL_ATTEMPTS: usize = 5;

/// What all the sessions of one blame share.
pub struct Stage<'a> {
    pub app: &'a App,
    pub proposal: &'a Proposal,
    pub store: &'a Store,
    pub id: InvestigationId,
    pub cancel: &'a Cancel,
    pub began: Instant,
    pub budget: Duration,
}

/// What a session has shown, besides the results.
pub struct Visit {
    pub notes: Vec<String>,
    attempts: usize,
    time_in_attempts: Duration,
    time_to_build: Duration,
}

impl Stage<'_> {
    fn time_left(&self) -> Duration {
        self.budget.saturating_sub(self.began.elapsed())
    }

    pub fn is_over(&self) -> bool {
        self.time_left().is_zero() || self.cancel.is_cancelled()
    }

    /// Builds the test in a checkout, and has `work` make attempts at it. The `trigger` is as it applies to the code in
    /// the folder `here`. The outer error is one that ends the blame, such as a full disk.
    pub fn try_in(
        &self,
        checkout: &mut Checkout,
        here: &Path,
        trigger: &Conditions,
        work: &mut dyn FnMut(&mut dyn Trials),
    ) -> Result<Result<Visit, Obstacle>> {
        let began = Instant::now();
        let there = self.app.in_checkout(checkout);
        let Some(test) = self.test_in(&there) else { return Ok(Err(Obstacle::LacksTheTest)) };
        let is_a_case = !there.tests_in(test.path()).iter().any(|site| site.id == test);
        let trigger = trigger::as_it_applies(trigger, here, &there);
        let mut session = match self.build(checkout, &test, &trigger) {
            Ok(session) => session,
            Err(_) if self.is_over() => return Ok(Err(Obstacle::OutOfTime)),
            Err(error) => return Ok(Err(Obstacle::Unusable(text::headline(&format!("{error:#}"))))),
        };
        let at_once = if trigger.need_the_machine() { 1 } else { session.most_at_once() };
        let visit =
            Visit { notes: Vec::new(), attempts: 0, time_in_attempts: Duration::ZERO, time_to_build: began.elapsed() };

        let (steering, tests_in_source) = (Steering::new(self.time_left()), || there.tests_in_source());
        let executor = SessionExecutor::new(&mut session, self.store, self.id, &tests_in_source, &steering);
        let mut trials = SessionTrials { executor, trigger, is_a_case, at_once, visit };
        work(&mut trials);
        let SessionTrials { executor, visit, .. } = trials;
        executor.finish()?;
        if let Some(change) = session.change() {
            return Ok(Err(Obstacle::Unusable(format!("{change} while the test ran"))));
        }
        Ok(Ok(Visit { notes: session.take_notes(), ..visit }))
    }

    fn build<'a>(&self, checkout: &'a mut Checkout, test: &TestId, trigger: &Conditions) -> Result<Session<'a>> {
        let target = self.app.target_in(checkout, test, &self.proposal.target)?;
        let mut options = self.proposal.plan.session_options();
        // As in a verification, other tests get the host's network only by opt-in.
        if options.network == NetworkRule::AsNeeded && trigger.involve_other_tests() {
            options.network = NetworkRule::Private;
        }
        let mut session = Session::open(checkout, &target, &options, self.cancel)?;
        session.set_budget(Budget::new(self.time_left()));
        session.build_for_experiments()?;
        session.supports_all(trigger)?;
        Ok(session)
    }

    /// The test as another revision has it: under the same ID, or under the same name in a file that has since gone.
    fn test_in(&self, there: &App) -> Option<TestId> {
        let test = self.proposal.test();
        let is_in_source = |app: &App| app.tests_in(test.path()).iter().any(|site| site.id.overlaps(test));
        // Where the source does not show the test even here, only its runner can tell.
        if is_in_source(there) || (!is_in_source(self.app) && there.repo.root.join(test.path()).is_file()) {
            return Some(test.clone());
        }
        let as_moved = |other: TestId| {
            let moved = TestId::new(other.path(), test.name());
            let has_gone = !self.app.tests_in(other.path()).iter().any(|site| site.id == other);
            (other.covers(&moved) && has_gone).then_some(moved)
        };
        let namesakes = there.tests_in_source().into_iter().filter(|other| other.bare_name() == test.bare_name());
        let [only]: [TestId; 1] = namesakes.filter_map(as_moved).collect::<Vec<_>>().try_into().ok()?;
        Some(only)
    }
}

struct SessionTrials<'a, 'checkout> {
    executor: SessionExecutor<'a, 'checkout>,
    trigger: Conditions,
    /// The test is a parameter or a subtest that the source does not show, so only its runner knows if it exists.
    is_a_case: bool,
    at_once: u32,
    visit: Visit,
}

impl Trials for SessionTrials<'_, '_> {
    /// Each attempt is a new process. Forks would share whatever their parent drew at its start.
    fn attempt(&mut self) -> Vec<Attempt> {
        let began = Instant::now();
        // Any commit can move a failure to another seed, so a pinned one would blame whichever did that last.
        let batch: Vec<Conditions> = (0..self.at_once).map(|_| with_new_seeds(&self.trigger)).collect();
        let observations = self.executor.execute(&batch, Pace::Fresh);
        let mut attempts: Vec<Attempt> = observations.into_iter().map(|observation| observation.attempt).collect();
        if self.executor.is_out_of_time() {
            attempts.retain(|attempt| attempt.outcome.observed());
        }
        if self.is_a_case {
            let is_missing =
                |attempt: &&mut Attempt| !attempt.outcome.observed() && attempt.message().contains(NO_RESULT);
            attempts.iter_mut().filter(is_missing).for_each(|attempt| attempt.outcome = Outcome::Skip);
        }
        self.visit.attempts += attempts.len();
        self.visit.time_in_attempts += began.elapsed();
        attempts
    }

    fn passes_without_trigger(&mut self) -> bool {
        if self.trigger.is_empty() {
            return false;
        }
        let controls = self.executor.execute(&vec![Conditions::none(); CONTROL_ATTEMPTS], Pace::Fresh);
        controls.iter().filter(|control| control.passed()).count() == CONTROL_ATTEMPTS
    }
}

/// The commits of a range. They take turns in one folder, so that each build starts from the one before.
pub struct Commits<'a> {
    pub stage: &'a Stage<'a>,
    pub range: &'a Range,
    pub trigger: Conditions,
    /// The folder that holds the last revision.
    here: PathBuf,
    checkout: Option<Checkout>,
    cost_of_a_visit: f64,
    error: Option<anyhow::Error>,
}

impl<'a> Commits<'a> {
    pub fn new(stage: &'a Stage<'a>, range: &'a Range, here: PathBuf) -> Self {
        Self { stage, range, trigger: Conditions::none(), here, checkout: None, cost_of_a_visit: 0.0, error: None }
    }

    /// Fails if an error has cut the search short.
    pub fn take_error(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }

    fn try_at(&mut self, commit: &str, work: &mut dyn FnMut(&mut dyn Trials)) -> Result<Result<(), Obstacle>> {
        let began = Instant::now();
        let working_tree = &self.stage.app.repo;
        let checkout = match &mut self.checkout {
            Some(checkout) => checkout.switch_to(working_tree, commit).map(|()| checkout),
            none => Checkout::commit(working_tree, commit).map(|checkout| none.insert(checkout)),
        };
        let checkout = match checkout {
            Ok(checkout) => checkout,
            Err(error) => return Ok(Err(Obstacle::Unusable(text::headline(&format!("{error:#}"))))),
        };
        let time_to_lay_out = began.elapsed();
        let visit = self.stage.try_in(checkout, &self.here, &self.trigger, work)?;
        Ok(visit.map(|Visit { attempts, time_in_attempts, time_to_build, .. }| {
            if attempts > 0 {
                self.cost_of_a_visit =
                    (time_to_lay_out + time_to_build).div_duration_f64(time_in_attempts) * attempts as f64;
            }
        }))
    }
}

impl Past for Commits<'_> {
    fn visit(&mut self, revision: usize, work: &mut dyn FnMut(&mut dyn Trials)) -> Result<(), Obstacle> {
        let commit = self.range.commit_at(revision).filter(|_| !self.stage.is_over()).ok_or(Obstacle::OutOfTime)?;
        self.try_at(commit, work).unwrap_or_else(|error| {
            self.error = Some(error);
            Err(Obstacle::OutOfTime)
        })
    }

    fn cost_of_a_visit(&self) -> f64 {
        self.cost_of_a_visit
    }
}
