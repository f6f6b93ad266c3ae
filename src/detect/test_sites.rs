//! Lists the tests that a source file defines, without running it.

use super::classes::{self, Class};
use super::lang::TestCode;
use super::semantics::ScopeKind;
use super::syntax::Node;
use super::{lang, source_file};
use crate::model::TestId;
use std::collections::HashMap;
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

/// What one file says of its tests.
#[derive(Default)]
pub struct Outline {
    /// In the order in which they are written.
    pub tests: Vec<TestSite>,
    pub classes: Vec<Class>,
}

/// The tests that a file defines, in the order in which they are written. Those that it inherits are not among them.
pub fn tests_in(path: &str, text: &str) -> Vec<TestSite> {
    outline(path, text).tests
}

/// The groups of a test file, such as its `describe` blocks. `read` gives its text, and is not called for other files.
pub fn groups_in(path: &str, read: impl FnOnce() -> Option<String>) -> Vec<TestId> {
    let Some(language) = lang::of(path).filter(|language| language.test_code(path) == TestCode::Whole) else {
        return Vec::new();
    };
    let text = read().unwrap_or_default();
    let Some(tree) = language.parse(&text) else { return Vec::new() };
    let scopes = source_file::scopes_of(language, &tree);
    let groups = scopes.iter().filter(|scope| scope.kind == ScopeKind::Group);
    groups.flat_map(|group| language.full_names(&scopes, group)).map(|name| TestId::new(path, &name)).collect()
}

pub fn outline(path: &str, text: &str) -> Outline {
    let Some(language) = lang::of(path) else { return Outline::default() };
    if language.test_code(path).is_ruled_out_by(text) {
        return Outline::default();
    }
    let Some(tree) = language.parse(text) else { return Outline::default() };
    let scopes = source_file::scopes_of(language, &tree);
    let classes = classes::classes_in(path, Node::root_of(&tree), &scopes);
    // A class knows more of its tests' names than their scopes do: overloads, interfaces and traits.
    let ids_by_start: HashMap<usize, TestId> = classes.iter().flat_map(Class::own_tests).collect();
    let sites = scopes.tests().flat_map(|test| {
        let ids = match ids_by_start.get(&test.node.bytes().start) {
            Some(id) => vec![id.clone()],
            None => language.full_names(&scopes, test).iter().map(|name| TestId::new(path, name)).collect(),
        };
        ids.into_iter().map(|id| TestSite {
            id,
            line: test.name_node.line(),
            lines: test.node.line()..=test.node.last_line(),
        })
    });
    Outline { tests: sites.collect(), classes }
}
