//! What comes into the loop, and the work that it sends out.

use super::inquire::Question;
use super::taste::Taste;
use crate::app::{
    CampaignResult, Detail, History, Proposal, QuarantineStatus, RunProposal, RunReport, RunRequest, Runs, Scan,
    Subject,
};
use crate::campaign::{Phase, Plan};
use crate::git::{Head, Scope, Touched};
use crate::model::diagnosis::Investigation;
use crate::model::quarantine::QuarantineChange;
use crate::model::{Campaign, Finding, Tally, TestId};
use crossterm::event::{KeyEvent, MouseEvent};

/// Work that failed reaches the screen as its message.
pub type Outcome<T> = Result<T, String>;

/// A campaign that was started on this screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId(pub usize);

pub enum Event {
    Key(KeyEvent),
    Mouse(MouseEvent),
    Paste(String),
    Tasted(Outcome<Box<Taste>>),
    /// What is wrong with the project's config, if anything.
    Configured(Option<String>),
    Resize(u16, u16),
    Tick,
    Touched(Touched),
    Scanned(Scope, Outcome<Scan>),
    Recalled(Head, Outcome<History>),
    Reviewed(Outcome<QuarantineStatus>, Outcome<Runs>),
    /// With whether it is already approved.
    RunProposed(Outcome<(Box<RunProposal>, bool)>),
    RunProgressed(String, Tally),
    RunFinished(Outcome<Box<RunReport>>),
    /// With whether it is already approved.
    Asked(Question, Outcome<(Box<Proposal>, bool)>),
    Inquiring(Investigation),
    Inquired(Outcome<Investigation>),
    Detailed(Subject, Outcome<Box<Detail>>),
    Listed(Outcome<Vec<TestId>>),
    /// Each proposal, and whether its command is already approved.
    Proposed(Outcome<Vec<(Proposal, bool)>>),
    Progressed(JobId, Phase, Box<Campaign>),
    Finished(JobId, Outcome<Box<CampaignResult>>),
    /// A file was written, as this says.
    Wrote(String),
    /// What became of each file.
    Imported(String),
    Failed(String),
}

#[derive(Debug)]
pub enum Effect {
    /// Rescan these paths, or everything if there are none.
    Scan(Scope, Vec<String>),
    Recall,
    Detail(Subject),
    ListTests,
    Propose(Vec<TestId>, Plan),
    Approve(Box<Proposal>),
    Start(JobId, Box<Proposal>),
    Cancel(JobId),
    ProposeRun(RunRequest),
    StartRun(Box<RunProposal>),
    CancelRun,
    Ask(Question, TestId),
    Inquire(Question, Box<Proposal>),
    CancelInquiry,
    Copy(String),
    /// A file's name and text.
    Save(String, String),
    Pin(String, bool),
    Decide(QuarantineChange, TestId, String),
    Import(String),
    Accept(Vec<Finding>),
    Suppress(Box<Finding>, String),
    PickTheme(String),
    /// A file and a line.
    Edit(String, u32),
    Suspend,
    Redraw,
    Quit,
}
