//! `Runner` for every JavaScript framework, and the little that a framework must say for itself.

use super::project::Project;
use super::tools::{ENDINGS, Tool};
use super::{detection, package};
use crate::model::conditions::{Condition, ShuffleSeed};
use crate::model::{Conditions, TestId};
use crate::report::Case;
use crate::runner::abilities::{OrderFreedom, Orders};
use crate::runner::builder::{Builder, Helper};
use crate::runner::descriptor::Descriptor;
use crate::runner::incident::Suspects;
use crate::runner::interface::{Launch, Runner, usual_support};
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::runner::unsupported::Unsupported;
use crate::sandbox::JobPaths;
use anyhow::Result;
use std::marker::PhantomData;
use std::path::Path;

/// What Node and npm leave behind, whichever framework runs.
const LITTER: &[&str] = &["node-compile-cache", "node_modules/"];

/// The module through which every framework's helper writes to us.
const JOURNAL: Helper = Helper { file_name: "journal.cjs", source: include_str!("../helpers/journal.cjs") };

/// What a framework is asked to run in one attempt.
pub struct AttemptRequest<'a> {
    pub tests_before: &'a [TestId],
    pub shuffle_seed: Option<u32>,
    pub suspects: Suspects,
}

pub trait Framework: Send + Sync + Sized + 'static {
    /// See [`Runner::name`].
    const NAME: &'static str;
    const TOOL: &'static Tool;
    const HELPERS: &'static [Helper<'static>];
    const ORDER_FREEDOM: OrderFreedom;
    /// The largest seed that it can shuffle with, or `None` if it cannot shuffle.
    const LARGEST_SHUFFLE_SEED: Option<u32>;

    /// The command as a person would type it.
    fn command(project: &Project, tests_before: &[TestId]) -> Vec<String>;

    fn launch(project: &Project, paths: &JobPaths, attempt: &AttemptRequest) -> Launch;

    fn suite(project: &Project, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>>;

    fn suite_command(project: &Project) -> Vec<String> {
        Self::command(project, &[])
    }

    /// A case's titles, joined with `::` as in a test's ID.
    fn name_of(_project: &Project, case: &Case) -> String {
        case.names.join("::")
    }

    /// Most frameworks load each file afresh, so only the tests of its own file can share anything with a test.
    fn neighbours(project: &Project, known: &[TestId]) -> Vec<TestId> {
        known.iter().filter(|test| test.path() == project.target.test.path()).cloned().collect()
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
    project: Project,
    framework: PhantomData<Used>,
}

impl<Used: Framework> JavaScriptRunner<Used> {
    pub fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        Ok(Box::new(Self { project: Project::new(target, Used::TOOL)?, framework: PhantomData }))
    }
}

impl<Used: Framework> Runner for JavaScriptRunner<Used> {
    fn name(&self) -> &'static str {
        Used::NAME
    }

    fn folder(&self) -> &Path {
        &self.project.folder
    }

    fn command(&self) -> Vec<String> {
        Used::command(&self.project, &[])
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.project.helpers = builder.install(&[&[JOURNAL], Used::HELPERS].concat())?;
        Ok(())
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        match (condition, Used::LARGEST_SHUFFLE_SEED) {
            (Condition::After(_), _) => self.project.target.require_no_other_tests(condition),
            (Condition::ShuffleSeed(ShuffleSeed(seed)), Some(largest)) if *seed > largest => {
                Err(Unsupported::new(condition, format!("{} takes no seed above {largest}", Used::NAME)))
            }
            (Condition::ShuffleSeed(_), Some(_)) => Ok(()),
            _ => usual_support(self, condition),
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let attempt = AttemptRequest {
            tests_before: conditions.tests_before(),
            shuffle_seed: conditions.get().map(|&ShuffleSeed(seed)| seed),
            suspects: Suspects::of_attempt(&self.project.target, conditions),
        };
        Ok(Used::launch(&self.project, paths, &attempt))
    }

    fn pick<'a>(&self, paths: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let project = &self.project;
        let named = cases.iter().filter(|case| project.titles.are_own(&Used::name_of(project, case)));
        named.filter(|case| project.target.is_own_file(paths, case.file.as_deref())).collect()
    }

    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        self.build(builder)?;
        Used::suite(&self.project, paths, request)
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        if conditions.has::<ShuffleSeed>() || self.supports_all(conditions).is_err() {
            return None;
        }
        Some(Used::command(&self.project, conditions.tests_before()))
    }

    fn suite_command(&self) -> Vec<String> {
        Used::suite_command(&self.project)
    }
}

impl<Used: Framework> Orders for JavaScriptRunner<Used> {
    fn freedom(&self) -> OrderFreedom {
        Used::ORDER_FREEDOM
    }

    /// They all shuffle a file's tests first, and filter them afterwards.
    fn keeps_shuffle(&self) -> bool {
        Used::ORDER_FREEDOM == OrderFreedom::Seeded
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        Used::neighbours(&self.project, known)
    }
}
