//! Chooses the text that is kept with an attempt: the output of its process, or the report's account of the test.

use super::evidence::{Evidence, Sharing};
use crate::model::Outcome;

/// How an event of Rust's test harness begins. It may be glued to the end of a test's own line.
const RUST_EVENT: &str = "{ \"type\": \"";
/// The line with which Go's test binary says whose output follows.
const GO_NAME_LINE: &str = "\x16=== NAME";
/// The control characters with which Go's test binary frames its markers and errors.
const GO_FRAMING: [char; 3] = ['\x16', '\x0e', '\x0f'];

pub fn to_show(evidence: &Evidence, outcome: Outcome) -> String {
    let printed = &evidence.result.output;
    let Some(case) = evidence.deciding.filter(|case| !case.detail.is_empty()) else {
        return without_records(printed);
    };
    // A reading that knows the kind of failure has also kept its trace, which the capped output may have lost.
    if case.failure_kind.is_some() {
        return without_records(&case.detail);
    }
    let last_line = case.detail.lines().rfind(|line| !line.trim().is_empty());
    let was_printed = last_line.is_none_or(|line| printed.contains(line));
    if outcome == Outcome::Pass && !was_printed {
        without_records(printed) + &case.detail
    } else if evidence.sharing == Sharing::Alone && was_printed {
        without_records(printed)
    } else {
        without_records(&case.detail)
    }
}

/// Drops the records that were meant for us, not for people.
fn without_records(output: &str) -> String {
    let mut readable = String::with_capacity(output.len());
    for line in output.split_inclusive('\n').filter(|line| !line.starts_with(GO_NAME_LINE)) {
        readable.push_str(line.split_once(RUST_EVENT).map_or(line, |(before, _)| before));
    }
    readable.replace(GO_FRAMING, "")
}
