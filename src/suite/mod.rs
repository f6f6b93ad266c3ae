//! Whole runs: which tests there are, which of them a change can affect, and running them.

mod execute;
mod imports;
pub mod own_command;
mod project;
mod project_run;
mod results;
mod select;
mod written_reports;

pub use execute::{Progress, Results, SuitePlan, execute};
pub use project::{Project, projects};
pub use select::{Reaches, Select, Selection, revision_to_compare, select};
