//! The times at which a test failed and then passed again. `policy::scattered` finds them, and the store keeps them.

use super::{Millis, string_enum};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// One or more failures in a row, between two passes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lapse {
    /// How many passes and failures the test had before it.
    pub run: u32,
    /// How many attempts failed in it.
    pub length: u32,
    /// When it began.
    pub at: Millis,
    /// The signature of its first failure.
    pub signature: String,
    /// A fingerprint of that failure's message, which other tests can share.
    pub message: u32,
    /// The sources of the pass before it, of its first failure, of its last failure, and of the pass after it.
    pub reports: [i64; 4],
    /// The place of the first failure in its report.
    pub position: u32,
    /// It may have been on a short-lived branch or in a person's working tree, where tests are often broken.
    pub is_draft: bool,
    /// It ran in a person's working tree, so its commits may not be the code that was tested.
    pub is_local: bool,
}

impl Lapse {
    /// The source of its first failure.
    pub fn report(&self) -> i64 {
        self.reports[1]
    }
}

/// A test's latest lapses, and what it takes to tell that one more pass leaves them as they are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lapses {
    /// Oldest first.
    pub latest: Vec<Lapse>,
    /// The run from which on `latest` leaves out no lapse.
    pub whole_from: u32,
    /// The share of its runs that were of drafts, up to the end of its last lapse.
    pub draft_percent: u32,
    /// Fingerprints of the branches and places in which its latest result is a failure.
    pub failing_in: BTreeSet<u32>,
    /// When it last failed, or passed after a failure.
    pub moved_at: Millis,
}

impl Lapses {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

string_enum! {
    /// What git shows of the changes with which a lapse began and ended.
    #[derive(Default)]
    Change {
        /// It began or ended with no change that can reach the test.
        Unrelated = "unrelated",
        /// Changes that may reach the test came with it, as they do with many commits.
        Ordinary = "ordinary",
        /// The changes look like a break and its mending.
        Mended = "mended",
        /// Git does not have the commits.
        #[default]
        Unknown = "unknown",
    }
}

/// How closely a changed file bears on a test, the farthest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It is documentation, or the like.
    Prose,
    /// Imports lead from it to other tests only.
    OtherTests,
    /// Imports do not tell, as with a lock file or data.
    Possible,
    /// The test imports it, directly or not, or the config's `covers` says that it tests it.
    Imported,
    OwnFile,
}
