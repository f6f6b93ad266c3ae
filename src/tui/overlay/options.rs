//! The form for a campaign's options.

use super::reply::{Keystroke, Reply};
use crate::campaign::Plan;
use crate::model::{Company, TestId};
use crate::tui::action::{next_of, previous_of};
use crate::tui::field::Field;
use crossterm::event::KeyCode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OptionRow {
    Runs,
    Jobs,
    Timeout,
    Commit,
    OtherTests,
    EarlyExit,
}

impl OptionRow {
    pub const ALL: &[Self] = &[Self::Runs, Self::Jobs, Self::Timeout, Self::Commit, Self::OtherTests, Self::EarlyExit];

    pub fn label(self) -> &'static str {
        match self {
            Self::Runs => "Runs",
            Self::Jobs => "Jobs",
            Self::Timeout => "Timeout",
            Self::Commit => "Commit",
            Self::OtherTests => "Other tests",
            Self::EarlyExit => "Early exit",
        }
    }
}

pub struct OptionsForm {
    pub tests: Vec<TestId>,
    runs: Field,
    jobs: Field,
    timeout: Field,
    commit: Field,
    pub other_tests: Company,
    pub exits_early: bool,
    pub focus: OptionRow,
    /// Why the form could not be sent. It is shown until the next key.
    pub problem: Option<String>,
}

/// A value that cannot be used, and the row that holds it.
struct Mistake {
    row: OptionRow,
    advice: String,
}

impl OptionsForm {
    pub fn new(tests: Vec<TestId>) -> Self {
        Self {
            tests,
            runs: Field::with_placeholder("until 299 passes, 30 without one, or 60 s"),
            jobs: Field::with_placeholder("one per core"),
            timeout: Field::with_placeholder("120 seconds"),
            commit: Field::with_placeholder("the working tree; or a commit, branch or tag"),
            other_tests: Company::Alone,
            exits_early: true,
            focus: OptionRow::Runs,
            problem: None,
        }
    }

    /// The text field of a row. The other rows offer choices.
    pub fn field(&self, row: OptionRow) -> Option<&Field> {
        match row {
            OptionRow::Runs => Some(&self.runs),
            OptionRow::Jobs => Some(&self.jobs),
            OptionRow::Timeout => Some(&self.timeout),
            OptionRow::Commit => Some(&self.commit),
            OptionRow::OtherTests | OptionRow::EarlyExit => None,
        }
    }

    fn focused_field(&mut self) -> Option<&mut Field> {
        match self.focus {
            OptionRow::Runs => Some(&mut self.runs),
            OptionRow::Jobs => Some(&mut self.jobs),
            OptionRow::Timeout => Some(&mut self.timeout),
            OptionRow::Commit => Some(&mut self.commit),
            OptionRow::OtherTests | OptionRow::EarlyExit => None,
        }
    }

    pub fn handle_key(&mut self, key: Keystroke) -> Reply {
        self.problem = None;
        match key.code() {
            KeyCode::Enter => return self.submit(),
            KeyCode::Down | KeyCode::Tab => self.focus = next_of(OptionRow::ALL, self.focus),
            KeyCode::Up | KeyCode::BackTab => self.focus = previous_of(OptionRow::ALL, self.focus),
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
        if !matches!(code, KeyCode::Left | KeyCode::Right | KeyCode::Char(' ')) {
            return;
        }
        if self.focus == OptionRow::EarlyExit {
            self.exits_early = !self.exits_early;
        } else if code == KeyCode::Left {
            self.other_tests = previous_of(Company::ALL, self.other_tests);
        } else {
            self.other_tests = next_of(Company::ALL, self.other_tests);
        }
    }

    fn submit(&mut self) -> Reply {
        match self.plan() {
            Ok(plan) => Reply::Rerun { tests: self.tests.clone(), plan },
            Err(mistake) => {
                self.focus = mistake.row;
                self.problem = Some(format!("{}: {}", mistake.row.label(), mistake.advice));
                Reply::Stay
            }
        }
    }

    fn plan(&self) -> Result<Plan, Mistake> {
        let parse_runs = |typed: &str| typed.parse().map_err(|_| "give a whole number".to_owned());
        let default = Plan::default();
        Ok(Plan {
            runs: self.parse(OptionRow::Runs, parse_runs)?,
            jobs: self.parse(OptionRow::Jobs, Plan::parse_jobs)?,
            timeout: self.parse(OptionRow::Timeout, Plan::parse_seconds)?.unwrap_or(default.timeout),
            // Whether git knows the revision is found out in the background.
            revision: self.parse(OptionRow::Commit, |typed| Ok(typed.to_owned()))?,
            company: self.other_tests,
            early_exit: self.exits_early,
            ..default
        })
    }

    /// The value in a row's field, or `None` if the field was left empty.
    fn parse<T>(&self, row: OptionRow, parse: impl Fn(&str) -> Result<T, String>) -> Result<Option<T>, Mistake> {
        match self.field(row) {
            Some(field) if !field.is_empty() => parse(field.text()).map(Some).map_err(|advice| Mistake { row, advice }),
            _ => Ok(None),
        }
    }
}
