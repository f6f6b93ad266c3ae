//! cargo-nextest. The binaries are built once, and nextest itself runs them under the project's profile, so that its
//! setup scripts, variables and timeouts hold.

mod config;
mod listing;
mod names;
mod reading;

pub use names::PackageBinaries;

use super::build::Home;
use super::doctests::{self, Doctest};
use super::harness::feature_options;
use super::preload::Preload;
use super::suite::{WorkspaceRun, is_wanted};
use super::toolchain;
use super::workspace::{MANIFEST, Workspace};
use crate::model::conditions::{Condition, HashSeed};
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::runner::abilities::{OrderFreedom, Orders};
use crate::runner::builder::Builder;
use crate::runner::descriptor::{CiSetup, Descriptor};
use crate::runner::interface::{Launch, Runner, usual_support};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::runner::unsupported::Unsupported;
use crate::runner::version::{Tool, ToolVersion, Version};
use crate::runner::words::words;
use crate::sandbox::JobPaths;
use anyhow::{Context, Result};
use listing::{ListedTest, Listing};
use reading::NextestReading;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "nextest",
    claims,
    new: Nextest::boxed,
    ci_setup: |_, _| CiSetup { action: Some("taiki-e/install-action@nextest"), ..CiSetup::default() },
    ..super::DESCRIPTOR
};

const NEXTEST: Tool = Tool { name: "cargo-nextest", oldest: &[0, 9, 49], newest: &[0, 9] };
const PROGRAM: &str = "cargo-nextest";
/// nextest's exit code when tests have failed, and nothing else has.
const FAILURE_CODE: i32 = 100;
/// The configured options that a run needs too. The others only choose what is built and listed.
const RUN_OPTIONS: [&str; 3] = ["--profile", "-P", "--run-ignored"];

/// Configured arguments may have been written for `cargo test`, and only that can shuffle.
fn claims(target: &Target) -> bool {
    let is_configured = |package: PathBuf| {
        target.root.join(Workspace::around(&target.root, &package).folder).join(config::PATH).is_file()
    };
    let search_path = target.variable("PATH").unwrap_or_default();
    target.settings.args.is_empty()
        && target.company != Company::Shuffled
        && target.nearest_folder_with(&[MANIFEST]).is_some_and(is_configured)
        && std::env::split_paths(&search_path).any(|folder| folder.join(PROGRAM).is_file())
}

struct Nextest {
    target: Target,
    /// The folder of `Cargo.toml`, relative to the repository's root.
    package: PathBuf,
    workspace: Workspace,
    /// The options that select the test's Cargo target, once the build has found it.
    selector: Option<Vec<String>>,
    /// The tests of its binary.
    tests: Vec<ListedTest>,
    /// The options with which nextest uses the binaries that are built already.
    reuse: Vec<String>,
    preload: Preload,
}

impl Nextest {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        if doctests::is_doctest(&target.test) {
            return Doctest::boxed(&without_arguments(target));
        }
        let package = target.required_folder_with(MANIFEST)?;
        let workspace = Workspace::around(&target.root, &package);
        let target = target.clone();
        Ok(Box::new(Self {
            target,
            package,
            workspace,
            selector: None,
            tests: Vec::new(),
            reuse: Vec::new(),
            preload: Preload::default(),
        }))
    }

    /// The options that say what to build, given those that select packages and targets.
    fn build_options(&self, selector: &[String]) -> Vec<String> {
        let settings = &self.target.settings;
        let mut options = selector.to_vec();
        options.extend(feature_options(&settings.features));
        options.extend_from_slice(&settings.args);
        options
    }

    fn all_members(&self) -> Vec<String> {
        self.workspace.all_members(&self.target.settings)
    }

    fn list(&self, selector: &[String], builder: &mut Builder) -> Result<Listing> {
        Listing::build(&self.target, &self.target.root.join(self.folder()), &self.build_options(selector), builder)
    }

    fn is_own(&self, test: &ListedTest) -> bool {
        self.target.test.covers(&test.id)
    }

    /// The options that select the test and the other tests that were asked for.
    fn selection(&self, tests_before: &[TestId]) -> Vec<String> {
        let is_chosen = |test: &&ListedTest| match self.target.company {
            Company::Alone => self.is_own(test) || tests_before.contains(&test.id),
            Company::File => test.id.path() == self.target.test.path(),
            Company::Suite | Company::Shuffled => true,
        };
        let mut options = any_of(self.tests.iter().filter(is_chosen).map(ListedTest::filter_in_target));
        if !tests_before.is_empty() {
            // One at a time, each test ends before the next begins.
            options.push("--test-threads=1".into());
        }
        options
    }

    fn run(&self, paths: &JobPaths, options: Vec<String>) -> Result<Launch> {
        let folder = paths.root.join(self.folder());
        let report = paths.reports.join("nextest.xml");
        let config = config::write_copy(&self.target.root.join(self.folder()), &paths.cache, &report)?;
        let job = self
            .target
            .job(["cargo", "nextest", "run", "--no-fail-fast", "--status-level=pass"], &folder)
            .args([format!("--config-file={}", config.display()), format!("--workspace-remap={}", folder.display())])
            .args(&self.reuse)
            .args(run_options(&self.target.settings.args))
            .args(options);
        Ok(Launch::new(job, NextestReading::new(report)))
    }

    fn typed_command(&self, tests_before: &[TestId]) -> Vec<String> {
        let selection = match self.selector {
            Some(_) => self.selection(tests_before),
            None if self.target.company == Company::Alone => vec![self.target.test.name().into()],
            None => Vec::new(),
        };
        [self.suite_command(), selection].concat()
    }
}

impl Runner for Nextest {
    fn name(&self) -> &'static str {
        "cargo nextest"
    }

    fn folder(&self) -> &Path {
        &self.workspace.folder
    }

    fn command(&self) -> Vec<String> {
        self.typed_command(&[])
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let home = Home::find(&self.target, &self.package, &self.workspace, builder)?;
        let (selector, listing) = home.with_selector(self.all_members(), |selector| self.list(selector, builder));
        self.selector = Some(selector);
        let mut listing = listing?;
        let own = listing.tests.iter().find(|test| self.is_own(test)).with_context(|| {
            let name = self.target.test.name();
            format!("nextest would run no test named {name}. Check the name, its features and the profile's filter")
        })?;
        let folder = self.target.root.join(&self.workspace.folder);
        self.preload.build(&self.target, &folder, &own.program, builder);
        listing.keep_only(&own.binary.clone());
        self.reuse = listing.save(builder.scratch)?;
        self.tests = listing.tests;
        Ok(())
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
            Condition::After(_) => self.target.require_no_other_tests(condition),
            Condition::ShuffleSeed(_) => {
                Err(Unsupported::new(condition, "nextest cannot shuffle tests. `runner.use: cargo` can"))
            }
            Condition::HashSeed(_) | Condition::Delays(_) | Condition::TraceLines(_) => {
                self.preload.supports(condition)
            }
            Condition::Beside(_) | Condition::CompareState(_) | Condition::Restore(_) => {
                Err(Unsupported::new(condition, "nextest gives each test a process of its own"))
            }
            _ => usual_support(self, condition),
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let mut launch =
            self.run(paths, [words(&["--retries=0"]), self.selection(conditions.tests_before())].concat())?;
        if Preload::is_needed_for(conditions) {
            launch.job = self.preload.add_to(launch.job, paths, conditions)?;
        }
        Ok(launch)
    }

    fn pick<'a>(&self, _: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let own: Vec<&ListedTest> = self.tests.iter().filter(|test| self.is_own(test)).collect();
        cases.iter().filter(|case| own.iter().any(|test| test.name == case.name())).collect()
    }

    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        if self.workspace.is_fixture(&self.target.root) {
            return Ok(Vec::new());
        }
        let listing = self.list(&self.all_members(), builder)?;
        self.reuse = listing.save(builder.scratch)?;
        let wanted: Vec<&ListedTest> = listing.tests.iter().filter(|test| is_wanted(request, &test.id)).collect();
        let mut steps = Vec::new();
        if !wanted.is_empty() {
            let is_everything = request.is_everything() && self.target.settings.args.is_empty();
            let filters = wanted.iter().map(|test| test.filter_in_workspace());
            let selection = if is_everything { Vec::new() } else { any_of(filters) };
            let Launch { job, reading, .. } = self.run(paths, selection)?;
            let ids: HashMap<(String, String), TestId> =
                wanted.iter().map(|test| ((test.binary.clone(), test.name.clone()), test.id.clone())).collect();
            let identify = move |case: &Case| ids.get(&(case.suite.clone(), case.name().to_owned())).cloned();
            steps.push(SuiteStep { job, reading, identify: Box::new(identify) });
        }

        // nextest cannot run doctests, and a gate without them would be green where `cargo test` is not.
        let target = &without_arguments(&self.target);
        let folder = target.root.join(self.folder());
        let run =
            WorkspaceRun { target, folder, members: self.workspace.all_members(&target.settings), paths, request };
        steps.extend(run.doctest_step(listing.members()?.iter(), builder)?);
        Ok(steps)
    }

    fn versions(&self) -> Vec<ToolVersion> {
        let nextest = NEXTEST.at(Version::of_program(PROGRAM, &["--version"]));
        vec![nextest, toolchain::RUST.at(toolchain::version(&self.target))]
    }

    fn suite_command(&self) -> Vec<String> {
        let selector = self.selector.clone().unwrap_or_else(|| self.all_members());
        [words(&["cargo", "nextest", "run"]), self.build_options(&selector)].concat()
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        // A person would need our library for a hash seed.
        let can_be_typed = !conditions.has::<HashSeed>() && self.supports_all(conditions).is_ok();
        can_be_typed.then(|| self.typed_command(conditions.tests_before()))
    }

    fn has_random_hash_seed(&self) -> bool {
        self.preload.is_ready()
    }

    fn is_failure_code(&self, code: i32) -> bool {
        [FAILURE_CODE, super::harness::FAILURE_CODE].contains(&code)
    }
}

/// Each test has a process of its own, so one can pollute another only through files.
impl Orders for Nextest {
    fn freedom(&self) -> OrderFreedom {
        OrderFreedom::Fixed
    }

    fn keeps_shuffle(&self) -> bool {
        false
    }

    fn neighbours(&self, _known: &[TestId]) -> Vec<TestId> {
        self.tests.iter().map(|test| test.id.clone()).collect()
    }

    fn tests_of(&self, _: &JobPaths, cases: &[Case], _wanted: &[TestId]) -> Vec<Option<TestId>> {
        let by_name: HashMap<&str, &TestId> = self.tests.iter().map(|test| (&*test.name, &test.id)).collect();
        cases.iter().map(|case| by_name.get(case.name()).copied().cloned()).collect()
    }
}

/// nextest runs the tests that any one of its filtersets selects.
fn any_of(filters: impl Iterator<Item = String>) -> Vec<String> {
    filters.flat_map(|filter| ["-E".into(), filter]).collect()
}

fn run_options(configured: &[String]) -> Vec<String> {
    let mut options = Vec::new();
    let mut words = configured.iter();
    while let Some(word) = words.next() {
        if RUN_OPTIONS.iter().any(|option| word.starts_with(option)) {
            options.push(word.clone());
            options.extend(RUN_OPTIONS.contains(&word.as_str()).then(|| words.next().cloned()).flatten());
        }
    }
    options
}

/// The configured arguments are nextest's, and `cargo test --doc` would refuse them.
fn without_arguments(target: &Target) -> Target {
    let mut target = target.clone();
    target.settings.args.clear();
    target
}
