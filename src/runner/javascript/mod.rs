//! The JavaScript runners.
//!
//! They differ in little but their command lines. So `runner` implements `Runner` once for all of them, and each
//! framework's file says what is its own.
//!
//! `script` reads what `npm test` runs. For a rerun, `choice` picks one of its commands. For a whole run, `plan` takes
//! them all, and `suite` makes processes of them.
//!
//! No framework has options for a random seed, an exact order or a search for leaks. `conditions` hands those to our
//! helpers.

pub mod jest;
pub mod mocha;
pub mod node;
pub mod playwright;
pub mod title_pattern;
pub mod vitest;

mod attempt_file;
mod choice;
mod conditions;
mod coverage;
mod detection;
mod environment;
mod marks;
mod namesakes;
mod options;
mod package;
mod plan;
mod project;
mod runner;
mod script;
mod suite;
mod suite_files;
mod suite_reading;
mod titles;
mod tools;
mod usual_order;
