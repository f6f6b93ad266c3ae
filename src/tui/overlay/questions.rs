//! The dialogs that come before a file is changed or a command is run.

use super::reply::{Keystroke, Reply, Viewport};
use crate::app::Proposal;
use crate::model::Finding;
use crate::tui::effect::{Effect, Purpose, Write};
use crate::tui::event::Checked;
use crate::tui::field::Field;

/// Tests that are about to run, at least one of them with a command that the user has not approved.
pub struct Confirmation {
    pub purpose: Purpose,
    pub proposals: Vec<Checked<Proposal>>,
}

/// The findings that are about to go into the baseline.
pub struct BaselinePreview {
    pub findings: Vec<Finding>,
    pub top: usize,
}

impl BaselinePreview {
    pub fn handle_key(&mut self, key: Keystroke, viewport: Viewport) -> Reply {
        if key.is_yes() {
            return Reply::Submit(Effect::Write(Write::Baseline(std::mem::take(&mut self.findings))));
        }
        if key.is_no() {
            return Reply::Close;
        }
        if let Some(movement) = key.movement() {
            self.top = movement.scroll(self.top, self.findings.len(), viewport.rows);
        }
        Reply::Stay
    }
}

/// Asks why a finding is to be suppressed.
pub struct SuppressForm {
    pub finding: Finding,
    pub reason: Field,
}

impl SuppressForm {
    pub fn new(finding: Finding) -> Self {
        Self { finding, reason: Field::with_placeholder("why this one is fine (required)") }
    }

    pub fn handle_key(&mut self, key: Keystroke) -> Reply {
        if key.is_enter() && !self.reason.is_empty() {
            let finding = Box::new(self.finding.clone());
            return Reply::Submit(Effect::Write(Write::Suppression { finding, reason: self.reason.text().into() }));
        }
        self.reason.handle_key(key.event);
        Reply::Stay
    }
}
