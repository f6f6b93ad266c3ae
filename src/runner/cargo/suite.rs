//! A whole Cargo package: each test binary as Cargo would start it, and then the doctests.

use super::doctests;
use super::harness::{self, Arguments, HarnessReading};
use super::modules::CrateModules;
use super::probe::{Recording, TestBinary};
use super::targets::{self, CargoTarget, Manifest};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::builder::Builder;
use crate::runner::exit_code::ExitCodeReading;
use crate::runner::files::{read_text, repository_path};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::sandbox::JobPaths;
use anyhow::{Context, Result};
use std::path::Path;

pub struct PackageRun<'a> {
    pub target: &'a Target,
    /// The package's folder, relative to the repository's root.
    pub package: &'a Path,
    pub paths: &'a JobPaths,
    pub request: &'a SuiteRequest,
}

impl PackageRun<'_> {
    pub fn steps(&self, builder: &mut Builder) -> Result<Vec<SuiteStep>> {
        let folder = self.target.root.join(self.package);
        let recording = Recording::start(self.paths.reports.join("binaries"))?;
        let build = self
            .target
            .job(["cargo", "test", "--tests", "--message-format=json-render-diagnostics"], &folder)
            .args(recording.cargo_options()?)
            .args(Arguments::configured(&self.target.settings).for_cargo);
        let artifacts = targets::artifacts(&builder.output_of(&build)?, &folder);
        let manifest = Manifest::parse(&read_text(&folder.join("Cargo.toml")))
            .with_context(|| format!("cannot read {}", self.package.join("Cargo.toml").display()))?;

        let mut steps = Vec::new();
        for binary in recording.binaries()? {
            let artifact = artifacts.iter().find(|artifact| artifact.executable.as_ref() == Some(&binary.program));
            let Some(artifact) = artifact else { continue };
            if manifest.has_harness(&artifact.target) {
                steps.extend(self.step_with_harness(&binary, &artifact.target, builder)?);
            } else {
                steps.extend(self.step_without_harness(&binary, &artifact.target));
            }
        }
        if artifacts.iter().any(|artifact| artifact.target.has_doctests_enabled) && self.asks_for_doctests() {
            steps.push(doctests::step(self.target, &folder, builder, self.request)?);
        }
        Ok(steps)
    }

    fn asks_for_doctests(&self) -> bool {
        self.request.files().iter().any(|file| doctests::may_be_in(&self.target.root.join(file)))
    }

    /// Returns `None` if none of the binary's tests was asked for.
    fn step_with_harness(
        &self,
        binary: &TestBinary,
        cargo_target: &CargoTarget,
        builder: &mut Builder,
    ) -> Result<Option<SuiteStep>> {
        let root = self.target.root.clone();
        let modules = CrateModules::read(&cargo_target.src_path);
        let mut job = harness::job(binary, self.target, self.paths);
        if self.request.is_resuming() {
            job = job.args(["--test-threads=1"]);
        }
        if !self.request.is_everything() {
            let listing = builder.output_of(&binary.job(&root, self.paths).args(harness::LIST))?;
            let is_wanted = |name: &&str| modules.test_id(&root, name).is_some_and(|test| self.request.admits(&test));
            let names: Vec<&str> = harness::listed_tests(&listing).filter(is_wanted).collect();
            if names.is_empty() {
                return Ok(None);
            }
            job = job.args(["--exact"]).args(names);
        }
        let identify = move |case: &Case| modules.test_id(&root, case.name());
        Ok(Some(SuiteStep { job, reading: Box::new(HarnessReading::for_suite()), identify: Box::new(identify) }))
    }

    /// A target with `harness = false` is one test, named `main`, and its exit code is the result.
    fn step_without_harness(&self, binary: &TestBinary, cargo_target: &CargoTarget) -> Option<SuiteStep> {
        let test = TestId::new(&repository_path(&self.target.root, &cargo_target.src_path), "main");
        if !self.request.admits(&test) {
            return None;
        }
        Some(SuiteStep {
            job: binary.job(&self.target.root, self.paths),
            reading: Box::new(ExitCodeReading),
            identify: Box::new(move |_| Some(test.clone())),
        })
    }
}
