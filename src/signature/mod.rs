//! Tells which assertion or throw failed, in a form that survives moved lines and changing values.
//! docs/signatures.md says what it promises.
//!
//! 1. `read` has one reader for each language's way of printing a failure.
//! 2. `sources` finds the project's files that a stack trace names, and `code` their statements.
//! 3. `site` names a failure by those statements, and `wording` by its message.
//! 4. `identify` makes a `Fault` of both.
//!
//! Quarantine files hold the digests that are made here. A change to how they are made turns known failures red.

mod code;
mod identify;
mod read;
mod site;
mod sources;
mod wording;

#[cfg(test)]
mod tests;

pub use sources::Version;

use crate::git::Repo;
use crate::model::{Attempt, Outcome, text};
use crate::report::failure::Account;
use sources::Sources;
use std::sync::{Mutex, PoisonError};

/// Gives failures their signatures. It reads nothing until a failure needs it, and then each file once.
pub struct Signer {
    sources: Mutex<Sources>,
}

impl Signer {
    pub fn new(repo: &Repo) -> Self {
        Self { sources: Mutex::new(Sources::new(repo)) }
    }

    /// Gives the attempt's failure, if it has one, its faults and the signature that stands for them all.
    pub fn sign(&self, attempt: &mut Attempt, accounts: &[Account], version: Version) {
        let Some(failure) = &mut attempt.failure else { return };
        let thrown = read::all(&attempt.test, attempt.outcome, &failure.message, accounts);
        let mut sources = self.sources.lock().unwrap_or_else(PoisonError::into_inner);
        let identified = identify::faults(&thrown, &attempt.test, &mut sources, version);

        // A report's own message may be empty, or the test's name, or something that the test logged.
        if attempt.outcome == Outcome::Fail && !identified.explains(&failure.message) {
            failure.message = text::headline(&identified.messages[0]);
        }
        failure.narrow(identified.faults);
    }
}

/// A message without its changing values, or `None` if that leaves only what any assertion might say.
pub fn telling_words(message: &str) -> Option<String> {
    let wording = wording::Wording::of(message);
    (!wording.is_vague()).then(|| format!("{}\n{}", wording.words, wording.wanted))
}

/// Compiles one of this module's own patterns.
fn pattern(text: &str) -> regex::Regex {
    regex::Regex::new(text).expect("a valid pattern")
}
