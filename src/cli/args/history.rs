//! The options of `history` and `sync`.

use super::one_of;
use crate::app::{Filter, Grouping, Order, SyncRequest};
use crate::model::{Millis, Signal, time};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};

#[derive(Args, Default)]
#[command(disable_help_subcommand = true)]
pub struct HistoryArgs {
    /// Tell this test's whole story
    pub test: Option<String>,
    /// Only tests with this signal
    #[arg(long, value_parser = one_of!(Signal))]
    signal: Option<Signal>,
    /// Only tests that have run on this branch
    #[arg(long)]
    branch: Option<String>,
    /// Only tests that have run within this span, such as 7d
    #[arg(long, value_name = "SPAN", value_parser = time::parse_span)]
    since: Option<Millis>,
    /// The order of the tests
    #[arg(long, default_value = "worst", value_parser = one_of!(Order))]
    pub sort: Order,
    /// List the tests under their files, their owners or their commonest failures
    #[arg(long, default_value = "none", value_parser = one_of!(Grouping))]
    pub group: Grouping,
    #[command(subcommand)]
    pub command: Option<HistoryCommand>,
}

impl HistoryArgs {
    pub fn filter(&self, now: Millis) -> Filter {
        Filter { signal: self.signal, branch: self.branch.clone(), since: self.since.map(|span| now - span) }
    }
}

#[derive(Subcommand)]
pub enum HistoryCommand {
    /// Delete old attempts. No other command deletes any
    Prune {
        /// A span, such as 90d or 12w. The unit m is minutes
        #[arg(long, value_name = "SPAN", value_parser = time::parse_span)]
        older_than: Millis,
    },
}

#[derive(Args)]
pub struct SyncArgs {
    /// A remote's name, or a URL
    #[arg(default_value = SyncRequest::USUAL_REMOTE)]
    pub remote: String,
    /// Send nothing
    #[arg(long)]
    pub pull_only: bool,
}
