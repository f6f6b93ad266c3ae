//! A run of the team's own command, such as `make test`, whose reports flakelab reads afterwards.
//!
//! | File | Job |
//! | --- | --- |
//! | `paths`, `reports` | Which files the command wrote at the paths that were named |
//! | `exit` | Whether the failed tests explain a failing exit code |
//! | `codes`, `output` | What test runners exit with, and what Make, tox and others print about a failure |
//! | `script`, `makefile`, `tox` | The steps of a command, of which some may never have run |

mod codes;
mod exit;
mod makefile;
mod output;
mod paths;
mod reports;
mod script;
#[cfg(test)]
mod tests;
mod tox;

pub use exit::Failures;
pub use reports::{NamedPath, ReportFile};

use crate::checkout::Checkout;
use crate::sandbox::{Cancel, Ending, Job};
use crate::session::Session;
use anyhow::{Result, ensure};
use output::{Signs, Watcher};
use reports::Listing;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct OwnCommand {
    pub argv: Vec<String>,
    /// Where it starts, and where the paths of its reports begin. The path is absolute.
    pub folder: PathBuf,
    /// The same folder, from the repository's root.
    pub folder_in_repository: String,
    /// Files, folders and globs.
    pub reports: Vec<PathBuf>,
    /// The exit codes which, on the user's word, mean that tests failed and nothing else did.
    pub failure_codes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Output,
    Errors,
}

/// Is given all that the command prints, as it comes.
pub type Echo<'a> = &'a mut dyn FnMut(Stream, &[u8]);

/// How the command ended, and what it left at each of the named paths.
pub struct Ended<'a> {
    command: &'a OwnCommand,
    ending: Ending,
    was_cancelled: bool,
    signs: Signs,
    pub paths: Vec<NamedPath>,
}

impl OwnCommand {
    fn is_vouched_for(&self, code: i32) -> bool {
        self.failure_codes.iter().any(|&vouched| i32::from(vouched) == code)
    }

    pub fn report_paths(&self) -> Vec<String> {
        self.reports.iter().map(|path| path.display().to_string()).collect()
    }

    /// Refuses what could never give a result.
    pub fn check(&self) -> Result<()> {
        ensure!(self.argv.first().is_some_and(|program| !program.is_empty()), "the command must name a program");
        for path in &self.reports {
            ensure!(
                !matches!(path.to_str(), Some("" | "-")),
                "a report must be a file, a folder or a glob. To gate a stream, pipe it to `flakelab gate -`"
            );
            paths::check(path)?;
        }
        Ok(())
    }

    pub fn execute(&self, checkout: &mut Checkout, cancel: &Cancel, echo: Echo) -> Result<Ended<'_>> {
        let before = Listing::take(&self.folder, &self.reports);
        before.wait_for_the_next_tick();
        let mut watcher = Watcher::new(echo);
        let result = Session::run_own_command(checkout, &Job::new(&self.argv, &self.folder), cancel, &mut watcher)?;
        Ok(Ended {
            command: self,
            ending: result.ending,
            was_cancelled: cancel.is_cancelled(),
            signs: watcher.finish(),
            paths: Listing::take(&self.folder, &self.reports).since(&before),
        })
    }
}

impl Ended<'_> {
    /// Why the failures in the reports do not account for the way in which the command ended, if they do not.
    pub fn gap(&self, failures: &Failures) -> Option<String> {
        match &self.ending {
            Ending::Broken(reason) => Some(reason.clone()),
            &Ending::Exited(exit) if !self.was_cancelled => {
                exit::unexplained(self.command, exit, &self.signs, failures)
            }
            _ => Some("the run was cancelled".into()),
        }
    }

    pub fn has_started(&self) -> bool {
        !matches!(self.ending, Ending::Broken(_))
    }
}
