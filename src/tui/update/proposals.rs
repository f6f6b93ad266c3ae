//! The way from a key to a running test: the background proposes a command, and the user approves it once.

use crate::app::Proposal;
use crate::campaign::Plan;
use crate::model::TestId;
use crate::tui::effect::{Effect, Purpose, Read, Write};
use crate::tui::event::{Checked, Fallible};
use crate::tui::overlay::{Confirmation, Keystroke, Overlay};
use crate::tui::state::{EarlyAnswer, State};
use crossterm::event::KeyCode;

impl State {
    pub(super) fn propose_campaigns(&mut self, tests: Vec<TestId>, plan: Plan) {
        self.awaited_proposals.push_back(EarlyAnswer::Possible);
        self.request(Effect::Read(Read::Proposals { purpose: Purpose::Campaign, tests, plan }));
    }

    /// If a save set this off and no key did, no key can be an early answer to it.
    pub(super) fn propose_verification(&mut self, test: TestId, early_answer: EarlyAnswer) {
        self.awaited_proposals.push_back(early_answer);
        let plan =
            Plan { host_network: self.investigations.on_host_network.contains(&test), ..Plan::for_experiments() };
        self.request(Effect::Read(Read::Proposals { purpose: Purpose::Verification, tests: vec![test], plan }));
    }

    /// Only the very next key after a request can answer its question before it is asked.
    pub(super) fn note_early_answer(&mut self, key: Keystroke) {
        let Some(answer @ EarlyAnswer::Possible) = self.awaited_proposals.back_mut() else { return };
        *answer = match key.code() {
            KeyCode::Char('y') => EarlyAnswer::Yes,
            KeyCode::Esc => EarlyAnswer::No,
            _ => EarlyAnswer::None,
        };
    }

    pub(super) fn on_proposed(&mut self, purpose: Purpose, proposals: Fallible<Vec<Checked<Proposal>>>) {
        let early_answer = self.awaited_proposals.pop_front().unwrap_or_default();
        let proposals = match proposals {
            Ok(proposals) => proposals,
            Err(problem) => return self.present(Overlay::Problem(problem)),
        };
        let is_approved = proposals.iter().all(|checked| checked.is_approved);
        let confirmation = Confirmation { purpose, proposals };
        if is_approved || early_answer == EarlyAnswer::Yes {
            self.start(confirmation);
        } else if early_answer != EarlyAnswer::No {
            self.present(Overlay::ConfirmCommands(confirmation));
        }
    }

    /// Starts what the user has agreed to, and has any new approval remembered.
    pub(super) fn start(&mut self, confirmation: Confirmation) {
        if confirmation.purpose == Purpose::Campaign {
            self.list_mut().marked.clear();
        }
        for Checked { proposal, is_approved } in confirmation.proposals {
            if !is_approved {
                self.request(Effect::Write(Write::Approval(Box::new(proposal.clone()))));
            }
            match confirmation.purpose {
                Purpose::Campaign => self.enqueue_campaign(proposal),
                Purpose::Verification => self.start_verification(proposal),
                Purpose::Blame => self.start_blame(proposal),
            }
        }
    }
}
