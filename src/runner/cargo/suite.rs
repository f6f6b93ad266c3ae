//! A whole Cargo workspace: each test binary as Cargo would start it, and then the doctests.

use super::doctests;
use super::harness::{self, Arguments, HarnessOptions, HarnessReading, WHOLE_PROGRAM};
use super::modules::CrateModules;
use super::probe::{self, Recording, TestBinary};
use super::targets::{self, CargoTarget, LIST_MEMBERS, Manifest, Package};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::builder::Builder;
use crate::runner::exit_code::ExitCodeReading;
use crate::runner::files::repository_path;
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

pub struct WorkspaceRun<'a> {
    pub target: &'a Target,
    /// The workspace's absolute folder.
    pub folder: PathBuf,
    /// The options that select its members.
    pub members: Vec<String>,
    pub paths: &'a JobPaths,
    pub request: &'a SuiteRequest,
}

impl WorkspaceRun<'_> {
    pub fn steps(&self, builder: &mut Builder) -> Result<Vec<SuiteStep>> {
        let arguments = Arguments::configured(&self.target.settings);
        let has_chosen_targets = arguments.choose_targets();
        let members = targets::members(&builder.output_of(&self.target.job(LIST_MEMBERS, &self.folder))?)?;
        // `cargo test` fails if an example does not build, though it runs none.
        if !has_chosen_targets && members.iter().flat_map(|member| &member.targets).any(CargoTarget::is_example) {
            builder.run(&self.cargo_test(&["--no-run"]))?;
        }

        let recording = Recording::start(self.paths.reports.join("binaries"))?;
        let [config, probe] = recording.cargo_options()?;
        let mut options = vec![targets::NAME_ARTIFACTS, &config, &probe];
        options.extend((!has_chosen_targets).then_some("--tests"));
        let artifacts = targets::test_artifacts(&builder.output_of(&self.cargo_test(&options))?);
        let binaries = recording.binaries()?;
        ensure!(binaries.len() >= artifacts.len(), probe::BYPASSED);

        let mut steps = Vec::new();
        for binary in binaries {
            let artifact = artifacts.iter().find(|artifact| artifact.executable.as_ref() == Some(&binary.program));
            let artifact = artifact.with_context(|| format!("Cargo did not say what {:?} tests", binary.program))?;
            if Manifest::read(&artifact.manifest_path)?.has_harness(&artifact.target) {
                steps.extend(self.step_with_harness(&binary, &artifact.target, builder)?);
            } else {
                steps.extend(self.step_without_harness(&binary, &artifact.target));
            }
        }
        // Cargo refuses `--doc` if no package that it was given has a library.
        let was_built =
            |member: &&Package| artifacts.iter().any(|artifact| artifact.manifest_path == member.manifest_path);
        let given = members.iter().filter(|member| !arguments.leave_out_packages() || was_built(member));
        if !has_chosen_targets {
            steps.extend(self.doctest_step(given, builder)?);
        }
        Ok(steps)
    }

    /// Returns `None` if none of the members has doctests, or none was asked for.
    pub fn doctest_step<'a>(
        &self,
        members: impl Iterator<Item = &'a Package>,
        builder: &Builder,
    ) -> Result<Option<SuiteStep>> {
        let has_doctests = members.flat_map(|member| &member.targets).any(CargoTarget::has_doctests);
        if !has_doctests || !self.asks_for_doctests() {
            return Ok(None);
        }
        doctests::step(self.cargo_test(&["--doc", "--no-fail-fast"]), self.target, builder, self.request).map(Some)
    }

    fn cargo_test(&self, options: &[&str]) -> Job {
        let job = self.target.job(["cargo", "test"], &self.folder).args(&self.members).args(options.iter().copied());
        job.args(Arguments::configured(&self.target.settings).for_cargo)
    }

    /// Only rustdoc knows every doctest, so nothing short of a selection goes by what the source shows.
    fn asks_for_doctests(&self) -> bool {
        let is_selection = self.request.only.is_some() && self.request.excluded_files.is_none();
        let may_hold_doctests = |file: &String| doctests::may_be_in(&self.target.root.join(file));
        !self.request.is_resuming() && (!is_selection || self.request.files().iter().any(may_hold_doctests))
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
        let mut options = HarnessOptions::configured(&self.target.settings);
        if self.request.is_resuming() {
            options.threads = Some(1);
        }
        let mut job = harness::job(binary, self.target, self.paths, options.into_arguments());
        if !self.request.is_everything() {
            let listing = builder.output_of(&binary.job(&root, &self.paths.root).args(harness::LIST))?;
            let is_asked_for =
                |name: &&str| modules.test_id(&root, name).is_some_and(|test| is_wanted(self.request, &test));
            let names: Vec<&str> = harness::listed_tests(&listing).filter(is_asked_for).collect();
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
        let test = TestId::new(&repository_path(&self.target.root, &cargo_target.src_path), WHOLE_PROGRAM);
        if !is_wanted(self.request, &test) {
            return None;
        }
        Some(SuiteStep {
            job: binary.job(&self.target.root, &self.paths.root),
            reading: Box::new(ExitCodeReading),
            identify: Box::new(move |_| Some(test.clone())),
        })
    }
}

/// Whether to run a test. Leaving out some files must not also leave out the tests that the source does not show.
pub fn is_wanted(request: &SuiteRequest, test: &TestId) -> bool {
    let Some(excluded) = &request.excluded_files else { return request.admits(test) };
    let is_in_shard = request.shard.is_none_or(|shard| shard.owns(test.as_str()));
    let has_finished = request.finished.as_ref().is_some_and(|finished| finished.contains(test));
    is_in_shard && !has_finished && !excluded.iter().any(|file| file == test.path())
}
