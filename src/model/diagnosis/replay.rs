//! Attempts under a known trigger, as `provoke` and `verify` make them.

use super::Race;
use crate::model::trace::SourceLine;
use crate::model::{Conditions, Inputs, Leak, Millis, Tally, TestId, string_enum};
use serde::{Deserialize, Serialize};

string_enum! {
    #[derive(Default)]
    ReplayResult {
        Fixed = "fixed",
        StillFailing = "still_failing",
        #[default]
        NotEnoughEvidence = "not_enough_evidence",
    }
}

/// Attempts under a known trigger: to show a failure, or to prove that it has gone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Replay {
    pub test: TestId,
    /// When it began.
    pub at: Millis,
    pub inputs: Inputs,
    #[serde(serialize_with = "Conditions::serialize_in_full")]
    pub trigger: Conditions,
    #[serde(flatten)]
    pub tally: Tally,
    /// The passes in a row that end it.
    pub needed: u32,
    /// How many of the needed attempts keep the trigger's own seeds.
    pub exact: u32,
    /// The cautious end of the earlier failure rate. Only a verification has one.
    pub earlier_rate: Option<f64>,
    /// The tests that run first and that failed themselves before the fix too.
    pub failed_first: Vec<TestId>,
    /// The trigger was found on the host's network.
    #[serde(skip)]
    pub had_host_network: bool,
    /// The failure that a verification is to rule out.
    #[serde(skip)]
    pub earlier_failure: EarlierFailure,
    /// The plans for the other triggers that a fix must remove. They are gone once the attempts begin.
    #[serde(skip)]
    pub others: Vec<Replay>,
    /// The triggers that a fix need not remove. They are not replayed, and a note says so.
    #[serde(skip)]
    pub lesser: Vec<Conditions>,
    pub result: ReplayResult,
    /// The edits since the test failed, if it is fixed and they are known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fix: Vec<Edit>,
    /// What the tests that ran first left changed, if the trigger asks for a comparison.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leaks: Vec<Leak>,
    /// The lines at which a delay could pause it, if the trigger asks for a trace.
    #[serde(skip)]
    pub traced: Vec<SourceLine>,
    /// The failure, or why there was no result.
    pub message: String,
    pub output: String,
    /// What the user should know about how the attempts ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl Replay {
    /// Whether it is to prove a fix. Otherwise it is to provoke a failure.
    pub fn is_verification(&self) -> bool {
        self.earlier_rate.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct EarlierFailure {
    pub signature: String,
    pub message: String,
    /// What a diagnosis found, if a delay brought it on.
    pub race: Option<Race>,
}

/// One part of a fix, known by the passage that it left in a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub path: String,
    /// The length of the passage.
    pub lines: usize,
    pub digest: String,
    /// How many such passages the fixed file has.
    pub occurrences: usize,
}
