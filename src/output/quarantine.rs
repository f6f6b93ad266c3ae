//! The quarantine as text.

use super::marks::Mark;
use super::style::{Fact, Look, Tone, Toned};
use super::{blame, diagnosis, phrases};
use crate::app::{QuarantineRow, QuarantineStatus};
use crate::config::quarantine::PATH;
use crate::model::quarantine::{Breadth, Entry, LogEntry, QuarantineChange};
use crate::model::time::DAY;
use crate::model::{Millis, text};

const COVERS_NOTHING: &str =
    "no failure yet, since none is stored. Show one with `flakelab rerun`, then renew the entry";

const MATCHES_NO_FAILURE: &str = "no stored failure has that text. `flakelab history` shows their messages";

const BROAD: &str = "it also covers other assertions in the test that fail with the same words. Renewing narrows it";

const STILL_BROAD: &str = "It is still broad, since the history has no flake of that kind with its output. Show one \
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
    } else if row.is_expiring {
        Toned::new(Tone::Warning, "! expires soon")
    } else if readiness.unverified {
        Toned::new(Tone::Warning, "≈ not verified")
    } else if readiness.must_pass_in.is_some() && readiness.clean_runs >= readiness.enough {
        Toned::new(Tone::Warning, "≈ needs others")
    } else {
        Toned::new(Tone::Warning, format!("≈ {}/{} clean", readiness.clean_runs, readiness.enough))
    }
}

/// How long the test has been in the quarantine.
pub fn age(row: &QuarantineRow, now: Millis) -> String {
    let days = (now - row.entry.added.0).max(0) / DAY;
    if days == 0 { "added today".to_owned() } else { format!("{} old", text::count(days, "day")) }
}

pub fn facts(row: &QuarantineRow) -> Vec<Fact> {
    [standing_facts(row), investigation_facts(row), coverage_facts(row)].into_iter().flatten().collect()
}

/// The facts without the cause, for a page that has told that already.
pub fn entry_facts(row: &QuarantineRow) -> Vec<Fact> {
    standing_facts(row).into_iter().chain(coverage_facts(row)).collect()
}

fn standing_facts(row: &QuarantineRow) -> Vec<Fact> {
    let entry = &row.entry;
    let expiry = if row.is_expired { "expired" } else { "expires" };
    let mut facts = vec![Fact::new("Reason", &entry.reason), Fact::new("Owner", &entry.owner)];
    facts.extend(entry.issue.as_ref().map(|issue| Fact::new("Issue", issue)));
    facts.push(Fact::new("Since", &format!("{}; {expiry} {}", entry.added.date(), entry.expires.date())));
    if let Some(person) = &entry.added_by {
        facts.push(Fact::new("Added by", &format!("{person}{}", if entry.forced { ", with --force" } else { "" })));
    }
    facts.push(Fact::new("Evidence", &row.readiness.to_string()));
    if let Some(fails) = row.readiness.stopped_passing {
        let meaning = format!("it has failed {fails} times in a row, and turns the gate red until it passes");
        facts.insert(0, Fact::new("Broken", &meaning));
    }
    facts
}

fn investigation_facts(row: &QuarantineRow) -> Vec<Fact> {
    let mut facts = Vec::new();
    if let Some(found) = &row.investigations.diagnosis {
        facts.push(Fact::new("Cause", &format!("{}: {}", found.cause, diagnosis::evidence(found))));
    }
    facts.extend(row.investigations.blame.iter().map(|found| Fact::new("Blame", &blame::headline(found).text)));
    if let Some(verification) = diagnosis::verification_line(&row.investigations) {
        facts.push(Fact::new("Verify", &verification.text));
    }
    facts
}

fn coverage_facts(row: &QuarantineRow) -> Vec<Fact> {
    let entry = &row.entry;
    let mut facts = Vec::new();
    for failure in &entry.signatures {
        facts.push(Fact::new("Covers", &format!("{:.8}  {}", failure.signature, failure.message)));
        let statements = failure.faults.iter().filter(|fault| !fault.statement.is_empty());
        facts.extend(statements.map(|fault| Fact::new("  at", &fault.statement)));
    }
    if entry.has_broad_signature() {
        facts.push(Fact::new("Broad", BROAD));
    }
    match entry.breadth() {
        Some(Breadth::Matching(text)) => {
            facts.push(Fact::new("Broad", &format!("it covers every failure whose message has \"{text}\"")));
        }
        Some(Breadth::AnyFailure) => facts.push(Fact::new("Broad", "it covers every failure, a new bug's too")),
        None if entry.signatures.is_empty() => facts.push(Fact::new("Covers", COVERS_NOTHING)),
        None => {}
    }
    if row.matches_no_failure {
        facts.push(Fact::new("Check", MATCHES_NO_FAILURE));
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

/// What a change has done, and what is left to do.
pub fn outcome(change: QuarantineChange, rows: &[QuarantineRow]) -> String {
    match rows {
        [] => "No entry is in that group, so nothing has changed.".into(),
        [row] => format!("{} {}. Commit {PATH}.", change.done(), text::one_line(row.entry.id.leaf())),
        _ => format!("{} {}. Commit {PATH}.", change.done(), text::count(rows.len(), "test")),
    }
}

/// What to do about an entry that a renewal could not narrow.
pub fn note_on(change: QuarantineChange, rows: &[QuarantineRow]) -> Option<&'static str> {
    let is_still_broad = change == QuarantineChange::Renew && rows.iter().any(|row| row.entry.has_broad_signature());
    is_still_broad.then_some(STILL_BROAD)
}

pub fn changed(look: Look, change: QuarantineChange, rows: &[QuarantineRow]) -> String {
    let mut lines: Vec<String> = rows.iter().map(|row| card(look, row)).collect();
    lines.push(outcome(change, rows));
    lines.extend(note_on(change, rows).map(String::from));
    lines.join("\n") + "\n"
}

pub fn merged(had_conflicts: bool) -> String {
    if had_conflicts {
        format!("Kept what both sides have done. Look it over, and `git add {PATH}`.")
    } else {
        format!("{PATH} has no conflict.")
    }
}

/// The gate's warning of an entry that has expired or soon will.
pub fn expiry_warning(entry: &Entry, is_expired: bool) -> String {
    let verb = if is_expired { "expired" } else { "expires" };
    let Entry { id, owner, expires, .. } = entry;
    format!("The quarantine of {id} {verb} on {}. {owner} should mend the test, or renew the entry.", expires.date())
}

pub fn log(status: &QuarantineStatus) -> String {
    let lines: Vec<String> = status.log.iter().map(log_line).collect();
    phrases::safe_lines(&lines)
}

fn log_line(entry: &LogEntry) -> String {
    let mut line = format!("{}  {:<10}{}  by {}", entry.at.date(), entry.action, entry.test, entry.by);
    if !entry.reason.is_empty() {
        line += &format!(": {}", entry.reason);
    }
    if !entry.chose.is_empty() {
        line += &format!(" ({})", phrases::command(&entry.chose));
    }
    line
}
