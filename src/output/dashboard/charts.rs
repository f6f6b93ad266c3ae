//! Small charts, as SVG.

use crate::model::time::Moment;
use crate::model::{Millis, Tally};

const MOST_BARS: usize = 40;
const BAR_WIDTH: usize = 4;
const BAR_SPACING: usize = 5;
const FAILURE_BAR_HEIGHT: usize = 16;
const PASS_BAR_HEIGHT: usize = 5;

// The part of a trend chart in which the points lie. The labels take the rest of its 320 by 84 units.
const PLOT_LEFT: f64 = 36.0;
const PLOT_WIDTH: f64 = 280.0;
const PLOT_BOTTOM: f64 = 66.0;
const PLOT_HEIGHT: f64 = 60.0;

/// One bar for each of a test's latest runs. A failure is taller than a pass, so the colour is not needed.
pub fn strip(oldest_first: &[(Millis, Tally)]) -> String {
    let shown = &oldest_first[oldest_first.len().saturating_sub(MOST_BARS)..];
    let bars: String = shown.iter().enumerate().map(|(index, &(time, tally))| bar(index, time, tally)).collect();
    let failed = shown.iter().filter(|(_, tally)| tally.fails > 0).count();
    let label = format!("failed in {failed} of {} runs", shown.len());
    let view = format!("0 0 {} {FAILURE_BAR_HEIGHT}", MOST_BARS * BAR_SPACING);
    format!(r#"<svg class="strip" viewBox="{view}" role="img" aria-label="{label}">{bars}</svg>"#)
}

fn bar(index: usize, time: Millis, tally: Tally) -> String {
    let class = if tally.fails > 0 { "Bad" } else { "Good" };
    let height = if tally.fails > 0 { FAILURE_BAR_HEIGHT } else { PASS_BAR_HEIGHT };
    let left = index * BAR_SPACING;
    let top = FAILURE_BAR_HEIGHT - height;
    let title = format!("<title>{}: failed {} of {}</title>", Moment(time).date(), tally.fails, tally.observed());
    format!(r#"<rect class="{class}" x="{left}" y="{top}" width="{BAR_WIDTH}" height="{height}">{title}</rect>"#)
}

pub struct Point {
    pub time: Millis,
    pub value: f64,
    /// A bad point is drawn larger, and in red.
    pub is_bad: bool,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Count,
    Percent,
}

impl Unit {
    fn label(self, value: f64) -> String {
        let rounded = (value * 10.0).round() / 10.0;
        match self {
            Self::Count => rounded.to_string(),
            Self::Percent => format!("{rounded}%"),
        }
    }
}

/// The values at the bottom and at the top of a trend chart.
struct Scale {
    low: f64,
    high: f64,
}

impl Scale {
    /// A count starts from zero. A percentage is shown closely, because a small change in it matters.
    fn fitting(points: &[Point], unit: Unit) -> Self {
        let least = points.iter().map(|point| point.value).fold(f64::INFINITY, f64::min);
        let greatest = points.iter().map(|point| point.value).fold(f64::NEG_INFINITY, f64::max);
        match unit {
            Unit::Count => Self { low: 0.0, high: greatest.max(1.0) },
            Unit::Percent => Self { low: (least - 1.0).floor().max(0.0), high: (greatest + 1.0).ceil().min(100.0) },
        }
    }

    fn y_of(&self, value: f64) -> f64 {
        PLOT_BOTTOM - PLOT_HEIGHT * (value - self.low) / (self.high - self.low)
    }
}

/// A line through the points, evenly spaced. Without points there is no chart.
pub fn trend(oldest_first: &[Point], unit: Unit) -> String {
    let Some(first) = oldest_first.first() else { return String::new() };
    let last = oldest_first.last().unwrap_or(first);
    let scale = Scale::fitting(oldest_first, unit);
    let spacing = PLOT_WIDTH / (oldest_first.len() - 1).max(1) as f64;

    let mut line = String::new();
    let mut dots = String::new();
    for (index, point) in oldest_first.iter().enumerate() {
        let x = PLOT_LEFT + spacing * index as f64;
        let y = scale.y_of(point.value);
        let appearance = if point.is_bad { r#"class="Bad" r="3.5""# } else { r#"class="Accent" r="2""# };
        let title = format!("{}: {}", Moment(point.time).date(), unit.label(point.value));
        line += &format!("{x:.1},{y:.1} ");
        dots += &format!(r#"<circle {appearance} cx="{x:.1}" cy="{y:.1}"><title>{title}</title></circle>"#);
    }

    let high = unit.label(scale.high);
    let low = unit.label(scale.low);
    let first_date = Moment(first.time).date();
    let last_date = Moment(last.time).date();
    format!(
        r#"<svg viewBox="0 0 320 84" role="img" aria-label="from {first_date} to {last_date}">
<text y="9">{high}</text><text y="69">{low}</text>
<text x="{PLOT_LEFT}" y="83">{first_date}</text><text x="320" y="83" text-anchor="end">{last_date}</text>
<polyline class="Accent" points="{line}"/>{dots}
</svg>"#
    )
}
