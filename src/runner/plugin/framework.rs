//! What tells one framework from another, among those that a helper of ours steers from inside.

use crate::model::conditions::Loading;
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::runner::builder::Helper;
use crate::runner::files::{file_argument, repository_path};
use crate::runner::interface::Launch;
use crate::runner::report_files::ReportFiles;
use crate::runner::suite::{Identify, SuiteOutline, SuiteRequest};
use crate::runner::target::Target;
use crate::runner::version::ToolVersion;
use crate::sandbox::{Job, JobPaths};
use std::collections::BTreeSet;
use std::path::Path;

/// What a process loads. The helper picks from that, and puts it in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Load {
    /// No more than the framework needs to find the test.
    Test,
    /// These files, as arguments to a command that runs in the framework's folder.
    Files(Vec<String>),
    Suite,
}

impl Load {
    pub fn own_file(target: &Target, folder: &Path) -> Self {
        Self::Files(vec![target.file_argument(folder)])
    }

    /// What it takes to run the test under these conditions, or with the tests that `--with` chose.
    pub fn for_attempt(target: &Target, folder: &Path, conditions: &Conditions) -> Self {
        let of_tests_before = conditions.tests_before().iter().map(TestId::path);
        let others: Vec<&str> = of_tests_before.chain(files_to_load(conditions).iter().map(String::as_str)).collect();
        match target.company {
            Company::Alone if others.is_empty() => Self::Test,
            Company::Alone | Company::File => {
                let files = with_own_file(target, others);
                Self::Files(files.iter().map(|file| file_argument(file.path(), folder)).collect())
            }
            Company::Suite | Company::Shuffled => Self::Suite,
        }
    }
}

/// The files that are to be loaded although none of their tests run.
pub(super) fn files_to_load(conditions: &Conditions) -> &[String] {
    conditions.get::<Loading>().map_or(&[], |loading| &loading.0)
}

/// These files and the test's own, each once. A run of the suite loads them in this order, whatever the order of
/// their tests.
pub(super) fn with_own_file<'a>(target: &'a Target, others: impl IntoIterator<Item = &'a str>) -> Vec<TestId> {
    let files: BTreeSet<&Path> = others.into_iter().chain([target.test.path()]).map(Path::new).collect();
    files.iter().map(|file| TestId::parse(&file.to_string_lossy())).collect()
}

pub trait Framework: Send + Sync + 'static {
    /// See [`Runner::name`](crate::runner::Runner::name).
    const NAME: &'static str;
    /// The ending of its source files, with the dot.
    const ENDING: &'static str;
    /// The variable that pins the order of sets, if the language has one.
    const HASH_SEED: Option<&'static str>;
    /// Whether the helper can leave out the tests that have finished.
    const CAN_RESUME: bool;
    /// Whether a name that comes again in a whole run is the same test again.
    const HAS_UNIQUE_IDS: bool;
    /// Whether the helper can compare and restore the state of its process.
    const CAN_COMPARE_STATE: bool;
    /// Whether the helper can trace lines and pause at them.
    const CAN_PAUSE: bool;

    fn helpers() -> Vec<Helper<'static>>;

    fn target(&self) -> &Target;

    /// The folder to run in, relative to the repository's root.
    fn folder(&self) -> &Path;

    /// The command as a person would type it, for the test and the others that `--with` chose.
    fn command(&self) -> Vec<String>;

    /// The command that runs other tests and then the test, if the framework follows such an order.
    fn command_after(&self, tests_before: &[TestId]) -> Option<Vec<String>>;

    /// The command that loads these whole files in this order, and runs only the test. Its own file is among them.
    fn command_loading(&self, files: &[TestId]) -> Option<Vec<String>>;

    /// Starts the framework with our helper, which lies in `helpers`. Only the words may depend on `load`.
    fn job(&self, paths: &JobPaths, helpers: &Path, load: Load) -> Job;

    fn versions(&self) -> Vec<ToolVersion>;

    /// The processes of a whole run.
    fn suite_jobs(&self, paths: &JobPaths, helpers: &Path, _request: &SuiteRequest) -> Vec<Job> {
        vec![self.job(paths, helpers, Load::Suite)]
    }

    fn suite_outline(&self, _tests: &[TestId]) -> Option<SuiteOutline> {
        None
    }

    /// Gives each case of a whole run its ID.
    fn identify(&self, paths: &JobPaths, _request: &SuiteRequest) -> Identify {
        let root = paths.root.clone();
        Box::new(move |case| Some(TestId::new(&file_of(&root, case), case.name())))
    }

    /// The name that a case of an attempt has in its test's ID.
    fn name_in_attempt(case: &Case) -> &str {
        case.name()
    }

    /// Has the job write the journal, and reads that.
    fn launch(&self, job: Job, paths: &JobPaths) -> Launch {
        ReportFiles::from_journal(paths).launch(job)
    }

    /// See [`Runner::clean_up`](crate::runner::Runner::clean_up).
    fn clean_up(&self, _helpers: &Path) -> Option<Job> {
        None
    }
}

/// The file of a case in the journal, relative to the root.
pub fn file_of(root: &Path, case: &Case) -> String {
    repository_path(root, case.file.as_deref().unwrap_or_default())
}
