//! What the facts are taken to mean. Everything here is a pure function, and nothing else has an opinion on what
//! to tolerate.

pub mod class;
pub mod coverage;
pub mod early_stop;
pub mod gate;
pub mod grouping;
pub mod history;
pub mod investigations;
mod jobs;
pub mod join;
pub mod outage;
pub mod quarantine;
pub mod ranking;
pub mod rounds;
#[cfg(test)]
mod samples;
pub mod scattered;
mod signal;
pub mod summary;
