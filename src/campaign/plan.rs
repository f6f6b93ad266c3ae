//! How many attempts to make, and when there have been enough.

use crate::model::{Company, Isolation, Shard, Stop, Tally, Verdict};
use std::time::Duration;

/// Enough passes to show, at 95%, that a test fails less than 1% of the time.
const PASSES: u32 = 299;
const WITHOUT_A_PASS: u32 = 30;
const BUDGET: Duration = Duration::from_secs(60);
const LEAST: u32 = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub runs: Option<u32>,
    pub jobs: Option<u32>,
    pub timeout: Duration,
    pub build_timeout: Duration,
    pub early_exit: bool,
    pub company: Company,
    /// The best level that works, if not given.
    pub isolation: Option<Isolation>,
    /// Never fork attempts from a warm parent.
    pub fresh: bool,
    /// `runs` is then this machine's share.
    pub shard: Option<Shard>,
}

impl Default for Plan {
    fn default() -> Self {
        Self {
            runs: None,
            jobs: None,
            timeout: Duration::from_secs(120),
            build_timeout: Duration::from_secs(1800),
            early_exit: true,
            company: Company::Alone,
            isolation: None,
            fresh: false,
            shard: None,
        }
    }
}

impl Plan {
    pub fn parse_jobs(typed: &str) -> Result<u32, String> {
        typed.parse().ok().filter(|jobs| (1..=256).contains(jobs)).ok_or_else(|| "give a number from 1 to 256".into())
    }

    pub fn parse_seconds(typed: &str) -> Result<Duration, String> {
        let seconds = typed.trim_end_matches('s').parse().ok().filter(|seconds| *seconds > 0.0);
        seconds
            .and_then(|it| Duration::try_from_secs_f64(it).ok())
            .ok_or_else(|| "give a number of seconds above 0".into())
    }

    /// A hang must not take a diagnosis's whole budget.
    pub fn for_experiments() -> Self {
        Self { timeout: Duration::from_secs(30), ..Self::default() }
    }

    pub fn planned(&self) -> u32 {
        self.runs.unwrap_or(PASSES)
    }

    /// Why to start no further attempt, if the `pending` ones all go the way that things have gone so far.
    pub fn enough(&self, tally: Tally, pending: u32, elapsed: Duration) -> Option<Stop> {
        let started = tally.runs() + pending;
        match self.runs {
            Some(runs) if tally.runs() >= runs => Some(Stop::Completed),
            _ if self.early_exit && tally.verdict() == Verdict::Flaky => Some(Stop::EarlyExit),
            Some(runs) => (started >= runs).then_some(Stop::Completed),
            None if tally.passes + pending >= PASSES => Some(Stop::Completed),
            None if tally.passes == 0 && started >= WITHOUT_A_PASS => Some(Stop::NeverPassed),
            None => (elapsed >= BUDGET && started >= LEAST).then_some(Stop::OutOfTime),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stop(plan: &Plan, [passes, fails, errors]: [u32; 3], seconds: u64) -> Option<Stop> {
        plan.enough(Tally { passes, fails, errors }, 0, Duration::from_secs(seconds))
    }

    #[test]
    fn the_default_plan_has_three_ends_and_a_floor() {
        let plan = Plan::default();
        assert_eq!(stop(&plan, [298, 0, 5], 1), None);
        assert_eq!(stop(&plan, [299, 0, 5], 1), Some(Stop::Completed));
        assert_eq!(stop(&plan, [0, 20, 9], 1), None);
        assert_eq!(stop(&plan, [0, 20, 10], 1), Some(Stop::NeverPassed));
        assert_eq!(stop(&plan, [4, 0, 0], 600), None);
        assert_eq!(stop(&plan, [5, 0, 0], 60), Some(Stop::OutOfTime));
    }

    #[test]
    fn only_a_pass_and_a_failure_exit_early() {
        let plan = Plan { runs: Some(10), ..Plan::default() };
        assert_eq!(stop(&plan, [1, 1, 0], 0), Some(Stop::EarlyExit));
        assert_eq!(stop(&plan, [1, 0, 1], 600), None);
        assert_eq!(stop(&plan, [9, 1, 0], 0), Some(Stop::Completed));
        assert_eq!(stop(&Plan { early_exit: false, ..plan }, [1, 1, 0], 0), None);
    }
}
