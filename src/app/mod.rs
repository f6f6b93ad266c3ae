//! The actions that every front end calls.

mod accept;
mod ci;
pub mod clipboard;
mod confirm;
pub mod demo;
mod detail;
mod diagnose;
mod doctor;
mod export;
mod gate;
mod history;
mod import;
mod init;
mod lookup;
mod matching;
pub mod origin;
mod overview;
mod quarantine;
mod rerun;
mod rules;
mod run;
mod runs;
mod scan;

pub use ci::propose_quarantine;
pub use confirm::Reruns;
pub use detail::{Detail, Subject};
pub use diagnose::{BUDGET, Investigations};
pub use doctor::{Check, Health};
pub use gate::GateRequest;
pub use history::{Filter, History, HistoryLookup, Order, PastCampaign, TestHistory};
pub use import::{Imported, Imports};
pub use overview::Overview;
pub use quarantine::{QuarantineRow, QuarantineStatus};
pub use rerun::{CampaignResult, Proposal};
pub use rules::{RuleCard, rules};
pub use run::{RunProposal, RunRequest};
pub use runs::{GateOptions, RunReport, Runs};
pub use scan::Scan;

use crate::config::Config;
use crate::detect::Detector;
use crate::git::{self, Repo, Touched};
use crate::store;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug)]
pub struct App {
    pub repo: Repo,
    /// Where the user is, for the paths that they type.
    folder: PathBuf,
    store: PathBuf,
    /// Where it is kept, a config that cannot be read gives way to the last that could.
    last_good: Option<Arc<Mutex<Option<Config>>>>,
}

impl App {
    pub fn open(folder: &Path, store: Option<&Path>) -> Result<Self> {
        let folder = folder.canonicalize().context("the current folder cannot be read. Change to one that exists")?;
        let repo = Repo::discover(&folder)?;
        let store = store.map_or_else(|| repo.common_dir.join("flakelab"), |store| folder.join(store));
        let repo = repo.leaving_out(&store);
        Ok(Self { repo, folder, store, last_good: None })
    }

    pub fn keeping_good_config(self) -> Self {
        Self { last_good: Some(Arc::default()), ..self }
    }

    /// Read afresh for each action, so that an edit takes effect at once.
    pub fn config(&self) -> Result<Config> {
        let Some(Ok(mut last_good)) = self.last_good.as_ref().map(|it| it.lock()) else {
            return self.config_as_written();
        };
        self.config_as_written()
            .map(|config| last_good.insert(config).clone())
            .or_else(|error| last_good.clone().ok_or(error))
    }

    /// One that is to be kept must also name only rules that exist.
    pub fn config_as_written(&self) -> Result<Config> {
        Config::load(&self.repo.root).and_then(|config| {
            crate::runner::check_names(&config)?;
            if self.last_good.is_some() { Detector::new(&config.scan).map(|_| config) } else { Ok(config) }
        })
    }

    fn detector(&self) -> Result<Detector> {
        Detector::new(&self.config()?.scan)
    }

    /// Blocks, reporting changes to the tree and to the history.
    pub fn watch(&self, report: impl FnMut(Touched) -> bool) -> Result<()> {
        git::watch(&self.repo, &self.store.join(store::BELL), report)
    }

    pub fn name(&self) -> String {
        self.repo.root.file_name().unwrap_or_default().to_string_lossy().into()
    }
}
