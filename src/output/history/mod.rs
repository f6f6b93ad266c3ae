//! The history as text: a table of all tests, or all that is known about one.

pub mod scattered;
mod sentences;
mod table;
mod timeline;

pub use sentences::{attempt_line, badge, failure_rate, signal, signal_label, totals};
pub use timeline::timeline;

use super::style::Look;
use crate::app::HistoryLookup;
use crate::model::{Millis, text};

/// The answer of `history`, with or without a test.
pub fn lookup(look: Look, lookup: &HistoryLookup, now: Millis) -> String {
    let Some(named_test) = &lookup.test else { return table::table(look, &lookup.history, now) };
    if lookup.history.tests.is_empty() {
        return text::clean(&format!("Nothing is stored for {named_test}. `flakelab rerun` runs it.\n"));
    }
    // A test with parameters has one timeline for each of them.
    let cases = lookup.history.tests.iter().zip(&lookup.timelines);
    let timelines: Vec<String> = cases.map(|(test, attempts)| timeline(look, test, attempts, now)).collect();
    timelines.join("\n")
}
