//! Whether coverage has dropped.

use crate::config::CoverageSettings;
use crate::model::{Coverage, Run};
use crate::report::coverage::LineCoverage;

/// Keeps rounding from making a drop of exactly the limit go beyond it.
const ROUNDING_MARGIN: f64 = 1e-9;

/// Holds a complete run's coverage against the mean of the `earlier` runs'.
pub fn assess(coverage: &LineCoverage, run: &Run, earlier: &[Run], settings: CoverageSettings) -> Coverage {
    let lines = coverage.lines();
    let statements = coverage.statements();
    let measured = statements.unwrap_or(lines);
    let percent = 100.0 * measured.covered as f64 / measured.total as f64;

    let trailing = if run.is_complete() { mean_percent(earlier) } else { None };
    let dropped = trailing.is_some_and(|trailing| trailing - percent > settings.max_drop + ROUNDING_MARGIN);
    let statements = statements.map(|counts| (counts.covered, counts.total));
    Coverage { lines_covered: lines.covered, lines_total: lines.total, statements, percent, trailing, dropped }
}

fn mean_percent(runs: &[Run]) -> Option<f64> {
    let percents: Vec<f64> = runs.iter().filter_map(|run| Some(run.coverage?.percent)).collect();
    (!percents.is_empty()).then(|| percents.iter().sum::<f64>() / percents.len() as f64)
}
