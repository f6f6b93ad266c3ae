//! The work that the state asks for. It is described here, and carried out elsewhere.

use crate::app::{
    BlameRequest, DiagnosisRequest, HuntProposal, HuntRequest, Proposal, RunProposal, RunRequest, Subject,
};
use crate::campaign::Plan;
use crate::git::Scope;
use crate::model::diagnosis::Cause;
use crate::model::quarantine::Decision;
use crate::model::{Finding, TestId};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Debug)]
pub enum Effect {
    Read(Read),
    Write(Write),
    Execute(Execute),
    Terminal(TerminalRequest),
}

/// Work that changes nothing and runs none of the repository's code.
#[derive(Debug)]
pub enum Read {
    Scan(ScanRequest),
    /// Loads HEAD, the history, the quarantine and the runs, and checks the config.
    Records,
    Detail(Subject),
    TestList,
    /// Finds where a test begins, so that the editor can open there.
    PlaceToEdit(TestId),
    /// Works out the command for each test, and whether the user has approved it.
    Proposals {
        purpose: Purpose,
        tests: Vec<TestId>,
        plan: Plan,
    },
    /// Also counts the other tests that the diagnosis may run.
    DiagnosisProposal(TestId, DiagnosisRequest),
    RunProposal(Box<RunRequest>),
    HuntProposal(Box<HuntRequest>),
}

/// Work that changes a file, the store or the clipboard.
#[derive(Debug)]
pub enum Write {
    Approval(Box<Proposal>),
    Baseline(Vec<Finding>),
    Suppression { finding: Box<Finding>, reason: String },
    Quarantine(Box<Decision>),
    QuarantineMerge,
    Sync { pull_only: bool },
    Pin { run_id: String },
    Unpin { run_id: String },
    Import { typed_path: String, revision: Option<String> },
    Page { file_name: String, text: String },
    Clipboard(String),
    Theme(String),
}

/// Work that runs the repository's code.
#[derive(Debug)]
pub enum Execute {
    Campaign(StartedId, Box<Proposal>),
    Diagnosis(Box<Proposal>, DiagnosisRequest),
    Verification(Box<Proposal>),
    Blame(Box<Proposal>, BlameRequest),
    Run(Box<RunProposal>),
    Hunt(Box<HuntProposal>),
    Steer(Steer),
    Cancel(Execution),
}

/// What the user asks of the diagnosis that is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steer {
    Skip,
    Choose(Cause),
    GiveMoreTime(Duration),
}

/// Work that needs the terminal, and so is done by the event loop itself.
#[derive(Debug)]
pub enum TerminalRequest {
    Edit {
        file: PathBuf,
        line: u32,
    },
    /// Asks the terminal to put this text on its clipboard.
    Copy(String),
    Suspend,
    Redraw,
    Quit,
}

/// Names something that is running tests, so that it can be cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Execution {
    Campaign(StartedId),
    Investigation,
    Run,
    Hunt,
}

/// A campaign that was started on this screen, as its index in `State::started_campaigns`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StartedId(pub usize);

/// What a test's command is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Campaign,
    Verification,
    Blame,
}

#[derive(Debug)]
pub struct ScanRequest {
    pub scope: Scope,
    /// The files to scan again. If there are none, everything in the scope is scanned.
    pub paths: Vec<String>,
}

impl ScanRequest {
    /// One request that does the work of this one and of a later one.
    pub fn merged_with(mut self, later: Self) -> Self {
        if self.paths.is_empty() || later.paths.is_empty() {
            self.paths.clear();
        } else {
            self.paths.extend(later.paths);
        }
        Self { scope: later.scope, paths: self.paths }
    }
}
