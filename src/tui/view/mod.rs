//! Draws the state, with one file for each part of the screen. Nothing here reads anything but the state.

mod blame;
mod dialogs;
mod evidence;
mod footer;
mod forms;
mod header;
mod history_table;
mod hunt;
mod investigations;
mod layout;
mod list;
mod list_rows;
mod menus;
mod overlays;
mod panes;
mod quarantine;
mod runs;
mod sheet;
mod status;
mod steering;
mod test_detail;
mod tour;

pub use blame::blame_line_count;
pub use investigations::diagnosis_line_count;
pub use layout::{Clickable, clickable_at, viewport};

use super::overlay::Overlay;
use super::settings::Theme;
use super::state::{Row, State};
use crate::output::ascii;
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::style::Color;
use ratatui::widgets::Paragraph;

const SPINNER_FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];

/// What every part of the screen is drawn from.
#[derive(Clone, Copy)]
struct View<'a> {
    state: &'a State,
    theme: &'a Theme,
}

pub fn draw(frame: &mut Frame, state: &State) {
    let view = View::of(state);
    let bands = view.bands(frame.area());
    let panes = view.panes(bands.body);
    frame.render_widget(view.header(bands.header.width.into()), bands.header);
    view.draw_list(frame, panes.list);
    match state.selected() {
        Some(Row::Run(run)) => view.draw_run_detail(frame, panes.detail, run),
        Some(row) => view.draw_test_detail(frame, panes.detail, row),
        None => {}
    }
    frame.render_widget(Paragraph::new(view.status_lines(bands.status.width.into())), bands.status);
    view.draw_footer(frame, bands.footer);
    for overlay in state.covered_page.iter().chain(&state.overlay) {
        view.draw_overlay(frame, bands.body, overlay);
    }
    view.apply_appearance(frame.buffer_mut());
}

impl<'a> View<'a> {
    /// While the menu of themes is open, the whole screen previews the selected one.
    fn of(state: &'a State) -> Self {
        let previewed = match &state.overlay {
            Some(Overlay::Themes(menu)) => state.appearance.themes.get(menu.position),
            _ => None,
        };
        Self { state, theme: previewed.unwrap_or(&state.appearance.theme) }
    }

    fn spinner(self) -> &'static str {
        SPINNER_FRAMES[self.state.ticks % SPINNER_FRAMES.len()]
    }

    /// Puts the user's keys into a sentence such as "Press {rerun} to rerun."
    fn advice(self, template: &str) -> String {
        self.state.appearance.keys.fill_in(template)
    }

    /// Goes over the finished frame, so that nothing escapes the theme's background, `NO_COLOR` or ASCII mode,
    /// not even a test's own output.
    fn apply_appearance(self, frame: &mut Buffer) {
        let appearance = &self.state.appearance;
        let foreground = self.theme.text().fg.unwrap_or(Color::Reset);
        let background = self.theme.text().bg.unwrap_or(Color::Reset);
        for cell in &mut frame.content {
            if cell.fg == Color::Reset {
                cell.fg = foreground;
            }
            if cell.bg == Color::Reset {
                cell.bg = background;
            }
            if appearance.is_colourless {
                cell.fg = Color::Reset;
                cell.bg = Color::Reset;
            }
            if appearance.is_ascii && !cell.symbol().is_ascii() {
                let replacement = cell.symbol().chars().next().and_then(ascii);
                cell.set_char(replacement.unwrap_or('?'));
            }
        }
    }
}
