//! Where each part of the screen is. Drawing, scrolling and the mouse all ask here, so they agree.

use super::View;
use crate::tui::action::Tab;
use crate::tui::overlay::Viewport;
use crate::tui::state::State;
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};

/// On a narrower screen, the list is above the detail.
const SIDE_BY_SIDE_WIDTH: u16 = 100;
const WIDEST_LIST: u16 = 80;
const WIDEST_TABLE: u16 = 110;
const SHORTEST_LIST: u16 = 3;

/// The columns that a pane's border and padding take, on both sides together.
pub const FRAME_WIDTH: usize = 4;
/// The rows that a pane's border takes, at the top and the bottom together.
pub const FRAME_HEIGHT: usize = 2;

/// The screen from top to bottom.
pub struct Bands {
    pub header: Rect,
    pub body: Rect,
    pub status: Rect,
    pub footer: Rect,
}

pub struct Panes {
    pub list: Rect,
    pub detail: Rect,
}

pub enum Clickable {
    Tab(Tab),
    /// The row at this index in the current list.
    Row(usize),
}

pub fn viewport(state: &State) -> Viewport {
    let body = bands_of(state).body;
    Viewport {
        columns: usize::from(body.width).saturating_sub(FRAME_WIDTH),
        rows: usize::from(body.height).saturating_sub(FRAME_HEIGHT).max(1),
    }
}

pub fn clickable_at(state: &State, pointer: Position) -> Option<Clickable> {
    let view = View::of(state);
    let bands = bands_of(state);
    if bands.header.contains(pointer) {
        return view.tab_at(bands.header.width.into(), pointer.x.into()).map(Clickable::Tab);
    }
    let list = view.panes(bands.body).list.inner(Margin::new(1, 1));
    if !list.contains(pointer) {
        return None;
    }
    view.row_at(list.height.into(), (pointer.y - list.y).into()).map(Clickable::Row)
}

fn bands_of(state: &State) -> Bands {
    View::of(state).bands(Rect::new(0, 0, state.size.width, state.size.height))
}

/// The first row to show, so that the row at `position` stays near the middle.
pub fn top_to_centre(position: usize, count: usize, height: usize) -> usize {
    position.saturating_sub(height / 2).min(count.saturating_sub(height))
}

/// A length in cells, as ratatui counts them.
pub fn cells(length: usize) -> u16 {
    u16::try_from(length).unwrap_or(u16::MAX)
}

impl View<'_> {
    pub(super) fn bands(self, screen: Rect) -> Bands {
        let status_height = cells(self.status_lines(screen.width.into()).len());
        let heights =
            [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(status_height), Constraint::Length(1)];
        let [header, body, status, footer] = Layout::vertical(heights).areas(screen);
        Bands { header, body, status, footer }
    }

    pub(super) fn panes(self, body: Rect) -> Panes {
        if self.state.selected().is_none() {
            return Panes { list: body, detail: Rect::default() };
        }
        let layout = if body.width >= SIDE_BY_SIDE_WIDTH {
            // A list takes 45% of the width, and History's table 55%.
            let is_table = self.state.tab == Tab::History;
            let list_width = if is_table {
                (body.width / 20 * 11).min(WIDEST_TABLE)
            } else {
                (body.width / 20 * 9).min(WIDEST_LIST)
            };
            Layout::horizontal([Constraint::Length(list_width), Constraint::Fill(1)])
        } else {
            // The list takes what it needs, up to 40% of the height.
            let tallest = (body.height / 5 * 2).max(SHORTEST_LIST + 2);
            let list_height = cells(self.list_line_count() + FRAME_HEIGHT).clamp(SHORTEST_LIST, tallest);
            Layout::vertical([Constraint::Length(list_height), Constraint::Fill(1)])
        };
        let [list, detail] = layout.areas(body);
        Panes { list, detail }
    }
}
