//! Everything that can happen to the workbench: input from the terminal, and news from the background.

use super::effect::{Purpose, StartedId};
use super::settings::Appearance;
use crate::app::{
    CampaignResult, Detail, History, Proposal, QuarantineStatus, RunProposal, RunReport, Runs, Scan, Subject,
};
use crate::campaign::Phase;
use crate::git::{Head, Scope, Touched};
use crate::model::diagnosis::Investigation;
use crate::model::{Campaign, Lang, Tally, TestId};
use crossterm::event::{KeyEvent, MouseEvent};
use std::path::PathBuf;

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
    DetailLoaded(Subject, Fallible<Box<Detail>>),
    TestsListed(Fallible<Vec<TestId>>),

    Proposed(Purpose, Fallible<Vec<Checked<Proposal>>>),
    CampaignProgressed(StartedId, Phase, Box<Campaign>),
    CampaignFinished(StartedId, Fallible<Box<CampaignResult>>),
    InvestigationProgressed(Investigation),
    InvestigationFinished(Fallible<Investigation>),
    RunProposed(Fallible<Checked<Box<RunProposal>>>),
    RunProgressed(RunProgress),
    RunFinished(Fallible<Box<RunReport>>),

    /// Something was written, as this message says.
    Written(String),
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

/// How far a run of the suite has got.
pub struct RunProgress {
    pub activity: String,
    pub tally: Tally,
}
