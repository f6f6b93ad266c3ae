//! The options of `hunt`.

use super::diagnose::{AttemptArgs, parse_budget};
use crate::app::HuntRequest;
use crate::model::Shard;
use clap::Args;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct HuntArgs {
    /// The files and folders whose tests to hunt [default: all]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// `changed` for the tests that the diff adds or changes, as victims and as polluters
    #[arg(long, value_name = "WHICH", value_parser = ["changed"], hide_possible_values = true)]
    select: Option<String>,
    /// For `--select changed`: since the merge base with REV [default: the default branch]
    #[arg(long, value_name = "REV", requires = "select")]
    base: Option<String>,
    /// How long to go on, builds included: seconds, or a span such as 30m [default: 10m, or 1m for the changes]
    #[arg(long, value_name = "TIME", value_parser = parse_budget)]
    budget: Option<Duration>,
    /// Make one of N shares of the sweeps
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Start anew, rather than go on from an unfinished hunt and from diagnoses of the same code
    #[arg(long)]
    restart: bool,
    /// Also append the answer as Markdown, such as to a job's summary
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
    #[command(flatten)]
    attempts: AttemptArgs,
}

impl HuntArgs {
    pub fn request(&self) -> HuntRequest {
        HuntRequest {
            paths: self.paths.clone(),
            is_of_changes: self.select.is_some(),
            base: self.base.clone(),
            budget: self.budget,
            shard: self.shard,
            restart: self.restart,
            plan: self.attempts.plan(),
        }
    }
}
