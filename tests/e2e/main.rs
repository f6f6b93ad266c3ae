//! The real binary, against real repositories, runners and terminals.

mod bad_input;
mod campaigns;
mod diagnose;
mod diff;
mod faults;
mod findings;
mod history;
mod isolation;
mod nightly;
mod runners;
mod runs;
mod support;
mod team;
mod workbench;
