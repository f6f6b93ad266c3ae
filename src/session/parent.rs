//! A warm process that has loaded the test, and from which attempts are forked.

use super::apply;
use super::harness::Harness;
use super::request::ParentPlan;
use crate::model::{Conditions, Process};
use crate::runner::LoadScope;
use crate::sandbox::{Sandbox, WarmProcess};
use anyhow::Result;
use std::time::Duration;

/// Once its forks have taken so many times its own start-up, forking saves little and a new process proves more.
const START_UPS_PER_PARENT: u32 = 3;

pub struct Parent {
    pub process: WarmProcess,
    scope: Option<LoadScope>,
    pub forks: u32,
    time_in_forks: Duration,
    /// Its attempts share so little that a new process would prove hardly more, however long they take.
    shares_little: bool,
    pub has_passed: bool,
}

pub enum WarmUp {
    Ready(Parent),
    /// It did not become ready, for a reason that completes "after loading the test …".
    Refused(String),
}

impl Parent {
    pub fn start(harness: &Harness, sandbox: &mut Sandbox, plan: ParentPlan) -> Result<WarmUp> {
        let paths = sandbox.paths().clone();
        let mut launch =
            apply::launch(&*harness.runner, Process::Fresh, &paths, &Conditions::none().with_optional(plan.hash_seed))?;
        if let (Some(forks), Some(scope)) = (harness.runner.warm(), plan.scope) {
            launch.job = forks.loading(launch.job, &paths, scope);
        }
        Ok(match WarmProcess::start(sandbox, launch.job, harness.usual_limits())? {
            Ok(process) => WarmUp::Ready(Self {
                process,
                scope: plan.scope,
                forks: 0,
                time_in_forks: Duration::ZERO,
                shares_little: harness.runner.warm().is_some_and(|forks| forks.loads_test_in_new_workers()),
                has_passed: false,
            }),
            Err(result) => {
                let complaint = launch.reading.report(&result).errors.pop();
                WarmUp::Refused(complaint.unwrap_or_else(|| "it had left temp files or not come up".into()))
            }
        })
    }

    /// Whether its next fork can serve an attempt with this plan.
    pub fn fits(&self, plan: ParentPlan) -> bool {
        let saves_little = !self.shares_little && self.time_in_forks > START_UPS_PER_PARENT * self.process.start_up;
        let is_due_for_renewal = plan.most_forks.is_some_and(|most_forks| self.forks >= most_forks || saves_little);
        self.process.reusable && self.scope >= plan.scope && !is_due_for_renewal
    }

    pub fn count_fork(&mut self, duration: Duration) {
        self.forks += 1;
        self.time_in_forks += duration;
    }
}
