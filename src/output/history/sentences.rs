//! The lines about a test's history that the command line, the workbench and the dashboard share.

use super::scattered;
use crate::app::TestHistory;
use crate::model::stats::Rate;
use crate::model::{Attempt, Campaign, Inputs, Lang, Millis, Settlement, Signal, Tally, text};
use crate::output::marks::{self, Mark};
use crate::output::style::{Tone, Toned};
use crate::output::{diagnosis, phrases, verdict};

/// With fewer runs, reports and campaigns, one failure would read as a test that flips all the time.
const FEWEST_RESULTS_FOR_FLIPS: usize = 4;

/// The most important thing that is known about a test, in a few columns.
pub fn badge(lang: Lang, test: &TestHistory) -> Toned {
    if let Some(badge) = investigation_badge(test) {
        return badge;
    }
    let reported_signal = test.reported_signal();
    if let Some(standing) = &test.standing {
        let fails_today = !standing.stale && standing.campaign.tally.fails > 0;
        let is_settled = matches!(test.settlement, Some(Settlement::Confirmed | Settlement::NotReproduced { .. }));
        if fails_today || is_settled || reported_signal.is_none() {
            return verdict::badge(lang, &standing.campaign, standing.stale);
        }
    }
    match reported_signal {
        Some(signal) => marks::signal(signal).with(signal_label(lang, signal, test)),
        None => count_badge(test.total),
    }
}

/// What `diagnose`, `provoke`, `verify` or a release has shown, if that matters more than the test's results.
fn investigation_badge(test: &TestHistory) -> Option<Toned> {
    if test.lasting_fix().is_some() {
        return Some(Mark::PASSED.with("fixed"));
    }
    if test.has_unrefuted_fix() {
        return Some(Toned::new(Tone::Quiet, "◌ was fixed"));
    }
    if test.rests_after_release() {
        return Some(Mark::PASSED.with("released"));
    }
    let investigations = &test.investigations;
    // A cause that was fixed does not explain the failures that have come since.
    if investigations.proven_fix().is_some() {
        return None;
    }
    let was_provoked = investigations.has_real_trigger();
    if let Some(found) = &investigations.diagnosis {
        let is_outdated = !found.has_failure() && was_provoked;
        let is_all_that_is_known = test.total.runs() == 0 && !is_outdated;
        if found.has_proven_cause() || is_all_that_is_known {
            let without_failure = if found.is_inconclusive() { Mark::UNKNOWN } else { Mark::PASSED };
            let mark = if found.has_failure() { Mark::FLAKY } else { without_failure };
            return Some(Mark { tone: diagnosis::tone(found), ..mark }.with(found.cause.label()));
        }
    }
    (was_provoked && test.total.fails == 0).then(|| Mark::FLAKY.with("provoked"))
}

fn count_badge(total: Tally) -> Toned {
    if total.fails > 0 {
        Mark::FAILED.with(format!("failed {}", phrases::ratio(total)))
    } else if total.passes > 0 {
        Mark::PASSED.with(format!("passed {0}/{0}", total.passes))
    } else {
        Toned::new(Tone::Quiet, "- no trial")
    }
}

/// A signal's name, and for a suspicion how sure it is.
pub fn signal_label(lang: Lang, signal: Signal, test: &TestHistory) -> String {
    let name = signal_name(lang, signal);
    match &test.suspicion {
        Some(suspicion) if signal == Signal::Scattered => format!("{name} {}", scattered::sureness(lang, suspicion)),
        _ => name.into(),
    }
}

fn signal_name(lang: Lang, signal: Signal) -> &'static str {
    lang.text(&format!("signal.{signal}"))
}

/// The test's signal, and what that means.
pub fn signal(lang: Lang, test: &TestHistory) -> Option<Toned> {
    let signal = test.signal?;
    let commit = text::one_line(&format!("{:.12}", test.broken_since().unwrap_or_default()));
    let is_outage = signal == Signal::Infrastructure && test.proof().iter().any(|attempt| attempt.outage.is_some());
    let key = if is_outage { "signal.outage.why".into() } else { format!("signal.{signal}.why") };
    let meaning = match &test.suspicion {
        Some(suspicion) if signal == Signal::Scattered => scattered::meaning(lang, suspicion),
        _ => lang.fill(&key, &[("commit", &commit)]),
    };
    Some(marks::signal(signal).with(format!("{}: {meaning}", signal_name(lang, signal))))
}

/// One attempt from a report or a run: its outcome, its age, its duration and where it came from.
pub fn attempt_line(attempt: &Attempt, now: Millis) -> String {
    let origin = &attempt.origin;
    let commit_or_inputs = origin.commit.as_deref().or(attempt.inputs.as_ref().map(Inputs::as_str));

    let mut details = Vec::new();
    details.extend(commit_or_inputs.map(|digest| format!("{digest:.8}")));
    details.extend(origin.branch.clone());
    details.extend(origin.job.clone());
    details.extend(origin.platform.clone());
    details.extend(attempt.variant.clone());
    if attempt.number > 1 {
        details.push(format!("try {}", attempt.number));
    }
    if attempt.execution.is_remote() {
        details.push("remote".into());
    }
    if attempt.execution.is_replay() {
        details.push("cached".into());
    }
    details.extend(attempt.outage.map(|outage| format!("outage? (1 of {} tests)", outage.tests)));
    if !attempt.message().is_empty() {
        details.push(attempt.message().into());
    }

    let symbol = marks::outcome(attempt.outcome).symbol;
    let age = phrases::age(attempt.at, now);
    let duration = phrases::duration(attempt.duration_ms);
    text::one_line(&format!("{symbol} {:<8}{age:<13}{duration:>7}  {}", attempt.outcome, details.join("  ")))
}

/// The failure rate over all inputs.
pub fn failure_rate(test: &TestHistory) -> Option<Rate> {
    Campaign::pooled_failure_rate(test.total, test.campaigns.iter().map(|past| &past.campaign))
}

/// The failure rate alone, for a column.
pub fn share_of_failures(lang: Lang, test: &TestHistory) -> String {
    match test.telling_attempts() {
        total if total.observed() == 0 => String::new(),
        Tally { fails: 0, .. } => "0%".into(),
        total => lang.percent(f64::from(total.fails) / f64::from(total.observed()), f64::round),
    }
}

/// The counts and the rates over all inputs, and the time that failures have cost.
pub fn totals(lang: Lang, test: &TestHistory) -> String {
    let mut parts = vec![phrases::counters(test.total)];
    if let Some(summary) = test.reported.as_ref().filter(|summary| summary.outage_fails > 0) {
        parts.push(format!("{} in what looks like an outage", text::count(summary.outage_fails, "failure")));
    }
    if test.only_passes_alone().is_some() {
        let attempts = test.telling_attempts();
        parts
            .extend(attempts.failure_rate().map(|rate| format!("in runs and reports {}", lang.bounds(attempts, rate))));
    } else {
        parts.extend(failure_rate(test).map(|rate| lang.bounds(test.total, rate)));
    }
    if test.latest_results().len() >= FEWEST_RESULTS_FOR_FLIPS {
        parts.push(format!("flips {:.0}%", test.flip_rate * 100.0));
    }
    if test.time_lost_ms() > 0.0 {
        parts.push(format!("{} lost", phrases::duration(test.time_lost_ms())));
    }
    if let Some(status) = test.reported.as_ref().and_then(|summary| summary.status.as_ref()) {
        parts.push(format!("last status {}", text::one_line(status)));
    }
    parts.join("; ")
}
