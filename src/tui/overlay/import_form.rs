//! Asks which report to import, and which commit it is from.

use super::{Field, Keystroke, Reply};
use crate::tui::effect::{Effect, Write};
use crossterm::event::KeyCode;

pub struct ImportForm {
    pub path: Field,
    pub commit: Field,
    pub is_on_commit: bool,
}

impl Default for ImportForm {
    fn default() -> Self {
        Self {
            path: Field::with_placeholder("a report, a folder, a .gz or a .zip"),
            commit: Field::with_placeholder("the one that CI built, such as HEAD"),
            is_on_commit: false,
        }
    }
}

impl ImportForm {
    pub(super) fn handle_key(&mut self, key: Keystroke) -> Reply {
        if key.is_enter() && !self.path.is_empty() {
            let revision = (!self.commit.is_empty()).then(|| self.commit.text().trim().to_owned());
            return Reply::Submit(Effect::Write(Write::Import { typed_path: self.path.text().into(), revision }));
        }
        if matches!(key.code(), KeyCode::Tab | KeyCode::BackTab | KeyCode::Up | KeyCode::Down) {
            self.is_on_commit = !self.is_on_commit;
        } else {
            self.focused_field().handle_key(key.event);
        }
        Reply::Stay
    }

    pub(super) fn focused_field(&mut self) -> &mut Field {
        if self.is_on_commit { &mut self.commit } else { &mut self.path }
    }
}
