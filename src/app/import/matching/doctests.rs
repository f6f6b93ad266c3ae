//! Finds the file of a doctest that pytest has reported. The detector knows no doctests, so only paths are compared.

use crate::model::TestId;
use crate::report::Case;
use std::collections::HashMap;

const ENDINGS: [&str; 4] = [".py", ".rst", ".txt", ".md"];

/// The files that may hold doctests, by their names.
pub(super) struct Doctests(HashMap<String, Vec<String>>);

impl Doctests {
    pub fn new(files: &[String]) -> Self {
        let mut by_name: HashMap<String, Vec<String>> = HashMap::new();
        for path in files.iter().filter(|path| ENDINGS.iter().any(|ending| path.ends_with(ending))) {
            by_name.entry(path.rsplit('/').next().unwrap_or(path).into()).or_default().push(path.clone());
        }
        Self(by_name)
    }

    /// The reported class is the path from pytest's root with dots for slashes, and without `.py`.
    pub fn find(&self, case: &Case) -> Option<TestId> {
        let file = self.module_of(case).or_else(|| self.only_file(case.name(), &case.suite))?;
        Some(TestId::new(file, case.name()))
    }

    /// A docstring's test has the full name of what it describes, such as `shop.cart.total`.
    fn module_of(&self, case: &Case) -> Option<&str> {
        let stem = case.suite.rsplit('.').next()?;
        let module = case.suite.trim_end_matches(".__init__").rsplit('.').next()?;
        if !case.name().split('.').any(|part| part == module) {
            return None;
        }
        self.only_file(&format!("{stem}.py"), &format!("{}.py", case.suite))
    }

    /// pytest may take any folder for its root, but most often takes the repository's.
    fn only_file(&self, name: &str, dotted_path: &str) -> Option<&str> {
        let files = self.0.get(name)?;
        let is_from_root = |file: &&String| file.replace('/', ".") == dotted_path;
        let ending = format!(".{dotted_path}");
        let from_folders: Vec<&String> =
            files.iter().filter(|file| file.replace('/', ".").ends_with(&ending)).collect();
        let only_from_folder = from_folders.first().copied().filter(|_| from_folders.len() == 1);
        files.iter().find(is_from_root).or(only_from_folder).map(String::as_str)
    }
}
