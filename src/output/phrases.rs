//! The sentences and marks that the command line and the workbench share.

use super::{Lang, Tone};
use crate::model::stats::Rate;
use crate::model::{Campaign, Company, Millis, Outcome, Severity, Stop, Tally, Verdict, text};

impl Lang {
    pub fn verdict(self, verdict: Verdict) -> &'static str {
        self.text(&format!("verdict.{verdict}"))
    }

    /// The verdict and the count behind it.
    pub fn summary(self, campaign: &Campaign) -> String {
        let tally = campaign.tally;
        let key = match campaign.verdict() {
            Verdict::Flaky if campaign.stop == Some(Stop::EarlyExit) => "early_exit",
            Verdict::Transient if tally.passes == 1 => "transient_once",
            verdict => verdict.as_str(),
        };
        let values = [
            ("runs", tally.runs()),
            ("planned", campaign.planned),
            ("fails", tally.fails),
            ("observed", tally.observed()),
        ];
        self.fill(&format!("summary.{key}"), &values.each_ref().map(|(name, value)| (*name, value as _)))
    }

    /// How much the count proves. Bounds are rounded outwards.
    pub fn rate(self, tally: Tally) -> Option<String> {
        let Rate { estimate, low, high } = tally.failure_rate()?;
        let key = match tally.verdict() {
            Verdict::Transient => "rate.below",
            Verdict::RealFailure => "rate.above",
            _ => "rate.between",
        };
        let [estimate, low, high] =
            [self.percent(estimate, f64::round), self.percent(low, f64::floor), self.percent(high, f64::ceil)];
        Some(self.fill(key, &[("estimate", &estimate), ("low", &low), ("high", &high)]))
    }

    /// The summary and the rate, as one line.
    pub fn headline(self, campaign: &Campaign) -> String {
        [Some(self.summary(campaign)), self.rate(campaign.tally)].into_iter().flatten().collect::<Vec<_>>().join(": ")
    }

    /// Two significant digits, and as many more as keep a near certainty from reading as one.
    pub fn percent(self, share: f64, round: fn(f64) -> f64) -> String {
        let percent = share * 100.0;
        let distance = percent.min((100.0 - percent) * 10.0);
        let scale = if distance > 0.0 { 10f64.powf((1.0 - distance.log10().floor()).max(0.0)) } else { 1.0 };
        self.fill(
            "percent",
            &[("number", &(round(percent * scale) / scale).to_string().replace('.', self.text("decimal_mark")))],
        )
    }

    /// All else that a reader of the verdict should know.
    pub fn notes(self, campaign: &Campaign, passed_in: Option<Company>) -> Vec<String> {
        let (tally, reason) = (campaign.tally, campaign.reason.as_deref().unwrap_or_default());
        let mut notes = Vec::new();
        notes.extend(passed_in.map(|company| {
            let company = if company == Company::Shuffled { Company::Suite } else { company };
            self.fill("note.passed_in_company", &[("company", &company)])
        }));
        if let Some(stop @ (Stop::Cancelled | Stop::OutOfTime | Stop::InputsChanged)) = campaign.stop {
            notes.push(self.fill(&format!("stop.{stop}"), &[("reason", &reason)]));
        }
        if !reason.is_empty() && campaign.stop != Some(Stop::InputsChanged) {
            let values: [(&str, &dyn std::fmt::Display); 3] =
                [("errors", &tally.errors), ("runs", &tally.runs()), ("reason", &reason)];
            notes.push(if tally.observed() == 0 { reason.into() } else { self.fill("note.errors", &values) });
        }
        if campaign.judged_by_exit_code {
            notes.push(self.text("note.exit_code").into());
        }
        if let (Verdict::Transient, Some(rate)) = (campaign.verdict(), Rate::of(0, campaign.fresh_processes))
            && campaign.forked > 0
        {
            notes.push(self.fill(
                "note.forked",
                &[("fresh", &campaign.fresh_processes), ("high", &self.percent(rate.high, f64::ceil))],
            ));
        }
        notes.extend(campaign.notes.iter().cloned());
        if !campaign.left_behind.is_empty() {
            notes.push(self.fill("note.left_behind", &[("files", &campaign.left_behind.join(", "))]));
        }
        notes.iter().map(|note| text::one_line(note)).collect()
    }
}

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
    match tally.failure_rate() {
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
    fn rates_never_claim_more_than_they_prove() {
        let rate = |passes, fails| Lang::English.rate(Tally { passes, fails, errors: 0 }).unwrap();
        assert_eq!(rate(299, 0), "fails less than 1% of the time");
        assert_eq!(rate(298, 0), "fails less than 1.1% of the time");
        assert_eq!(rate(100_000, 0), "fails less than 0.003% of the time");
        assert_eq!(rate(8, 3), "fails 27% of the time (6%–61%)");
        assert_eq!(rate(0, 30), "fails more than 90% of the time");
        assert_eq!(rate(1, 999), "fails 99.9% of the time (99.4%–99.998%)");
    }

    #[test]
    fn commands_can_be_pasted() {
        let argv = ["go", "-count=1", "^a$", "it's", ""].map(String::from);
        assert_eq!(shell_words::split(&command(&argv)).unwrap(), argv);
    }
}
