//! Reads how the steps of a test script went.

use crate::report::{Report, failure};
use crate::runner::reading::{Reading, amended};
use crate::sandbox::{Ending, JobResult, Observer};
use std::collections::HashSet;
use std::sync::{Arc, Mutex, PoisonError};

/// The files that the earlier steps of a run have had results for.
pub type FilesRun = Arc<Mutex<HashSet<String>>>;

/// A step that starts a framework.
pub struct TestStep {
    /// The command, as the user was shown it.
    pub command: String,
    /// Tells this step's results from an earlier step's for the same file.
    pub variant: String,
    pub files_run: FilesRun,
}

impl TestStep {
    pub fn reading(self, framework: Box<dyn Reading>) -> Box<dyn Reading> {
        amended(framework, move |report, result| self.amend(report, result))
    }

    fn amend(&self, report: &mut Report, result: &JobResult) {
        let mut files_run = self.files_run.lock().unwrap_or_else(PoisonError::into_inner);
        for case in
            report.cases.iter_mut().filter(|case| case.file.as_ref().is_some_and(|file| files_run.contains(file)))
        {
            let project = case.variant.take().map(|project| format!(", {project}")).unwrap_or_default();
            case.variant = Some(format!("{}{project}", self.variant));
        }
        files_run.extend(report.cases.iter().filter_map(|case| case.file.clone()));

        // Our helpers keep failed tests out of the exit code, so a failing one has another reason.
        let is_accounted_for = !report.errors.is_empty() || report.cases.iter().any(|case| case.open);
        if !is_accounted_for && let Some(ending) = failing_end(result) {
            report.errors.push(format!("`{}` failed outside its tests, with {ending}", self.command));
        }
    }
}

/// The reading of a step that is no test, such as a build or a linter.
pub struct OtherStep {
    pub command: String,
    /// It may be what starts the tests, in a way that flakelab cannot follow.
    pub may_run_tests: bool,
    pub bytes_printed: u64,
}

impl Observer for OtherStep {
    fn output(&mut self, bytes: &[u8]) {
        self.bytes_printed += bytes.len() as u64;
    }

    fn progress(&mut self) -> u64 {
        self.bytes_printed
    }
}

impl Reading for OtherStep {
    fn is_prerequisite(&self) -> bool {
        !self.may_run_tests
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let advice = if self.may_run_tests {
            ". If it runs tests, flakelab cannot read them: use `flakelab run --report PATH -- npm test`"
        } else {
            ""
        };
        let error = failing_end(result).map(|ending| format!("`{}` failed with {ending}{advice}", self.command));
        Report { errors: error.into_iter().collect(), ..Report::default() }
    }
}

/// The exit code of a process that ended by itself and failed, and what it said of that.
fn failing_end(result: &JobResult) -> Option<String> {
    let Ending::Exited(exit) = result.ending else { return None };
    if result.succeeded() {
        return None;
    }
    // The other errors in the output may be those of failed tests.
    let about_coverage = result.output.lines().find(|line| line.contains("overage") && line.contains("threshold"));
    let complaint = failure::complaint(about_coverage.unwrap_or(&result.output));
    Some(if complaint.is_empty() { exit.to_string() } else { format!("{exit}: {complaint}") })
}
