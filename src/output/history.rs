//! History as text.

use super::phrases::duration;
use super::{Look, Tone, Toned, marks, phrases, verdict};
use crate::app::{History, Investigations, TestHistory};
use crate::model::diagnosis::Diagnosis;
use crate::model::stats::Rate;
use crate::model::{Attempt, Campaign, Lang, Millis, text};

const TIMELINE: usize = 60;

/// A cause or a proven fix comes first. Then a verdict on today's inputs that is red; then the signal.
pub fn badge(lang: Lang, test: &TestHistory) -> Toned {
    let Investigations { diagnosis, trigger, .. } = &test.investigations;
    if test.lasting_fix().is_some() {
        return Toned::new(Tone::Good, "✓ fixed");
    }
    // A cause that was fixed does not explain the failures that have come since.
    if test.investigations.proven_fix().is_none() {
        let has_run = test.total.runs() > 0;
        let is_proven = |found: &Diagnosis| found.proof.as_ref().is_some_and(|proof| proof.control.is_some());
        match diagnosis {
            Some(found) if is_proven(found) || (!has_run && (found.proof.is_some() || trigger.is_none())) => {
                let mark = if found.proof.is_some() { "≈" } else { "✓" };
                return Toned::new(super::diagnosis::tone(found), format!("{mark} {}", found.cause));
            }
            _ if trigger.is_some() && test.total.fails == 0 => return Toned::new(Tone::Bad, "≈ provoked"),
            _ => {}
        }
    }
    match (&test.standing, test.reported.as_ref().and_then(|it| it.signal), test.total) {
        (Some(past), signal, _) if signal.is_none() || (!past.stale && past.campaign.tally.fails > 0) => {
            verdict::badge(lang, &past.campaign, past.stale)
        }
        (_, Some(signal), _) => marks::signal(signal).with(lang.text(&format!("signal.{signal}"))),
        (_, _, total) if total.fails > 0 => {
            Toned::new(Tone::Bad, format!("✗ failed {}/{}", total.fails, total.observed()))
        }
        (_, _, total) if total.passes > 0 => Toned::new(Tone::Good, format!("✓ passed {0}/{0}", total.passes)),
        _ => Toned::new(Tone::Quiet, "- no trial"),
    }
}

pub fn signal(lang: Lang, test: &TestHistory) -> Option<Toned> {
    let signal = test.signal?;
    let why = lang.fill(
        &format!("signal.{signal}.why"),
        &[("commit", &format!("{:.12}", test.broken_since().unwrap_or_default()))],
    );
    Some(marks::signal(signal).with(text::one_line(&format!("{}: {why}", lang.text(&format!("signal.{signal}"))))))
}

pub fn attempt_line(attempt: &Attempt, now: Millis) -> String {
    let origin = &attempt.origin;
    let facts = [
        origin
            .commit
            .as_deref()
            .or(attempt.inputs.as_ref().map(|inputs| inputs.as_str()))
            .map(|inputs| format!("{inputs:.8}")),
        origin.branch.clone(),
        origin.job.clone(),
        origin.platform.clone(),
        attempt.variant.clone(),
        (attempt.number > 1).then(|| format!("try {}", attempt.number)),
        attempt.execution.is_remote().then(|| "remote".into()),
        attempt.execution.is_replay().then(|| "cached".into()),
        Some(attempt.message().to_owned()).filter(|message| !message.is_empty()),
    ];
    let (mark, facts) =
        (marks::outcome(attempt.outcome).symbol, facts.into_iter().flatten().collect::<Vec<_>>().join("  "));
    text::one_line(&format!(
        "{mark} {:<8}{:<13}{:>7}  {facts}",
        attempt.outcome,
        phrases::age(attempt.at, now),
        duration(attempt.duration_ms)
    ))
}

/// The failure rate over all inputs.
pub fn failure_rate(test: &TestHistory) -> Option<Rate> {
    Campaign::pooled_failure_rate(test.total, test.campaigns.iter().map(|past| &past.campaign))
}

/// The counts over all inputs, the flips and the time lost.
pub fn totals(lang: Lang, test: &TestHistory) -> String {
    let lost = Some(test.time_lost_ms()).filter(|lost| *lost > 0.0).map(|lost| format!("{} lost", duration(lost)));
    let status = test
        .reported
        .as_ref()
        .and_then(|it| it.status.as_ref())
        .map(|status| format!("last status {}", text::one_line(status)));
    let parts = [
        Some(phrases::counters(test.total)),
        failure_rate(test).map(|rate| lang.bounds(test.total, rate)),
        Some(format!("flips {:.0}%", test.flip_rate * 100.0)),
        lost,
        status,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

pub fn table(look: Look, history: &History, now: Millis) -> String {
    if history.tests.is_empty() {
        return "Nothing to show. `flakelab rerun TEST` and `flakelab import FILE` fill the history.\n".into();
    }
    let row = |test: &TestHistory| {
        let (Toned { tone, text: badge }, total, flips) = (badge(look.lang, test), test.total, test.flip_rate * 100.0);
        let (badge, last, name) = (
            look.paint(tone, &text::pad(&badge, 23)),
            phrases::age(test.last_at, now),
            text::one_line(test.id.as_str()),
        );
        format!("{badge}{:>7}{:>6}{:>6}{flips:>5.0}%  {last:<13}{name}\n", total.passes, total.fails, total.errors)
    };
    let heading = format!("{:<23}{:>7}{:>6}{:>6}{:>6}  {:<13}test", "", "pass", "fail", "error", "flips", "last run");
    let shared = history.failure_kinds().into_iter().filter(|(_, tests)| tests.len() > 1).take(5);
    let shared: String = shared
        .map(|(kind, tests)| {
            format!("  {:>5} in {}: {}\n", kind.count, text::count(tests.len(), "test"), text::one_line(&kind.message))
        })
        .collect();
    let shared = if shared.is_empty() {
        shared
    } else {
        format!("\n{}\n{shared}", look.paint(Tone::Strong, "Failures that several tests share"))
    };
    look.paint(Tone::Strong, &heading) + "\n" + &history.tests.iter().map(row).collect::<String>() + &shared
}

/// All that is known of one test, newest first.
pub fn timeline(look: Look, test: &TestHistory, sightings: &[Attempt], now: Millis) -> String {
    let mut lines = vec![look.paint(Tone::Strong, &text::one_line(test.id.as_str())), totals(look.lang, test)];
    let mut section = |title: String, body: Vec<String>| {
        if !body.is_empty() {
            lines.extend(
                [String::new(), look.paint(Tone::Strong, &title)]
                    .into_iter()
                    .chain(body.iter().map(|line| format!("  {line}"))),
            );
        }
    };
    if let Some(past) = &test.standing {
        let verdict = verdict::line(look, &past.campaign)
            + if past.stale { " (stale: the inputs have changed since)" } else { "" };
        section("Verdict".into(), [vec![verdict], look.lang.notes(&past.campaign, test.passed_in)].concat());
    }
    let cause = test.investigations.diagnosis.iter().flat_map(|it| {
        let facts = super::diagnosis::facts(it).into_iter().map(|fact| format!("{}: {}", fact.label, fact.text));
        [format!("{}: {}", it.cause, super::diagnosis::sentence(it))].into_iter().chain(facts)
    });
    section(
        "Cause".into(),
        cause
            .chain(super::diagnosis::provoked_line(&test.investigations))
            .chain(super::diagnosis::verification_line(&test.investigations).map(|line| line.text))
            .collect(),
    );
    section(
        "Signal".into(),
        signal(look.lang, test)
            .map(|signal| signal.text)
            .into_iter()
            .chain(test.proof().iter().map(|it| attempt_line(it, now)))
            .collect(),
    );
    section(
        "Failures by signature".into(),
        test.failures
            .iter()
            .map(|it| text::one_line(&format!("{:>5}  {:.8}  {}", it.count, it.signature, it.message)))
            .collect(),
    );
    let mut durations: Vec<f64> = sightings
        .iter()
        .filter(|it| it.outcome.observed() && !it.execution.is_replay())
        .map(|it| it.duration_ms)
        .collect();
    durations.sort_by(f64::total_cmp);
    let at = |share: usize| duration(durations[(durations.len() * share).div_ceil(100) - 1]);
    section(
        "Durations".into(),
        Vec::from_iter(
            (!durations.is_empty()).then(|| format!("median {}, 95% within {}, longest {}", at(50), at(95), at(100))),
        ),
    );
    let campaigns = test.campaigns.iter().rev().map(|past| {
        let (campaign, stale) = (&past.campaign, if past.stale { "; stale" } else { "" });
        format!(
            "{:<13}{}  ({}{stale})",
            phrases::age(campaign.started_at, now),
            look.lang.summary(campaign),
            verdict::conditions(campaign)
        )
    });
    section("Campaigns".into(), campaigns.collect());
    let shown = sightings.len().min(TIMELINE);
    section(
        format!("Timeline ({shown} of {})", sightings.len()),
        sightings.iter().rev().take(shown).map(|it| attempt_line(it, now)).collect(),
    );
    lines.join("\n") + "\n"
}
