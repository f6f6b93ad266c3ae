//! Risky test code, found in syntax trees. Nothing here runs anything or reads a file.

mod control;
mod highlight;
mod lang;
mod rules;
mod tree;
mod unit;

pub use highlight::highlight;
pub use rules::{RULES, Rule};

use crate::model::{Finding, Severity, TestId};
use aho_corasick::AhoCorasick;
use lang::{Grammar, Language, ScopeKind, TestCode};
use rules::{Hit, Options};
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};
use tree::{Node, Role, Tree};
use unit::Unit;

/// A test as the source defines it.
#[derive(Clone, Debug, PartialEq)]
pub struct TestSite {
    pub id: TestId,
    /// The line that names it, and all of its lines.
    pub line: u32,
    pub lines: RangeInclusive<u32>,
}

pub struct Detector {
    options: Options,
    tokens: Option<AhoCorasick>,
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

/// Whether a file may hold tests, going by its path.
pub fn may_hold_tests(path: &str) -> bool {
    lang::of(path).is_some_and(|language| (language.test_code)(path) != TestCode::None)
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

impl Default for Detector {
    fn default() -> Self {
        let tokens =
            AhoCorasick::builder().ascii_case_insensitive(true).build(RULES.iter().flat_map(|rule| rule.tokens));
        Self { options: Options { mock_threshold: 8 }, tokens: tokens.ok() }
    }
}

impl Detector {
    /// The findings that the `is_added` lines bring, by line.
    pub fn scan(&self, path: &str, text: &str, is_added: &dyn Fn(Range<u32>) -> bool) -> Vec<Finding> {
        let Some(language) = lang::of(path) else { return Vec::new() };
        let test_code = (language.test_code)(path);
        let has_tests = test_code == TestCode::Whole || (test_code == TestCode::Marked && text.contains("test"));
        if !has_tests || self.tokens.as_ref().is_some_and(|tokens| !tokens.is_match(text)) {
            return Vec::new();
        }
        with_tree(language, text, |tree| {
            let unit = Unit::new(language, tree.root()).with_calls();
            let mut hits = Vec::new();
            for rule in RULES {
                let in_tests = |hit: &Hit| test_code == TestCode::Whole || (language.is_marked)(hit.node);
                hits.extend(
                    (rule.check)(&unit, &self.options)
                        .into_iter()
                        .filter(|hit| in_tests(hit) && is_sure(&unit, hit.node))
                        .map(|hit| (rule, hit)),
                );
            }
            hits.sort_by_key(|(rule, hit)| (hit.node.line(), rule.id, hit.node.index));
            hits.dedup_by_key(|(rule, hit)| (hit.node.line(), rule.id));
            let is_new =
                |hit: &Hit| [hit.node].iter().chain(&hit.causes).any(|node| is_added(node.line()..node.line() + 1));
            // Look-alikes are numbered with the old ones first, so that a new one never inherits a fingerprint.
            hits.sort_by_key(|(_, hit)| is_new(hit));
            let mut seen: HashMap<String, u32> = HashMap::new();
            let findings = hits.iter().filter_map(|(rule, hit)| {
                let identity = identity(&unit, rule, hit.node);
                let occurrence = seen.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
                is_new(hit).then(|| finding(&unit, (path, text), rule, hit, &format!("{identity}\n{occurrence}")))
            });
            findings.collect()
        })
    }
}

/// In mid-edit the parser guesses, and a half-closed string or loop can make anything look like a finding.
fn is_sure<'a>(unit: &Unit<'a>, node: Node<'a>) -> bool {
    let around = unit.test_around(node).map(|test| test.node).or(node.function()).unwrap_or(unit.root);
    !around.is_broken()
        && node.ancestors().all(|it| !it.is(Role::Error))
        && unit.scopes_around(node).all(|scope| scope.kind != ScopeKind::NotRun)
}

/// What a finding is, apart from its file, line and layout.
fn identity<'a>(unit: &Unit<'a>, rule: &Rule, node: Node<'a>) -> String {
    let owner = match unit.test_around(node) {
        Some(test) => unit.full_name(test),
        None => node
            .ancestors()
            .find_map(|it| it.field("name").filter(|_| it.is(Role::Function)))
            .map_or("", Node::text)
            .into(),
    };
    let leaves = node
        .subtree()
        .filter(|it| it.is(Role::Text) || (it.first().is_none() && matches!(it.role(), Role::Name | Role::Number)));
    let code: Vec<&str> = leaves.map(|it| if it.is(Role::Text) { it.unquoted() } else { it.text() }).collect();
    format!("{}\n{owner}\n{}", rule.id, code.join(" "))
}

fn finding<'a>(unit: &Unit<'a>, (path, text): (&str, &str), rule: &Rule, hit: &Hit<'a>, identity: &str) -> Finding {
    let bytes = hit.node.bytes();
    let start = text[..bytes.start].rfind('\n').map_or(0, |at| at + 1);
    let code = text[start..].lines().next().unwrap_or_default();
    let test = unit.test_around(hit.node);
    Finding {
        rule: rule.id.into(),
        severity: if hit.minor { rule.severity.min(Severity::Low) } else { rule.severity },
        file: path.into(),
        line: hit.node.line(),
        code: code.into(),
        span: bytes.start - start..code.len().min(bytes.end - start),
        test: test.map(|test| TestId::new(path, &unit.full_name(test))),
        test_name: test
            .map(|test| if test.name_node.is(Role::Name) { test.name_node.text().into() } else { test.name.clone() }),
        fingerprint: blake3::hash(identity.as_bytes()).to_hex()[..32].to_owned(),
    }
}

#[cfg(test)]
mod tests;
