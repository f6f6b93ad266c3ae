//! The cards of the dashboard's first screen, and the trend of coverage.

use super::charts::{self, Point, Unit};
use super::{html, stories};
use crate::app::{Overview, Runs};
use crate::model::{Gate, Run};
use crate::output::questions::{self, Answer, Mention};
use crate::output::{escape, runs};

pub fn cards(overview: &Overview) -> String {
    let mut chart = failure_trend(&comparable_runs(&overview.runs));
    if !chart.is_empty() {
        chart += &html::quiet_paragraph("Failed tests in each whole run.");
    }
    let cards = [
        card(overview, &questions::default_branch(overview), ""),
        card(overview, &questions::chores(overview), ""),
        card(overview, &questions::costliest(overview), ""),
        card(overview, &questions::progress(overview), &chart),
    ];
    format!("<div class=\"cards\">\n{}</div>\n", cards.concat())
}

pub fn coverage(overview: &Overview) -> String {
    format!(
        "<section id=\"coverage\"><h2>Coverage</h2>{}</section>\n",
        coverage_trend(&comparable_runs(&overview.runs))
    )
}

/// `chart` is markup.
fn card(overview: &Overview, answer: &Answer, chart: &str) -> String {
    let mut card = format!("<section><h2>{}</h2>", escape::xml(&answer.question));
    if let Some(gist) = &answer.gist {
        card += &format!(r#"<p class="figure {}">{}</p>"#, html::class_of(gist.tone), escape::xml(&gist.text));
    }
    if !answer.tests.is_empty() {
        let items: String = answer.tests.iter().map(|mention| list_item(overview, mention)).collect();
        card += &format!("<ul>{items}</ul>");
    }
    card.extend(answer.remarks.iter().map(|remark| html::quiet_paragraph(remark)));
    card + chart + "</section>\n"
}

fn list_item(overview: &Overview, mention: &Mention) -> String {
    let name = stories::link(overview, mention.test, mention.test.leaf());
    let class = html::class_of(mention.state.tone);
    let state = escape::xml(&mention.state.text);
    format!(r#"<li>{name} <span class="{class}">{state}</span>{}</li>"#, escape::xml(&mention.addressee()))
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
