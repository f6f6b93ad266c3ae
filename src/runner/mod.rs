//! The test runners: how to build a test, launch one attempt at it, and find its result in the report.
//!
//! [`Runner`] is what each of them implements, [`choose`] finds the one for a test, and [`judge`] turns its report
//! into an outcome. Nothing here starts a test. docs/runners.md says what each runner covers and how to add one.

mod abilities;
mod builder;
mod cargo;
mod custom;
pub mod delays;
mod descriptor;
mod exit_code;
mod files;
mod go;
mod gradle;
mod incident;
mod interface;
mod javascript;
mod judge;
mod jvm;
mod maven;
pub mod phpunit;
mod plugin;
mod python;
mod reading;
mod report_files;
mod rspec;
mod suite;
mod table;
mod target;
mod unsupported;
mod version;
mod words;

pub use abilities::{Launches, LoadScope, OrderFreedom};
pub use builder::{BuildFailure, Builder};
pub use cargo::doctests::PrintedDoctest;
pub use cargo::nextest::PackageBinaries;
pub use cargo::probe as cargo_probe;
pub use descriptor::{CiSetup, Descriptor};
pub use go::{constraints as go_constraints, module_name, namesakes as go_namesakes};
pub use interface::{Launch, Meeting, Runner};
pub use javascript::title_pattern;
pub use judge::{Judged, NO_RESULT, Sharing, go_panic_of, judge};
pub use python::commit::search_path_for_commit;
pub use reading::Reading;
pub use rspec::ExampleNames;
pub use suite::{ShownStep, SuiteRequest, SuiteStep};
pub use table::{check_names, choose, descriptor_for, is_own_litter, may_hide_tests};
pub use target::Target;
pub use unsupported::Unsupported;
pub use version::ToolVersion;
pub use words::split_off_number;
