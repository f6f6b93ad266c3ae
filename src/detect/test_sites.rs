//! Lists the tests that a source file defines, without running it.

use super::{lang, source_file};
use crate::model::TestId;
use std::ops::RangeInclusive;

/// A test as the source defines it.
#[derive(Clone, Debug, PartialEq)]
pub struct TestSite {
    pub id: TestId,
    /// The line that names the test.
    pub line: u32,
    /// All the lines of the test's definition.
    pub lines: RangeInclusive<u32>,
}

/// The tests in a file, in the order in which they are written.
pub fn tests_in(path: &str, text: &str) -> Vec<TestSite> {
    let Some(language) = lang::of(path) else { return Vec::new() };
    if language.test_code(path).is_ruled_out_by(text) {
        return Vec::new();
    }
    let Some(tree) = language.parse(text) else { return Vec::new() };
    let scopes = source_file::scopes_of(language, &tree);
    let sites = scopes.tests().map(|test| TestSite {
        id: TestId::new(path, &scopes.full_name(test)),
        line: test.name_node.line(),
        lines: test.node.line()..=test.node.last_line(),
    });
    sites.collect()
}
