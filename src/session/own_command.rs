//! A session for the team's own command, which chooses and runs the tests by itself.

use super::Session;
use crate::checkout::Checkout;
use crate::config::{Argv, RunnerSettings};
use crate::runner::Target;
use crate::sandbox::{Cancel, Job, JobResult, Observer};
use anyhow::Result;
use std::time::Duration;

impl Session<'_> {
    /// Runs the command in the real tree, with no deadline, since only the command knows when a test has hung.
    /// The signals that `cancel` is given are passed on to it.
    pub fn run_own_command(
        checkout: &mut Checkout,
        job: &Job,
        cancel: &Cancel,
        observer: &mut dyn Observer,
    ) -> Result<JobResult> {
        let mut settings = RunnerSettings::default();
        settings.command = Some(Argv::of_words(job.argv.clone()));
        let target =
            Target { root: checkout.repo().root.clone(), settings, timeout: Duration::MAX, ..Target::default() };
        let session = Session::in_real_tree(checkout, &target, cancel)?;
        let mut shell = session.harness.sandboxes.shell_for_own_command();
        Ok(shell.run(&Job { spare: true, ..job.clone() }, session.harness.usual_limits(), observer))
    }
}
