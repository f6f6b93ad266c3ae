//! A blame: the question before it, and its page, on which the range narrows until the commit is shown with its diff.

use super::View;
use super::layout::viewport;
use super::panes::dialog_columns;
use super::sheet::Sheet;
use crate::model::blame::{Blame, BlameResult};
use crate::model::{TestId, text};
use crate::output::{Tone, Toned, blame};
use crate::tui::field::Field;
use crate::tui::state::State;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

/// The words at the two ends of the strip of commits.
const OLDEST: &str = "base ";
const NEWEST: &str = " here";

/// How many lines the page of a test's blame has on this screen.
pub fn blame_line_count(state: &State, test: &TestId) -> usize {
    View::of(state).blame_lines(test).len()
}

impl View<'_> {
    pub(super) fn draw_blame_form(self, frame: &mut Frame, area: Rect, test: &TestId, base: &Field) {
        let mut sheet = self.sheet_below_field("Base", dialog_columns(area));
        sheet.paragraph(
            "It compares the test here and at the base, and then looks for the commit that made it fail. The test \
             runs in copies of those commits, for at most ten minutes. Your checkout is not touched.",
        );
        let inner = self.draw_dialog(frame, area, &format!("Blame {}", test.leaf()), sheet.lines);
        self.draw_field(frame, inner, 0, base, true);
    }

    pub(super) fn draw_blame(self, frame: &mut Frame, area: Rect, test: &TestId, top: usize) {
        self.draw_page(frame, area, &format!("Blame of {test}"), self.blame_lines(test), top);
    }

    fn blame_lines(self, test: &TestId) -> Vec<Line<'static>> {
        let Some(found) = self.state.investigations.blame_of(test) else { return Vec::new() };
        let mut sheet = Sheet::new(self.theme, viewport(self.state).columns);
        let is_running = self.state.investigations.is_blaming(test);
        if is_running {
            sheet.single_line(Tone::Accent, &format!("{} {}", self.spinner(), blame::progress(found)));
        } else {
            let headline = blame::headline(found);
            sheet.toned_paragraph(headline.tone, &headline.text);
        }
        sheet.blank_line();
        let is_open = is_running || (found.result == BlameResult::Introduced && found.culprit.is_none());
        if is_open && found.attempts() > 0 {
            self.add_range(&mut sheet, found);
        }
        sheet.facts(&blame::facts(found));
        if !is_running {
            sheet.fact("Effort", &blame::effort(found));
            if let Some(step) = next_step(found) {
                sheet.toned_fact("Next", &Toned::new(Tone::Accent, self.advice(step)));
            }
            sheet.blank_line();
        }
        for (tone, line) in blame::diff_lines(found) {
            let line = text::fit(line, sheet.columns);
            sheet
                .lines
                .push(tone.map_or_else(|| line.clone().into(), |tone| self.theme.span(tone, line.clone()).into()));
        }
        sheet.lines
    }

    fn add_range(self, sheet: &mut Sheet, found: &Blame) {
        let strip = blame::strip(found, sheet.columns.saturating_sub(OLDEST.len() + NEWEST.len()));
        let spans = [(Tone::Quiet, OLDEST), (Tone::Accent, &strip), (Tone::Quiet, NEWEST)];
        sheet.lines.push(Line::from_iter(spans.map(|(tone, text)| self.theme.span(tone, text.to_owned()))));
        sheet.blank_line();
        for line in blame::suspect_lines(found) {
            sheet.lines.push(text::fit(&line, sheet.columns).into());
        }
        sheet.blank_line();
    }
}

fn next_step(found: &Blame) -> Option<&'static str> {
    match found.result {
        BlameResult::AlreadyThere => Some("Press {blame} to look further back."),
        BlameResult::NotReproduced => Some("Press {diagnose} to find what makes it fail, and then blame it again."),
        BlameResult::Introduced | BlameResult::NotEnoughEvidence => None,
    }
}
