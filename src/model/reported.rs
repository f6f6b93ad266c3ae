//! Results that came in a report.

use super::{Millis, Outcome, Signal, Tally, string_enum};
use serde::{Deserialize, Serialize};

string_enum! {
    /// Where an attempt ran, or from which cache it was replayed.
    #[derive(Default)]
    Execution {
        #[default]
        Local = "local",
        Remote = "remote",
        LocalWorker = "local_worker",
        RemoteWorker = "remote_worker",
        Simple = "simple",
        Deferred = "deferred",
        ActionCache = "action_cache",
        LocalActionCache = "local_action_cache",
        LocalDepFile = "local_dep_file",
        RemoteDepFileCache = "remote_dep_file_cache",
    }
}

impl Execution {
    pub fn is_remote(self) -> bool {
        matches!(self, Self::Remote | Self::RemoteWorker)
    }

    /// Kept, but no trial: the test did not run.
    pub fn is_replay(self) -> bool {
        matches!(self, Self::ActionCache | Self::LocalActionCache | Self::LocalDepFile | Self::RemoteDepFileCache)
    }
}

/// What a report does not say about itself. Never guessed from the local checkout.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub workflow: Option<String>,
    pub job: Option<String>,
    pub shard: Option<String>,
    pub platform: Option<String>,
    /// The CI's own ID for this run of the job.
    pub run: Option<String>,
    /// The project and the deployment that were tested, where they were named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

/// A test as a report knows it. Two that differ in any part are different tests.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub target: String,
    pub configuration: String,
    pub suite: String,
    pub case: String,
    pub variant: Option<String>,
}

impl Identity {
    pub fn name(&self) -> String {
        let parts: Vec<&str> =
            [&*self.target, &self.suite, &self.case].into_iter().filter(|it| !it.is_empty()).collect();
        let tags: Vec<&str> =
            [&*self.configuration].into_iter().chain(self.variant.as_deref()).filter(|it| !it.is_empty()).collect();
        parts.join("::") + &if tags.is_empty() { String::new() } else { format!(" [{}]", tags.join(", ")) }
    }
}

/// One attempt from a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reported {
    pub at: Millis,
    /// From 1. Higher numbers are retries.
    pub attempt: u32,
    pub outcome: Outcome,
    pub execution: Execution,
    pub duration_ms: f64,
    /// The report's own digest of the inputs.
    pub inputs: Option<String>,
    pub variant: Option<String>,
    /// The runner's last word on the test, such as Bazel's `FLAKY`.
    pub status: Option<String>,
    pub message: String,
    pub signature: Option<String>,
    pub peak_memory_bytes: Option<u64>,
}

/// An attempt, and where it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    #[serde(flatten)]
    pub attempt: Reported,
    #[serde(flatten)]
    pub origin: std::sync::Arc<Origin>,
    /// Tells one report from another in this store.
    #[serde(skip)]
    pub report: i64,
}

/// Failures with one signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailureGroup {
    pub signature: String,
    pub count: u32,
    pub message: String,
}

/// All that reports have said of one test, worked out once per import.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub tally: Tally,
    pub skips: u32,
    pub replays: u32,
    pub last_at: Millis,
    /// The latest runs, oldest first: when, and whether an attempt failed.
    pub runs: Vec<(Millis, bool)>,
    pub signal: Option<Signal>,
    pub proof: Vec<Sighting>,
    pub time_lost_ms: f64,
    pub failures: Vec<FailureGroup>,
    pub branches: Vec<String>,
    pub status: Option<String>,
}
