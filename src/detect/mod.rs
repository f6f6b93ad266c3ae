//! Risky test code, found in syntax trees. Nothing here runs anything or reads a file.

mod control;
mod detector;
mod highlight;
mod lang;
mod rules;
mod suppress;
mod tree;
mod unit;

#[cfg(test)]
mod tests;

pub use detector::{Detector, Findings};
pub use highlight::highlight;
pub use rules::{Example, RULES};
pub use suppress::insertions;

use crate::model::TestId;
use lang::{Grammar, Language, TestCode};
use std::cell::RefCell;
use std::ops::RangeInclusive;
use tree::Tree;
use unit::Unit;

/// A test as the source defines it.
#[derive(Clone, Debug, PartialEq)]
pub struct TestSite {
    pub id: TestId,
    /// The line that names it, and all of its lines.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
}

fn parse(grammar: &Grammar, text: &str) -> Option<tree_sitter::Tree> {
    thread_local! {
        static PARSER: RefCell<tree_sitter::Parser> = RefCell::default();
    }
    PARSER.with_borrow_mut(|parser| parser.set_language(&grammar.language).ok().and_then(|()| parser.parse(text, None)))
}

fn with_tree<T: Default>(language: &'static Language, text: &str, work: impl FnOnce(&Tree) -> T) -> T {
    let parsed = parse(language.grammar(), &(language.prepare)(text));
    parsed.map(|parsed| work(&Tree::new(text, language.grammar(), &parsed))).unwrap_or_default()
}

pub fn tests_in(path: &str, text: &str) -> Vec<TestSite> {
    let Some(language) = lang::of(path).filter(|it| (it.test_code)(path) != TestCode::Marked || text.contains("test"))
    else {
        return Vec::new();
    };
    with_tree(language, text, |tree| {
        let unit = Unit::new(language, tree.root());
        let sites = unit.tests().map(|test| TestSite {
            id: TestId::new(path, &unit.full_name(test)),
            line: test.name_node.line(),
            lines: test.node.line()..=test.node.last_line(),
        });
        sites.collect()
    })
}

/// Whether a path names a file in one of the languages.
pub fn is_source(path: &str) -> bool {
    lang::of(path).is_some()
}

pub fn is_built_in(rule: &str) -> bool {
    RULES.iter().any(|it| it.id == rule)
}
