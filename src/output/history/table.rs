//! The history of all tests, as a table.

use super::sentences;
use crate::app::{History, TestHistory};
use crate::model::{Millis, Settlement, text};
use crate::output::phrases;
use crate::output::style::{Look, Tone};

const BADGE_COLUMNS: usize = 23;
const MOST_SHARED_FAILURES: usize = 5;

pub fn table(look: Look, history: &History, now: Millis) -> String {
    if history.tests.is_empty() {
        return "Nothing to show. `flakelab rerun TEST` and `flakelab import FILE` fill the history.\n".into();
    }
    let heading =
        format!("{:BADGE_COLUMNS$}{:>7}{:>6}{:>6}{:>6}  {:<13}test", "", "pass", "fail", "error", "flips", "last run");
    let mut lines = vec![look.paint(Tone::Strong, &heading)];
    let mut group = None;
    for test in &history.tests {
        if let Some(heading) = history.headings.get(&test.id).filter(|heading| group != Some(*heading)) {
            group = Some(heading);
            lines.push(look.heading(heading));
        }
        lines.push(row(look, test, now));
    }
    if history.tests.iter().any(|test| matches!(test.settlement, Some(Settlement::Open { .. }))) {
        lines.push(String::new());
        lines.push(look.paint(Tone::Quiet, look.lang.text("scattered.hint")));
    }

    let shared_failures = shared_failures(history);
    if !shared_failures.is_empty() {
        lines.push(String::new());
        lines.push(look.paint(Tone::Strong, "Failures that several tests share"));
        lines.extend(shared_failures);
    }
    lines.join("\n") + "\n"
}

fn row(look: Look, test: &TestHistory, now: Millis) -> String {
    let badge = sentences::badge(look.lang, test);
    let badge = look.paint(badge.tone, &text::pad(&badge.text, BADGE_COLUMNS));
    let total = test.total;
    let flips = test.flip_rate * 100.0;
    let age = phrases::age(test.last_at, now);
    let id = text::one_line(test.id.as_str());
    format!("{badge}{:>7}{:>6}{:>6}{flips:>5.0}%  {age:<13}{id}", total.passes, total.fails, total.errors)
}

fn shared_failures(history: &History) -> Vec<String> {
    let shared = history.failure_kinds().into_iter().filter(|(_, tests)| tests.len() > 1);
    let mut lines = Vec::new();
    for (group, tests) in shared.take(MOST_SHARED_FAILURES) {
        let message = text::one_line(&group.message);
        lines.push(format!("  {:>5} in {}: {message}", group.count, text::count(tests.len(), "test")));
    }
    lines
}
