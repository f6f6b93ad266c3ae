//! The detail pane of a run: its headline, charts over time, and the tests that are worth a look.

use super::View;
use super::sheet::Sheet;
use crate::app::RunReport;
use crate::model::{Run, RunTest, text};
use crate::output::{Tone, marks, runs};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

const BARS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
const NO_VALUE: &str = "·";
/// The room after a chart for its lowest and highest values.
const RANGE_WIDTH: usize = 18;
const CLASS_WIDTH: usize = 14;

/// A coverage chart spans at least this many percentage points, so that a tiny change does not look like a cliff.
const LEAST_COVERAGE_SPAN: f64 = 5.0;

/// Something that is charted from run to run.
#[derive(Clone, Copy)]
enum Measure {
    Failures,
    Coverage,
}

impl Measure {
    fn label(self) -> &'static str {
        match self {
            Self::Failures => "Failures",
            Self::Coverage => "Coverage",
        }
    }

    fn value_in(self, run: &Run) -> Option<f64> {
        match self {
            Self::Failures => Some(run.totals.failed.into()),
            Self::Coverage => Some(run.coverage?.percent),
        }
    }

    /// The value that the shortest bar stands for.
    fn floor(self, lowest: f64, highest: f64) -> f64 {
        match self {
            Self::Failures => 0.0,
            Self::Coverage => lowest.min(highest - LEAST_COVERAGE_SPAN),
        }
    }

    fn range(self, lowest: f64, highest: f64) -> String {
        match self {
            Self::Failures => format!("{lowest:.0}–{highest:.0}"),
            Self::Coverage => format!("{lowest:.1}–{highest:.1}%"),
        }
    }
}

fn bar(value: f64, floor: f64, highest: f64) -> &'static str {
    let tallest = BARS.len() - 1;
    let share = (value - floor) / (highest - floor).max(1.0);
    BARS[((share * tallest as f64).ceil() as usize).min(tallest)]
}

impl View<'_> {
    pub(super) fn draw_run_detail(self, frame: &mut Frame, area: Rect, run: &Run) {
        let inner = self.draw_pane(frame, area, &format!("Run {}  {}", run.short_id(), runs::place(run)), &[]);
        let mut sheet = Sheet::new(self.theme, inner.width.into());
        sheet.toned_paragraph(marks::gate(run.gate).tone, &runs::headline(run));
        self.add_chart(&mut sheet, Measure::Failures, run);
        self.add_chart(&mut sheet, Measure::Coverage, run);
        if let Some(report) = self.state.run_report() {
            sheet.fact("Against", &compared_with(run, report));
            sheet.fact("Classes", &runs::classes(&report.run));
            for note in runs::footnotes(report) {
                sheet.toned_paragraph(note.tone, &note.text);
            }
            sheet.blank_line();
            for test in report.tests.iter().filter(|test| test.is_notable()).take(inner.height.into()) {
                self.add_notable_test(&mut sheet, test);
            }
        }
        frame.render_widget(Paragraph::new(sheet.lines), inner);
    }

    /// One bar for each whole run of the same series, oldest first. The selected run's bar stands out.
    fn add_chart(self, sheet: &mut Sheet, measure: Measure, selected: &Run) {
        let Some(runs) = self.state.runs.get() else { return };
        let comparable = runs.all.iter().filter(|run| !run.extent.is_partial() && run.series == selected.series);
        let newest_first: Vec<&Run> = comparable.take(sheet.value_columns().saturating_sub(RANGE_WIDTH)).collect();
        let values = || newest_first.iter().filter_map(|run| measure.value_in(run));
        let Some(lowest) = values().reduce(f64::min) else { return };
        let highest = values().fold(lowest, f64::max);
        let floor = measure.floor(lowest, highest);

        let mut spans = Vec::new();
        for run in newest_first.iter().rev() {
            let symbol = measure.value_in(run).map_or(NO_VALUE, |value| bar(value, floor, highest));
            spans.push(self.theme.span(if run.id == selected.id { Tone::Strong } else { Tone::Accent }, symbol));
        }
        spans.push(self.theme.span(Tone::Quiet, format!("  {}", measure.range(lowest, highest))));
        sheet.labelled_spans(measure.label(), spans);
    }

    fn add_notable_test(self, sheet: &mut Sheet, test: &RunTest) {
        let class = self.theme.span(runs::class_tone(test), format!("{:<CLASS_WIDTH$}", runs::class_name(test.class)));
        let name = text::fit_end(&text::one_line(&test.name()), sheet.columns.saturating_sub(CLASS_WIDTH));
        sheet.lines.push(Line::from(vec![class, name.into()]));
        let remarks = runs::remarks(test).join("; ");
        if !remarks.is_empty() {
            let indented = format!("{:CLASS_WIDTH$}{remarks}", "");
            sheet.lines.push(self.theme.span(Tone::Quiet, text::fit(&indented, sheet.columns)).into());
        }
    }
}

fn compared_with(run: &Run, report: &RunReport) -> String {
    match &report.against {
        None => "no baseline: no earlier run of the whole suite here, and none pinned".into(),
        Some(other) if run.baseline.as_ref() == Some(&other.id) => format!("the baseline, {}", other.short_id()),
        Some(other) => format!("the marked run, {}", other.short_id()),
    }
}
