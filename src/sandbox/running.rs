//! A sandbox as its caller sees it: a place that runs one job at a time, each on clean files.

use super::client::SandboxClient;
use super::copy::{Links, TreeCopy};
use super::difference::Difference;
use super::files;
use super::job::{Job, JobPaths};
use super::limits::{Limits, Observer};
use super::protocol::ViewUpdate;
use super::result::JobResult;
use super::shell::HostJobs;
use super::stand_ins::StandIn;
use super::temp::OwnTemp;
use anyhow::{Context, Result};
use std::fs::File;
use std::path::PathBuf;

pub struct Sandbox {
    /// This comes first so that it is dropped first: jobs must end before their temp folder is removed.
    pub(super) client: SandboxClient,
    pub(super) paths: JobPaths,
    /// The sandbox's own folder, inside the scratch folder.
    pub(super) folder: PathBuf,
    pub(super) tree: Tree,
    /// Without this, jobs use the usual temp folder or a private view of it.
    pub(super) own_temp: Option<OwnTemp>,
    pub(super) exposures: Vec<String>,
    pub(super) host_jobs: HostJobs,
    /// The count of builds and hooks when the sandbox last looked at the real tree.
    pub(super) host_jobs_seen: u64,
}

/// What jobs have for a working tree.
pub enum Tree {
    Real,
    Overlaid { stand_ins: Vec<StandIn> },
    Copied(TreeCopy),
}

impl Sandbox {
    pub fn paths(&self) -> &JobPaths {
        &self.paths
    }

    /// Sentences that say what jobs in this sandbox can write to for real.
    pub fn exposures(&self) -> &[String] {
        &self.exposures
    }

    /// The known ways in which this sandbox is unlike a plain run. Each prints as a sentence.
    pub fn differences(&self) -> Vec<Difference> {
        let mut differences = self.client.differences.clone();
        if matches!(&self.tree, Tree::Copied(copy) if copy.links() == Links::Symbolic) {
            differences.push(Difference::TreeAtAnotherPath);
        }
        if self.own_temp.is_some() && !differences.contains(&Difference::TempAtAnotherPath) {
            differences.push(Difference::TempAtAnotherPath);
        }
        differences
    }

    /// Removes the reports of earlier jobs. Every sandbox but the unsandboxed one does this as it begins a job.
    pub fn empty_reports(&self) -> Result<()> {
        files::empty_folder(&self.paths.reports).context("cannot make the attempt's report folder")
    }

    /// Starts a job on clean files.
    pub fn begin(&mut self, mut job: Job) -> Result<()> {
        self.abandon();
        if !matches!(self.tree, Tree::Real) {
            self.empty_reports()?;
        }
        if let Some(own_temp) = &self.own_temp {
            own_temp.empty()?;
            job = job.env("TMPDIR", own_temp.path());
        }
        self.catch_up_with_host()?;
        if let Tree::Copied(copy) = &mut self.tree {
            copy.restore().context("cannot restore the copy of the working tree")?;
        }
        self.client.begin(job)
    }

    /// Takes in what builds and hooks have done to the real tree since the last job.
    fn catch_up_with_host(&mut self) -> Result<()> {
        let host_jobs = self.host_jobs.count();
        if host_jobs == self.host_jobs_seen {
            return Ok(());
        }
        self.host_jobs_seen = host_jobs;
        match &mut self.tree {
            Tree::Overlaid { stand_ins } if stand_ins.iter().any(|stand_in| !stand_in.is_folder) => {
                self.client.update_view(ViewUpdate::StandIns(stand_ins.clone()))
            }
            Tree::Copied(copy) => {
                let uncopied_before = copy.uncopied();
                copy.refresh().context("cannot bring the copy of the working tree up to date")?;
                if copy.links() == Links::MountPoints && copy.uncopied() != uncopied_before {
                    self.client.update_view(ViewUpdate::Uncopied(copy.uncopied()))?;
                }
                Ok(())
            }
            Tree::Overlaid { .. } => self.client.update_view(ViewUpdate::Remount),
            Tree::Real => Ok(()),
        }
    }

    /// Waits until the job and all that it started have ended.
    pub fn finish(&mut self, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        self.wait(None, limits, observer)
    }

    /// Waits until the job has ended, or has written to `bell`.
    pub(super) fn wait(&mut self, bell: Option<&File>, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        let mut result = self.client.wait(bell, limits, observer);
        if let Tree::Copied(copy) = &mut self.tree {
            copy.find_changes();
            copy.add_changes_to(&mut result.side_effects);
        }
        if let Some(own_temp) = &self.own_temp {
            result.temp_files = own_temp.names();
        }
        result
    }

    /// Kills a job that is still running.
    pub fn abandon(&mut self) {
        if !self.client.has_running_job() {
            return;
        }
        self.client.abandon();
        if let Tree::Copied(copy) = &mut self.tree {
            copy.find_changes();
        }
    }
}
