//! Why an action cannot be taken now. The footer, the help and the keys all ask here, so they agree.

use super::State;
use super::rows::Row;
use crate::model::TestId;
use crate::tui::action::{Action, Tab};

/// Why not, and what to do instead. An action's name in braces stands for the user's key for it.
type Obstacle = &'static str;

const NO_TEST: Obstacle = "Select a test first, or press {pick} to pick one.";
const NOTHING_SELECTED: Obstacle = "Nothing is selected. Press {pick} to pick any test.";
const ONLY_IN_FINDINGS: Obstacle = "That key belongs to Findings. Press {findings-tab}.";
const ONLY_IN_HISTORY: Obstacle = "That key belongs to History. Press {history-tab}.";
pub const ONE_AT_A_TIME: Obstacle = "A diagnosis, a verification or a blame is under way. Press {cancel} to stop it.";
pub const NOT_DURING_A_HUNT: Obstacle = "A hunt is under way, and needs the whole machine. Press {cancel} to stop it.";

fn require(condition: bool, otherwise: Obstacle) -> Result<(), Obstacle> {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl State {
    pub fn is_available(&self, action: Action) -> bool {
        self.check(action).is_ok()
    }

    /// A sentence or two on why an action cannot be taken, or `None` if it can.
    pub fn why_unavailable(&self, action: Action) -> Option<String> {
        self.check(action).err().map(|obstacle| self.appearance.keys.fill_in(obstacle))
    }

    fn check(&self, action: Action) -> Result<(), Obstacle> {
        match action {
            Action::Rerun | Action::RerunWithOptions => self.check_rerun(),
            Action::Cancel => {
                let is_other_work =
                    self.run_progress.is_some() || self.investigations.running.is_some() || self.is_hunting();
                require(is_other_work || self.campaign_to_cancel().is_some(), "No campaign is running for this row.")
            }
            Action::HuntChanges | Action::HuntSuite => require(self.investigations.running.is_none(), ONE_AT_A_TIME),
            Action::Diagnose | Action::Blame | Action::Copy => require(self.test_to_investigate().is_some(), NO_TEST),
            Action::ShowDiagnosis => require(
                self.diagnosis_of(self.test_to_investigate().ok_or(NO_TEST)?).is_some(),
                "This test has no diagnosis. Press {diagnose} to make one.",
            ),
            Action::SkipExperiment | Action::GiveMoreTime => {
                require(self.investigations.is_experimenting(), "No diagnosis is running an experiment.")
            }
            Action::ChooseExperiment => {
                let is_diagnosing = self.investigations.is_diagnosing(self.test_to_investigate().ok_or(NO_TEST)?);
                require(is_diagnosing || self.investigations.running.is_none(), ONE_AT_A_TIME)
            }
            Action::RestartDiagnosis | Action::ToggleHostNetwork => {
                require(self.test_to_investigate().is_some(), NO_TEST)?;
                require(self.investigations.running.is_none(), ONE_AT_A_TIME)
            }
            Action::Verify | Action::VerifyOnSave => require(
                self.has_known_failure(self.test_to_investigate().ok_or(NO_TEST)?),
                "No way to make this test fail is known. Press {diagnose} to find one.",
            ),
            Action::ShowOutput => {
                require(self.attempt_to_show().is_some(), "There is no failure to show for this row.")
            }
            Action::Compare => require(
                self.passing_output().is_some() && self.attempt_to_show().is_some(),
                "That takes a failure and a pass from a campaign. Press {rerun} to rerun the test.",
            ),
            Action::Open if self.is_run_selected() => Ok(()),
            Action::ShowStory => require(
                self.history_of(self.selected_test().ok_or(NO_TEST)?).is_some(),
                "Nothing is known of this test yet. Press {rerun} to rerun it.",
            ),
            Action::Open | Action::Sort | Action::Group => {
                require(self.tab == Tab::History, ONLY_IN_HISTORY)?;
                require(self.selected().is_some(), "There is no history to show.")
            }
            Action::Edit => require(
                self.paused_line().is_some() || self.selected_line().is_some(),
                "This row has no place in the source.",
            ),
            Action::Save => require(self.test_of_page().is_some(), "Open a diagnosis, an output or a report first."),
            Action::ChooseScope | Action::Suppress | Action::AcceptIntoBaseline | Action::ToggleHidden => {
                self.check_findings_action(action)
            }
            Action::Quarantine => {
                require(self.selected_test().is_some(), "Select a test to quarantine, in History or Findings.")
            }
            Action::Sync => require(!self.is_syncing, "A sync is under way."),
            Action::Renew | Action::HandOver => require(
                self.is_selected_test_quarantined(),
                "Select a test that is in the quarantine. Press {quarantine-tab}.",
            ),
            Action::Pin => require(self.is_run_selected(), "Select a run to pin. Press {runs-tab}."),
            Action::Mark => require(self.selected().is_some(), NOTHING_SELECTED),
            Action::ChooseTheme => require(!self.appearance.is_colourless, "NO_COLOR is set, so there are no themes."),
            Action::PickTest
            | Action::Upkeep
            | Action::Import
            | Action::Filter
            | Action::Move(_)
            | Action::GoTo(_)
            | Action::NextTab
            | Action::Back
            | Action::Help
            | Action::Quit => Ok(()),
        }
    }

    fn check_rerun(&self) -> Result<(), Obstacle> {
        if self.tab == Tab::Runs {
            return require(self.run_progress.is_none(), "A run is already under way.");
        }
        require(self.selected().is_some(), NOTHING_SELECTED)?;
        require(
            !self.chosen_tests().is_empty(),
            "This is in a helper, not in a test. Press {pick} to pick a test that uses it.",
        )
    }

    fn check_findings_action(&self, action: Action) -> Result<(), Obstacle> {
        require(self.tab == Tab::Findings, ONLY_IN_FINDINGS)?;
        match action {
            Action::Suppress => {
                require(self.selected().and_then(Row::open_finding).is_some(), "Select a finding that is not hidden.")
            }
            Action::AcceptIntoBaseline => {
                require(!self.findings_to_accept().is_empty(), "There is no finding to accept.")
            }
            Action::ToggleHidden => require(self.hidden_finding_count() > 0, "No finding is hidden."),
            _ => Ok(()),
        }
    }

    fn has_known_failure(&self, test: &TestId) -> bool {
        let is_stored = self
            .history_of(test)
            .is_some_and(|history| history.total.fails > 0 || history.investigations.last_at().is_some());
        // The history of a diagnosis that has just ended may not be loaded yet.
        is_stored || self.investigations.diagnosis_of(test).is_some_and(|found| found.proof.is_some())
    }

    fn is_run_selected(&self) -> bool {
        matches!(self.selected(), Some(Row::Run(_)))
    }

    pub fn is_selected_test_quarantined(&self) -> bool {
        self.selected_quarantine_row().is_some()
    }

    pub fn hidden_finding_count(&self) -> usize {
        self.scan.get().map_or(0, |scan| scan.all().filter(|finding| finding.hidden.is_some()).count())
    }
}
