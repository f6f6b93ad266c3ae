//! Python's own unittest, started by a script of ours that takes the same arguments.

use super::environment::{self, Environment};
use super::{HASH_SEED, choice, discovery, helpers, pytest_settings};
use crate::model::{Company, TestId};
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::files::{read_text, stem};
use crate::runner::plugin::{Framework, Load, PluginRunner};
use crate::runner::suite::{ShownStep, SuiteOutline, SuiteRequest};
use crate::runner::target::Target;
use crate::runner::version::ToolVersion;
use crate::runner::words::words;
use crate::sandbox::{Job, JobPaths};
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "unittest",
    endings: ENDINGS,
    claims: choice::is_for_unittest,
    new: |target| Ok(PluginRunner::boxed(Unittest::new(target))),
    may_hide_tests,
    skips_nested_projects: false,
    can_run_with_other_tests: true,
    litter: &[],
    ci_setup: |root, folder| environment::ci_setup(&root.join(folder), &[]),
    check_program: |_| None,
};

/// Modules, and the files from which `load_tests` takes doctests.
pub(super) const ENDINGS: &[&str] = &["py", "txt", "rst", "md"];
/// How a project's files name this runner.
pub(super) const COMMAND: &str = "-m unittest";

struct Unittest {
    target: Target,
    folder: PathBuf,
    environment: Environment,
    /// The arguments for the whole suite, if the config or the project gives them.
    stated_arguments: Option<Vec<String>>,
}

impl Unittest {
    fn new(target: &Target) -> Self {
        let folder = pytest_settings::project_folder(target);
        Self {
            target: target.clone(),
            environment: Environment::nearest(target),
            stated_arguments: discovery::stated_arguments(target, &folder),
            folder,
        }
    }

    /// The arguments of the suite that the test is in.
    fn arguments(&self) -> Vec<String> {
        self.stated_arguments.clone().unwrap_or_else(|| {
            let by_layout = discovery::arguments_for(&self.target.root, &self.folder, self.target.test.path());
            [by_layout, self.target.settings.args.clone()].concat()
        })
    }

    /// The arguments of each process of a whole run.
    fn arguments_for_all(&self, tests: &[TestId]) -> Vec<Vec<String>> {
        let by_layout = discovery::arguments_for_all(&self.target.root, &self.folder, tests);
        if self.stated_arguments.is_some() || by_layout.is_empty() {
            return vec![self.arguments()];
        }
        by_layout.into_iter().map(|arguments| [arguments, self.target.settings.args.clone()].concat()).collect()
    }

    fn typed(&self, arguments: Vec<String>) -> Vec<String> {
        [words(&[&self.environment.typed_python(&self.target, &self.folder), "-m", "unittest"]), arguments].concat()
    }

    /// The command that runs these tests, which are named as modules are imported in the suite.
    fn typed_for(&self, tests: &[TestId]) -> Vec<String> {
        let top = self.top_from_root();
        self.typed_with_path(tests.iter().map(|test| discovery::dotted_name(test, &top)).collect())
    }

    /// The folder from which the suite imports modules, relative to the root.
    fn top_from_root(&self) -> PathBuf {
        let top = self.folder.join(discovery::top_folder(&self.arguments()).unwrap_or_default());
        top.components().filter(|part| part.as_os_str() != ".").collect()
    }

    /// The command with arguments that name modules, and so need the suite's search path.
    fn typed_with_path(&self, arguments: Vec<String>) -> Vec<String> {
        let command = self.typed(arguments);
        match discovery::top_folder(&self.arguments()) {
            Some(top) => [words(&["env", &format!("PYTHONPATH={}", top.display())]), command].concat(),
            None => command,
        }
    }

    fn job_with(&self, paths: &JobPaths, helpers: &Path, files: Vec<String>, arguments: Vec<String>) -> Job {
        let start = [self.environment.python(), helpers.join(helpers::START).display().to_string()];
        let job = self.target.job(start, &paths.root.join(&self.folder));
        self.environment.activate(job.args(["unittest"]).args(files).args(["--"]).args(arguments), &self.target)
    }
}

impl Framework for Unittest {
    const NAME: &'static str = "unittest";
    const ENDING: &'static str = ".py";
    const HASH_SEED: Option<&'static str> = Some(HASH_SEED);
    const CAN_RESUME: bool = true;
    const HAS_UNIQUE_IDS: bool = true;
    const CAN_COMPARE_STATE: bool = true;
    const CAN_PAUSE: bool = true;

    fn helpers() -> Vec<Helper<'static>> {
        [helpers::SHARED, helpers::UNITTEST].concat()
    }

    fn target(&self) -> &Target {
        &self.target
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn command(&self) -> Vec<String> {
        match typed_selection(&self.target) {
            Some(selection) => self.typed_for(&[selection]),
            None => self.typed(self.arguments()),
        }
    }

    fn command_after(&self, tests_before: &[TestId]) -> Option<Vec<String>> {
        let tests = [tests_before, std::slice::from_ref(&self.target.test)].concat();
        tests.iter().all(can_be_named).then(|| self.typed_for(&tests))
    }

    fn command_loading(&self, files: &[TestId]) -> Option<Vec<String>> {
        Some(self.typed_with_path(arguments_loading(&self.target.test, files, &self.top_from_root())?))
    }

    fn job(&self, paths: &JobPaths, helpers: &Path, load: Load) -> Job {
        self.job_with(paths, helpers, files_to_load(&self.target, &self.folder, load), self.arguments())
    }

    fn suite_jobs(&self, paths: &JobPaths, helpers: &Path, request: &SuiteRequest) -> Vec<Job> {
        let all = self.arguments_for_all(&request.known).into_iter();
        all.map(|arguments| self.job_with(paths, helpers, Vec::new(), arguments)).collect()
    }

    fn suite_outline(&self, tests: &[TestId]) -> Option<SuiteOutline> {
        let commands: Vec<_> =
            self.arguments_for_all(tests).into_iter().map(|arguments| self.typed(arguments)).collect();
        let step = |command| ShownStep { folder: self.folder.clone(), command: shell_words::join(command) };
        Some(SuiteOutline {
            runner: Self::NAME,
            command: commands.first()?.clone(),
            steps: if commands.len() > 1 { commands.iter().map(step).collect() } else { Vec::new() },
            checks_coverage: false,
            notes: Vec::new(),
        })
    }

    fn versions(&self) -> Vec<ToolVersion> {
        vec![self.environment.python_version()]
    }
}

/// What a person would name on the command line, or `None` for the whole suite.
pub(super) fn typed_selection(target: &Target) -> Option<TestId> {
    match target.company {
        _ if !can_be_named(&target.test) => None,
        Company::Alone => Some(target.test.clone()),
        Company::File => Some(target.test.file()),
        Company::Suite | Company::Shuffled => None,
    }
}

/// The arguments that load these files, and pick the test from them by a pattern. `top` is relative to the root.
pub(super) fn arguments_loading(test: &TestId, files: &[TestId], top: &Path) -> Option<Vec<String>> {
    let modules = files.iter().map(|file| discovery::dotted_name(file, top));
    // Without a wildcard, a pattern also matches longer names.
    let pattern = ["-k".to_owned(), format!("*{}", discovery::dotted_name(test, top))];
    files.iter().chain([test]).all(can_be_named).then(|| modules.chain(pattern).collect())
}

/// A doctest has dots in its name, and only the `load_tests` of some module knows of it.
pub(super) fn can_be_named(test: &TestId) -> bool {
    test.path().ends_with(".py") && !test.name().contains('.')
}

/// The files that `flakelab_start.py` is given. Without any, it loads the suite.
pub(super) fn files_to_load(target: &Target, folder: &Path, load: Load) -> Vec<String> {
    match load {
        Load::Test => vec![target.file_argument(folder)],
        Load::Files(files) => files,
        Load::Suite => Vec::new(),
    }
}

/// Discovery loads every `test*.py`, which is more than the detector takes for test files.
pub(super) fn may_hide_tests(file: &Path) -> bool {
    let is_module = file.extension().is_some_and(|ending| ending == "py");
    is_module && stem(file).starts_with("test") && read_text(file).contains("TestCase")
}
