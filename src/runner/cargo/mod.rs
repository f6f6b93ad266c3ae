//! cargo test. The one target that holds the test is built once, and its binary is run directly.

mod build;
pub mod doctests;
mod harness;
mod line_table;
mod modules;
pub mod nextest;
mod preload;
pub mod probe;
mod schedule;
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
use crate::model::conditions::{CompareState, Condition, HashSeed, Restore, ShuffleSeed};
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::sandbox::JobPaths;
use anyhow::Result;
use build::{Built, Home};
use harness::{Arguments, HarnessOptions, HarnessReading};
use preload::Preload;
use schedule::{Means, Schedule};
use std::collections::HashMap;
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
const THREADS_VARIABLE: &str = "RUST_TEST_THREADS";

struct Cargo {
    target: Target,
    /// The folder of `Cargo.toml`, relative to the repository's root.
    package: PathBuf,
    workspace: Workspace,
    /// The options that select the test's Cargo target. Only the build can tell, so it makes the command exact.
    selector: Option<Vec<String>>,
    built: Built,
    preload: Preload,
}

impl Cargo {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        if doctests::is_doctest(&target.test) {
            return doctests::Doctest::boxed(target);
        }
        let package = target.required_folder_with(MANIFEST)?;
        let workspace = Workspace::around(&target.root, &package);
        Ok(Box::new(Self {
            target: target.clone(),
            package,
            workspace,
            selector: None,
            built: Built::default(),
            preload: Preload::default(),
        }))
    }

    fn all_members(&self) -> Vec<String> {
        self.workspace.all_members(&self.target.settings)
    }

    /// The number of test threads, if the arguments, the environment or Cargo's config set it.
    fn configured_threads(&self) -> Option<usize> {
        let variable = self.built.binary.variable(THREADS_VARIABLE).or_else(|| self.target.variable(THREADS_VARIABLE));
        HarnessOptions::configured(&self.target.settings).threads.or_else(|| variable?.parse().ok())
    }

    fn schedule(&self, conditions: &Conditions) -> Schedule {
        let means = Means { has_library: self.preload.is_ready(), configured_threads: self.configured_threads() };
        Schedule::new(&self.built, self.target.company, conditions, &means)
    }

    fn typed_command(&self, conditions: &Conditions) -> Vec<String> {
        let arguments = Arguments::configured(&self.target.settings);
        let mut command = words(&["cargo", "test"]);
        command.extend(self.selector.clone().unwrap_or_else(|| self.all_members()));
        command.extend(arguments.for_cargo);
        if self.built.lacks_harness {
            return command;
        }
        command.push("--".into());
        if self.selector.is_some() {
            command
                .extend(self.schedule(conditions).typed_arguments(HarnessOptions::configured(&self.target.settings)));
            return command;
        }
        if self.target.company == Company::Alone {
            command.push(self.target.test.name().into());
        }
        command.extend(arguments.for_harness);
        command
    }

    fn launch_harness(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        let schedule = self.schedule(conditions);
        let arguments = schedule.arguments(HarnessOptions::configured(&self.target.settings));
        let mut job = harness::job(&self.built.binary, &self.target, paths, arguments)
            .args(conditions.get().map(|ShuffleSeed(seed)| format!("--shuffle-seed={seed}")));
        let compares_state = conditions.has::<CompareState>() || conditions.has::<Restore>();
        if compares_state {
            job = job.env("FLAKELAB_RUST_JUDGED", self.built.own_names.join("\n"));
        }
        if compares_state || schedule.holds_tests() || Preload::is_needed_for(conditions) {
            job = self.preload.add_to(schedule.instruct_library(job, paths)?, paths, conditions)?;
        }
        let reading = if schedule.is_reordered() {
            HarnessReading::in_order(schedule.tests)
        } else {
            HarnessReading::for_attempt()
        };
        Ok(Launch::new(job, reading))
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
        self.typed_command(&Conditions::none())
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let home = Home::find(&self.target, &self.package, &self.workspace, builder)?;
        let (selector, binary) =
            home.with_selector(self.all_members(), |selector| home.build(&self.target, selector, builder));
        self.selector = Some(selector);
        self.built = home.list_tests(&self.target, binary?, builder)?;
        let folder = self.target.root.join(&self.workspace.folder);
        self.preload.build(&self.target, &folder, &self.built.binary.program, builder);
        Ok(())
    }

    fn turn_to(&mut self, target: &Target) -> bool {
        let Some(test) = self.built.tests.iter().find(|test| test.id == target.test) else { return false };
        self.built.own_names = vec![test.name.clone()];
        self.target = target.clone();
        true
    }

    fn build_for_delays(&mut self, _: &mut Builder) -> Result<()> {
        self.preload.read_line_table(&self.target.root)
    }

    fn stacks_of_hang(&self, paths: &JobPaths) -> String {
        self.preload.stacks_of_hang(paths)
    }

    fn prepare_for_conditions(&mut self) {
        self.preload.want();
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        match condition {
            Condition::After(_)
            | Condition::Beside(_)
            | Condition::ShuffleSeed(_)
            | Condition::CompareState(_)
            | Condition::Restore(_)
                if self.built.lacks_harness =>
            {
                Err(Unsupported::new(condition, "a target without the harness is one test"))
            }
            Condition::Beside(_) if self.configured_threads() == Some(1) => {
                Err(Unsupported::new(condition, "the tests are set to run on one thread"))
            }
            Condition::After(_) | Condition::Beside(_) => self.target.require_no_other_tests(condition),
            Condition::HashSeed(_)
            | Condition::CompareState(_)
            | Condition::Restore(_)
            | Condition::Delays(_)
            | Condition::TraceLines(_) => self.preload.supports(condition),
            _ => usual_support(self, condition),
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        if !self.built.lacks_harness {
            return self.launch_harness(paths, conditions);
        }
        let mut job = self.built.binary.job(&self.target.root, &paths.root);
        if Preload::is_needed_for(conditions) {
            job = self.preload.add_to(job, paths, conditions)?;
        }
        Ok(Launch::new(job, ExitCodeReading))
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
        // A person would need a nightly harness to shuffle, and our library for a hash seed or another order.
        let is_beyond_cargo =
            conditions.has::<ShuffleSeed>() || conditions.has::<HashSeed>() || self.schedule(conditions).is_reordered();
        (!is_beyond_cargo && self.supports_all(conditions).is_ok()).then(|| self.typed_command(conditions))
    }

    fn has_random_hash_seed(&self) -> bool {
        self.preload.is_ready()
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
        if self.preload.is_ready() { OrderFreedom::Exact } else { OrderFreedom::Seeded }
    }

    fn keeps_shuffle(&self) -> bool {
        false
    }

    fn neighbours(&self, _known: &[TestId]) -> Vec<TestId> {
        self.built.tests.iter().map(|test| test.id.clone()).collect()
    }

    fn tests_of(&self, _: &JobPaths, cases: &[Case], _wanted: &[TestId]) -> Vec<Option<TestId>> {
        let by_name: HashMap<&str, &TestId> = self.built.tests.iter().map(|test| (&*test.name, &test.id)).collect();
        cases.iter().map(|case| by_name.get(case.name()).copied().cloned()).collect()
    }
}
