//! Runs a command that a person could type, in the sandbox that attempts have.

use super::Session;
use super::apply;
use crate::model::Conditions;
use crate::sandbox::{Job, JobResult};
use anyhow::Result;
use std::time::Duration;

/// A runner's own command may build first, and nothing tells when its test starts.
const TIME_TO_START: Duration = Duration::from_secs(30);

impl Session<'_> {
    /// A command that applies the conditions without flakelab, if there is one.
    pub fn runner_command(&self, conditions: &Conditions) -> Option<Vec<String>> {
        if self.must_launch(conditions) { None } else { apply::runner_command(self.runner(), conditions) }
    }

    /// Runs a command in the runner's folder, with nothing of flakelab's added to it. It is no attempt.
    pub fn run_plain_command(&mut self, command: &[String]) -> Result<JobResult> {
        let deadline = (self.target().timeout.saturating_add(TIME_TO_START)).min(self.budget.time_left());
        let harness = &self.harness;
        self.pool.with_worker(self.guard.usual_setup(), |worker| {
            let folder = worker.paths(harness)?.root.join(harness.runner.folder());
            worker.run_job(harness, Job::new(command, &folder), deadline)
        })
    }
}
