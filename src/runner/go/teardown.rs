//! Shows what a failed test may hide in a package with a `TestMain`.
//!
//! `go test` says only that such a package failed. Its teardown may have failed too, and goleak does not even look for
//! leaks after a failed test.

use super::events::EventsReading;
use super::source;
use super::suite::{MOST_NAMES, folder_of, go_test, package_argument, run_flag};
use crate::model::Attempt;
use crate::runner::files::read_text;
use crate::runner::interface::Launch;
use crate::runner::target::Target;
use crate::sandbox::JobPaths;
use anyhow::Result;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// For each package that has a failed test and a `TestMain`, a process that runs its other tests.
pub fn without_failures(target: &Target, module: &Path, paths: &JobPaths, attempts: &[Attempt]) -> Result<Vec<Launch>> {
    let failures = attempts.iter().filter(|attempt| attempt.outcome.failed());
    let folders: BTreeSet<&str> = failures.map(|failure| folder_of(failure.test.path())).collect();
    let mut launches = Vec::new();
    for folder in folders.into_iter().filter(|folder| has_test_main(&target.root.join(folder))) {
        let Some(package) = package_argument(folder, module) else { continue };
        let names = tests_that_never_failed(folder, attempts);
        // With no test left, `TestMain` still has to run once.
        let batches = if names.is_empty() { vec![&names[..]] } else { names.chunks(MOST_NAMES).collect() };
        for batch in batches {
            let job = go_test(target, &paths.root.join(module), [run_flag(batch.iter().copied()), package.clone()]);
            let reading = EventsReading::create(paths.reports.join(format!("go-{}.json", launches.len())))?;
            launches.push(Launch::new(job, reading));
        }
    }
    Ok(launches)
}

fn tests_that_never_failed<'a>(folder: &str, attempts: &'a [Attempt]) -> Vec<&'a str> {
    let in_package = attempts.iter().filter(|attempt| folder_of(attempt.test.path()) == folder);
    let name_of = |attempt: &'a Attempt| source::top_level(attempt.test.name());
    let all: BTreeSet<&str> = in_package.clone().map(name_of).collect();
    let failed: BTreeSet<&str> = in_package.filter(|attempt| attempt.outcome.failed()).map(name_of).collect();
    all.difference(&failed).copied().collect()
}

fn has_test_main(folder: &Path) -> bool {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut test_files = files.filter(|file| file.to_string_lossy().ends_with("_test.go"));
    test_files.any(|file| source::has_test_main(&read_text(&file)))
}
