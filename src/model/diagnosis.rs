//! Why a test fails: what was varied, what that showed, and whether a fix holds.
//!
//! A *trigger* is a set of conditions under which the test fails, and its *control* is one under which it does not.

use super::{Conditions, Inputs, InvestigationKind, Leak, Millis, Tally, TestId, string_enum};
use serde::{Deserialize, Serialize};

string_enum! {
    /// docs/diagnose.md says what each cause means.
    #[derive(Default)]
    Cause {
        Polluted = "polluted",
        NeedsSetup = "needs-setup",
        NotRepeatable = "not-repeatable",
        HashSeed = "hash-seed",
        RandomSeed = "random-seed",
        Timezone = "timezone",
        Clock = "clock",
        CpuLoad = "cpu-load",
        Concurrency = "concurrency",
        DataRace = "data-race",
        Unexplained = "unexplained",
        AlwaysFails = "always-fails",
        #[default]
        NotReproduced = "not-reproduced",
    }
}

string_enum! {
    #[derive(Default)]
    ExperimentResult {
        #[default]
        Running = "running",
        Nothing = "nothing",
        /// A failure was seen, and is yet to be proven against a control.
        Lead = "lead",
        Confirmed = "confirmed",
    }
}

/// One row in a diagnosis's table: a search, or a trigger held against its control.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Experiment {
    /// The cause that it looks for.
    pub cause: Cause,
    /// What was tried, in words that complete "the test was run …".
    pub what: String,
    pub trigger: Tally,
    /// A search has no control.
    pub control: Option<Tally>,
    #[serde(rename = "showing")]
    pub result: ExperimentResult,
}

/// Failures of one kind under one set of conditions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provoked {
    #[serde(serialize_with = "Conditions::serialize_in_full")]
    pub conditions: Conditions,
    pub count: u32,
    pub signature: String,
    pub message: String,
}

/// How a test did under a trigger and under its control, with one of the failures as an example.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proof {
    #[serde(serialize_with = "Conditions::serialize_in_full")]
    pub trigger: Conditions,
    pub with_trigger: Tally,
    /// There is none if the test failed by itself and nothing explains why.
    #[serde(serialize_with = "Conditions::serialize_optional_in_full")]
    pub control: Option<Conditions>,
    pub with_control: Tally,
    pub signature: String,
    pub message: String,
    pub output: String,
    /// The tests that ran first and failed themselves.
    pub failed_first: Vec<TestId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    pub test: TestId,
    /// When it began.
    pub at: Millis,
    pub elapsed_ms: u64,
    pub inputs: Inputs,
    pub commit: Option<String>,
    pub cause: Cause,
    /// The smallest set of tests that pollutes the test, or that it needs.
    pub culprits: Vec<TestId>,
    /// There is none if no failure was proven.
    pub proof: Option<Proof>,
    /// How the test did when nothing provoked it.
    pub natural: Tally,
    pub experiments: Vec<Experiment>,
    pub provoked: Vec<Provoked>,
    /// The causes that could not be looked into, each as `cause: reason`.
    pub not_tried: Vec<String>,
    /// The files that the test wrote and did not remove.
    pub left_behind: Vec<String>,
    pub notes: Vec<String>,
    /// The budget or the user ended it before it had tried everything.
    pub cut_short: bool,
    /// The `flakelab provoke` command that shows the failure.
    pub reproducer: Option<Vec<String>>,
    /// The runner's own command that shows the failure, if it has one.
    pub runner_command: Option<Vec<String>>,
    /// The folder in which to run `runner_command`.
    pub folder: String,
}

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
    pub result: ReplayResult,
    /// The edits since the test failed, if it is fixed and they are known.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fix: Vec<Edit>,
    /// What the tests that ran first left changed, if the trigger asks for a comparison.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leaks: Vec<Leak>,
    /// The failure, or why there was no result.
    pub message: String,
    pub output: String,
    /// What the user should know about how the attempts ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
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

/// The conclusion from a series of experiments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Investigation {
    Diagnosis(Box<Diagnosis>),
    Verification(Box<Replay>),
    Provocation(Box<Replay>),
}

impl Investigation {
    /// Its test, and when it began.
    pub fn subject(&self) -> (&TestId, Millis) {
        match self {
            Self::Diagnosis(diagnosis) => (&diagnosis.test, diagnosis.at),
            Self::Verification(replay) | Self::Provocation(replay) => (&replay.test, replay.at),
        }
    }

    pub fn kind(&self) -> InvestigationKind {
        match self {
            Self::Diagnosis(_) => InvestigationKind::Diagnosis,
            Self::Verification(_) => InvestigationKind::Verification,
            Self::Provocation(_) => InvestigationKind::Provocation,
        }
    }

    pub fn inputs(&self) -> &Inputs {
        match self {
            Self::Diagnosis(diagnosis) => &diagnosis.inputs,
            Self::Verification(replay) | Self::Provocation(replay) => &replay.inputs,
        }
    }
}
