//! The subcommands and options of `quarantine`.

use crate::app::Group;
use crate::model::quarantine::{Breadth, Choices};
use crate::model::time::Moment;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum QuarantineCommand {
    /// List the entries, each with the evidence for its release
    List,
    /// Tolerate a flaky test's known failures
    Add(AddArgs),
    /// Extend entries, and cover the failures that have since been shown to be flakes
    Renew(RenewArgs),
    /// Give entries another owner
    HandOver(HandOverArgs),
    /// Let tests' failures fail the build again
    Release(ReleaseArgs),
    /// Resolve git's conflicts in the quarantine file, keeping what both sides have done
    Merge,
    /// List every change, and who made it
    Log,
}

#[derive(Args)]
pub struct AddArgs {
    /// Each is a test ID, PATH:LINE, the name that CI printed, or a part of a name that only one test has
    #[arg(value_name = "TEST", required = true)]
    pub tests: Vec<String>,
    /// Cover every failure whose message has this text, in place of the failures that are stored
    #[arg(long = "match", value_name = "TEXT", value_parser = Breadth::parse_text)]
    matching: Option<Breadth>,
    /// Cover every failure, whatever it says
    #[arg(long, conflicts_with = "matching")]
    any_failure: bool,
    #[command(flatten)]
    pub terms: TermArgs,
}

impl AddArgs {
    pub fn choices(&self) -> Choices {
        let breadth = self.matching.clone().or(self.any_failure.then_some(Breadth::AnyFailure));
        Choices { breadth, ..self.terms.choices() }
    }
}

/// What an addition and a renewal both take.
#[derive(Args)]
pub struct TermArgs {
    /// The reason, for whoever reviews the change
    #[arg(long)]
    pub reason: Option<String>,
    /// Who is to mend it [default for a new entry: from CODEOWNERS, else git's user]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    owner: Option<String>,
    /// Where the work on it is tracked
    #[arg(long, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    issue: Option<String>,
    /// Its last day, such as 2027-03-31, or a span such as 6w [default: quarantine.expiry_days from now]
    #[arg(long, value_name = "DATE", value_parser = Choices::parse_until)]
    until: Option<Moment>,
    /// Go ahead even if the history here shows only failures
    #[arg(long)]
    force: bool,
}

impl TermArgs {
    pub fn choices(&self) -> Choices {
        let (owner, issue) = (self.owner.clone(), self.issue.clone());
        Choices { breadth: None, force: self.force, owner, issue, until: self.until }
    }
}

#[derive(Args)]
pub struct RenewArgs {
    /// The tests, named as for `add`
    #[arg(value_name = "TEST", required_unless_present = "expiring")]
    pub tests: Vec<String>,
    /// All entries that have expired, or will within a week
    #[arg(long)]
    expiring: bool,
    #[command(flatten)]
    pub terms: TermArgs,
}

impl RenewArgs {
    pub fn groups(&self) -> Vec<Group> {
        Vec::from_iter(self.expiring.then_some(Group::Expiring))
    }
}

#[derive(Args)]
pub struct HandOverArgs {
    /// The tests, named as for `add`
    #[arg(value_name = "TEST", required_unless_present = "from")]
    pub tests: Vec<String>,
    /// All entries of this owner
    #[arg(long, value_name = "OWNER", value_parser = NonEmptyStringValueParser::new())]
    from: Option<String>,
    /// The new owner
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    owner: String,
    /// The reason, for whoever reviews the change
    #[arg(long)]
    pub reason: Option<String>,
}

impl HandOverArgs {
    pub fn groups(&self) -> Vec<Group> {
        Vec::from_iter(self.from.clone().map(Group::OwnedBy))
    }

    pub fn choices(&self) -> Choices {
        Choices { owner: Some(self.owner.clone()), ..Choices::default() }
    }
}

#[derive(Args)]
pub struct ReleaseArgs {
    /// The tests, named as for `add`
    #[arg(value_name = "TEST", required_unless_present_any = ["ready", "gone"])]
    pub tests: Vec<String>,
    /// All that have earned their release
    #[arg(long)]
    ready: bool,
    /// All whose test no longer exists
    #[arg(long)]
    gone: bool,
    /// The reason, for whoever reviews the change. A test that has earned its release, or is gone, needs none
    #[arg(long)]
    pub reason: Option<String>,
}

impl ReleaseArgs {
    pub fn groups(&self) -> Vec<Group> {
        self.ready.then_some(Group::Ready).into_iter().chain(self.gone.then_some(Group::Gone)).collect()
    }
}
