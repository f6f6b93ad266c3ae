//! Proposes a campaign, and runs it.

use super::App;
use crate::campaign::{self, Plan, Progress};
use crate::checkout::Checkout;
use crate::config::{RunnerSettings, approvals};
use crate::detect::TestSite;
use crate::model::{Attempt, Campaign, Company, TestId};
use crate::policy::history::passed_with_other_tests;
use crate::runner::{self, Target};
use crate::sandbox::Cancel;
use crate::store::{CampaignId, Store};
use anyhow::{Context, Result, ensure};
use std::time::Duration;

/// What would be run for a test, so that the user can agree to it. Making a proposal runs nothing.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub plan: Plan,
    pub command: Vec<String>,
    pub folder: String,
    /// The hooks and the variables that the settings add to the command, each after its label.
    pub extras: Vec<(&'static str, Vec<String>)>,
    /// The key under which the user's consent is kept. All tests that are run in the same way share it.
    approval: String,
    pub(super) target: Target,
}

#[derive(Clone, Debug)]
pub struct CampaignResult {
    pub id: CampaignId,
    pub campaign: Campaign,
    /// The first failure, or else the first attempt without a result.
    pub first_problem: Option<Attempt>,
    /// If the test always fails alone, the other tests with which it has passed on the same inputs.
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
        Self {
            plan: Plan::default(),
            command: command.iter().map(|&word| word.into()).collect(),
            folder: String::new(),
            extras: Vec::new(),
            approval: String::new(),
            target: Target { test: test.clone(), ..Target::default() },
        }
    }
}

impl App {
    /// Gathers what a runner needs to know about a test.
    pub(super) fn target(&self, test: &TestId, company: Company, timeout: Duration) -> Result<Target> {
        self.target_with(test, company, timeout, self.config()?.runner_for(test.path()))
    }

    fn target_with(
        &self,
        test: &TestId,
        company: Company,
        timeout: Duration,
        settings: RunnerSettings,
    ) -> Result<Target> {
        let path = test.path();
        ensure!(
            self.repo.root.join(path).is_file(),
            "there is no file {path} here, so this test cannot be rerun. It was removed, or is known only from reports"
        );
        let tests_in_file = self.tests_in(path);
        Ok(Target {
            root: self.repo.root.clone(),
            test: test.clone(),
            line: line_of(test, &tests_in_file),
            file_tests: tests_in_file.iter().map(|site| site.id.name().into()).collect(),
            company,
            timeout,
            settings,
            python_path: None,
        })
    }

    pub fn propose(&self, test: &TestId, plan: &Plan) -> Result<Proposal> {
        let target = self.target(test, plan.company, plan.timeout)?;
        let runner = runner::choose(&target)?;
        let command = runner.command();
        let folder = runner.folder().to_string_lossy().into_owned();
        // A configured command is covered by the digest of the settings, and its first word may be the test's file.
        let program = if target.settings.command.is_some() { "" } else { &command[0] };
        let approval = format!("run {} in ./{folder} as {program} with {}", runner.name(), target.settings.digest());
        Ok(Proposal { plan: plan.clone(), command, folder, extras: target.extras(), approval, target })
    }

    pub fn is_approved(&self, proposal: &Proposal) -> Result<bool> {
        approvals::contains(&self.repo.common_dir, &proposal.approval)
    }

    pub fn approve(&self, proposal: &Proposal) -> Result<()> {
        approvals::update(&self.repo.common_dir, |keys| keys.extend([proposal.approval.clone()]))
    }

    pub fn rerun(&self, proposal: &Proposal, cancel: &Cancel, progress: Progress) -> Result<CampaignResult> {
        let store = Store::open(&self.store)?;
        let (mut checkout, target) = self.check_out(proposal)?;
        let (id, mut campaign) = campaign::run(&mut checkout, &target, &proposal.plan, &store, cancel, progress)?;
        // The runner may know a test that the source does not show, so a slip in a full ID only shows now.
        if campaign.tally.passes + campaign.tally.fails == 0 {
            campaign.notes.extend(self.suggestion_for(&target.test));
        }
        if campaign.tally.fails > 0 {
            self.keep_uncommitted_work(&target.test, &campaign.inputs);
        }
        let all_campaigns = store.campaigns(Some(&target.test))?;
        let passed_in = passed_with_other_tests(&campaign, all_campaigns.iter().map(|(_, other)| other));
        Ok(CampaignResult { id, first_problem: store.first_problem(id)?, passed_in, campaign })
    }

    /// The files that a proposal is to run against, and its test as it is there.
    pub(super) fn check_out(&self, proposal: &Proposal) -> Result<(Checkout, Target)> {
        let proposed = &proposal.target;
        let Some(revision) = &proposal.plan.revision else {
            return Ok((Checkout::working_tree(&self.repo)?, proposed.clone()));
        };
        let checkout = Checkout::commit(&self.repo, revision)?;
        let target = self.target_in(&checkout, &proposed.test, proposed).with_context(|| format!("at {revision}"))?;
        Ok((checkout, target))
    }

    /// The app as it would be in a commit's checkout.
    pub(super) fn in_checkout(&self, checkout: &Checkout) -> Self {
        Self { repo: checkout.repo().clone(), last_good: None, ..self.clone() }
    }

    /// A test as it is in a commit's checkout. The settings stay those of the `proposed` target, which the user has
    /// seen, whatever the commit has.
    pub(super) fn target_in(&self, checkout: &Checkout, test: &TestId, proposed: &Target) -> Result<Target> {
        let at_commit = self.in_checkout(checkout);
        let mut target = at_commit.target_with(test, proposed.company, proposed.timeout, proposed.settings.clone())?;
        if test.path().ends_with(".py") {
            target.python_path = runner::search_path_for_commit(&target, &self.repo.root);
        }
        Ok(target)
    }
}

/// The line that defines a test, or the function that it is a case of.
fn line_of(test: &TestId, sites: &[TestSite]) -> Option<u32> {
    // In Ruby, namesakes are numbered in the order of the source.
    if test.path().ends_with(".rb") {
        let (name, number) = runner::split_off_number(test.name());
        let mut namesakes = sites.iter().filter(|site| site.id.name() == name);
        let site = sites.iter().find(|site| site.id == *test).or(namesakes.nth(number.saturating_sub(1) as usize));
        return site.map(|site| site.line);
    }
    sites.iter().rfind(|site| site.id.covers(test)).map(|site| site.line)
}
