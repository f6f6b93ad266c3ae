//! The options of `init` and `ci`.

use crate::app::Install;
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
    /// The URL of a release archive for Linux, which the workflows then download instead of building flakelab
    #[arg(long, value_name = "URL", requires_all = ["github", "sha256"], conflicts_with = "source")]
    pub archive: Option<String>,
    /// That archive's checksum, from the release's SHA256SUMS
    #[arg(long, value_name = "CHECKSUM", requires = "archive")]
    sha256: Option<String>,
}

impl InitArgs {
    pub fn install(&self) -> Install<'_> {
        match (&self.archive, &self.sha256) {
            (Some(url), Some(sha256)) => Install::FromArchive { url, sha256 },
            _ => Install::FromSource { url: self.source.as_deref() },
        }
    }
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
