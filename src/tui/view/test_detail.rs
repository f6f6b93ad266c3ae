//! The detail pane of a finding or a test: its code, then what is known of it, then its failure's output.

use super::View;
use super::layout::top_to_centre;
use super::sheet::Sheet;
use crate::app::Detail;
use crate::output::Tone;
use crate::tui::overlay::coloured_lines;
use crate::tui::state::Row;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

/// In a detail pane this wide, the output has a pane of its own.
const WIDTH_FOR_OUTPUT_PANE: u16 = 120;
const FEWEST_CODE_LINES: usize = 3;
const MOST_CODE_LINES: usize = 21;
const MOST_CODE_LINES_ABOVE_OUTPUT: usize = 11;
/// With more lines of code than this, the line before a test is shown too, for its attribute or decorator.
const CODE_LINES_WITHOUT_LEAD_IN: usize = 5;

impl View<'_> {
    pub(super) fn draw_test_detail(self, frame: &mut Frame, mut area: Rect, row: Row) {
        let attempt = self.state.attempt_to_show();
        let mut output = attempt.map(|attempt| coloured_lines(attempt.output.trim())).unwrap_or_default();
        if area.width >= WIDTH_FOR_OUTPUT_PANE && !output.is_empty() {
            let [left, right] = Layout::horizontal([Constraint::Fill(1); 2]).areas(area);
            let inner = self.draw_pane(frame, right, "Output", &[]);
            frame.render_widget(Paragraph::new(std::mem::take(&mut output)), inner);
            area = left;
        }
        let title = row.test().map_or_else(|| self.state.subject_of(row).path, ToString::to_string);
        let inner = self.draw_pane(frame, area, &title, &[]);
        frame.render_widget(Paragraph::new(self.detail_lines(row, output, inner)), inner);
    }

    /// The facts get the room that they need, the code gets what is left, and the output any that remains.
    fn detail_lines(self, row: Row, output: Vec<Line<'static>>, area: Rect) -> Vec<Line<'static>> {
        let height = usize::from(area.height);
        let mut facts = Sheet::new(self.theme, area.width.into());
        self.add_row_facts(&mut facts, row);
        if let Some(Err(problem)) = self.state.loaded_detail() {
            facts.toned_paragraph(Tone::Bad, problem);
        }

        let most_code_lines = if output.is_empty() { MOST_CODE_LINES } else { MOST_CODE_LINES_ABOVE_OUTPUT };
        let code_height = height.saturating_sub(facts.lines.len() + 1).clamp(FEWEST_CODE_LINES, most_code_lines);
        let mut lines = self.state.detail().map(|detail| self.code_lines(detail, row, code_height)).unwrap_or_default();
        if !lines.is_empty() && lines.len() + facts.lines.len() < height {
            lines.push(Line::default());
        }
        lines.extend(facts.lines);

        // A blank line and fewer than two of output would not be worth showing.
        if height > lines.len() + 2 {
            lines.push(Line::default());
            lines.extend(output.into_iter().take(height).map(|line| line.patch_style(self.theme.tone(Tone::Quiet))));
        }
        lines
    }

    /// A finding is pointed at in the middle of its code. A test starts at the top.
    fn code_lines(self, detail: &Detail, row: Row, height: usize) -> Vec<Line<'static>> {
        let Some(focus) = detail.line else { return Vec::new() };
        let source = &detail.source;
        let is_finding = matches!(row, Row::Finding(_));
        let focus_index = focus.saturating_sub(source.first_line) as usize;
        let top = if is_finding {
            top_to_centre(focus_index, source.lines.len(), height)
        } else if height > CODE_LINES_WITHOUT_LEAD_IN {
            focus_index.saturating_sub(1)
        } else {
            focus_index
        };
        let end = (top + height).min(source.lines.len());
        let digits = (source.first_line as usize + end).to_string().len();

        let mut lines = Vec::new();
        for (tokens, number) in source.lines.iter().zip(source.first_line..).take(end).skip(top) {
            let is_flagged = is_finding && number == focus;
            let mut line = Line::from(if is_flagged {
                self.theme.span(Tone::Warning, format!("▸{number:>digits$} "))
            } else {
                self.theme.span(Tone::Quiet, format!(" {number:>digits$} "))
            });
            let is_added = detail.added.overlap(number..number + 1);
            line.push_span(self.theme.span(Tone::Good, if is_added { "+ " } else { "  " }));
            line.extend(tokens.iter().map(|token| Span::styled(token.text.clone(), self.theme.token(token.kind))));
            lines.push(if is_flagged { line.patch_style(self.theme.tone(Tone::Strong)) } else { line });
        }
        lines
    }
}
