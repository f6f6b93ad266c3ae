//! What is known of a failure that a delay brings on.

use crate::model::conditions::Delay;
use crate::model::string_enum;
use crate::model::trace::{Hold, SourceLine};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Race {
    pub pauses: Vec<Pause>,
    /// Where the failure showed, if its text names a line of the project.
    pub failed_at: Option<Passage>,
    /// What the code around the first pause looks like. This is a guess, and no experiment has proved it.
    pub pattern: Pattern,
    /// The test's sleeps, the longest first.
    pub sleeps: Vec<Sleep>,
}

/// A delay, and what it did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pause {
    pub delay: Delay,
    pub hold: Hold,
    /// The threads or tasks that it held.
    pub threads: Vec<String>,
    pub source: Passage,
}

/// A line of the source, with the few that lead up to it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Passage {
    pub place: SourceLine,
    /// The last of them is the one at `place`.
    pub lines: Vec<String>,
}

/// A sleep or a timer that an attempt has really used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sleep {
    pub place: SourceLine,
    pub ms: u32,
    /// Its line, without the indentation. An edit may move the line, and this still tells which sleep it is.
    pub code: String,
    /// It is a timer that the test did not wait out.
    pub is_deadline: bool,
}

string_enum! {
    #[derive(Default)]
    Pattern {
        /// A sleep stands in for a wait.
        SleepForWait = "sleep-for-wait",
        /// A signal is sent before the data is ready.
        EarlySignal = "early-signal",
        /// A signal is sent before anyone listens for it.
        MissedSignal = "missed-signal",
        CheckThenAct = "check-then-act",
        /// Two operations are assumed to end in a certain order.
        AssumedOrder = "assumed-order",
        /// Work goes on after the test has ended or cleaned up.
        OutlivesTest = "outlives-test",
        /// Nothing runs beside the test, so it can only have raced the clock.
        Deadline = "deadline",
        #[default]
        Unknown = "unknown",
    }
}
