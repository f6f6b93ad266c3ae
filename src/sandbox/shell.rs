//! Runs builds and hooks in the real working tree, with the same hold on their processes as a sandbox has.

use super::client::SandboxClient;
use super::job::Job;
use super::limits::{Limits, Observer};
use super::result::{Ending, JobResult};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub struct HostShell {
    pub(super) client: SandboxClient,
    pub(super) host_jobs: HostJobs,
}

impl HostShell {
    pub fn run(&mut self, job: &Job, limits: Limits, observer: &mut dyn Observer) -> JobResult {
        if let Err(error) = self.client.begin(job.clone()) {
            return JobResult::ended(Ending::Broken(format!("{error:#}")));
        }
        let result = self.client.wait(None, limits, observer);
        self.host_jobs.add_one();
        result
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
