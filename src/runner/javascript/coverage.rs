//! Coverage thresholds, which hold for a whole suite and cannot be checked on a shard or a selection.

use super::script::{self, Action, COVERAGE_WRAPPERS, Step, Word};
use crate::runner::files::read_text;
use std::path::Path;

/// What the commands and configs of Jest, Vitest, c8, nyc and Node call a threshold.
const SIGNS: &[&str] = &[
    "coverageThreshold",
    "thresholds",
    "check-coverage",
    "checkCoverage",
    "--100",
    "\"100\"",
    "--test-coverage-",
    // Before Vitest 1, each was an option by itself.
    "lines:",
    "functions:",
    "branches:",
    "statements:",
];

/// How the names begin of the files in which one may be set.
const CONFIG_PREFIXES: [&str; 7] =
    ["package.json", "jest.config.", "vitest.config.", "vite.config.", ".c8rc", ".nycrc", "nyc.config."];

/// Whether a step seems to fail for too little coverage. This only decides whether a part of a run gets a note.
pub fn may_be_checked_by(root: &Path, step: &Step) -> bool {
    let invocation = match &step.action {
        Action::Tests(invocation) => invocation,
        Action::CoverageCheck(_) => return true,
        Action::Other(_) => return false,
    };
    let has_sign = |text: &str| SIGNS.iter().any(|sign| text.contains(sign));
    let folder = root.join(&step.context.folder);
    let names = std::fs::read_dir(&folder).into_iter().flatten().flatten();
    let names = names.filter_map(|entry| entry.file_name().into_string().ok());
    let configs = names.filter(|name| CONFIG_PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
    let mut configs = configs.chain(invocation.config_file().map(String::from));
    configs.any(|config| has_sign(&read_text(&folder.join(config))))
}

/// Has c8 or nyc measure as before, without failing the command. `wrappers` are the words before the framework.
pub fn turn_off_check(wrappers: &mut Vec<Word>) {
    let is_coverage_wrapper = |word: &Word| COVERAGE_WRAPPERS.contains(&script::program_name(word));
    let Some(position) = wrappers.iter().position(is_coverage_wrapper) else { return };
    let mut options = wrappers.split_off(position + 1);
    options.retain(|word| !word.text.starts_with("--check-coverage") && word.text != "--100");
    wrappers.extend(["--check-coverage=false", "--100=false"].map(Word::literal));
    wrappers.extend(options);
}
