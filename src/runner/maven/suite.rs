//! Selecting classes for a whole Maven run, and giving its cases their files back.

use super::names::{outermost_class, without_package, without_types};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::files::stem;
use crate::runner::suite::{Identify, SuiteRequest};
use std::collections::BTreeSet;
use std::path::Path;

/// The entries of `-Dtest` for the requested files.
///
/// Naming classes overrides the project's includes, so only those that Surefire finds by default are named.
pub fn class_selectors(request: &SuiteRequest) -> Vec<String> {
    let files = request.files();
    let classes = files.iter().map(|file| stem(Path::new(file))).filter(|class| is_found_by_default(class));
    classes.map(|class| format!("{class},{class}$*")).collect()
}

fn is_found_by_default(class: &str) -> bool {
    class.starts_with("Test") || ["Test", "Tests", "TestCase"].iter().any(|ending| class.ends_with(ending))
}

pub fn identifier(request: &SuiteRequest) -> Identify {
    let known_files: BTreeSet<String> = request.known.iter().map(|test| test.path().to_owned()).collect();
    let requested_files = (!request.is_everything()).then(|| request.files());
    Box::new(move |case: &Case| {
        let file = file_of(&case.suite, &known_files).unwrap_or(&case.suite);
        let is_requested = requested_files.as_ref().is_none_or(|files| files.contains(file));
        if case.name().is_empty() || !is_requested {
            return None;
        }
        let classes = without_package(&case.suite).replace('$', "::");
        Some(TestId::new(file, &format!("{classes}::{}", without_types(case.name()))))
    })
}

/// The file whose folders spell the class's package, or else any file with the class's name.
fn file_of<'a>(class: &str, files: &'a BTreeSet<String>) -> Option<&'a String> {
    let class = outermost_class(class);
    let path_end = format!("/{}.", class.replace('.', "/"));
    let in_package = files.iter().find(|file| file.contains(&path_end));
    in_package.or_else(|| files.iter().find(|file| stem(Path::new(file)) == without_package(class)))
}
