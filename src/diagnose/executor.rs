//! What experiments need from whatever runs their attempts.

use super::steering::Steer;
use crate::model::conditions::Condition;
use crate::model::{Conditions, TestId};
use crate::runner::{LoadScope, OrderFreedom, Unsupported};
use crate::session::Observation;
use std::time::Duration;

/// How an experiment wants its attempts to be started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Each attempt is a new process.
    Fresh,
    /// Attempts are forked from a warm process, where that is possible.
    Quick,
    /// Attempts run one at a time in the sandbox that is most like a plain run.
    Plain,
}

/// What is known so far about the test and its runner.
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    /// `None` if the runner cannot run other tests in the same process.
    pub order_freedom: Option<OrderFreedom>,
    /// A shuffle seed keeps the order of the remaining tests when others are taken away.
    pub keeps_shuffle: bool,
    /// The test itself may be among those that run before it, any number of times.
    pub can_run_between_others: bool,
    /// Each process draws its own hash seed, so pinning one shows something.
    pub has_random_hash_seed: bool,
    /// Attempts at [`Pace::Quick`] are forked.
    pub forks: bool,
    /// A fresh attempt takes milliseconds, so hundreds are affordable.
    pub is_cheap: bool,
    /// The test has been seen to draw from the generator that a random seed pins.
    pub draws_random_values: bool,
}

pub trait Executor {
    fn profile(&self) -> Profile;

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported>;

    /// Makes one attempt under each set of conditions, and answers in the same order.
    /// Once the budget is spent, the outcomes are unknown.
    fn execute(&mut self, conditions: &[Conditions], pace: Pace) -> Vec<Observation>;

    /// How long the test may take under these conditions before it is taken to hang.
    fn timeout(&self, conditions: &Conditions) -> Duration;

    /// Attempts that nobody asked for, which were made to check a failure and showed something new.
    /// Each is handed over once.
    fn take_unrequested(&mut self) -> Vec<Observation>;

    /// The other tests that can run before this one in one process, in their usual order.
    fn neighbours(&mut self, scope: LoadScope) -> Vec<TestId>;

    /// The text of a file, given its path from the repository's root.
    fn source(&self, file: &str) -> Option<String>;

    /// Makes every later attempt a new process.
    fn stop_forking(&mut self);

    /// The runner's own command for these conditions, if it has one. It has not been tried.
    fn runner_command(&self, conditions: &Conditions) -> Option<Vec<String>>;

    /// Runs a command, and gives what it printed if it exits with an error.
    fn output_if_it_fails(&mut self, command: &[String]) -> Option<String>;

    /// What the user has asked for since the last call. Until it is taken, the budget seems to be spent.
    fn take_steer(&mut self) -> Option<Steer>;

    /// Once this share of the budget is spent, attempts are cut off and all of it seems to be spent. `None` ends that.
    fn set_ceiling(&mut self, share: Option<f64>);

    /// The share of the budget that is spent, from 0 to 1.
    fn budget_spent(&self) -> f64;

    fn is_out_of_time(&self) -> bool {
        self.budget_spent() >= 1.0
    }
}
