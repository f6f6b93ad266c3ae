//! The frames that everything is drawn in: panes, dialogs and full-screen pages.

use super::View;
use super::layout::{FRAME_HEIGHT, FRAME_WIDTH, cells};
use crate::model::text;
use crate::output::Tone;
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph};

const DIALOG_WIDTH: u16 = 76;

/// The columns inside a dialog that is drawn over `area`.
pub fn dialog_columns(area: Rect) -> usize {
    usize::from(DIALOG_WIDTH.min(area.width)).saturating_sub(FRAME_WIDTH)
}

/// Which rows of a long page are in view, such as "21–40 of 95". It is `None` if the whole page is.
pub fn scroll_position(top: usize, shown: usize, total: usize) -> Option<String> {
    (total > shown).then(|| format!("{}–{} of {total}", top + 1, top + shown))
}

/// The mark before a row of a list or a menu.
pub fn pointer(is_selected: bool) -> &'static str {
    if is_selected { "▸ " } else { "  " }
}

impl View<'_> {
    /// Draws a frame with a title, and any remarks in its lower right corner. Returns the room inside it.
    pub(super) fn draw_pane(self, frame: &mut Frame, area: Rect, title: &str, remarks: &[String]) -> Rect {
        let title = text::fit_end(&text::one_line(title), usize::from(area.width).saturating_sub(FRAME_WIDTH));
        let mut block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.theme.tone(Tone::Quiet))
            .padding(Padding::horizontal(1))
            .title(Span::styled(format!(" {title} "), self.theme.tone(Tone::Strong).not_dim()));
        if !remarks.is_empty() {
            let corner = text::one_line(&remarks.join(" · "));
            block = block.title_bottom(Line::from(format!(" {corner} ")).right_aligned());
        }
        let inner = block.inner(area);
        frame.render_widget(block, area);
        inner
    }

    /// Draws a pane over whatever was there. Returns the room inside it.
    pub(super) fn draw_cover(self, frame: &mut Frame, area: Rect, title: &str, remarks: &[String]) -> Rect {
        frame.render_widget(Clear, area);
        self.draw_pane(frame, area, title, remarks)
    }

    /// Draws a dialog in the middle of `area`, as tall as its lines. Returns where the lines are.
    pub(super) fn draw_dialog(self, frame: &mut Frame, area: Rect, title: &str, lines: Vec<Line>) -> Rect {
        let height = cells(lines.len() + FRAME_HEIGHT);
        let dialog = area.centered(Constraint::Length(DIALOG_WIDTH), Constraint::Length(height));
        let inner = self.draw_cover(frame, dialog, title, &[]);
        frame.render_widget(Paragraph::new(lines), inner);
        inner
    }

    /// Fills `area` with the lines from `top` on, or with the last ones if `top` is too far down.
    pub(super) fn draw_page(self, frame: &mut Frame, area: Rect, title: &str, lines: Vec<Line>, top: usize) {
        let height = usize::from(area.height).saturating_sub(FRAME_HEIGHT);
        let top = top.min(lines.len().saturating_sub(height));
        let position = scroll_position(top, height, lines.len());
        let inner = self.draw_cover(frame, area, title, position.as_slice());
        let visible: Vec<Line> = lines.into_iter().skip(top).take(height).collect();
        frame.render_widget(Paragraph::new(visible), inner);
    }
}
