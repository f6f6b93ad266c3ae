//! The campaigns, diagnoses and verifications that were started on this screen.

use crate::app::{BlameRequest, CampaignResult, Proposal};
use crate::campaign::Phase;
use crate::model::blame::Blame;
use crate::model::diagnosis::{Cause, Diagnosis, Investigation};
use crate::model::{Campaign, Millis, TestId};
use crate::tui::effect::StartedId;
use crate::tui::event::Fallible;
use std::collections::HashMap;

/// A campaign that was started on this screen.
pub struct StartedCampaign {
    pub id: StartedId,
    pub proposal: Proposal,
    /// The campaign as far as it has got.
    pub campaign: Campaign,
    pub stage: Stage,
}

pub enum Stage {
    Queued,
    Active(Phase),
    Done(Fallible<Box<CampaignResult>>),
}

impl StartedCampaign {
    pub fn is_queued(&self) -> bool {
        matches!(self.stage, Stage::Queued)
    }

    pub fn is_active(&self) -> bool {
        matches!(self.stage, Stage::Active(_))
    }

    pub fn is_done(&self) -> bool {
        matches!(self.stage, Stage::Done(_))
    }

    pub fn result(&self) -> Option<&CampaignResult> {
        match &self.stage {
            Stage::Done(Ok(result)) => Some(result),
            _ => None,
        }
    }
}

/// Diagnoses, verifications and blames. Only one runs at a time, because their experiments need the whole machine.
#[derive(Default)]
pub struct Investigations {
    pub running: Option<Investigation>,
    /// When the budget of the running diagnosis ends.
    pub deadline: Option<Millis>,
    /// The running diagnosis may run no other test.
    pub is_alone: bool,
    /// The last one to end. It is kept because it may not have been stored, or not be loaded yet.
    pub last: Option<Investigation>,
    /// The tests that are verified on every save.
    pub verified_on_save: Vec<TestId>,
    /// The tests that wait for their turn to be verified, after a save or because the user has asked.
    pub due: Vec<TestId>,
    /// How many other tests the user has let each test's diagnoses run.
    pub agreed_other_tests: HashMap<TestId, usize>,
    /// The tests whose experiments the user has let use the host's network.
    pub on_host_network: Vec<TestId>,
    /// What the user has asked of the blame that is about to start.
    pub blame_request: BlameRequest,
}

impl Investigations {
    pub fn running_for(&self, test: &TestId) -> Option<&Investigation> {
        self.running.as_ref().filter(|investigation| investigation.subject().0 == test)
    }

    pub fn is_diagnosing(&self, test: &TestId) -> bool {
        matches!(self.running_for(test), Some(Investigation::Diagnosis(_)))
    }

    /// Whether a diagnosis is running, and has got past its build.
    pub fn is_experimenting(&self) -> bool {
        matches!(&self.running, Some(Investigation::Diagnosis(so_far)) if !so_far.experiments.is_empty())
    }

    /// Whether a test's running diagnosis cannot look for a cause, because that takes other tests.
    pub fn forbids(&self, test: &TestId, cause: Cause) -> bool {
        self.is_diagnosing(test) && self.is_alone && matches!(cause, Cause::Polluted | Cause::NeedsSetup)
    }

    /// Whether a diagnosis lacked the host's network, and the user has yet to allow it.
    pub fn wants_network(&self, diagnosis: &Diagnosis) -> bool {
        diagnosis.lacks_network() && !self.on_host_network.contains(&diagnosis.test)
    }

    pub fn diagnosis_of(&self, test: &TestId) -> Option<&Diagnosis> {
        self.running.iter().chain(&self.last).find_map(|investigation| match investigation {
            Investigation::Diagnosis(diagnosis) if diagnosis.test == *test => Some(&**diagnosis),
            _ => None,
        })
    }

    /// The test's blame that is running, or else has just ended.
    pub fn blame_of(&self, test: &TestId) -> Option<&Blame> {
        self.running.iter().chain(&self.last).find_map(|investigation| match investigation {
            Investigation::Blame(blame) if blame.test == *test => Some(&**blame),
            _ => None,
        })
    }

    pub fn is_blaming(&self, test: &TestId) -> bool {
        matches!(self.running_for(test), Some(Investigation::Blame(_)))
    }

    /// What the running investigation of a test has to say so far, such as what its sandbox leaves exposed.
    pub fn live_notes(&self, test: &TestId) -> &[String] {
        match self.running_for(test) {
            Some(Investigation::Diagnosis(diagnosis)) => &diagnosis.notes,
            Some(Investigation::Verification(replay) | Investigation::Provocation(replay)) => &replay.notes,
            Some(Investigation::Blame(_)) | None => &[],
        }
    }
}

/// What the user has answered to "Run this command?" before it could be asked.
///
/// The command is worked out in the background, so a `y` typed straight after `r` arrives before the question.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EarlyAnswer {
    /// The user has asked for the test to run, and has typed nothing since.
    Possible,
    Yes,
    No,
    /// The user has gone on to something else, or did not ask at all. They must see the question.
    #[default]
    None,
}
