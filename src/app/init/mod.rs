//! Writes a first config, and workflows for GitHub. Nothing that exists is overwritten.

mod install;
mod workflows;

pub use install::Install;

use super::{App, RunRequest};
use crate::config;
use crate::model::text;
use crate::suite::Project;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use workflows::Workflows;

const STARTER_CONFIG: &str = include_str!("config.yml");
const PULL_REQUEST_WORKFLOW: &str = ".github/workflows/flakelab.yml";
const NIGHTLY_WORKFLOW: &str = ".github/workflows/flakelab-nightly.yml";

pub struct InitRequest<'a> {
    /// Whether to write the GitHub workflows as well as the config.
    pub with_workflows: bool,
    pub install: Install<'a>,
}

pub struct Initialised {
    /// The projects that were found in the repository.
    pub projects: Vec<Project>,
    pub files: Vec<InitFile>,
}

pub struct InitFile {
    pub path: &'static str,
    /// Whether the file was written. One that already exists is kept as it is.
    pub is_written: bool,
}

impl App {
    pub fn init(&self, request: &InitRequest) -> Result<Initialised> {
        let projects = self.propose_built_in_runners(RunRequest::default())?.projects;
        // Every text is made before any is written, so that a refusal leaves nothing behind.
        let mut texts = vec![(config::PATH, starter_config(&projects))];
        if request.with_workflows {
            let branch = self.default_branch()?;
            let workflows = Workflows::new(&self.repo.root, &projects, branch, request.install)?;
            texts.push((PULL_REQUEST_WORKFLOW, workflows.pull_request()));
            texts.push((NIGHTLY_WORKFLOW, workflows.nightly()));
        }
        let mut files = Vec::new();
        for (path, text) in texts {
            let is_written = write_unless_present(&self.repo.root.join(path), &text)
                .with_context(|| format!("cannot write {path}"))?;
            files.push(InitFile { path, is_written });
        }
        Ok(Initialised { projects, files })
    }
}

fn starter_config(projects: &[Project]) -> String {
    let names: Vec<String> = projects.iter().map(Project::to_string).collect();
    let found = if names.is_empty() { "no tests with a built-in runner".to_owned() } else { names.join(", ") };
    STARTER_CONFIG.replace("RUNNERS", &text::one_line(&found))
}

/// Returns whether the file was written.
fn write_unless_present(path: &Path, text: &str) -> io::Result<bool> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = match File::create_new(path) {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(false),
        Err(error) => return Err(error),
    };
    file.write_all(text.as_bytes())?;
    Ok(true)
}

#[cfg(test)]
mod tests {
    use super::STARTER_CONFIG;
    use crate::config::Config;

    /// The keys that a section of the config takes. They are read from the error that an unknown key gives.
    fn keys_of(section: &str) -> Vec<String> {
        let config = if section.is_empty() { "unknown: 1".to_owned() } else { format!("{section}: {{unknown: 1}}") };
        let error = Config::parse(&config).unwrap_err().to_string();
        let (_, expected) = error.split_once("expected").unwrap();
        let between_backticks = expected.split('`').skip(1).step_by(2);
        between_backticks.map(String::from).collect()
    }

    #[test]
    fn the_starters_examples_are_valid_once_uncommented() {
        let (_, examples) = STARTER_CONFIG.split_once("version: 1").unwrap();
        Config::parse(&examples.replace("\n# ", "\n")).unwrap();
    }

    #[test]
    fn the_starter_and_the_manual_have_every_key() {
        let manual = include_str!("../../../docs/config.md");
        for section in ["", "scan", "runner", "run", "gate", "quarantine", "coverage"] {
            for key in keys_of(section) {
                assert!(STARTER_CONFIG.contains(&format!("{key}:")), "the starter lacks {section} {key}");
                let is_in_manual =
                    manual.contains(&format!("`{key}`")) || manual.contains(&format!("`{section}.{key}`"));
                assert!(is_in_manual, "docs/config.md lacks {section} {key}");
            }
        }
    }
}
