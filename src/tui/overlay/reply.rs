//! What an overlay is given for each key, and what it answers.

use super::quarantine::Chore;
use crate::campaign::Plan;
use crate::git::Scope;
use crate::model::TestId;
use crate::model::diagnosis::Cause;
use crate::tui::action::{Action, Movement};
use crate::tui::effect::Effect;
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// A key, with the action that the user's keymap gives it.
#[derive(Clone, Copy)]
pub struct Keystroke {
    pub event: KeyEvent,
    pub action: Option<Action>,
}

impl Keystroke {
    pub fn code(self) -> KeyCode {
        self.event.code
    }

    pub fn is_enter(self) -> bool {
        self.code() == KeyCode::Enter
    }

    pub fn is_control(self, letter: char) -> bool {
        self.code() == KeyCode::Char(letter) && self.event.modifiers == KeyModifiers::CONTROL
    }

    /// The up and down arrows move through a list even while its search is being typed.
    pub fn is_vertical_arrow(self) -> bool {
        matches!(self.code(), KeyCode::Up | KeyCode::Down)
    }

    pub fn is_yes(self) -> bool {
        self.code() == KeyCode::Char('y')
    }

    pub fn is_no(self) -> bool {
        self.code() == KeyCode::Char('n') || self.action == Some(Action::Quit)
    }

    /// Any key that opens a page also closes one.
    pub fn closes_page(self) -> bool {
        matches!(self.action, Some(Action::Quit | Action::ShowOutput | Action::Open | Action::Help | Action::Back))
    }

    pub fn movement(self) -> Option<Movement> {
        match self.action {
            Some(Action::Move(movement)) => Some(movement),
            _ => None,
        }
    }
}

/// The room inside an overlay that covers the whole body of the screen.
#[derive(Clone, Copy)]
pub struct Viewport {
    pub columns: usize,
    pub rows: usize,
}

/// What a key in an overlay comes to. All but `Stay` and `ActOnPage` close the overlay.
pub enum Reply {
    Stay,
    /// Take this action on what the page shows.
    ActOnPage(Action),
    Close,
    /// Take this action on the selected row.
    Act(Action),
    Submit(Effect),
    /// Run the commands that the overlay shows.
    Approve,
    /// Run the diagnosis that the overlay shows, with no other test.
    ApproveAlone,
    Rerun {
        tests: Vec<TestId>,
        plan: Plan,
    },
    Diagnose(TestId),
    LookFor(TestId, Cause),
    ChooseOptions(TestId),
    Blame {
        test: TestId,
        base: Option<String>,
    },
    Do(Chore),
    Sync {
        pull_only: bool,
    },
    Scan(Scope),
    /// Switch to the theme at this index.
    UseTheme(usize),
}
