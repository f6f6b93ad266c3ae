//! What can be varied on purpose for an attempt.
//!
//! Each kind of condition has one file, with its flag, its words and its stored form. To add one, write that
//! file and add a line to the table below. The compiler then points to the places that must say who applies it, and
//! to its field in the JSON.

mod kind;
mod set;

pub use delays::Delay;
pub use kind::{ConditionKind, Flag};
pub use set::Conditions;

kind::condition_table! {
    after::After,
    shuffle_seed::ShuffleSeed,
    twice::Twice,
    hash_seed::HashSeed,
    random_seed::RandomSeed,
    zone::Zone,
    local_time::LocalTime,
    clock::Clock,
    load::Load,
    copies::Copies,
    procs::Procs,
    idle::Idle,
    race_detector::RaceDetector,
    beside::Beside,
    loading::Loading,
    compare_state::CompareState,
    restore::Restore,
    delays::Delays,
    trace_lines::TraceLines,
}
