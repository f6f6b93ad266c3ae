//! The history as text: a table of all tests, or all that is known about one.

pub mod next_step;
pub mod scattered;
mod sentences;
mod story;
mod table;

pub use sentences::{attempt_line, badge, failure_rate, share_of_failures, signal, signal_label, totals};
pub use story::{Story, story};

use super::style::Look;
use crate::app::{HistoryLookup, NextStep, TestHistory};
use crate::model::{Attempt, Millis, text};

/// The answer of `history`, with or without a test.
pub fn lookup(look: Look, lookup: &HistoryLookup, now: Millis) -> String {
    let Some(named_test) = &lookup.test else { return table::table(look, &lookup.history, now) };
    if lookup.history.tests.is_empty() {
        return text::clean(&format!("Nothing is stored for {named_test}. `flakelab rerun` runs it.\n"));
    }
    let story_of = |(test, attempts): (&TestHistory, &Vec<Attempt>)| {
        let entry = lookup.quarantine.iter().find(|row| row.entry.id.covers(&test.id));
        let next_step = next_step::with_command(NextStep::of(Some(test), entry), &test.id);
        story(look, &Story { test, attempts, entry, next_step }, now)
    };
    // A test with parameters has one story for each of them.
    Vec::from_iter(lookup.history.tests.iter().zip(&lookup.timelines).map(story_of)).join("\n")
}
