//! Groups a repository's tests into projects, each of which one runner can run in one go.

use crate::config::{Config, RunnerSettings};
use crate::model::{Company, TestId};
use crate::runner::{self, Descriptor, Runner, ShownStep, Target};
use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

/// The tests that one runner runs from one folder with the same settings.
#[derive(Clone, Debug)]
pub struct Project {
    /// One of its tests, standing for all.
    pub target: Target,
    pub descriptor: &'static Descriptor,
    /// The runner's name.
    pub runner: &'static str,
    pub folder: PathBuf,
    /// The command for the whole project, as a person would type it.
    pub command: Vec<String>,
    /// Every command that it runs, if its runner follows the project's scripts. Otherwise `command` is all.
    pub steps: Vec<ShownStep>,
    /// It has a coverage threshold, which only a run of all its tests can check.
    pub checks_coverage: bool,
    /// What its own test command does and a run leaves out.
    pub notes: Vec<String>,
    pub tests: Vec<TestId>,
    /// Files that its runner would also find, but that are excluded or belong to another project.
    pub others: Vec<String>,
    /// The tests of several runners may be part of it. See [`Runner::shared_suite_folder`].
    is_shared: bool,
}

/// A test file that some runner claims.
struct ClaimedFile<'a> {
    path: &'a str,
    /// The index of its project, or `None` if the config excludes it.
    owner: Option<usize>,
}

impl fmt::Display for Project {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} in ./{}", self.runner, self.folder.display())
    }
}

impl Project {
    fn new(target: Target, descriptor: &'static Descriptor, runner: &dyn Runner) -> Self {
        let shared_folder = runner.shared_suite_folder();
        Self {
            is_shared: shared_folder.is_some(),
            target,
            descriptor,
            runner: runner.name(),
            folder: shared_folder.unwrap_or_else(|| runner.folder().to_owned()),
            steps: Vec::new(),
            checks_coverage: false,
            notes: Vec::new(),
            command: runner.suite_command(),
            tests: Vec::new(),
            others: Vec::new(),
        }
    }

    fn is_run_by(&self, runner: &dyn Runner, shared_folder: Option<&Path>, settings: &RunnerSettings) -> bool {
        let is_same_suite = match shared_folder {
            Some(folder) => self.is_shared && self.folder == folder,
            None => self.runner == runner.name() && self.folder == runner.folder(),
        };
        is_same_suite && self.target.settings == *settings
    }

    /// Changes whenever one of its steps does.
    pub fn digest_of_steps(&self) -> String {
        let lines = self.steps.iter().map(|step| format!("{}\0{}\0", step.folder.display(), step.command));
        blake3::hash(lines.collect::<String>().as_bytes()).to_hex().to_string()
    }

    /// Works out its steps, which takes all of its tests.
    fn outline(&mut self) {
        let runner = (self.descriptor.new)(&self.target);
        if let Some(outline) = runner.ok().and_then(|runner| runner.suite_outline(&self.tests)) {
            (self.runner, self.command, self.steps) = (outline.runner, outline.command, outline.steps);
            self.checks_coverage = outline.checks_coverage;
            self.notes = outline.notes;
        }
    }

    /// Whether its runner would come upon a file that is not the project's. `owner` is the project that it belongs to.
    fn would_find(&self, file: &str, owner: Option<&Self>) -> bool {
        let is_in_nested_project = owner.is_some_and(|owner| owner.folder != self.folder);
        if is_in_nested_project && self.descriptor.skips_nested_projects {
            return false;
        }
        self.descriptor.has_ending_of(file) && Path::new(file).starts_with(&self.folder)
    }
}

/// Returns the projects, and the files with tests that no runner claims. It runs nothing.
pub fn projects(root: &Path, config: &Config, tests: &[TestId]) -> (Vec<Project>, Vec<String>) {
    let mut projects: Vec<Project> = Vec::new();
    let mut claimed = Vec::new();
    let mut unclaimed = Vec::new();
    for (path, tests) in by_file(tests) {
        let target = suite_target(root, &tests[0], config.runner_for(path));
        let is_excluded = config.run.exclude.matches(path);
        let chosen =
            runner::descriptor_for(&target).and_then(|descriptor| Ok((descriptor, (descriptor.new)(&target)?)));
        let Ok((descriptor, runner)) = chosen else {
            // A bare path only says that the file may hold tests.
            if !is_excluded && tests.iter().any(|test| !test.is_only_a_path()) {
                unclaimed.push(path.to_owned());
            }
            continue;
        };
        if is_excluded {
            claimed.push(ClaimedFile { path, owner: None });
            continue;
        }
        let shared_folder = runner.shared_suite_folder();
        let existing =
            projects.iter().position(|project| project.is_run_by(&*runner, shared_folder.as_deref(), &target.settings));
        let owner = existing.unwrap_or_else(|| {
            projects.push(Project::new(target, descriptor, &*runner));
            projects.len() - 1
        });
        projects[owner].tests.extend(tests);
        claimed.push(ClaimedFile { path, owner: Some(owner) });
    }
    for index in 0..projects.len() {
        projects[index].others = files_of_others(index, &projects, &claimed);
        projects[index].outline();
    }
    (projects, unclaimed)
}

fn by_file(tests: &[TestId]) -> BTreeMap<&str, Vec<TestId>> {
    let mut by_file: BTreeMap<&str, Vec<TestId>> = BTreeMap::new();
    for test in tests {
        by_file.entry(test.path()).or_default().push(test.clone());
    }
    by_file
}

fn suite_target(root: &Path, test: &TestId, settings: RunnerSettings) -> Target {
    // A configured command runs one test at a time, even in a whole run.
    let company = if settings.command.is_some() { Company::Alone } else { Company::Suite };
    Target { root: root.into(), test: test.clone(), company, settings, ..Target::default() }
}

/// The files that the runner of the project at `index` must be told to leave out.
fn files_of_others(index: usize, projects: &[Project], claimed: &[ClaimedFile]) -> Vec<String> {
    let foreign = claimed.iter().filter(|file| file.owner != Some(index));
    let found = foreign.filter(|file| projects[index].would_find(file.path, file.owner.map(|owner| &projects[owner])));
    found.map(|file| file.path.to_owned()).collect()
}
