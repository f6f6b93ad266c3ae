//! The one engine. Every test that flakelab runs is started by a [`Session`].
//!
//! `rerun`, `diagnose`, `verify`, `provoke` and `run` only decide what to execute next. The session builds the test,
//! keeps the sandboxes and warm processes, applies conditions, deadlines and cancelling, and makes sure that a
//! failure is not its own doing before it hands the failure on.
//!
//! | File | Job |
//! | --- | --- |
//! | `drive` | The loop that starts attempts and delivers their results |
//! | `pool`, `worker` | A thread and a sandbox for each attempt |
//! | `apply`, `process`, `interpret` | From conditions to a process, and from its report to an attempt |
//! | `clock` | Showing a test another date |
//! | `state` | Asking a process what earlier tests have left changed in it |
//! | `hits` | The lines that an attempt under delays has reached |
//! | `every_test` | How the other tests in an attempt's process ended |
//! | `guard`, `check` | Holding a failure back, and finding out whether flakelab caused it |
//! | `input_watch`, `budget` | Stopping when the checkout changes, or when the time is up |
//! | `request`, `observation` | What a driver asks for, and what it gets back |
//! | `harness`, `hooks` | What all attempts share, and the user's commands around each of them |
//! | `setup` | The sandbox, the network and the kind of process that an attempt has |
//! | `parent` | A warm process, which has loaded the test and from which attempts are forked |
//! | `launcher` | When attempts are started by the runner's launcher, in place of its own command |
//! | `plain_command` | Trying a command that an answer is to print |
//! | `batch`, `whole_suite`, `own_command` | The ways in for a list of requests, and for `flakelab run` |

mod apply;
mod batch;
mod budget;
mod check;
mod clock;
mod drive;
mod every_test;
mod guard;
mod harness;
mod hits;
mod hooks;
mod input_watch;
mod interpret;
mod launcher;
mod network_lock;
mod observation;
mod output_quota;
mod own_command;
mod parent;
mod plain_command;
mod pool;
mod process;
mod request;
mod setup;
mod state;
mod whole_suite;
mod worker;

pub use budget::Budget;
pub use clock::libfaketime;
pub use every_test::TestEnd;
pub use interpret::attempt_from;
pub use observation::{Observation, Symptom};
pub use output_quota::OutputQuota;
pub use process::ProcessResult;
pub use request::{Driver, Flow, NetworkRule, Options, ParentPlan, Request, Start};
pub use setup::probe_namespaces;

use crate::checkout::{Change, Checkout};
use crate::model::conditions::Condition;
use crate::model::{Company, Conditions, Inputs, Isolation, Tally, TestId};
use crate::runner::{self, BuildFailure, Builder, Runner, Target, Unsupported, descriptor_for};
use crate::sandbox::{Cancel, HostShell};
use anyhow::{Context, Result, bail, ensure};
use guard::Guard;
use harness::Harness;
use input_watch::InputWatch;
use pool::Pool;
use setup::{Choice, Enclosure};
use std::sync::Arc;
use std::time::Duration;

/// A build may itself write a lock file, so a build that changes the inputs is done again, up to this many times.
const MOST_BUILDS: usize = 3;

pub struct Session<'a> {
    // The pool is dropped first, because its sandboxes live in the harness's scratch folder.
    pool: Pool,
    build_shell: HostShell,
    harness: Arc<Harness>,
    checkout: &'a mut Checkout,
    guard: Guard,
    input_watch: InputWatch,
    build_timeout: Duration,
    budget: Budget,
    /// The change to the checkout that ended the session, if any.
    change: Option<Change>,
    /// The attempts that have been handed on.
    delivered: Tally,
}

impl<'a> Session<'a> {
    /// Opens a session whose attempts run in sandboxes. It runs none of the repository's code yet.
    pub fn open(checkout: &'a mut Checkout, target: &Target, options: &Options, cancel: &Cancel) -> Result<Self> {
        let harness = Harness::new(checkout.repo(), target, cancel)?;
        ensure!(
            target.company == Company::Alone || descriptor_for(target)?.can_run_with_other_tests,
            "{} runs one test at a time. Leave out --with",
            harness.runner.name()
        );
        let choice = setup::choose(&harness.sandboxes, options.isolation)?;
        let enclosure = choice.setup.enclosure;
        // Hooks run in the real tree, and so may tests at the copy level write to it.
        let may_touch_the_tree = target.settings.has_hooks() || enclosure != Enclosure::Namespace;
        let exposures = harness.sandboxes.exposures(enclosure.isolation(), &checkout.files());

        let mut session = Self::new(checkout, harness, choice, options, InputWatch::new(may_touch_the_tree));
        for exposure in exposures {
            session.guard.note(exposure);
        }
        Ok(session)
    }

    fn new(
        checkout: &'a mut Checkout,
        harness: Harness,
        choice: Choice,
        options: &Options,
        input_watch: InputWatch,
    ) -> Self {
        Self {
            guard: Guard::new(&choice, options, harness.target.settings.has_hooks()),
            pool: Pool::starting_with(choice.setup, choice.sandbox),
            build_shell: harness.sandboxes.shell(),
            harness: Arc::new(harness),
            checkout,
            input_watch,
            build_timeout: options.build_timeout,
            budget: Budget::unlimited(),
            change: None,
            delivered: Tally::default(),
        }
    }

    pub fn runner(&self) -> &dyn Runner {
        &*self.harness.runner
    }

    pub fn target(&self) -> &Target {
        &self.harness.target
    }

    /// Builds the test, and settles the inputs of the attempts that follow.
    pub fn build(&mut self) -> Result<()> {
        if self.guard.may_launch() {
            harness_mut(&mut self.harness)?.runner.prepare_launcher();
        }
        let mut builds = 0;
        loop {
            self.with_builder(|runner, builder| runner.build(builder))?;
            builds += 1;
            match self.checkout.change()? {
                None => break,
                Some(change) if builds == MOST_BUILDS => bail!("{change} with every build. Have git ignore it"),
                Some(_) => self.checkout.read_again()?,
            }
        }
        self.note_missing_launcher();
        self.checkout.note_ignored_files();
        harness_mut(&mut self.harness)?.files = self.checkout.files();
        Ok(())
    }

    /// Like [`Session::build`], but with the helpers that attempts under conditions need.
    pub fn build_for_experiments(&mut self) -> Result<()> {
        harness_mut(&mut self.harness)?.runner.prepare_for_conditions();
        self.build()
    }

    /// Makes a neighbour of its test the one that is judged, under a new budget. The session must have been built for
    /// experiments. It keeps its sandboxes, and its build where the runner can.
    pub fn turn_to(&mut self, target: Target, budget: Budget) -> Result<()> {
        self.set_budget(budget);
        self.allow_attempts()?;
        if target.test == self.target().test {
            return Ok(());
        }
        self.pool.end_parents();
        self.guard.forget_test();
        self.delivered = Tally::default();
        let harness = harness_mut(&mut self.harness)?;
        if !harness.runner.turn_to(&target) {
            let mut runner = runner::choose(&target)?;
            runner.prepare_for_conditions();
            if self.guard.may_launch() {
                runner.prepare_launcher();
            }
            // If the build fails, the session stays with the test that it had.
            self.with_builder(|_, builder| runner.build(builder))?;
            harness_mut(&mut self.harness)?.runner = runner;
        }
        harness_mut(&mut self.harness)?.target = target;
        Ok(())
    }

    /// Builds the test once more, for attempts under the race detector.
    pub fn build_with_race_detector(&mut self) -> Result<()> {
        self.with_builder(|runner, builder| {
            let detector = runner.race_detector().with_context(|| format!("{} has no race detector", runner.name()))?;
            detector.build(builder)
        })
    }

    /// Builds what attempts need that trace lines or pause at them.
    pub fn build_for_delays(&mut self) -> Result<()> {
        self.with_builder(|runner, builder| runner.build_for_delays(builder))
    }

    /// Lends the runner what it needs to run the steps of a build.
    fn with_builder<T>(&mut self, build: impl FnOnce(&mut dyn Runner, &mut Builder) -> Result<T>) -> Result<T> {
        let timeout = self.budget.time_left().min(self.build_timeout);
        let Harness { runner, sandboxes, cancels, .. } = harness_mut(&mut self.harness)?;
        let shell = &mut self.build_shell;
        let mut builder = Builder { shell, limits: cancels.limits(timeout), scratch: &sandboxes.scratch };
        build(&mut **runner, &mut builder).map_err(|error| match error.downcast() {
            Ok(BuildFailure { reason, output }) => BuildFailure { reason: self.explain(&reason), output }.into(),
            Err(error) => error,
        })
    }

    /// The reason for a missing result, with the runner's version if that is out of its range.
    pub fn explain(&self, reason: &str) -> String {
        self.harness.explain(reason)
    }

    /// Whether an attempt can be made under a condition, on this machine and with this runner.
    pub fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        if !self.launcher().is_some_and(|launcher| launcher.can_apply(condition)) {
            self.runner().supports(condition).map_err(|lack| self.blame_missing_launcher(lack))?;
        }
        apply::machine_supports(self.runner(), condition)
    }

    pub fn supports_all(&self, conditions: &Conditions) -> Result<(), Unsupported> {
        conditions.iter().try_for_each(|condition| self.supports(condition))
    }

    /// Starts the budget. Whatever is running is cancelled once that is spent or interrupted.
    pub fn set_budget(&mut self, budget: Budget) {
        budget.begin();
        self.budget = budget;
    }

    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// Lets attempts start again, if it was an interruption of the budget that stopped them.
    pub fn resume(&mut self) -> Result<()> {
        if self.budget.end_interruption() { self.allow_attempts() } else { Ok(()) }
    }

    /// Lets attempts go on beyond the ceiling of the budget.
    pub fn lift_ceiling(&mut self) -> Result<()> {
        if self.budget.lift_ceiling() { self.allow_attempts() } else { Ok(()) }
    }

    fn allow_attempts(&mut self) -> Result<()> {
        if self.change.is_none() {
            harness_mut(&mut self.harness)?.cancels.session = Cancel::new()?;
        }
        Ok(())
    }

    /// The tests that warm processes find when they load what `plan` says. They stay warm for later attempts.
    pub fn list_tests(&mut self, plan: ParentPlan) -> Option<Vec<TestId>> {
        self.runner().warm()?;
        let workers = if self.guard.may_fork() { self.guard.most_at_once() } else { 1 };
        for _ in 0..workers {
            self.pool.start_listing(&self.harness, self.guard.usual_setup(), plan);
        }
        let mut listed = None;
        while self.pool.running() > 0 {
            self.stop_if_out_of_time();
            listed = self.pool.wait_for_listing().or(listed);
        }
        listed
    }

    pub fn may_fork(&self) -> bool {
        self.guard.may_fork() && self.runner().warm().is_some()
    }

    /// How many attempts can run at once.
    pub fn most_at_once(&self) -> u32 {
        self.guard.most_at_once()
    }

    pub fn stop_forking(&mut self) {
        self.guard.stop_forking();
    }

    /// Whether it has been cancelled, has run out of time or has seen enough. No further attempt will start.
    pub fn is_stopped(&self) -> bool {
        self.stop_if_out_of_time();
        self.harness.cancels.any()
    }

    fn stop_if_out_of_time(&self) {
        if self.budget.forbids_attempts() {
            self.stop();
        }
    }

    fn stop(&self) {
        self.harness.cancels.session.cancel();
    }

    /// What the attempts so far ran against.
    pub fn inputs(&self) -> Inputs {
        if self.change.as_ref().is_some_and(Change::escapes_the_digest) {
            Inputs::changed_midway()
        } else {
            self.checkout.inputs(&self.target().settings)
        }
    }

    /// The change to the checkout that stopped the session, if one did.
    pub fn change(&self) -> Option<&Change> {
        self.change.as_ref()
    }

    /// The level at which attempts run now.
    pub fn isolation(&self) -> Isolation {
        self.guard.usual_setup().enclosure.isolation()
    }

    /// Whether attempts cannot reach the host's network, whatever they need.
    pub fn is_cut_off_from_network(&self) -> bool {
        self.guard.is_cut_off_from_network()
    }

    /// What the user should know about how attempts ran, such as why one was set aside. Each is handed over once.
    pub fn take_notes(&mut self) -> Vec<String> {
        self.guard.take_notes()
    }
}

impl Drop for Session<'_> {
    /// After an error or a panic attempts may still be running, and the pool waits for them.
    fn drop(&mut self) {
        self.stop();
    }
}

/// Attempts share the harness with the session, so it can only be changed between them.
fn harness_mut(harness: &mut Arc<Harness>) -> Result<&mut Harness> {
    Arc::get_mut(harness).context("an attempt is still running. This is a bug in flakelab")
}
