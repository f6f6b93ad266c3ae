//! What a Go test prints: the testing package's lines, testify's blocks, panics and data races.

use super::{ASSERTION, Dialect, Spot, Thrown, ginkgo, pattern};
use regex::Regex;
use std::sync::LazyLock;

const RACE_HEADING: &str = "WARNING: DATA RACE\n";
const RACE_VERDICT: &str = "race detected during execution of test";

/// It may follow output that did not end its line.
static LOG_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?<indent> +|.*?    )(?<file>[^ :]+\.go):(?<line>[0-9]+):(?: (?<message>.*))?$"));

/// A record from a logger that writes to the test's log, such as zap's or slog's.
static LOG_RECORD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:time=\S+ level=|[0-9]{4}-[0-9T:.+Z-]+ +(?:DEBUG|INFO|WARN|ERROR) )"));

static FRAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^ *(?:Error Trace:)? +(?<file>\S.*\.go):(?<line>[0-9]+)(?: \+0x.*)?$"));

static PANIC: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?:panic|fatal error): (?<message>.*?)(?: \[recovered.*)?$"));

/// The lines with which the testing package and the `go` command frame a test's output.
static MARKER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ *(?:=== [A-Z]+ |--- (?:FAIL|PASS|SKIP): |FAIL$|FAIL |exit status [0-9])"));

pub fn read(text: &str) -> Vec<Thrown> {
    let mut all = ginkgo::read(text);
    let races = if text.contains(RACE_VERDICT) || text.starts_with("====") { races(text) } else { Vec::new() };
    all.extend(logged(text).into_iter().filter(|entry| races.is_empty() || entry.message != RACE_VERDICT));
    all.extend(races);
    all.extend(panic(text));
    if !all.is_empty() || text.lines().any(|line| line.starts_with("=== RUN ") || line.starts_with("--- FAIL: ")) {
        all.push(silent(text));
    }
    all
}

/// The failure of a test that may have given no reason for it.
pub fn silent(text: &str) -> Thrown {
    let printed: Vec<&str> = text.lines().filter(|line| !MARKER.is_match(line)).collect();
    Thrown::new(Dialect::GoSilent, "", &printed.join("\n"))
}

/// What the test passed to `t.Error`, `t.Fatal` or `t.Log`. The later lines of a message are indented further.
fn logged(text: &str) -> Vec<Thrown> {
    let mut entries: Vec<Thrown> = Vec::new();
    let mut indent_of_entry = None;
    for line in text.lines() {
        let indent = line.len() - line.trim_start().len();
        if let Some(entry) = entries.last_mut().filter(|_| indent_of_entry.is_some_and(|first| indent > first)) {
            entry.add_line(line);
        } else if let Some(found) = LOG_LINE.captures(line) {
            let message = found.name("message").map_or("", |message| message.as_str());
            entries.push(Thrown { frames: vec![Spot::of(&found)], ..Thrown::new(Dialect::GoLog, "", message) });
            indent_of_entry = Some(indent.max("    ".len()));
        } else {
            indent_of_entry = None;
        }
    }
    entries.retain(|entry| !LOG_RECORD.is_match(&entry.message));
    entries.into_iter().map(|entry| testify(&entry.message).unwrap_or(entry)).collect()
}

fn testify(block: &str) -> Option<Thrown> {
    let (trace, rest) = block.split_once("Error Trace:")?.1.split_once(" Error: ")?;
    let is_next_label = |line: &str| line.starts_with("Test: ") || line.starts_with("Messages: ");
    let lines: Vec<&str> = rest.lines().map(str::trim).take_while(|line| !is_next_label(line)).collect();
    Some(Thrown { frames: frames(trace), ..Thrown::new(Dialect::Testify, ASSERTION, &lines.join("\n")) })
}

/// The stack of the goroutine that panicked is the first to be printed.
fn panic(text: &str) -> Option<Thrown> {
    let found = PANIC.captures(text)?;
    let (_, stacks) = text[found.get_match().end()..].split_once("\ngoroutine ").unwrap_or_default();
    let stack = stacks.split("\n\n").next().unwrap_or_default();
    Some(Thrown { frames: frames(stack), ..Thrown::new(Dialect::GoPanic, "panic", &found["message"]) })
}

/// Either of a race's two accesses can be reported first, so each is a fault of its own.
fn races(text: &str) -> Vec<Thrown> {
    let accesses = text.split(RACE_HEADING).skip(1).flat_map(|report| report.split("\n\n").take(2));
    accesses.map(|access| Thrown { frames: frames(access), ..Thrown::new(Dialect::GoRace, "data race", "") }).collect()
}

fn frames(stack: &str) -> Vec<Spot> {
    FRAME.captures_iter(stack).map(|found| Spot::of(&found)).collect()
}
