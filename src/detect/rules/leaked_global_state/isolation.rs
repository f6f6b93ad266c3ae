//! Recognises a test whose changes may be undone by code that is out of sight, or cannot reach another test.

use crate::detect::semantics::Scope;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// Words, in lower case, in the names of fixtures and annotations that undo what a test does, or give it a process.
const ISOLATING_WORDS: &[&str] =
    &["_env", "env_", "environ", "cwd", "chdir", "restor", "isolat", "preserv", "pytester", "fork", "subprocess"];

/// The kinds of node that name the classes from which a class inherits. Python's is an `argument_list`.
const BASE_LISTS: &[&str] = &["argument_list", "superclass", "base_clause", "base_list", "delegation_specifiers"];

/// The base classes that runners supply. They put nothing back.
const PLAIN_BASES: &[&str] = &[
    "object",
    "TestCase",
    "unittest.TestCase",
    "unittest.IsolatedAsyncioTestCase",
    "Test::Unit::TestCase",
    "Minitest::Test",
];

const SKIP_MARKS: &[&str] = &["@Disabled", "@Ignore", "@pytest.mark.skip", "@unittest.skip"];

pub fn may_cover<'a>(file: &SourceFile<'a>, write: Node<'a>) -> bool {
    file.scopes.around(write).any(|scope| {
        asks_for_isolation(scope)
            || inherits_hooks(scope)
            || has_junit_rule(scope)
            || is_skipped(file, scope)
            || has_own_process(file, scope)
    })
}

/// Whether a `conftest.py` has a fixture like `isolate_environ`, which every test gets without asking.
pub fn has_automatic_fixture(setup: &str) -> bool {
    let after_marks = setup.split("autouse=True").skip(1);
    let mut signatures = after_marks.filter_map(|rest| rest.lines().find(|line| line.contains("def ")));
    signatures.any(is_isolating)
}

/// Whether a test or its class takes a fixture like `clean_env`, or has an annotation like `@pytest.mark.forked`.
fn asks_for_isolation<'a>(scope: &Scope<'a>) -> bool {
    let parameters = scope.name_node.next_sibling().filter(|next| next.is(Role::Parameters));
    annotations_of(scope).map(without_data).chain(parameters.map(Node::text)).any(is_isolating)
}

fn annotations_of<'a>(scope: &Scope<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let name = scope.name_node;
    let header = scope.node.subtree().take_while(move |node| node.precedes(name));
    header.filter(|node| node.is(Role::Annotation)).map(Node::text)
}

/// The arguments of an annotation are data, unless they name fixtures.
fn without_data(annotation: &str) -> &str {
    match annotation.split_once('(') {
        Some((name, _)) if !name.ends_with("usefixtures") => name,
        _ => annotation,
    }
}

fn is_isolating(names: &str) -> bool {
    let names = names.to_lowercase();
    ISOLATING_WORDS.iter().any(|word| names.contains(word))
}

/// A project's own base class is where it keeps the teardown that its tests share.
fn inherits_hooks(scope: &Scope) -> bool {
    let Some(class) = scope.name_node.parent().filter(|parent| parent.kind().starts_with("class")) else {
        return false;
    };
    let lists = class.children().filter(|child| BASE_LISTS.contains(&child.kind()));
    lists.flat_map(Node::children).any(|base| !PLAIN_BASES.contains(&base.text()))
}

/// Whether a class has a JUnit rule that is named for the state that it looks after.
fn has_junit_rule(scope: &Scope) -> bool {
    let members = scope.node.field("body").into_iter().flat_map(Node::children);
    let mut rules = members.filter(|member| member.kind() == "field_declaration" && member.text().contains("Rule"));
    rules.any(|rule| rule.mentions_any(&["propert", "locale", "timezone"]))
}

/// A test that is never run changes nothing.
fn is_skipped<'a>(file: &SourceFile<'a>, scope: &Scope<'a>) -> bool {
    let mut names = annotations_of(scope).map(without_data);
    file.calls.at(scope.node).is_some_and(|call| call.matches(&["*.skip", "xit", "xdescribe"]))
        || names.any(|name| SKIP_MARKS.contains(&name))
}

/// Cargo runs each file of integration tests as a program. The only test of one has no other test to disturb.
fn has_own_process<'a>(file: &SourceFile<'a>, scope: &Scope<'a>) -> bool {
    let is_rust_function = scope.node.kind() == "function_item";
    is_rust_function && scope.node.parent() == Some(file.root) && file.scopes.tests().count() == 1
}
