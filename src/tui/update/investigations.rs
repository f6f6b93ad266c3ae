//! Diagnosing a test and verifying its fix, once or on every save.

use crate::app::Proposal;
use crate::model::TestId;
use crate::model::diagnosis::{Diagnosis, Investigation, Replay};
use crate::output::{Tone, diagnosis};
use crate::tui::action::Action;
use crate::tui::effect::{Effect, Execute, InvestigationKind};
use crate::tui::event::Fallible;
use crate::tui::overlay::Overlay;
use crate::tui::state::State;

impl State {
    /// Takes one of the actions that are about a test's cause, and ignores any other.
    pub(super) fn investigate(&mut self, action: Action, test: TestId) {
        match action {
            Action::ShowDiagnosis => self.overlay = Some(Overlay::Diagnosis { test, top: 0 }),
            Action::Diagnose if self.investigations.is_diagnosing(&test) => {
                self.overlay = Some(Overlay::Diagnosis { test, top: 0 });
            }
            Action::Diagnose => self.propose_investigation(InvestigationKind::Diagnosis, test),
            Action::Verify => self.propose_investigation(InvestigationKind::Verification, test),
            Action::VerifyOnSave => self.toggle_verify_on_save(test),
            _ => {}
        }
    }

    fn toggle_verify_on_save(&mut self, test: TestId) {
        let investigations = &mut self.investigations;
        if investigations.verified_on_save.contains(&test) {
            investigations.verified_on_save.retain(|other| *other != test);
            investigations.due.retain(|other| *other != test);
            self.say(Tone::Quiet, format!("{} is no longer verified on every save.", test.leaf()));
        } else {
            investigations.verified_on_save.push(test.clone());
            self.propose_investigation(InvestigationKind::Verification, test);
        }
    }

    /// The tests that a save has made due are verified one by one, whenever nothing else is about to start.
    pub(super) fn verify_next_due_test(&mut self) {
        let is_question = |overlay: &Overlay| matches!(overlay, Overlay::ConfirmCommands(_));
        let is_asking = self.overlay.iter().chain(&self.waiting_overlays).any(is_question);
        if is_asking || self.investigations.running.is_some() || !self.awaited_proposals.is_empty() {
            return;
        }
        if let Some(test) = self.investigations.due.pop() {
            self.propose_verification_after_save(test);
        }
    }

    pub(super) fn start_investigation(&mut self, kind: InvestigationKind, proposal: Proposal) {
        if self.investigations.running.is_some() {
            let message = "Another diagnosis or verification is under way. Press {cancel} to stop it.";
            return self.say(Tone::Warning, self.appearance.keys.fill_in(message));
        }
        let test = proposal.test().clone();
        let investigation = match kind {
            InvestigationKind::Diagnosis => {
                self.present(Overlay::Diagnosis { test: test.clone(), top: 0 });
                Investigation::Diagnosis(Box::new(Diagnosis { test, ..Diagnosis::default() }))
            }
            InvestigationKind::Verification => {
                Investigation::Verification(Box::new(Replay { test, ..Replay::default() }))
            }
        };
        self.investigations.running = Some(investigation);
        self.request(Effect::Execute(Execute::Investigation(kind, Box::new(proposal))));
    }

    pub(super) fn on_investigation_finished(&mut self, result: Fallible<Investigation>) {
        match &result {
            Ok(Investigation::Diagnosis(found)) => {
                let text = format!("{} {}: {}", found.test.leaf(), diagnosis::title(found), diagnosis::evidence(found));
                self.say(diagnosis::tone(found), text);
            }
            Ok(Investigation::Verification(replay) | Investigation::Provocation(replay)) => {
                let line = diagnosis::replay_line(replay);
                self.say(line.tone, format!("{} {}", replay.test.leaf(), line.text));
            }
            Err(problem) => self.present(Overlay::Problem(problem.clone())),
        }
        self.investigations.running = None;
        self.investigations.last = result.ok();
        self.reload_records();
    }
}
