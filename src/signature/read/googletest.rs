//! GoogleTest's failures, in its own report and in the output that CTest keeps.

use super::{ASSERTION, CRASH, Dialect, Spot, Thrown, pattern};
use regex::Regex;
use std::sync::LazyLock;

/// The report has the place alone, and the output adds a word to it.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(?<file>\S.*\.(?:c|cc|cpp|cxx|h|hh|hpp)):(?<line>[0-9]+)|unknown file)(?<word>: Failure)?$")
});

/// The frames of `SCOPED_TRACE`, which follow a message.
static TRACE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<file>\S.*\.(?:c|cc|cpp|cxx|h|hh|hpp)):(?<line>[0-9]+): "));

pub fn read(text: &str) -> Vec<Thrown> {
    let mut all: Vec<Thrown> = Vec::new();
    let mut is_in_message = false;
    for (index, line) in text.trim().lines().enumerate() {
        if let Some(found) = HEADING.captures(line).filter(|found| index == 0 || found.name("word").is_some()) {
            let frames = Vec::from_iter(found.name("file").map(|_| Spot::of(&found)));
            let error = if frames.is_empty() { "exception" } else { ASSERTION };
            all.push(Thrown { frames, ..Thrown::new(Dialect::GoogleTest, error, "") });
            is_in_message = true;
        } else if line.is_empty() || line.starts_with("[  ") {
            is_in_message = false;
        } else if let Some(thrown) = all.last_mut().filter(|_| is_in_message) {
            match TRACE.captures(line) {
                Some(found) => thrown.frames.push(Spot::of(&found)),
                None => thrown.add_line(line),
            }
        }
    }
    // A program that began to run its tests and never summed them up has died after these failures.
    if !all.is_empty() && text.contains("[ RUN      ]") && !text.contains(" FAILED TEST") {
        all.push(Thrown::new(Dialect::GoogleTest, CRASH, ""));
    }
    all
}
