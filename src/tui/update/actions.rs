//! What each action does.

use crate::app::{NextStep, QuarantineRow};
use crate::campaign::Plan;
use crate::model::hunt::Quarry;
use crate::model::quarantine::QuarantineChange;
use crate::model::trace::SourceLine;
use crate::model::{Settlement, TestId};
use crate::output::Tone;
use crate::suite::Select;
use crate::tui::action::{Action, Tab, next_of};
use crate::tui::effect::{Effect, Execute, Execution, Read, TerminalRequest, Write};
use crate::tui::overlay::{BaselinePreview, Help, OptionsForm, Overlay, Picker, ScopeMenu, SuppressForm, ThemeMenu};
use crate::tui::state::{Row, State};

impl State {
    /// Takes an action on the selected row, or says why it cannot be taken.
    pub(super) fn perform(&mut self, action: Action) {
        let opens_output = action == Action::Open && !matches!(self.tab, Tab::History | Tab::Runs);
        let action = if opens_output { Action::ShowOutput } else { action };
        if let Some(reason) = self.why_unavailable(action) {
            return self.say(Tone::Warning, reason);
        }
        match action {
            Action::Rerun if self.tab == Tab::Runs => self.propose_run(None),
            Action::RerunWithOptions if self.tab == Tab::Runs => self.propose_run(Some(Select::Changed)),
            Action::Rerun => self.rerun(),
            Action::RerunWithOptions => self.open_options(self.chosen_tests()),
            Action::PickTest => {
                self.overlay = Some(Overlay::Picker(Picker::default()));
                self.request(Effect::Read(Read::TestList));
            }
            Action::Cancel => self.cancel(),
            Action::HuntChanges => self.hunt(Quarry::Changes),
            Action::HuntSuite => self.hunt(Quarry::Suite),
            Action::Diagnose => self.diagnose(),
            Action::SkipExperiment => self.skip_experiment(),
            Action::GiveMoreTime => self.give_more_time(),
            Action::ShowDiagnosis
            | Action::ChooseExperiment
            | Action::RestartDiagnosis
            | Action::ToggleHostNetwork
            | Action::Verify
            | Action::Blame
            | Action::VerifyOnSave => {
                if let Some(test) = self.test_to_investigate().cloned() {
                    self.investigate(action, test);
                }
            }
            Action::ShowOutput => self.show_output(),
            Action::Compare => self.show_comparison(),
            Action::Open if self.tab == Tab::Runs => self.show_run_report(),
            Action::Open | Action::ShowStory => self.show_story(),
            Action::Edit => self.edit(),
            Action::Copy => {
                if let Some(test) = self.selected_test() {
                    self.request(Effect::Write(Write::Clipboard(test.to_string())));
                }
            }
            // Only a page can be saved, and pages take their own keys.
            Action::Save => {}
            Action::Suppress => self.open_suppress_form(),
            Action::AcceptIntoBaseline => {
                let findings = self.findings_to_accept().into_iter().cloned().collect();
                self.overlay = Some(Overlay::Baseline(BaselinePreview { findings, top: 0 }));
            }
            Action::ToggleHidden => self.findings_listing = self.findings_listing.toggled(),
            Action::ChooseScope => self.overlay = Some(Overlay::Scope(ScopeMenu::default())),
            Action::Quarantine if self.is_selected_test_quarantined() => {
                self.change_quarantine(QuarantineChange::Release);
            }
            Action::Quarantine => self.change_quarantine(QuarantineChange::Add),
            Action::Renew => self.change_quarantine(QuarantineChange::Renew),
            Action::HandOver => self.change_quarantine(QuarantineChange::HandOver),
            Action::Upkeep => self.open_upkeep_menu(),
            Action::Sync => self.sync(),
            Action::Pin => self.toggle_pin(),
            Action::Import => self.overlay = Some(Overlay::Import(Box::default())),
            Action::Sort => self.use_next_order(),
            Action::Group => self.use_next_grouping(),
            Action::Mark => self.toggle_mark(),
            Action::Filter => self.begin_filter(),
            Action::Move(movement) => self.move_selection(movement),
            Action::GoTo(tab) => self.tab = tab,
            Action::NextTab => self.tab = next_of(&Tab::ALL, self.tab),
            Action::ChooseTheme => self.open_theme_menu(),
            Action::Back => self.clear_filter_or_marks(),
            Action::Help => self.open(Overlay::Help(Help::default())),
            Action::Quit if self.is_running_tests() => self.overlay = Some(Overlay::ConfirmQuit),
            Action::Quit => self.request(Effect::Terminal(TerminalRequest::Quit)),
        }
    }

    fn diagnose(&mut self) {
        if let Some(test) = self.suspected_polluter().cloned() {
            self.hunt(Quarry::Test(test));
        } else if let Some(test) = self.test_to_investigate().cloned() {
            self.investigate(Action::Diagnose, test);
        }
    }

    fn rerun(&mut self) {
        let tests = self.chosen_tests();
        let is_for_release =
            |test: &TestId| self.tab == Tab::Quarantine || self.next_step_of(test) == NextStep::EarnRelease;
        let rows: Vec<QuarantineRow> = tests.iter().filter_map(|test| self.quarantine_row_of(test)).cloned().collect();
        if !tests.is_empty() && rows.len() == tests.len() && tests.iter().all(is_for_release) {
            return self.work_towards_release(&rows);
        }
        let plan = self.plan_to_settle(&tests).unwrap_or_default();
        self.propose_campaigns(tests, plan);
    }

    /// The campaign that settles the suspicions, if every one of these tests is under one.
    fn plan_to_settle(&self, tests: &[TestId]) -> Option<Plan> {
        let mut most = None;
        for test in tests {
            let Settlement::Open { attempts } = self.history_of(test)?.settlement? else { return None };
            most = most.max(Some(attempts));
        }
        Some(Plan { runs: Some(most?), fresh: true, ..Plan::default() })
    }

    /// Cancels the work that the user is looking at, or else the only work there is.
    fn cancel(&mut self) {
        let campaign_id = self.campaign_to_cancel().map(|started| started.id);
        let is_investigating_selection =
            self.selected_test().is_some_and(|test| self.investigations.running_for(test).is_some());

        if self.run_progress.is_some() && (self.tab == Tab::Runs || campaign_id.is_none()) {
            self.cancel_execution(Execution::Run);
        } else if self.investigations.running.is_some() && (is_investigating_selection || campaign_id.is_none()) {
            self.cancel_execution(Execution::Investigation);
        } else if let Some(id) = campaign_id {
            self.cancel_campaign(id);
        } else if self.is_hunting() {
            self.cancel_execution(Execution::Hunt);
        }
    }

    pub(super) fn cancel_execution(&mut self, execution: Execution) {
        self.say(Tone::Quiet, "Cancelling…");
        self.request(Effect::Execute(Execute::Cancel(execution)));
    }

    fn edit(&mut self) {
        if let Some(polluter) = self.polluter_to_mend() {
            return self.request(Effect::Read(Read::PlaceToEdit(polluter)));
        }
        let paused = self.paused_line().map(|place| (&place.file, place.line));
        let selected = || Some((&self.subject.as_ref()?.path, self.selected_line()?));
        if let Some((path, line)) = paused.or_else(selected) {
            self.open_editor(SourceLine { file: path.clone(), line });
        }
    }

    pub(super) fn open_editor(&mut self, place: SourceLine) {
        let file = self.project.root.join(place.file);
        self.request(Effect::Terminal(TerminalRequest::Edit { file, line: place.line }));
    }

    pub(super) fn open_options(&mut self, tests: Vec<TestId>) {
        self.overlay = Some(Overlay::Options(Box::new(OptionsForm::new(tests))));
    }

    fn open_suppress_form(&mut self) {
        if let Some(finding) = self.selected().and_then(Row::open_finding) {
            self.overlay = Some(Overlay::Suppress(Box::new(SuppressForm::new(finding.clone()))));
        }
    }

    fn open_theme_menu(&mut self) {
        let themes = &self.appearance.themes;
        let position = themes.iter().position(|theme| theme.name == self.appearance.theme.name).unwrap_or(0);
        self.overlay = Some(Overlay::Themes(ThemeMenu { position, theme_count: themes.len() }));
    }

    pub(super) fn use_theme(&mut self, index: usize) {
        if let Some(theme) = self.appearance.themes.get(index) {
            self.appearance.theme = theme.clone();
            self.request(Effect::Write(Write::Theme(self.appearance.theme.name.clone())));
        }
    }
}
