//! pytest, through a plugin of ours that needs no installing.

mod environment;
mod plugin;
mod settings;

use super::abilities::{Forks, LoadScope, OrderFreedom, Orders};
use super::builder::Builder;
use super::descriptor::Descriptor;
use super::files::{file_argument, repository_path};
use super::interface::{Launch, Meeting, Runner, usual_support};
use super::report_files::ReportFiles;
use super::suite::{SuiteRequest, SuiteStep};
use super::target::Target;
use super::unsupported::Unsupported;
use super::version::ToolVersion;
use super::words::with_variable;
use crate::model::conditions::{Condition, HashSeed, RandomSeed, ShuffleSeed, Twice};
use crate::model::{Company, Conditions, TestId};
use crate::report::Case;
use crate::sandbox::{Job, JobPaths};
use anyhow::{Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};

pub const DESCRIPTOR: Descriptor = Descriptor {
    config_name: "pytest",
    endings: &["py"],
    claims: |_| true,
    new: Pytest::boxed,
    may_hide_tests: settings::may_hold_tests,
    skips_nested_projects: false,
    can_run_with_other_tests: true,
    litter: &["pytest-of-"],
    ci_setup: environment::ci_setup,
    check_program: environment::check_program,
};

/// Stands where a selection would, so that pytest collects all it finds and no broken file stops it.
const WHOLE_SUITE: &str = "--continue-on-collection-errors";
const HASH_SEED: &str = "PYTHONHASHSEED";
/// The file in the cache folder to which a warm process lists its tests.
const LISTING: &str = "listing";

struct Pytest {
    target: Target,
    folder: PathBuf,
    virtualenv: Option<PathBuf>,
    /// The command up to the selection of tests.
    base_command: Vec<String>,
    /// The folder of our plugin, once it is installed.
    helpers: PathBuf,
    /// Whether the plugin is to read each attempt's conditions from a file.
    reads_conditions: bool,
}

impl Pytest {
    fn boxed(target: &Target) -> Result<Box<dyn Runner>> {
        let virtualenv = environment::find_virtualenv(target);
        Ok(Box::new(Self {
            target: target.clone(),
            folder: settings::project_folder(target),
            base_command: [environment::program(virtualenv.as_deref()), target.settings.args.clone()].concat(),
            virtualenv,
            helpers: PathBuf::new(),
            reads_conditions: false,
        }))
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

    /// What an attempt has pytest collect. The plugin picks from that, and puts it in order.
    fn to_collect(&self, tests_before: &[TestId]) -> Vec<String> {
        if tests_before.is_empty() {
            // pytest's own selection is strict about the spelling of parameters, so they are left to the plugin.
            let test = &self.target.test;
            let function = test.name().strip_suffix(test.parameters()).unwrap_or_default();
            return vec![self.selection(function)];
        }
        let mut files = self.target.other_file_arguments(tests_before, &self.folder);
        files.push(self.target.file_argument(&self.folder));
        files
    }

    /// pytest's name for a test or a whole file.
    fn node_id(&self, test: &TestId) -> String {
        let file = file_argument(test.path(), &self.folder);
        if test.name().is_empty() { file } else { format!("{file}::{}", test.name()) }
    }

    fn typed_command(&self, tests_before: &[TestId]) -> Vec<String> {
        let mut command = self.base_command.clone();
        command[0] = repository_path(&self.target.root.join(&self.folder), &command[0]);
        command.extend(tests_before.iter().map(|test| self.node_id(test)));
        command.push(self.selection(self.target.test.name()));
        command
    }

    /// Runs pytest with our plugin, in the project's environment.
    fn job(&self, paths: &JobPaths, selection: Vec<String>) -> Job {
        let job = self.target.job(&self.base_command, &paths.root.join(&self.folder));
        let job = job.args(selection).args(["-p", plugin::NAME]);
        let job = job.env("PYTHONPATH", self.target.search_path("PYTHONPATH", &self.helpers));
        let Some(virtualenv) = &self.virtualenv else { return job };
        job.env("VIRTUAL_ENV", virtualenv).env("PATH", self.target.search_path("PATH", &virtualenv.join("bin")))
    }

    /// Tells the plugin the conditions in a file, because each fork of a warm process must read them anew.
    fn pass_conditions(&self, job: Job, paths: &JobPaths, conditions: &Conditions) -> Result<Job> {
        if self.reads_conditions {
            let file = paths.cache.join("conditions.json");
            plugin::write_conditions(&file, &paths.root, conditions)?;
            return Ok(job.env("FLAKELAB_CONDITIONS", file));
        }
        ensure!(!conditions.iter().any(needs_conditions_file), "pytest was not prepared for conditions");
        Ok(match conditions.get() {
            Some(ShuffleSeed(seed)) => job.env("FLAKELAB_SEED", seed.to_string()),
            None => job,
        })
    }
}

fn needs_conditions_file(condition: &Condition) -> bool {
    matches!(condition, Condition::After(_) | Condition::Twice(Twice::Process) | Condition::RandomSeed(_))
}

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn folder(&self) -> &Path {
        &self.folder
    }

    fn command(&self) -> Vec<String> {
        self.typed_command(&[])
    }

    fn build(&mut self, builder: &mut Builder) -> Result<()> {
        self.helpers = builder.install(&plugin::HELPERS)?;
        Ok(())
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        if needs_conditions_file(condition) {
            self.target.require_no_other_tests(condition)
        } else if matches!(condition, Condition::HashSeed(_)) {
            Ok(())
        } else {
            usual_support(self, condition)
        }
    }

    fn launch(&self, paths: &JobPaths, conditions: &Conditions) -> Result<Launch> {
        self.supports_all(conditions)?;
        let file = paths.root.join(self.target.file());
        let mut job = self
            .job(paths, self.to_collect(conditions.tests_before()))
            .env("FLAKELAB_FILE", file.canonicalize().unwrap_or(file))
            .env("FLAKELAB_TEST", self.target.test.name())
            .env("FLAKELAB_COMPANY", self.target.company.as_str());
        if let Some(HashSeed(seed)) = conditions.get() {
            job = job.env(HASH_SEED, seed.to_string());
        }
        Ok(ReportFiles::from_journal(paths).launch(self.pass_conditions(job, paths, conditions)?))
    }

    fn pick<'a>(&self, paths: &JobPaths, cases: &'a [Case]) -> Vec<&'a Case> {
        let test = &self.target.test;
        let named = cases.iter().filter(|case| test.covers(&TestId::new(test.path(), case.name())));
        named.filter(|case| self.target.is_own_file(paths, case.file.as_deref())).collect()
    }

    fn versions(&self) -> Vec<ToolVersion> {
        Vec::new()
    }

    fn suite_command(&self) -> Vec<String> {
        self.command()
    }

    fn suite(&mut self, builder: &mut Builder, paths: &JobPaths, request: &SuiteRequest) -> Result<Vec<SuiteStep>> {
        self.build(builder)?;
        let selection = paths.reports.join("selection.json");
        plugin::write_selection(&selection, &paths.root, request)?;
        let job = self.job(paths, vec![WHOLE_SUITE.into()]).env("FLAKELAB_SELECTION", selection);
        let Launch { job, reading, .. } = ReportFiles::from_journal(paths).launch(job);
        let root = paths.root.clone();
        let identify = move |case: &Case| {
            let file = repository_path(&root, case.file.as_deref().unwrap_or_default());
            Some(TestId::new(&file, case.name()))
        };
        Ok(vec![SuiteStep { job, reading, identify: Box::new(identify) }])
    }

    fn ordering(&self) -> Option<&dyn Orders> {
        Some(self)
    }

    fn warm(&self) -> Option<&dyn Forks> {
        (self.target.company == Company::Alone).then_some(self)
    }

    fn prepare_for_conditions(&mut self) {
        self.reads_conditions = self.target.company == Company::Alone;
    }

    fn command_under(&self, conditions: &Conditions) -> Option<Vec<String>> {
        self.supports_all(conditions).ok()?;
        let repeats = conditions.get() == Some(&Twice::Process);
        if repeats || conditions.has::<RandomSeed>() || conditions.has::<ShuffleSeed>() {
            return None;
        }
        let command = self.typed_command(conditions.tests_before());
        Some(match conditions.get() {
            Some(&HashSeed(seed)) => with_variable(HASH_SEED, seed, command),
            None => command,
        })
    }

    /// In a whole run the plugin takes failed tests out of the exit code, so any that is left has another reason.
    fn is_failure_code(&self, _: i32) -> bool {
        false
    }

    fn can_resume(&self) -> bool {
        true
    }

    fn has_random_hash_seed(&self) -> bool {
        self.target.variable(HASH_SEED).is_none_or(|seed| seed.is_empty() || seed == "random")
    }

    fn has_drawn(&self, paths: &JobPaths) -> bool {
        paths.reports.join("journal.drawn").exists()
    }

    fn meet_copies(&self, job: Job, meeting: Meeting) -> Job {
        job.env("FLAKELAB_MEETING", format!("{} {} {}", meeting.number, meeting.copies, meeting.folder.display()))
    }
}

impl Orders for Pytest {
    fn freedom(&self) -> OrderFreedom {
        OrderFreedom::Exact
    }

    fn keeps_shuffle(&self) -> bool {
        false
    }

    fn neighbours(&self, known: &[TestId]) -> Vec<TestId> {
        let is_in_project = |file: &str| file.ends_with(".py") && Path::new(file).starts_with(&self.folder);
        known.iter().filter(|test| is_in_project(test.path())).cloned().collect()
    }
}

impl Forks for Pytest {
    fn can_apply(&self, conditions: &Conditions) -> bool {
        conditions.iter().all(|condition| self.reads_conditions && needs_conditions_file(condition))
    }

    fn loading(&self, mut job: Job, paths: &JobPaths, scope: LoadScope) -> Job {
        job.argv[self.base_command.len()] = match scope {
            LoadScope::File => self.target.file_argument(&self.folder),
            LoadScope::Suite => WHOLE_SUITE.into(),
        };
        // If the job fails to load, the listing of an earlier one must not answer for it.
        let listing = paths.cache.join(LISTING);
        let _ = fs::remove_file(&listing);
        job.env("FLAKELAB_LISTING", listing)
    }

    fn listed(&self, paths: &JobPaths) -> Result<Vec<TestId>> {
        Ok(serde_json::from_slice(&fs::read(paths.cache.join(LISTING))?)?)
    }
}
