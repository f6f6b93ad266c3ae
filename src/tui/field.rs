//! A one-line text field.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use ratatui_textarea::TextArea;

#[derive(Clone, Debug)]
pub struct Field(pub TextArea<'static>);

impl Default for Field {
    fn default() -> Self {
        Self::new("")
    }
}

impl Field {
    pub fn new(placeholder: &str) -> Self {
        let mut area = TextArea::default();
        area.set_cursor_line_style(Style::new());
        area.set_placeholder_text(placeholder);
        area.set_placeholder_style(Style::new().dim());
        Self(area)
    }

    pub fn text(&self) -> &str {
        self.0.lines().first().map_or("", |line| line.trim())
    }

    pub fn key(&mut self, key: KeyEvent) {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Char('u') if control => _ = self.0.delete_line_by_head(),
            KeyCode::Char('m' | 'j') if control => {}
            KeyCode::Enter | KeyCode::Tab => {}
            _ => _ = self.0.input(key),
        }
    }

    pub fn paste(&mut self, text: &str) {
        self.0.insert_str(crate::model::text::one_line(text));
    }
}
