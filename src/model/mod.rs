//! The project's vocabulary as plain types, and the arithmetic on them. No I/O.

mod attempt;
mod campaign;
pub mod diagnosis;
mod finding;
pub mod quarantine;
mod reported;
mod run;
pub mod signature;
mod source;
pub mod stats;
mod test_id;
pub mod text;
pub mod time;
mod verdict;
mod words;

pub use attempt::{Attempt, Company, Conditions, Isolation, Network, Outcome, Process};
pub use campaign::{Campaign, Stop};
pub use finding::{Finding, Hidden, Lang, Severity, Threshold};
pub use reported::{Execution, FailureKind, Identity, Origin, Reported, Sighting, Summary};
pub use run::{Class, Coverage, Extent, Gate, Run, RunTest, Seal, Shard, Totals, Try};
pub use source::{Source, Token, TokenKind};
pub use test_id::TestId;
pub use verdict::{Signal, Tally, Verdict};
pub(crate) use words::words;

/// Milliseconds since the Unix epoch.
pub type Millis = i64;
