//! The sections of the config that decide whether a run is green: `run`, `gate`, `quarantine` and `coverage`.

use super::argv::Argv;
use super::globs::Globs;
use crate::model::TestId;
use anyhow::{Result, ensure};
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    /// How often a test that failed is run again.
    pub retries: u32,
    /// The paths whose tests are left out.
    pub exclude: Globs,
    /// The branch that work is merged into, if git's idea of that is wrong.
    pub default_branch: Option<String>,
    /// The team's own command for the whole suite, in place of the built-in runners.
    pub command: Option<Argv>,
    /// The files, folders and globs at which that command writes its reports.
    pub reports: Vec<PathBuf>,
    /// The exit codes with which that command says that tests failed and nothing else did.
    pub failure_codes: Vec<u8>,
}

impl RunSettings {
    pub(super) fn check(&self) -> Result<()> {
        let has_command = self.command.is_some();
        ensure!(!has_command || !self.reports.is_empty(), "run.command needs run.reports, to say where it writes them");
        let is_used = has_command || (self.reports.is_empty() && self.failure_codes.is_empty());
        ensure!(is_used, "run.reports and run.failure_codes belong to run.command. Set that too");
        ensure!(
            !has_command || self.retries == 0,
            "flakelab cannot retry the tests of run.command. Take run.retries out"
        );
        Ok(())
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateSettings {
    /// A test that passes on a retry does not block.
    pub accept_retried_pass: bool,
    /// A test that fails in the baseline too does not block.
    pub allow_still_failing: bool,
    pub exemptions: Vec<Exemption>,
}

impl GateSettings {
    /// Whether anything here can let a failure through.
    pub fn may_excuse_failures(&self) -> bool {
        self.accept_retried_pass || self.allow_still_failing || !self.exemptions.is_empty()
    }

    pub(super) fn check(&self) -> Result<()> {
        for exemption in &self.exemptions {
            let test = &exemption.test;
            let fields = [&test.to_string(), &exemption.evidence, &exemption.remove_when];
            let is_filled_in = fields.iter().all(|field| !field.trim().is_empty());
            ensure!(is_filled_in, "the exemption for `{test}` needs its test, evidence and remove_when. Fill them in");
        }
        Ok(())
    }
}

/// One test whose pass on a retry does not block.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exemption {
    pub test: TestId,
    /// Why the team believes that the test's failures are not the product's.
    pub evidence: String,
    /// What has to happen for the exemption to end.
    pub remove_when: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QuarantineSettings {
    /// Tests that meet the conditions below are quarantined without anyone asking.
    pub auto: bool,
    /// The share of runs at which a test's outcome has to differ from the run before.
    pub flip_rate: f64,
    /// How many of the latest runs the flip rate is taken over.
    pub window: usize,
    /// How many runs a test needs before it is judged.
    pub min_runs: usize,
    /// For how many runs in a row the flip rate has to be reached.
    pub consecutive: usize,
    pub expiry_days: u16,
}

impl Default for QuarantineSettings {
    fn default() -> Self {
        Self { auto: true, flip_rate: 0.25, window: 30, min_runs: 5, consecutive: 3, expiry_days: 30 }
    }
}

impl QuarantineSettings {
    pub(super) fn check(&self) -> Result<()> {
        let is_a_share = self.flip_rate > 0.0 && self.flip_rate <= 1.0;
        ensure!(is_a_share, "quarantine.flip_rate must be above 0 and at most 1, such as 0.25");
        ensure!(self.window >= 2, "quarantine.window must be 2 or more");
        ensure!(self.consecutive >= 1, "quarantine.consecutive must be 1 or more");
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CoverageSettings {
    /// By how many percentage points coverage may fall below its recent mean.
    pub max_drop: f64,
    /// How many of the latest runs that mean is taken over.
    pub window: usize,
}

impl Default for CoverageSettings {
    fn default() -> Self {
        Self { max_drop: 2.0, window: 5 }
    }
}

impl CoverageSettings {
    pub(super) fn check(&self) -> Result<()> {
        ensure!((0.0..=100.0).contains(&self.max_drop), "coverage.max_drop must be from 0 to 100 points");
        ensure!(self.window >= 1, "coverage.window must be 1 or more");
        Ok(())
    }
}
