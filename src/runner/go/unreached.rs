//! Shows what a subtest may hide when it ends its process. The subtests after it never start, and no report names them.

use super::events::EventsReading;
use super::package::exact_pattern;
use super::source;
use super::suite::{folder_of, go_test, package_argument, run_flag};
use crate::model::{Attempt, Outcome};
use crate::report::failure::GO_PANIC;
use crate::runner::interface::Launch;
use crate::runner::target::Target;
use crate::sandbox::JobPaths;
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::Path;

/// For each test that crashed in a subtest, a process that runs it without the subtests that failed.
pub fn other_subtests(target: &Target, module: &Path, paths: &JobPaths, attempts: &[Attempt]) -> Result<Vec<Launch>> {
    let mut failures_by_function: BTreeMap<(&str, &str), Vec<&Attempt>> = BTreeMap::new();
    for failure in attempts.iter().filter(|attempt| attempt.outcome.failed()) {
        let function = (folder_of(failure.test.path()), source::top_level(failure.test.name()));
        failures_by_function.entry(function).or_default().push(failure);
    }

    let mut launches = Vec::new();
    for ((folder, function), failures) in failures_by_function {
        let Some(package) = package_argument(folder, module) else { continue };
        let skipped = innermost_subtests(&failures);
        if skipped.is_empty() || !failures.iter().copied().any(has_crashed) {
            continue;
        }
        let selection = [run_flag([function]), format!("-skip={}", skipped.join("|")), package];
        let job = go_test(target, &paths.root.join(module), selection);
        let reading = EventsReading::create(paths.reports.join(format!("go-subtests-{}.json", launches.len())))?;
        launches.push(Launch::new(job, reading));
    }
    Ok(launches)
}

/// The patterns for the subtests that did not merely fail with one of their own.
fn innermost_subtests(failures: &[&Attempt]) -> Vec<String> {
    let subtests = failures.iter().map(|failure| &failure.test).filter(|test| test.name().contains('/'));
    let is_parent = |name: &str| {
        let prefix = format!("{name}/");
        failures.iter().any(|other| other.test.name().starts_with(&prefix))
    };
    subtests.filter(|test| !is_parent(test.name())).map(exact_pattern).collect()
}

fn has_crashed(failure: &Attempt) -> bool {
    failure.outcome != Outcome::Fail || failure.output.lines().any(|line| line.starts_with(GO_PANIC))
}
