//! Everything that can happen to the workbench: input from the terminal, and news from the background.

use super::effect::{Purpose, StartedId};
use super::settings::Appearance;
use crate::app::{
    CampaignResult, Detail, DiagnosisRequest, History, HuntProposal, Proposal, QuarantineStatus, RunProposal,
    RunReport, Runs, Scan, Subject,
};
use crate::campaign::Phase;
use crate::git::{Head, Scope, Touched};
use crate::model::diagnosis::Investigation;
use crate::model::hunt::Hunt;
use crate::model::sync::{LastSync, Synced};
use crate::model::trace::SourceLine;
use crate::model::{Campaign, Lang, Tally, TestId};
use crossterm::event::{KeyEvent, MouseEvent};
use std::path::PathBuf;
use std::time::Duration;

/// The result of background work. An error is the message to show.
pub type Fallible<T> = Result<T, String>;

pub enum Event {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    Resize {
        columns: u16,
        rows: u16,
    },
    /// The spinners are due to turn.
    Tick,

    /// The repository was found. If it was not, the workbench closes with the error.
    Opened(Fallible<Project>),
    SettingsLoaded(Fallible<Box<Appearance>>),
    ConfigChecked {
        language: Option<Lang>,
        problem: Option<String>,
    },
    Touched(Touched),

    Scanned(Scope, Fallible<Scan>),
    HistoryLoaded(Head, Fallible<History>),
    QuarantineLoaded(Fallible<QuarantineStatus>),
    RunsLoaded(Fallible<Runs>),
    LastSyncLoaded(Option<LastSync>),
    DetailLoaded(Subject, Fallible<Box<Detail>>),
    TestsListed(Fallible<Vec<TestId>>),
    FoundPlaceToEdit(SourceLine),

    Proposed(Purpose, Fallible<Vec<Checked<Proposal>>>),
    CampaignProgressed(StartedId, Phase, Box<Campaign>),
    CampaignFinished(StartedId, Fallible<Box<CampaignResult>>),
    DiagnosisProposed(Fallible<Box<DiagnosisProposal>>),
    /// What is left of the running diagnosis's budget.
    TimeLeft(Duration),
    InvestigationProgressed(Investigation),
    InvestigationFinished(Fallible<Investigation>),
    RunProposed(Fallible<Checked<Box<RunProposal>>>),
    RunProgressed(RunProgress),
    RunFinished(Fallible<Box<RunReport>>),
    HuntProposed(Fallible<Checked<Box<HuntProposal>>>),
    HuntProgressed(Box<Hunt>),
    HuntFinished(Fallible<Box<Hunt>>),

    /// Something was written, as this message says.
    Written(String),
    QuarantineChanged(Fallible<String>),
    Synced(Fallible<Box<Synced>>),
    /// Reports were imported. The text says what became of each file.
    Imported(String),
    Copied,
    /// No clipboard tool would take this text.
    NotCopied(String),
    Failed(String),
}

/// The repository that the workbench is open on.
#[derive(Default)]
pub struct Project {
    pub name: String,
    pub root: PathBuf,
}

/// A proposal that has been checked against the commands which the user has approved.
pub struct Checked<T> {
    pub proposal: T,
    pub is_approved: bool,
}

/// What a diagnosis would run.
pub struct DiagnosisProposal {
    pub command: Checked<Proposal>,
    pub request: DiagnosisRequest,
    /// How many other tests it may run.
    pub other_tests: usize,
}

impl DiagnosisProposal {
    pub fn test(&self) -> &TestId {
        self.command.proposal.test()
    }

    pub fn without_other_tests(self) -> Self {
        Self { request: DiagnosisRequest { is_alone: true, ..self.request }, other_tests: 0, ..self }
    }
}

/// How far a run of the suite has got.
pub struct RunProgress {
    pub activity: String,
    pub tally: Tally,
}
