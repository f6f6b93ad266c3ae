//! Whether coverage has dropped.

use super::class::forerunners;
use crate::config::CoverageSettings;
use crate::model::{Coverage, Run};
use crate::report::coverage::Lines;

/// Holds a complete run against the mean of the latest complete runs that have coverage.
pub fn assess(
    lines: &Lines,
    run: &Run,
    newest_first: &[Run],
    default_branch: &str,
    settings: CoverageSettings,
) -> Coverage {
    let ((lines_covered, lines_total), statements) = (lines.counts(), lines.statements());
    let (covered, all) = statements.unwrap_or((lines_covered, lines_total));
    let percent = 100.0 * covered as f64 / all as f64;
    let earlier = forerunners(run, newest_first, default_branch, |it| it.coverage.is_some());
    let earlier: Vec<f64> = earlier.iter().filter_map(|it| Some(it.coverage?.percent)).take(settings.window).collect();
    let trailing =
        (run.is_complete() && !earlier.is_empty()).then(|| earlier.iter().sum::<f64>() / earlier.len() as f64);
    // The margin keeps rounding from making a drop of exactly the limit go beyond it.
    let dropped = trailing.is_some_and(|trailing| trailing - percent > settings.max_drop + 1e-9);
    Coverage { lines_covered, lines_total, statements, percent, trailing, dropped }
}
