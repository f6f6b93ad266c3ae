//! Builds the one Cargo target that holds a test, and learns the harness's names for its tests.

use super::harness::{self, Arguments};
use super::modules::CrateModules;
use super::probe::{Recording, TestBinary};
use super::targets::{self, CargoTarget};
use crate::model::TestId;
use crate::runner::builder::Builder;
use crate::runner::target::Target;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;
use std::path::Path;

/// The Cargo target that reaches the test's file.
pub struct Home {
    /// The option that selects the target, such as `--lib`.
    pub selector: String,
    cargo_target: CargoTarget,
    modules: CrateModules,
    /// The module path of the test's file, such as `cart::`.
    prefix: String,
}

#[derive(Default)]
pub struct Built {
    pub binary: TestBinary,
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
    /// `folder` is the package's absolute folder.
    pub fn find(target: &Target, folder: &Path, builder: &mut Builder) -> Result<Self> {
        let metadata =
            builder.output_of(&target.job(["cargo", "metadata", "--no-deps", "--format-version=1"], folder))?;
        let mut cargo_targets = targets::from_metadata(&metadata, folder)?;
        // A file that is the root of one target and a module of another belongs to the first.
        let file = target.root.join(target.file());
        cargo_targets.sort_by_key(|cargo_target| cargo_target.src_path != file);
        for cargo_target in cargo_targets {
            let Some(selector) = cargo_target.selector() else { continue };
            let modules = CrateModules::read(&cargo_target.src_path);
            if let Some(prefix) = modules.prefix_of(&file).map(String::from) {
                return Ok(Self { selector, cargo_target, modules, prefix });
            }
        }
        bail!("no Cargo target includes {}. Declare it with `mod`", target.test.path())
    }

    pub fn build(&self, target: &Target, folder: &Path, builder: &mut Builder) -> Result<Built> {
        let recording = Recording::start(builder.scratch.join("binary.json"))?;
        let job = target
            .job(["cargo", "test"], folder)
            .args(recording.cargo_options()?)
            .args([&self.selector])
            .args(harness::feature_options(&self.cargo_target.required_features))
            .args(Arguments::configured(&target.settings).for_cargo)
            .args(["--"])
            .args(harness::LIST);
        let listing = builder.output_of(&job)?;
        let binary = recording.binaries()?.pop();
        let binary = binary.context("the project has its own Cargo runner. Set runner.command to use it")?;

        let listed: Vec<&str> = harness::listed_tests(&listing).collect();
        let own_names = self.harness_names(target.test.name(), &listed);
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
        Ok(Built { binary, own_names, file_names, tests: listed.into_iter().filter_map(identify).collect() })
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
