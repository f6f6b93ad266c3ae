//! From a key to the form for a change to the quarantine, and back to that form if the change is refused.

use crate::model::TestId;
use crate::model::quarantine::QuarantineChange;
use crate::output::Tone;
use crate::tui::effect::{Effect, Write};
use crate::tui::overlay::{Chore, Overlay, QuarantineForm, UpkeepMenu};
use crate::tui::state::{Loadable, State};

impl State {
    /// Opens the form for those of the marked tests, or the selected one, that the change can be made to.
    pub(super) fn change_quarantine(&mut self, change: QuarantineChange) {
        let mut tests = self.chosen_tests();
        tests.retain(|test| self.quarantine_row_of(test).is_some() != (change == QuarantineChange::Add));
        self.open_quarantine_form(change, tests);
    }

    fn open_quarantine_form(&mut self, change: QuarantineChange, tests: Vec<TestId>) {
        if tests.is_empty() {
            return self.say(Tone::Quiet, "There is no entry that this applies to.");
        }
        let entries = tests.iter().filter_map(|test| self.quarantine_row_of(test)).cloned().collect();
        self.overlay = Some(Overlay::Quarantine(Box::new(QuarantineForm::new(change, tests, entries))));
    }

    pub(super) fn open_upkeep_menu(&mut self) {
        // A file that cannot be read most likely has a conflict.
        let chore = if matches!(self.quarantine, Loadable::Failed(_)) { Chore::Merge } else { Chore::ReleaseReady };
        self.overlay = Some(Overlay::Upkeep(UpkeepMenu { chore }));
    }

    pub(super) fn do_chore(&mut self, chore: Chore) {
        match chore.change() {
            Some((change, group)) => self.open_quarantine_form(change, self.tests_in_group(&group)),
            None => self.request(Effect::Write(Write::QuarantineMerge)),
        }
    }

    /// Brings the form back with all that was typed into it.
    pub(super) fn on_quarantine_refused(&mut self, problem: String) {
        match self.sent_quarantine_form.take() {
            Some(mut form) => {
                form.problem = Some(problem);
                self.present(Overlay::Quarantine(form));
            }
            None => self.present(Overlay::Problem(problem)),
        }
    }
}
