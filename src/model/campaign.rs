//! Repeated attempts at one test.

use super::stats::Rate;
use super::{Company, Inputs, Isolation, Millis, Shard, Tally, TestId, Verdict, string_enum};
use serde::{Deserialize, Serialize};

const MOST_NOTES: usize = 12;

string_enum! {
    /// Why a campaign ended.
    Stop {
        /// A pass and a failure were both seen.
        EarlyExit = "early_exit",
        Completed = "completed",
        NeverPassed = "never_passed",
        OutOfTime = "out_of_time",
        Cancelled = "cancelled",
        InputsChanged = "inputs_changed",
        /// The build failed, or there was nothing to run.
        NotStarted = "not_started",
    }
}

/// Names a campaign within one store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CampaignId(pub i64);

/// Repeated attempts at one test on one set of inputs, as far as they have got.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Campaign {
    pub test: TestId,
    pub runner: String,
    /// The command as a person would type it.
    pub command: Vec<String>,
    /// The folder in which the command is run.
    pub folder: String,
    /// The inputs of all its attempts. The store gives them the ones that the record has at its end.
    pub inputs: Inputs,
    pub commit: Option<String>,
    pub branch: Option<String>,
    pub company: Company,
    pub isolation: Option<Isolation>,
    pub judged_by_exit_code: bool,
    pub started_at: Millis,
    pub elapsed_ms: u64,
    pub planned: u32,
    /// Its share of a campaign that several machines make.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    #[serde(flatten)]
    pub tally: Tally,
    /// The most attempts that ran at once.
    pub jobs: u32,
    /// Process starts behind the observed attempts: fewer than the attempts when they were forked.
    pub fresh_processes: u32,
    pub forked: u32,
    /// The attempts that flakelab's launcher started. Each was a new process.
    pub launched: u32,
    pub peak_memory_bytes: Option<u64>,
    pub left_behind: Vec<String>,
    /// This is absent while it runs, and if flakelab was killed.
    pub stop: Option<Stop>,
    /// Why nothing was observed, or why it stopped.
    pub reason: Option<String>,
    pub notes: Vec<String>,
}

impl Campaign {
    pub fn verdict(&self) -> Verdict {
        self.tally.verdict()
    }

    /// The observed attempts that share nothing with each other. Forks of one parent share whatever was fixed
    /// when it started, such as Python's hash seed, so together they count once.
    pub fn independent_trials(&self) -> u32 {
        let observed = self.tally.observed();
        if self.forked == 0 { observed } else { self.fresh_processes.clamp(observed.min(1), observed) }
    }

    /// The failure rate, with bounds that hold for failures decided at start-up too.
    pub fn failure_rate(&self) -> Option<Rate> {
        Self::pooled_failure_rate(self.tally, [self])
    }

    /// The failure rate of `total`, which counts the attempts of these campaigns and perhaps others.
    pub fn pooled_failure_rate<'a>(total: Tally, campaigns: impl IntoIterator<Item = &'a Self>) -> Option<Rate> {
        let rate = total.failure_rate()?;
        let repeats: u32 =
            campaigns.into_iter().map(|campaign| campaign.tally.observed() - campaign.independent_trials()).sum();
        if repeats == 0 {
            return Some(rate);
        }
        let trials = total.observed().saturating_sub(repeats);
        let fails = rate.estimate * f64::from(trials);
        // Rounding must lose neither the only failure nor the only pass.
        let fewest_fails = (fails.floor() as u32).max(total.fails.min(1));
        let most_fails = (fails.ceil() as u32).min(trials.saturating_sub(total.passes.min(1)));
        let low = Rate::of(fewest_fails, trials)?.low;
        let high = Rate::of(most_fails, trials)?.high;
        Some(Rate { estimate: rate.estimate, low: low.min(rate.low), high: high.max(rate.high) })
    }

    /// Adds a note, unless the campaign has it already or has too many.
    pub fn note(&mut self, note: impl Into<String>) {
        let note = note.into();
        if self.notes.len() < MOST_NOTES && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flaky_test_never_has_a_bound_of_never_or_always() {
        for tally in [Tally { passes: 14, fails: 1, errors: 0 }, Tally { passes: 1, fails: 14, errors: 0 }] {
            let campaign = Campaign { tally, forked: 3, fresh_processes: 13, ..Campaign::default() };
            let rate = campaign.failure_rate().unwrap();
            assert!(rate.low > 0.0 && rate.high < 1.0, "{rate:?}");
        }
    }
}
