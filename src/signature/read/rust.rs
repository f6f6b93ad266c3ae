//! Rust's panics, and the error that a test returns.
//!
//! A backtrace is not read, since one run has `RUST_BACKTRACE` set and another does not.

use super::{Dialect, Spot, Thrown, pattern};
use regex::Regex;
use std::sync::LazyLock;

static PANIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"thread '(?<thread>[^'\n]*)'(?: \([0-9]+\))? panicked at (?<file>.+?):(?<line>[0-9]+):(?<column>[0-9]+):\n",
    )
});

static RETURNED_ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^Error: (?<message>.+)"));

/// How the lines begin that follow a panic's message.
const AFTER_MESSAGE: [&str; 4] = ["note: ", "stack backtrace:", "thread '", "test "];

/// The test's own panic is the last one of the first thread that can be a test's. An earlier one was caught.
pub fn read(text: &str) -> Vec<Thrown> {
    let panics: Vec<_> = PANIC.captures_iter(text).collect();
    let is_of_a_test = |found: &&regex::Captures| !["<unnamed>", "tokio-runtime-worker"].contains(&&found["thread"]);
    let Some(first) = panics.iter().find(is_of_a_test).or(panics.last()) else { return returned_error(text) };
    let last = panics.iter().rfind(|found| found["thread"] == first["thread"]).unwrap_or(first);

    let lines = text[last.get_match().end()..].lines();
    let message: Vec<&str> = lines.take_while(|line| !AFTER_MESSAGE.iter().any(|end| line.starts_with(end))).collect();
    let message = message.join("\n");
    let error = if message.starts_with("assertion ") { super::ASSERTION } else { "panic" };
    vec![Thrown { frames: vec![Spot::of(last)], ..Thrown::new(Dialect::Rust, error, &message) }]
}

fn returned_error(text: &str) -> Vec<Thrown> {
    let last = RETURNED_ERROR.captures_iter(text).last();
    last.map(|found| Thrown::new(Dialect::Rust, "Error", &found["message"])).into_iter().collect()
}
