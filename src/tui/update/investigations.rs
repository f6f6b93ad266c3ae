//! The actions on a test's cause, and verifying its fix, once or on every save.

use crate::app::{DiagnosisRequest, Proposal};
use crate::model::TestId;
use crate::model::diagnosis::{Investigation, Replay};
use crate::model::list::add_once;
use crate::output::{Tone, blame, diagnosis};
use crate::tui::action::Action;
use crate::tui::effect::{Effect, Execute};
use crate::tui::event::Fallible;
use crate::tui::overlay::Overlay;
use crate::tui::state::{EarlyAnswer, NOT_DURING_A_HUNT, ONE_AT_A_TIME, State};

impl State {
    /// Takes one of the actions that are about a test's cause, and ignores any other.
    pub(super) fn investigate(&mut self, action: Action, test: TestId) {
        match action {
            Action::ShowDiagnosis => self.open(Overlay::Diagnosis { test, top: 0 }),
            Action::Diagnose if self.investigations.is_diagnosing(&test) => {
                self.open(Overlay::Diagnosis { test, top: 0 });
            }
            Action::Diagnose => self.propose_diagnosis(test, DiagnosisRequest::default()),
            Action::RestartDiagnosis => {
                self.propose_diagnosis(test, DiagnosisRequest { restart: true, ..DiagnosisRequest::default() });
            }
            Action::ChooseExperiment => self.open_experiment_menu(test),
            Action::ToggleHostNetwork => self.toggle_host_network(test),
            Action::Verify => self.propose_verification(test, EarlyAnswer::Possible),
            Action::Blame => self.blame(test),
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
            self.propose_verification(test, EarlyAnswer::Possible);
        }
    }

    /// The tests that are due are verified one by one, whenever nothing else is about to start.
    pub(super) fn verify_next_due_test(&mut self) {
        let is_question =
            |overlay: &Overlay| matches!(overlay, Overlay::ConfirmCommands(_) | Overlay::ConfirmDiagnosis(_));
        let is_asking = self.overlay.iter().chain(&self.waiting_overlays).any(is_question);
        if is_asking || self.is_machine_taken() || !self.awaited_proposals.is_empty() {
            return;
        }
        if let Some(test) = self.investigations.due.pop() {
            self.propose_verification(test, EarlyAnswer::None);
        }
    }

    fn is_machine_taken(&self) -> bool {
        self.investigations.running.is_some() || self.is_hunting()
    }

    /// Says so, and gives true, if a diagnosis, a verification or a hunt is running already.
    pub(super) fn refuse_second_investigation(&mut self) -> bool {
        let is_running = self.is_machine_taken();
        if is_running {
            let obstacle = if self.is_hunting() { NOT_DURING_A_HUNT } else { ONE_AT_A_TIME };
            self.say(Tone::Warning, self.appearance.keys.fill_in(obstacle));
        }
        is_running
    }

    pub(super) fn start_verification(&mut self, proposal: Proposal) {
        if self.is_machine_taken() {
            let test = proposal.test();
            add_once(&mut self.investigations.due, test.clone());
            return self
                .say(Tone::Quiet, format!("{} will be verified once the work under way has ended.", test.leaf()));
        }
        let replay = Replay { test: proposal.test().clone(), ..Replay::default() };
        self.investigations.running = Some(Investigation::Verification(Box::new(replay)));
        self.request(Effect::Execute(Execute::Verification(Box::new(proposal))));
    }

    pub(super) fn on_investigation_finished(&mut self, result: Fallible<Investigation>) {
        match &result {
            Ok(Investigation::Diagnosis(found)) => {
                // The counts of a test that has not failed would read like a clean result.
                let summary =
                    if found.is_inconclusive() { diagnosis::sentence(found) } else { diagnosis::evidence(found) };
                let text = format!("{} {}: {summary}", found.test.leaf(), diagnosis::title(found));
                self.say(diagnosis::tone(found), text);
            }
            Ok(Investigation::Verification(replay) | Investigation::Provocation(replay)) => {
                let line = diagnosis::replay_line(replay);
                self.say(line.tone, format!("{} {}", replay.test.leaf(), line.text));
            }
            Ok(Investigation::Blame(_)) if matches!(self.overlay, Some(Overlay::Blame { .. })) => self.message = None,
            Ok(Investigation::Blame(found)) => {
                let headline = blame::headline(found);
                let way_there = self.appearance.keys.fill_in("{blame} on the test shows it.");
                self.say(headline.tone, format!("{}: {} {way_there}", found.test.leaf(), headline.text));
            }
            Err(problem) => {
                // The page of a blame that could not start would be empty.
                self.overlay.take_if(|overlay| matches!(overlay, Overlay::Blame { .. }));
                self.present(Overlay::Problem(problem.clone()));
            }
        }
        // A campaign's verdict in the status line would contradict this newer answer.
        self.last_finished_campaign = None;
        self.investigations.running = None;
        self.investigations.last = result.ok();
        self.reload_records();
    }
}
