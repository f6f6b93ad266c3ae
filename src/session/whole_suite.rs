//! A session for `flakelab run`: whole suites in the real tree, as the project's own command would run them.

use super::harness::Harness;
use super::input_watch::InputWatch;
use super::process::ProcessResult;
use super::request::{NetworkRule, Options, Request};
use super::setup::{Choice, Enclosure, Setup};
use super::{Session, harness_mut};
use crate::checkout::Checkout;
use crate::model::{Attempt, Outcome, Tally};
use crate::runner::{self, Launch, SuiteRequest, SuiteStep, Target};
use crate::sandbox::{Cancel, JobPaths};
use crate::signature::Signer;
use anyhow::{Context, Result};
use std::time::Duration;

const IN_THE_REAL_TREE: Setup = Setup::plain(Enclosure::None);
const BUILD_TIMEOUT: Duration = Duration::from_secs(3600);

impl<'a> Session<'a> {
    /// Opens a session without a sandbox. Its tests may write to the tree, and that does not stop it.
    pub fn in_real_tree(checkout: &'a mut Checkout, target: &Target, cancel: &Cancel) -> Result<Self> {
        let choice = Choice { setup: IN_THE_REAL_TREE, sandbox: None, obstacle: None };
        let options = Options {
            isolation: None,
            jobs: Some(1),
            may_fork: false,
            may_launch: false,
            network: NetworkRule::Host,
            build_timeout: BUILD_TIMEOUT,
        };
        let harness = Harness::new(checkout.repo(), target, cancel)?;
        Ok(Self::new(checkout, harness, choice, &options, InputWatch::disabled()))
    }

    /// Builds the suite of the target's project, and gives the processes that run the requested part of it.
    pub fn plan_suite(&mut self, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        let paths = self.fresh_paths()?;
        self.with_builder(|runner, builder| runner.suite(builder, &paths, request))
    }

    /// The processes that would show what the failures among a suite's `attempts` may be hiding.
    pub fn plan_without_failures(&mut self, attempts: &[Attempt]) -> Result<Vec<Launch>> {
        let paths = self.fresh_paths()?;
        self.runner().without_failures(&paths, attempts)
    }

    /// Processes that follow others, as after a crash, must not read the reports of those.
    fn fresh_paths(&mut self) -> Result<JobPaths> {
        let paths = self.pool.with_worker(IN_THE_REAL_TREE, |worker| worker.paths(&self.harness))?;
        let reports = tempfile::tempdir_in(&self.harness.sandboxes.scratch)?.keep();
        Ok(JobPaths { reports, ..paths })
    }

    pub fn signer(&self) -> &Signer {
        &self.harness.signer
    }

    /// Runs one process of a suite. `show` is given the counts of the tests that have ended so far.
    pub fn run_suite_process(&mut self, launch: Launch, show: &mut dyn FnMut(Tally)) -> Result<ProcessResult> {
        let mut notes = Vec::new();
        let result = self
            .pool
            .with_worker(IN_THE_REAL_TREE, |worker| worker.run_many_tests(&self.harness, launch, show, &mut notes));
        for note in notes {
            self.guard.note(note);
        }
        result
    }

    /// Makes `target` the session's test, builds it, and makes one attempt at it.
    pub fn run_single_test(&mut self, target: Target) -> Result<Attempt> {
        let request = Request::new(target.timeout);
        let harness = harness_mut(&mut self.harness)?;
        harness.runner = runner::choose(&target)?;
        harness.target = target;
        self.with_builder(|runner, builder| runner.build(builder))?;
        let observation = self.execute(&[request], &mut |_| Ok(()))?.pop().context("the attempt gave no answer")?;
        for note in observation.notes {
            self.guard.note(note);
        }
        // A run keeps the output of its failures only, as its suites give no other.
        let output =
            if observation.attempt.outcome == Outcome::Pass { String::new() } else { observation.attempt.output };
        Ok(Attempt { output, ..observation.attempt })
    }
}
