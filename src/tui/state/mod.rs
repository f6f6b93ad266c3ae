//! All that the screen shows. This module only answers questions about the state, and `update` changes it.

mod availability;
mod hunting;
mod rows;
mod selection;
mod work;

pub use availability::{NOT_DURING_A_HUNT, ONE_AT_A_TIME};
pub use hunting::Hunting;
pub use rows::{ListState, Row, RowKey};
pub use work::{EarlyAnswer, Investigations, Stage, StartedCampaign};

use super::action::Tab;
use super::effect::{Effect, StartedId};
use super::event::{Fallible, Project, RunProgress};
use super::overlay::{Overlay, QuarantineForm};
use super::settings::Appearance;
use crate::app::{
    Detail, Group, Grouping, History, Listing, NextStep, Order, QuarantineRow, QuarantineStatus, Runs, Scan, Subject,
    TestHistory,
};
use crate::git::{Head, Scope};
use crate::model::diagnosis::{Cause, Diagnosis};
use crate::model::sync::LastSync;
use crate::model::trace::SourceLine;
use crate::model::{Lang, Millis, Run, TestId};
use crate::output::{Opening, Tone, Toned};
use ratatui::layout::Size;
use std::collections::VecDeque;

#[derive(Default)]
pub struct State {
    pub project: Project,
    pub head: Head,
    pub now: Millis,
    pub size: Size,
    /// How many times the spinners have turned.
    pub ticks: usize,

    pub appearance: Appearance,
    pub lang: Lang,
    /// The language named on the command line, which overrides the config's.
    pub requested_lang: Option<Lang>,
    /// Why the user's settings are not what their files say.
    pub settings_problem: Option<String>,
    /// Why the project's config is not what its file says.
    pub config_problem: Option<String>,

    /// The test that the demo's hint line is about.
    pub tour: Option<TestId>,

    pub scan: Loadable<Scan>,
    pub history: Loadable<History>,
    pub quarantine: Loadable<QuarantineStatus>,
    pub runs: Loadable<Runs>,
    /// What the selected row is about. Its detail has been asked for.
    pub subject: Option<Subject>,
    /// The last detail that arrived, which may be of a row that is no longer selected.
    pub last_detail: Option<LoadedDetail>,

    pub tab: Tab,
    pub lists: [ListState; Tab::ALL.len()],
    pub is_typing_filter: bool,
    pub scope: Scope,
    pub findings_listing: Listing,
    pub history_order: Order,
    pub history_grouping: Grouping,
    pub overlay: Option<Overlay>,
    /// The page of a diagnosis that the overlay covers, and that comes back when it closes.
    pub covered_page: Option<Overlay>,
    /// Questions and errors that arrived while the user was typing or answering another question.
    pub waiting_overlays: VecDeque<Overlay>,
    /// A line above the footer, which is shown until the next key.
    pub message: Option<Toned>,

    /// One entry for each request for proposals that the background has yet to answer, oldest first.
    pub awaited_proposals: VecDeque<EarlyAnswer>,
    pub started_campaigns: Vec<StartedCampaign>,
    pub last_finished_campaign: Option<StartedId>,
    pub most_parallel_campaigns: usize,
    pub investigations: Investigations,
    /// The run of the suite that is under way.
    pub run_progress: Option<RunProgress>,
    pub hunting: Option<Hunting>,
    pub last_sync: Option<LastSync>,
    pub is_syncing: bool,
    /// The form whose change is being written. It comes back if that is refused.
    pub sent_quarantine_form: Option<Box<QuarantineForm>>,

    /// The effects that the current event has asked for so far.
    pub effects: Vec<Effect>,
}

/// Something that the background loads.
#[derive(Default)]
pub enum Loadable<T> {
    #[default]
    Loading,
    Failed(String),
    Loaded(T),
}

impl<T> Loadable<T> {
    pub fn get(&self) -> Option<&T> {
        match self {
            Self::Loaded(value) => Some(value),
            _ => None,
        }
    }

    pub fn get_mut(&mut self) -> Option<&mut T> {
        match self {
            Self::Loaded(value) => Some(value),
            _ => None,
        }
    }

    /// How loading went, without what was loaded.
    pub fn status(&self) -> Loadable<()> {
        match self {
            Self::Loading => Loadable::Loading,
            Self::Failed(problem) => Loadable::Failed(problem.clone()),
            Self::Loaded(_) => Loadable::Loaded(()),
        }
    }
}

impl<T> From<Fallible<T>> for Loadable<T> {
    fn from(result: Fallible<T>) -> Self {
        result.map_or_else(Self::Failed, Self::Loaded)
    }
}

pub struct LoadedDetail {
    pub subject: Subject,
    pub detail: Fallible<Box<Detail>>,
}

impl State {
    /// The state of the first frame, before anything has been read.
    pub fn new(opening: &Opening, most_parallel_campaigns: usize) -> Self {
        Self {
            appearance: Appearance::initial(opening),
            lang: opening.lang.unwrap_or_else(Lang::of_locale),
            requested_lang: opening.lang,
            message: opening.greeting.clone().map(|text| Toned::new(Tone::Accent, text)),
            tour: opening.tour.clone(),
            most_parallel_campaigns,
            ..Self::default()
        }
    }

    pub fn history_of(&self, test: &TestId) -> Option<&TestHistory> {
        self.history.get()?.get(test)
    }

    pub fn quarantine_row_of(&self, test: &TestId) -> Option<&QuarantineRow> {
        self.quarantine.get()?.tests.iter().find(|row| row.entry.id == *test)
    }

    pub fn next_step_of(&self, test: &TestId) -> NextStep {
        NextStep::of(self.history_of(test), self.quarantine_row_of(test))
    }

    pub fn tests_in_group(&self, group: &Group) -> Vec<TestId> {
        let rows = self.quarantine.get().map(|status| status.rows_in(group)).unwrap_or_default();
        rows.into_iter().map(|row| row.entry.id.clone()).collect()
    }

    pub fn is_pinned(&self, run: &Run) -> bool {
        self.runs.get().is_some_and(|runs| runs.pinned.contains(&run.id))
    }

    /// The diagnosis that is under way, else the one that has just ended, else the stored one.
    pub fn diagnosis_of(&self, test: &TestId) -> Option<&Diagnosis> {
        self.investigations.diagnosis_of(test).or_else(|| self.history_of(test)?.investigations.diagnosis.as_ref())
    }

    /// The test whose diagnosis or blame is open, even if a menu or a question covers it.
    pub fn test_of_page(&self) -> Option<&TestId> {
        self.overlay.iter().chain(&self.covered_page).find_map(|overlay| match overlay {
            Overlay::Diagnosis { test, .. } | Overlay::Blame { test, .. } => Some(test),
            _ => None,
        })
    }

    /// The line at which a pause fails the test whose diagnosis is open.
    pub fn paused_line(&self) -> Option<&SourceLine> {
        let race = self.diagnosis_of(self.test_of_page()?)?.race()?;
        Some(&race.pauses.first()?.delay.place)
    }

    /// The polluter to mend: that of the open diagnosis, or of the selected test if mending is its next step.
    pub fn polluter_to_mend(&self) -> Option<TestId> {
        let is_to_be_mended = |test: &&TestId| self.tab != Tab::Findings && self.next_step_of(test) == NextStep::Mend;
        let victim = self.test_of_page().or_else(|| self.selected_test().filter(is_to_be_mended))?;
        let found = self.diagnosis_of(victim).filter(|found| found.cause == Cause::Polluted)?;
        found.culprits.first().cloned()
    }

    pub fn selected_quarantine_row(&self) -> Option<&QuarantineRow> {
        self.quarantine_row_of(self.selected_test()?)
    }

    /// The test that a diagnosis or a verification would be about.
    pub fn test_to_investigate(&self) -> Option<&TestId> {
        self.test_of_page().or_else(|| self.selected_test())
    }

    pub fn unfinished_campaigns(&self) -> impl Iterator<Item = &StartedCampaign> {
        self.started_campaigns.iter().filter(|started| !started.is_done())
    }

    pub fn unfinished_campaign_of(&self, test: &TestId) -> Option<&StartedCampaign> {
        self.unfinished_campaigns().find(|started| started.campaign.test == *test)
    }

    /// Whether files have changed since the campaign ran.
    pub fn is_stale(&self, started: &StartedCampaign) -> bool {
        let Some(history) = self.history_of(&started.campaign.test) else { return false };
        history.campaigns.iter().any(|past| past.stale && past.campaign.started_at == started.campaign.started_at)
    }

    /// Whether there is anything that quitting would cancel.
    pub fn is_running_tests(&self) -> bool {
        self.run_progress.is_some()
            || self.is_hunting()
            || self.investigations.running.is_some()
            || self.unfinished_campaigns().next().is_some()
    }

    /// Whether the user is in the middle of typing or answering, so that a new question would steal their keys.
    pub fn is_user_busy(&self) -> bool {
        self.is_typing_filter || self.overlay.as_ref().is_some_and(|overlay| !overlay.can_be_replaced())
    }
}
