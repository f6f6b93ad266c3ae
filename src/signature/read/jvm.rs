//! The JVM's stack traces, as Surefire and Gradle report them.

use super::{Dialect, Spot, Thrown, pattern};
use regex::Regex;
use std::sync::LazyLock;

/// The class may follow the names of its loader and its module, as in `app//` and `java.base/`.
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    let method = r"(?:[^ (]*/)?(?<package>(?:[^ ./(]+\.)*)[^ ./(]+\.(?<method>[^.(]+)";
    pattern(&format!(r"^ *at {method}\((?<file>[^:()]+\.(?:java|kt|groovy|scala)):(?<line>[0-9]+)\)"))
});

static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?<indent> *)(?<link>Suppressed: |Caused by: )?(?<type>[[:word:]$.]+)(?:: ?(?<message>.*))?$")
});

/// Each suppressed exception is a fault of its own. That is how JUnit reports a teardown's failure after a test's,
/// and the failures in `assertAll`.
pub fn read(text: &str) -> Vec<Thrown> {
    if !text.lines().any(|line| FRAME.is_match(line)) {
        return Vec::new();
    }
    let mut all: Vec<Thrown> = Vec::new();
    // The exception that the lines belong to, and whether they belong to its cause.
    let (mut index, mut is_cause) = (0, false);
    let mut is_in_stack = false;
    for line in text.trim_start().lines() {
        if let Some(found) = HEADING.captures(line).filter(|found| all.is_empty() || found.name("link").is_some()) {
            let message = found.name("message").map_or("", |message| message.as_str());
            let thrown = Thrown::new(Dialect::Jvm, &found["type"], message);
            is_cause = !all.is_empty() && line.trim_start().starts_with("Caused by: ");
            if is_cause {
                index = if found["indent"].is_empty() { 0 } else { index };
                all[index].cause = Some(Box::new(thrown));
            } else {
                index = all.len();
                all.push(thrown);
            }
            is_in_stack = false;
            continue;
        }
        if all.is_empty() {
            all.push(Thrown::new(Dialect::Jvm, "", ""));
        }
        let outer = &mut all[index];
        let current = if is_cause { outer.cause.as_deref_mut() } else { Some(outer) };
        let Some(current) = current else { continue };
        let is_part_of_stack = line.starts_with(' ') && ["at ", "... "].iter().any(|at| line.trim().starts_with(at));
        if let Some(found) = FRAME.captures(line) {
            current.frames.push(frame(&found));
        } else if is_in_stack && !is_part_of_stack && !line.trim().is_empty() {
            // Surefire puts the test's output after the trace of a retried failure.
            break;
        } else if !is_in_stack && !is_part_of_stack {
            current.add_line(line);
        }
        is_in_stack |= is_part_of_stack;
    }
    all
}

fn frame(found: &regex::Captures) -> Spot {
    let spot = Spot::of(found);
    // The compiler makes up the names of lambdas and constructors, and Kotlin's of much else.
    let method = &found["method"];
    let is_in_source = spot.file.ends_with(".java") && !method.contains(['$', '<']);
    Spot {
        file: format!("{}{}", found["package"].replace('.', "/"), spot.file),
        function: if is_in_source { method.into() } else { String::new() },
        ..spot
    }
}
