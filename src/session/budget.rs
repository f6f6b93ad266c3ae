//! How long a session may go on. Another thread can lengthen that, or interrupt the attempts that are running.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Its clones share one state.
#[derive(Clone, Debug)]
pub struct Budget(Arc<Mutex<State>>);

#[derive(Debug)]
struct State {
    allowed: Duration,
    began: Option<Instant>,
    is_interrupted: bool,
}

impl State {
    fn spent(&self) -> Duration {
        self.began.map_or(Duration::ZERO, |began| began.elapsed())
    }
}

impl Budget {
    /// No time is spent until a session takes the budget.
    pub fn new(allowed: Duration) -> Self {
        Self(Arc::new(Mutex::new(State { allowed, began: None, is_interrupted: false })))
    }

    pub fn unlimited() -> Self {
        Self::new(Duration::MAX)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn begin(&self) {
        self.state().began = Some(Instant::now());
    }

    pub fn extend(&self, more: Duration) {
        let mut state = self.state();
        state.allowed = state.allowed.saturating_add(more);
    }

    pub fn time_left(&self) -> Duration {
        let state = self.state();
        state.allowed.saturating_sub(state.spent())
    }

    /// From 0 to 1.
    pub fn share_spent(&self) -> f64 {
        let state = self.state();
        state.spent().div_duration_f64(state.allowed).min(1.0)
    }

    /// Stops the session until `Session::resume` is called.
    pub fn interrupt(&self) {
        self.state().is_interrupted = true;
    }

    /// Says whether there was an interruption.
    pub(super) fn end_interruption(&self) -> bool {
        std::mem::take(&mut self.state().is_interrupted)
    }

    pub(super) fn forbids_attempts(&self) -> bool {
        let state = self.state();
        state.is_interrupted || state.spent() >= state.allowed
    }
}
