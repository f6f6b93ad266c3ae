//! Builds the one Cargo target that holds a test, and learns the harness's names for its tests.

use super::harness::{self, Arguments, WHOLE_PROGRAM};
use super::modules::CrateModules;
use super::probe::{self, Recording, TestBinary};
use super::targets::{self, CargoTarget, LIST_MEMBERS, Manifest};
use super::workspace::{MANIFEST, Workspace};
use crate::model::TestId;
use crate::runner::builder::Builder;
use crate::runner::files::repository_path;
use crate::runner::target::Target;
use crate::runner::words::split_off_number;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The Cargo target that reaches the test's file.
pub struct Home {
    package_name: String,
    has_other_members: bool,
    /// The workspace's absolute folder.
    folder: PathBuf,
    cargo_target: CargoTarget,
    has_harness: bool,
    modules: CrateModules,
    /// The module path of the test's file, such as `cart::`.
    prefix: String,
}

#[derive(Default)]
pub struct Built {
    pub binary: TestBinary,
    /// The binary is one test, and lists none.
    pub lacks_harness: bool,
    /// The harness's names for the test. There are several if a macro expands it into cases.
    pub own_names: Vec<String>,
    /// The harness's names for all the tests of its file.
    pub file_names: BTreeSet<String>,
    /// Every test of the binary.
    pub tests: Vec<HarnessTest>,
}

pub struct HarnessTest {
    pub id: TestId,
    pub name: String,
}

impl Home {
    /// `package` is the package's folder, relative to the repository's root.
    pub fn find(target: &Target, package: &Path, workspace: &Workspace, builder: &mut Builder) -> Result<Self> {
        // A file that is built into several binaries makes a test of each. `adds #2` is the one in the second.
        let (_, number) = split_off_number(target.test.name());
        let manifest_path = target.root.join(package).join(MANIFEST);
        let folder = target.root.join(&workspace.folder);
        let mut members = targets::members(&builder.output_of(&target.job(LIST_MEMBERS, &folder))?)?;
        let has_other_members = members.len() > 1;
        // A package may take in a file from outside its own folder.
        members.sort_by_key(|member| member.manifest_path != manifest_path);
        let file = target.root.join(target.file());
        let mut homes_seen = 0;
        for mut member in members {
            member.targets.sort_by_key(CargoTarget::place_in_run);
            for cargo_target in member.targets.into_iter().filter(|cargo_target| cargo_target.selector().is_some()) {
                let modules = CrateModules::read(&cargo_target.src_path);
                let Some(prefix) = modules.prefix_of(&file).map(String::from) else { continue };
                homes_seen += 1;
                if homes_seen == number {
                    let package_name = member.name;
                    let has_harness = Manifest::read(&member.manifest_path)?.has_harness(&cargo_target);
                    return Ok(Self {
                        package_name,
                        has_other_members,
                        folder,
                        cargo_target,
                        has_harness,
                        modules,
                        prefix,
                    });
                }
            }
        }
        bail!("no Cargo target includes {}. Declare it with `mod`", target.test.path())
    }

    /// Calls `build` with the options that select the target, and gives those options with its result. Another member
    /// that does not build is no reason to refuse this one's test, so the package is then built by itself.
    pub fn with_selector<T>(
        &self,
        all_members: Vec<String>,
        mut build: impl FnMut(&[String]) -> Result<T>,
    ) -> (Vec<String>, Result<T>) {
        let can_leave_others_out = self.has_other_members && !all_members.is_empty();
        let mut selector = self.selector(all_members);
        let mut built = build(&selector);
        if built.is_err() && can_leave_others_out {
            selector = self.selector(vec![format!("--package={}", self.package_name)]);
            built = build(&selector);
        }
        (selector, built)
    }

    /// The options that build the target, given those that select the packages.
    fn selector(&self, packages: Vec<String>) -> Vec<String> {
        let qualified = |feature: &String| {
            let is_ambiguous = self.has_other_members && !feature.contains('/');
            if is_ambiguous { format!("{}/{feature}", self.package_name) } else { feature.clone() }
        };
        let features: Vec<String> = self.cargo_target.required_features.iter().map(qualified).collect();
        packages.into_iter().chain(self.cargo_target.selector()).chain(harness::feature_options(&features)).collect()
    }

    pub fn build(&self, target: &Target, selector: &[String], builder: &mut Builder) -> Result<TestBinary> {
        let recording = Recording::start(builder.scratch.join("binary.json"))?;
        let job = target
            .job(["cargo", "test", targets::NAME_ARTIFACTS], &self.folder)
            .args(recording.cargo_options()?)
            .args(selector)
            .args(Arguments::configured(&target.settings).for_cargo);
        let artifacts = targets::test_artifacts(&builder.output_of(&job)?);
        let own = artifacts.into_iter().find(|artifact| artifact.target.src_path == self.cargo_target.src_path);
        let own = own.with_context(|| format!("Cargo did not build {}. Check runner.args", self.package_name))?;
        let mut binaries = recording.binaries()?.into_iter();
        binaries.find(|binary| own.executable.as_ref() == Some(&binary.program)).context(probe::BYPASSED)
    }

    pub fn list_tests(&self, target: &Target, binary: TestBinary, builder: &mut Builder) -> Result<Built> {
        if !self.has_harness {
            let whole = TestId::new(&repository_path(&target.root, &self.cargo_target.src_path), WHOLE_PROGRAM);
            ensure!(target.test == whole, "its target has `harness = false`, and so is one test. Rerun {whole}");
            return Ok(Built { binary, lacks_harness: true, ..Built::default() });
        }
        let listing = builder.output_of(&binary.job(&target.root, &target.root).args(harness::LIST))?;
        let listed: Vec<&str> = harness::listed_tests(&listing).collect();
        let own_names = self.harness_names(split_off_number(target.test.name()).0, &listed);
        ensure!(
            !own_names.is_empty(),
            "Cargo built no test named {}{}. Check the name; if it needs a feature, set runner.features",
            self.prefix,
            target.test.name()
        );
        let in_file = target.file_tests.iter().flat_map(|name| self.harness_names(name, &listed));
        let file_names = in_file.chain(own_names.clone()).collect();
        let identify =
            |name: &str| Some(HarnessTest { id: self.modules.test_id(&target.root, name)?, name: name.into() });
        let tests = listed.into_iter().filter_map(identify).collect();
        Ok(Built { binary, lacks_harness: false, own_names, file_names, tests })
    }

    /// The listed test that a name from the file's source stands for, or else the cases that a macro made of it.
    fn harness_names(&self, name_in_file: &str, listed: &[&str]) -> Vec<String> {
        let name = format!("{}{name_in_file}", self.prefix);
        if listed.contains(&name.as_str()) {
            return vec![name];
        }
        let case_prefix = format!("{name}::");
        listed.iter().filter(|case| case.starts_with(&case_prefix)).map(|&case| case.to_owned()).collect()
    }
}
