//! How a command tells a session what to execute.

use super::observation::Observation;
use crate::model::conditions::HashSeed;
use crate::model::{Conditions, Isolation};
use crate::runner::LoadScope;
use anyhow::Result;
use std::time::Duration;

/// What the user and the command have chosen about how attempts run.
#[derive(Clone, Debug)]
pub struct Options {
    /// `None` means the best level that works.
    pub isolation: Option<Isolation>,
    /// The most attempts at once. `None` means one for each core, where attempts cannot share a port.
    pub jobs: Option<u32>,
    pub may_fork: bool,
    /// Whether the runner's launcher, if it has one, may stand in for its own command.
    pub may_launch: bool,
    pub network: NetworkRule,
    pub build_timeout: Duration,
}

/// Which network attempts have, where a private one is possible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetworkRule {
    Host,
    /// A private one, but the host's for checks and for a test that needs it.
    AsNeeded,
    /// Not even a check has the host's.
    Private,
}

/// One attempt that is wanted.
#[derive(Clone, Debug)]
pub struct Request {
    /// The driver's own number for it, which comes back in [`Observation::request`].
    pub number: usize,
    pub conditions: Conditions,
    pub start: Start,
    /// How long the test may take.
    pub timeout: Duration,
    /// It is a step of a search, whose outcome is only a lead, so a failure is handed on unchecked.
    pub is_search: bool,
    /// How each of the other tests in its process ends is wanted too, in [`Observation::every_test`].
    pub reads_every_test: bool,
}

impl Request {
    /// An attempt at the test as it is, in a new process.
    pub fn new(timeout: Duration) -> Self {
        Self {
            number: 0,
            conditions: Conditions::none(),
            start: Start::Fresh,
            timeout,
            is_search: false,
            reads_every_test: false,
        }
    }
}

/// How an attempt's process is to begin.
#[derive(Clone, Copy, Debug)]
pub enum Start {
    Fresh,
    /// As a fork of a warm process, if the runner and the conditions allow that. Otherwise it is fresh.
    Forked(ParentPlan),
    /// Fresh, with nothing beside it, in the sandbox that is most like a plain run.
    Plain,
}

/// The warm process from which attempts are forked.
#[derive(Clone, Copy, Debug, Default)]
pub struct ParentPlan {
    /// Which other tests it loads, if any.
    pub scope: Option<LoadScope>,
    /// Without one, each parent draws its own.
    pub hash_seed: Option<HashSeed>,
    /// After so many forks a new parent takes over, to vary what is decided at start-up. `None` keeps it for good.
    pub most_forks: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// Cancel whatever is still running, and end the session.
    Stop,
}

/// Decides what a session executes next, and receives the results.
pub trait Driver {
    /// The next attempt to start, if any is wanted now. `unsettled` attempts have started and not yet been
    /// recorded or set aside.
    fn next_request(&mut self, unsettled: u32) -> Option<Request>;

    /// Receives an attempt that counts.
    fn record(&mut self, observation: Observation) -> Result<Flow>;

    /// Learns that an attempt will never be recorded, because flakelab may have caused its outcome.
    fn set_aside(&mut self, _request: Request) {}

    /// Is called several times a second, to show progress.
    fn tick(&mut self) {}
}
