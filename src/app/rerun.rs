//! Proposing and running a campaign.

use super::App;
use crate::campaign::{self, Plan, Progress};
use crate::config::approvals;
use crate::model::{Attempt, Campaign, Company, TestId};
use crate::policy::history::passed_with_other_tests;
use crate::runner::{self, Target};
use crate::sandbox::Cancel;
use crate::store::{CampaignId, Store};
use anyhow::Result;
use std::time::Duration;

/// What a campaign would run. Making one runs nothing.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub plan: Plan,
    pub command: Vec<String>,
    pub folder: String,
    /// The hooks, and the variables from config, each with its label.
    pub extras: Vec<(&'static str, Vec<String>)>,
    /// The same for every test that is run in the same way.
    approval: String,
    pub(super) target: Target,
}

#[derive(Clone, Debug)]
pub struct CampaignResult {
    pub id: CampaignId,
    pub campaign: Campaign,
    /// The first failure, else the first error.
    pub telling: Option<Attempt>,
    /// Set when it always fails alone, yet has passed on the same inputs in this company.
    pub passed_in: Option<Company>,
}

impl Proposal {
    pub fn test(&self) -> &TestId {
        &self.target.test
    }

    /// Whether one approval covers both.
    pub fn is_run_like(&self, other: &Self) -> bool {
        self.approval == other.approval
    }

    #[cfg(test)]
    pub fn sample(test: &TestId, command: &[&str]) -> Self {
        let (root, line, file_tests, company, timeout, settings) = Default::default();
        let target = Target { root, test: test.clone(), line, file_tests, company, timeout, settings };
        let (plan, folder, extras, approval) = Default::default();
        Self { plan, command: command.iter().map(|&word| word.into()).collect(), folder, extras, approval, target }
    }
}

impl App {
    pub(super) fn target(&self, test: &TestId, company: Company, timeout: Duration) -> Result<Target> {
        anyhow::ensure!(
            self.repo.root.join(test.path()).is_file(),
            "there is no file {} here, so this test cannot be rerun. It was removed, or is known only from reports",
            test.path()
        );
        let sites = self.tests_in(test.path());
        Ok(Target {
            root: self.repo.root.clone(),
            test: test.clone(),
            line: sites.iter().rfind(|site| site.id.covers(test)).map(|site| site.line),
            file_tests: sites.iter().map(|site| site.id.name().into()).collect(),
            company,
            timeout,
            settings: self.config()?.runner_for(test.path()),
        })
    }

    pub fn propose(&self, test: &TestId, plan: &Plan) -> Result<Proposal> {
        let target = self.target(test, plan.company, plan.timeout)?;
        let (runner, settings) = (runner::choose(&target)?, &target.settings);
        let (command, folder) = (runner.command(), runner.folder().to_string_lossy().into_owned());
        let program = if settings.command.is_some() { "" } else { &command[0] };
        let approval = format!("run {} in ./{folder} as {program} with {}", runner.name(), settings.digest());
        Ok(Proposal { plan: plan.clone(), command, folder, extras: target.extras(), approval, target })
    }

    pub fn is_approved(&self, proposal: &Proposal) -> Result<bool> {
        approvals::contains(&self.repo.common_dir, &proposal.approval)
    }

    pub fn approve(&self, proposal: &Proposal) -> Result<()> {
        approvals::update(&self.repo.common_dir, |keys| _ = keys.insert(proposal.approval.clone()))
    }

    pub fn rerun(&self, proposal: &Proposal, cancel: &Cancel, progress: Progress) -> Result<CampaignResult> {
        let Proposal { target, plan, .. } = proposal;
        let store = Store::open(&self.store)?;
        let (id, campaign) =
            campaign::run(&self.repo, &store, (target, runner::choose(target)?), plan, cancel, progress)?;
        let earlier = store.campaigns(Some(&target.test))?;
        let passed_in = passed_with_other_tests(&campaign, earlier.iter().map(|(_, earlier)| earlier));
        Ok(CampaignResult { id, telling: store.first_problem(id)?, passed_in, campaign })
    }
}
