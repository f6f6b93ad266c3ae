//! The subcommands and options of `quarantine`.

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum QuarantineCommand {
    /// List the entries, each with the evidence for its release
    List,
    /// Tolerate a flaky test's known failures
    Add(ChangeArgs),
    /// Extend an entry, and cover the failures that have since been shown to be flakes
    Renew(ChangeArgs),
    /// Let a test's failures fail the build again
    Release(ChangeArgs),
    /// List every addition, renewal and release
    Log,
}

#[derive(Args)]
pub struct ChangeArgs {
    /// A test ID, PATH:LINE, the name that CI printed, or a part of a name that only one test has
    pub test: String,
    /// The reason, for whoever reviews the change. Only a release that the test has earned needs none
    #[arg(long)]
    pub reason: Option<String>,
}
