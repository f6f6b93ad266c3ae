//! The options of `scan` and `baseline findings`.

use super::one_of;
use crate::git::Scope;
use crate::model::Threshold;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(Args)]
pub struct ScanArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Exit with 1 if a finding that is not hidden is this severe or worse [default: from config, else none]
    #[arg(long, value_name = "SEVERITY", value_parser = one_of!(Threshold))]
    pub fail_on: Option<Threshold>,
    /// Rerun each flagged test N times against the working tree, and add the verdict to its findings
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "5")]
    pub rerun: Option<u32>,
    /// Also list the findings that the baseline or a comment hides
    #[arg(long)]
    pub show_hidden: bool,
    /// Also copy the answer to the clipboard
    #[arg(long)]
    pub copy: bool,
}

#[derive(Args)]
pub struct BaselineArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Accept nothing, and remove the entries that no longer match a finding
    #[arg(long, conflicts_with = "ScopeArgs")]
    pub prune: bool,
}

#[derive(Args)]
#[group(multiple = false)]
pub struct ScopeArgs {
    /// Only what is staged
    #[arg(long)]
    staged: bool,
    /// Everything since the merge base with REV
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Every line of every test file
    #[arg(long)]
    all: bool,
}

impl ScopeArgs {
    /// `None` if no scope was given. The commands differ in their default.
    pub fn chosen(&self) -> Option<Scope> {
        if let Some(revision) = &self.base {
            Some(Scope::Base(revision.clone()))
        } else if self.staged {
            Some(Scope::Staged)
        } else if self.all {
            Some(Scope::All)
        } else {
            None
        }
    }
}
