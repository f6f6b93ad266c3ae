//! The options of `hunt`.

use super::diagnose::{AttemptArgs, parse_budget};
use crate::app::{App, HuntRequest};
use crate::model::Shard;
use crate::model::hunt::Quarry;
use anyhow::Result;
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
    /// One test, as a victim and as a polluter
    #[arg(long, value_name = "TEST", conflicts_with_all = ["select", "paths"])]
    test: Option<String>,
    /// For `--select changed`: since the merge base with REV [default: the default branch]
    #[arg(long, value_name = "REV", requires = "select")]
    base: Option<String>,
    /// How long to go on, builds included: seconds, or a span such as 30m [default: 10m, or 1m for chosen tests]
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
    pub fn request(&self, app: &App) -> Result<HuntRequest> {
        let quarry = match (&self.test, &self.select) {
            (Some(typed), _) => Quarry::Test(app.find_test(typed)?),
            (None, Some(_)) => Quarry::Changes,
            (None, None) => Quarry::Suite,
        };
        Ok(HuntRequest {
            paths: self.paths.clone(),
            quarry,
            base: self.base.clone(),
            budget: self.budget,
            shard: self.shard,
            restart: self.restart,
            plan: self.attempts.plan(),
        })
    }
}
