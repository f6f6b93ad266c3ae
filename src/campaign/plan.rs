//! How many attempts to make, and when there have been enough.

use crate::model::{Company, Isolation, Shard, Stop, Tally, Verdict};
use crate::session::{self, NetworkRule};
use std::time::Duration;

/// So many passes show, at 95%, that a test fails less than 1% of the time.
const ENOUGH_PASSES: u32 = 299;
const MOST_WITHOUT_A_PASS: u32 = 30;
const TIME_LIMIT: Duration = Duration::from_secs(60);
/// A slow test gets so many attempts, whatever the time limit says.
const FEWEST_ATTEMPTS: u32 = 5;
/// A private network may cost an attempt that has to be made again, which a shorter plan cannot win back.
const FEWEST_FOR_A_PRIVATE_NETWORK: u32 = 3;
/// A launcher has to be built and compared with the runner's own command, which a shorter plan cannot win back.
/// The attempts of that comparison count, so the plan must also have room for them.
const FEWEST_FOR_A_LAUNCHER: u32 = 10;
const MOST_JOBS: u32 = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// `None` lets the campaign decide when it has seen enough.
    pub runs: Option<u32>,
    /// The most attempts at once. `None` means one for each core.
    pub jobs: Option<u32>,
    /// How long the test may take in one attempt.
    pub timeout: Duration,
    pub build_timeout: Duration,
    /// Stop once the test has both passed and failed.
    pub early_exit: bool,
    /// The other tests that run in its process.
    pub company: Company,
    /// `None` means the best level that works.
    pub isolation: Option<Isolation>,
    /// Attempts have the host's network from the start.
    pub host_network: bool,
    /// Run the runner's own command for every attempt, with no fork and no launcher.
    pub fresh: bool,
    /// With a shard, `runs` is this machine's share of the attempts.
    pub shard: Option<Shard>,
    /// The commit to run the test at. `None` means the working tree.
    pub revision: Option<String>,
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
            host_network: false,
            fresh: false,
            shard: None,
            revision: None,
        }
    }
}

impl Plan {
    pub fn parse_jobs(typed: &str) -> Result<u32, String> {
        match typed.parse() {
            Ok(jobs @ 1..=MOST_JOBS) => Ok(jobs),
            _ => Err(format!("give a number from 1 to {MOST_JOBS}")),
        }
    }

    pub fn parse_seconds(typed: &str) -> Result<Duration, String> {
        let seconds = typed.trim_end_matches('s').parse().ok().filter(|&seconds| seconds > 0.0);
        let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        duration.ok_or_else(|| "give a number of seconds above 0".into())
    }

    /// The plan for `diagnose`, `verify` and `provoke`. Its timeout is shorter, so that one hang does not take
    /// the whole budget.
    pub fn for_experiments() -> Self {
        Self { timeout: Duration::from_secs(30), ..Self::default() }
    }

    pub fn planned(&self) -> u32 {
        self.runs.unwrap_or(ENOUGH_PASSES)
    }

    pub fn session_options(&self) -> session::Options {
        let is_on_host = self.host_network || self.planned() < FEWEST_FOR_A_PRIVATE_NETWORK;
        session::Options {
            isolation: self.isolation,
            jobs: self.jobs,
            may_fork: !self.fresh,
            may_launch: !self.fresh && self.planned() >= FEWEST_FOR_A_LAUNCHER,
            network: if is_on_host { NetworkRule::Host } else { NetworkRule::AsNeeded },
            build_timeout: self.build_timeout,
        }
    }

    /// Why to start no further attempt, if the `unsettled` ones all go the way that things have gone so far.
    pub fn reason_to_stop(&self, tally: Tally, unsettled: u32, elapsed: Duration) -> Option<Stop> {
        let has_made_all = self.runs.is_some_and(|runs| tally.runs() >= runs);
        if self.early_exit && tally.verdict() == Verdict::Flaky && !has_made_all {
            return Some(Stop::EarlyExit);
        }
        let started = tally.runs() + unsettled;
        if let Some(runs) = self.runs {
            return (started >= runs).then_some(Stop::Completed);
        }
        if tally.passes + unsettled >= ENOUGH_PASSES {
            Some(Stop::Completed)
        } else if tally.passes == 0 && started >= MOST_WITHOUT_A_PASS {
            Some(Stop::NeverPassed)
        } else if elapsed >= TIME_LIMIT && started >= FEWEST_ATTEMPTS {
            Some(Stop::OutOfTime)
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stop(plan: &Plan, [passes, fails, errors]: [u32; 3], seconds: u64) -> Option<Stop> {
        plan.reason_to_stop(Tally { passes, fails, errors }, 0, Duration::from_secs(seconds))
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
