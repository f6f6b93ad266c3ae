//! A blame from its key to its answer, and what can be done on its page.

use crate::app::{BlameRequest, Proposal};
use crate::campaign::Plan;
use crate::model::TestId;
use crate::model::blame::{Blame, BlameResult};
use crate::model::diagnosis::Investigation;
use crate::tui::action::Movement;
use crate::tui::effect::{Effect, Execute, Purpose, Read};
use crate::tui::field::Field;
use crate::tui::overlay::Overlay;
use crate::tui::state::{EarlyAnswer, State};
use crate::tui::view;

/// After `already_there`, the form offers a base that is so many commits further back.
const FURTHER_BACK: usize = 50;

impl State {
    /// Shows a blame that is running or has just ended. From its page, or without one, it asks for a base.
    pub(super) fn blame(&mut self, test: TestId) {
        let is_on_page = matches!(self.overlay, Some(Overlay::Blame { .. }));
        let last = self.investigations.blame_of(&test);
        if last.is_some() && (!is_on_page || self.investigations.running.is_some()) {
            return self.open(Overlay::Blame { test, top: 0 });
        }
        let mut base = Field::with_placeholder("where this branch began, or else some way back");
        if let Some(earlier) = last.filter(|last| last.result == BlameResult::AlreadyThere).and_then(Blame::base) {
            base.paste(&format!("{}~{FURTHER_BACK}", earlier.short_name()));
        }
        if !self.refuse_second_investigation() {
            self.open(Overlay::BlameForm { test, base });
        }
    }

    pub(super) fn propose_blame(&mut self, test: TestId, base: Option<String>) {
        self.investigations.blame_request = BlameRequest { base, ..BlameRequest::default() };
        self.awaited_proposals.push_back(EarlyAnswer::Possible);
        let host_network = self.investigations.on_host_network.contains(&test);
        let plan = Plan { host_network, ..Plan::for_experiments() };
        self.request(Effect::Read(Read::Proposals { purpose: Purpose::Blame, tests: vec![test], plan }));
    }

    pub(super) fn start_blame(&mut self, proposal: Proposal) {
        if self.refuse_second_investigation() {
            return;
        }
        let test = proposal.test().clone();
        let starting = Blame { test: test.clone(), activity: "starting".into(), ..Blame::default() };
        self.investigations.running = Some(Investigation::Blame(Box::new(starting)));
        self.present(Overlay::Blame { test, top: 0 });
        self.request(Effect::Execute(Execute::Blame(Box::new(proposal), self.investigations.blame_request.clone())));
    }

    pub(super) fn scroll_blame(&mut self, movement: Movement) {
        let Some(Overlay::Blame { test, top }) = &self.overlay else { return };
        let top = movement.scroll(*top, view::blame_line_count(self, test), view::viewport(self).rows);
        self.overlay = Some(Overlay::Blame { test: test.clone(), top });
    }
}
