//! The files by which our helpers tell of one fact about an attempt. `mark` in `helpers/journal.cjs` leaves them.

use crate::model::{Outcome, Tally};
use crate::report::Report;
use crate::runner::reading::Reading;
use crate::sandbox::{JobPaths, JobResult, Observer};
use std::path::PathBuf;

/// Whether the test's code has called `Math.random` under a seed.
pub fn has_drawn(paths: &JobPaths) -> bool {
    paths.reports.join("journal.drawn").exists()
}

/// A reading that has no results unless the helper has arranged the tests as it was asked to. It cannot in a
/// browser, under a custom runner, or for files that the framework keeps apart.
pub struct OnlyIfArranged {
    framework: Box<dyn Reading>,
    mark: PathBuf,
}

impl OnlyIfArranged {
    pub fn new(framework: Box<dyn Reading>, paths: &JobPaths) -> Self {
        Self { framework, mark: paths.reports.join("journal.arranged") }
    }
}

impl Observer for OnlyIfArranged {
    fn output(&mut self, bytes: &[u8]) {
        self.framework.output(bytes);
    }

    fn progress(&mut self) -> u64 {
        self.framework.progress()
    }
}

impl Reading for OnlyIfArranged {
    fn so_far(&mut self) -> Tally {
        self.framework.so_far()
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        let mut report = self.framework.report(result);
        let mut results = report.cases.iter_mut().filter(|case| case.outcome.observed() && !case.open).peekable();
        if results.peek().is_some() && !self.mark.exists() {
            results.for_each(|case| case.outcome = Outcome::Unknown);
            report.errors.push("with this config, the other tests could not be run in its process as asked".into());
        }
        report
    }
}
