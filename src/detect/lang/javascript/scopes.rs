//! Recognises the calls that define tests, groups and hooks, such as `it(…)`, `describe(…)` and `beforeEach(…)`.

use crate::detect::semantics::{Names, Scope, ScopeKind};
use crate::detect::syntax::{Node, Role};

/// The words that may follow `test` or `describe`, as in `test.skip` and `test.describe.serial`.
const MODIFIERS: &[&str] = &[
    "only",
    "skip",
    "todo",
    "each",
    "for",
    "concurrent",
    "sequential",
    "failing",
    "fails",
    "fixme",
    "fail",
    "slow",
    "serial",
    "parallel",
    "skipIf",
    "runIf",
    "shuffle",
    "describe",
];

pub fn scope<'a>(names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    if !node.is(Role::Call) {
        return None;
    }
    let first_argument = node.first_argument()?;
    let has_body = node.arguments().any(|argument| argument.is(Role::Function));
    if !has_body && !first_argument.is(Role::String) {
        return None;
    }
    let callee = names.callee(node);
    // A table that is written as a template, as in test.each`…`(…), is spelled `?`.
    let callee = callee.replace(".each.?", ".each").replace(".for.?", ".for");
    let words: Vec<&str> = callee.split('.').map(|word| word.trim_end_matches("()")).collect();
    let has_title = !first_argument.is(Role::Function) && node.arguments().count() > 1;
    let kind = match hook_kind(&words) {
        Some(hook) => hook,
        None if words[0] == "bench" => ScopeKind::Benchmark,
        None if has_title => titled_kind(&callee, &words)?,
        None => return None,
    };
    Some(Scope { kind, node, name: title(first_argument), name_node: first_argument })
}

/// A hook is called by itself, or on one object as in `test.beforeEach`.
fn hook_kind(words: &[&str]) -> Option<ScopeKind> {
    let has_any = |hooks: &[&str]| words.iter().any(|word| hooks.contains(word));
    if words.len() > 2 {
        None
    } else if has_any(&["beforeEach", "beforeAll", "before"]) {
        Some(ScopeKind::Setup)
    } else if has_any(&["afterEach", "afterAll", "after", "onTestFinished"]) {
        Some(ScopeKind::Teardown)
    } else {
        None
    }
}

/// What a call with a title defines. `words` are the names in `callee`.
fn titled_kind(callee: &str, words: &[&str]) -> Option<ScopeKind> {
    // This is a subtest of `node:test`.
    if callee == "t.test" {
        return Some(ScopeKind::Test);
    }
    let (first, rest) = words.split_first()?;
    if !rest.iter().all(|word| MODIFIERS.contains(word)) {
        return None;
    }
    match *first {
        "describe" | "xdescribe" | "fdescribe" | "context" | "suite" => Some(ScopeKind::Group),
        "test" if rest.contains(&"describe") => Some(ScopeKind::Group),
        "it" | "test" | "specify" | "xit" | "fit" | "xtest" => Some(ScopeKind::Test),
        _ => None,
    }
}

/// The text of a title. What is only known when the test runs stays as `${…}`, which the runners take for a wildcard.
fn title(node: Node) -> String {
    match node.role() {
        Role::String => {
            let literal = node.text();
            unescape(literal.get(1..literal.len().saturating_sub(1)).unwrap_or_default())
        }
        Role::Binary => node.children().map(title).collect(),
        Role::Function => String::new(),
        _ => format!("${{{}}}", node.text()),
    }
}

/// Replaces the escapes that are common in titles, and leaves the others as they are written.
fn unescape(text: &str) -> String {
    let mut unescaped = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            unescaped.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => unescaped.push('\n'),
            Some('t') => unescaped.push('\t'),
            Some(literal @ ('\\' | '\'' | '"' | '`')) => unescaped.push(literal),
            other => {
                unescaped.push('\\');
                unescaped.extend(other);
            }
        }
    }
    unescaped
}
