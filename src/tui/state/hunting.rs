//! The hunt that was last started on this screen.

use super::{Row, State};
use crate::app::suspects_a_polluter;
use crate::model::hunt::Hunt;
use crate::model::{Millis, TestId};
use crate::output::hunt::{self, Section};

pub struct Hunting {
    /// As far as it has got.
    pub hunt: Hunt,
    /// When its budget ends, for as long as it runs.
    pub deadline: Option<Millis>,
    /// The user has not seen all of its page, so its key shows that and starts no other.
    pub awaits_reading: bool,
}

impl Hunting {
    /// The sections of its page. What it has left out is known only at its end.
    pub fn sections(&self) -> Vec<Section> {
        let caveats = if self.deadline.is_some() { Vec::new() } else { hunt::caveats(&self.hunt) };
        hunt::findings(&self.hunt).into_iter().chain(caveats).collect()
    }

    /// The test of each item on its page, if the item is about one.
    pub fn tests_of_items(&self) -> Vec<Option<TestId>> {
        self.sections().into_iter().flat_map(|section| section.items).map(|item| item.test).collect()
    }
}

impl State {
    /// The test of the selected finding, if only the failure of another test can prove that finding.
    pub fn suspected_polluter(&self) -> Option<&TestId> {
        match self.selected().filter(|_| self.test_of_page().is_none())? {
            Row::Finding(finding) if suspects_a_polluter(finding) => finding.test.as_ref(),
            _ => None,
        }
    }

    pub fn is_hunting(&self) -> bool {
        self.hunting.as_ref().is_some_and(|hunting| hunting.deadline.is_some())
    }
}
