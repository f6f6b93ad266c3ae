//! Diagnosing and verifying from the workbench. One goes on at a time, since experiments need the machine.

use super::action::Action;
use super::event::{Effect, Outcome};
use super::overlay::Overlay;
use super::state::{Row, State};
use crate::app::Proposal;
use crate::model::TestId;
use crate::model::diagnosis::{Diagnosis, Investigation, Replay};
use crate::output::{Tone, diagnosis};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    Diagnose,
    Verify,
}

impl State {
    /// The one under way, else the one that has just ended, else the stored one.
    pub fn diagnosis_of(&self, test: &TestId) -> Option<&Diagnosis> {
        let own = self.inquiry.iter().chain(&self.last_inquiry).find_map(|it| match it {
            Investigation::Diagnosis(it) if it.test == *test => Some(&**it),
            _ => None,
        });
        own.or_else(|| self.history_of(test)?.investigations.diagnosis.as_ref())
    }

    pub fn is_inquiring_into(&self, test: &TestId) -> bool {
        self.inquiry.as_ref().is_some_and(|it| it.subject().0 == test)
    }

    /// `None` for an action that is not about causes.
    pub(super) fn inquire(&mut self, action: Action) -> Option<Vec<Effect>> {
        let is_meant = || {
            self.overlay.is_some()
                || self.cancellable().is_none()
                || self.selected().and_then(Row::test).is_some_and(|test| self.is_inquiring_into(test))
        };
        if action == Action::Cancel && self.inquiry.is_some() && is_meant() {
            return Some(vec![Effect::CancelInquiry]);
        }
        let test = match &self.overlay {
            Some(Overlay::Diagnosis { test, .. }) => test,
            _ => self.selected().and_then(Row::test)?,
        };
        let test = test.clone();
        Some(match action {
            Action::Diagnose | Action::Cause if action == Action::Cause || self.is_inquiring_into(&test) => {
                self.overlay = Some(Overlay::Diagnosis { test, top: 0 });
                Vec::new()
            }
            Action::Diagnose => vec![Effect::Ask(Question::Diagnose, test)],
            Action::Verify => vec![Effect::Ask(Question::Verify, test)],
            Action::Arm if self.armed.contains(&test) => {
                self.armed.retain(|it| *it != test);
                self.say(Tone::Quiet, format!("{} is no longer verified on every save.", test.leaf()));
                Vec::new()
            }
            Action::Arm => {
                self.armed.push(test.clone());
                vec![Effect::Ask(Question::Verify, test)]
            }
            _ => return None,
        })
    }

    /// Unless its command has yet to be approved.
    pub(super) fn start_inquiry(&mut self, question: Question, proposal: Box<Proposal>) -> Vec<Effect> {
        let test = proposal.test().clone();
        if self.inquiry.is_some() {
            self.say(Tone::Warning, "Another diagnosis or verification is under way. Press c to stop it.");
            return Vec::new();
        }
        self.inquiry = Some(match question {
            Question::Diagnose => {
                self.overlay = Some(Overlay::Diagnosis { test: test.clone(), top: 0 });
                Investigation::Diagnosis(Box::new(Diagnosis { test, ..Diagnosis::default() }))
            }
            Question::Verify => Investigation::Verification(Box::new(Replay { test, ..Replay::default() })),
        });
        vec![Effect::Inquire(question, proposal)]
    }

    pub(super) fn end_inquiry(&mut self, inquiry: Outcome<Investigation>) -> Vec<Effect> {
        self.inquiry = None;
        match &inquiry {
            Ok(Investigation::Diagnosis(it)) => self.say(
                diagnosis::tone(it),
                format!("{} {}: {}", it.test.leaf(), diagnosis::title(it), diagnosis::evidence(it)),
            ),
            Ok(Investigation::Verification(it) | Investigation::Provocation(it)) => {
                let line = diagnosis::replay_line(it);
                self.say(line.tone, format!("{} {}", it.test.leaf(), line.text));
            }
            Err(problem) => self.overlay = Some(Overlay::Problem(problem.clone())),
        }
        self.last_inquiry = inquiry.ok();
        vec![Effect::Recall]
    }

    /// A save puts the armed tests in line, and each is verified once the machine is free.
    pub(super) fn verify_armed(&mut self) -> Option<Effect> {
        self.due.retain(|test| self.armed.contains(test));
        let is_free = self.inquiry.is_none() && !self.is_asking && !matches!(self.overlay, Some(Overlay::Confirm(..)));
        let test = is_free.then(|| self.due.pop())??;
        self.is_asking = true;
        Some(Effect::Ask(Question::Verify, test))
    }
}
