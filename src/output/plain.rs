//! A campaign's progress and verdict as text.

use super::{Look, Tone, phrases, verdict};
use crate::app::CampaignResult;
use crate::campaign::Phase;
use crate::model::{Campaign, text};

const OUTPUT_LINES: usize = 30;

pub fn progress(look: Look, phase: Phase, campaign: &Campaign) -> String {
    if phase == Phase::Building {
        return "building…".into();
    }
    let count = format!("{}/{}  {}", campaign.tally.runs(), campaign.planned, phrases::counters(campaign.tally));
    [Some(count), verdict::speed(campaign), look.lang.rate(campaign)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("  ")
}

pub fn answer(look: Look, answer: &CampaignResult) -> String {
    let campaign = &answer.campaign;
    let took = format!("{:.1} s", campaign.elapsed_ms as f64 / 1000.0);
    let mut lines = vec![
        look.paint(Tone::Strong, &text::one_line(campaign.test.as_str())),
        verdict::line(look, campaign),
        format!(
            "  {}  {}",
            phrases::counters(campaign.tally),
            look.paint(Tone::Quiet, &format!("in {took}; {}", verdict::conditions(campaign)))
        ),
    ];
    lines.extend(look.lang.notes(campaign, answer.passed_in).iter().map(|note| format!("  {note}")));
    if let Some(attempt) = answer.telling.as_ref().filter(|it| it.outcome.failed() || !it.output.trim().is_empty()) {
        let seed = attempt.setting.shuffle_seed.map(|seed| format!(", shuffle seed {seed}")).unwrap_or_default();
        let heading =
            format!("Attempt {} ({}{seed}): {}", attempt.number, attempt.outcome, text::one_line(attempt.message()));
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
