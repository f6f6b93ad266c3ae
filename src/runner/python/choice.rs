//! Which runner gets a Python test when the config names none. Any sign of pytest gives it to pytest, which runs
//! the others' tests too.

use super::environment::Environment;
use super::project_files::ProjectFiles;
use super::{django, pytest, pytest_settings, unittest};
use crate::runner::files::stem;
use crate::runner::target::Target;
use std::path::Path;

const PYTEST_FILES: [&str; 4] = ["conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml"];
const TEST_FOLDERS: [&str; 2] = ["tests", "test"];

pub fn is_for_django(target: &Target) -> bool {
    let Some(folder) = django::managed_folder(target) else { return false };
    let has_plugin = || Environment::with_script(target, "pytest").version_of(target, "pytest_django").is_some();
    // That is all that pytest-django needs.
    let is_ready_for_pytest = target.variable("DJANGO_SETTINGS_MODULE").is_some() && has_plugin();
    is_python(target) && !is_ready_for_pytest && !has_sign_of_pytest(target, &folder)
}

pub fn is_for_unittest(target: &Target) -> bool {
    let folder = pytest_settings::project_folder(target);
    let is_named = || ProjectFiles::read(&target.root, &folder).name(unittest::COMMAND);
    is_python(target) && !has_sign_of_pytest(target, &folder) && (!pytest::is_installed(target) || is_named())
}

/// Plugins collect from files of any kind, but only in a project that is set up for pytest.
pub fn is_for_pytest(target: &Target) -> bool {
    is_python(target) || has_sign_of_pytest(target, &pytest_settings::project_folder(target))
}

/// Whether the test's file is a module, or a text with doctests.
fn is_python(target: &Target) -> bool {
    target.test.path().ends_with(".py") || target.source().contains(">>> ")
}

fn has_sign_of_pytest(target: &Target, folder: &Path) -> bool {
    let test_folders = TEST_FOLDERS.map(|name| folder.join(name));
    let mut folders = target.folders().chain(test_folders.iter().map(AsRef::as_ref));
    folders.any(|folder| PYTEST_FILES.iter().any(|name| target.root.join(folder).join(name).is_file()))
        || is_written_for_pytest(target)
        || target.settings.env.keys().any(|name| name.starts_with("PYTEST_"))
        // Arguments in a config that names no runner were written for pytest, if it is there.
        || (!target.settings.args.is_empty() && pytest::is_installed(target))
        || ProjectFiles::read(&target.root, folder).mention_pytest()
}

/// Whether the test's file imports pytest, or has tests that only pytest would find.
fn is_written_for_pytest(target: &Target) -> bool {
    let source = target.source();
    let has_line = |starts: &[&str]| source.lines().any(|line| starts.iter().any(|start| line.starts_with(start)));
    let is_named_as_test = stem(target.file()).starts_with("test_") || stem(target.file()).ends_with("_test");
    let is_class_with_bases = |line: &str| line.starts_with("class ") && line.contains('(');
    let may_have_cases = source.contains("unittest") || source.lines().any(is_class_with_bases);
    let is_only_for_pytest = has_line(&["def test", "async def test"]) && !source.contains("TestCase");
    has_line(&["import pytest", "from pytest "])
        || (is_named_as_test && (is_only_for_pytest || (has_line(&["class Test"]) && !may_have_cases)))
}
