//! The answers of `init`, `trust`, `doctor`, `dashboard`, `completions` and `man`.

use super::runs::Project;
use crate::{app, suite};
use serde::Serialize;
use std::path::Path;

#[derive(Serialize)]
pub struct Init {
    runners: Vec<Project>,
    files: Vec<InitFile>,
}

#[derive(Serialize)]
struct InitFile {
    path: &'static str,
    /// False if the file existed and was kept.
    written: bool,
}

impl Init {
    pub fn new(projects: &[suite::Project], files: &[app::InitFile]) -> Self {
        Self {
            runners: projects.iter().map(Project::from).collect(),
            files: files.iter().map(|file| InitFile { path: file.path, written: file.is_written }).collect(),
        }
    }
}

#[derive(Serialize)]
pub struct Trust {
    trusted: bool,
    commands: Vec<ConfiguredCommand>,
}

#[derive(Serialize)]
struct ConfiguredCommand {
    /// The key in the config that holds the command.
    key: String,
    argv: Vec<String>,
}

impl Trust {
    pub fn new(trusted: bool, commands: &[(String, Vec<String>)]) -> Self {
        let commands = commands.iter().cloned().map(|(key, argv)| ConfiguredCommand { key, argv });
        Self { trusted, commands: commands.collect() }
    }
}

#[derive(Serialize)]
pub struct Doctor {
    version: &'static str,
    checks: Vec<Check>,
}

impl Doctor {
    pub fn new(checks: &[app::Check]) -> Self {
        Self { version: env!("CARGO_PKG_VERSION"), checks: checks.iter().map(Check::from).collect() }
    }
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    status: &'static str,
    found: String,
    mend: Option<String>,
}

impl From<&app::Check> for Check {
    fn from(check: &app::Check) -> Self {
        Self { name: check.name, status: check.status.as_str(), found: check.found.clone(), mend: check.remedy.clone() }
    }
}

/// The answer of `dashboard` and of `man --out`.
#[derive(Serialize)]
pub struct Written {
    path: String,
}

impl From<&Path> for Written {
    fn from(path: &Path) -> Self {
        Self { path: path.display().to_string() }
    }
}

#[derive(Serialize)]
pub struct Completions {
    pub script: String,
}

#[derive(Serialize)]
pub struct Manual {
    /// The manual page, in roff.
    pub page: String,
}
