//! From experiments to a cause. docs/diagnose.md describes the method.
//!
//! An experiment only decides what to execute next. It asks an [`Executor`], which is a session for a real test
//! and a simulation in our own tests. What an experiment finds is a lead, and only [`confirm`] makes it a cause.

mod confirm;
mod diagnoser;
mod evidence;
mod executor;
mod experiments;
mod replay;
mod session_executor;
#[cfg(test)]
mod simulation;

pub use diagnoser::Hints;
pub use replay::{attempts_to_show, plan_verification, replay};
pub use session_executor::SessionExecutor;

use crate::model::diagnosis::Diagnosis;
use diagnoser::Diagnoser;
use executor::Executor;

/// Experiments until a cause is proven or the budget is spent, and fills in `diagnosis`.
/// `show` is given the diagnosis so far whenever it changes.
pub fn diagnose(
    executor: &mut dyn Executor,
    hints: &Hints,
    diagnosis: Diagnosis,
    show: &mut dyn FnMut(&Diagnosis),
) -> Diagnosis {
    let mut diagnoser = Diagnoser::new(executor, hints, diagnosis, show);
    let proven = experiments::find_cause(&mut diagnoser);
    diagnoser.conclude(proven)
}
