//! The project's vocabulary as plain types, and the arithmetic on them. No I/O.

mod attempt;
mod campaign;
pub mod conditions;
pub mod diagnosis;
pub mod encoding;
pub mod failure;
mod finding;
pub mod quarantine;
mod reported;
mod run;
pub mod signature;
mod source;
pub mod stats;
mod string_enum;
mod test_id;
pub mod text;
pub mod time;
mod verdict;

pub use attempt::{Attempt, Company, Isolation, Network, Outcome, Process, Setting};
pub use campaign::{Campaign, Stop};
pub use conditions::Conditions;
pub use failure::{Failure, FailureKind};
pub use finding::{Finding, Hidden, Lang, Severity, Threshold};
pub use reported::{Execution, FailureGroup, Identity, Origin, Reported, Sighting, Summary};
pub use run::{Class, Coverage, Extent, Gate, Run, RunEnd, RunTest, Shard, Totals, Try};
pub use source::{SourceExcerpt, Token, TokenKind};
pub(crate) use string_enum::string_enum;
pub use test_id::TestId;
pub use verdict::{Signal, Tally, Verdict};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;
