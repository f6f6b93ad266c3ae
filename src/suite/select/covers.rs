//! The config's `covers` map, which lists the tests for a requirement or for a pattern of paths.

use super::choice::{Chosen, RunEverything};
use crate::config::{self, Config, Globs};
use crate::model::TestId;
use std::path::Path;

pub fn tests_for_key(config: &Config, key: &str, tests: &[TestId]) -> Result<Chosen, RunEverything> {
    if config.covers.is_empty() {
        return Err(RunEverything::because(format!("{} has no `covers` map", config::PATH)));
    }
    match config.covers.get(key) {
        Some(entries) => expand(entries, tests, &format!("it covers {key}")),
        None => Err(RunEverything::because(format!("`covers` in {} has no key `{key}`", config::PATH))),
    }
}

/// The tests listed under every pattern that matches a changed file, or `None` if no pattern does. An empty list says
/// that the file needs no test.
pub fn tests_for_file(config: &Config, file: &str, tests: &[TestId]) -> Result<Option<Chosen>, RunEverything> {
    let mut chosen: Option<Chosen> = None;
    for (key, entries) in &config.covers {
        // A key that is no valid pattern is the ID of a requirement.
        if Globs::try_from(vec![key.clone()]).is_ok_and(|pattern| pattern.matches(file)) {
            chosen.get_or_insert_default().extend(expand(entries, tests, &format!("it covers {file}, which changed"))?);
        }
    }
    Ok(chosen)
}

/// Turns entries, which are tests, files and folders, into tests and files.
fn expand(entries: &[TestId], tests: &[TestId], reason: &str) -> Result<Chosen, RunEverything> {
    let mut chosen = Chosen::new();
    for entry in entries {
        let found = tests_at(entry, tests);
        if found.is_empty() {
            return Err(RunEverything::because(format!("`covers` names {entry}, where there is no test")));
        }
        chosen.extend(found.into_iter().map(|test| (test, reason.to_owned())));
    }
    Ok(chosen)
}

/// The entry itself if it is a test that exists, or else the test files at its path.
fn tests_at(entry: &TestId, tests: &[TestId]) -> Vec<TestId> {
    let entry = TestId::parse(entry.as_str().trim_start_matches("./").trim_end_matches('/'));
    if entry.is_only_a_path() {
        let is_inside = |test: &&TestId| !entry.path().is_empty() && Path::new(test.path()).starts_with(entry.path());
        return tests.iter().filter(is_inside).map(TestId::file).collect();
    }
    let exists = tests.iter().any(|test| entry.covers(test) || (!test.is_only_a_path() && test.covers(&entry)));
    if exists { vec![entry] } else { Vec::new() }
}
