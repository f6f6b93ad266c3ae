//! One run, the list of runs, and what a run would do, as text for a terminal.

use super::sentences;
use crate::app::{RunProposal, RunReport, Runs};
use crate::model::{Attempt, Millis, Run, RunTest, text};
use crate::output::style::{Look, Tone};
use crate::output::{marks, phrases};
use std::collections::BTreeMap;

const MOST_TESTS: usize = 50;

/// Only the first few tests that block the gate are shown with their output.
const MOST_OUTPUTS: usize = 5;
const OUTPUT_LINES: usize = 12;
const LONGEST_LINE: usize = 200;

/// The width of the column of classes. All that is said about a test is indented by as much.
const CLASS_COLUMNS: usize = 15;

pub fn report(look: Look, report: &RunReport) -> String {
    let run = &report.run;
    let mut lines = notable_tests(look, &report.tests);
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines.extend(sentences::footnotes(report).iter().map(|footnote| look.show(footnote)));

    let identity = sentences::identity(report);
    let classes = sentences::classes(run);
    lines.push(if classes.is_empty() { identity } else { format!("{identity}: {classes}") });

    let mut headline = look.paint(marks::gate(run.gate).tone, &sentences::headline(run));
    if run.elapsed_ms > 0 {
        headline += &format!(" in {}", phrases::duration(run.elapsed_ms as f64));
    }
    lines.push(headline);
    lines.join("\n") + "\n"
}

fn notable_tests(look: Look, tests: &[RunTest]) -> Vec<String> {
    let notable: Vec<&RunTest> = tests.iter().filter(|test| test.is_notable()).collect();
    let mut lines = Vec::new();
    let mut outputs_shown = 0;
    for test in notable.iter().take(MOST_TESTS) {
        let class =
            look.paint(sentences::class_tone(test), &format!("{:<CLASS_COLUMNS$}", sentences::class_name(test.class)));
        lines.push(class + &text::one_line(&test.name()));
        for remark in sentences::remarks(test) {
            lines.push(format!("{:CLASS_COLUMNS$}{remark}", ""));
        }
        if test.blocks
            && outputs_shown < MOST_OUTPUTS
            && let Some(failure) = test.failures().next()
        {
            lines.extend(output_around_message(look, failure));
            outputs_shown += 1;
        }
    }
    if notable.len() > MOST_TESTS {
        lines.push(format!("… and {} more, in --format json", notable.len() - MOST_TESTS));
    }
    lines
}

fn output_around_message(look: Look, failure: &Attempt) -> Vec<String> {
    let output = text::clean(&failure.output);
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    // A single line would only repeat the message.
    if lines.len() <= 1 {
        return Vec::new();
    }
    let message_line = phrases::line_with_message(&lines, failure.message()).unwrap_or(0);
    let shown = lines.iter().skip(message_line.saturating_sub(OUTPUT_LINES / 2)).take(OUTPUT_LINES);
    let quoted = shown.map(|line| format!("{:CLASS_COLUMNS$}│ {}", "", text::fit(line, LONGEST_LINE)));
    quoted.map(|line| look.paint(Tone::Quiet, &line)).collect()
}

pub fn list(look: Look, runs: &Runs, now: Millis) -> String {
    if runs.all.is_empty() {
        return "No run is stored yet. `flakelab run` and `flakelab gate FILE` make one.\n".into();
    }
    let heading =
        format!("{:<10}{:<10}{:>7}{:>7}{:>10}  {:<13}where", "run", "gate", "passed", "failed", "coverage", "when");
    let mut lines = vec![look.paint(Tone::Strong, &heading)];
    for run in &runs.all {
        let pin = if runs.pinned.contains(&run.id) { "  (pinned)" } else { "" };
        lines.push(row(look, run, now) + pin);
    }
    lines.join("\n") + "\n"
}

fn row(look: Look, run: &Run, now: Millis) -> String {
    let gate = look.show(&marks::gate(run.gate).with(format!("{:<8}", run.gate)));
    let coverage = match run.coverage {
        Some(coverage) if coverage.dropped => format!("↓{:.1}%", coverage.percent),
        Some(coverage) => format!("{:.1}%", coverage.percent),
        None => "-".into(),
    };
    let totals = &run.totals;
    let age = phrases::age(run.started_at, now);
    let place = sentences::place(run);
    format!("{}  {gate}{:>7}{:>7}{coverage:>10}  {age:<13}{place}", run.short_id(), totals.passed, totals.failed)
}

/// The commands that a run would start, and why each test was selected.
pub fn dry_run(proposal: &RunProposal) -> String {
    let chosen = proposal.selection.chosen.as_ref();
    let mut lines = Vec::new();
    if let Some(command) = &proposal.own_command {
        lines.push(phrases::command_in_folder(&command.argv, &command.folder_in_repository));
        lines.push(format!("Then the reports that it wrote are read: {}", command.report_paths().join(", ")));
        return phrases::safe_lines(&lines);
    }
    for project in &proposal.projects {
        if project.steps.is_empty() {
            lines.push(phrases::command_in_folder(&project.command, &project.folder.to_string_lossy()));
        }
        for step in &project.steps {
            lines.push(format!("`{}` {}", step.command, phrases::folder(&step.folder.to_string_lossy())));
        }
    }
    for (test, reason) in chosen.into_iter().flatten() {
        lines.push(format!("  {test}: {reason}"));
    }
    if proposal.projects.is_empty() || chosen.is_some_and(BTreeMap::is_empty) {
        lines.push("No test would run.".into());
    }
    lines.extend(proposal.notes.iter().cloned());
    phrases::safe_lines(&lines)
}
