//! The history as text: a table of all tests, or all that is known about one.

pub mod next_step;
pub mod scattered;
mod sentences;
mod story;
mod table;

pub use sentences::{attempt_line, badge, failure_rate, share_of_failures, signal, signal_label, totals};
pub use story::{Story, story};

use super::style::Look;
use crate::app::{HistoryLookup, NextStep, QuarantineRow, TestHistory};
use crate::model::{Attempt, Millis, TestId, text};

/// The answer of `history`, with or without a test.
pub fn lookup(look: Look, lookup: &HistoryLookup, now: Millis) -> String {
    let Some(named_test) = &lookup.test else { return table::table(look, &lookup.history, now) };
    if lookup.history.tests.is_empty() {
        return text::clean(&format!("Nothing is stored for {named_test}. `flakelab rerun` runs it.\n"));
    }
    let story_of =
        |(test, attempts): (_, &Vec<Attempt>)| story_with_command(look, test, attempts, &lookup.quarantine, now);
    // A test with parameters has one story for each of them.
    Vec::from_iter(lookup.history.tests.iter().zip(&lookup.timelines).map(story_of)).join("\n")
}

/// A story for a reader outside the workbench, whose next step is a command.
pub fn story_with_command(
    look: Look,
    test: &TestHistory,
    attempts: &[Attempt],
    quarantine: &[QuarantineRow],
    now: Millis,
) -> String {
    let entry = quarantine.iter().find(|row| row.entry.id.covers(&test.id));
    let next_step = next_step::with_command(NextStep::of(Some(test), entry), &test.id);
    story(look, &Story { test, attempts, entry, next_step }, now)
}

/// What a link to a story leads to. It depends only on the test, so the link outlasts the page.
pub fn anchor(test: &TestId) -> String {
    format!("test-{:.12}", blake3::hash(test.as_str().as_bytes()).to_hex())
}
