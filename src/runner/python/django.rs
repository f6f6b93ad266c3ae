//! Django's test command, with a runner of ours on top of the project's own.

use super::environment::{self, Environment};
use super::project_files::ProjectFiles;
use super::{HASH_SEED, choice, discovery, helpers, pytest_settings, unittest};
use crate::model::{Tally, TestId};
use crate::report::Report;
use crate::runner::builder::Helper;
use crate::runner::descriptor::Descriptor;
use crate::runner::files::read_text;
use crate::runner::interface::Launch;
use crate::runner::plugin::{Framework, Load, PluginRunner};
use crate::runner::reading::Reading;
use crate::runner::report_files::ReportFiles;
use crate::runner::suite::SuiteOutline;
use crate::runner::target::Target;
use crate::runner::version::{Tool, ToolVersion};
use crate::runner::words::words;
use crate::sandbox::{Job, JobPaths, JobResult, Observer};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "django",
    endings: unittest::ENDINGS,
    claims: choice::is_for_django,
    new: |target| Ok(PluginRunner::boxed(Django::new(target))),
    may_hide_tests: unittest::may_hide_tests,
    skips_nested_projects: false,
    can_run_with_other_tests: true,
    litter: &[],
    ci_setup: |root, folder| environment::ci_setup(&root.join(folder), &["django"]),
    check_program: |_| None,
};

const DJANGO: Tool = Tool { name: "Django", oldest: &[3, 2], newest: &[6] };
const MANAGE: &str = "manage.py";
/// How a project's files name this runner.
const COMMAND: &str = "manage.py test";
const REORDERING_OPTIONS: [&str; 3] = ["--parallel", "--reverse", "--shuffle"];

struct Django {
    target: Target,
    folder: PathBuf,
    environment: Environment,
    /// A reusable app may have no `manage.py`, and runs `python -m django`.
    is_managed: bool,
    /// The arguments of the project's own command, without those of the config.
    own_arguments: Vec<String>,
    /// It is part of the name of each database that this session's attempts make.
    session_tag: String,
    /// Whether an attempt has made a database on a server, where no sandbox removes it.
    has_used_a_server: Arc<AtomicBool>,
}

/// The nearest folder around the test that has Django's `manage.py`. Other frameworks use that name too.
pub(super) fn managed_folder(target: &Target) -> Option<PathBuf> {
    let is_managed =
        |folder: &&Path| read_text(&target.root.join(folder).join(MANAGE)).to_lowercase().contains("django");
    target.folders().find(is_managed).map(Path::to_owned)
}

/// The arguments that the project's files give. If they give several lists, only the settings that all share count.
fn own_arguments(root: &Path, folder: &Path) -> Vec<String> {
    let lists = ProjectFiles::read(root, folder).arguments_of(COMMAND);
    let known: Vec<&Vec<String>> = lists.iter().flatten().collect();
    let is_shared = |word: &&String| {
        lists.len() == 1 || (word.starts_with("--settings=") && known.iter().all(|list| list.contains(word)))
    };
    known.first().copied().into_iter().flatten().filter(is_shared).cloned().collect()
}

impl Django {
    fn new(target: &Target) -> Self {
        let managed_folder = managed_folder(target);
        let is_managed = managed_folder.is_some();
        let folder = managed_folder.unwrap_or_else(|| pytest_settings::project_folder(target));
        Self {
            target: target.clone(),
            environment: Environment::with_script(target, "django-admin"),
            is_managed,
            own_arguments: if target.settings.args.is_empty() {
                own_arguments(&target.root, &folder)
            } else {
                Vec::new()
            },
            folder,
            session_tag: format!("flakelab{:08x}", fastrand::u32(..)),
            has_used_a_server: Arc::default(),
        }
    }

    /// The command as a person would type it. A selection takes the place of the project's own labels.
    fn typed(&self, selection: Vec<String>) -> Vec<String> {
        let mut command = vec![self.environment.typed_python(&self.target, &self.folder)];
        command.extend(words(if self.is_managed { &[MANAGE, "test"] } else { &["-m", "django", "test"] }));
        let is_kept = |word: &&String| selection.is_empty() || (word.starts_with("--") && word.contains('='));
        command.extend(self.own_arguments.iter().filter(is_kept).chain(&self.target.settings.args).cloned());
        command.extend(selection);
        command
    }

    /// Django sorts tests by their kind and keeps each class together, whatever the order of the labels.
    fn keeps_order_of(&self, tests: &[TestId]) -> bool {
        let is_same_class =
            |one: &TestId, other: &TestId| one.path() == other.path() && one.suites().eq(other.suites());
        let classes: Vec<&TestId> = tests.chunk_by(is_same_class).map(|class| &class[0]).collect();
        let comes_again = |at: usize| classes[..at].iter().any(|earlier| is_same_class(earlier, classes[at]));
        let bases: HashSet<Option<String>> = classes.iter().map(|test| self.bases_of(test)).collect();
        let is_one_kind = classes.len() == 1 || (bases.len() == 1 && !bases.contains(&None));
        is_one_kind && !(0..classes.len()).any(comes_again) && tests.iter().all(unittest::can_be_named)
    }

    /// The bases of a test's class, as its source spells them.
    fn bases_of(&self, test: &TestId) -> Option<String> {
        let source = read_text(&self.target.root.join(test.path()));
        let (_, rest) = source.split_once(&format!("class {}(", test.suites().last()?))?;
        Some(rest.split_once(')')?.0.to_owned())
    }

    fn job_in(&self, root: &Path, helpers: &Path, files: Vec<String>) -> Job {
        let start = [self.environment.python(), helpers.join(helpers::START).display().to_string()];
        let job = self.target.job(start, &root.join(&self.folder)).args(["django"]).args(files);
        let job = job.args(["--", if self.is_managed { MANAGE } else { "django" }, "test"]);
        let job = job.args(&self.own_arguments).args(&self.target.settings.args);
        self.environment.activate(job.env("FLAKELAB_SESSION_TAG", &self.session_tag), &self.target)
    }
}

impl Framework for Django {
    const NAME: &'static str = "Django";
    const ENDING: &'static str = ".py";
    const HASH_SEED: Option<&'static str> = Some(HASH_SEED);
    const CAN_RESUME: bool = true;
    const HAS_UNIQUE_IDS: bool = true;
    const CAN_COMPARE_STATE: bool = true;
    const CAN_PAUSE: bool = true;

    fn helpers() -> Vec<Helper<'static>> {
        [helpers::SHARED, helpers::UNITTEST, helpers::DJANGO].concat()
    }

    fn target(&self) -> &Target {
        &self.target
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn command(&self) -> Vec<String> {
        let selection = unittest::typed_selection(&self.target);
        self.typed(selection.iter().map(|test| discovery::dotted_name(test, &self.folder)).collect())
    }

    fn command_after(&self, tests_before: &[TestId]) -> Option<Vec<String>> {
        let tests = [tests_before, std::slice::from_ref(&self.target.test)].concat();
        let command = self.typed(tests.iter().map(|test| discovery::dotted_name(test, &self.folder)).collect());
        let reorders = |word: &String| REORDERING_OPTIONS.iter().any(|option| word.starts_with(option));
        (self.keeps_order_of(&tests) && !command.iter().any(reorders)).then_some(command)
    }

    fn command_loading(&self, files: &[TestId]) -> Option<Vec<String>> {
        Some(self.typed(unittest::arguments_loading(&self.target.test, files, &self.folder)?))
    }

    fn job(&self, paths: &JobPaths, helpers: &Path, load: Load) -> Job {
        // A sandbox runs one attempt at a time, so each attempt can replace the database of the one before.
        let sandbox = blake3::hash(paths.cache.as_os_str().as_encoded_bytes()).to_hex();
        let files = unittest::files_to_load(&self.target, &self.folder, load);
        self.job_in(&paths.root, helpers, files).env("FLAKELAB_SANDBOX_TAG", &sandbox[..8])
    }

    fn suite_outline(&self, tests: &[TestId]) -> Option<SuiteOutline> {
        if self.own_arguments.iter().chain(&self.target.settings.args).any(|word| !word.starts_with('-')) {
            return None;
        }
        let file = discovery::first_outside_packages(&self.target.root, &self.folder, tests)?;
        let note = format!("without a label it finds no test outside a package, as in {file}. Add one to runner.args.");
        Some(SuiteOutline {
            runner: Self::NAME,
            command: self.command(),
            steps: Vec::new(),
            checks_coverage: false,
            notes: vec![note],
        })
    }

    fn launch(&self, job: Job, paths: &JobPaths) -> Launch {
        let launch = ReportFiles::from_journal(paths).launch(job);
        let mark = paths.reports.join("journal.databases");
        let reading = NotingServers { journal: launch.reading, mark, has_used_one: self.has_used_a_server.clone() };
        Launch { reading: Box::new(reading), ..launch }
    }

    fn clean_up(&self, helpers: &Path) -> Option<Job> {
        let job = || self.job_in(&self.target.root, helpers, Vec::new()).env("FLAKELAB_CLEAN_UP", "1");
        self.has_used_a_server.load(Ordering::SeqCst).then(job)
    }

    fn versions(&self) -> Vec<ToolVersion> {
        vec![DJANGO.at(self.environment.version_of(&self.target, "django")), self.environment.python_version()]
    }
}

/// Reads the journal, and looks for the mark that the helper leaves before it makes a database on a server.
struct NotingServers {
    journal: Box<dyn Reading>,
    mark: PathBuf,
    has_used_one: Arc<AtomicBool>,
}

impl Observer for NotingServers {
    fn progress(&mut self) -> u64 {
        self.journal.progress()
    }
}

impl Reading for NotingServers {
    fn so_far(&mut self) -> Tally {
        self.journal.so_far()
    }

    fn report(self: Box<Self>, result: &JobResult) -> Report {
        self.has_used_one.fetch_or(self.mark.exists(), Ordering::SeqCst);
        self.journal.report(result)
    }
}
