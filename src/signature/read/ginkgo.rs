//! Ginkgo's failures, in its own report and in the output of the Go test that runs its suite.

use super::{ASSERTION, Dialect, Spot, Thrown, pattern};
use regex::Regex;
use std::sync::LazyLock;

/// A panic's message comes after its place, and any other failure's before.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let heading = r"(?m)^ *\[(?<state>FAILED|PANICKED|TIMEDOUT|ABORTED|INTERRUPTED)\] (?<message>(?:.*\n)+?)";
    pattern(&format!(r"{heading} *In \[.*\] at: (?<file>.+\.go):(?<line>[0-9]+).*(?:\n\s*(?<after>.*))?"))
});

/// The timeline is the only place that names a spec's second failure.
static IN_TIMELINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^ *\[[A-Z]+\] in \[.*\] - (?<file>.+\.go):(?<line>[0-9]+).*\n"));

const MORE_FAILURES: &str = "There were additional failures detected";

pub fn read(text: &str) -> Vec<Thrown> {
    if !text.contains("] at: ") {
        return Vec::new();
    }
    let mut all = Vec::new();
    for found in FAILURE.captures_iter(&IN_TIMELINE.replace_all(text, "")) {
        let thrown = match &found["state"] {
            "FAILED" => Thrown::new(Dialect::Ginkgo, ASSERTION, &found["message"]),
            "PANICKED" => Thrown::new(Dialect::GoPanic, "panic", found.name("after").map_or("", |line| line.as_str())),
            state => Thrown::new(Dialect::Ginkgo, state, &found["message"]),
        };
        all.push(Thrown { frames: vec![Spot::of(&found)], ..thrown });
    }

    let described = all.len();
    for found in IN_TIMELINE.captures_iter(text) {
        let frames = vec![Spot::of(&found)];
        if !all.iter().any(|thrown: &Thrown| thrown.frames == frames) {
            all.push(Thrown { frames, ..Thrown::new(Dialect::Ginkgo, ASSERTION, "") });
        }
    }
    if all.len() == described && text.contains(MORE_FAILURES) {
        all.push(Thrown::new(Dialect::Ginkgo, "", MORE_FAILURES));
    }
    all
}
