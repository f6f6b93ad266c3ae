//! What can lie over the tabs, and how each takes keys.

use super::action::{Action, BINDINGS, Binding};
use super::event::{Effect, Outcome};
use super::field::Field;
use super::form::Form;
use super::inquire::Question;
use super::pager::Pager;
use crate::app::{Proposal, QuarantineRow, RunProposal};
use crate::campaign::Plan;
use crate::git::Scope;
use crate::model::quarantine::QuarantineChange;
use crate::model::{Finding, TestId};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};

pub enum Overlay {
    Help(Help),
    Output(Box<Pager>),
    Themes {
        at: usize,
        count: usize,
    },
    Problem(String),
    Import(Field),
    /// The campaigns to start, and which of them has a command not yet approved.
    Confirm(Vec<(Proposal, bool)>, Option<Question>),
    Diagnosis {
        test: TestId,
        top: usize,
    },
    Quit,
    Scope {
        at: usize,
        base: Field,
    },
    Picker(Picker),
    Form(Box<Form>),
    /// A preview of what goes into the baseline.
    Baseline {
        findings: Vec<Finding>,
        top: usize,
    },
    Suppress(Box<Finding>, Field),
    ConfirmRun(Box<RunProposal>),
    /// An earned release needs no reason.
    QuarantineChange {
        deed: QuarantineChange,
        test: TestId,
        standing: Option<Box<QuarantineRow>>,
        is_earned: bool,
        reason: Field,
    },
}

/// What a key in an overlay comes to.
pub enum Reply {
    Stay,
    Close,
    Start(Vec<(Proposal, bool)>, Option<Question>),
    /// Stay, and take this action on what is shown.
    Act(Action),
    /// Close, and take this action.
    Run(Action),
    Theme(usize),
    StartRun(Box<RunProposal>),
    Scan(Scope),
    Do(Effect),

    /// Open the form for these tests.
    Options(Vec<TestId>),
}

pub const SCOPES: [(&str, &str); 4] = [
    ("uncommitted", "all uncommitted work, untracked files included"),
    ("staged", "what the next commit would hold"),
    ("all files", "every line of every test file"),
    ("since", ""),
];

#[derive(Default)]
pub struct Picker {
    pub query: Field,
    pub tests: Option<Outcome<Vec<TestId>>>,
    /// Best first.
    pub matches: Vec<TestId>,
    pub at: usize,
}

impl Picker {
    pub fn search(&mut self) {
        let tests = self.tests.iter().flatten().flatten().map(TestId::as_str);
        let pattern = Pattern::parse(self.query.text(), CaseMatching::Smart, Normalization::Smart);
        let found = pattern.match_list(tests, &mut Matcher::new(Config::DEFAULT.match_paths()));
        (self.matches, self.at) = (found.into_iter().map(|(test, _)| test.to_owned().into()).collect(), 0);
    }

    fn key(&mut self, key: KeyEvent, action: Option<Action>, page: usize) -> Reply {
        let chosen = self.matches.get(self.at).cloned();
        match (key.code, chosen) {
            (KeyCode::Enter, Some(test)) => return Reply::Do(Effect::Propose(vec![test], Plan::default())),
            (KeyCode::Char('d'), Some(test)) if key.modifiers == KeyModifiers::CONTROL => {
                return Reply::Do(Effect::Ask(Question::Diagnose, test));
            }
            (KeyCode::Tab, Some(test)) => return Reply::Options(vec![test]),
            (KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown, _) => {
                scroll(&mut self.at, action, self.matches.len(), page)
            }
            _ => {
                self.query.key(key);
                self.search();
            }
        }
        Reply::Stay
    }
}

fn scroll(at: &mut usize, action: Option<Action>, count: usize, page: usize) {
    *at = action.and_then(|action| action.moved(*at, count, page)).unwrap_or(*at);
}

#[derive(Default)]
pub struct Help {
    pub query: Field,
    pub is_typing: bool,
    pub at: usize,
}

impl Help {
    pub fn entries(&self) -> Vec<&'static Binding> {
        let query = self.query.text().to_lowercase();
        BINDINGS
            .iter()
            .filter(|it| {
                query.split_whitespace().all(|word| it.name.contains(word) || it.help.to_lowercase().contains(word))
            })
            .collect()
    }

    fn key(&mut self, key: KeyEvent, action: Option<Action>, page: usize) -> Reply {
        let entries = self.entries();
        match (key.code, action) {
            (KeyCode::Enter, _) => return entries.get(self.at).map_or(Reply::Stay, |it| Reply::Run(it.action)),
            (code, _) if self.is_typing && !matches!(code, KeyCode::Up | KeyCode::Down) => {
                self.query.key(key);
                self.at = 0;
            }
            (_, Some(Action::Filter)) => self.is_typing = true,
            (_, Some(Action::Quit | Action::Help)) => return Reply::Close,
            _ => scroll(&mut self.at, action, entries.len(), page),
        }
        Reply::Stay
    }
}

impl Overlay {
    pub fn page(title: &str, text: &str) -> Self {
        Self::Output(Box::new(Pager::new(title, text)))
    }

    /// `room` is the columns and rows inside a full-size overlay.
    pub fn key(&mut self, key: KeyEvent, action: Option<Action>, room: (usize, usize)) -> Reply {
        let page = room.1;
        let leaves = matches!(action, Some(Action::Quit | Action::Output | Action::Open | Action::Help | Action::Back));
        let (yes, no) = (key.code == KeyCode::Char('y'), key.code == KeyCode::Char('n'));
        if let Self::Output(pager) = self
            && pager.key(key, action, room)
        {
            return Reply::Stay;
        }
        match self {
            _ if key.code == KeyCode::Esc => return Reply::Close,
            Self::Help(help) => return help.key(key, action, page),
            Self::Themes { at, .. } if key.code == KeyCode::Enter => return Reply::Theme(*at),
            Self::Output(_) | Self::Themes { .. } | Self::Diagnosis { .. } | Self::Problem(_) if leaves => {
                return Reply::Close;
            }
            Self::Themes { at, count } => scroll(at, action, *count, page),
            Self::Output(_) => {
                return action
                    .filter(|it| matches!(it, Action::Copy | Action::Save | Action::Edit))
                    .map_or(Reply::Stay, Reply::Act);
            }
            Self::Diagnosis { top, .. } => match action {
                Some(
                    action @ (Action::Copy
                    | Action::Save
                    | Action::Cancel
                    | Action::Diagnose
                    | Action::Verify
                    | Action::Edit
                    | Action::Arm),
                ) => return Reply::Act(action),
                _ => scroll(top, action, 60, page),
            },
            Self::Confirm(proposals, question) if yes => return Reply::Start(std::mem::take(proposals), *question),
            Self::Quit if yes || action == Some(Action::Quit) => return Reply::Do(Effect::Quit),
            Self::ConfirmRun(proposal) if yes => return Reply::StartRun(std::mem::take(proposal)),
            Self::QuarantineChange { deed, test, is_earned, reason, .. }
                if key.code == KeyCode::Enter && (*is_earned || !reason.text().is_empty()) =>
            {
                return Reply::Do(Effect::Decide(*deed, test.clone(), reason.text().into()));
            }
            Self::QuarantineChange { reason, .. } => reason.key(key),
            Self::Confirm(..) | Self::ConfirmRun(_) | Self::Quit if no || action == Some(Action::Quit) => {
                return Reply::Close;
            }
            Self::Confirm(..) | Self::ConfirmRun(_) | Self::Quit | Self::Problem(_) => {}
            Self::Scope { at, base } => match (key.code, *at) {
                (KeyCode::Enter, 0) => return Reply::Scan(Scope::Uncommitted),
                (KeyCode::Enter, 1) => return Reply::Scan(Scope::Staged),
                (KeyCode::Enter, 2) => return Reply::Scan(Scope::All),
                (KeyCode::Enter, _) if !base.text().is_empty() => return Reply::Scan(Scope::Base(base.text().into())),
                (KeyCode::Up, _) | (_, ..3) => scroll(at, action, SCOPES.len(), page),
                _ => base.key(key),
            },
            Self::Baseline { findings, .. } if yes => return Reply::Do(Effect::Accept(std::mem::take(findings))),
            Self::Baseline { .. } if no || action == Some(Action::Quit) => return Reply::Close,
            Self::Baseline { findings, top } => scroll(top, action, (findings.len() + 1).saturating_sub(page), page),
            Self::Suppress(finding, reason) if key.code == KeyCode::Enter && !reason.text().is_empty() => {
                return Reply::Do(Effect::Suppress(finding.clone(), reason.text().into()));
            }
            Self::Suppress(_, reason) => reason.key(key),
            Self::Import(path) if key.code == KeyCode::Enter && !path.text().is_empty() => {
                return Reply::Do(Effect::Import(path.text().into()));
            }
            Self::Import(path) => path.key(key),
            Self::Picker(picker) => return picker.key(key, action, page),
            Self::Form(form) => {
                return form.key(key).map_or(Reply::Stay, |plan| Reply::Do(Effect::Propose(form.tests.clone(), plan)));
            }
        }
        Reply::Stay
    }

    pub fn paste(&mut self, text: &str) {
        match self {
            Self::Scope { base: field, .. }
            | Self::Suppress(_, field)
            | Self::Import(field)
            | Self::QuarantineChange { reason: field, .. } => field.paste(text),
            Self::Picker(picker) => {
                picker.query.paste(text);
                picker.search();
            }
            _ => {}
        }
    }
}
