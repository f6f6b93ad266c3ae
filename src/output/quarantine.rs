//! The quarantine as text.

use super::marks::Mark;
use super::style::{Fact, Look, Tone, Toned};
use super::{diagnosis, phrases};
use crate::app::{QuarantineRow, QuarantineStatus};
use crate::model::quarantine::LogEntry;
use crate::model::time::DAY;
use crate::model::{Millis, text};

const COVERS_NOTHING: &str =
    "no failure yet, since none is stored. Show one with `flakelab rerun`, then renew the entry";

const BROAD: &str = "it also covers other assertions in the test that fail with the same words. Renewing narrows it";

pub const STILL_BROAD: &str = "It is still broad, since the history has no flake of that kind with its output. Show one \
    with `flakelab rerun`, or import reports in which the test passes and fails at one commit. Then renew it again.";

/// The most pressing thing about an entry, in a few columns.
pub fn badge(row: &QuarantineRow) -> Toned {
    let readiness = &row.readiness;
    if row.is_gone {
        Mark::UNKNOWN.with("no longer exists")
    } else if readiness.stopped_passing.is_some() {
        Mark::FAILED.with("stopped passing")
    } else if readiness.always_fails {
        Mark::FAILED.with("always fails")
    } else if row.is_expired {
        Toned::new(Tone::Bad, "! expired")
    } else if readiness.ready {
        Mark::PASSED.with("ready")
    } else if readiness.unverified {
        Toned::new(Tone::Warning, "≈ not verified")
    } else {
        Toned::new(Tone::Warning, format!("≈ {}/{} clean", readiness.clean_runs, readiness.enough))
    }
}

/// How long the test has been in the quarantine.
pub fn age(row: &QuarantineRow, now: Millis) -> String {
    let days = (now - row.entry.added.0).max(0) / DAY;
    text::count(days, "day")
}

pub fn facts(row: &QuarantineRow) -> Vec<Fact> {
    let entry = &row.entry;
    let expiry = if row.is_expired { "expired" } else { "expires" };
    let mut facts = vec![
        Fact::new("Reason", &entry.reason),
        Fact::new("Owner", &entry.owner),
        Fact::new("Since", &format!("{}; {expiry} {}", entry.added.date(), entry.expires.date())),
        Fact::new("Evidence", &row.readiness.to_string()),
    ];
    if let Some(fails) = row.readiness.stopped_passing {
        let meaning = format!("it has failed {fails} times in a row, and turns the gate red until it passes");
        facts.insert(0, Fact::new("Broken", &meaning));
    }
    if let Some(found) = &row.investigations.diagnosis {
        facts.push(Fact::new("Cause", &format!("{}: {}", found.cause, diagnosis::evidence(found))));
    }
    if let Some(verification) = diagnosis::verification_line(&row.investigations) {
        facts.push(Fact::new("Verify", &verification.text));
    }
    for failure in &entry.signatures {
        facts.push(Fact::new("Covers", &format!("{:.8}  {}", failure.signature, failure.message)));
        let statements = failure.faults.iter().filter(|fault| !fault.statement.is_empty());
        facts.extend(statements.map(|fault| Fact::new("  at", &fault.statement)));
    }
    if entry.is_broad() {
        facts.push(Fact::new("Broad", BROAD));
    }
    if entry.signatures.is_empty() {
        facts.push(Fact::new("Covers", COVERS_NOTHING));
    }
    facts
}

pub fn card(look: Look, row: &QuarantineRow) -> String {
    let mut card = format!("{}  {}\n", look.heading(row.entry.id.as_str()), look.show(&badge(row)));
    for fact in facts(row) {
        card += &format!("  {:<10}{}\n", fact.label, fact.text);
    }
    card
}

pub fn list(look: Look, status: &QuarantineStatus) -> String {
    if status.tests.is_empty() {
        return "The quarantine is empty.\n".into();
    }
    let cards: Vec<String> = status.tests.iter().map(|row| card(look, row)).collect();
    cards.join("\n")
}

pub fn log(status: &QuarantineStatus) -> String {
    let lines: Vec<String> = status.log.iter().map(log_line).collect();
    phrases::safe_lines(&lines)
}

fn log_line(entry: &LogEntry) -> String {
    format!("{}  {:<8}{}  by {}: {}", entry.at.date(), entry.action, entry.test, entry.by, entry.reason)
}
