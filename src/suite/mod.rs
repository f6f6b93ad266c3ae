//! Whole runs: which tests there are, which of them a change can affect, and running them.

mod execute;
mod imports;
mod results;
mod select;

pub use execute::{Options, Progress, execute};
pub use select::{Select, Selection, select};

use crate::config::Config;
use crate::model::{Company, TestId};
use crate::runner::{self, Target};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// The tests that one runner runs from one folder with the same settings.
#[derive(Clone, Debug)]
pub struct Project {
    /// One of its tests, standing for all.
    pub target: Target,
    pub runner: &'static str,
    pub folder: PathBuf,
    pub command: Vec<String>,
    tests: Vec<TestId>,
    /// Files that its runner would also find, but that are excluded or another project's.
    others: Vec<String>,
}

impl std::fmt::Display for Project {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} in ./{}", self.runner, self.folder.display())
    }
}

/// Groups tests into projects, and gives the files with tests that no runner claims. Runs nothing.
pub fn projects(root: &Path, config: &Config, tests: &[TestId]) -> (Vec<Project>, Vec<String>) {
    let mut by_file: BTreeMap<&str, Vec<TestId>> = BTreeMap::new();
    tests.iter().for_each(|test| by_file.entry(test.path()).or_default().push(test.clone()));
    let (mut projects, mut unclaimed, mut claims) = (Vec::<Project>::new(), Vec::new(), Vec::new());
    for (file, tests) in by_file {
        let settings = config.runner_for(file);
        let company = if settings.command.is_some() { Company::Alone } else { Company::Suite };
        let (line, file_tests, timeout) = Default::default();
        let target = Target { root: root.into(), test: tests[0].clone(), line, file_tests, company, timeout, settings };
        let is_excluded = config.run.exclude.matches(file);
        let Ok(runner) = runner::choose(&target) else {
            unclaimed
                .extend((!is_excluded && tests.iter().any(|test| !test.name().is_empty())).then(|| file.to_owned()));
            continue;
        };
        let (name, folder) = (runner.name(), runner.folder().to_owned());
        let is_same = |it: &Project| (it.runner, &it.folder, &it.target.settings) == (name, &folder, &target.settings);
        let at = projects.iter().position(is_same).unwrap_or(projects.len());
        claims.push((file, (!is_excluded).then_some(at)));
        if is_excluded {
            continue;
        }
        if at == projects.len() {
            let command = runner.suite_command();
            projects.push(Project { target, runner: name, folder, command, tests: Vec::new(), others: Vec::new() });
        }
        projects[at].tests.extend(tests);
    }
    let language = |file: &str| {
        file.rsplit('.').next().filter(|it| ["py", "go", "rs", "java", "kt"].contains(it)).map(str::to_owned)
    };
    let folders: Vec<PathBuf> = projects.iter().map(|project| project.folder.clone()).collect();
    for (at, project) in projects.iter_mut().enumerate() {
        // Go and Cargo stop at another manifest by themselves.
        let stops_at =
            |other: usize| ["go test", "cargo test"].contains(&project.runner) && folders[other] != project.folder;
        let others = claims.iter().filter(|&&(file, owner)| {
            owner.is_none_or(|other| other != at && !stops_at(other))
                && Path::new(file).starts_with(&project.folder)
                && language(file) == language(project.target.test.path())
        });
        project.others = others.map(|(file, _)| (*file).into()).collect();
    }
    (projects, unclaimed)
}
