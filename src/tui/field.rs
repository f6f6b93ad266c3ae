//! A one-line text field.

use crate::model::text;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Style;
use ratatui_textarea::TextArea;

#[derive(Clone, Debug)]
pub struct Field {
    area: TextArea<'static>,
}

impl Default for Field {
    fn default() -> Self {
        Self::with_placeholder("")
    }
}

impl Field {
    pub fn with_placeholder(placeholder: &str) -> Self {
        let mut area = TextArea::default();
        area.set_cursor_line_style(Style::new());
        area.set_placeholder_text(placeholder);
        area.set_placeholder_style(Style::new().dim());
        Self { area }
    }

    /// What has been typed, without the spaces around it.
    pub fn text(&self) -> &str {
        self.area.lines().first().map_or("", |line| line.trim())
    }

    pub fn is_empty(&self) -> bool {
        self.text().is_empty()
    }

    pub fn widget(&self) -> &TextArea<'static> {
        &self.area
    }

    pub fn handle_key(&mut self, key: KeyEvent) {
        let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            // Ctrl-U clears the line as it does in a shell. The text area would take it for undo.
            KeyCode::Char('u') if has_control => {
                self.area.delete_line_by_head();
            }
            // These would start a second line, or put a tab in this one.
            KeyCode::Char('m' | 'j') if has_control => {}
            KeyCode::Enter | KeyCode::Tab => {}
            _ => {
                self.area.input(key);
            }
        }
    }

    pub fn paste(&mut self, pasted: &str) {
        self.area.insert_str(text::one_line(pasted));
    }
}
