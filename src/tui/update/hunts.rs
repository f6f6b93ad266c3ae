//! A hunt from its key to its last result, and what can be done on its page.

use crate::app::{HuntProposal, HuntRequest};
use crate::model::Millis;
use crate::model::hunt::{Hunt, Quarry};
use crate::output::{Tone, hunt};
use crate::tui::action::{Action, Movement};
use crate::tui::effect::{Effect, Execute, Execution, Read};
use crate::tui::event::{Checked, Fallible};
use crate::tui::overlay::Overlay;
use crate::tui::state::{Hunting, ONE_AT_A_TIME, State};

/// An item takes a few lines, so a page has about this many.
const ITEMS_PER_PAGE: usize = 4;

impl State {
    /// Shows a hunt that is running or has not been read. Otherwise it proposes a new one.
    pub(super) fn hunt(&mut self, quarry: Quarry) {
        let awaits_reading =
            self.hunting.as_ref().is_some_and(|last| last.awaits_reading && last.hunt.quarry == quarry);
        if self.is_hunting() || awaits_reading {
            return self.show_hunt();
        }
        self.say(Tone::Quiet, "Looking for the tests…");
        self.request(Effect::Read(Read::HuntProposal(Box::new(HuntRequest::new(quarry)))));
    }

    fn show_hunt(&mut self) {
        if let Some(hunting) = &mut self.hunting {
            hunting.awaits_reading = false;
            self.present(Overlay::Hunt { position: 0 });
        }
    }

    pub(super) fn on_hunt_proposed(&mut self, proposed: Fallible<Checked<Box<HuntProposal>>>) {
        self.message = None;
        match proposed {
            Ok(checked) if checked.proposal.tests.is_empty() => {
                let advice =
                    "The diff adds or changes no test that can be run. Press {hunt-suite} to hunt the whole suite.";
                self.say(Tone::Quiet, self.appearance.keys.fill_in(advice));
            }
            Ok(checked) if checked.is_approved => self.start_hunt(checked.proposal),
            Ok(checked) => self.present(Overlay::ConfirmHunt(checked.proposal)),
            Err(problem) => self.present(Overlay::Problem(problem)),
        }
    }

    pub(super) fn start_hunt(&mut self, proposal: Box<HuntProposal>) {
        if self.investigations.running.is_some() {
            return self.say(Tone::Warning, self.appearance.keys.fill_in(ONE_AT_A_TIME));
        }
        if !self.is_hunting() {
            self.hunting = Some(Hunting {
                hunt: Hunt {
                    quarry: proposal.request.quarry.clone(),
                    tests_left: proposal.tests.len(),
                    activity: "starting".into(),
                    ..Hunt::default()
                },
                deadline: Some(self.now + proposal.request.budget().as_millis() as Millis),
                awaits_reading: false,
            });
            self.request(Effect::Execute(Execute::Hunt(proposal)));
        }
        self.show_hunt();
    }

    pub(super) fn on_hunt_progressed(&mut self, so_far: Hunt) {
        if let Some(hunting) = &mut self.hunting {
            hunting.hunt = so_far;
        }
    }

    pub(super) fn on_hunt_finished(&mut self, result: Fallible<Box<Hunt>>) {
        let is_on_page = matches!(self.overlay, Some(Overlay::Hunt { .. }));
        match (result, self.hunting.take()) {
            (Ok(found), Some(_)) => {
                self.message = None;
                if !is_on_page {
                    let headline = hunt::headline(&found);
                    self.say(headline.tone, format!("{} {}", headline.text, self.way_to_hunt(&found.quarry)));
                }
                self.hunting = Some(Hunting { hunt: *found, deadline: None, awaits_reading: !is_on_page });
            }
            (Ok(_), None) => {}
            (Err(problem), _) => self.present(Overlay::Problem(problem)),
        }
        self.reload_records();
    }

    fn way_to_hunt(&self, quarry: &Quarry) -> String {
        self.appearance.keys.fill_in(match quarry {
            Quarry::Changes => "{hunt-changes} shows the hunt.",
            Quarry::Suite => "{hunt-suite} shows the hunt.",
            Quarry::Test(_) => "{diagnose} on the finding shows the hunt.",
        })
    }

    /// `position` is that of the selected item.
    pub(super) fn perform_on_hunt_page(&mut self, action: Action, position: usize) {
        match action {
            Action::Move(movement) => self.move_on_hunt_page(movement, position),
            Action::Open | Action::ShowDiagnosis => self.open_diagnosis_from_hunt(position),
            Action::Cancel if self.is_hunting() => self.cancel_execution(Execution::Hunt),
            Action::HuntChanges | Action::HuntSuite if !self.is_hunting() => self.perform(action),
            _ => {}
        }
    }

    fn move_on_hunt_page(&mut self, movement: Movement, position: usize) {
        let count = self.hunting.as_ref().map_or(0, |hunting| hunting.tests_of_items().len());
        self.overlay = Some(Overlay::Hunt { position: movement.apply(position, count, ITEMS_PER_PAGE) });
    }

    fn open_diagnosis_from_hunt(&mut self, position: usize) {
        let test =
            self.hunting.as_ref().and_then(|hunting| hunting.tests_of_items().into_iter().nth(position).flatten());
        let Some(test) = test.filter(|test| self.diagnosis_of(test).is_some()) else {
            return self.say(Tone::Quiet, "This line has no diagnosis.");
        };
        self.open(Overlay::Diagnosis { test, top: 0 });
        if let Some(hunting) = &mut self.hunting {
            hunting.awaits_reading = true;
            let quarry = hunting.hunt.quarry.clone();
            self.say(Tone::Quiet, format!("Once this page is closed, {}", self.way_to_hunt(&quarry)));
        }
    }
}
