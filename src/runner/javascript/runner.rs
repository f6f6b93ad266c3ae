//! `Runner` for every JavaScript framework, and the little that a framework must say for itself.

use super::conditions::{self, HelperConditions};
use super::marks;
use super::namesakes;
use super::project::Project;
use super::title_pattern::is_script;
use super::tools::{ENDINGS, Tool, VITEST};
use super::{choice, detection, jest, mocha, node, package, playwright, suite, usual_order, vitest};
use crate::model::conditions::{Beside, Condition, Loading, RandomSeed, ShuffleSeed};
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::runner::abilities::{Forks, LoadScope, OrderFreedom, Orders};
use crate::runner::builder::{Builder, Helper};
use crate::runner::descriptor::Descriptor;
use crate::runner::files::repository_path;
use crate::runner::incident::Suspects;
use crate::runner::interface::{Launch, Runner, usual_support};
use crate::runner::suite::{SuiteOutline, SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::runner::unsupported::Unsupported;
use crate::runner::version::{self, ToolVersion, Version};
use crate::sandbox::{Job, JobPaths};
use anyhow::{Result, bail};
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// What Node and npm leave behind, whichever framework runs.
const LITTER: &[&str] = &["node-compile-cache", "node_modules/"];

/// The modules that every framework's helper uses.
const SHARED_HELPERS: &[Helper] = &[
    Helper { file_name: "journal.cjs", source: include_str!("../helpers/journal.cjs") },
    Helper { file_name: "suite.cjs", source: include_str!("../helpers/suite.cjs") },
    Helper { file_name: "own_reporters.cjs", source: include_str!("../helpers/own_reporters.cjs") },
    Helper { file_name: "attempt.cjs", source: include_str!("../helpers/attempt.cjs") },
    Helper { file_name: "shuffle.cjs", source: include_str!("../helpers/shuffle.cjs") },
];

/// One test script may start several frameworks, so the helpers of all are installed together.
const HELPERS: [&[Helper]; 7] = [
    SHARED_HELPERS,
    conditions::HELPERS,
    jest::HELPERS,
    vitest::HELPERS,
    mocha::HELPERS,
    node::HELPERS,
    playwright::HELPERS,
];

/// What a framework is asked to run in one attempt.
pub struct AttemptRequest<'a> {
    pub conditions: &'a Conditions,
    pub for_helper: Option<HelperConditions>,
    pub shuffle_seed: Option<u32>,
    pub suspects: Suspects,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WarmAttempts {
    InOwnProcess,
    InNewWorkers,
}

pub trait Framework: Send + Sync + Sized + 'static {
    const TOOL: &'static Tool;
    /// The versions that work. `.ci/toolchains` installs both ends for the tests.
    const VERSIONS: version::Tool;
    const ORDER_FREEDOM: OrderFreedom;
    /// The largest seed that it can shuffle with, or `None` if it cannot shuffle.
    const LARGEST_SHUFFLE_SEED: Option<u32>;
    /// The options that make it print its test files and run none, if it has any.
    const LISTS_FILES: Option<&'static [&'static str]> = None;
    /// Where its helper runs the attempts of a warm process, if it can keep one.
    const WARM_ATTEMPTS: Option<WarmAttempts> = None;
    /// Whether a group's own tests run before the groups within it, wherever they are defined.
    const RUNS_INNER_GROUPS_LAST: bool = false;
    /// Whether its helper can compare and restore the state of the tests' process.
    const CAN_WATCH_STATE: bool = true;
    /// Whether its helper can delay what a line of the tests starts.
    const CAN_PAUSE: bool = true;

    /// The command as a person would type it, with the other tests and files that the conditions name.
    fn command(project: &Project, conditions: &Conditions) -> Vec<String>;

    /// The same under a random seed, if that command would give the test the same values as our helper does.
    fn command_with_seed(_project: &Project, _conditions: &Conditions, _seed: RandomSeed) -> Option<Vec<String>> {
        None
    }

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Result<Launch>;

    fn version(project: &Project) -> Option<Version> {
        project.version.clone()
    }

    /// Why the project's version of it cannot shuffle, although others can.
    fn lack_of_shuffle(_project: &Project) -> Option<String> {
        None
    }

    /// A case's titles, joined with `::` as in a test's ID.
    fn name_of(_project: &Project, case: &Case) -> String {
        case.names.join("::")
    }

    /// Most frameworks load each file afresh, so only the tests of its own file can share anything with a test.
    fn shares_process_between_files(_project: &Project) -> bool {
        false
    }

    /// Whether the test's file may have tests that run at the same time. Only the helper can tell which.
    fn may_have_concurrent_tests(_project: &Project) -> bool {
        false
    }
}

/// A framework's row in the table of runners.
pub const fn descriptor<Used: Framework>() -> Descriptor {
    Descriptor {
        config_name: Used::TOOL.program,
        endings: ENDINGS,
        claims: |target| detection::tool_of(target) == Some(Used::TOOL),
        new: JavaScriptRunner::<Used>::boxed,
        may_hide_tests: detection::is_named_like_a_test,
        skips_nested_projects: false,
        can_run_with_other_tests: true,
        litter: LITTER,
        ci_setup: package::ci_setup,
        check_program: |_| None,
    }
}

pub struct JavaScriptRunner<Used: Framework> {
    target: Target,
    /// A run makes a runner for every file, only to group them. So the scripts are read on first use.
    project: OnceLock<Project>,
    framework: PhantomData<Used>,
}

impl<Used: Framework> JavaScriptRunner<Used> {
    pub fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        Ok(Box::new(Self { target: target.clone(), project: OnceLock::new(), framework: PhantomData }))
    }

    fn project(&self) -> &Project {
        self.project.get_or_init(|| Project::new(&self.target, Used::TOOL))
    }

    fn is_file_of_framework(&self, file: &str) -> bool {
        Path::new(file).starts_with(self.project().folder())
            && is_script(file)
            && detection::tool_of(&self.target.for_file(file)) == Some(Used::TOOL)
    }

    fn supports_loading(&self, condition: &Condition, files: &[String]) -> Result<(), Unsupported> {
        if !Used::shares_process_between_files(self.project()) {
            return usual_support(self, condition);
        }
        match files.iter().find(|file| !self.target.root.join(file).is_file()) {
            Some(missing) => Err(Unsupported::new(condition, format!("there is no file {missing}"))),
            None => self.target.require_no_other_tests(condition),
        }
    }

    fn supports_beside(&self, condition: &Condition, tests: &[TestId]) -> Result<(), Unsupported> {
        if !Used::may_have_concurrent_tests(self.project()) {
            let lack = format!("flakelab knows of no tests in its file that {} runs at the same time", Used::TOOL.name);
            return Err(Unsupported::new(condition, lack));
        }
        match tests.iter().find(|test| test.path() != self.target.test.path()) {
            Some(stranger) => Err(Unsupported::new(condition, format!("{stranger} is in another file"))),
            None => self.target.require_no_other_tests(condition),
        }
    }

    /// Whether the framework's own command would not run the other tests and files as the conditions say.
    fn needs_arranging(&self, conditions: &Conditions) -> bool {
        let is_ordered = Used::ORDER_FREEDOM == OrderFreedom::Exact && !conditions.has::<ShuffleSeed>();
        let has_other_files = !conditions::other_files(self.project(), conditions).is_empty();
        // Vitest's own command may give each file another worker.
        let keeps_files_apart = has_other_files && *Used::TOOL == VITEST;
        keeps_files_apart || (is_ordered && !usual_order::is_kept::<Used>(self.project(), conditions))
    }
}

impl<Used: Framework> Runner for JavaScriptRunner<Used> {
    fn name(&self) -> &'static str {
        Used::TOOL.name
    }

    fn folder(&self) -> &Path {
        self.project().folder()
    }

    fn command(&self) -> Vec<String> {
        Used::command(self.project(), &Conditions::none())
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        let helpers = builder.install(&HELPERS.concat())?;
        self.project();
        if let Some(project) = self.project.get_mut() {
            project.helpers = helpers;
            if let Some(listing) = Used::LISTS_FILES {
                project.find_config(builder, listing);
            }
        }
        Ok(())
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        match (condition, Used::LARGEST_SHUFFLE_SEED) {
            (Condition::After(_), _) => self.target.require_no_other_tests(condition),
            (Condition::RandomSeed(_), _) => Ok(()),
            (Condition::CompareState(_) | Condition::Restore(_), _) if Used::CAN_WATCH_STATE => Ok(()),
            (Condition::Delays(_) | Condition::TraceLines(_), _) if Used::CAN_PAUSE => Ok(()),
            (Condition::Loading(Loading(files)), _) => self.supports_loading(condition, files),
            (Condition::Beside(Beside(tests)), _) => self.supports_beside(condition, tests),
            (Condition::ShuffleSeed(ShuffleSeed(seed)), Some(largest)) if *seed > largest => {
                Err(Unsupported::new(condition, format!("{} takes no seed above {largest}", Used::TOOL.name)))
            }
            (Condition::ShuffleSeed(_), Some(_)) => {
                Used::lack_of_shuffle(self.project()).map_or(Ok(()), |lack| Err(Unsupported::new(condition, lack)))
            }
            _ => usual_support(self, condition),
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let attempt = AttemptRequest {
            conditions,
            for_helper: HelperConditions::new::<Used>(self.project(), paths, conditions),
            shuffle_seed: conditions.get().map(|&ShuffleSeed(seed)| seed),
            suspects: Suspects::of_attempt(&self.target, conditions),
        };
        let mut launch = Used::launch(self.project(), paths, &attempt)?;
        if attempt.for_helper.is_some() && (self.needs_arranging(conditions) || !conditions.tests_beside().is_empty()) {
            launch.reading = marks::only_if_arranged(launch.reading, paths);
        }
        let reading = namesakes::noting_order(launch.reading, attempt.shuffle_seed.is_some());
        Ok(Launch { reading, ..launch })
    }

    fn pick<'a>(&self, paths: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let project = self.project();
        let in_file = cases.iter().filter(|case| self.target.is_own_file(paths, case.file.as_deref()));
        let named: Vec<(String, &Case)> = in_file.map(|case| (Used::name_of(project, case), case)).collect();
        project.titles.pick(&named)
    }

    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        suite::steps(&self.target, &builder.install(&HELPERS.concat())?, paths, request)
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn warm(&self) -> Option<&dyn Forks> {
        (Used::WARM_ATTEMPTS.is_some() && self.target.company == Company::Alone).then_some(self)
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        if conditions.has::<ShuffleSeed>() || self.supports_all(conditions).is_err() || self.needs_arranging(conditions)
        {
            return None;
        }
        match conditions.get::<RandomSeed>() {
            Some(&seed) => Used::command_with_seed(self.project(), conditions, seed),
            None => Some(Used::command(self.project(), conditions)),
        }
    }

    fn has_drawn(&self, paths: &JobPaths) -> bool {
        marks::has_drawn(paths)
    }

    fn versions(&self) -> Vec<ToolVersion> {
        vec![Used::VERSIONS.at(Used::version(self.project()))]
    }

    fn suite_command(&self) -> Vec<String> {
        self.project().command()
    }

    fn shared_suite_folder(&self) -> Option<PathBuf> {
        Some(choice::top_folder(&self.target))
    }

    fn suite_outline(&self, tests: &[TestId]) -> Option<SuiteOutline> {
        suite::outline(&self.target, tests)
    }
}

/// Nothing is forked: the framework itself stays, and loads the test's file anew for each attempt.
impl<Used: Framework> Forks for JavaScriptRunner<Used> {
    fn can_apply(&self, conditions: &Conditions) -> bool {
        let is_read_for_each_attempt = |condition: &Condition| {
            matches!(
                condition,
                Condition::After(_)
                    | Condition::Beside(_)
                    | Condition::ShuffleSeed(_)
                    | Condition::RandomSeed(_)
                    | Condition::Delays(_)
                    | Condition::TraceLines(_)
            )
        };
        // A warm process has found only the test's own file.
        conditions.iter().all(is_read_for_each_attempt)
            && conditions::other_files(self.project(), conditions).is_empty()
    }

    fn loads_test_in_new_workers(&self) -> bool {
        Used::WARM_ATTEMPTS == Some(WarmAttempts::InNewWorkers)
    }

    /// A warm attempt runs only tests of the test's own file, and every attempt loads those.
    fn loading(&self, job: Job, _: &JobPaths, _: LoadScope) -> Job {
        job
    }

    fn listed(&self, _: &JobPaths) -> Result<Vec<TestId>> {
        bail!("{} loads no test before an attempt", Used::TOOL.name)
    }
}

impl<Used: Framework> Orders for JavaScriptRunner<Used> {
    fn freedom(&self) -> OrderFreedom {
        Used::ORDER_FREEDOM
    }

    /// They all shuffle a file's tests first, and filter them afterwards.
    fn keeps_shuffle(&self) -> bool {
        Used::ORDER_FREEDOM != OrderFreedom::Fixed
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        let mut files = BTreeSet::from([self.target.test.path()]);
        if Used::shares_process_between_files(self.project()) {
            let all: BTreeSet<&str> = known.iter().map(TestId::path).collect();
            files.extend(all.into_iter().filter(|file| self.is_file_of_framework(file)));
        }
        known.iter().filter(|test| files.contains(test.path())).cloned().collect()
    }

    fn tests_of(&self, paths: &JobPaths, cases: &[Case], _wanted: &[TestId]) -> Vec<Option<TestId>> {
        let test_of = |case: &Case| {
            let file = repository_path(&paths.root, case.file.as_deref()?);
            Some(TestId::new(&file, &Used::name_of(self.project(), case)))
        };
        cases.iter().map(test_of).collect()
    }
}
