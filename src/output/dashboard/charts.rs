//! Small charts, as SVG.

use crate::model::time::Moment;
use crate::model::{Millis, Tally};

const STRIP: usize = 40;

/// One bar per run. A failure is taller than a pass, so that the colour is not needed.
pub fn strip(rounds: &[(Millis, Tally)]) -> String {
    let shown = &rounds[rounds.len().saturating_sub(STRIP)..];
    let bar = |(at, (then, tally)): (usize, &(Millis, Tally))| {
        let (tone, top) = if tally.fails > 0 { ("Bad", 0) } else { ("Good", 11) };
        let title = format!("{}: failed {} of {}", Moment(*then).date(), tally.fails, tally.observed());
        format!(
            r#"<rect class="{tone}" x="{}" y="{top}" width="4" height="{}"><title>{title}</title></rect>"#,
            at * 5,
            16 - top
        )
    };
    let failed = shown.iter().filter(|(_, tally)| tally.fails > 0).count();
    let bars: String = shown.iter().enumerate().map(bar).collect();
    format!(
        r#"<svg class="strip" viewBox="0 0 200 16" role="img" aria-label="failed in {failed} of {} runs">{bars}</svg>"#,
        shown.len()
    )
}

/// `points` are oldest first, each with whether it is to stand out. A run without a value has no point.
pub fn trend(points: &[(Millis, f64, bool)], unit: &str) -> String {
    let values = || points.iter().map(|point| point.1);
    let (Some(low), Some(high), [(first, ..), ..], [.., (last, ..)]) =
        (values().reduce(f64::min), values().reduce(f64::max), points, points)
    else {
        return String::new();
    };
    let (low, high) = if unit.is_empty() {
        (0.0, high.max(1.0))
    } else {
        ((low - 1.0).floor().max(0.0), (high + 1.0).ceil().min(100.0))
    };
    let place = |at: usize, value: f64| {
        (36.0 + 280.0 * at as f64 / (points.len() - 1).max(1) as f64, 66.0 - 60.0 * (value - low) / (high - low))
    };
    let (mut line, mut dots) = (String::new(), String::new());
    for (at, &(then, value, stands_out)) in points.iter().enumerate() {
        let ((x, y), (tone, radius)) = (place(at, value), if stands_out { ("Bad", 3.5) } else { ("Accent", 2.0) });
        line += &format!("{x:.1},{y:.1} ");
        let title = format!("{}: {}{unit}", Moment(then).date(), (value * 10.0).round() / 10.0);
        dots +=
            &format!(r#"<circle class="{tone}" cx="{x:.1}" cy="{y:.1}" r="{radius}"><title>{title}</title></circle>"#);
    }
    let (first, last) = (Moment(*first).date(), Moment(*last).date());
    format!(
        r#"<svg viewBox="0 0 320 84" role="img" aria-label="from {first} to {last}"><text y="9">{high}{unit}</text><text y="69">{low}{unit}</text><text x="36" y="83">{first}</text><text x="320" y="83" text-anchor="end">{last}</text><polyline class="Accent" points="{line}"/>{dots}</svg>"#
    )
}
