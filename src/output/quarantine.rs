//! The quarantine as text and JSON.

use super::{Look, Tone, diagnosis};
use crate::app::{QuarantineRow, QuarantineStatus};
use crate::model::quarantine::LogEntry;
use crate::model::time::DAY;
use crate::model::{Millis, text};

/// What an operator should look at first.
pub fn badge(it: &QuarantineRow) -> (Tone, String) {
    match it.readiness {
        _ if it.is_gone => (Tone::Warning, "? no longer exists".into()),
        readiness if readiness.always_fails => (Tone::Bad, "✗ always fails".into()),
        _ if it.is_expired => (Tone::Bad, "! expired".into()),
        readiness if readiness.ready => (Tone::Good, "✓ ready".into()),
        readiness if readiness.unverified => (Tone::Warning, "≈ not verified".into()),
        readiness => (Tone::Warning, format!("≈ {}/{} clean", readiness.clean_runs, readiness.enough)),
    }
}

pub fn age(it: &QuarantineRow, now: Millis) -> String {
    text::count((now - it.entry.added.0).max(0) / DAY, "day")
}

pub fn facts(it: &QuarantineRow) -> Vec<(&'static str, String)> {
    let entry = &it.entry;
    let mut facts = vec![
        ("Reason", entry.reason.clone()),
        ("Owner", entry.owner.clone()),
        (
            "Since",
            format!(
                "{}; {} {}",
                entry.added.date(),
                if it.is_expired { "expired" } else { "expires" },
                entry.expires.date()
            ),
        ),
        ("Evidence", it.readiness.to_string()),
    ];
    facts.extend(
        it.inquiries.diagnosis.iter().map(|it| ("Cause", format!("{}: {}", it.cause, diagnosis::evidence(it)))),
    );
    facts.extend(it.inquiries.verification.iter().map(|it| ("Verify", diagnosis::replay_line(it).1)));
    facts.extend(entry.signatures.iter().map(|known| ("Covers", format!("{:.8}  {}", known.signature, known.message))));
    let uncovered = "no failure yet, since none is stored. Show one with `flakelab rerun`, then renew the entry";
    facts.extend(entry.signatures.is_empty().then(|| ("Covers", uncovered.into())));
    facts.into_iter().map(|(label, words)| (label, text::one_line(&words))).collect()
}

pub fn card(look: Look, it: &QuarantineRow) -> String {
    let (tone, badge) = badge(it);
    let facts: String = facts(it).iter().map(|(label, words)| format!("  {label:<10}{words}\n")).collect();
    format!(
        "{}  {}\n{facts}",
        look.paint(Tone::Strong, &text::one_line(it.entry.id.as_str())),
        look.paint(tone, &badge)
    )
}

pub fn list(look: Look, ward: &QuarantineStatus) -> String {
    let cards: Vec<String> = ward.tests.iter().map(|it| card(look, it)).collect();
    if cards.is_empty() { "The quarantine is empty.\n".into() } else { cards.join("\n") }
}

pub fn logged(it: &LogEntry) -> String {
    text::one_line(&format!("{}  {:<8}{}  by {}: {}", it.at.date(), it.action, it.test, it.by, it.reason))
}
