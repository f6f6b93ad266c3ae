//! Reruns the tests that a scan has flagged, and keeps the trust that lets a repository's config ask for that.

use super::scan::Verdicts;
use super::{App, CampaignResult, Proposal, Scan};
use crate::campaign::Plan;
use crate::config::{Config, approvals};
use crate::model::TestId;
use anyhow::Result;
use std::collections::BTreeSet;

/// How the approval that `flakelab trust` stores begins. The digest of the runner settings follows.
const TRUST_PREFIX: &str = "trust ";

/// The commands in the runner settings: the key of each in the config, and its words.
type RunnerCommands = Vec<(String, Vec<String>)>;

/// Whether a scan may rerun the tests that it flags.
pub enum Reruns {
    /// Each flagged test gets this many attempts, which may be none.
    Granted(u32),
    /// The config asks for reruns, and this user has not agreed to them.
    Untrusted,
}

impl App {
    /// `asked` is the count from the command line, which is its own consent. A count in the config came with the
    /// repository, so it needs the user's trust.
    pub fn reruns(&self, asked: Option<u32>) -> Result<Reruns> {
        let config = self.config()?;
        if let Some(runs) = asked {
            return Ok(Reruns::Granted(runs));
        }
        let runs = config.scan.rerun;
        if runs == 0 || approvals::contains(&self.repo.common_dir, &trust_approval(&config))? {
            Ok(Reruns::Granted(runs))
        } else {
            Ok(Reruns::Untrusted)
        }
    }

    /// Trusts the runner settings as they are now, in place of any that were trusted before. Returns their commands.
    pub fn trust(&self) -> Result<RunnerCommands> {
        let config = self.config()?;
        approvals::update(&self.repo.common_dir, |approved| {
            approved.retain(|approval| !approval.starts_with(TRUST_PREFIX));
            approved.insert(trust_approval(&config));
        })?;
        Ok(config.runner_commands())
    }

    /// Withdraws trust, and every approval of a single command too. Returns the commands in the runner settings.
    pub fn revoke_trust(&self) -> Result<RunnerCommands> {
        let config = self.config()?;
        approvals::update(&self.repo.common_dir, BTreeSet::clear)?;
        Ok(config.runner_commands())
    }

    /// Has `run` make one campaign for each flagged test, and adds the verdicts to the scan.
    ///
    /// A test that cannot be run leaves its findings as they are.
    pub fn confirm(&self, scan: &mut Scan, runs: u32, mut run: impl FnMut(&Proposal) -> Result<CampaignResult>) {
        let flagged: BTreeSet<TestId> = scan.findings().filter_map(|finding| finding.test.clone()).collect();
        let plan = Plan { runs: Some(runs), ..Plan::default() };
        let mut verdicts = Verdicts::new();
        for test in flagged {
            let result = self.propose(&test, &plan).and_then(|proposal| run(&proposal));
            verdicts.insert(test, result.map_err(|error| format!("{error:#}")));
        }
        scan.add_verdicts(verdicts);
    }
}

fn trust_approval(config: &Config) -> String {
    format!("{TRUST_PREFIX}{}", config.runner_digest())
}
