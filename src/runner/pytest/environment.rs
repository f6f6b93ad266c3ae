//! Finds the Python environment that has the project's pytest, and says how CI can make one.

use crate::runner::descriptor::{CiSetup, SetupProblem};
use crate::runner::files::read_text;
use crate::runner::target::Target;
use crate::runner::words::words;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The file that marks a folder as a virtualenv.
const MARKER: &str = "pyvenv.cfg";
/// The last resort, when there is neither a virtualenv nor a `pytest` on PATH.
const SYSTEM_PYTHON: &str = "python3";
const REQUIREMENT_LISTS: [&str; 3] = ["requirements.txt", "requirements-dev.txt", "requirements-test.txt"];

/// The nearest virtualenv that has pytest, or else the active one.
pub fn find_virtualenv(target: &Target) -> Option<PathBuf> {
    let in_project = target.folders().flat_map(|folder| virtualenvs_in(&target.root.join(folder)));
    let active = env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    in_project.chain(active).find(|virtualenv| may_have_pytest(virtualenv))
}

/// `.venv` comes first, and the others by name.
fn virtualenvs_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else { return Vec::new() };
    let mut found: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    found.retain(|path| path.join(MARKER).is_file());
    found.sort();
    found.sort_by_key(|virtualenv| !virtualenv.ends_with(".venv"));
    found
}

fn may_have_pytest(virtualenv: &Path) -> bool {
    virtualenv.join("bin/pytest").is_file() || read_text(&virtualenv.join(MARKER)).contains("site-packages = true")
}

/// The words that start pytest.
pub fn program(virtualenv: Option<&Path>) -> Vec<String> {
    match virtualenv {
        // This goes through the interpreter, because a script's first line goes wrong when the project is moved.
        Some(virtualenv) => words(&[&virtualenv.join("bin/python").to_string_lossy(), "-m", "pytest"]),
        None if !is_on_path("pytest") && is_on_path(SYSTEM_PYTHON) => words(&[SYSTEM_PYTHON, "-m", "pytest"]),
        None => words(&["pytest"]),
    }
}

fn is_on_path(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

pub fn check_program(program: &str) -> Option<SetupProblem> {
    (program == SYSTEM_PYTHON).then_some(SetupProblem {
        found: "no pytest is on PATH",
        remedy: "Activate the project's environment, or install pytest.",
    })
}

pub fn ci_setup(root: &Path, folder: &Path) -> CiSetup {
    let folder = root.join(folder);
    let mut install = String::from("pip install pytest");
    for list in REQUIREMENT_LISTS.iter().filter(|list| folder.join(list).exists()) {
        install += &format!(" -r {list}");
    }
    let pyproject: toml::Table = read_text(&folder.join("pyproject.toml")).parse().unwrap_or_default();
    if folder.join("setup.py").exists() || pyproject.contains_key("project") {
        install += " -e .";
    }
    CiSetup {
        action: Some("actions/setup-python@v6"),
        inputs: vec![r#"python-version: "3.x""#.into()],
        install: Some(install),
    }
}
