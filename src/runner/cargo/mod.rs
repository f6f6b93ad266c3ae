//! cargo test. The one target that holds the test is built once, and its binary is run directly.

mod build;
pub mod doctests;
mod harness;
mod modules;
pub mod nextest;
pub mod probe;
mod suite;
mod targets;
mod toolchain;
mod workspace;

use super::abilities::{OrderFreedom, Orders};
use super::builder::Builder;
use super::descriptor::{CiSetup, Descriptor};
use super::exit_code::ExitCodeReading;
use super::interface::{Launch, Runner, usual_support};
use super::suite::{SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::version::ToolVersion;
use super::words::words;
use crate::model::conditions::{Condition, ShuffleSeed};
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::sandbox::JobPaths;
use anyhow::Result;
use build::{Built, Home};
use harness::{Arguments, HarnessReading};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use suite::WorkspaceRun;
use workspace::{MANIFEST, Workspace};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "cargo",
    endings: &["rs"],
    claims: |_| true,
    new: Cargo::boxed,
    may_hide_tests: doctests::may_be_in,
    skips_nested_projects: true,
    can_run_with_other_tests: true,
    litter: &["target/"],
    // GitHub's machines come with Rust, and Cargo fetches what it needs.
    ci_setup: |_, _| CiSetup::default(),
    check_program: |_| None,
};

const NAME: &str = "cargo test";

struct Cargo {
    target: Target,
    /// The folder of `Cargo.toml`, relative to the repository's root.
    package: PathBuf,
    workspace: Workspace,
    /// The options that select the test's Cargo target. Only the build can tell, so it makes the command exact.
    selector: Option<Vec<String>>,
    built: Built,
}

impl Cargo {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        if doctests::is_doctest(&target.test) {
            return doctests::Doctest::boxed(target);
        }
        let package = target.required_folder_with(MANIFEST)?;
        let workspace = Workspace::around(&target.root, &package);
        Ok(Box::new(Self { target: target.clone(), package, workspace, selector: None, built: Built::default() }))
    }

    fn all_members(&self) -> Vec<String> {
        self.workspace.all_members(&self.target.settings)
    }

    /// The harness's arguments that select the test and the other tests that were asked for.
    fn selection(&self, tests_before: &[TestId]) -> Vec<String> {
        let mut selection = words(&["--exact"]);
        match self.target.company {
            Company::Alone => selection.extend_from_slice(&self.built.own_names),
            Company::File => selection.extend(self.built.file_names.iter().cloned()),
            Company::Suite | Company::Shuffled => return Vec::new(),
        }
        if !tests_before.is_empty() {
            let tests_before: HashSet<&TestId> = tests_before.iter().collect();
            let others = self.built.tests.iter().filter(|test| tests_before.contains(&test.id));
            selection.extend(others.map(|test| test.name.clone()));
            // On one thread, each test ends before the next begins.
            selection.push("--test-threads=1".into());
        }
        selection
    }

    fn typed_command(&self, tests_before: &[TestId]) -> Vec<String> {
        let arguments = Arguments::configured(&self.target.settings);
        let mut command = words(&["cargo", "test"]);
        command.extend(self.selector.clone().unwrap_or_else(|| self.all_members()));
        command.extend(arguments.for_cargo);
        if self.built.lacks_harness {
            return command;
        }
        command.push("--".into());
        if self.selector.is_some() {
            command.extend(self.selection(tests_before));
        } else if self.target.company == Company::Alone {
            command.push(self.target.test.name().into());
        }
        command.extend(arguments.for_harness);
        command
    }
}

impl Runner for Cargo {
    fn name(&self) -> &'static str {
        NAME
    }

    fn folder(&self) -> &Path {
        &self.workspace.folder
    }

    fn command(&self) -> Vec<String> {
        self.typed_command(&[])
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let home = Home::find(&self.target, &self.package, &self.workspace, builder)?;
        let mut selector = home.selector(self.all_members());
        let mut binary = home.build(&self.target, &selector, builder);
        // Another member that does not build is no reason to refuse this one's test.
        if binary.is_err() && home.has_other_members && !self.all_members().is_empty() {
            selector = home.selector(vec![format!("--package={}", home.package_name)]);
            binary = home.build(&self.target, &selector, builder);
        }
        self.selector = Some(selector);
        self.built = home.list_tests(&self.target, binary?, builder)?;
        Ok(())
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        match condition {
            Condition::After(_) | Condition::ShuffleSeed(_) if self.built.lacks_harness => {
                Err(Unsupported::new(condition, "a target without the harness is one test"))
            }
            Condition::After(_) => self.target.require_no_other_tests(condition),
            _ => usual_support(self, condition),
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        if self.built.lacks_harness {
            return Ok(Launch::new(self.built.binary.job(&self.target.root, &paths.root), ExitCodeReading));
        }
        let job = harness::job(&self.built.binary, &self.target, paths)
            .args(conditions.get().map(|ShuffleSeed(seed)| format!("--shuffle-seed={seed}")))
            .args(self.selection(conditions.tests_before()));
        Ok(Launch::new(job, HarnessReading::for_attempt()))
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        if self.built.lacks_harness {
            return cases.iter().collect();
        }
        // A test that runs its own binary again prints events too. The harness has the last word.
        self.built.own_names.iter().filter_map(|name| cases.iter().rfind(|case| case.name() == name)).collect()
    }

    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        if self.workspace.is_fixture(&self.target.root) {
            return Ok(Vec::new());
        }
        let folder = self.target.root.join(&self.workspace.folder);
        WorkspaceRun { target: &self.target, folder, members: self.all_members(), paths, request }.steps(builder)
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        // A person would need a nightly harness to shuffle.
        if conditions.has::<ShuffleSeed>() || self.supports_all(conditions).is_err() {
            return None;
        }
        Some(self.typed_command(conditions.tests_before()))
    }

    fn versions(&self) -> Vec<ToolVersion> {
        vec![toolchain::RUST.at(toolchain::version(&self.target))]
    }

    fn suite_command(&self) -> Vec<String> {
        let mut command = self.command();
        command.pop_if(|last| last == "--");
        command
    }

    fn judged_by_exit_code(&self) -> bool {
        self.built.lacks_harness
    }

    fn can_resume(&self) -> bool {
        true
    }
}

impl Orders for Cargo {
    fn freedom(&self) -> OrderFreedom {
        OrderFreedom::Seeded
    }

    fn keeps_shuffle(&self) -> bool {
        false
    }

    fn neighbours(&self, _known: &[TestId]) -> Vec<TestId> {
        self.built.tests.iter().map(|test| test.id.clone()).collect()
    }
}
