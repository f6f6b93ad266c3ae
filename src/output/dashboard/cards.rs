//! The three cards at the top of the dashboard: the latest run, and the trends of failures and coverage.

use super::charts::{self, Point, Unit};
use super::html;
use crate::app::{Overview, RunReport, Runs};
use crate::model::{Gate, Run};
use crate::output::{marks, runs};

const MOST_GAPS: usize = 5;

pub fn cards(overview: &Overview) -> String {
    let latest = match overview.reports.first() {
        Some(report) => latest_run(report),
        None => html::quiet_paragraph("No run is stored yet."),
    };
    let comparable = comparable_runs(&overview.runs);
    let failures = failure_trend(&comparable);
    let coverage = coverage_trend(&comparable);
    format!(
        r#"<div class="cards">
<section><h2>Latest run</h2>{latest}</section>
<section><h2>Failed tests per complete run</h2>{failures}</section>
<section id="coverage"><h2>Coverage</h2>{coverage}</section>
</div>
"#
    )
}

fn latest_run(report: &RunReport) -> String {
    let run = &report.run;
    let class = html::class_of(marks::gate(run.gate).tone);
    let mut card = format!(r#"<p class="figure {class}">{}</p>"#, runs::headline(run));
    card += &html::quiet_paragraph(&runs::identity(report));
    card += &html::quiet_paragraph(&runs::classes(run));
    for gap in run.extent.gaps.iter().take(MOST_GAPS) {
        card += &html::quiet_paragraph(gap);
    }
    card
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
