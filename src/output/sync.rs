//! A sync in words.

use super::phrases;
use crate::model::sync::{RecordCounts, RecordKind, Synced};
use crate::model::text;

/// Of the records that could not be read, so many are named. JSON has them all.
const MOST_UNREAD: usize = 10;

/// What went each way.
pub fn headline(synced: &Synced) -> String {
    let pulled = format!("Pulled {} from {}", records(&synced.pulled), text::one_line(&synced.remote));
    match &synced.pushed {
        Some(pushed) => format!("{pulled}, and pushed {}.", records(pushed)),
        None => format!("{pulled}."),
    }
}

fn records(counts: &RecordCounts) -> String {
    let phrase = |kind: RecordKind| {
        let (one, several) = match kind {
            RecordKind::Report => ("run or report", "runs and reports"),
            RecordKind::Campaign => ("campaign", "campaigns"),
            RecordKind::Diagnosis => ("diagnosis", "diagnoses"),
            RecordKind::Verification => ("verification", "verifications"),
            RecordKind::Provocation => ("provocation", "provocations"),
            RecordKind::Blame => ("blame", "blames"),
            // A judgement comes with its reports, and is worth naming only without them.
            RecordKind::Judgement if counts.of(RecordKind::Report) > 0 => return None,
            RecordKind::Judgement => ("judged run", "judged runs"),
        };
        let count = counts.of(kind);
        (count > 0).then(|| format!("{count} {}", if count == 1 { one } else { several }))
    };
    if counts.is_empty() {
        return "nothing new".into();
    }
    RecordKind::ALL.iter().copied().filter_map(phrase).collect::<Vec<_>>().join(", ")
}

/// What was not taken or not sent, and what else the user should know.
pub fn remarks(synced: &Synced) -> Vec<String> {
    let mut remarks = Vec::new();
    if synced.compacted > 0 {
        let reports = text::count(synced.compacted, "older report");
        remarks.push(format!("From {reports}, only the tests that have failed were taken."));
    }
    if synced.left_out > 0 {
        remarks.push(format!("The oldest {} stayed on the remote.", text::count(synced.left_out, "report")));
    }
    if synced.too_old > 0 {
        remarks.push(format!("Not sent: {} older than the remote keeps.", text::count(synced.too_old, "record")));
    }
    if synced.expired_weeks > 0 {
        remarks.push(format!("Deleted {} from the remote.", text::count(synced.expired_weeks, "expired week")));
    }
    remarks.extend(synced.unread.iter().take(MOST_UNREAD).map(|problem| format!("Not read: {problem}")));
    if let Some(more @ 1..) = synced.unread.len().checked_sub(MOST_UNREAD) {
        remarks.push(format!("Not read: {more} more, which --format json lists."));
    }
    remarks.extend(synced.notes.iter().cloned());
    remarks
}

pub fn text(synced: &Synced) -> String {
    phrases::safe_lines(&[vec![headline(synced)], remarks(synced)].concat())
}
