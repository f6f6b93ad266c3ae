//! Draws the state. One file per part of the screen.

mod bars;
mod detail;
mod diagnosis;
mod footer;
mod list;
mod menus;
mod overlays;
mod runs;

use super::action::Tab;
use super::overlay::Overlay;
use super::state::State;
use super::theme::Theme;
use crate::model::text;
use crate::output::Tone;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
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

pub struct Areas {
    header: Rect,
    pub body: Rect,
    status: Rect,
    footer: Rect,
}

pub enum Hit {
    Tab(Tab),
    Row(usize),
}

pub fn areas(state: &State) -> Areas {
    View::of(state).areas(Rect::new(0, 0, state.size.0, state.size.1))
}

/// What lies under the pointer.
pub fn hit(state: &State, column: u16, row: u16) -> Option<Hit> {
    let (view, areas) = (View::of(state), areas(state));
    if row == areas.header.y {
        return view.tab_at(areas.header.width.into(), column.into()).map(Hit::Tab);
    }
    let list = view.panes(areas.body)[0].inner(Margin::new(1, 1));
    list.contains(Position::new(column, row))
        .then(|| view.row_at(list.height.into(), (row - list.y).into()))?
        .map(Hit::Row)
}

pub fn draw(frame: &mut Frame, state: &State) {
    let view = View::of(state);
    let Areas { header, body, status, footer } = view.areas(frame.area());
    let [list, detail] = view.panes(body);
    frame.render_widget(view.header(header.width.into()), header);
    view.list(frame, list);
    view.detail(frame, detail);
    frame.render_widget(Paragraph::new(view.status(status.width.into())), status);
    view.footer(frame, footer);
    view.overlay(frame, body);
    view.theme.finish(frame.buffer_mut(), state.taste.no_colour, state.taste.ascii);
}

impl<'a> View<'a> {
    /// The list of themes shows each as it is selected.
    fn of(state: &'a State) -> Self {
        let previewed = match &state.overlay {
            Some(Overlay::Themes { at, .. }) => state.taste.themes.get(*at),
            _ => None,
        };
        Self { state, theme: previewed.unwrap_or(&state.taste.theme) }
    }

    fn areas(self, screen: Rect) -> Areas {
        let status = Constraint::Length(self.status(screen.width.into()).len() as u16);
        let [header, body, status, footer] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1), status, Constraint::Length(1)]).areas(screen);
        Areas { header, body, status, footer }
    }

    /// The list, and the detail.
    fn panes(self, body: Rect) -> [Rect; 2] {
        match body.width {
            _ if self.state.selected().is_none() => [body, Rect::default()],
            SIDE_BY_SIDE.. => {
                Layout::horizontal([Constraint::Length((body.width / 20 * 9).min(80)), Constraint::Fill(1)]).areas(body)
            }
            _ => Layout::vertical([
                Constraint::Length(self.list_height().clamp(3, (body.height / 5 * 2).max(5))),
                Constraint::Fill(1),
            ])
            .areas(body),
        }
    }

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
