//! Finds the Python that a project runs with, and says how CI can make one.

use crate::runner::descriptor::CiSetup;
use crate::runner::files::{entries, find_on_path, read_text, repository_path};
use crate::runner::target::Target;
use crate::runner::version::{Tool, ToolVersion, Version};
use crate::sandbox::Job;
use std::env;
use std::path::{Path, PathBuf};

const PYTHON: Tool = Tool { name: "Python", oldest: &[3, 8], newest: &[3, 15] };
/// The file that marks a folder as a virtualenv.
const MARKER: &str = "pyvenv.cfg";
pub const SYSTEM_PYTHON: &str = "python3";
const REQUIREMENT_LISTS: [&str; 3] = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"];

/// A virtualenv, or else whatever is on `PATH`.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub virtualenv: Option<PathBuf>,
}

impl Environment {
    /// The nearest virtualenv, or else the active one.
    pub fn nearest(target: &Target) -> Self {
        Self { virtualenv: virtualenvs(target).next() }
    }

    /// Like [`Environment::nearest`], among the virtualenvs that have a script such as `pytest`.
    pub fn with_script(target: &Target, script: &str) -> Self {
        let may_have_it = |folder: &PathBuf| folder.join("bin").join(script).is_file() || sees_system_packages(folder);
        Self { virtualenv: virtualenvs(target).find(may_have_it) }
    }

    pub fn python(&self) -> String {
        match &self.virtualenv {
            Some(virtualenv) => virtualenv.join("bin/python").to_string_lossy().into_owned(),
            None => SYSTEM_PYTHON.to_owned(),
        }
    }

    /// The interpreter as a person would type it in `folder`.
    pub fn typed_python(&self, target: &Target, folder: &Path) -> String {
        repository_path(&target.root.join(folder), self.python())
    }

    /// Sets the variables that activating the environment would.
    pub fn activate(&self, job: Job, target: &Target) -> Job {
        let Some(virtualenv) = &self.virtualenv else { return job };
        job.env("VIRTUAL_ENV", virtualenv).env("PATH", target.search_path("PATH", &virtualenv.join("bin")))
    }

    /// A virtualenv's interpreter may be a file of the repository, so it is not asked.
    pub fn python_version(&self) -> ToolVersion {
        let Some(virtualenv) = &self.virtualenv else {
            return PYTHON.at(Version::of_program(SYSTEM_PYTHON, &["--version"]));
        };
        let settings = read_text(&virtualenv.join(MARKER));
        PYTHON.at(settings.lines().find(|line| line.starts_with("version")).and_then(Version::find_in))
    }

    /// The version of an installed package, whose name is given in lower case and with underscores.
    pub fn version_of(&self, target: &Target, package: &str) -> Option<Version> {
        let version_in_name = |entry: PathBuf| {
            let name = entry.file_name()?.to_str()?.to_lowercase();
            let stem = name.strip_suffix(".dist-info").or(name.strip_suffix(".egg-info"))?;
            Version::find_in(stem.strip_prefix(package)?.strip_prefix('-')?)
        };
        self.package_folders(target).iter().flat_map(|folder| entries(folder)).find_map(version_in_name)
    }

    pub fn package_folders(&self, target: &Target) -> Vec<PathBuf> {
        let mut prefixes: Vec<PathBuf> = self.virtualenv.iter().cloned().collect();
        if self.virtualenv.as_deref().is_none_or(sees_system_packages) {
            prefixes.extend(env::home_dir().map(|home| home.join(".local")));
            let prefix = find_on_path(SYSTEM_PYTHON).and_then(|python| Some(python.parent()?.parent()?.to_owned()));
            // Debian's pip installs under /usr/local for the Python in /usr.
            prefixes.extend(prefix.into_iter().flat_map(|prefix| [prefix.join("local"), prefix]));
        }
        let is_pythons =
            |folder: &PathBuf| folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python3"));
        let libraries = prefixes.iter().flat_map(|prefix| entries(&prefix.join("lib"))).filter(is_pythons);
        let installed = libraries.flat_map(|library| ["site-packages", "dist-packages"].map(|name| library.join(name)));
        env::split_paths(&target.variable("PYTHONPATH").unwrap_or_default()).chain(installed).collect()
    }
}

fn virtualenvs(target: &Target) -> impl Iterator<Item = PathBuf> {
    let in_project = target.folders().flat_map(|folder| virtualenvs_in(&target.root.join(folder)));
    in_project.chain(env::var_os("VIRTUAL_ENV").map(PathBuf::from))
}

/// `.venv` comes first, and the others by name.
fn virtualenvs_in(folder: &Path) -> Vec<PathBuf> {
    let mut found = entries(folder);
    found.retain(|path| path.join(MARKER).is_file());
    found.sort_by_key(|virtualenv| !virtualenv.ends_with(".venv"));
    found
}

fn sees_system_packages(virtualenv: &Path) -> bool {
    read_text(&virtualenv.join(MARKER)).contains("site-packages = true")
}

/// `packages` are installed besides those that the project in `folder` lists.
pub fn ci_setup(folder: &Path, packages: &[&str]) -> CiSetup {
    let mut arguments: Vec<String> = packages.iter().map(|&package| package.to_owned()).collect();
    for list in REQUIREMENT_LISTS.iter().filter(|list| folder.join(list).exists()) {
        arguments.push(format!("-r {list}"));
    }
    let pyproject: toml::Table = read_text(&folder.join("pyproject.toml")).parse().unwrap_or_default();
    if folder.join("setup.py").exists() || pyproject.contains_key("project") {
        arguments.push("-e .".into());
    }
    CiSetup {
        action: Some("actions/setup-python@v6"),
        inputs: vec![r#"python-version: "3.x""#.into()],
        install: (!arguments.is_empty()).then(|| format!("pip install {}", arguments.join(" "))),
    }
}
