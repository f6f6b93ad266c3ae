//! The actions that every front end calls. Each gathers facts from the repository and the store, asks `policy`
//! what they mean, and returns plain values.

mod accept;
mod blame;
mod ci;
pub mod clipboard;
mod confirm;
pub mod demo;
mod detail;
mod diagnose;
mod doctor;
mod early_stop;
mod evidence;
mod export;
mod gate;
mod hints;
mod history;
mod hunt;
mod import;
mod init;
mod judge;
mod look_back;
mod lookup;
mod next_step;
pub mod origin;
mod overview;
mod own_command;
mod presence;
mod quarantine;
mod relatives;
mod replay;
mod rerun;
mod rules;
mod run;
mod runs;
mod scan;
mod scattered;
mod sync;

pub use crate::diagnose::Steering;
pub use crate::policy::grouping::Grouping;
pub use crate::policy::history::{PastCampaign, TestHistory};
pub use crate::policy::investigations::Investigations;
pub use crate::policy::ranking::Order;
pub use blame::BlameRequest;
pub use ci::propose_quarantine;
pub use confirm::Reruns;
pub use detail::{Detail, Subject};
pub use diagnose::{BUDGET, DiagnosisRequest};
pub use doctor::{Check, Health};
pub use gate::GateRequest;
pub use hints::suspects_a_polluter;
pub use history::{Filter, History, HistoryLookup};
pub use hunt::{HuntProposal, HuntRequest};
pub use import::{Imported, Imports};
pub use init::{InitFile, InitRequest, Install};
pub use judge::GateOptions;
pub use lookup::printed_fits;
pub use next_step::NextStep;
pub use overview::{Flake, Overview};
pub use own_command::OwnCommandRequest;
pub use quarantine::{Group, QuarantineRow, QuarantineStatus};
pub use rerun::{CampaignResult, Proposal};
pub use rules::{RuleCard, rules};
pub use run::{RunProposal, RunRequest};
pub use runs::{RunReport, Runs};
pub use scan::{HiddenCounts, Listing, Scan};
pub use sync::SyncRequest;

use crate::config::Config;
use crate::detect::Detector;
use crate::git::{self, Repo, Touched};
use crate::{runner, store};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone, Debug)]
pub struct App {
    pub repo: Repo,
    /// Where the user is, for the paths that they type.
    folder: PathBuf,
    /// The folder of the history.
    store: PathBuf,
    /// The last config that could be read. Only a front end that stays open keeps one.
    last_good: Option<Arc<Mutex<Option<Config>>>>,
}

impl App {
    /// Opens the repository around `folder`. The history is in git's own folder unless `store` names another.
    pub fn open(folder: &Path, store: Option<&Path>) -> Result<Self> {
        let folder = folder.canonicalize().context("the current folder cannot be read. Change to one that exists")?;
        let repo = Repo::discover(&folder)?;
        let store = match store {
            Some(store) => folder.join(store),
            None => repo.common_dir.join("flakelab"),
        };
        let reports = own_command::reports_written_earlier(&repo);
        let repo = repo.with_store(&store).with_output_files(&reports);
        Ok(Self { repo, folder, store, last_good: None })
    }

    /// From here on, a config that cannot be read gives way to the last one that could.
    pub fn keeping_good_config(self) -> Self {
        Self { last_good: Some(Arc::default()), ..self }
    }

    /// Keeps the files that a command writes out of the digest of its inputs.
    pub fn writing<'a>(mut self, files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let files: Vec<PathBuf> = files.into_iter().map(|file| self.folder.join(file)).collect();
        self.repo = self.repo.with_output_files(&files);
        self
    }

    /// The config is read afresh for each action, so that an edit takes effect at once.
    pub fn config(&self) -> Result<Config> {
        let Some(last_good) = &self.last_good else { return self.config_as_written() };
        // The file is read before the lock is taken, so that no thread waits for another's reading.
        let as_written = self.config_as_written();
        let mut last_good = last_good.lock().unwrap_or_else(PoisonError::into_inner);
        match as_written {
            Ok(config) => Ok(last_good.insert(config).clone()),
            Err(error) => last_good.clone().ok_or(error),
        }
    }

    /// The branch that the config names, or else the repository's own.
    fn default_branch(&self) -> Result<String> {
        Ok(self.config()?.run.default_branch.unwrap_or_else(|| self.repo.default_branch()))
    }

    /// The config in the file, or what is wrong with it.
    pub fn config_as_written(&self) -> Result<Config> {
        let config = Config::load(&self.repo.root)?;
        runner::check_names(&config)?;
        if self.last_good.is_some() {
            // A config that is to be kept as good must also name only rules that exist.
            Detector::new(&config.scan)?;
        }
        Ok(config)
    }

    fn detector(&self) -> Result<Detector> {
        Detector::new(&self.config()?.scan)
    }

    /// Reports changes to the tree and to the history, until `report` returns false.
    pub fn watch(&self, report: impl FnMut(Touched) -> bool) -> Result<()> {
        git::watch(&self.repo, &self.store.join(store::BELL), report)
    }

    /// The name of the repository's folder.
    pub fn name(&self) -> String {
        self.repo.root.file_name().unwrap_or_default().to_string_lossy().into()
    }
}
