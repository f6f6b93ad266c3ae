//! `before_each` and `after_each`. They reset the world outside, so they run outside any sandbox.

use super::Target;
use crate::config;
use crate::report::failure;
use crate::sandbox::{Cancel, Ending, HostShell, Job, Limits, SandboxFactory};
use anyhow::{Result, bail};
use std::path::Path;

impl Target {
    /// A server that a hook starts lives as long as `shell`. Also returns the note for a failed cleanup, which changes no result.
    pub fn between_hooks<T>(
        &self,
        site: &SandboxFactory,
        shell: &mut Option<HostShell>,
        limits: Limits,
        work: impl FnOnce() -> Result<T>,
    ) -> (Result<T>, Option<String>) {
        let mut run = |name, argv: &config::Argv, limits: Limits| {
            let shell = match &mut *shell {
                Some(shell) => shell,
                empty => empty.insert(site.shell()?),
            };
            self.hook(name, argv, shell, limits)
        };
        let done = self
            .settings
            .before_each
            .iter()
            .try_for_each(|argv| run("before_each", argv, limits))
            .and_then(|()| work());
        // Cleanup is owed after a cancelled attempt too.
        let cleaned = self.settings.after_each.iter().try_for_each(|argv| {
            let never = Cancel::new()?;
            run("after_each", argv, Limits { cancels: [&never, &never], ..limits })
        });
        (done, cleaned.err().map(|error| format!("{error:#}. No result was changed.")))
    }

    fn hook(&self, name: &str, argv: &config::Argv, shell: &mut HostShell, limits: Limits) -> Result<()> {
        let env = self.settings.env.clone().into_iter().collect();
        let job = Job { env, spare: true, ..Job::new(self.fill(argv, Path::new("")), &self.root) };
        let ran = shell.run(&job, limits, &mut ());
        let said = failure::complaint(&ran.output);
        match ran.ending {
            _ if ran.succeeded() => Ok(()),
            Ending::Broken(reason) => bail!("{name} failed: {reason}"),
            Ending::Exited(exit) => {
                bail!("{name} failed with {}", format!("{exit}: {said}").trim_end_matches([':', ' ']))
            }
            _ => bail!("{name} did not finish"),
        }
    }
}
