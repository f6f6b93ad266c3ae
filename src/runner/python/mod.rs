//! Python's runners: pytest, unittest and Django's test command.

mod choice;
pub mod commit;
mod discovery;
pub mod django;
mod environment;
mod helpers;
mod project_files;
pub mod pytest;
mod pytest_settings;
pub mod unittest;

/// The variable that pins the order of Python's sets.
const HASH_SEED: &str = "PYTHONHASHSEED";
