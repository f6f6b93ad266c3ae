//! The `before_each` and `after_each` hooks. They reset the world outside, so they run outside any sandbox.

use super::harness::Harness;
use crate::config::Argv;
use crate::report::failure;
use crate::sandbox::{Cancel, Ending, HostShell, Job, Limits};
use anyhow::{Result, bail};
use std::path::Path;

/// Runs the hooks of one worker. A server that a hook starts lives as long as this does.
#[derive(Default)]
pub struct Hooks {
    shell: Option<HostShell>,
}

impl Hooks {
    pub fn before_attempt(&mut self, harness: &Harness) -> Result<()> {
        match &harness.target.settings.before_each {
            Some(command) => self.run(harness, "before_each", command, harness.usual_limits()),
            None => Ok(()),
        }
    }

    /// Returns a note if the cleanup failed. That never changes a result.
    pub fn after_attempt(&mut self, harness: &Harness) -> Option<String> {
        let command = harness.target.settings.after_each.as_ref()?;
        // Cleanup is owed after a cancelled attempt too.
        let cleaned = Cancel::new()
            .and_then(|never| self.run(harness, "after_each", command, Limits::new(harness.target.timeout, &never)));
        cleaned.err().map(|error| format!("{error:#}. No result was changed."))
    }

    fn run(&mut self, harness: &Harness, name: &str, command: &Argv, limits: Limits) -> Result<()> {
        let target = &harness.target;
        let shell = self.shell.get_or_insert_with(|| harness.sandboxes.shell());
        let job = Job {
            env: target.settings.env.clone().into_iter().collect(),
            spare: true,
            ..Job::new(target.fill(command, Path::new("")), &target.root)
        };
        let result = shell.run(&job, limits, &mut ());
        if result.succeeded() {
            return Ok(());
        }
        let complaint = failure::complaint(&result.output);
        match result.ending {
            Ending::Broken(reason) => bail!("{name} failed: {reason}"),
            Ending::Exited(exit) if complaint.is_empty() => bail!("{name} failed with {exit}"),
            Ending::Exited(exit) => bail!("{name} failed with {exit}: {complaint}"),
            Ending::Waiting | Ending::TimedOut(_) | Ending::Cancelled => bail!("{name} did not finish"),
        }
    }
}
