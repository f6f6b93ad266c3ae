//! The form in which records travel through a git remote. docs/sync.md describes it. Nothing here does I/O.
//!
//! The structs in this folder are the whole of what leaves a machine, so a field that the history gains stays at home
//! until it is added here. What is read back is untrusted, and `checks` must pass it before it is stored.
//!
//! | File | Job |
//! | --- | --- |
//! | `record` | One file on the remote, and its name |
//! | `attempts`, `failure` | Thousands of attempts in a few kilobytes |
//! | `parts` | The lists of tests and the orders that many records have in common |
//! | `sources`, `investigation`, `blame`, `judgement` | What the attempts were made for, and what was made of them |
//! | `week` | The ref that a record goes to, and when that expires |

mod attempts;
mod blame;
mod checks;
mod failure;
mod investigation;
mod judgement;
mod parts;
mod record;
mod sources;
mod week;

pub use attempts::{Attempts, Packer};
pub use blame::SharedBlame;
pub use checks::MayRun;
pub use investigation::{SharedDiagnosis, SharedReplay, proving_attempts};
pub use judgement::Judgement;
pub use parts::{PartName, Parts};
pub use record::{File, Record, RecordName, Subject, Unreadable};
pub use sources::{SharedCampaign, SharedReport};
pub use week::{Week, weeks_to_keep};

/// Names some content. 64 bits tell apart far more files than a remote ever holds.
fn digest(content: &[u8]) -> String {
    format!("{:.16}", blake3::hash(content).to_hex())
}

/// For `skip_serializing_if`. Most fields of most attempts have their default.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
