//! pytest, through a plugin of ours that needs no installing.

use super::environment::{self, Environment, SYSTEM_PYTHON};
use super::{HASH_SEED, choice, helpers, pytest_settings};
use crate::model::{Company, TestId};
use crate::runner::builder::Helper;
use crate::runner::descriptor::{Descriptor, SetupProblem};
use crate::runner::files::{file_argument, find_on_path, repository_path};
use crate::runner::plugin::{Framework, Load, PluginRunner};
use crate::runner::target::Target;
use crate::runner::version::{Tool, ToolVersion};
use crate::runner::words::words;
use crate::sandbox::{Job, JobPaths};
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "pytest",
    endings: &[
        "py", "pyi", "pyx", "txt", "rst", "md", "doctest", "ipynb", "yaml", "yml", "json", "toml", "ini", "xml",
        "html", "csv", "sql", "test", "case", "feature",
    ],
    claims: choice::is_for_pytest,
    new: |target| Ok(PluginRunner::boxed(Pytest::new(target))),
    may_hide_tests: pytest_settings::may_hold_tests,
    skips_nested_projects: false,
    can_run_with_other_tests: true,
    litter: &["pytest-of-"],
    ci_setup: |root, folder| environment::ci_setup(&root.join(folder), &["pytest"]),
    check_program,
};

const PYTEST: Tool = Tool { name: "pytest", oldest: &[6], newest: &[9] };
/// The module that `-p` loads.
const PLUGIN: &str = "flakelab_pytest";
/// Stands where a selection would, so that pytest collects all it finds and no broken file stops it.
const WHOLE_SUITE: &str = "--continue-on-collection-errors";

struct Pytest {
    target: Target,
    folder: PathBuf,
    environment: Environment,
    /// The command up to the selection of tests.
    base_command: Vec<String>,
}

impl Pytest {
    fn new(target: &Target) -> Self {
        let environment = Environment::with_script(target, "pytest");
        Self {
            target: target.clone(),
            folder: pytest_settings::project_folder(target),
            base_command: [program(&environment), target.settings.args.clone()].concat(),
            environment,
        }
    }

    /// The argument that selects the test of this name, with the other tests that were asked for.
    fn selection(&self, name: &str) -> String {
        let file = self.target.file_argument(&self.folder);
        match self.target.company {
            Company::Alone => format!("{file}::{name}"),
            Company::File => file,
            Company::Suite | Company::Shuffled => WHOLE_SUITE.into(),
        }
    }

    /// The argument that has pytest collect the test. Its own selection is strict about the spelling of parameters
    /// and of the names that plugins make up, so those are left to our plugin.
    fn to_collect(&self) -> String {
        let test = &self.target.test;
        if !test.path().ends_with(".py") {
            return self.target.file_argument(&self.folder);
        }
        self.selection(test.name().strip_suffix(test.parameters()).unwrap_or_default())
    }

    /// pytest's name for a test or a whole file.
    fn node_id(&self, test: &TestId) -> String {
        let file = file_argument(test.path(), &self.folder);
        if test.is_only_a_path() { file } else { format!("{file}::{}", test.name()) }
    }

    fn typed(&self, arguments: Vec<String>) -> Vec<String> {
        let mut command = [self.base_command.clone(), arguments].concat();
        command[0] = repository_path(&self.target.root.join(&self.folder), &command[0]);
        command
    }

    /// The options that keep tests in one process and in the order of their arguments, or `None` if none do.
    fn options_for_order(&self) -> Option<Vec<String>> {
        let mut usual = pytest_settings::added_options(&self.target, &self.folder);
        usual.extend(self.target.settings.args.iter().cloned());
        let has = |starts: &[&str]| usual.iter().any(|option| starts.iter().any(|start| option.starts_with(start)));
        if has(&["--random-order", "--reverse"]) {
            return None;
        }
        let mut options = Vec::new();
        if has(&["-n", "--numprocesses"]) {
            options.push("-n0".into());
        }
        let has_randomly = self.environment.version_of(&self.target, "pytest_randomly").is_some();
        if has_randomly && !has(&["no:randomly", "-pno:randomly"]) {
            options.push("--randomly-dont-reorganize".into());
        }
        Some(options)
    }
}

impl Framework for Pytest {
    const NAME: &'static str = "pytest";
    const ENDING: &'static str = ".py";
    const HASH_SEED: Option<&'static str> = Some(HASH_SEED);
    const CAN_RESUME: bool = true;
    const HAS_UNIQUE_IDS: bool = false;
    const CAN_COMPARE_STATE: bool = true;
    const CAN_PAUSE: bool = true;

    fn helpers() -> Vec<Helper<'static>> {
        [helpers::SHARED, helpers::PYTEST].concat()
    }

    fn target(&self) -> &Target {
        &self.target
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn command(&self) -> Vec<String> {
        self.typed(vec![self.selection(self.target.test.name())])
    }

    fn command_after(&self, tests_before: &[TestId]) -> Option<Vec<String>> {
        let tests = tests_before.iter().chain([&self.target.test]).map(|test| self.node_id(test));
        Some(self.typed(self.options_for_order()?.into_iter().chain(tests).collect()))
    }

    fn command_loading(&self, files: &[TestId]) -> Option<Vec<String>> {
        let test = &self.target.test;
        let arguments = files.iter().flat_map(|file| {
            if file.path() == test.path() {
                return vec![self.node_id(test)];
            }
            vec![self.node_id(file), format!("--deselect={}", self.node_id(file))]
        });
        Some(self.typed(arguments.collect()))
    }

    fn job(&self, paths: &JobPaths, helpers: &Path, load: Load) -> Job {
        let selection = match load {
            Load::Test => vec![self.to_collect()],
            Load::Files(files) => files,
            Load::Suite => vec![WHOLE_SUITE.into()],
        };
        let job = self.target.job(&self.base_command, &paths.root.join(&self.folder));
        let job = job.args(selection).args(["-p", PLUGIN]);
        self.environment.activate(job.env("PYTHONPATH", self.target.search_path("PYTHONPATH", helpers)), &self.target)
    }

    fn versions(&self) -> Vec<ToolVersion> {
        vec![PYTEST.at(self.environment.version_of(&self.target, "pytest")), self.environment.python_version()]
    }
}

/// The words that start pytest. In a virtualenv they go through the interpreter, because a script's first line goes
/// wrong when the project is moved.
fn program(environment: &Environment) -> Vec<String> {
    let is_last_resort = find_on_path("pytest").is_none() && find_on_path(SYSTEM_PYTHON).is_some();
    if environment.virtualenv.is_some() || is_last_resort {
        return words(&[&environment.python(), "-m", "pytest"]);
    }
    words(&["pytest"])
}

pub(super) fn is_installed(target: &Target) -> bool {
    find_on_path("pytest").is_some()
        || Environment::with_script(target, "pytest").version_of(target, "pytest").is_some()
}

fn check_program(program: &str) -> Option<SetupProblem> {
    (program == SYSTEM_PYTHON).then_some(SetupProblem {
        found: "no pytest is on PATH",
        remedy: "Activate the project's environment, or install pytest.",
    })
}
