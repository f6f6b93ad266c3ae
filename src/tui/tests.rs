//! Events in and screens out, with no terminal. The clock and the IDs are fixed, so snapshots mask nothing.

mod behaviour;
mod blames;
mod driver;
mod hunts;
mod samples;
mod screens;
mod steering;
mod stories;

use std::path::Path;

/// Whatever is outside these runs on the screen's thread.
const MAY_DO_IO: [&str; 3] = ["background", "tests", "tests.rs"];

/// The ways to git, the store, a file or another thread's result.
const WAYS_TO_WAIT: [&str; 12] = [
    "App",
    "Repo",
    "Store",
    "Config::load",
    "Preferences::load",
    "preferences::themes",
    "approvals",
    "fs",
    "File::open",
    "std::process::Command",
    "Mutex",
    "blocking_recv",
];

#[test]
fn the_code_of_the_screens_thread_has_no_way_to_wait() {
    let forbidden = regex::Regex::new(&format!(r"\b({})\b", WAYS_TO_WAIT.join("|"))).unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/tui");
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.filter_entry(|entry| !MAY_DO_IO.iter().any(|name| entry.file_name() == *name));
    let mut files_checked = 0;
    for entry in walk.build().flatten().filter(|entry| entry.path().is_file()) {
        let source = std::fs::read_to_string(entry.path()).unwrap();
        let without_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for line in without_tests.lines().filter(|line| !line.trim_start().starts_with("//")) {
            // This is an event from the watcher, and not the store itself.
            let line = line.replace("Touched::Store", "");
            assert!(!forbidden.is_match(&line), "{} should ask for an effect instead: {line}", entry.path().display());
        }
        files_checked += 1;
    }
    assert!(files_checked > 0);
}
