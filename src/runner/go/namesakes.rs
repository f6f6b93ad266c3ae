//! Tells apart a test of package `shop` and one of `shop_test` that has the same name.
//!
//! Go builds both into one binary, and reports them under one name, that of `shop` first.

use super::source;
use crate::report::Case;
use std::collections::HashMap;

/// Whether a file is of the external test package, whose tests run last.
pub fn is_external(source: &str) -> bool {
    source::package_name(source).is_some_and(|name| name.trim_end().ends_with("_test"))
}

/// How many results each test has been given, by its file and name.
#[derive(Default)]
pub struct Turns(HashMap<(String, String), u32>);

impl Turns {
    /// The file whose test a case is about. `files` declare its function, and are in the order in which they run.
    ///
    /// Go itself keeps the names of subtests apart, so those take no turns.
    pub fn file_of<'a>(&mut self, case: &Case, files: &[&'a str]) -> Option<&'a str> {
        if files.len() == 1 || case.name().contains('/') {
            return files.first().copied();
        }
        let key = |file: &str| (file.to_owned(), case.name().to_owned());
        // gotestsum lists failures before passes, so the place of a failure counts for more than the order.
        let has_failed_in = |file: &&&str| case.outcome.failed() && file.rsplit('/').next() == Some(&case.place);
        let next_in_turn = || files.iter().min_by_key(|file| self.0.get(&key(file)));
        let file = *files.iter().find(has_failed_in).or_else(next_in_turn)?;
        *self.0.entry(key(file)).or_default() += 1;
        Some(file)
    }
}
