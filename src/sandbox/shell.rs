//! Runs builds and hooks in the real working tree, with the same hold on their processes as a sandbox has.

use super::client::SandboxClient;
use super::job::Job;
use super::limits::{Limits, Observer};
use super::protocol::Setup;
use super::result::{Ending, JobResult};
use anyhow::Result;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct HostShell {
    setup: Setup,
    /// Started for the first job, since many runners build nothing.
    client: Option<SandboxClient>,
    host_jobs: HostJobs,
}

impl HostShell {
    pub(super) fn new(setup: Setup, host_jobs: HostJobs) -> Self {
        Self { setup, client: None, host_jobs }
    }

    pub fn run(&mut self, job: &Job, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        let result = match self.begin(job) {
            Ok(client) => client.wait(None, limits, observer),
            Err(error) => return JobResult::ended(Ending::Broken(format!("{error:#}"))),
        };
        self.host_jobs.add_one();
        result
    }

    fn begin(&mut self, job: &Job) -> Result<&mut SandboxClient> {
        let client = match &mut self.client {
            Some(client) => client,
            not_started => not_started.insert(SandboxClient::start(&self.setup)?),
        };
        client.begin(job.clone())?;
        Ok(client)
    }
}

/// Counts the builds and hooks that have run. Each may have changed ignored files, so a sandbox that holds copies of
/// those brings them up to date when the count has risen. Clones share one count.
#[derive(Clone, Default)]
pub struct HostJobs(Arc<AtomicU64>);

impl HostJobs {
    fn add_one(&self) {
        self.0.fetch_add(1, Ordering::SeqCst);
    }

    pub fn count(&self) -> u64 {
        self.0.load(Ordering::SeqCst)
    }
}
