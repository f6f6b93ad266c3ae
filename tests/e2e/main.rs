//! The real binary, against real repositories, runners and terminals.

mod bad_input;
mod campaigns;
mod causes;
mod diagnose;
mod diff;
mod faults;
mod findings;
mod history;
mod hostile_reports;
mod isolation;
mod json;
mod jvm;
mod nightly;
mod runners;
mod runs;
mod sandbox_fidelity;
mod screen_thread;
mod session;
mod signatures;
mod store_format;
mod support;
mod team;
mod trial;
mod upgrade;
mod verdicts;
mod workbench;
