//! The sentences and marks that the command line and the workbench share.

use super::{Lang, Tone};
use crate::model::{Campaign, Company, Millis, Outcome, Severity, Tally, Verdict, text};

pub fn verdict_mark(verdict: Verdict) -> (&'static str, Tone) {
    match verdict {
        Verdict::Flaky => ("≈", Tone::Bad),
        Verdict::RealFailure => ("✗", Tone::Bad),
        Verdict::Transient => ("✓", Tone::Good),
        Verdict::Inconclusive => ("?", Tone::Warning),
    }
}

/// A verdict in a few columns.
pub fn badge(lang: Lang, campaign: &Campaign, stale: bool) -> (Tone, String) {
    let (verdict, tally) = (campaign.verdict(), campaign.tally);
    let (word, (mark, tone)) = (lang.verdict(verdict), verdict_mark(verdict));
    match campaign.failure_rate() {
        _ if stale => (Tone::Quiet, format!("◌ stale {word}")),
        None => (tone, format!("{mark} {word}")),
        Some(rate) if tally.fails == 0 => (tone, format!("{mark} {word} <{}", lang.percent(rate.high, f64::ceil))),
        Some(_) => (tone, format!("{mark} {word} {}/{}", tally.fails, tally.observed())),
    }
}

pub fn outcome_mark(outcome: Outcome) -> (&'static str, Tone) {
    match outcome {
        Outcome::Pass => ("✓", Tone::Good),
        outcome if outcome.failed() => ("✗", Tone::Bad),
        _ => ("·", Tone::Warning),
    }
}

pub fn severity_tone(severity: Severity) -> Tone {
    match severity {
        Severity::Critical | Severity::High => Tone::Bad,
        Severity::Medium => Tone::Warning,
        Severity::Low => Tone::Accent,
        Severity::Info => Tone::Quiet,
    }
}

pub fn counters(tally: Tally) -> String {
    format!("pass {}  fail {}  error {}", tally.passes, tally.fails, tally.errors)
}

/// How the attempts were made.
pub fn conditions(campaign: &Campaign) -> String {
    let company = match campaign.company {
        Company::Alone => "alone".into(),
        Company::Shuffled => "with its suite, shuffled".into(),
        company => format!("with its {company}"),
    };
    let parts = [
        Some(company),
        campaign.isolation.map(|level| format!("{level} isolation")),
        (campaign.jobs > 0).then(|| text::count(campaign.jobs, "job")),
        campaign.peak_memory_bytes.map(|bytes| format!("peak memory {} MB", bytes.div_ceil(1_000_000))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// An argv as a shell would take it.
pub fn command(argv: &[String]) -> String {
    let is_bare =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_=/.,:+@%".contains(c));
    let words =
        argv.iter().map(|word| if is_bare(word) { word.clone() } else { format!("'{}'", word.replace('\'', r"'\''")) });
    text::one_line(&words.collect::<Vec<_>>().join(" "))
}

pub fn folder(folder: &str) -> String {
    if folder.is_empty() { "in the repository's root".into() } else { format!("in {folder}/") }
}

pub fn speed(campaign: &Campaign) -> Option<String> {
    let (runs, seconds) = (f64::from(campaign.tally.runs()), campaign.elapsed_ms as f64 / 1000.0);
    (runs > 0.0 && seconds > 0.0).then(|| {
        if runs >= seconds { format!("{:.0}/s", runs / seconds) } else { format!("{:.1} s each", seconds / runs) }
    })
}

pub fn age(then: Millis, now: Millis) -> String {
    match now.saturating_sub(then) / 60_000 {
        ..1 => "just now".into(),
        minutes @ ..60 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_can_be_pasted() {
        let argv = ["go", "-count=1", "^a$", "it's", ""].map(String::from);
        assert_eq!(shell_words::split(&command(&argv)).unwrap(), argv);
    }
}
