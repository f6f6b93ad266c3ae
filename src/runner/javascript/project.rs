//! A JavaScript project as one of its tools sees it: where the tool runs, and with what settings.

use super::package::{MANIFEST, Package};
use super::script::Script;
use super::titles::Titles;
use super::tools::Tool;
use crate::model::{Company, TestId};
use crate::report::Case;
use crate::runner::files::{file_argument, repository_path};
use crate::runner::interface::Launch;
use crate::runner::suite::{SuiteRequest, SuiteStep};
use crate::runner::target::Target;
use crate::runner::words::words;
use crate::sandbox::{Job, JobPaths};
use anyhow::Result;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const INSTALLED_PROGRAMS: &str = "node_modules/.bin";

pub struct Project {
    pub target: Target,
    /// The folder to run in, relative to the repository's root.
    pub folder: PathBuf,
    pub script: Script,
    pub titles: Titles,
    /// The folder of our helpers, once they are installed.
    pub helpers: PathBuf,
    /// The tool's program, as seen from `folder`.
    program: String,
    /// The test script's loading options, and then the configured arguments.
    args: Vec<String>,
}

/// The files that a whole run names on the command line.
pub enum SuiteFiles {
    /// None is named, so the tool finds them itself.
    All,
    Only(Vec<String>),
}

impl Project {
    pub fn new(target: &Target, tool: &'static Tool) -> Result<Self> {
        let mut script = None;
        let mut folder = target.nearest_folder_with(&[MANIFEST]).unwrap_or_default();
        for candidate in target.folders() {
            let package = Package::read(&target.root.join(candidate));
            if package.sets_up(tool) {
                script = package.script_for(tool);
                folder = candidate.to_owned();
                break;
            }
        }
        let script = script.unwrap_or_else(|| Script::empty(tool));
        Ok(Self {
            program: find_program(&target.root, &folder, tool),
            args: [script.loading_options(), target.settings.args.clone()].concat(),
            titles: Titles::new(target)?,
            target: target.clone(),
            helpers: PathBuf::new(),
            folder,
            script,
        })
    }

    /// The path of an installed helper.
    pub fn helper(&self, file_name: &str) -> String {
        self.helpers.join(file_name).display().to_string()
    }

    /// The program, any subcommand, and the project's arguments.
    pub fn command(&self, subcommand: &[&str]) -> Vec<String> {
        [vec![self.program.clone()], words(subcommand), self.args.clone()].concat()
    }

    /// The test's file as an argument, unless the whole suite is to run.
    pub fn file_filter(&self) -> Option<String> {
        let is_one_file = matches!(self.target.company, Company::Alone | Company::File);
        is_one_file.then(|| self.target.file_argument(&self.folder))
    }

    /// A pattern without anchors for the test and those before it, unless its whole file or suite is to run.
    pub fn title_filter(&self, tests_before: &[TestId]) -> Option<String> {
        if self.target.company != Company::Alone {
            return None;
        }
        let own = self.titles.filter_for(self.target.test.name());
        if tests_before.is_empty() {
            return Some(own);
        }
        let others: Vec<String> = tests_before.iter().map(|test| self.titles.filter_for(test.name())).collect();
        Some(format!("(?:{}|{own})", others.join("|")))
    }

    /// The files and patterns that the test script names, for a tool that cannot find its suite by itself.
    pub fn script_files(&self) -> Vec<String> {
        let folder = self.target.root.join(&self.folder);
        let names_files = |word: &&String| {
            !word.starts_with('-') && !self.args.contains(word) && (word.contains('*') || folder.join(word).exists())
        };
        self.script.arguments().iter().filter(names_files).cloned().collect()
    }

    /// A job with the script's variables, then the configured ones, and the project's programs on its `PATH`.
    pub fn job(&self, paths: &JobPaths, command: Vec<String>) -> Job {
        let folder = paths.root.join(&self.folder);
        let mut job = self.target.job(command, &folder);
        job.env.splice(..0, self.script.variables());
        job.env("PATH", self.target.search_path("PATH", &folder.join(INSTALLED_PROGRAMS)))
    }

    /// Returns `None` if the request leaves nothing to run.
    pub fn suite_files(&self, request: &SuiteRequest) -> Option<SuiteFiles> {
        if request.is_everything() {
            return Some(SuiteFiles::All);
        }
        let files: Vec<String> = request.files().iter().map(|file| file_argument(file, &self.folder)).collect();
        (!files.is_empty()).then_some(SuiteFiles::Only(files))
    }

    pub fn suite_step(&self, launch: Launch, request: &SuiteRequest) -> SuiteStep {
        let root = self.target.root.clone();
        let requested_files = (!request.is_everything()).then(|| request.files());
        let known: HashMap<TestId, TestId> =
            request.known.iter().map(|test| (with_spaces(test), test.clone())).collect();
        let identify = move |case: &Case| {
            let file = repository_path(&root, case.file.as_deref().unwrap_or_default());
            if requested_files.as_ref().is_some_and(|files| !files.contains(&file)) {
                return None;
            }
            let reported = TestId::new(&file, &case.names.join("::"));
            // Mocha joins the outer titles with spaces, so the source has to say where each of them ends.
            let in_source = known.get(&with_spaces(&reported)).filter(|test| test.leaf() == reported.leaf());
            Some(in_source.cloned().unwrap_or(reported))
        };
        SuiteStep { job: launch.job, reading: launch.reading, identify: Box::new(identify) }
    }
}

fn with_spaces(test: &TestId) -> TestId {
    TestId::new(test.path(), &test.name().replace("::", " "))
}

/// The nearest installed program within the repository, or else a bare name for `PATH` to find.
fn find_program(root: &Path, folder: &Path, tool: &Tool) -> String {
    let is_installed_in = |above: &Path| root.join(above).join(INSTALLED_PROGRAMS).join(tool.program).exists();
    match folder.ancestors().position(is_installed_in) {
        Some(levels_up) => format!("{}{INSTALLED_PROGRAMS}/{}", "../".repeat(levels_up), tool.program),
        None => tool.program.into(),
    }
}
