//! The dashboard's four tables.

use super::html::{Cell, Table};
use super::{charts, stories};
use crate::app::{Flake, Overview, QuarantineRow, RunReport};
use crate::model::{Class, Lang, Run, RunTest};
use crate::output::style::{Tone, Toned};
use crate::output::{diagnosis, history, marks, phrases, quarantine, runs};

const MOST_CHANGES: usize = 500;

/// A run without coverage sorts below one with none of its lines covered.
const SORT_KEY_OF_NO_COVERAGE: f64 = -1.0;

pub fn regressions_and_fixes(overview: &Overview, reports: &[RunReport]) -> String {
    let table = Table {
        id: "changes",
        title: "Regressions and fixes",
        headings: ["Class", "Test", "Failure", "When", "Run"],
        if_empty: "None in the latest runs.",
    };
    let rows = reports.iter().flat_map(|report| {
        let changed_tests = report.tests.iter().filter(|test| is_regression_or_fix(test));
        changed_tests.map(|test| change_row(overview, &report.run, test))
    });
    table.render(rows.take(MOST_CHANGES))
}

fn is_regression_or_fix(test: &RunTest) -> bool {
    let is_new_and_failing = test.class == Class::New && test.blocks;
    is_new_and_failing || matches!(test.class, Class::Regression | Class::Fixed)
}

fn change_row(overview: &Overview, run: &Run, test: &RunTest) -> [Cell; 5] {
    [
        Cell::toned(&Toned::new(runs::class_tone(test), runs::class_name(test.class))),
        Cell::test(&stories::link(overview, &test.id, &test.name())),
        Cell::long(&runs::remarks(test).join("; ")),
        Cell::time(run.started_at),
        Cell::short(&run.short_id()),
    ]
}

pub fn flakes(overview: &Overview) -> String {
    let table = Table {
        id: "flakes",
        title: "Worst tests",
        headings: ["Test", "Signal", "Failed", "Lost", "Flips", "Timeline", "Cause, or commonest failure"],
        if_empty: "No test has both passed and failed.",
    };
    table.render(overview.flakes.iter().map(|flake| flake_row(overview, flake)))
}

fn flake_row(overview: &Overview, flake: &Flake) -> [Cell; 7] {
    let Flake { test, results, .. } = flake;
    let signal = match test.signal {
        Some(signal) => Toned::new(marks::signal(signal).tone, history::signal_label(Lang::English, signal, test)),
        None => Toned::new(Tone::Quiet, "provoked"),
    };
    let mut explanation = match &test.investigations.diagnosis {
        Some(found) => format!("{}: {}", found.cause, diagnosis::sentence(found)),
        None => test.failures.first().map(|commonest| commonest.message.clone()).unwrap_or_default(),
    };
    if let Some(settlement) = history::scattered::settlement(Lang::English, test) {
        explanation = format!("{explanation} ({settlement})");
    }
    let attempts = test.telling_attempts();
    [
        Cell::test(&stories::link(overview, &test.id, test.id.as_str())),
        Cell::toned(&signal),
        Cell::sorted_by(attempts.share_failed(), &phrases::ratio(attempts)),
        Cell::sorted_by(test.time_lost_ms(), &phrases::duration(test.time_lost_ms())),
        Cell::sorted_by(test.flip_rate, &format!("{:.0}%", test.flip_rate * 100.0)),
        Cell::sorted_by(results.len() as f64, &charts::strip(results)),
        Cell::long(&explanation),
    ]
}

pub fn quarantined_tests(overview: &Overview) -> String {
    let table = Table {
        id: "quarantine",
        title: "Quarantine",
        headings: ["Test", "Release", "Owner", "Reason", "Since", "Expires"],
        if_empty: "It is empty.",
    };
    table.render(overview.quarantine.tests.iter().map(|row| quarantine_row(overview, row)))
}

fn quarantine_row(overview: &Overview, row: &QuarantineRow) -> [Cell; 6] {
    let entry = &row.entry;
    let breadth = if entry.is_broad() { " (broad)" } else { "" };
    let issue = entry.issue.as_ref().map(|issue| format!(" ({issue})")).unwrap_or_default();
    [
        Cell::test(&(stories::link(overview, &entry.id, entry.id.as_str()) + breadth)),
        Cell::toned(&quarantine::badge(row)),
        Cell::long(&entry.owner),
        Cell::long(&format!("{}{issue}", entry.reason)),
        Cell::short(&entry.added.date()),
        Cell::short(&entry.expires.date()),
    ]
}

pub fn stored_runs(overview: &Overview) -> String {
    let table = Table {
        id: "runs",
        title: "Runs",
        headings: ["When", "Gate", "Run", "Where", "Passed", "Failed", "Regressions", "Fixes", "Coverage"],
        if_empty: "<code>flakelab run</code> and <code>flakelab gate</code> make one.",
    };
    table.render(overview.runs.all.iter().map(|run| run_row(run, &overview.runs.pinned)))
}

fn run_row(run: &Run, pinned_ids: &[String]) -> [Cell; 9] {
    let pin = if pinned_ids.contains(&run.id) { " (pinned)" } else { "" };
    let tests_in_class = |class| run.totals.classes.get(&class).copied().unwrap_or(0);
    [
        Cell::time(run.started_at),
        Cell::toned(&marks::gate(run.gate).with(run.gate)),
        Cell::short(&(run.short_id() + pin)),
        Cell::long(&runs::place(run)),
        Cell::count(run.totals.passed),
        Cell::count(run.totals.failed),
        Cell::count(tests_in_class(Class::Regression)),
        Cell::count(tests_in_class(Class::Fixed)),
        coverage_cell(run),
    ]
}

fn coverage_cell(run: &Run) -> Cell {
    let Some(coverage) = run.coverage else { return Cell::sorted_by(SORT_KEY_OF_NO_COVERAGE, "-") };
    let arrow = if coverage.dropped { " ↓" } else { "" };
    Cell::sorted_by(coverage.percent, &format!("{:.1}%{arrow}", coverage.percent))
}
