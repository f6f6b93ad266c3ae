//! Finds unreached tests in the source, for a run that has no baseline or that has gained tests since.

use super::{LastFailure, MOST_RESULTS_AFTER_A_STOP, Search, folder_of, function_of, is_go, process_of};
use crate::model::TestId;
use std::collections::HashSet;
use std::path::Path;

/// Endings of Go files that are built for one system only.
const GO_SYSTEMS: [&str; 6] = ["_linux", "_darwin", "_windows", "_freebsd", "_amd64", "_arm64"];

impl<'a> Search<'a> {
    /// The source also has tests that a command leaves out on purpose. So its tests are missed only if the report
    /// ends at the failure, or soon after it.
    pub(super) fn missing_from_source(&self, failure: &LastFailure) -> Vec<&'a TestId> {
        let failed = &failure.test.id;
        // Jest and its kin finish the file before they stop.
        let ends_with_file = is_javascript(failed) && failure.after.iter().all(|test| test.id.path() == failed.path());
        let results_after = if ends_with_file { 0 } else { failure.after.len() };
        let allowed = if self.expected.is_partial { 0 } else { MOST_RESULTS_AFTER_A_STOP };
        if results_after > allowed {
            return Vec::new();
        }

        let in_file: Vec<&TestId> = self.source.tests().iter().filter(|test| test.path() == failed.path()).collect();
        let place_of = |test: &TestId| in_file.iter().position(|known| function_of(known) == function_of(test));
        let Some(place) = place_of(failed) else { return Vec::new() };
        let is_shuffled = failure.before.iter().any(|test| place_of(&test.id) > Some(place));
        let mut missing = in_file[if is_shuffled { 0 } else { place }..].to_vec();
        if results_after == 0 && !self.expected.is_partial {
            missing.extend(self.in_unreached_files(failure, is_shuffled || is_javascript(failed)));
        }

        let before: HashSet<&str> = self.baseline_tests().map(function_of).collect();
        missing.retain(|test| !self.functions.contains(function_of(test)) && runs_by_default(test));
        if self.expected.baseline.is_some() {
            missing.retain(|test| before.contains(function_of(test)) || self.source.may_be_new(test));
        }
        if missing.len() > 2 * results_after { missing } else { Vec::new() }
    }

    /// The tests in the files that would have come after the failure's.
    fn in_unreached_files(&self, failure: &LastFailure, in_any_order: bool) -> Vec<&'a TestId> {
        let failed = &failure.test.id;
        let is_only_report = self.tests.iter().all(|test| process_of(test).0 == process_of(failure.test).0);
        let reached: HashSet<&str> = self.tests.iter().map(|test| test.id.path()).collect();
        // After a failure, `go test -failfast ./...` starts no further package.
        let go_files = self.tests.iter().filter(|test| is_go(&test.id));
        let last_package = go_files.map(|test| Path::new(folder_of(test.id.path()))).max();
        let is_next = |file: &str| {
            if reached.contains(file) || kind_of(file) != kind_of(failed.path()) {
                false
            } else if is_go(failed) {
                let is_later_in_package = folder_of(file) == folder_of(failed.path()) && file > failed.path();
                let is_in_later_package = is_only_report && Some(Path::new(folder_of(file))) > last_package;
                (is_later_in_package || (is_in_later_package && self.is_in_module_of(file, failed.path())))
                    && self.is_always_built(file)
            } else {
                is_only_report
                    && top_folder(file) == top_folder(failed.path())
                    && (in_any_order || file > failed.path())
            }
        };
        let files = self.source.tests().chunk_by(|one, other| one.path() == other.path());
        files.filter(|tests| is_next(tests[0].path())).flatten().collect()
    }

    /// Whether `./...` in the module of `other` takes in the file.
    fn is_in_module_of(&self, go_file: &str, other: &str) -> bool {
        let is_ignored = |name: &str| name.starts_with(['_', '.']) || matches!(name, "testdata" | "vendor");
        !go_file.split('/').any(is_ignored) && self.module_of(go_file) == self.module_of(other)
    }

    fn module_of<'file>(&self, go_file: &'file str) -> Option<&'file Path> {
        let has_manifest = |folder: &&Path| !self.source.text_of(&folder.join("go.mod").to_string_lossy()).is_empty();
        Path::new(go_file).ancestors().skip(1).find(has_manifest)
    }

    fn is_always_built(&self, go_file: &str) -> bool {
        let stem = go_file.trim_end_matches("_test.go");
        !GO_SYSTEMS.iter().any(|system| stem.ends_with(system)) && !self.source.text_of(go_file).contains("//go:build")
    }
}

/// Go runs no benchmark unless it is asked to, and no example that lacks an output.
fn runs_by_default(test: &TestId) -> bool {
    !is_go(test) || (test.name().starts_with("Test") && test.name() != "TestMain")
}

fn is_javascript(test: &TestId) -> bool {
    let ending = test.path().rsplit('.').next().unwrap_or_default();
    matches!(ending, "js" | "jsx" | "cjs" | "mjs" | "ts" | "tsx" | "cts" | "mts")
}

/// All the endings of a file's name, such as `test.js`. Files of one kind tend to have one runner.
fn kind_of(file: &str) -> &str {
    let name = file.rsplit('/').next().unwrap_or(file);
    name.split_once('.').map_or("", |(_, endings)| endings)
}

fn top_folder(file: &str) -> &str {
    file.split_once('/').map_or("", |(folder, _)| folder)
}
