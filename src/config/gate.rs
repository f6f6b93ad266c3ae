//! The `run`, `gate`, `quarantine`, `coverage` and `covers` sections.

use super::scan::Globs;
use crate::model::TestId;
use anyhow::{Result, ensure};
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    pub retries: u32,
    pub exclude: Globs,
    pub default_branch: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GateSettings {
    pub accept_retried_pass: bool,
    pub allow_still_failing: bool,
    pub exemptions: Vec<Exemption>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exemption {
    pub test: TestId,
    pub evidence: String,
    pub remove_when: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QuarantineSettings {
    pub auto: bool,
    pub flip_rate: f64,
    pub window: usize,
    pub min_runs: usize,
    pub consecutive: usize,
    pub expiry_days: u16,
}

impl Default for QuarantineSettings {
    fn default() -> Self {
        Self { auto: true, flip_rate: 0.25, window: 30, min_runs: 5, consecutive: 3, expiry_days: 30 }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CoverageSettings {
    /// In percentage points.
    pub max_drop: f64,
    pub window: usize,
}

impl Default for CoverageSettings {
    fn default() -> Self {
        Self { max_drop: 2.0, window: 5 }
    }
}

impl super::Config {
    pub(super) fn check_gate(&self) -> Result<()> {
        for Exemption { test, evidence, remove_when } in &self.gate.exemptions {
            let is_filled = [test.as_str(), evidence, remove_when].iter().all(|it| !it.trim().is_empty());
            ensure!(is_filled, "the exemption for `{test}` needs its test, evidence and remove_when. Fill them in");
        }
        let QuarantineSettings { flip_rate, window, consecutive, .. } = self.quarantine;
        ensure!(
            flip_rate > 0.0 && flip_rate <= 1.0,
            "quarantine.flip_rate must be above 0 and at most 1, such as 0.25"
        );
        ensure!(window >= 2, "quarantine.window must be 2 or more");
        ensure!(consecutive >= 1, "quarantine.consecutive must be 1 or more");
        ensure!((0.0..=100.0).contains(&self.coverage.max_drop), "coverage.max_drop must be from 0 to 100 points");
        ensure!(self.coverage.window >= 1, "coverage.window must be 1 or more");
        for key in self.covers.keys() {
            ensure!(Globs::try_from(vec![key.clone()]).is_ok(), "`{key}` under covers is no valid path pattern");
        }
        Ok(())
    }
}
