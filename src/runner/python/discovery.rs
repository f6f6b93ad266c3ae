//! Works out the arguments with which `python -m unittest` finds a project's tests.

use super::project_files::ProjectFiles;
use super::unittest::COMMAND;
use crate::model::TestId;
use crate::runner::files::{file_argument, stem};
use crate::runner::target::Target;
use crate::runner::words::words;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const USUAL_PATTERN: &str = "test*.py";
const OTHER_PATTERN: &str = "*_test.py";

/// The arguments that the config or the project's own files give. Without them, the layout of the tests decides.
pub fn stated_arguments(target: &Target, folder: &Path) -> Option<Vec<String>> {
    let configured = &target.settings.args;
    if configured.first().is_some_and(|word| !word.starts_with('-')) {
        return Some(configured.clone());
    }
    let mut lists = ProjectFiles::read(&target.root, folder).arguments_of(COMMAND).into_iter();
    // Of several commands, each may run only a part of the suite.
    let only = lists.next().filter(|_| lists.next().is_none())??;
    // A workflow may run its command in another folder.
    let is_there = |start: PathBuf| target.root.join(folder).join(start).exists();
    start_folder(&only).is_none_or(is_there).then(|| [only, configured.clone()].concat())
}

/// The arguments with which discovery finds a file. It looks only into packages, so it starts just outside them.
pub fn arguments_for(root: &Path, folder: &Path, file: &str) -> Vec<String> {
    let is_package = |inner: &&Path| *inner != folder && root.join(inner).join("__init__.py").is_file();
    let start = Path::new(file).ancestors().skip(1).find(|inner| !is_package(inner)).unwrap_or(folder);
    let mut arguments = Vec::new();
    if start != folder {
        arguments.extend(words(&["-s", &file_argument(&start.to_string_lossy(), folder)]));
    }
    if pattern_of(file) == Some(OTHER_PATTERN) {
        arguments.extend(words(&["-p", OTHER_PATTERN]));
    }
    if !arguments.is_empty() {
        arguments.insert(0, "discover".into());
    }
    arguments
}

/// The arguments of each process that it takes to find all these tests.
pub fn arguments_for_all(root: &Path, folder: &Path, tests: &[TestId]) -> BTreeSet<Vec<String>> {
    let files: BTreeSet<&str> = tests.iter().map(TestId::path).filter(|file| pattern_of(file).is_some()).collect();
    files.into_iter().map(|file| arguments_for(root, folder, file)).collect()
}

/// A file of these tests that discovery in `folder` passes by, because it lies outside the packages there.
pub fn first_outside_packages<'a>(root: &Path, folder: &Path, tests: &'a [TestId]) -> Option<&'a str> {
    let files: BTreeSet<&str> = tests.iter().map(TestId::path).collect();
    files
        .into_iter()
        .find(|file| pattern_of(file) == Some(USUAL_PATTERN) && !arguments_for(root, folder, file).is_empty())
}

fn pattern_of(file: &str) -> Option<&'static str> {
    let stem = stem(Path::new(file));
    if stem.starts_with("test") { Some(USUAL_PATTERN) } else { stem.ends_with("_test").then_some(OTHER_PATTERN) }
}

/// The folder from which these arguments have modules imported, if it is not the working folder.
pub fn top_folder(arguments: &[String]) -> Option<PathBuf> {
    let top = value_of(arguments, ["-t", "--top-level-directory"], 2).or_else(|| start_folder(arguments))?;
    top.components().any(|part| part.as_os_str() != ".").then_some(top)
}

fn start_folder(arguments: &[String]) -> Option<PathBuf> {
    value_of(arguments, ["-s", "--start-directory"], 0)
}

/// The value of an option of `discover`, which may also be given without its name, at `position`.
fn value_of(arguments: &[String], names: [&str; 2], position: usize) -> Option<PathBuf> {
    let rest = arguments.strip_prefix(&["discover".to_owned()])?;
    let words: Vec<&str> = rest.iter().flat_map(|word| word.splitn(2, '=')).collect();
    let named = words.windows(2).find(|pair| names.contains(&pair[0])).map(|pair| pair[1]);
    let unnamed = words.iter().copied().take_while(|word| !word.starts_with('-')).nth(position);
    named.or(unnamed).map(PathBuf::from)
}

/// A test's name as unittest takes it, such as `tests.test_cart.CartTest.test_adds`. `top` is relative to the root.
pub fn dotted_name(test: &TestId, top: &Path) -> String {
    let module = Path::new(test.path()).strip_prefix(top).unwrap_or(Path::new(test.path())).with_extension("");
    let module = module.iter().map(|part| part.to_string_lossy()).filter(|part| part != "__init__");
    let names = test.name().split("::").filter(|name| !name.is_empty()).map(Into::into);
    module.chain(names).collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn discovery_starts_outside_the_packages_around_a_file() {
        let root = tempfile::tempdir().unwrap();
        for package in ["api/shop", "api/shop/tests", "api/src/till"] {
            fs::create_dir_all(root.path().join(package)).unwrap();
            fs::write(root.path().join(package).join("__init__.py"), "").unwrap();
        }
        for (file, expected) in [
            ("api/test_a.py", ""),
            ("api/shop/tests/test_a.py", ""),
            ("api/tests/test_a.py", "discover -s tests"),
            ("api/src/till/a_test.py", "discover -s src -p *_test.py"),
        ] {
            assert_eq!(arguments_for(root.path(), Path::new("api"), file).join(" "), expected, "{file}");
        }
    }

    #[test]
    fn the_top_folder_is_the_start_unless_it_is_given() {
        for (arguments, expected) in [
            ("tests.test_a", None),
            ("discover -s tests -t .", None),
            ("discover tests", Some("tests")),
            ("discover --start-directory=src/shop -t src", Some("src")),
        ] {
            let arguments = words(&arguments.split(' ').collect::<Vec<_>>());
            assert_eq!(top_folder(&arguments), expected.map(PathBuf::from), "{arguments:?}");
        }
    }
}
