//! All that is known about one test, in sections.

use super::{scattered, sentences};
use crate::app::TestHistory;
use crate::model::{Attempt, Lang, Millis, text};
use crate::output::style::{Look, Tone};
use crate::output::{blame, diagnosis, phrases, verdict};

const MOST_ATTEMPTS: usize = 60;

/// `attempts` are those from reports and runs, oldest first. The sections list the newest first.
pub fn timeline(look: Look, test: &TestHistory, attempts: &[Attempt], now: Millis) -> String {
    let newest_attempts: Vec<String> =
        attempts.iter().rev().take(MOST_ATTEMPTS).map(|attempt| sentences::attempt_line(attempt, now)).collect();
    let timeline_title = format!("Timeline ({} of {})", newest_attempts.len(), attempts.len());
    [
        format!("{}\n{}\n", look.heading(test.id.as_str()), sentences::totals(look.lang, test)),
        section(look, "Verdict", &verdict_lines(look, test)),
        section(look, "Cause", &cause_lines(test)),
        section(look, "Signal", &signal_lines(look.lang, test, now)),
        section(look, "Failures by signature", &failure_lines(test)),
        section(look, "Durations", durations(attempts).as_slice()),
        section(look, "Campaigns", &campaign_lines(look.lang, test, now)),
        section(look, &timeline_title, &newest_attempts),
    ]
    .concat()
}

/// A section without lines is left out.
fn section(look: Look, title: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    format!("\n{}\n  {}\n", look.paint(Tone::Strong, title), lines.join("\n  "))
}

fn verdict_lines(look: Look, test: &TestHistory) -> Vec<String> {
    let Some(standing) = &test.standing else { return Vec::new() };
    let staleness = if standing.stale { " (stale: the inputs have changed since)" } else { "" };
    let mut lines = vec![verdict::line(look, &standing.campaign) + staleness];
    lines.extend(look.lang.notes(&standing.campaign, test.passed_in));
    lines
}

fn cause_lines(test: &TestHistory) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(found) = &test.investigations.diagnosis {
        lines.push(format!("{}: {}", found.cause, diagnosis::sentence(found)));
        lines.extend(diagnosis::facts(found).iter().map(|fact| format!("{}: {}", fact.label, fact.text)));
    }
    lines.extend(test.investigations.blame.iter().map(|found| blame::headline(found).text));
    lines.extend(diagnosis::provoked_line(&test.investigations));
    lines.extend(diagnosis::verification_line(&test.investigations).map(|line| line.text));
    lines
}

fn signal_lines(lang: Lang, test: &TestHistory, now: Millis) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(sentences::signal(lang, test).map(|signal| signal.text));
    lines.extend(test.proof().iter().map(|attempt| sentences::attempt_line(attempt, now)));
    lines.extend(test.suspicion.as_ref().map(|suspicion| scattered::changes(lang, suspicion)));
    lines.extend(scattered::settlement(lang, test));
    lines
}

fn failure_lines(test: &TestHistory) -> Vec<String> {
    let groups = test.failures.iter();
    groups
        .map(|group| text::one_line(&format!("{:>5}  {:.8}  {}", group.count, group.signature, group.message)))
        .collect()
}

/// How long the test takes, going by the attempts in which it really ran.
fn durations(attempts: &[Attempt]) -> Option<String> {
    let mut durations: Vec<f64> =
        attempts.iter().filter(|attempt| attempt.is_trial()).map(|attempt| attempt.duration_ms).collect();
    if durations.is_empty() {
        return None;
    }
    durations.sort_by(f64::total_cmp);
    let percentile = |percent: usize| {
        let rank = (durations.len() * percent).div_ceil(100);
        phrases::duration(durations[rank - 1])
    };
    Some(format!("median {}, 95% within {}, longest {}", percentile(50), percentile(95), percentile(100)))
}

fn campaign_lines(lang: Lang, test: &TestHistory, now: Millis) -> Vec<String> {
    let mut lines = Vec::new();
    for past in test.campaigns.iter().rev() {
        let campaign = &past.campaign;
        let age = phrases::age(campaign.started_at, now);
        let staleness = if past.stale { "; stale" } else { "" };
        lines.push(format!("{age:<13}{}  ({}{staleness})", lang.summary(campaign), verdict::conditions(campaign)));
    }
    lines
}
