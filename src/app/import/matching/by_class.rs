//! Finds a reported test by its class: in Java and Kotlin, in PHP, and in Python, where the class has its module.

use crate::detect::{Classes, JvmName};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::phpunit;
use std::collections::{BTreeSet, HashMap};

pub(super) fn jvm_name(case: &Case) -> JvmName<'_> {
    let suite = case.names.iter().nth_back(1).map_or("", String::as_str);
    JvmName { class: &case.suite, suite, method: case.name(), module: "" }
}

/// The classes under their full names, with dots for backslashes.
pub(super) struct PhpClasses(HashMap<String, Vec<TestId>>);

impl PhpClasses {
    pub fn new(classes: &Classes) -> Self {
        let mut by_name: HashMap<String, Vec<TestId>> = HashMap::new();
        for class in classes.all().iter().filter(|class| class.id.path().ends_with(".php")) {
            by_name.entry(class.dotted_name()).or_default().push(class.id.clone());
        }
        Self(by_name)
    }

    /// The report's file only chooses among namesakes, since for an inherited test it may be the base's.
    pub fn find(&self, case: &Case) -> Option<TestId> {
        let is_in_reported_file = |class: &&TestId| case.file.as_ref().is_some_and(|file| file.ends_with(class.path()));
        let class = match &self.0.get(&case.suite.replace('\\', "."))?[..] {
            [only] => only,
            several => several.iter().filter(is_in_reported_file).max_by_key(|class| class.path().len())?,
        };
        let is_in_other_language = case.file.as_ref().is_some_and(|file| !file.ends_with(".php"));
        let name = phpunit::with_row_in_brackets(case.name()).unwrap_or_else(|| case.name().to_owned());
        (!is_in_other_language && starts_with_function(&name)).then(|| format!("{class}::{name}").into())
    }
}

/// The test files under every dotted ending of their paths, since pytest may take any folder for its root.
pub(super) struct PythonModules(HashMap<String, Vec<String>>);

impl PythonModules {
    pub fn new(files: &[String], tests: &[TestId]) -> Self {
        let is_named_as_test = |path: &&str| {
            path.ends_with("_test.py") || path.rsplit('/').next().is_some_and(|name| name.starts_with("test_"))
        };
        let paths = files.iter().map(String::as_str).filter(is_named_as_test).chain(tests.iter().map(TestId::path));
        let mut by_module: HashMap<String, Vec<String>> = HashMap::new();
        for path in paths.collect::<BTreeSet<&str>>() {
            let Some(module) = path.strip_suffix(".py") else { continue };
            for start in module.match_indices('/').map(|(slash, _)| slash + 1).chain([0]) {
                by_module.entry(module[start..].replace('/', ".")).or_default().push(path.to_owned());
            }
        }
        Self(by_module)
    }

    /// The reported class is the module and then the classes, if there are any.
    pub fn find(&self, case: &Case) -> Option<TestId> {
        let ends = case.suite.match_indices('.').map(|(dot, _)| dot).chain([case.suite.len()]);
        let (end, files) = ends.rev().find_map(|end| Some((end, self.0.get(&case.suite[..end])?)))?;
        let [file] = &files[..] else { return None };
        let classes: Vec<&str> = case.suite[end..].split('.').skip(1).collect();
        let are_classes = classes.iter().all(|class| class.starts_with(char::is_uppercase));
        let name = [&classes[..], &[case.name()]].concat().join("::");
        (are_classes && starts_with_function(case.name())).then(|| TestId::new(file, &name))
    }
}

/// Whether a name is a function's, with or without parameters in brackets.
fn starts_with_function(name: &str) -> bool {
    let function = name.split('[').next().unwrap_or_default();
    !function.is_empty() && function.chars().all(|character| character.is_alphanumeric() || character == '_')
}
