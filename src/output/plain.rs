//! Verdicts and history as text.

use super::{Look, Tone, phrases};
use crate::campaign::Phase;
use crate::model::{Campaign, Millis, text};
use crate::workbench::{Answer, History, TestHistory};

const OUTPUT_LINES: usize = 30;

pub fn verdict_line(look: Look, campaign: &Campaign) -> String {
    let (mark, tone) = phrases::verdict_mark(campaign.verdict());
    look.paint(tone, &format!("{mark} {}", look.lang.headline(campaign)))
}

pub fn progress(look: Look, phase: Phase, campaign: &Campaign) -> String {
    if phase == Phase::Building {
        return "building…".into();
    }
    let count = format!("{}/{}  {}", campaign.tally.runs(), campaign.planned, phrases::counters(campaign.tally));
    [Some(count), phrases::speed(campaign), look.lang.rate(campaign.tally)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("  ")
}

pub fn answer(look: Look, answer: &Answer) -> String {
    let campaign = &answer.campaign;
    let took = format!("{:.1} s", campaign.elapsed_ms as f64 / 1000.0);
    let mut lines = vec![
        look.paint(Tone::Strong, &text::one_line(campaign.test.as_str())),
        verdict_line(look, campaign),
        format!(
            "  {}  {}",
            phrases::counters(campaign.tally),
            look.paint(Tone::Quiet, &format!("in {took}; {}", phrases::conditions(campaign)))
        ),
    ];
    lines.extend(look.lang.notes(campaign, answer.passed_in).iter().map(|note| format!("  {note}")));
    if let Some(attempt) = answer.telling.as_ref().filter(|it| it.outcome.failed() || !it.output.trim().is_empty()) {
        let seed = attempt.conditions.shuffle_seed.map(|seed| format!(", shuffle seed {seed}")).unwrap_or_default();
        let heading =
            format!("Attempt {} ({}{seed}): {}", attempt.number, attempt.outcome, text::one_line(&attempt.message));
        lines.extend([String::new(), look.paint(Tone::Strong, &heading)]);
        let output = text::clean(&attempt.output);
        let output: Vec<&str> = output.trim_matches('\n').lines().collect();
        let left_out = output.len().saturating_sub(OUTPUT_LINES);
        let shown = |line: &&str| format!("  {}", text::fit(line, 400));
        lines.extend(output.iter().take(OUTPUT_LINES / 2).map(shown));
        lines.extend((left_out > 0).then(|| {
            look.paint(Tone::Quiet, &format!("  … {left_out} more lines, in the workbench and in --format json"))
        }));
        lines.extend(output.iter().skip(OUTPUT_LINES / 2 + left_out).map(shown));
    }
    lines.join("\n") + "\n"
}

pub fn history(look: Look, history: &History, now: Millis) -> String {
    if history.tests.is_empty() {
        return "Nothing is stored yet. `flakelab rerun TEST` runs a campaign.\n".into();
    }
    let row = |test: &TestHistory| {
        let campaign = &test.standing.campaign;
        let (mark, tone) = phrases::verdict_mark(campaign.verdict());
        let stale = if test.standing.stale { " (stale)" } else { "" };
        let verdict = text::pad(&format!("{mark} {}{stale}", look.lang.verdict(campaign.verdict())), 23);
        let verdict = look.paint(if test.standing.stale { Tone::Quiet } else { tone }, &verdict);
        let last = phrases::age(test.campaigns.last().map_or(now, |past| past.campaign.started_at), now);
        let (total, flips) = (test.total, test.flip_rate * 100.0);
        format!(
            "{verdict}{:>6}{:>6}{:>6}{flips:>5.0}%  {last:<13}{}\n",
            total.passes,
            total.fails,
            total.errors,
            text::one_line(test.id().as_str())
        )
    };
    let heading =
        format!("{:<23}{:>6}{:>6}{:>6}{:>6}  {:<13}test", "verdict", "pass", "fail", "error", "flips", "last run");
    look.paint(Tone::Strong, &heading) + "\n" + &history.tests.iter().map(row).collect::<String>()
}

/// One test's campaigns, newest first.
pub fn test_history(look: Look, test: &TestHistory, now: Millis) -> String {
    let mut lines = vec![look.paint(Tone::Strong, &text::one_line(test.id().as_str()))];
    let stale = |stale| if stale { " (stale: the inputs have changed since)" } else { "" };
    lines.push(verdict_line(look, &test.standing.campaign) + stale(test.standing.stale));
    lines.extend(look.lang.notes(&test.standing.campaign, test.passed_in).iter().map(|note| format!("  {note}")));
    lines.push(String::new());
    for past in test.campaigns.iter().rev() {
        let (campaign, stale) = (&past.campaign, if past.stale { "; stale" } else { "" });
        let how = look.paint(Tone::Quiet, &format!("({}{stale})", phrases::conditions(campaign)));
        lines.push(format!("  {:<13}{}  {how}", phrases::age(campaign.started_at, now), look.lang.summary(campaign)));
    }
    lines.join("\n") + "\n"
}
