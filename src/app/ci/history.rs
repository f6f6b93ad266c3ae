//! Rebuilds the history on a fresh machine, from the artifacts that the nightly workflow has uploaded.

use super::github::{GitHub, job_variable};
use crate::app::{App, GateOptions, GateRequest};
use crate::model::{Millis, Run, time};
use anyhow::Result;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// How the names of the nightly workflow's artifacts begin.
const NIGHTLY_PREFIX: &str = "flakelab-nightly-";
const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 50;

#[derive(Debug, Default)]
pub struct Rebuilt {
    /// The runs that were rebuilt, oldest first.
    pub runs: Vec<Run>,
    /// How many artifacts GitHub has deleted.
    pub expired: u32,
    /// How many artifacts were left out because they came from a fork or from another branch.
    pub foreign: u32,
}

#[derive(Deserialize)]
struct ArtifactPage {
    artifacts: Vec<Artifact>,
}

#[derive(Deserialize)]
struct Artifact {
    id: u64,
    name: String,
    #[serde(default)]
    expired: bool,
    created_at: Option<String>,
    workflow_run: Option<WorkflowRun>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: Option<u64>,
    repository_id: Option<u64>,
    head_repository_id: Option<u64>,
    head_branch: Option<String>,
}

impl Artifact {
    fn was_made_since(&self, earliest: Millis) -> bool {
        self.created_at.as_deref().and_then(time::parse).is_some_and(|created| created >= earliest)
    }

    /// The artifact as a zip file, or `None` if it has expired.
    fn download(&self, github: &GitHub) -> Result<Option<Vec<u8>>> {
        if self.expired { Ok(None) } else { github.download(&format!("actions/artifacts/{}/zip", self.id)) }
    }
}

impl WorkflowRun {
    /// A fork chooses the names of its branches and of its artifacts, but not the ID of its repository.
    fn ran_on_own_branch(&self, branch: &str) -> bool {
        self.repository_id.is_some()
            && self.head_repository_id == self.repository_id
            && self.head_branch.as_deref() == Some(branch)
    }
}

impl App {
    /// Gates each nightly run of the last `span` again, oldest first. That gives back the history and the baseline.
    pub fn rebuild(&self, branch: &str, span: Millis) -> Result<Rebuilt> {
        let github = GitHub::of_this_job()?;
        let this_run: Option<u64> = job_variable("GITHUB_RUN_ID").ok().and_then(|id| id.parse().ok());
        let downloads = tempfile::tempdir()?;
        let mut rebuilt = Rebuilt::default();

        let mut files_by_run: BTreeMap<u64, Vec<PathBuf>> = BTreeMap::new();
        for artifact in nightly_artifacts(&github, time::now() - span)? {
            let Some(run) = &artifact.workflow_run else { continue };
            // The job gates the artifacts of its own run afterwards.
            let Some(run_id) = run.id.filter(|id| Some(*id) != this_run) else { continue };
            if !run.ran_on_own_branch(branch) {
                rebuilt.foreign += 1;
            } else if let Some(zip) = artifact.download(&github)? {
                let file = downloads.path().join(format!("{}.zip", artifact.id));
                fs::write(&file, zip)?;
                files_by_run.entry(run_id).or_default().push(file);
            } else {
                rebuilt.expired += 1;
            }
        }

        for files in files_by_run.into_values() {
            let judging = GateOptions { no_auto_quarantine: true, ..GateOptions::default() };
            let report = self.gate(&GateRequest { files, judging, ..GateRequest::default() })?;
            rebuilt.runs.push(report.run);
        }
        Ok(rebuilt)
    }
}

/// The artifacts with a nightly's name that were made at `earliest` or later, oldest first.
fn nightly_artifacts(github: &GitHub, earliest: Millis) -> Result<Vec<Artifact>> {
    let mut recent = Vec::new();
    for number in 1..=MAX_PAGES {
        let mut page: ArtifactPage = github.get(&format!("actions/artifacts?per_page={PAGE_SIZE}&page={number}"))?;
        let is_last_page = page.artifacts.len() < PAGE_SIZE;
        page.artifacts.retain(|artifact| artifact.was_made_since(earliest));
        // The newest come first, so after a page with nothing recent there is nothing more to find.
        let is_done = is_last_page || page.artifacts.is_empty();
        recent.extend(page.artifacts);
        if is_done {
            break;
        }
    }
    recent.retain(|artifact| artifact.name.starts_with(NIGHTLY_PREFIX));
    recent.sort_by_key(|artifact| artifact.id);
    // An upload between two requests pushes an artifact on to the next page, where it is listed again.
    recent.dedup_by_key(|artifact| artifact.id);
    Ok(recent)
}
