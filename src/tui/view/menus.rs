//! The lists to choose from: the help, the themes and the tests.

use super::View;
use super::layout::{FRAME_HEIGHT, top_to_centre};
use super::panes::pointer;
use super::sheet::Sheet;
use crate::model::text;
use crate::output::Tone;
use crate::tui::action::Binding;
use crate::tui::overlay::{Help, Picker, ThemeMenu};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Paragraph;

const KEYS_WIDTH: usize = 10;

impl View<'_> {
    /// An action that cannot be taken now is dimmed, and says why when it is selected.
    pub(super) fn draw_help(self, frame: &mut Frame, area: Rect, help: &Help) {
        let entries = help.entries();
        let obstacle = entries.get(help.position).and_then(|binding| self.state.why_unavailable(binding.action));
        let remark = obstacle.unwrap_or_else(|| format!("{}/{}", entries.len().min(help.position + 1), entries.len()));
        let inner = self.draw_cover(frame, area, "Keys", &[remark]);

        let height = usize::from(inner.height);
        let top = top_to_centre(help.position, entries.len(), height);
        let mut lines = Vec::new();
        for (index, binding) in entries.iter().enumerate().skip(top).take(height) {
            lines.push(self.help_line(binding, index == help.position, inner.width.into()));
        }
        frame.render_widget(Paragraph::new(lines), inner);
    }

    fn help_line(self, binding: &Binding, is_selected: bool, columns: usize) -> Line<'static> {
        let keys: Vec<&str> = self.state.appearance.keys.keys_of(binding.action).collect();
        let keys = format!("{}{}", pointer(is_selected), text::pad(&keys.join(", "), KEYS_WIDTH));
        let help = text::pad(binding.help, columns.saturating_sub(text::width(&keys)));
        if is_selected {
            Line::styled(keys + &help, self.theme.selected())
        } else if self.state.is_available(binding.action) {
            Line::from(vec![self.theme.span(Tone::Accent, keys), help.into()])
        } else {
            self.theme.span(Tone::Quiet, keys + &help).into()
        }
    }

    pub(super) fn draw_theme_menu(self, frame: &mut Frame, area: Rect, menu: &ThemeMenu) {
        let themes = &self.state.appearance.themes;
        let height = usize::from(area.height).saturating_sub(FRAME_HEIGHT);
        let mut lines = Vec::new();
        for (index, theme) in themes.iter().enumerate().skip(top_to_centre(menu.position, themes.len(), height)) {
            lines.push(self.menu_line(&text::one_line(&theme.name), index == menu.position));
        }
        self.draw_dialog(frame, area, "Theme", lines);
    }

    pub(super) fn draw_picker(self, frame: &mut Frame, area: Rect, picker: &Picker) {
        let count = match &picker.tests {
            Some(Ok(tests)) => Some(format!("{} of {}", picker.matches.len(), tests.len())),
            _ => None,
        };
        let inner = self.draw_cover(frame, area, "Pick a test", count.as_slice());
        let mut sheet = self.sheet_below_field("Search", inner.width.into());
        match &picker.tests {
            None => sheet.toned_paragraph(Tone::Quiet, "Reading the tests…"),
            Some(Err(problem)) => sheet.toned_paragraph(Tone::Bad, problem),
            Some(Ok(_)) if picker.matches.is_empty() => sheet.toned_paragraph(Tone::Quiet, "No test matches."),
            Some(Ok(_)) => self.add_matches(&mut sheet, picker, inner.height.into()),
        }
        frame.render_widget(Paragraph::new(sheet.lines), inner);
        self.draw_field(frame, inner, 0, &picker.query, true);
    }

    fn add_matches(self, sheet: &mut Sheet, picker: &Picker, pane_height: usize) {
        let height = pane_height.saturating_sub(sheet.lines.len());
        let top = top_to_centre(picker.position, picker.matches.len(), height);
        let name_width = sheet.columns.saturating_sub(text::width(pointer(true)));
        for (index, test) in picker.matches.iter().enumerate().skip(top).take(height) {
            let name = text::fit_end(&text::one_line(test.as_str()), name_width);
            sheet.lines.push(self.menu_line(&name, index == picker.position));
        }
    }

    pub(super) fn menu_line(self, text: &str, is_selected: bool) -> Line<'static> {
        let style = if is_selected { self.theme.selected() } else { Style::new() };
        Line::styled(format!("{}{text}", pointer(is_selected)), style)
    }
}
