//! The test that a runner is made for, with its settings.

use super::files::{file_argument, read_text};
use super::phpunit;
use super::unsupported::Unsupported;
use crate::config::{self, Argv, Placeholder, RunnerSettings};
use crate::model::conditions::Condition;
use crate::model::{Company, Conditions, TestId};
use crate::sandbox::{Job, JobPaths};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Target {
    /// The root of the working tree.
    pub root: PathBuf,
    pub test: TestId,
    /// The line on which the source defines the test.
    pub line: Option<u32>,
    /// The names of the tests that the file's source defines.
    pub file_tests: Vec<String>,
    /// The other tests that run in its process, as `--with` chooses them.
    pub company: Company,
    /// The deadline of one attempt.
    pub timeout: Duration,
    pub settings: RunnerSettings,
    /// Takes the place of `PYTHONPATH` in a commit that is laid out beside the working tree.
    pub python_path: Option<String>,
}

impl Target {
    /// The test's file, relative to the root.
    pub(super) fn file(&self) -> &Path {
        Path::new(self.test.path())
    }

    pub(super) fn source(&self) -> String {
        read_text(&self.root.join(self.file()))
    }

    /// The folders around the test, nearest first, relative to the root.
    pub(super) fn folders(&self) -> impl Iterator<Item = &Path> {
        self.file().ancestors().skip(1)
    }

    /// The nearest folder that holds one of `manifests`.
    pub(super) fn nearest_folder_with(&self, manifests: &[&str]) -> Option<PathBuf> {
        let has_manifest = |folder: &&Path| manifests.iter().any(|name| self.root.join(folder).join(name).is_file());
        self.folders().find(has_manifest).map(Path::to_owned)
    }

    /// The nearest folder that holds a manifest without which the runner cannot work.
    pub(super) fn required_folder_with(&self, manifest: &str) -> Result<PathBuf> {
        let file = self.test.path();
        self.nearest_folder_with(&[manifest]).with_context(|| {
            format!("there is no {manifest} above {file}. Add one, or set runner.command in {}", config::PATH)
        })
    }

    /// The test's file as an argument to a command that runs in `folder`.
    pub(super) fn file_argument(&self, folder: &Path) -> String {
        file_argument(self.test.path(), folder)
    }

    /// A target with the same settings, for the whole of another file.
    pub(super) fn for_file(&self, file: &str) -> Self {
        Self {
            root: self.root.clone(),
            test: TestId::parse(file),
            line: None,
            file_tests: Vec::new(),
            company: self.company,
            timeout: self.timeout,
            settings: self.settings.clone(),
            python_path: self.python_path.clone(),
        }
    }

    /// Whether an absolute path in a report is the test's file.
    pub(super) fn is_own_file(&self, paths: &JobPaths, reported: Option<&str>) -> bool {
        let Some(reported) = reported.map(Path::new) else { return false };
        let file = paths.root.join(self.file());
        reported == file || file.canonicalize().is_ok_and(|real| reported == real)
    }

    /// Whether the test is the only one in its process.
    pub(super) fn runs_alone(&self, conditions: &Conditions) -> bool {
        self.company == Company::Alone && conditions.other_tests().is_empty()
    }

    /// Refuses a condition that decides by itself which tests run, if `--with` has already decided that.
    pub(super) fn require_no_other_tests(&self, condition: &Condition) -> Result<(), Unsupported> {
        if self.company == Company::Alone {
            return Ok(());
        }
        Err(Unsupported::new(condition, format!("that cannot be combined with `--with {}`", self.company)))
    }

    /// A job with the configured variables.
    pub(super) fn job<Word: Into<String>>(&self, argv: impl IntoIterator<Item = Word>, folder: &Path) -> Job {
        let mut job = Job::new(argv, folder);
        job.env.extend(self.settings.env.clone());
        job.env.extend(self.python_path.clone().map(|path| ("PYTHONPATH".into(), path)));
        job
    }

    /// The value that a variable has for the test: the configured one, or else ours.
    pub(super) fn variable(&self, name: &str) -> Option<String> {
        let for_commit = self.python_path.as_ref().filter(|_| name == "PYTHONPATH");
        for_commit.or(self.settings.env.get(name)).cloned().or_else(|| std::env::var(name).ok())
    }

    /// The value of a search path such as `PATH`, with `first` put in front.
    pub(super) fn search_path(&self, name: &str, first: &Path) -> String {
        match self.variable(name) {
            Some(rest) if !rest.is_empty() => format!("{}:{rest}", first.display()),
            _ => first.display().to_string(),
        }
    }

    /// What else a person agrees to with the command: the hooks and the configured variables, each after its label.
    pub fn extras(&self) -> Vec<(&'static str, Vec<String>)> {
        let no_report = Path::new("");
        let mut extras = Vec::new();
        if let Some(hook) = &self.settings.before_each {
            extras.push(("before each", self.fill(hook, no_report)));
        }
        if let Some(hook) = &self.settings.after_each {
            extras.push(("after each", self.fill(hook, no_report)));
        }
        if !self.settings.env.is_empty() {
            extras.push(("variables", self.settings.assignments()));
        }
        extras
    }

    fn own_name(&self) -> String {
        phpunit::filter_for_row(&self.test).unwrap_or_else(|| self.test.leaf().to_owned())
    }

    /// Fills the placeholders of a configured command.
    pub fn fill(&self, argv: &Argv, report: &Path) -> Vec<String> {
        argv.fill(|placeholder| match placeholder {
            Placeholder::File => self.test.path().to_owned(),
            Placeholder::Dir => {
                Path::new(".").join(self.folders().next().unwrap_or(Path::new(""))).display().to_string()
            }
            Placeholder::Test => self.test.suites().chain([self.own_name().as_str()]).collect::<Vec<_>>().join("::"),
            Placeholder::Name => self.own_name(),
            Placeholder::Id => self.test.to_string(),
            Placeholder::Line => self.line.unwrap_or(1).to_string(),
            Placeholder::Report => report.display().to_string(),
        })
    }
}
