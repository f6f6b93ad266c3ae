//! The options of `rerun`.

use super::one_of;
use crate::campaign::Plan;
use crate::model::{Company, Isolation, Shard};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::time::Duration;

#[derive(Args)]
pub struct RerunArgs {
    /// A test ID (PATH::NAME), PATH:LINE, the name that CI printed, or a part of a name that only one test has
    pub test: String,
    /// Attempts to make [default: until 299 passes, 30 attempts without one, or 60 s]
    #[arg(long, value_name = "N")]
    runs: Option<u32>,
    /// Attempts at once, where they cannot collide [default: one per core]
    #[arg(long, value_name = "J", value_parser = Plan::parse_jobs)]
    jobs: Option<u32>,
    /// How long the test may take in one attempt [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = Plan::parse_seconds)]
    timeout: Option<Duration>,
    /// How long the build may take [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = Plan::parse_seconds)]
    build_timeout: Option<Duration>,
    /// The other tests to run it with; only the named one is judged
    #[arg(long, value_name = "TESTS", default_value = "alone", value_parser = one_of!(Company))]
    with: Company,
    /// Go on after a mixed result, to measure the failure rate
    #[arg(long)]
    no_early_exit: bool,
    /// How attempts are kept apart [default: namespace where it works, else copy]
    #[arg(long, value_name = "LEVEL", value_parser = one_of!(Isolation))]
    isolation: Option<Isolation>,
    /// Run the runner's own command for every attempt, with no warm process and no launcher
    #[arg(long)]
    fresh: bool,
    /// Make one of N shares of the attempts; `gate` joins their exports
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run the test as it is at this commit, and leave the working tree alone
    #[arg(long, value_name = "REVISION")]
    rev: Option<String>,
}

impl RerunArgs {
    pub fn plan(&self) -> Plan {
        let default = Plan::default();
        let runs = match self.shard {
            Some(shard) => {
                let runs_of_all_shards = self.runs.unwrap_or(default.planned());
                Some(shard.share(runs_of_all_shards).max(1))
            }
            None => self.runs,
        };
        Plan {
            runs,
            shard: self.shard,
            jobs: self.jobs,
            timeout: self.timeout.unwrap_or(default.timeout),
            build_timeout: self.build_timeout.unwrap_or(default.build_timeout),
            early_exit: !self.no_early_exit,
            company: self.with,
            isolation: self.isolation,
            fresh: self.fresh,
            revision: self.rev.clone(),
            ..default
        }
    }
}
