//! When a session starts attempts with the runner's launcher, in place of the runner's own command.

use super::Session;
use crate::model::Conditions;
use crate::model::conditions::Twice;
use crate::runner::{Launches, OrderFreedom, Runner, Unsupported};

/// The runner's launcher, if one has been built.
pub fn launcher_of(runner: &dyn Runner) -> Option<&dyn Launches> {
    runner.launcher()?.as_deref().ok()
}

/// Whether the runner's own command cannot make or check an attempt under these conditions. None of those commands
/// follows an exact order of tests.
pub fn is_beyond_own_command(runner: &dyn Runner, conditions: &Conditions) -> bool {
    let is_exact_order = !conditions.tests_before().is_empty() || conditions.get() == Some(&Twice::Process);
    is_exact_order || runner.supports_all(conditions).is_err()
}

impl Session<'_> {
    /// The launcher, unless it has been given up.
    pub(super) fn launcher(&self) -> Option<&dyn Launches> {
        launcher_of(self.runner()).filter(|_| self.guard.may_launch())
    }

    pub fn has_launcher(&self) -> bool {
        self.launcher().is_some()
    }

    pub(super) fn can_launch(&self, conditions: &Conditions) -> bool {
        self.launcher().is_some_and(|launcher| conditions.iter().all(|condition| launcher.can_apply(condition)))
    }

    /// Whether only the launcher can make an attempt under these conditions.
    pub(super) fn must_launch(&self, conditions: &Conditions) -> bool {
        self.can_launch(conditions) && is_beyond_own_command(self.runner(), conditions)
    }

    /// How far the order of the tests in one process can be chosen. `None` if a test can only run by itself.
    pub fn order_freedom(&self) -> Option<OrderFreedom> {
        let of_runner = self.runner().ordering()?.freedom();
        Some(if self.launcher().is_some() { OrderFreedom::Exact } else { of_runner })
    }

    /// The runner's own words would hide that its launcher can pause at a line.
    pub(super) fn blame_missing_launcher(&self, lack: Unsupported) -> Unsupported {
        let needs_launcher = Conditions::of(lack.condition.clone()).watch_lines();
        let why = match self.runner().launcher().filter(|_| needs_launcher) {
            Some(Err(why)) => format!("{why:#}"),
            Some(Ok(_)) => "the test ended otherwise under it".into(),
            None => return lack,
        };
        Unsupported { reason: format!("only flakelab's launcher can pause a JVM, and {why}"), ..lack }
    }

    pub(super) fn note_missing_launcher(&mut self) {
        if let Some(Err(why)) = self.harness.runner.launcher() {
            self.guard.note(format!("Every attempt ran the runner's own command, because {why:#}."));
        }
    }
}
