//! The rows and details of the Quarantine and Runs tabs.

use super::{View, prose};
use crate::app::{QuarantineRow, RunReport};
use crate::model::{Run, text};
use crate::output::{Tone, Toned, marks, phrases, quarantine, runs};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

const BARS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

impl View<'_> {
    pub(super) fn entry_row(self, it: &QuarantineRow, columns: usize) -> Vec<Span<'static>> {
        let (Toned { tone, text: badge }, age) = (quarantine::badge(it), quarantine::age(it, self.state.now));
        let room = columns.saturating_sub(28);
        let owner = text::fit(&text::one_line(it.entry.owner.split(" <").next().unwrap_or_default()), room / 3);
        let name = if it.entry.id.name().is_empty() { it.entry.id.as_str() } else { it.entry.id.name() };
        let name_room = room.saturating_sub(text::width(&owner));
        let name = text::pad(&text::fit_end(&text::one_line(name), name_room.saturating_sub(1)), name_room);
        vec![
            self.theme.span(tone, text::pad(&badge, 19)),
            name.into(),
            self.theme.span(Tone::Quiet, format!("{owner}{age:>9}")),
        ]
    }

    pub(super) fn entry_facts(self, it: &QuarantineRow, columns: usize) -> Vec<Line<'static>> {
        let Toned { tone, text: badge } = quarantine::badge(it);
        let mut lines = self.labelled("State", &badge, self.theme.tone(tone), columns);
        lines.extend(
            quarantine::facts(it).iter().flat_map(|fact| self.labelled(fact.label, &fact.text, Style::new(), columns)),
        );
        let log =
            self.state.ward.iter().flatten().flat_map(|ward| &ward.log).filter(|logged| logged.test == it.entry.id);
        for logged in log.rev().take(3) {
            let words = format!("{} {} by {}", logged.at.date(), logged.action, logged.by);
            lines.extend(self.labelled("Log", &words, self.theme.tone(Tone::Quiet), columns));
        }
        lines
    }

    pub(super) fn run_row(self, run: &Run, columns: usize) -> Vec<Span<'static>> {
        let is_pinned = self.state.runs.iter().flatten().any(|runs| runs.pinned.contains(&run.id));
        let marks::Mark { symbol: mark, tone } = marks::gate(run.gate);
        let counts = format!("{}/{}", run.totals.passed, run.totals.passed + run.totals.failed);
        let rest = format!(
            "{}{}  {}",
            if is_pinned { "pinned  " } else { "" },
            phrases::age(run.started_at, self.state.now),
            runs::place(run)
        );
        vec![
            self.theme.span(tone, format!("{mark} {:<8}", run.gate)),
            format!("{} {counts:>9}  ", run.short_id()).into(),
            self.theme.span(Tone::Quiet, text::pad(&rest, columns.saturating_sub(30))),
        ]
    }

    /// One bar per complete run, oldest first, with the selected one in reverse.
    fn chart(
        self,
        label: &str,
        value: fn(&Run) -> Option<f64>,
        unit: &str,
        selected: &Run,
        columns: usize,
    ) -> Option<Line<'static>> {
        let alike = self
            .state
            .runs
            .iter()
            .flatten()
            .flat_map(|runs| &runs.all)
            .filter(|it| !it.extent.is_partial() && it.series == selected.series);
        let shown: Vec<&Run> = alike.take(columns.saturating_sub(28)).collect();
        let values = || shown.iter().filter_map(|run| value(run));
        let (low, high) = (values().reduce(f64::min)?, values().reduce(f64::max)?);
        let floor = if unit.is_empty() { 0.0 } else { low.min(high - 5.0) };
        let bars = shown.iter().rev().map(|run| {
            let bar = value(run)
                .map_or("·", |it| BARS[((it - floor) / (high - floor).max(1.0) * 7.0).ceil().min(7.0) as usize]);
            self.theme.span(if run.id == selected.id { Tone::Strong } else { Tone::Accent }, bar)
        });
        let digits = usize::from(!unit.is_empty());
        let range = self.theme.span(Tone::Quiet, format!("  {low:.digits$}–{high:.digits$}{unit}"));
        Some([self.label(label)].into_iter().chain(bars).chain([range]).collect())
    }

    pub(super) fn run_facts(
        self,
        run: &Run,
        report: Option<&RunReport>,
        columns: usize,
        height: usize,
    ) -> Vec<Line<'static>> {
        let mut lines = prose(&runs::headline(run), self.theme.tone(marks::gate(run.gate).tone), columns);
        lines.extend(self.chart("Failures", |it| Some(it.totals.failed.into()), "", run, columns));
        lines.extend(self.chart("Coverage", |it| Some(it.coverage?.percent), "%", run, columns));
        let Some(report) = report else { return lines };
        let against = report.against.as_ref().map_or("no baseline".into(), |it| {
            format!(
                "{} {}",
                if run.baseline.as_ref() == Some(&it.id) { "the baseline," } else { "the marked run," },
                it.short_id()
            )
        });
        lines.extend(self.labelled("Against", &against, Style::new(), columns));
        lines.extend(self.labelled("Classes", &runs::classes(&report.run), Style::new(), columns));
        lines.extend(
            runs::footnotes(report).iter().flat_map(|note| prose(&note.text, self.theme.tone(note.tone), columns)),
        );
        lines.push(Line::default());
        for test in report.tests.iter().filter(|test| test.is_notable()).take(height) {
            let name = text::fit_end(&text::one_line(&test.name()), columns.saturating_sub(14));
            lines.push(Line::from(vec![
                self.theme.span(runs::class_tone(test), format!("{:<14}", test.class)),
                name.into(),
            ]));
            let remarks = Some(runs::remarks(test).join("; ")).filter(|it| !it.is_empty());
            lines.extend(
                remarks
                    .map(|it| Line::from(self.theme.span(Tone::Quiet, text::fit(&format!("{:14}{it}", ""), columns)))),
            );
        }
        lines
    }
}
