//! What a hunt needs from whatever runs the tests of a neighbourhood.

use crate::diagnose::Trail;
use crate::model::conditions::{After, Beside, Condition, Twice};
use crate::model::diagnosis::Diagnosis;
use crate::model::trace::SourceLine;
use crate::model::{Conditions, TestId};
use crate::runner::{OrderFreedom, Unsupported};
use crate::session::TestEnd;
use anyhow::Result;
use std::time::Duration;

/// One process that is to run many tests.
#[derive(Clone, Debug, Default)]
pub struct Sweep {
    pub tests: Vec<TestId>,
    /// They hold for each of the tests: with [`Twice`] each runs twice, and with [`Beside`] all run at the same time.
    pub conditions: Conditions,
    pub launching: Launching,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Launching {
    #[default]
    Fresh,
    /// As a fork of a process that has loaded the whole neighbourhood, where that is possible.
    Forked,
    /// In the sandbox that is most like a plain run.
    Plain,
}

/// How a sweep went.
#[derive(Clone, Debug, Default)]
pub struct Swept {
    pub ends: Vec<TestEnd>,
    pub duration: Duration,
    /// Its process tried to reach something that its private network lacks.
    pub reached_out: bool,
    /// Why tests may have no result.
    pub trouble: String,
}

impl Sweep {
    pub fn of(tests: Vec<TestId>, conditions: Conditions) -> Self {
        Self { tests, conditions, launching: Launching::Fresh }
    }

    /// The conditions that make an attempt at `anchor` this sweep. If that is none of its tests, it runs after them.
    pub fn as_attempt_at(&self, anchor: &TestId) -> Conditions {
        let conditions = self.conditions.clone();
        if self.tests.iter().all(|test| test == anchor) {
            conditions.without::<Beside>()
        } else if conditions.has::<Beside>() {
            conditions.with(Beside(self.tests.iter().filter(|test| *test != anchor).cloned().collect()))
        } else if conditions.get() == Some(&Twice::Process) {
            conditions.with(After(self.tests.iter().flat_map(|test| [test.clone(), test.clone()]).collect()))
        } else {
            conditions.with(After(self.tests.clone()))
        }
    }
}

pub trait Ground {
    fn supports(&self, condition: &Condition) -> Result<(), Unsupported>;

    /// `None` if a test can only run by itself.
    fn order_freedom(&self) -> Option<OrderFreedom>;

    /// Whether each process draws its own hash seed. It does not if the project has pinned one.
    fn has_random_hash_seed(&self) -> bool;

    /// How many sweeps can run at the same time.
    fn at_once(&self) -> usize;

    /// Makes each sweep as an attempt at `anchor`. One that the end of the budget has cut off is `None`.
    /// `timeout` is how long one test may take.
    fn sweep(&mut self, anchor: &TestId, sweeps: &[Sweep], timeout: Duration) -> Result<Vec<Option<Swept>>>;

    /// Has a brief diagnosis follow a trail, and stores what that finds.
    fn follow(&mut self, test: &TestId, trail: &Trail, budget: Duration) -> Result<Diagnosis>;

    /// Whether the test's source sleeps, starts threads or waits.
    fn depends_on_timing(&mut self, test: &TestId) -> bool;

    fn place_of(&mut self, test: &TestId) -> Option<SourceLine>;

    /// It is zero once the hunt has been stopped, for whichever reason.
    fn time_left(&self) -> Duration;
}
