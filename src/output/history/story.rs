//! All that is known about one test, in sections.

use super::{scattered, sentences};
use crate::app::{QuarantineRow, TestHistory};
use crate::model::time::Moment;
use crate::model::{Attempt, Lang, Millis, Settlement, text};
use crate::output::style::{Look, Tone};
use crate::output::{blame, diagnosis, phrases, quarantine, verdict};

const MOST_ATTEMPTS: usize = 60;

pub struct Story<'a> {
    pub test: &'a TestHistory,
    /// Those from reports and runs, oldest first.
    pub attempts: &'a [Attempt],
    pub entry: Option<&'a QuarantineRow>,
    pub next_step: Option<String>,
}

/// What matters most comes first, and each section lists the newest first.
pub fn story(look: Look, story: &Story, now: Millis) -> String {
    let Story { test, attempts, entry, .. } = *story;
    let newest_attempts: Vec<String> =
        attempts.iter().rev().take(MOST_ATTEMPTS).map(|attempt| sentences::attempt_line(attempt, now)).collect();
    let timeline_title = format!("Timeline ({} of {})", newest_attempts.len(), attempts.len());
    [
        opening(look, story),
        section(look, "Verdict", &verdict_lines(look, test)),
        section(look, "Signal", &signal_lines(look.lang, test, now)),
        section(look, "Distinct failures", &failure_lines(test)),
        section(look, "Cause", &cause_lines(look, test)),
        section(look, "Quarantine", &entry.map(|entry| quarantine_lines(look, entry)).unwrap_or_default()),
        section(look, "Durations", durations(attempts).as_slice()),
        section(look, "Campaigns", &campaign_lines(look.lang, test, now)),
        section(look, &timeline_title, &newest_attempts),
    ]
    .concat()
}

fn opening(look: Look, story: &Story) -> String {
    let test = story.test;
    let mut lines = vec![
        format!("{}  {}", look.heading(test.id.as_str()), look.show(&sentences::badge(look.lang, test))),
        sentences::totals(look.lang, test),
    ];
    lines.extend(never_alone(test));
    lines.extend(since(story.attempts));
    lines.extend(stopped_failing(test));
    lines.extend(test.owner.as_ref().map(|owner| format!("It belongs to {}.", text::one_line(owner))));
    lines.extend(story.next_step.as_ref().map(|step| look.paint(Tone::Accent, &format!("Next: {step}"))));
    lines.join("\n") + "\n"
}

fn never_alone(test: &TestHistory) -> Option<String> {
    let (reported, alone) = (phrases::ratio(test.telling_attempts()), phrases::ratio(test.only_passes_alone()?));
    Some(format!("It failed {reported} in runs and reports, and {alone} when rerun alone."))
}

fn stopped_failing(test: &TestHistory) -> Option<String> {
    let streak = test.ended_streak()?;
    Some(format!("It failed {} runs in a row, and has passed {} since.", streak.failed, streak.passed_since))
}

/// When it first failed in a run or a report, and for how long it had passed.
fn since(attempts: &[Attempt]) -> Option<String> {
    let first = attempts.iter().position(|attempt| attempt.is_trial() && attempt.outcome.failed())?;
    let failure = &attempts[first];
    let commit = failure.origin.commit.as_ref().map(|commit| format!(" at {commit:.8}")).unwrap_or_default();
    let earlier = match attempts[..first].iter().filter(|attempt| attempt.is_trial()).count() {
        0 => "in its first stored attempt".into(),
        passes => format!("after {}", text::count(passes, "pass")),
    };
    Some(text::one_line(&format!("It first failed on {}{commit}, {earlier}.", Moment(failure.at).date())))
}

fn quarantine_lines(look: Look, entry: &QuarantineRow) -> Vec<String> {
    let facts = quarantine::entry_facts(entry).into_iter().map(|fact| format!("{}: {}", fact.label, fact.text));
    [look.show(&quarantine::badge(entry))].into_iter().chain(facts).collect()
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

fn cause_lines(look: Look, test: &TestHistory) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(found) = &test.investigations.diagnosis {
        lines.push(format!("{}: {}", found.cause.label(), diagnosis::sentence(found)));
        lines.extend(diagnosis::source(found).iter().map(|line| look.show(line)));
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
    // While it is open, the next step says how to settle it.
    if !matches!(test.settlement, Some(Settlement::Open { .. })) {
        lines.extend(scattered::settlement(lang, test));
    }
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
