//! The options of each command, by subject. Their doc comments are the text of `--help`.

mod conditions;
pub mod diagnose;
pub mod findings;
pub mod history;
pub mod hunt;
pub mod quarantine;
pub mod reports;
pub mod rerun;
pub mod runs;
pub mod setup;

use crate::model::string_enum;
use clap::Subcommand;

string_enum! {
    /// How an answer is printed.
    Format {
        Text = "text",
        Json = "json",
        Cards = "cards",
        Markdown = "markdown",
        Sarif = "sarif",
        Github = "github",
        Junit = "junit",
    }
}

/// A parser for an enum made by `string_enum!`, so that `--help` lists its spellings. The file that uses it must
/// import clap's `PossibleValuesParser` and `TypedValueParser`.
macro_rules! one_of {
    ($words:ty) => {
        PossibleValuesParser::new(<$words>::ALL.iter().map(|word| word.as_str())).try_map(|word| word.parse::<$words>())
    };
}

pub(super) use one_of;

#[derive(Subcommand)]
pub enum BaselineCommand {
    /// Hide today's findings so that only new ones show. Without a scope, this covers every test file
    Findings(findings::BaselineArgs),
    /// Pin the run that later runs are compared with
    Run(runs::PinArgs),
}
