//! What is said about a campaign: its verdict, how much that proves, and what else a reader should know.

use super::style::{Look, Tone, Toned};
use super::{marks, phrases};
use crate::model::stats::Rate;
use crate::model::{Campaign, Company, Lang, Stop, Tally, Verdict, text};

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
        self.fill(
            &format!("summary.{key}"),
            &[
                ("runs", &tally.runs()),
                ("planned", &campaign.planned),
                ("fails", &tally.fails),
                ("observed", &tally.observed()),
            ],
        )
    }

    /// How much the campaign proves, if any attempt gave a result.
    pub fn rate(self, campaign: &Campaign) -> Option<String> {
        let bounds = self.bounds(campaign.tally, campaign.failure_rate()?);
        let starts = campaign.independent_trials();
        if starts == campaign.tally.observed() {
            return Some(bounds);
        }
        let key = if starts == 1 { "rate.forked.one" } else { "rate.forked.many" };
        Some(self.fill(key, &[("rate", &bounds), ("starts", &starts)]))
    }

    /// A rate in words. Its bounds are rounded outwards, so that they never claim more than was shown.
    pub fn bounds(self, tally: Tally, rate: Rate) -> String {
        let key = match tally.verdict() {
            Verdict::Transient => "rate.below",
            Verdict::RealFailure => "rate.above",
            Verdict::Flaky | Verdict::Inconclusive => "rate.between",
        };
        let estimate = self.percent(rate.estimate, f64::round);
        let low = self.percent(rate.low, f64::floor);
        let high = self.percent(rate.high, f64::ceil);
        self.fill(key, &[("estimate", &estimate), ("low", &low), ("high", &high)])
    }

    /// The summary and the rate, as one line.
    pub fn headline(self, campaign: &Campaign) -> String {
        let summary = self.summary(campaign);
        match self.rate(campaign) {
            Some(rate) => format!("{summary}: {rate}"),
            None => summary,
        }
    }

    /// A share from 0 to 1 as a percentage. It has two significant digits, and more where those would turn a near
    /// certainty into 100%.
    pub fn percent(self, share: f64, round: fn(f64) -> f64) -> String {
        let percent = share * 100.0;
        let smallest_part = percent.min((100.0 - percent) * 10.0);
        let decimals = if smallest_part > 0.0 { (1.0 - smallest_part.log10().floor()).max(0.0) } else { 0.0 };
        let scale = 10f64.powf(decimals);
        let rounded = round(percent * scale) / scale;
        self.fill("percent", &[("number", &rounded.to_string().replace('.', self.text("decimal_mark")))])
    }

    /// All else that a reader of the verdict should know. `passed_in` is set for a test that always fails alone
    /// but has passed with other tests.
    pub fn notes(self, campaign: &Campaign, passed_in: Option<Company>) -> Vec<String> {
        let mut notes = Vec::new();
        if let Some(other_tests) = passed_in {
            let group = if other_tests == Company::Shuffled { Company::Suite } else { other_tests };
            notes.push(self.fill("note.passed_with_others", &[("group", &group)]));
        }
        notes.extend(self.why_it_stopped(campaign));
        notes.extend(self.why_results_are_missing(campaign));
        if campaign.judged_by_exit_code {
            notes.push(self.text("note.exit_code").into());
        }
        if campaign.verdict() == Verdict::Transient
            && campaign.forked > 0
            && campaign.independent_trials() < campaign.tally.observed()
            && let Some(rate) = campaign.tally.failure_rate()
        {
            let rate = self.bounds(campaign.tally, rate);
            notes.push(self.fill("note.forked", &[("fresh", &campaign.independent_trials()), ("rate", &rate)]));
        }
        notes.extend(campaign.notes.iter().cloned());
        if !campaign.left_behind.is_empty() {
            notes.push(self.fill("note.left_behind", &[("files", &campaign.left_behind.join(", "))]));
        }
        notes.iter().map(|note| text::one_line(note)).collect()
    }

    fn why_it_stopped(self, campaign: &Campaign) -> Option<String> {
        let stop = campaign.stop?;
        let is_unplanned = matches!(stop, Stop::Cancelled | Stop::OutOfTime | Stop::InputsChanged);
        let reason = campaign.reason.as_deref().unwrap_or_default();
        is_unplanned.then(|| self.fill(&format!("stop.{stop}"), &[("reason", &reason)]))
    }

    fn why_results_are_missing(self, campaign: &Campaign) -> Option<String> {
        let reason = campaign.reason.as_deref().unwrap_or_default();
        // When the inputs changed, the reason is about that, and the note on stopping gives it.
        if reason.is_empty() || campaign.stop == Some(Stop::InputsChanged) {
            return None;
        }
        let tally = campaign.tally;
        if tally.observed() == 0 {
            return Some(reason.into());
        }
        Some(self.fill("note.errors", &[("errors", &tally.errors), ("runs", &tally.runs()), ("reason", &reason)]))
    }
}

/// The verdict's mark and the headline.
pub fn line(look: Look, campaign: &Campaign) -> String {
    look.show(&marks::verdict(campaign.verdict()).with(look.lang.headline(campaign)))
}

/// A verdict in a few columns. A stale one is about inputs that have changed since.
pub fn badge(lang: Lang, campaign: &Campaign, is_stale: bool) -> Toned {
    let verdict = lang.verdict(campaign.verdict());
    if is_stale {
        return Toned::new(Tone::Quiet, format!("◌ stale {verdict}"));
    }
    let words = match campaign.failure_rate() {
        None => verdict.to_owned(),
        Some(rate) if campaign.tally.fails == 0 => format!("{verdict} <{}", lang.percent(rate.high, f64::ceil)),
        Some(_) => format!("{verdict} {}", phrases::ratio(campaign.tally)),
    };
    marks::verdict(campaign.verdict()).with(words)
}

/// How the attempts were made.
pub fn conditions(campaign: &Campaign) -> String {
    let mut parts = vec![campaign.company.phrase().to_owned()];
    if let Some(level) = campaign.isolation {
        parts.push(format!("{level} isolation"));
    }
    if campaign.jobs > 0 {
        parts.push(text::count(campaign.jobs, "job"));
    }
    if let Some(bytes) = campaign.peak_memory_bytes {
        parts.push(format!("peak memory {} MB", bytes.div_ceil(1_000_000)));
    }
    parts.join(", ")
}

/// Attempts per second, or seconds per attempt for a slow test.
pub fn speed(campaign: &Campaign) -> Option<String> {
    if campaign.tally.runs() == 0 || campaign.elapsed_ms == 0 {
        return None;
    }
    let attempts = f64::from(campaign.tally.runs());
    let seconds = campaign.elapsed_ms as f64 / 1000.0;
    if attempts >= seconds {
        Some(format!("{:.0}/s", attempts / seconds))
    } else {
        Some(format!("{:.1} s each", seconds / attempts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn campaign(passes: u32, fails: u32) -> Campaign {
        Campaign { tally: Tally { passes, fails, errors: 0 }, ..Campaign::default() }
    }

    fn forked(passes: u32, fails: u32, fresh_processes: u32) -> Campaign {
        Campaign { fresh_processes, forked: passes + fails, ..campaign(passes, fails) }
    }

    #[test]
    fn rates_never_claim_more_than_they_prove() {
        let rate = |passes, fails| Lang::English.rate(&campaign(passes, fails)).unwrap();
        assert_eq!(rate(299, 0), "fails less than 1% of the time");
        assert_eq!(rate(298, 0), "fails less than 1.1% of the time");
        assert_eq!(rate(100_000, 0), "fails less than 0.003% of the time");
        assert_eq!(rate(8, 3), "fails 27% of the time (6%–61%)");
        assert_eq!(rate(0, 30), "fails more than 90% of the time");
        assert_eq!(rate(1, 999), "fails 99.9% of the time (99.4%–99.998%)");
    }

    #[test]
    fn forks_of_one_process_count_once() {
        assert_eq!(
            Lang::English.headline(&forked(299, 0, 5)),
            "not reproduced in 299 runs: fails less than 46% of the time, going by 5 process starts"
        );
        assert_eq!(
            Lang::English.rate(&forked(0, 30, 1)).unwrap(),
            "fails more than 5% of the time, going by 1 process start"
        );
    }

    #[test]
    fn forks_count_once_among_a_tests_other_attempts_too() {
        let with_ten_reported_passes = Tally { passes: 309, fails: 0, errors: 0 };
        let rate = Campaign::pooled_failure_rate(with_ten_reported_passes, [&forked(299, 0, 5)]);
        assert_eq!(rate, Rate::of(0, 15));
    }
}
