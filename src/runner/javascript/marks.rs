//! The files by which our helpers tell of one fact about an attempt. `mark` in `helpers/journal.cjs` leaves them.

use crate::model::Outcome;
use crate::runner::reading::{Reading, amended};
use crate::sandbox::JobPaths;

/// Whether the test's code has called `Math.random` under a seed.
pub fn has_drawn(paths: &JobPaths) -> bool {
    paths.reports.join("journal.drawn").exists()
}

/// A reading that has no results unless the helper has arranged the tests as it was asked to. It cannot in a
/// browser, under a custom runner, or for files that the framework keeps apart.
pub fn only_if_arranged(framework: Box<dyn Reading>, paths: &JobPaths) -> Box<dyn Reading> {
    let mark = paths.reports.join("journal.arranged");
    amended(framework, move |report, _| {
        let mut results = report.cases.iter_mut().filter(|case| case.outcome.observed() && !case.open).peekable();
        if results.peek().is_some() && !mark.exists() {
            results.for_each(|case| case.outcome = Outcome::Unknown);
            report.errors.push("with this config, the other tests could not be run in its process as asked".into());
        }
    })
}
