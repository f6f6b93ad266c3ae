//! Draws the state. One file per part of the screen.

mod bars;
mod detail;
mod diagnosis;
mod list;
mod overlays;
mod runs;

use super::state::State;
use super::theme::Theme;
use crate::model::text;
use crate::output::Tone;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Padding, Paragraph};

/// Narrower than this, the panes are stacked.
const SIDE_BY_SIDE: u16 = 100;

/// What every part draws with.
#[derive(Clone, Copy)]
struct View<'a> {
    state: &'a State,
    theme: &'a Theme,
}

pub fn draw(frame: &mut Frame, state: &State, theme: &Theme) {
    let view = View { state, theme };
    let status = view.status(usize::from(frame.area().width));
    let heights =
        [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(status.len() as u16), Constraint::Length(1)];
    let [header, body, status_area, footer] = Layout::vertical(heights).areas(frame.area());
    let [list, detail] = match body.width >= SIDE_BY_SIDE {
        true => {
            Layout::horizontal([Constraint::Length((body.width * 45 / 100).min(90)), Constraint::Fill(1)]).areas(body)
        }
        false => Layout::vertical([
            Constraint::Length(view.list_height().clamp(5, (body.height * 2 / 5).max(5))),
            Constraint::Fill(1),
        ])
        .areas(body),
    };
    frame.render_widget(view.header(usize::from(header.width)), header);
    if state.selected().is_some() {
        view.list(frame, list);
        view.detail(frame, detail);
    } else {
        view.list(frame, body);
    }
    frame.render_widget(Paragraph::new(status), status_area);
    view.footer(frame, footer);
    view.overlay(frame, body);
}

impl View<'_> {
    /// Draws a titled frame, and returns the room inside it.
    fn pane(self, frame: &mut Frame, area: Rect, title: &str, corner: &str) -> Rect {
        let title = text::fit_end(&text::one_line(title), usize::from(area.width).saturating_sub(4));
        let mut block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.theme.tone(Tone::Quiet))
            .padding(Padding::horizontal(1));
        block = block.title(Span::styled(format!(" {title} "), self.theme.tone(Tone::Strong).not_dim()));
        if !corner.is_empty() {
            block = block.title_bottom(Line::from(format!(" {} ", text::one_line(corner))).right_aligned());
        }
        let inner = block.inner(area);
        frame.render_widget(block, area);
        inner
    }

    fn spinner(self) -> &'static str {
        const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
        FRAMES[self.state.ticks % FRAMES.len()]
    }
}

/// Untrusted text as wrapped lines.
fn prose(words: &str, style: Style, columns: usize) -> Vec<Line<'static>> {
    let words = text::clean(words);
    words
        .split('\n')
        .flat_map(|line| text::wrap(line, columns))
        .map(|line| Line::styled(line.to_owned(), style))
        .collect()
}

/// The first row to show, so that `at` stays near the middle.
fn window(at: usize, count: usize, height: usize) -> usize {
    at.saturating_sub(height / 2).min(count.saturating_sub(height))
}
