//! Whether some work has made a test fail, and which of its commits did.

use super::{Conditions, Inputs, Millis, Tally, TestId, string_enum};
use serde::{Deserialize, Serialize};

/// The commits that a blame leaves open are the likeliest that together have this much of the chance.
const OPEN_SHARE: f64 = 0.95;

string_enum! {
    #[derive(Default)]
    BlameResult {
        /// It fails clearly more often here than at the base.
        Introduced = "introduced",
        /// It fails in the same way at the base, and not clearly less often.
        AlreadyThere = "already_there",
        /// It has not failed here.
        NotReproduced = "not_reproduced",
        #[default]
        NotEnoughEvidence = "not_enough_evidence",
    }
}

/// A state of the code at which the test can be tried.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revision {
    /// `None` stands for the uncommitted work.
    pub commit: Option<String>,
    pub subject: String,
    pub author: String,
    /// How the test has done at it.
    pub tally: Tally,
    /// The chance that it is the one that made the test fail.
    pub chance: f64,
    /// Why the test cannot be tried at it.
    pub skipped: Option<String>,
}

impl Revision {
    pub fn short_name(&self) -> String {
        self.commit.as_ref().map_or_else(|| "uncommitted".into(), |commit| format!("{commit:.8}"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Blame {
    pub test: TestId,
    /// When it began.
    pub at: Millis,
    pub elapsed_ms: u64,
    /// Those of the last revision.
    pub inputs: Inputs,
    pub result: BlameResult,
    /// The chance that the culprit is right, or without one, that the result is.
    pub confidence: f64,
    /// The conditions of every attempt.
    pub trigger: Conditions,
    /// The base, and then all that has come since, each after its parents. The last is what is checked out.
    pub revisions: Vec<Revision>,
    /// An index into `revisions`.
    pub culprit: Option<usize>,
    /// The failure that was seen here.
    pub message: String,
    /// Why there is no result, or no culprit.
    pub obstacle: Option<String>,
    pub notes: Vec<String>,
    /// What it is doing now.
    #[serde(skip)]
    pub activity: String,
    /// What the culprit changed.
    #[serde(skip)]
    pub diff: String,
}

impl Blame {
    pub fn base(&self) -> Option<&Revision> {
        self.revisions.first()
    }

    pub fn here(&self) -> Option<&Revision> {
        self.revisions.last()
    }

    pub fn culprit(&self) -> Option<&Revision> {
        self.revisions.get(self.culprit?)
    }

    /// Withdraws the result, which something outside the search has put in doubt.
    pub fn take_back(&mut self, why: impl Into<String>) {
        self.result = BlameResult::NotEnoughEvidence;
        self.confidence = 0.0;
        self.obstacle = Some(why.into());
    }

    pub fn attempts(&self) -> u32 {
        self.revisions.iter().map(|revision| revision.tally.runs()).sum()
    }

    /// The revisions that may still be the culprit, the likeliest first.
    pub fn suspects(&self) -> Vec<&Revision> {
        let mut suspects: Vec<&Revision> = self.revisions.iter().filter(|revision| revision.chance > 0.0).collect();
        suspects.sort_by(|one, other| other.chance.total_cmp(&one.chance));
        let mut chance_left = OPEN_SHARE * suspects.iter().map(|revision| revision.chance).sum::<f64>();
        suspects.retain(|revision| {
            let is_needed = chance_left > 0.0;
            chance_left -= revision.chance;
            is_needed
        });
        suspects
    }
}
