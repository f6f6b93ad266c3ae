//! What the quarantine covers, which tests enter it, and when one has earned its release.

mod admission;
mod cover;
mod narrowing;
mod release;
mod stopped;
mod verification;

pub use admission::{Grounds, Refusal, Vouched, may_qualify, qualifies, refusal, renew};
pub use cover::{Cover, Covers};
pub use narrowing::occurrences_meant_by;
pub use release::{Readiness, readiness};
pub use stopped::{Branch, stopped_passing};
pub use verification::{Replayed, Verification};
