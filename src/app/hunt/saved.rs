//! Keeps an unfinished hunt beside the history, so that the same command goes on where it stopped.
//!
//! The file only saves time. One that is damaged, of another version or of other inputs is passed over.

use super::HuntProposal;
use crate::config::file::write_atomically;
use crate::hunt::Progress;
use crate::model::Inputs;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::{Path, PathBuf};

const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Saved<P> {
    version: u32,
    inputs: Inputs,
    progress: P,
}

pub struct SavedHunt {
    path: PathBuf,
}

impl SavedHunt {
    /// Hunts of other tests, or in another way, each have a file of their own. The budget may differ.
    pub fn of(store: &Path, proposal: &HuntProposal) -> Self {
        let request = &proposal.request;
        let settings = Vec::from_iter(proposal.projects.iter().map(|project| project.target.settings.digest()));
        let chosen_tests = request.quarry.is_chosen().then_some(&proposal.tests);
        let identity =
            (&proposal.within, chosen_tests, request.shard, request.plan.host_network, request.plan.timeout, settings);
        let digest = blake3::hash(format!("{identity:?}").as_bytes()).to_hex();
        Self { path: store.join("hunts").join(format!("{digest:.16}.json")) }
    }

    pub fn load(&self, inputs: &Inputs) -> Option<Progress> {
        let saved: Saved<Progress> = serde_json::from_slice(&fs::read(&self.path).ok()?).ok()?;
        (saved.version == VERSION && saved.inputs == *inputs).then_some(saved.progress)
    }

    pub fn save(&self, inputs: Inputs, progress: &Progress) -> Result<()> {
        write_atomically(&self.path, &serde_json::to_vec(&Saved { version: VERSION, inputs, progress })?)
    }

    pub fn remove(&self) {
        // As a rule there is none.
        let _ = fs::remove_file(&self.path);
    }
}
