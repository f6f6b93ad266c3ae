//! What the facts are taken to mean, as pure functions.

pub mod signal;
