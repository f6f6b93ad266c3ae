//! The menus that choose a theme, an experiment, and which lines are scanned.

use super::reply::{Keystroke, Reply, Viewport};
use crate::git::Scope;
use crate::model::TestId;
use crate::model::diagnosis::Cause;
use crate::tui::field::Field;
use crossterm::event::KeyCode;

pub struct ThemeMenu {
    pub position: usize,
    pub theme_count: usize,
}

impl ThemeMenu {
    pub fn handle_key(&mut self, key: Keystroke, viewport: Viewport) -> Reply {
        if key.is_enter() {
            return Reply::UseTheme(self.position);
        }
        if key.closes_page() {
            return Reply::Close;
        }
        if let Some(movement) = key.movement() {
            self.position = movement.apply(self.position, self.theme_count, viewport.rows);
        }
        Reply::Stay
    }
}

pub struct ExperimentMenu {
    pub test: TestId,
    /// An index into [`Cause::SOUGHT`].
    pub position: usize,
}

impl ExperimentMenu {
    pub fn handle_key(&mut self, key: Keystroke, viewport: Viewport) -> Reply {
        if key.is_enter() {
            return Reply::LookFor(self.test.clone(), Cause::SOUGHT[self.position]);
        }
        if key.closes_page() {
            return Reply::Close;
        }
        if let Some(movement) = key.movement() {
            self.position = movement.apply(self.position, Cause::SOUGHT.len(), viewport.rows);
        }
        Reply::Stay
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScopeChoice {
    Uncommitted,
    Staged,
    AllFiles,
    /// What has changed since a revision that the user types.
    Since,
}

impl ScopeChoice {
    pub const ALL: [Self; 4] = [Self::Uncommitted, Self::Staged, Self::AllFiles, Self::Since];
}

pub struct ScopeMenu {
    pub choice: ScopeChoice,
    pub base: Field,
}

impl Default for ScopeMenu {
    fn default() -> Self {
        let base = Field::with_placeholder("a branch or commit, such as origin/main");
        Self { choice: ScopeChoice::Uncommitted, base }
    }
}

impl ScopeMenu {
    pub fn handle_key(&mut self, key: Keystroke) -> Reply {
        if key.is_enter() {
            return self.scope().map_or(Reply::Stay, Reply::Scan);
        }
        if self.choice == ScopeChoice::Since && key.code() != KeyCode::Up {
            self.base.handle_key(key.event);
        } else if let Some(movement) = key.movement() {
            let count = ScopeChoice::ALL.len();
            self.choice = ScopeChoice::ALL[movement.apply(self.choice as usize, count, count)];
        }
        Reply::Stay
    }

    pub fn paste(&mut self, text: &str) {
        self.choice = ScopeChoice::Since;
        self.base.paste(text);
    }

    fn scope(&self) -> Option<Scope> {
        match self.choice {
            ScopeChoice::Uncommitted => Some(Scope::Uncommitted),
            ScopeChoice::Staged => Some(Scope::Staged),
            ScopeChoice::AllFiles => Some(Scope::All),
            ScopeChoice::Since if self.base.is_empty() => None,
            ScopeChoice::Since => Some(Scope::Base(self.base.text().into())),
        }
    }
}
