//! A diagnosis from start to end: what the user agrees to beforehand, and how they steer it.

use crate::app::DiagnosisRequest;
use crate::model::diagnosis::{Cause, Diagnosis, Investigation};
use crate::model::{Millis, TestId};
use crate::output::Tone;
use crate::tui::effect::{Effect, Execute, Read, Steer, Write};
use crate::tui::event::{Checked, DiagnosisProposal, Fallible};
use crate::tui::overlay::{ExperimentMenu, Overlay};
use crate::tui::state::{EarlyAnswer, State};
use std::time::Duration;

const MORE_TIME: Duration = Duration::from_secs(60);

impl State {
    pub(super) fn propose_diagnosis(&mut self, test: TestId, request: DiagnosisRequest) {
        if self.refuse_second_investigation() {
            return;
        }
        let host_network = self.investigations.on_host_network.contains(&test);
        self.awaited_proposals.push_back(EarlyAnswer::Possible);
        self.request(Effect::Read(Read::DiagnosisProposal(test, DiagnosisRequest { host_network, ..request })));
    }

    /// Neither an approved command nor a `y` typed ahead agrees to other tests. The user must have seen their number.
    pub(super) fn on_diagnosis_proposed(&mut self, proposed: Fallible<Box<DiagnosisProposal>>) {
        let early_answer = self.awaited_proposals.pop_front().unwrap_or_default();
        let proposed = match proposed {
            Ok(proposed) => proposed,
            Err(problem) => return self.present(Overlay::Problem(problem)),
        };
        if early_answer == EarlyAnswer::No {
            return;
        }
        let agreed = self.investigations.agreed_other_tests.get(proposed.test()).copied().unwrap_or(0);
        let may_run_command = proposed.command.is_approved || early_answer == EarlyAnswer::Yes;
        if may_run_command && proposed.other_tests <= agreed {
            self.start_diagnosis(*proposed);
        } else {
            self.present(Overlay::ConfirmDiagnosis(proposed));
        }
    }

    /// Starts what the user has agreed to, and has that remembered.
    pub(super) fn start_diagnosis(&mut self, proposed: DiagnosisProposal) {
        if self.refuse_second_investigation() {
            return;
        }
        let test = proposed.test().clone();
        let DiagnosisProposal { command: Checked { proposal, is_approved }, request, other_tests } = proposed;
        if !is_approved {
            self.request(Effect::Write(Write::Approval(Box::new(proposal.clone()))));
        }
        let investigations = &mut self.investigations;
        if !request.is_alone {
            investigations.agreed_other_tests.insert(test.clone(), other_tests);
        }
        investigations.is_alone = request.is_alone;
        investigations.deadline = None;
        investigations.running =
            Some(Investigation::Diagnosis(Box::new(Diagnosis { test: test.clone(), ..Diagnosis::default() })));
        self.present(Overlay::Diagnosis { test, top: 0 });
        self.request(Effect::Execute(Execute::Diagnosis(Box::new(proposal), request)));
    }

    pub(super) fn on_time_left(&mut self, time_left: Duration) {
        self.investigations.deadline = Some(self.now.saturating_add(time_left.as_millis() as Millis));
    }

    pub(super) fn skip_experiment(&mut self) {
        self.steer(Steer::Skip, "Skipping this experiment.");
    }

    pub(super) fn give_more_time(&mut self) {
        self.steer(Steer::GiveMoreTime(MORE_TIME), "It has another minute.");
    }

    fn steer(&mut self, steer: Steer, message: &str) {
        self.say(Tone::Quiet, message);
        self.request(Effect::Execute(Execute::Steer(steer)));
    }

    pub(super) fn open_experiment_menu(&mut self, test: TestId) {
        let first_open = self.diagnosis_of(&test).and_then(|found| found.unfinished.first());
        let position = Cause::SOUGHT.iter().position(|cause| Some(cause) == first_open).unwrap_or(0);
        self.open(Overlay::Experiments(ExperimentMenu { test, position }));
    }

    /// The diagnosis may have ended while the menu was open.
    pub(super) fn look_for(&mut self, test: TestId, cause: Cause) {
        if !self.investigations.is_diagnosing(&test) {
            self.propose_diagnosis(test, DiagnosisRequest { only: vec![cause], ..DiagnosisRequest::default() });
        } else if self.investigations.forbids(&test, cause) {
            let message = "This diagnosis runs no other test. Press {cancel} to stop it, and then choose again.";
            self.say(Tone::Warning, self.appearance.keys.fill_in(message));
        } else {
            self.steer(Steer::Choose(cause), &format!("Looking for {cause} now."));
        }
    }

    pub(super) fn toggle_host_network(&mut self, test: TestId) {
        if self.investigations.on_host_network.contains(&test) {
            self.investigations.on_host_network.retain(|other| *other != test);
            self.say(Tone::Quiet, format!("Experiments on {} have a private network again.", test.leaf()));
        } else {
            self.open(Overlay::ConfirmNetwork(test));
        }
    }

    /// A diagnosis that lacked the network starts again at once.
    pub(super) fn share_host_network(&mut self, test: TestId) {
        self.investigations.on_host_network.push(test.clone());
        if self.diagnosis_of(&test).is_some_and(Diagnosis::lacks_network) {
            self.propose_diagnosis(test, DiagnosisRequest::default());
        } else {
            let advice = self.appearance.keys.fill_in("Press {diagnose} to diagnose it, or {verify} to verify it.");
            self.say(Tone::Quiet, format!("{} may use the host's network. {advice}", test.leaf()));
        }
    }
}
