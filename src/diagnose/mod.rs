//! From experiments to causes. docs/diagnose.md describes the method.
//!
//! An experiment only decides what to execute next. It asks an [`Executor`], which is a session for a real test
//! and a simulation in our own tests. What an experiment finds is a lead, and only [`confirm`] makes it a cause.
//!
//! | File | Job |
//! | --- | --- |
//! | `experiments` | The ways to look for each cause |
//! | `schedule`, `steering` | Which experiment comes next, and the user's say in that |
//! | `diagnoser`, `table`, `record`, `leads` | The state of a diagnosis, and the steps that experiments are made of |
//! | `confirm`, `evidence` | From a lead to a cause |
//! | `explain` | What a polluter leaks, who cleans up after it, and the runner's own command |
//! | `conclusion`, `resume` | The answer, and going on from an earlier one |
//! | `trail` | The brief diagnosis that follows up what a hunt has seen |
//! | `replay`, `verify_race` | `provoke` and `verify` |

mod conclusion;
mod confirm;
mod diagnoser;
mod evidence;
mod executor;
mod experiments;
mod explain;
mod hints;
mod leads;
mod record;
mod replay;
mod resume;
mod schedule;
mod session_executor;
#[cfg(test)]
mod simulation;
mod steering;
mod table;
mod trail;
mod verify_race;

pub use evidence::chance_of_so_many_failures;
#[cfg(test)]
pub use executor::Profile;
pub use executor::{Executor, Pace};
pub use experiments::delays::suggests_a_race;
pub use experiments::{BUSY_LOOPS, dates_for_many_tests, far_zones};
pub use hints::{Hints, ReportedFailure};
pub use replay::{plan_verification, replay, with_new_seeds};
pub use resume::Earlier;
pub use session_executor::SessionExecutor;
#[cfg(test)]
pub use steering::Steer;
pub use steering::{Selection, Steering};
pub use table::is_obstacle_to;
pub use trail::{Clue, SharedPolluters, Trail, follow};

use crate::model::diagnosis::Diagnosis;
use diagnoser::Diagnoser;
use schedule::Schedule;

/// What a diagnosis starts from.
#[derive(Default)]
pub struct Outset {
    /// It says which test this is about, and is filled in.
    pub diagnosis: Diagnosis,
    pub hints: Hints,
    pub selection: Selection,
    pub earlier: Option<Earlier>,
}

/// Experiments until nothing is left to try or the budget is spent.
/// `show` is given the diagnosis so far whenever it changes.
pub fn diagnose(executor: &mut dyn Executor, outset: Outset, show: &mut dyn FnMut(&Diagnosis)) -> Diagnosis {
    let Outset { diagnosis, hints, selection, earlier } = outset;
    let mut diagnoser = Diagnoser::new(executor, &hints, &selection, diagnosis, show);
    if let Some(earlier) = earlier {
        diagnoser.go_on_from(earlier);
    }
    let left_out = Schedule::new(&diagnoser).run(&mut diagnoser);
    diagnoser.conclude(left_out)
}
