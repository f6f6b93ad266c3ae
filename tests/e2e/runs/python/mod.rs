//! Python's runners, and which of them gets a project.

mod django;
mod pytest;
mod unittest;

use crate::runners::sample;
use crate::support::Repo;
use std::path::PathBuf;

/// The virtualenvs that `.ci/toolchains` makes, with both ends of the ranges of Python, pytest and Django.
const ENDS_OF_THE_RANGES: [&str; 2] = ["oldest", "newest"];

/// A sample project whose `.venv` is one of those.
fn sample_in(names: &[&str], virtualenv: &str) -> Repo {
    let folder = std::env::var_os("FLAKELAB_TEST_PYTHONS").expect("FLAKELAB_TEST_PYTHONS is set by .ci/run");
    let repo = sample(names);
    repo.write(".gitignore", ".venv\nout\n__pycache__\n").commit();
    std::os::unix::fs::symlink(PathBuf::from(folder).join(virtualenv), repo.root.join(".venv")).unwrap();
    repo
}

const CASE: &str = "import unittest\nclass CartTest(unittest.TestCase):\n    def test_adds(self): pass\n";
const NAMES_UNITTEST: (&str, &str) = ("Makefile", "test:\n\tpython -m unittest\n");
const MANAGE: (&str, &str) = ("manage.py", "from django.core.management import execute_from_command_line\n");

/// What `doctor` says of a project with one test and these files. `PATH` has git, and pytest if it is to be there.
fn runner_for(files: &[(&str, &str)], has_pytest: bool) -> String {
    let repo = Repo::new();
    repo.write("tests/test_cart.py", CASE);
    for (path, text) in files {
        repo.write(path, text);
    }
    let programs = repo.commit().temp();
    if has_pytest {
        std::fs::write(programs.join("pytest"), "").unwrap();
    }
    let search_path = std::env::var_os("PATH").unwrap();
    let git = std::env::split_paths(&search_path).map(|folder| folder.join("git")).find(|git| git.is_file());
    std::os::unix::fs::symlink(git.unwrap(), programs.join("git")).unwrap();
    let output =
        repo.command(&["doctor"]).env("PATH", &programs).env("HOME", &programs).env_remove("PYTHONPATH").output();
    let said = String::from_utf8(output.unwrap().stdout).unwrap();
    let runners = ["pytest", "unittest", "Django"].into_iter().filter(|name| said.contains(&format!("{name} in ./")));
    runners.collect::<Vec<_>>().join(" ")
}

#[test]
fn pytest_keeps_a_project_unless_it_is_absent_or_another_runner_is_named() {
    assert_eq!(runner_for(&[], true), "pytest");
    assert_eq!(runner_for(&[], false), "unittest");
    assert_eq!(runner_for(&[NAMES_UNITTEST], true), "unittest");
    assert_eq!(runner_for(&[MANAGE], true), "Django");
    assert_eq!(runner_for(&[("manage.py", "import flask\n")], true), "pytest");
}

#[test]
fn any_sign_of_pytest_wins() {
    for sign in [
        ("tests/conftest.py", ""),
        ("requirements-dev.txt", "pytest-django\n"),
        (".github/workflows/ci.yml", "- run: pytest\n"),
        ("tests/test_cart.py", "def test_adds(): pass\n"),
    ] {
        assert_eq!(runner_for(&[NAMES_UNITTEST, MANAGE, sign], false), "pytest", "{sign:?}");
    }
}
