//! What all the attempts of a session share, whichever thread they run on.

use crate::git::Repo;
use crate::runner::{self, Runner, Target};
use crate::sandbox::{Cancel, Limits, SandboxFactory};
use crate::signature::Signer;
use anyhow::Result;
use std::sync::OnceLock;
use std::time::Duration;

const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Harness {
    pub repo: Repo,
    pub target: Target,
    pub runner: Box<dyn Runner>,
    pub sandboxes: SandboxFactory,
    pub signer: Signer,
    /// The paths of the inputs, for sandboxes that copy them.
    pub files: Vec<String>,
    pub cancels: Cancels,
    /// Says which tool is out of its range of versions. Finding out may start a process, so it waits until needed.
    version_trouble: OnceLock<Option<String>>,
}

pub struct Cancels {
    pub user: Cancel,
    /// The session's own, for when it has seen enough, has run out of time or finds its inputs changed.
    pub session: Cancel,
}

impl Harness {
    pub fn new(repo: &Repo, target: &Target, user_cancel: &Cancel) -> Result<Self> {
        Ok(Self {
            repo: repo.clone(),
            target: target.clone(),
            runner: runner::choose(target)?,
            sandboxes: SandboxFactory::new(&repo.root, &repo.common_dir)?,
            signer: Signer::new(repo),
            files: Vec::new(),
            cancels: Cancels { user: user_cancel.clone(), session: Cancel::new()? },
            version_trouble: OnceLock::new(),
        })
    }

    /// The reason for a missing result. A runner that is too old or too new complains of something else, such as
    /// an unknown test, so its version comes first.
    pub fn explain(&self, reason: &str) -> String {
        let find_trouble = || {
            let out_of_range = self.runner.versions().into_iter().find(|tool| tool.is_out_of_range());
            out_of_range.map(|tool| tool.to_string())
        };
        match self.version_trouble.get_or_init(find_trouble) {
            Some(trouble) if !reason.starts_with(trouble) => format!("{trouble}: {reason}"),
            _ => reason.to_owned(),
        }
    }

    /// The limits for whatever is no attempt: a hook, or the start of a warm process.
    pub fn usual_limits(&self) -> Limits<'_> {
        self.cancels.limits(self.target.timeout)
    }
}

impl Drop for Harness {
    /// No attempt is running any more. The job has a `Cancel` of its own, since a cancelled session needs it most.
    fn drop(&mut self) {
        let Some(job) = self.runner.clean_up() else { return };
        let Ok(cancel) = Cancel::new() else { return };
        let result = self.sandboxes.shell().run(&job, Limits::new(CLEAN_UP_TIMEOUT, &cancel), &mut ());
        if !result.succeeded() {
            tracing::warn!("{} could not clean up after its attempts: {}", self.runner.name(), result.output);
        }
    }
}

impl Cancels {
    pub fn limits(&self, deadline: Duration) -> Limits<'_> {
        Limits::new(deadline, &self.user).or_cancelled_by(&self.session)
    }

    pub fn any(&self) -> bool {
        self.user.is_cancelled() || self.session.is_cancelled()
    }
}
