//! The project's vocabulary as plain types, and the arithmetic on them. Nothing here does I/O.

mod attempt;
mod campaign;
pub mod commit;
pub mod conditions;
pub mod diagnosis;
pub mod encoding;
mod excerpt;
pub mod failure;
mod finding;
mod inputs;
mod origin;
mod outage;
mod outcome;
pub mod quarantine;
mod run;
mod run_test;
mod setting;
mod shard;
pub mod signature;
mod source;
pub mod stats;
mod string_enum;
mod summary;
mod test_id;
mod test_index;
pub mod text;
pub mod time;
mod trigger;
mod verdict;

pub use attempt::Attempt;
pub use campaign::{Campaign, CampaignId, Stop};
pub use conditions::Conditions;
pub use excerpt::{SourceExcerpt, Token, TokenKind};
pub use failure::{Failure, FailureKind};
pub use finding::{Finding, Hidden, Lang, Severity, Threshold};
pub use inputs::Inputs;
pub use origin::{Execution, Identity, Origin};
pub use outage::Outage;
pub use outcome::Outcome;
pub use run::{Coverage, Extent, Gate, Run, RunEnd};
pub use run_test::{Class, RunAttempt, RunTest, RunVerdicts, Totals};
pub use setting::{Company, Isolation, Network, Process, Setting};
pub use shard::Shard;
pub use source::{InvestigationKind, Source, SourceId, SourceKind};
pub(crate) use string_enum::string_enum;
pub use summary::{FailureGroup, Precedent, RecentRuns, RunResult, Summary};
pub use test_id::TestId;
pub use test_index::TestIndex;
pub use trigger::KnownTrigger;
pub use verdict::{Signal, Tally, Verdict};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;
