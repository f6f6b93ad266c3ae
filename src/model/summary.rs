//! What a test's runs and reports add up to. `policy::summary` works it out, and the store keeps it.

use super::{Attempt, Lapses, Millis, Signal, Tally};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::Arc;

/// The failures that have one signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailureGroup {
    pub signature: String,
    pub count: u32,
    pub message: String,
}

/// How a test did in one run or report.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RunResult {
    pub at: Millis,
    /// How many of its attempts there failed.
    pub fails: u32,
    /// Stands for its platform, its target and its job of a matrix.
    pub place: u32,
    /// It failed there, and only as part of an outage.
    pub is_outage: bool,
}

impl RunResult {
    pub fn failed(self) -> bool {
        self.fails > 0
    }
}

/// A test's latest runs, as two counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RecentRuns {
    /// Outages are not among them.
    pub runs: u32,
    /// The attempts that failed. Those of an outage count, since it takes the place of an older run that may have failed.
    pub fails: u32,
}

/// All that runs and reports have said of one test.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub tally: Tally,
    /// How many of its failures were part of an outage.
    pub outage_fails: u32,
    pub skips: u32,
    /// Results that were replayed from a cache.
    pub replays: u32,
    pub last_at: Millis,
    /// The latest runs, oldest first.
    pub runs: Vec<RunResult>,
    pub signal: Option<Signal>,
    /// The attempts that show the signal.
    pub proof: Vec<Attempt>,
    /// The time spent on failures and retries.
    pub time_lost_ms: f64,
    /// The commonest first.
    pub failures: Vec<FailureGroup>,
    /// Most tests have run on the same branches, and share one set.
    pub branches: Arc<BTreeSet<String>>,
    /// The runner's last word on the latest attempt.
    pub status: Option<String>,
    pub precedent: Precedent,
    pub lapses: Lapses,
}

impl Summary {
    pub fn recent_runs(&self) -> RecentRuns {
        let runs = self.runs.iter().filter(|run| !run.is_outage).count() as u32;
        RecentRuns { runs, fails: self.runs.iter().map(|run| run.fails).sum() }
    }

    /// The branches on which these attempts ran.
    pub fn branches_of(attempts: &[Attempt]) -> BTreeSet<String> {
        let mut branches = BTreeSet::new();
        for branch in attempts.iter().filter_map(|attempt| attempt.origin.branch.as_ref()) {
            if !branches.contains(branch) {
                branches.insert(branch.clone());
            }
        }
        branches
    }
}

/// What it takes to tell, without reading a test's history again, that one more pass leaves its signal as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precedent {
    /// No assertion has failed and nothing has crashed, so no pass can matter.
    #[default]
    NeverFailed,
    /// The latest result is a failure, so the next pass matters.
    Failing,
    /// It has failed, and has passed since.
    Recovered {
        /// A pass from before this time could change which attempts prove the signal.
        since: Millis,
        /// Fingerprints of the inputs on which it has failed.
        failed_on: BTreeSet<u64>,
        /// Fingerprints of where it has passed, alone and together with each of the inputs in `failed_on`.
        passed_in: BTreeSet<u64>,
    },
}
