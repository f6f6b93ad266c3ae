//! The four questions that the dashboard's first screen answers, and the trend of coverage.

use super::charts::{self, Point, Unit};
use super::{html, stories};
use crate::app::{Flake, NextStep, Overview, QuarantineRow, Runs};
use crate::model::stats::Rate;
use crate::model::{Gate, Run, Tally, TestId};
use crate::output::style::{Tone, Toned};
use crate::output::{escape, marks, phrases, quarantine, runs};

/// A card lists so many things, so that all four fit on one screen.
const MOST_LISTED: usize = 5;

pub fn cards(overview: &Overview) -> String {
    let cards = [
        (format!("Is {} green?", escape::xml(&overview.default_branch)), latest_run(overview)),
        ("What needs a person today?".into(), chores(overview)),
        ("Which flakes cost most?".into(), costliest(overview)),
        ("Is that getting better?".into(), progress(overview)),
    ];
    let cards = cards.map(|(question, answer)| format!("<section><h2>{question}</h2>{answer}</section>\n"));
    format!("<div class=\"cards\">\n{}</div>\n", cards.concat())
}

pub fn coverage(overview: &Overview) -> String {
    format!(
        "<section id=\"coverage\"><h2>Coverage</h2>{}</section>\n",
        coverage_trend(&comparable_runs(&overview.runs))
    )
}

fn figure(answer: &Toned) -> String {
    format!(r#"<p class="figure {}">{}</p>"#, html::class_of(answer.tone), escape::xml(&answer.text))
}

/// The items are markup.
fn list(items: &[String], if_empty: &str) -> String {
    if items.is_empty() {
        return html::quiet_paragraph(if_empty);
    }
    let listed: String = items.iter().take(MOST_LISTED).map(|item| format!("<li>{item}</li>")).collect();
    let more = items.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
    format!(
        "<ul>{listed}</ul>{}",
        more.map(|more| html::quiet_paragraph(&format!("and {more} more"))).unwrap_or_default()
    )
}

/// A run of some of the tests, or of another branch, does not answer the question.
fn latest_run(overview: &Overview) -> String {
    let is_on_default_branch = |run: &&Run| run.branch.as_ref().is_none_or(|name| *name == overview.default_branch);
    let is_whole = |run: &&Run| run.is_complete() || run.gate != Gate::Green;
    let Some(run) = overview.runs.all.iter().filter(is_on_default_branch).find(is_whole) else {
        return html::quiet_paragraph("No whole run of that branch is stored.");
    };
    let mut card = figure(&Toned::new(marks::gate(run.gate).tone, runs::headline(run)));
    card += &html::quiet_paragraph(&format!("{}, {} UTC", runs::place(run), html::date_and_time(run.started_at)));
    card += &html::quiet_paragraph(&runs::classes(run));
    for gap in run.extent.gaps.iter().take(MOST_LISTED) {
        card += &html::quiet_paragraph(gap);
    }
    card
}

/// Broken tests come first, and then the entries of the quarantine that wait for a decision.
fn chores(overview: &Overview) -> String {
    let item = |test: &TestId, state: &Toned, owner: Option<&String>| {
        let owner = owner.map(|owner| format!(", for {}", phrases::owner(owner))).unwrap_or_default();
        let (name, class) = (stories::link(overview, test, test.leaf()), html::class_of(state.tone));
        format!(r#"{name} <span class="{class}">{}</span>{}"#, escape::xml(&state.text), escape::xml(&owner))
    };
    let entries = &overview.quarantine.tests;
    let is_due = |row: &&QuarantineRow| {
        row.is_expiring || row.readiness.always_fails || NextStep::of(None, Some(row)) == NextStep::Release
    };
    let due: Vec<&QuarantineRow> = entries.iter().filter(is_due).collect();
    let broken = overview.flakes.iter().filter(|flake| flake.is_broken()).map(|flake| &flake.test);
    let broken = broken.filter(|test| !due.iter().any(|row| row.entry.id == test.id));
    let mut items: Vec<String> =
        broken.map(|test| item(&test.id, &marks::Mark::FAILED.with("broken"), test.owner.as_ref())).collect();
    items.extend(due.iter().map(|row| item(&row.entry.id, &quarantine::badge(row), Some(&row.entry.owner))));
    list(&items, "No test is broken, and no entry of the quarantine is due.")
}

fn flaky(overview: &Overview) -> impl Iterator<Item = &Flake> {
    overview.flakes.iter().filter(|flake| !flake.is_broken())
}

fn costliest(overview: &Overview) -> String {
    let mut tests = Vec::from_iter(flaky(overview).map(|flake| &flake.test));
    tests.sort_by(|one, other| other.time_lost_ms().total_cmp(&one.time_lost_ms()));
    let items = tests.iter().map(|test| {
        let (lost, failed) = (phrases::duration(test.time_lost_ms()), phrases::ratio(test.total));
        format!(
            r#"{} <span class="Quiet">lost {lost}, failed {failed}</span>"#,
            stories::link(overview, &test.id, test.id.leaf())
        )
    });
    list(&Vec::from_iter(items), "No test has both passed and failed.")
}

fn progress(overview: &Overview) -> String {
    let this_week: Tally = flaky(overview).map(|flake| flake.this_week).sum();
    let week_before: Tally = flaky(overview).map(|flake| flake.week_before).sum();
    let answer = match this_week.failure_rate().zip(week_before.failure_rate()) {
        None => html::quiet_paragraph("It takes two weeks of results of flaky tests to tell."),
        Some((now, before)) => {
            let (failed, failed_before) = (phrases::ratio(this_week), phrases::ratio(week_before));
            let counts = format!(
                "The flaky tests failed {failed} times in the last 7 days, and {failed_before} in the 7 before."
            );
            figure(&change(now, before)) + &html::quiet_paragraph(&counts)
        }
    };
    let chart = failure_trend(&comparable_runs(&overview.runs));
    if chart.is_empty() { answer } else { answer + &chart + &html::quiet_paragraph("Failed tests in each whole run.") }
}

/// A change counts only if each rate lies outside the other's interval.
fn change(now: Rate, before: Rate) -> Toned {
    if now.high < before.estimate && now.estimate < before.low {
        Toned::new(Tone::Good, "Yes")
    } else if now.low > before.estimate && now.estimate > before.high {
        Toned::new(Tone::Bad, "No, it is worse")
    } else {
        Toned::new(Tone::Quiet, "No clear change")
    }
}

/// The complete runs of the latest run's project, oldest first.
fn comparable_runs(stored: &Runs) -> Vec<&Run> {
    let Some(latest) = stored.all.first() else { return Vec::new() };
    stored.all.iter().rev().filter(|run| run.is_complete() && run.series == latest.series).collect()
}

fn failure_trend(oldest_first: &[&Run]) -> String {
    let mut points = Vec::new();
    for run in oldest_first {
        points.push(Point { time: run.started_at, value: run.totals.failed.into(), is_bad: run.gate == Gate::Red });
    }
    charts::trend(&points, Unit::Count)
}

fn coverage_trend(oldest_first: &[&Run]) -> String {
    let mut points = Vec::new();
    for run in oldest_first {
        if let Some(coverage) = run.coverage {
            points.push(Point { time: run.started_at, value: coverage.percent, is_bad: coverage.dropped });
        }
    }
    let latest = oldest_first.iter().rev().find_map(|run| runs::coverage(run));
    let caption = latest.as_deref().unwrap_or("No complete run has coverage.");
    charts::trend(&points, Unit::Percent) + &html::quiet_paragraph(caption)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chance_is_not_called_a_change() {
        let answer = |fails, before| change(Rate::of(fails, 200).unwrap(), Rate::of(before, 200).unwrap()).text;
        assert_eq!([answer(8, 12), answer(4, 30), answer(30, 4)], ["No clear change", "Yes", "No, it is worse"]);
    }
}
