//! Makes attempts, one at a time, in a sandbox of its own.

use super::harness::Harness;
use super::hooks::Hooks;
use super::launcher::is_beyond_own_command;
use super::network_lock::{NetworkAccess, NetworkLock};
use super::observation::{Observation, Symptom};
use super::parent::{Parent, WarmUp};
use super::process::{self, ProcessResult};
use super::request::{ParentPlan, Request, Start};
use super::setup::{Enclosure, Setup};
use super::{apply, every_test, interpret};
use crate::model::conditions::{Clock, Copies, Twice};
use crate::model::time::{Moment, now};
use crate::model::{Network, Outcome, Process, Setting, Tally, TestId};
use crate::runner::Launch;
use crate::sandbox::{Ending, Job, JobPaths, JobResult, Sandbox};
use anyhow::{Context, Result, bail};
use std::time::Duration;

/// A parent is taken to have aged if so many further forks all fail in the same way. A test that fails half
/// the time does that by chance after one failure in 4,096.
const AGE_PROBES: u32 = 12;

/// A sign, seen in one attempt, that a part of its setup does not suit the test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// No parent could be warmed, for this reason, so the attempt was a fresh process.
    CannotFork(String),
    /// The parent's forks passed at first and now only fail. A value made at import, such as a token, grows old.
    ParentAged,
    /// The test tried to reach something that its private network lacks.
    ReachedOut,
}

/// An attempt that has ended, before the guard has decided whether it counts.
#[derive(Clone)]
pub struct Finished {
    pub observation: Observation,
    pub request: Request,
    pub setup: Setup,
    pub trouble: Option<Trouble>,
    pub wrote_to_the_tree: bool,
    /// We ended it, so its outcome says nothing.
    pub was_cancelled: bool,
    /// The launcher made it, and the runner's own command could not.
    pub needs_launcher: bool,
}

pub struct Worker {
    setup: Setup,
    // A parent lives in the sandbox, so it is dropped first.
    parent: Option<Parent>,
    /// It is made on first use, and again after it has broken.
    sandbox: Option<Sandbox>,
    hooks: Hooks,
}

impl Worker {
    pub fn new(setup: Setup, sandbox: Option<Sandbox>) -> Self {
        Self { setup, parent: None, sandbox, hooks: Hooks::default() }
    }

    pub fn can_serve(&self, setup: Setup) -> bool {
        self.setup.has_same_sandbox(setup)
    }

    /// Makes one attempt between the hooks. Whatever goes wrong on our side is an `infra_failure`.
    pub fn attempt(&mut self, harness: &Harness, setup: Setup, request: Request, access: NetworkAccess) -> Finished {
        // A whole run is the user's own command, and waits for nobody.
        let takes_turns = setup.network == Network::Host && setup.enclosure != Enclosure::None;
        let _turn = takes_turns.then(|| NetworkLock::wait(&harness.repo, access, harness.usual_limits()));
        let attempted = self.hooks.before_attempt(harness).and_then(|()| self.execute(harness, setup, &request));
        let cleanup_note = self.hooks.after_attempt(harness);

        let mut finished = attempted.unwrap_or_else(|error| {
            self.discard_sandbox();
            let observation =
                interpret::not_made(harness, &request.conditions, Outcome::InfraFailure, format!("{error:#}"));
            Finished {
                observation,
                request,
                setup,
                trouble: None,
                wrote_to_the_tree: false,
                was_cancelled: false,
                needs_launcher: false,
            }
        });
        let observation = &mut finished.observation;
        finished.was_cancelled |= harness.cancels.any() && !observation.passed();
        observation.request = Some(finished.request.number);
        observation.notes.extend(cleanup_note);
        observation.attempt.setting = Setting {
            company: harness.target.company,
            shuffle_seed: None,
            isolation: finished.setup.enclosure.isolation(),
            network: finished.setup.network,
            process: finished.setup.process,
        };
        finished
    }

    fn execute(&mut self, harness: &Harness, mut setup: Setup, request: &Request) -> Result<Finished> {
        let mut trouble = None;
        match request.start {
            Start::Forked(plan) if setup.process == Process::Forked => {
                if let Some(why_not) = self.warm_up(harness, plan)? {
                    setup.process = Process::Fresh;
                    trouble = Some(Trouble::CannotFork(why_not));
                }
            }
            _ => self.end_parent(),
        }

        let (mut observation, job) = self.run_and_judge(harness, setup.process, request)?;
        let has_hung = observation.outcome() == Outcome::Timeout && !request.reads_every_test;
        if has_hung && self.may_faking_hang_it(harness, setup.process, request)? {
            let reason = "it hung under a faked clock, and does not pass with today's date faked either".into();
            observation = observation.voided(Outcome::Unknown, reason);
        }
        observation.is_new_process = self.parent.as_ref().is_none_or(|parent| parent.forks == 1);
        if request.conditions.is_empty() && self.has_parent_aged(harness, request, &observation.symptom())? {
            trouble = Some(Trouble::ParentAged);
        }
        // Other tests may reach out for reasons of their own, and copies may look for each other.
        let is_by_itself = request.conditions.other_tests().is_empty() && !request.conditions.has::<Copies>();
        observation.reached_out = job.side_effects.reached_out && setup.network == Network::Private;
        if observation.reached_out && is_by_itself {
            trouble = Some(Trouble::ReachedOut);
        }
        // A network remembers that it was reached out of, which would be held against the next attempt in it.
        let has_misleading_network = observation.reached_out && !is_by_itself;
        if has_misleading_network || matches!(job.ending, Ending::Broken(_)) {
            self.discard_sandbox();
        }
        let shares_files = request.conditions.has::<Copies>() || request.conditions.get() == Some(&Twice::Sandbox);
        Ok(Finished {
            observation,
            request: request.clone(),
            setup,
            trouble,
            wrote_to_the_tree: shares_files || !job.side_effects.files.is_empty(),
            was_cancelled: job.ending == Ending::Cancelled,
            needs_launcher: setup.process == Process::Launched
                && is_beyond_own_command(&*harness.runner, &request.conditions),
        })
    }

    fn run_and_judge(
        &mut self,
        harness: &Harness,
        process: Process,
        request: &Request,
    ) -> Result<(Observation, JobResult)> {
        let sandbox = sandbox_of(&mut self.sandbox, self.setup, harness)?;
        if self.setup.enclosure == Enclosure::None {
            // The other sandboxes do this by themselves.
            sandbox.empty_reports()?;
        }
        let paths = sandbox.paths().clone();
        let launch = apply::launch(&*harness.runner, process, &paths, &request.conditions)?;
        let warm_process = self.parent.as_mut().map(|parent| &mut parent.process);
        let result = process::run(sandbox, warm_process, launch, harness.cancels.limits(request.timeout), None)?;
        if let Some(parent) = &mut self.parent {
            parent.count_fork(result.job.duration);
        }
        let mut observation = interpret::observe(harness, &paths, &request.conditions, &result);
        if request.reads_every_test {
            observation.every_test =
                every_test::read(harness, &paths, &result.report.cases, &result.job, &observation.attempt);
        }
        Ok((observation, result.job))
    }

    /// A hang on a faked date is the date's doing only if the test passes with today's date faked.
    fn may_faking_hang_it(&mut self, harness: &Harness, process: Process, request: &Request) -> Result<bool> {
        let Some(&Clock(Moment(moment))) = request.conditions.get() else { return Ok(false) };
        let control = Clock::control(now());
        if (now()..=control.0.0).contains(&moment) {
            return Ok(true);
        }
        let on_today = Request { conditions: request.conditions.clone().with(control), ..request.clone() };
        let (observation, _) = self.run_and_judge(harness, process, &on_today)?;
        Ok(!observation.passed())
    }

    /// A flake passes again in the same parent, and a test whose parent has aged does not.
    fn has_parent_aged(&mut self, harness: &Harness, request: &Request, symptom: &Symptom) -> Result<bool> {
        let Some(parent) = &mut self.parent else { return Ok(false) };
        parent.has_passed |= symptom.is_pass();
        if !parent.has_passed || !symptom.outcome.failed() {
            return Ok(false);
        }
        let mut probes = 0;
        while probes < AGE_PROBES && self.parent.as_ref().is_some_and(|parent| parent.process.reusable) {
            let (probe, _) = self.run_and_judge(harness, Process::Forked, request)?;
            if probe.symptom() != *symptom {
                return Ok(false);
            }
            probes += 1;
        }
        Ok(probes > 0)
    }

    /// Leaves a parent waiting that fits the plan, or gives the reason why none can.
    fn warm_up(&mut self, harness: &Harness, plan: ParentPlan) -> Result<Option<String>> {
        if self.parent.as_ref().is_some_and(|parent| parent.fits(plan)) {
            return Ok(None);
        }
        self.end_parent();
        match Parent::start(harness, sandbox_of(&mut self.sandbox, self.setup, harness)?, plan)? {
            WarmUp::Ready(parent) => self.parent = Some(parent),
            WarmUp::Refused(_) if harness.cancels.any() => bail!("it was stopped"),
            WarmUp::Refused(why) => return Ok(Some(why)),
        }
        Ok(None)
    }

    pub fn end_parent(&mut self) {
        if let (Some(_), Some(sandbox)) = (self.parent.take(), &mut self.sandbox) {
            sandbox.abandon();
        }
    }

    fn discard_sandbox(&mut self) {
        self.parent = None;
        self.sandbox = None;
    }

    /// The tests that a parent with this plan finds. It lists them even if it then cannot fork.
    pub fn list_tests(&mut self, harness: &Harness, plan: ParentPlan) -> Result<Vec<TestId>> {
        self.warm_up(harness, plan)?;
        harness.runner.warm().context("the runner lists no tests")?.listed(&self.paths(harness)?)
    }

    pub fn paths(&mut self, harness: &Harness) -> Result<JobPaths> {
        Ok(sandbox_of(&mut self.sandbox, self.setup, harness)?.paths().clone())
    }

    /// Runs a job that is no attempt between the hooks.
    pub fn run_job(&mut self, harness: &Harness, job: Job, deadline: Duration) -> Result<JobResult> {
        self.end_parent();
        let limits = harness.cancels.limits(deadline);
        let is_on_host = self.setup.network == Network::Host;
        let _turn = is_on_host.then(|| NetworkLock::wait(&harness.repo, NetworkAccess::Exclusive, limits));
        let result = self.hooks.before_attempt(harness).and_then(|()| {
            let sandbox = sandbox_of(&mut self.sandbox, self.setup, harness)?;
            sandbox.begin(job)?;
            Ok(sandbox.finish(limits, &mut ()))
        });
        self.hooks.after_attempt(harness);
        if result.as_ref().is_ok_and(|result| matches!(result.ending, Ending::Broken(_))) {
            self.discard_sandbox();
        }
        result
    }

    /// Runs one process of a whole suite between the hooks. A failed cleanup is added to `notes`.
    pub fn run_many_tests(
        &mut self,
        harness: &Harness,
        launch: Launch,
        show: &mut dyn FnMut(Tally),
        notes: &mut Vec<String>,
    ) -> Result<ProcessResult> {
        let result = self.hooks.before_attempt(harness).and_then(|()| {
            let sandbox = sandbox_of(&mut self.sandbox, self.setup, harness)?;
            process::run(sandbox, None, launch, harness.usual_limits(), Some(show))
        });
        notes.extend(self.hooks.after_attempt(harness));
        result
    }
}

/// Gives the sandbox in `slot`, and makes one first if it is empty.
fn sandbox_of<'a>(slot: &'a mut Option<Sandbox>, setup: Setup, harness: &Harness) -> Result<&'a mut Sandbox> {
    Ok(match slot {
        Some(sandbox) => sandbox,
        empty => empty.insert(setup.make_sandbox(&harness.sandboxes, &harness.files)?),
    })
}
