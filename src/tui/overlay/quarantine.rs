//! The form for a change to the quarantine, and the menu of changes to many entries at once.

use super::reply::{Keystroke, Reply, Viewport};
use crate::app::{Group, QuarantineRow};
use crate::model::TestId;
use crate::model::quarantine::{Breadth, Choices, Decision, QuarantineChange};
use crate::tui::action::{next_of, previous_of};
use crate::tui::effect::{Effect, Write};
use crate::tui::field::Field;
use crossterm::event::KeyCode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FormRow {
    Reason,
    Covers,
    Text,
    Owner,
    Issue,
    Until,
    Force,
}

impl FormRow {
    pub fn label(self) -> &'static str {
        match self {
            Self::Reason => "Reason",
            Self::Covers => "Covers",
            Self::Text => "Text",
            Self::Owner => "Owner",
            Self::Issue => "Issue",
            Self::Until => "Until",
            Self::Force => "Force",
        }
    }
}

/// Which failures a new entry is to cover.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Stored,
    Matching,
    Any,
}

impl Coverage {
    pub const ALL: &[Self] = &[Self::Stored, Self::Matching, Self::Any];
}

pub struct QuarantineForm {
    pub change: QuarantineChange,
    pub tests: Vec<TestId>,
    /// The rows of those tests that are in the quarantine.
    pub entries: Vec<QuarantineRow>,
    pub focus: FormRow,
    pub coverage: Coverage,
    pub is_forced: bool,
    /// Why the form could not be sent. It is shown until the next key.
    pub problem: Option<String>,
    fields: [(FormRow, Field); 5],
    needs_reason: bool,
}

impl QuarantineForm {
    pub fn new(change: QuarantineChange, tests: Vec<TestId>, entries: Vec<QuarantineRow>) -> Self {
        let is_earned = |row: &QuarantineRow| row.readiness.ready || row.is_gone;
        let (needs_reason, reason) = match change {
            QuarantineChange::Release if entries.iter().all(is_earned) => (false, "optional: the evidence is logged"),
            QuarantineChange::HandOver => (false, "optional"),
            _ => (true, "why (required)"),
        };
        let owner = match change {
            QuarantineChange::Add => "from CODEOWNERS, or else you",
            QuarantineChange::HandOver => "a person or a team (required)",
            _ => "as it is",
        };
        let placeholders = [
            (FormRow::Reason, reason),
            (FormRow::Text, "a part of the failure's message"),
            (FormRow::Owner, owner),
            (FormRow::Issue, "where the work is tracked"),
            (FormRow::Until, "the usual time; or a date, or a span such as 6w"),
        ];
        Self {
            change,
            tests,
            entries,
            focus: if change == QuarantineChange::HandOver { FormRow::Owner } else { FormRow::Reason },
            coverage: Coverage::Stored,
            is_forced: false,
            problem: None,
            fields: placeholders.map(|(row, placeholder)| (row, Field::with_placeholder(placeholder))),
            needs_reason,
        }
    }

    pub fn rows(&self) -> &'static [FormRow] {
        use FormRow::{Covers, Force, Issue, Owner, Reason, Text, Until};
        match self.change {
            QuarantineChange::Add if self.coverage == Coverage::Matching => {
                &[Reason, Covers, Text, Owner, Issue, Until, Force]
            }
            QuarantineChange::Add => &[Reason, Covers, Owner, Issue, Until, Force],
            QuarantineChange::Renew => &[Reason, Owner, Issue, Until, Force],
            QuarantineChange::HandOver => &[Owner, Reason],
            QuarantineChange::Release => &[Reason],
        }
    }

    /// The text field of a row. The other rows offer choices.
    pub fn field(&self, row: FormRow) -> Option<&Field> {
        self.fields.iter().find(|(own, _)| *own == row).map(|(_, field)| field)
    }

    fn focused_field(&mut self) -> Option<&mut Field> {
        self.fields.iter_mut().find(|(row, _)| *row == self.focus).map(|(_, field)| field)
    }

    pub fn handle_key(&mut self, key: Keystroke) -> Reply {
        self.problem = None;
        match key.code() {
            KeyCode::Enter => return self.submit(),
            KeyCode::Down | KeyCode::Tab => self.focus = next_of(self.rows(), self.focus),
            KeyCode::Up | KeyCode::BackTab => self.focus = previous_of(self.rows(), self.focus),
            code => match self.focused_field() {
                Some(field) => field.handle_key(key.event),
                None => self.change_choice(code),
            },
        }
        Reply::Stay
    }

    pub fn paste(&mut self, text: &str) {
        if let Some(field) = self.focused_field() {
            field.paste(text);
        }
    }

    fn change_choice(&mut self, code: KeyCode) {
        match (self.focus, code) {
            (FormRow::Covers, KeyCode::Left) => self.coverage = previous_of(Coverage::ALL, self.coverage),
            (FormRow::Covers, KeyCode::Right | KeyCode::Char(' ')) => {
                self.coverage = next_of(Coverage::ALL, self.coverage);
            }
            (_, KeyCode::Left | KeyCode::Right | KeyCode::Char(' ')) => self.is_forced = !self.is_forced,
            _ => {}
        }
    }

    fn submit(&mut self) -> Reply {
        match self.decision() {
            Ok(decision) => Reply::Submit(Effect::Write(Write::Quarantine(Box::new(decision)))),
            Err((row, advice)) => {
                self.focus = row;
                self.problem = Some(format!("{}: {advice}", row.label()));
                Reply::Stay
            }
        }
    }

    /// The error names the row that is to be mended.
    fn decision(&self) -> Result<Decision, (FormRow, String)> {
        let typed = |row| self.field(row).map_or("", Field::text);
        let filled = |row| Some(typed(row).to_owned()).filter(|text| !text.is_empty());
        if self.needs_reason && filled(FormRow::Reason).is_none() {
            return Err((FormRow::Reason, "give one, for whoever reviews the quarantine".into()));
        }
        if self.change == QuarantineChange::HandOver && filled(FormRow::Owner).is_none() {
            return Err((FormRow::Owner, "name the new one".into()));
        }
        let breadth = match self.coverage {
            Coverage::Stored => None,
            Coverage::Matching => {
                Some(Breadth::parse_text(typed(FormRow::Text)).map_err(|advice| (FormRow::Text, advice))?)
            }
            Coverage::Any => Some(Breadth::AnyFailure),
        };
        let until = filled(FormRow::Until).map(|date| Choices::parse_until(&date)).transpose();
        let choices = Choices {
            breadth,
            force: self.is_forced,
            owner: filled(FormRow::Owner),
            issue: filled(FormRow::Issue),
            until: until.map_err(|advice| (FormRow::Until, advice))?,
        };
        Ok(Decision { change: self.change, tests: self.tests.clone(), reason: typed(FormRow::Reason).into(), choices })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chore {
    ReleaseReady,
    RenewExpiring,
    DropGone,
    Merge,
}

impl Chore {
    pub const ALL: [Self; 4] = [Self::ReleaseReady, Self::RenewExpiring, Self::DropGone, Self::Merge];

    /// What it does to which entries. A merge is of the file as a whole.
    pub fn change(self) -> Option<(QuarantineChange, Group)> {
        match self {
            Self::ReleaseReady => Some((QuarantineChange::Release, Group::Ready)),
            Self::RenewExpiring => Some((QuarantineChange::Renew, Group::Expiring)),
            Self::DropGone => Some((QuarantineChange::Release, Group::Gone)),
            Self::Merge => None,
        }
    }
}

pub struct UpkeepMenu {
    pub chore: Chore,
}

impl UpkeepMenu {
    pub fn handle_key(&mut self, key: Keystroke, viewport: Viewport) -> Reply {
        if key.is_enter() {
            return Reply::Do(self.chore);
        }
        if key.closes_page() {
            return Reply::Close;
        }
        if let Some(movement) = key.movement() {
            self.chore = Chore::ALL[movement.apply(self.chore as usize, Chore::ALL.len(), viewport.rows)];
        }
        Reply::Stay
    }
}
