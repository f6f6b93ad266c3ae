//! What a project's pytest settings say about where its tests are. They are read as text, in any of their formats.

use crate::config::Globs;
use crate::runner::files::{read_text, stem};
use crate::runner::target::Target;
use std::path::{Path, PathBuf};

const MANIFESTS: [&str; 7] =
    ["pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg", "setup.py"];

/// A package in one of these is a part of the project around it, whether or not it has a manifest of its own.
const SAMPLE_FOLDERS: [&str; 9] =
    ["example", "examples", "samples", "docs", "templates", "fixtures", "testdata", "test", "tests"];

/// The folder in which pytest is started for a test: that of the nearest manifest. A sample package is passed over
/// if the project around it says with `testpaths` what is to run.
pub fn project_folder(target: &Target) -> PathBuf {
    let has_manifest = |folder: &&Path| MANIFESTS.iter().any(|name| is_manifest(&target.root.join(folder), name));
    let nearest = target.folders().find(has_manifest).map(Path::to_owned).unwrap_or_default();
    let is_around_a_sample = |outer: &&Path| {
        let mut between = nearest.strip_prefix(outer).into_iter().flatten();
        between.any(|name| SAMPLE_FOLDERS.iter().any(|sample| name == *sample))
    };
    let has_test_paths = |outer: &&Path| values_of("testpaths", &manifests_in(&target.root.join(outer))).is_some();
    nearest.ancestors().filter(is_around_a_sample).find(has_test_paths).unwrap_or(&nearest).to_owned()
}

/// A package of tests may have a module named `setup.py` for its fixtures.
fn is_manifest(folder: &Path, name: &str) -> bool {
    let file = folder.join(name);
    let is_module = name == "setup.py" && folder.join("__init__.py").is_file() && !read_text(&file).contains("setup(");
    file.is_file() && !is_module
}

/// Whether pytest may collect tests from a module. The path is absolute.
pub fn may_hold_tests(file: &Path) -> bool {
    if file.extension().is_none_or(|ending| ending != "py") {
        return false;
    }
    let stem = stem(file);
    if stem.starts_with("test_") || stem.ends_with("_test") {
        return true;
    }
    // Reading the settings for every module would be slow, and one file is enough to get its project run.
    let is_package = stem == "__init__";
    if !is_package && !["test", "check", "spec"].iter().any(|word| stem.to_lowercase().contains(word)) {
        return false;
    }
    let is_top = |folder: &Path| folder.join(".git").exists();
    let mut folders = file.ancestors().skip(1).map(|folder| (folder, manifests_in(folder)));
    let Some((_, settings)) = folders.find(|(folder, text)| !text.is_empty() || is_top(folder)) else { return false };
    let patterns = Globs::try_from(values_of("python_files", &settings).unwrap_or_default()).unwrap_or_default();
    let has_doctests =
        values_of("addopts", &settings).is_some_and(|options| options.contains(&"--doctest-modules".into()));
    patterns.matches(&format!("{stem}.py")) || (is_package && has_doctests)
}

/// The options that pytest adds to every command in `folder`.
pub fn added_options(target: &Target, folder: &Path) -> Vec<String> {
    let mut options = values_of("addopts", &manifests_in(&target.root.join(folder))).unwrap_or_default();
    options.extend(target.variable("PYTEST_ADDOPTS").unwrap_or_default().split_whitespace().map(String::from));
    options
}

fn manifests_in(folder: &Path) -> String {
    MANIFESTS
        .iter()
        .map(|name| read_text(&folder.join(name)))
        .filter(|text| !text.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The words of a setting, whose value may go on in indented lines.
fn values_of(key: &str, settings: &str) -> Option<Vec<String>> {
    let is_its_line = |line: &&str| line.split_once('=').is_some_and(|(name, _)| name.trim() == key);
    let mut lines = settings.lines().skip_while(|line| !is_its_line(line));
    let first = lines.next()?.split_once('=')?.1;
    let lines = [first].into_iter().chain(lines.take_while(|line| line.starts_with([' ', '\t'])));
    let words = lines
        .flat_map(|line| line.split('#').take(1))
        .flat_map(|line| line.split([' ', '\t', ',', '"', '\'', '[', ']']));
    Some(words.filter(|word| !word.is_empty()).map(String::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TestId;
    use std::fs;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (path, text) in files {
            fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            fs::write(root.path().join(path), text).unwrap();
        }
        root
    }

    #[test]
    fn the_settings_can_name_other_test_files() {
        let toml = "[tool.pytest.ini_options]\npython_files = [\n  \"tests.py\", # not spec.py\n  'check_*.py',\n]\n";
        let root = tree(&[("a/pyproject.toml", toml), ("b/pytest.ini", "[pytest]\naddopts = -q --doctest-modules\n")]);
        for (file, expected) in [
            ("a/shop/tests.py", true),
            ("a/check_cart.py", true),
            ("a/spec.py", false),
            ("a/shop/__init__.py", false),
            ("b/shop/tests.py", false),
            ("b/shop/__init__.py", true),
        ] {
            assert_eq!(may_hold_tests(&root.path().join(file)), expected, "{file}");
        }
    }

    #[test]
    fn a_module_named_setup_does_not_make_a_project() {
        let root = tree(&[("tests/__init__.py", ""), ("tests/setup.py", "def setup_module(): pass\n")]);
        let target = Target { root: root.path().into(), test: TestId::parse("tests/test_a.py"), ..Target::default() };
        assert_eq!(project_folder(&target), Path::new(""));
    }

    #[test]
    fn testpaths_hold_for_a_sample_package_and_not_for_another_project() {
        let root =
            tree(&[("pytest.ini", "[pytest]\ntestpaths = tests\n"), ("examples/a/setup.py", ""), ("api/setup.py", "")]);
        for (file, folder) in [("examples/a/test_a.py", ""), ("api/tests/test_a.py", "api")] {
            let target = Target { root: root.path().into(), test: TestId::parse(file), ..Target::default() };
            assert_eq!(project_folder(&target), Path::new(folder), "{file}");
        }
    }
}
