//! Folding verdicts into a scan, and the trust that lets config ask for that.

use super::{App, CampaignResult, Proposal, Scan};
use crate::campaign::Plan;
use crate::config::approvals;
use crate::model::TestId;
use anyhow::Result;
use std::collections::BTreeSet;

const TRUST: &str = "trust ";

/// How many attempts each flagged test gets.
pub enum Reruns {
    Granted(u32),
    /// Config asks for them, and this user has not agreed.
    Untrusted,
}

impl App {
    /// A count on the command line is its own consent. One in config came with the repository.
    pub fn reruns(&self, asked: Option<u32>) -> Result<Reruns> {
        let config = self.config()?;
        Ok(match (asked, config.scan.rerun) {
            (Some(runs), _) | (None, runs @ 0) => Reruns::Granted(runs),
            (None, runs)
                if approvals::contains(&self.repo.common_dir, &format!("{TRUST}{}", config.runner_digest()))? =>
            {
                Reruns::Granted(runs)
            }
            (None, _) => Reruns::Untrusted,
        })
    }

    /// Trusts the runner settings as they are now, or with `false` withdraws every approval. Returns them.
    pub fn trust(&self, granted: bool) -> Result<Vec<(String, Vec<String>)>> {
        let config = self.config()?;
        approvals::update(&self.repo.common_dir, |keys| {
            keys.retain(|key| granted && !key.starts_with(TRUST));
            keys.extend(granted.then(|| format!("{TRUST}{}", config.runner_digest())));
        })?;
        Ok(config.runner_commands())
    }

    /// Has `run` make one campaign per flagged test. A test that cannot be run leaves its findings as they are.
    pub fn confirm(&self, scan: &mut Scan, runs: u32, mut run: impl FnMut(&Proposal) -> Result<CampaignResult>) {
        let tests: BTreeSet<TestId> = scan.findings().filter_map(|finding| finding.test.clone()).collect();
        let plan = Plan { runs: Some(runs), ..Plan::default() };
        let answer = |test: TestId| {
            let answer = self.propose(&test, &plan).and_then(|proposal| run(&proposal));
            (test, answer.map_err(|error| format!("{error:#}")))
        };
        scan.fold(tests.into_iter().map(answer).collect());
    }
}
