//! The options of `import` and `export`, and those that say where a report was made.

use crate::app::origin;
use crate::model::{Millis, Origin, time};
use clap::Args;
use std::path::PathBuf;

#[derive(Args)]
pub struct ImportArgs {
    /// Reports, folders, .gz or .zip files, or - for standard input
    #[arg(default_value = "-")]
    pub files: Vec<PathBuf>,
    /// When the tests ran, for a report that does not say [default: now]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub at: Option<Millis>,
    #[command(flatten)]
    pub origin: OriginArgs,
}

fn parse_time(typed: &str) -> Result<Millis, &'static str> {
    time::parse(typed).ok_or("give a time such as 2026-01-31T12:00:00Z")
}

#[derive(Args)]
pub struct ExportArgs {
    /// A file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Only this run: the start of its ID, or `latest`
    #[arg(long)]
    pub run: Option<String>,
}

#[derive(Args)]
pub struct OriginArgs {
    /// The commit that was tested, such as 4f2a9c1 or HEAD [default: from the CI's variables]
    #[arg(long)]
    commit: Option<String>,
    /// The branch that was tested [default: from the CI's variables]
    #[arg(long)]
    pub branch: Option<String>,
    /// The workflow that made the reports [default: from the CI's variables]
    #[arg(long)]
    workflow: Option<String>,
    /// The job that made the reports [default: from the CI's variables]
    #[arg(long)]
    job: Option<String>,
    /// The share of the tests that the reports cover [default: from the CI's variables]
    #[arg(long, value_name = "I/N")]
    shard: Option<String>,
    /// The system on which the tests ran [default: from the CI's variables]
    #[arg(long)]
    platform: Option<String>,
    /// The CI's ID for this run of the job [default: from the CI's variables]
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Ignore the CI's variables, for reports that were downloaded from another run
    #[arg(long)]
    no_ci_variables: bool,
}

impl OriginArgs {
    pub fn origin(&self) -> Origin {
        let from_ci =
            if self.no_ci_variables { Origin::default() } else { origin::from_ci(|name| std::env::var(name).ok()) };
        Origin {
            commit: self.commit.clone().or(from_ci.commit),
            branch: self.branch.clone().or(from_ci.branch),
            workflow: self.workflow.clone().or(from_ci.workflow),
            job: self.job.clone().or(from_ci.job),
            shard: self.shard.clone().or(from_ci.shard),
            platform: self.platform.clone().or(from_ci.platform),
            run: self.run.clone().or(from_ci.run),
            target: None,
        }
    }
}
