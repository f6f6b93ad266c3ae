//! How long a session may go on. Another thread can lengthen that, or interrupt the attempts that are running.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Its clones share one state.
#[derive(Clone, Debug)]
pub struct Budget(Arc<Mutex<State>>);

#[derive(Debug, Default)]
struct State {
    allowed: Duration,
    began: Option<Instant>,
    is_interrupted: bool,
    /// The share at which attempts are stopped for the time being.
    ceiling: Option<f64>,
    /// It stays set if the budget is lengthened afterwards, since the attempts have been stopped all the same.
    has_reached_ceiling: bool,
}

impl State {
    fn spent(&self) -> Duration {
        self.began.map_or(Duration::ZERO, |began| began.elapsed())
    }

    fn share_spent(&self) -> f64 {
        self.spent().div_duration_f64(self.allowed).min(1.0)
    }
}

impl Budget {
    /// No time is spent until a session takes the budget.
    pub fn new(allowed: Duration) -> Self {
        Self(Arc::new(Mutex::new(State { allowed, ..State::default() })))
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
        self.state().share_spent()
    }

    /// Stops the session once this share is spent, until `Session::lift_ceiling` is called.
    pub fn set_ceiling(&self, share: f64) {
        self.state().ceiling = Some(share);
    }

    /// Says whether the ceiling had been reached.
    pub(super) fn lift_ceiling(&self) -> bool {
        let mut state = self.state();
        state.ceiling = None;
        std::mem::take(&mut state.has_reached_ceiling)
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
        let mut state = self.state();
        state.has_reached_ceiling |= state.ceiling.is_some_and(|ceiling| state.share_spent() >= ceiling);
        state.is_interrupted || state.has_reached_ceiling || state.spent() >= state.allowed
    }
}
