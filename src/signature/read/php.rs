//! PHPUnit's failures: the test's name, the message, and then the frames.

use super::{ASSERTION, Dialect, Spot, Thrown, pattern};
use regex::Regex;
use std::sync::LazyLock;

static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?<file>\S.*\.php):(?<line>[0-9]+)$"));
static TEST_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[[:word:]\\]+::[[:word:]]+(?: with data set .*)?$"));
static ERROR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<type>[[:word:]\\]*(?:Exception|Error|\\[[:word:]]+)):(?: (?<message>.*))?$"));

pub fn read(text: &str) -> Vec<Thrown> {
    let mut lines = text.trim().lines().peekable();
    let is_named = lines.next_if(|line| TEST_NAME.is_match(line)).is_some();
    if !is_named && !text.lines().any(|line| FRAME.is_match(line)) {
        return Vec::new();
    }
    let mut sections = Vec::new();
    while lines.peek().is_some() {
        let section: Vec<&str> = lines.by_ref().take_while(|line| *line != "Caused by").collect();
        sections.push(exception(&section));
    }
    let cause = if sections.len() > 1 { sections.pop().map(Box::new) } else { None };
    sections.into_iter().take(1).map(|thrown| Thrown { cause: cause.clone(), ..thrown }).collect()
}

/// Only what is not an assertion has its type before its message.
fn exception(lines: &[&str]) -> Thrown {
    let first = lines.first().copied().unwrap_or_default();
    let mut thrown = match ERROR.captures(first) {
        Some(found) => {
            Thrown::new(Dialect::Php, &found["type"], found.name("message").map_or("", |text| text.as_str()))
        }
        None => Thrown::new(Dialect::Php, ASSERTION, first),
    };
    for line in lines.iter().skip(1) {
        match FRAME.captures(line) {
            Some(found) => thrown.frames.push(Spot::of(&found)),
            // In a comparison's diff, these lines are what it got.
            None if line.starts_with('+') => {}
            None => thrown.add_line(line),
        }
    }
    thrown
}
