//! What is sent of a report and of a campaign, beside their attempts.

use super::{Packer, checks};
use crate::model::{
    Campaign, Company, Extent, Inputs, Isolation, Millis, Origin, RunEnd, Shard, Stop, TestId, secrets,
};
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// Stands in for the reasons why a run was incomplete, which may quote its log.
const UNSENT_GAP: &str = "something was unaccounted for, which the run's own log names";

#[derive(Debug, Serialize, Deserialize)]
pub struct SharedReport {
    pub origin: Origin,
    /// Of the file that was imported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// Only one of our own runs has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    run: Option<SharedExtent>,
}

/// When a run began, and how much it covered.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SharedExtent {
    started_at: Millis,
    selection: Option<String>,
    shard: Option<Shard>,
    nothing_to_do: bool,
    has_gaps: bool,
}

impl SharedExtent {
    pub fn of(extent: &Extent, started_at: Millis) -> Self {
        Self {
            started_at,
            selection: extent.selection.clone(),
            shard: extent.shard,
            nothing_to_do: extent.nothing_to_do,
            has_gaps: !extent.gaps.is_empty(),
        }
    }

    pub fn restored(&self) -> Extent {
        let gaps = Vec::from_iter(self.has_gaps.then(|| UNSENT_GAP.into()));
        Extent { selection: self.selection.clone(), shard: self.shard, nothing_to_do: self.nothing_to_do, gaps }
    }

    pub fn started_at(&self, ended_at: Millis) -> Millis {
        checks::time(self.started_at, ended_at)
    }
}

impl SharedReport {
    pub fn of(origin: &Origin, digest: Option<String>, end: Option<&RunEnd>, packer: &Packer) -> Self {
        // A target may be a URL with a password. The other fields are the names of commits and jobs.
        let target = origin.target.as_deref().map(|target| secrets::mask_credentials(&packer.secrets.mask(target)));
        let run = end.map(|end| SharedExtent::of(&end.extent, end.started_at));
        Self { origin: Origin { target, ..origin.clone() }, digest, run }
    }

    /// The end of the run, if it is one of our own. `events` is how many attempts it has.
    pub fn end(&self, events: u32, ended_at: Millis) -> Option<RunEnd> {
        let run = self.run.as_ref()?;
        Some(RunEnd { events, extent: run.restored(), started_at: run.started_at(ended_at), ..RunEnd::default() })
    }
}

/// A campaign's counts are worked out from its attempts.
#[derive(Debug, Serialize, Deserialize)]
pub struct SharedCampaign {
    test: TestId,
    runner: String,
    inputs: Inputs,
    commit: Option<String>,
    branch: Option<String>,
    company: Company,
    isolation: Option<Isolation>,
    judged_by_exit_code: bool,
    started_at: Millis,
    planned: u32,
    shard: Option<Shard>,
    jobs: u32,
    fresh_processes: u32,
    forked: u32,
    launched: u32,
    stop: Option<Stop>,
}

impl SharedCampaign {
    pub fn of(campaign: Campaign) -> Self {
        Self {
            test: campaign.test,
            runner: campaign.runner,
            inputs: campaign.inputs,
            commit: campaign.commit,
            branch: campaign.branch,
            company: campaign.company,
            isolation: campaign.isolation,
            judged_by_exit_code: campaign.judged_by_exit_code,
            started_at: campaign.started_at,
            planned: campaign.planned,
            shard: campaign.shard,
            jobs: campaign.jobs,
            fresh_processes: campaign.fresh_processes,
            forked: campaign.forked,
            launched: campaign.launched,
            stop: campaign.stop,
        }
    }

    pub fn restored(&self, ended_at: Millis) -> Result<Campaign> {
        checks::counts([self.planned, self.jobs, self.fresh_processes, self.forked, self.launched])?;
        let started_at = checks::time(self.started_at, ended_at);
        Ok(Campaign {
            test: self.test.clone(),
            runner: self.runner.clone(),
            inputs: self.inputs.clone(),
            commit: self.commit.clone(),
            branch: self.branch.clone(),
            company: self.company,
            isolation: self.isolation,
            judged_by_exit_code: self.judged_by_exit_code,
            started_at,
            elapsed_ms: ended_at.abs_diff(started_at),
            planned: self.planned,
            shard: self.shard,
            jobs: self.jobs,
            fresh_processes: self.fresh_processes,
            forked: self.forked,
            launched: self.launched,
            stop: self.stop,
            notes: vec!["It ran on another machine, and its output stayed there.".into()],
            ..Campaign::default()
        })
    }
}
