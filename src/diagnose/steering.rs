//! The user's say in a diagnosis: before it begins, and while it runs.

use super::experiments::{EXPERIMENTS, Experiment};
use crate::model::TestId;
use crate::model::diagnosis::Cause;
use crate::session::Budget;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Which experiments may run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The causes to look for. An empty list stands for all of them.
    pub only: Vec<Cause>,
    pub skip: Vec<Cause>,
    /// No other test may be run or loaded.
    pub is_alone: bool,
    /// The files and folders from which other tests may be taken. An empty list stands for all of them.
    pub within: Vec<TestId>,
}

impl Selection {
    pub fn includes(&self, cause: Cause) -> bool {
        (self.only.is_empty() || self.only.contains(&cause)) && !self.skip.contains(&cause)
    }

    pub fn may_run_other_tests(&self) -> bool {
        let is_selected = |experiment: &Experiment| experiment.causes.iter().any(|&cause| self.includes(cause));
        !self.is_alone && EXPERIMENTS.iter().any(|experiment| experiment.runs_other_tests && is_selected(experiment))
    }
}

/// What the user has asked of a running diagnosis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steer {
    Skip,
    /// Look for this cause now. The experiment that was running goes on afterwards.
    Choose(Cause),
}

/// Steers a diagnosis from another thread. Its clones share one state.
#[derive(Clone, Debug)]
pub struct Steering {
    budget: Budget,
    wish: Arc<Mutex<Option<Steer>>>,
}

impl Steering {
    /// The budget starts after the build.
    pub fn new(budget: Duration) -> Self {
        Self { budget: Budget::new(budget), wish: Arc::default() }
    }

    /// Gives up the experiment that is running.
    pub fn skip(&self) {
        self.ask(Steer::Skip);
    }

    /// Looks for this cause at once, even if it was left out or has been looked for already.
    pub fn choose(&self, cause: Cause) {
        self.ask(Steer::Choose(cause));
    }

    pub fn give_more_time(&self, more: Duration) {
        self.budget.extend(more);
    }

    pub fn time_left(&self) -> Duration {
        self.budget.time_left()
    }

    fn ask(&self, steer: Steer) {
        let mut wish = self.wish.lock().unwrap_or_else(PoisonError::into_inner);
        *wish = Some(steer);
        self.budget.interrupt();
    }

    pub fn budget(&self) -> Budget {
        self.budget.clone()
    }

    /// Hands over the latest wish. `resume` is called under the same lock, so that no interruption is left without one.
    pub(super) fn take_wish(&self, resume: impl FnOnce()) -> Option<Steer> {
        let mut wish = self.wish.lock().unwrap_or_else(PoisonError::into_inner);
        resume();
        wish.take()
    }
}
