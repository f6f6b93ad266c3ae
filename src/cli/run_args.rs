//! The grammar of the commands about runs.

use super::args::OriginArgs;
use crate::app::GateOptions;
use crate::campaign::Plan;
use crate::model::Shard;
use crate::suite::Select;
use clap::{Args, Subcommand};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct JudgingArgs {
    /// Let a test through that failed in the baseline too
    #[arg(long)]
    allow_still_failing: bool,
    /// An LCOV, Cobertura, JaCoCo or Go coverage report; may be given several times
    #[arg(long, value_name = "FILE")]
    pub coverage: Vec<PathBuf>,
    /// Also write the run as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Also append the run as Markdown, such as to a job's summary
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    /// A name under which runs have baselines of their own [default: the repository's]
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// The deployment that was tested, for the record
    #[arg(long, value_name = "URL")]
    target_url: Option<String>,
    /// Leave the quarantine file as it is
    #[arg(long)]
    no_auto_quarantine: bool,
}

impl JudgingArgs {
    pub fn judging(&self, branch: Option<String>) -> GateOptions {
        let (project, target_url, coverage) = (self.project.clone(), self.target_url.clone(), self.coverage.clone());
        let Self { allow_still_failing, no_auto_quarantine, .. } = *self;
        GateOptions { project, branch, target_url, coverage, allow_still_failing, no_auto_quarantine }
    }
}

#[derive(Args)]
pub struct RunArgs {
    /// `changed` for the tests that the diff can affect, or `covers:ID` for a key of `covers` in config
    #[arg(long, value_name = "WHICH")]
    pub select: Option<Select>,
    /// For `--select changed`: since the merge base with REV [default: the default branch]
    #[arg(long, value_name = "REV", requires = "select")]
    pub base: Option<String>,
    /// Run one of N shares of the tests
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// Rerun each failed test alone, up to N times [default: from config, else 0]
    #[arg(long, value_name = "N")]
    pub retries: Option<u32>,
    /// How long a runner may go without a test starting or ending [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = Plan::parse_seconds)]
    pub timeout: Option<Duration>,
    /// Write the run's events, for `gate` to join with other shards'
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Say what would run and why, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The branch to file the run under [default: the one checked out, else the CI's]
    #[arg(long)]
    pub branch: Option<String>,
    #[command(flatten)]
    pub judging: JudgingArgs,
}

#[derive(Args)]
pub struct GateArgs {
    /// Reports, folders, .gz or .zip files, or - for standard input
    pub files: Vec<PathBuf>,
    /// The reports cover only a part of the suite, so no test counts as dropped
    #[arg(long)]
    pub partial: bool,
    /// How many reports there must be. Events from `flakelab run --shard` say so themselves
    #[arg(long, value_name = "N")]
    pub expect: Option<usize>,
    #[command(flatten)]
    pub judging: JudgingArgs,
    #[command(flatten)]
    pub origin: OriginArgs,
}

#[derive(Args)]
pub struct RunsArgs {
    /// The start of a run's ID, or `latest`
    pub run: Option<String>,
    /// Give the classes against this run instead of the baseline
    #[arg(long, value_name = "RUN")]
    pub against: Option<String>,
}

#[derive(Subcommand)]
pub enum QuarantineCommand {
    /// List the entries, each with the evidence for its release
    List,
    /// Tolerate a flaky test's known failures
    Add(DeedArgs),
    /// Extend an entry, and cover the failures that have since been shown to be flakes
    Renew(DeedArgs),
    /// Return a test to the gate
    Release(DeedArgs),
    /// List every add, renewal and release
    Log,
}

#[derive(Args)]
pub struct DeedArgs {
    /// A test ID, PATH:LINE, or a part of a name that only one test has
    pub test: String,
    /// Why. Only a release that the test has earned needs none
    #[arg(long)]
    pub reason: Option<String>,
}
