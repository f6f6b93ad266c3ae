//! A campaign's progress and result, as `rerun` prints them.

use super::style::{Look, Tone};
use super::{phrases, verdict};
use crate::app::CampaignResult;
use crate::campaign::Phase;
use crate::model::{Attempt, Campaign, Lang, text};

/// Of a long output, so many lines are shown from the start, and as many from the end.
const LINES_FROM_EACH_END: usize = 15;
const LONGEST_LINE: usize = 400;

pub fn progress(lang: Lang, phase: Phase, campaign: &Campaign) -> String {
    if phase == Phase::Building {
        return "building…".into();
    }
    let mut parts = vec![format!("{}/{}", campaign.tally.runs(), campaign.planned), phrases::counters(campaign.tally)];
    parts.extend(verdict::speed(campaign));
    parts.extend(lang.rate(campaign));
    parts.join("  ")
}

pub fn result(look: Look, result: &CampaignResult) -> String {
    let campaign = &result.campaign;
    let seconds = campaign.elapsed_ms as f64 / 1000.0;
    let circumstances = look.paint(Tone::Quiet, &format!("in {seconds:.1} s; {}", verdict::conditions(campaign)));
    let mut lines = vec![
        look.heading(campaign.test.as_str()),
        verdict::line(look, campaign),
        format!("  {}  {circumstances}", phrases::counters(campaign.tally)),
    ];
    for note in look.lang.notes(campaign, result.passed_in) {
        lines.push(format!("  {note}"));
    }
    if let Some(attempt) = &result.first_problem
        && (attempt.outcome.failed() || !attempt.output.trim().is_empty())
    {
        lines.push(String::new());
        lines.push(look.heading(&attempt_heading(attempt)));
        lines.extend(both_ends(look, &attempt.output));
    }
    lines.join("\n") + "\n"
}

fn attempt_heading(attempt: &Attempt) -> String {
    let seed = attempt.setting.shuffle_seed.map(|seed| format!(", shuffle seed {seed}")).unwrap_or_default();
    format!("Attempt {} ({}{seed}): {}", attempt.number, attempt.outcome, attempt.message())
}

/// The first and the last lines of an output, indented.
fn both_ends(look: Look, output: &str) -> Vec<String> {
    let output = text::clean(output);
    let lines: Vec<&str> = output.trim_matches('\n').lines().collect();
    let indented = |line: &&str| format!("  {}", text::fit(line, LONGEST_LINE));
    let left_out = lines.len().saturating_sub(2 * LINES_FROM_EACH_END);

    let mut shown: Vec<String> = lines.iter().take(LINES_FROM_EACH_END).map(indented).collect();
    if left_out > 0 {
        let note = format!("  … {left_out} more lines, in the workbench and in --format json");
        shown.push(look.paint(Tone::Quiet, &note));
    }
    shown.extend(lines.iter().skip(LINES_FROM_EACH_END + left_out).map(indented));
    shown
}
