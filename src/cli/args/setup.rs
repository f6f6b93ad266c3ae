//! The options of `init` and `ci`.

use crate::model::{Millis, time};
use clap::{Args, Subcommand};
use std::path::PathBuf;

#[derive(Args)]
pub struct InitArgs {
    /// Also add workflows for pull requests and for a nightly run
    #[arg(long)]
    pub github: bool,
    /// The git URL from which the workflows install flakelab [default: the repository variable FLAKELAB_SOURCE]
    #[arg(long, value_name = "URL", requires = "github")]
    pub source: Option<String>,
}

#[derive(Subcommand)]
pub enum CiCommand {
    /// Rebuild the history, the runs and the baseline from the nightly workflow's artifacts
    History {
        /// The only branch whose artifacts count
        #[arg(long)]
        branch: String,
        /// How far back to go
        #[arg(long, value_name = "SPAN", default_value = "45d", value_parser = time::parse_span)]
        since: Millis,
    },
    /// Open or update a pull request that replaces the quarantine file
    Propose {
        /// The new quarantine file
        file: PathBuf,
        /// The branch to merge into
        #[arg(long)]
        branch: String,
    },
}
