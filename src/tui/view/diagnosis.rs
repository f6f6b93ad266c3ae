//! A diagnosis: its experiments as they run, then its answer.

use super::{View, prose};
use crate::model::diagnosis::Investigation;
use crate::model::{TestId, text};
use crate::output::{Tone, diagnosis};
use ratatui::style::Style;
use ratatui::text::Line;

impl View<'_> {
    pub(super) fn diagnosis_page(self, test: &TestId, columns: usize) -> Vec<Line<'static>> {
        let Some(it) = self.state.diagnosis_of(test) else { return Vec::new() };
        let mut lines = Vec::new();
        if !matches!(&self.state.inquiry, Some(Investigation::Diagnosis(live)) if live.test == *test) {
            lines = prose(
                &format!("{}: {}", diagnosis::title(it), diagnosis::sentence(it)),
                self.theme.tone(diagnosis::tone(it)),
                columns,
            );
            lines.push(Line::default());
            lines.extend(
                diagnosis::facts(it)
                    .iter()
                    .flat_map(|fact| self.labelled(fact.label, &fact.text, Style::new(), columns)),
            );
            lines.push(Line::default());
        } else if it.experiments.is_empty() {
            return vec![self.theme.span(Tone::Accent, format!("{} building…", self.spinner())).into()];
        }
        let rows =
            [None].into_iter().chain(it.experiments.iter().map(Some)).map(|it| diagnosis::row(it, columns.min(110)));
        lines.extend(rows.map(|row| Line::from(self.theme.span(row.tone, row.text))));
        lines
    }

    /// For a test's detail pane.
    pub(super) fn cause_facts(self, test: &TestId, columns: usize) -> Vec<Line<'static>> {
        let (stored, mut lines) = (self.state.history_of(test).map(|it| &it.investigations), Vec::new());
        if let Some(it) = stored.and_then(|it| it.diagnosis.as_ref()) {
            let words = format!("{}: {}", it.cause, diagnosis::evidence(it));
            lines.extend(self.labelled("Cause", &words, self.theme.tone(diagnosis::tone(it)), columns));
        }
        if let Some(line) = stored.and_then(diagnosis::provoked_line) {
            lines.extend(self.labelled("Trigger", &line, self.theme.tone(Tone::Bad), columns));
        }
        if let Some(line) = stored.and_then(diagnosis::verification_line) {
            lines.extend(self.labelled("Verify", &line.text, self.theme.tone(line.tone), columns));
        }
        if self.state.armed.contains(test) {
            lines.extend(self.labelled("Armed", "verified on every save", self.theme.tone(Tone::Accent), columns));
        }
        lines
    }

    pub(super) fn inquiry_line(self, columns: usize) -> Option<Line<'static>> {
        let inquiry = self.state.inquiry.as_ref()?;
        let doing = match inquiry {
            Investigation::Diagnosis(it) => {
                format!("diagnosing: {}", it.experiments.last().map_or("building", |row| &row.what))
            }
            Investigation::Verification(it) | Investigation::Provocation(it) => {
                format!("verifying: {}/{} passes {}", it.tally.passes, it.needed, it.trigger)
            }
        };
        let line = text::one_line(&format!(" {} {} {doing}", self.spinner(), inquiry.subject().0.leaf()));
        Some(self.theme.span(Tone::Accent, text::fit(&line, columns)).into())
    }
}
