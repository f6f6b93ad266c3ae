//! The real binary, against real repositories, runners and terminals.

mod bad_input;
mod campaigns;
mod diagnose;
mod diff;
mod findings;
mod history;
mod isolation;
mod runners;
mod runs;
mod support;
mod workbench;
