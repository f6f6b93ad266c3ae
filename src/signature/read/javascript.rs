//! V8's stack traces, as Jest, Vitest, Mocha, node:test and Playwright print them.

use super::{ASSERTION, Dialect, Spot, Thrown, pattern};
use regex::Regex;
use std::sync::LazyLock;

/// Some reporters print an error's cause and others do not, so it cannot count.
const CAUSES: [&str; 2] = ["[cause]:", "Caused by:"];

/// How the messages begin of assertions that some reporters show as a plain `Error`.
const ASSERTIONS: [&str; 5] = ["expect(", "expect.", "promise resolved ", "promise rejected ", "Snapshot "];

static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    let before_file = r"at (?:async )?(?:.*? \()?(?:file://)?|❯ (?:.* )?";
    pattern(&format!(r"^ +(?:{before_file})(?<file>.+?)(?:\?[^:]*)?:(?<line>[0-9]+):(?<column>[0-9]+)\)?(?: \{{)?$"))
});

static HEADING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<type>[[:word:]$]*(?:Error|Exception))(?: \[[[:word:]]+\])?(?:: ?(?<message>.*))?$"));

pub fn read(text: &str) -> Vec<Thrown> {
    let text = without_node_wrapper(text);
    if !text.lines().any(|line| line.starts_with("    at ") || line.starts_with(" ❯ ") || FRAME.is_match(line)) {
        return Vec::new();
    }
    let mut all: Vec<Thrown> = Vec::new();
    let mut current = Thrown::new(Dialect::JavaScript, "", "");
    let mut is_in_stack = false;
    let mut is_in_cause = false;
    for line in text.lines() {
        let heading = HEADING.captures(line).filter(|_| is_in_stack || current.error.is_empty());
        if let Some(found) = heading {
            let next = headed(&found["type"], found.name("message").map_or("", |message| message.as_str()));
            let previous = std::mem::replace(&mut current, next);
            all.extend(is_in_stack.then_some(previous));
            (is_in_stack, is_in_cause) = (false, false);
        } else if CAUSES.iter().any(|start| line.trim_start().starts_with(start)) {
            (is_in_stack, is_in_cause) = (true, true);
        } else if let Some(found) = FRAME.captures(line) {
            current.frames.extend((!is_in_cause).then(|| Spot::of(&found)));
            is_in_stack = true;
        } else if line.starts_with("    at ") {
            is_in_stack = true;
        } else if !is_in_stack {
            current.add_line(line);
        }
    }
    all.push(current);
    // Other languages indent a frame that begins with `at` in the same way.
    let is_javascript = |thrown: &Thrown| !thrown.frames.is_empty() || thrown.error.ends_with("Error");
    if all.iter().any(is_javascript) { all } else { Vec::new() }
}

fn headed(error: &str, message: &str) -> Thrown {
    let is_assertion = ASSERTIONS.iter().any(|start| message.starts_with(start));
    Thrown::new(Dialect::JavaScript, if is_assertion { ASSERTION } else { error }, message)
}

/// node:test's JUnit reporter prints an error of its own, with the test's as its cause.
fn without_node_wrapper(text: &str) -> &str {
    let wrapped = text.split_once("code: 'ERR_TEST_FAILURE'").and_then(|(_, rest)| rest.split_once("\n  cause: "));
    wrapped.map_or(text, |(_, cause)| cause)
}
