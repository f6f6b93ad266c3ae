//! The file that tells our helpers what an attempt is to run.
//!
//! A warm process keeps the command line that it was started with, so it reads this before each attempt.

use super::conditions::HelperConditions;
use super::project::Project;
use super::runner::AttemptRequest;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};
use serde::Serialize;
use std::fs;
use std::path::PathBuf;

/// `helpers/attempt.cjs` reads this.
#[derive(Serialize)]
pub struct AttemptFile {
    /// The absolute path of the only file to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name_pattern: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shuffle_seed: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conditions: Option<HelperConditions>,
}

impl AttemptFile {
    pub fn new(project: &Project, paths: &JobPaths, attempt: &AttemptRequest, name_pattern: Option<String>) -> Self {
        let file = project.file_filter().map(|_| paths.root.join(project.target.file()));
        Self { file, name_pattern, shuffle_seed: attempt.shuffle_seed, conditions: attempt.for_helper.clone() }
    }

    /// For a framework that is never warm, and so needs the file only for the conditions that our helper applies.
    pub fn hand_over_if_needed(project: &Project, paths: &JobPaths, attempt: &AttemptRequest, job: Job) -> Result<Job> {
        if attempt.for_helper.is_none() {
            return Ok(job);
        }
        Self::new(project, paths, attempt, None).hand_to(job, paths)
    }

    /// Writes the file, and names it in one of the job's variables.
    pub fn hand_to(&self, job: Job, paths: &JobPaths) -> Result<Job> {
        let path = paths.cache.join("attempt.json");
        fs::create_dir_all(&paths.cache)?;
        fs::write(&path, serde_json::to_vec(self)?).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(job.env("FLAKELAB_ATTEMPT", path))
    }
}
