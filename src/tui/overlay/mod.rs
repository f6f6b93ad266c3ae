//! What can lie over the tabs: menus, forms, questions and pages. Each takes keys and answers with a [`Reply`].

mod help;
mod import_form;
mod menus;
mod options;
mod pager;
mod picker;
mod quarantine;
mod questions;
mod reply;

pub use help::Help;
pub use import_form::ImportForm;
pub use menus::{ExperimentMenu, ScopeChoice, ScopeMenu, ThemeMenu};
pub use options::{OptionRow, OptionsForm};
pub use pager::{Page, Pager, coloured_lines};
pub use picker::Picker;
pub use quarantine::{Chore, Coverage, FormRow, QuarantineForm, UpkeepMenu};
pub use questions::{BaselinePreview, Confirmation, SuppressForm};
pub use reply::{Keystroke, Reply, Viewport};

use super::action::Action;
use super::effect::{Effect, TerminalRequest};
use super::event::DiagnosisProposal;
use super::field::Field;
use crate::app::{HuntProposal, RunProposal};
use crate::model::TestId;
use crossterm::event::KeyCode;

pub enum Overlay {
    Help(Help),
    Pager(Pager),
    Diagnosis { test: TestId, top: usize },
    Hunt { position: usize },
    BlameForm { test: TestId, base: Field },
    Blame { test: TestId, top: usize },
    Experiments(ExperimentMenu),
    Problem(String),
    Themes(ThemeMenu),
    Scope(ScopeMenu),
    Picker(Picker),
    Options(Box<OptionsForm>),
    Import(Box<ImportForm>),
    Suppress(Box<SuppressForm>),
    Quarantine(Box<QuarantineForm>),
    Upkeep(UpkeepMenu),
    Baseline(BaselinePreview),
    ConfirmCommands(Confirmation),
    ConfirmDiagnosis(Box<DiagnosisProposal>),
    ConfirmNetwork(TestId),
    ConfirmRun(Box<RunProposal>),
    ConfirmHunt(Box<HuntProposal>),
    ConfirmSync,
    ConfirmQuit,
}

impl Overlay {
    pub fn page(title: &str, text: &str) -> Self {
        Self::Pager(Pager::new(Page::new(title, text), None))
    }

    pub fn handle_key(&mut self, key: Keystroke, viewport: Viewport) -> Reply {
        match self {
            // The pager comes first, because Esc clears its search before it closes it.
            Self::Pager(pager) => pager.handle_key(key, viewport),
            _ if key.code() == KeyCode::Esc => Reply::Close,
            Self::Help(help) => help.handle_key(key, viewport),
            Self::Diagnosis { .. } => diagnosis_reply(key),
            Self::Hunt { .. } => page_reply(key, Action::works_on_hunt_page),
            Self::BlameForm { test, base } => blame_form_reply(test, base, key),
            Self::Blame { .. } => page_reply(key, Action::works_on_blame_page),
            Self::Experiments(menu) => menu.handle_key(key, viewport),
            Self::Problem(_) if key.closes_page() => Reply::Close,
            Self::Problem(_) => Reply::Stay,
            Self::Themes(menu) => menu.handle_key(key, viewport),
            Self::Scope(menu) => menu.handle_key(key),
            Self::Picker(picker) => picker.handle_key(key, viewport),
            Self::Options(form) => form.handle_key(key),
            Self::Import(form) => form.handle_key(key),
            Self::Suppress(form) => form.handle_key(key),
            Self::Quarantine(form) => form.handle_key(key),
            Self::Upkeep(menu) => menu.handle_key(key, viewport),
            Self::ConfirmSync if key.is_yes() => Reply::Sync { pull_only: false },
            Self::ConfirmSync if key.code() == KeyCode::Char('p') => Reply::Sync { pull_only: true },
            Self::Baseline(preview) => preview.handle_key(key, viewport),
            Self::ConfirmDiagnosis(proposed) if proposed.other_tests > 0 && key.code() == KeyCode::Char('t') => {
                Reply::ApproveAlone
            }
            Self::ConfirmCommands(_)
            | Self::ConfirmDiagnosis(_)
            | Self::ConfirmNetwork(_)
            | Self::ConfirmRun(_)
            | Self::ConfirmHunt(_) => answer(key),
            Self::ConfirmQuit if key.is_yes() || key.action == Some(Action::Quit) => {
                Reply::Submit(Effect::Terminal(TerminalRequest::Quit))
            }
            Self::ConfirmSync | Self::ConfirmQuit => answer(key),
        }
    }

    pub fn paste(&mut self, text: &str) {
        match self {
            Self::Help(help) => help.paste(text),
            Self::Pager(pager) => pager.paste(text),
            Self::Scope(menu) => menu.paste(text),
            Self::Picker(picker) => picker.paste(text),
            Self::Options(form) => form.paste(text),
            Self::Import(form) => form.focused_field().paste(text),
            Self::BlameForm { base, .. } => base.paste(text),
            Self::Suppress(form) => form.reason.paste(text),
            Self::Quarantine(form) => form.paste(text),
            _ => {}
        }
    }

    /// Whether the user is only reading it, so that nothing is lost or misdirected if another takes its place.
    pub fn can_be_replaced(&self) -> bool {
        match self {
            Self::Help(help) => !help.is_typing,
            Self::Pager(pager) => !pager.is_typing,
            Self::Diagnosis { .. } | Self::Hunt { .. } | Self::Blame { .. } | Self::Problem(_) => true,
            _ => false,
        }
    }
}

fn answer(key: Keystroke) -> Reply {
    if key.is_yes() {
        Reply::Approve
    } else if key.is_no() {
        Reply::Close
    } else {
        Reply::Stay
    }
}

fn diagnosis_reply(key: Keystroke) -> Reply {
    match key.action {
        Some(action) if action == Action::Help || action.works_on_diagnosis_page() => Reply::ActOnPage(action),
        _ if key.closes_page() => Reply::Close,
        _ => Reply::Stay,
    }
}

fn blame_form_reply(test: &TestId, base: &mut Field, key: Keystroke) -> Reply {
    if key.is_enter() {
        return Reply::Blame { test: test.clone(), base: (!base.is_empty()).then(|| base.text().into()) };
    }
    base.handle_key(key.event);
    Reply::Stay
}

fn page_reply(key: Keystroke, works_on_page: fn(Action) -> bool) -> Reply {
    match key.action {
        Some(action) if works_on_page(action) => Reply::ActOnPage(action),
        Some(Action::Help) => Reply::Act(Action::Help),
        _ if key.closes_page() => Reply::Close,
        _ => Reply::Stay,
    }
}
