//! What the facts are taken to mean, as pure functions.

pub mod class;
pub mod coverage;
pub mod gate;
pub mod quarantine;
pub mod signal;
