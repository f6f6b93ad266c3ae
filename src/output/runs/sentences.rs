//! The lines about a run that all of its formats share.

use crate::app::RunReport;
use crate::config;
use crate::model::{Class, Provenance, Run, RunTest, text};
use crate::output::style::{Tone, Toned};
use crate::output::{marks, quarantine};

const MOST_GAPS: usize = 50;
/// GitHub shows no more than ten warnings of a step.
const MOST_EXPIRING: usize = 5;

/// What people read for a class. JSON and JUnit keep its stored name.
pub fn class_name(class: Class) -> &'static str {
    match class {
        Class::StillFailing => "still failing",
        Class::StablePass => "still passing",
        Class::Unobserved => "no result",
        Class::Regression | Class::Flaky | Class::Quarantined | Class::Dropped | Class::Fixed | Class::New => {
            class.as_str()
        }
    }
}

pub fn class_tone(test: &RunTest) -> Tone {
    if test.blocks {
        return Tone::Bad;
    }
    match test.class {
        Class::Fixed | Class::StablePass | Class::New => Tone::Good,
        Class::Dropped => Tone::Quiet,
        Class::Regression | Class::Flaky | Class::StillFailing | Class::Unobserved | Class::Quarantined => {
            Tone::Warning
        }
    }
}

/// The gate and the counts behind it, such as `✗ red: 40 passed, 1 failed`.
pub fn headline(run: &Run) -> String {
    let totals = &run.totals;
    let labelled_counts = [
        (totals.passed, "passed"),
        (totals.failed, "failed"),
        (totals.skipped, "skipped"),
        (totals.no_result, "without a result"),
    ];
    let mut counts = Vec::new();
    for (count, label) in labelled_counts {
        if count > 0 {
            counts.push(format!("{count} {label}"));
        }
    }
    if counts.is_empty() {
        counts.push(if run.extent.nothing_to_do { "nothing to run" } else { "no results" }.into());
    }
    format!("{} {}: {}", marks::gate(run.gate).symbol, run.gate, counts.join(", "))
}

/// How many tests each class has, such as `1 regression, 40 still passing`.
pub fn classes(run: &Run) -> String {
    let counts = run.totals.classes.iter().map(|(&class, count)| format!("{count} {}", class_name(class)));
    counts.collect::<Vec<_>>().join(", ")
}

/// What was run: the project, the branch, the commit, and which part of the suite.
pub fn place(run: &Run) -> String {
    let mut parts = Vec::new();
    parts.extend(run.series.clone());
    parts.extend(run.branch.clone());
    let edits = if run.has_edits { " with edits" } else { "" };
    parts.extend(run.commit.as_ref().map(|commit| format!("{commit:.8}{edits}")));
    parts.extend(run.extent.selection.as_ref().map(|selection| format!("only {selection}")));
    parts.extend(run.extent.shard.map(|shard| format!("shard {shard}")));
    match run.provenance {
        Provenance::Here => {}
        Provenance::Ci => parts.push("in CI".into()),
        Provenance::Teammate => parts.push("by a teammate".into()),
    }
    text::one_line(&parts.join(" · "))
}

/// Which run this is, and which one it was compared with.
pub fn identity(report: &RunReport) -> String {
    let mut identity = format!("Run {}", report.run.short_id());
    let place = place(&report.run);
    if !place.is_empty() {
        identity += &format!(" ({place})");
    }
    match &report.against {
        Some(baseline) => format!("{identity} against {}", baseline.short_id()),
        None => format!("{identity} with no baseline"),
    }
}

pub fn coverage(run: &Run) -> Option<String> {
    let coverage = run.coverage?;
    let counts = match coverage.statements {
        Some((covered, total)) => format!("{covered} of {total} statements"),
        None => format!("{} of {} lines", coverage.lines_covered, coverage.lines_total),
    };
    let trend = match coverage.trailing {
        Some(earlier) if coverage.dropped => {
            format!(": dropped {:.1} points from {earlier:.1}%", earlier - coverage.percent)
        }
        Some(earlier) => format!(", against {earlier:.1}%"),
        None if run.is_complete() => String::new(),
        None => ", not compared, since the run is not complete".into(),
    };
    Some(format!("Coverage {:.1}% ({counts}){trend}", coverage.percent))
}

/// What there is to say about a test besides its class: its failure, the gate's reason and its past.
pub fn remarks(test: &RunTest) -> Vec<String> {
    let mut remarks = Vec::new();
    let first_failure_or_last_attempt = test.failures().next().or(test.each_attempt().next_back());
    match first_failure_or_last_attempt {
        Some(attempt) if !attempt.message().is_empty() => remarks.push(text::one_line(attempt.message())),
        _ if test.class == Class::Quarantined => remarks.push("passed".into()),
        _ => {}
    }
    if let Some(reason) = test.reason.as_ref().filter(|reason| *reason != RunTest::PLAIN_FAILURE) {
        remarks.push(text::one_line(reason));
    }
    if let Some(past) = test.flaked_before {
        remarks.push(format!("it has flaked before, in {} of {} attempts", past.fails, past.observed()));
    }
    remarks
}

/// The lines that follow the list of tests.
pub fn footnotes(report: &RunReport) -> Vec<Toned> {
    let run = &report.run;
    let mut footnotes = Vec::new();
    let mut add = |tone, line: &str| footnotes.push(Toned::new(tone, text::one_line(line)));
    for gap in run.extent.gaps.iter().take(MOST_GAPS) {
        add(Tone::Warning, &format!("Unaccounted for: {gap}"));
    }
    if let Some(line) = coverage(run) {
        let has_dropped = run.coverage.is_some_and(|coverage| coverage.dropped);
        add(if has_dropped { Tone::Bad } else { Tone::Quiet }, &line);
    }
    for entry in &report.quarantined {
        add(Tone::Accent, &format!("Quarantined {}: {}. Commit {}.", entry.id, entry.reason, config::quarantine::PATH));
    }
    for entry in report.expiring.iter().take(MOST_EXPIRING) {
        add(Tone::Warning, &quarantine::expiry_warning(entry, entry.is_expired(run.started_at)));
    }
    if let Some(more @ 1..) = report.expiring.len().checked_sub(MOST_EXPIRING) {
        add(Tone::Warning, &format!("So it is with {more} more. `flakelab quarantine list` shows them."));
    }
    for note in &run.notes {
        add(Tone::Quiet, note);
    }
    footnotes
}
