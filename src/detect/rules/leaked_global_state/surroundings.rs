//! Vouches for what surrounds a test in its file: the runner calls it directly, with no hook before or after it.
//!
//! The lists here name what is known to restore nothing. Whatever they lack makes the rule silent.

use super::body::expression_of;
use crate::detect::semantics::{Patterns, Scope, ScopeKind};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// The calls that declare a test or a group, and do no more.
const PLAIN_DECLARATIONS: Patterns = &["it", "test", "specify", "describe", "context", "RSpec.describe", "t.Run"];

/// The other calls that may stand among the tests of a group. `support_files` judges what is required.
const PLAIN_NEIGHBOURS: Patterns = &["let", "subject", "require", "require_relative"];

/// Annotations by their last name. Those that may have arguments end in a bracket.
const PLAIN_ANNOTATIONS: &[&str] = &[
    "Test",
    "test",
    "Fact",
    "TestMethod",
    "TestClass",
    "TestFixture",
    "Nested",
    "asyncio",
    "cfg(",
    "parametrize(",
    "skipif(",
    "skipIf(",
    "skipUnless(",
    "DisplayName(",
    "SuppressWarnings(",
    "Tag(",
    "Timeout(",
];

/// Handles, and those of pytest's own fixtures that leave the process alone.
const PLAIN_PARAMETERS: &[&str] = &["t", "self", "done", "tmp_path", "tmpdir", "capsys", "capfd", "caplog"];

/// The kinds of node that name the classes from which a class inherits. Python's is an `argument_list`.
const BASE_LISTS: &[&str] =
    &["argument_list", "superclass", "super_interfaces", "base_clause", "base_list", "delegation_specifiers"];

const PLAIN_BASES: &[&str] =
    &["object", "unittest.TestCase", "unittest.IsolatedAsyncioTestCase", "Test::Unit::TestCase", "Minitest::Test"];

/// The ways to import a runner's own `TestCase`. Many projects have one of that name too.
const PLAIN_TEST_CASES: &[&str] =
    &["from unittest import TestCase", "import junit.framework.TestCase", "use PHPUnit\\Framework\\TestCase;"];

pub fn are_plain<'a>(file: &SourceFile<'a>, test: Node<'a>, change: Node<'a>) -> bool {
    let mut functions = change.ancestors().filter(|around| around.is(Role::Function));
    file.scopes.around(change).all(|scope| is_plain_scope(file, scope))
        && functions.all(|function| is_called_by_runner(file, function) && has_plain_parameters(file, function))
        && !has_hook(file, change)
        && !has_unknown_neighbour(file, test)
        && !may_have_own_process(file, test)
}

fn is_plain_scope<'a>(file: &SourceFile<'a>, scope: &Scope<'a>) -> bool {
    match file.calls.at(scope.node) {
        Some(declaration) => declaration.matches(PLAIN_DECLARATIONS),
        None => annotations_of(scope).all(is_plain_annotation) && !may_share_hooks(file, scope),
    }
}

/// Rust's attributes stand before a definition, and those of other languages inside it.
fn annotations_of<'a>(scope: &Scope<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let name = scope.name_node;
    let before = std::iter::successors(scope.node.previous_sibling(), |node| node.previous_sibling());
    let header = scope.node.subtree().take_while(move |node| node.precedes(name));
    before.take_while(|node| node.is(Role::Annotation)).chain(header.filter(|node| node.is(Role::Annotation)))
}

fn is_plain_annotation(annotation: Node) -> bool {
    let path = annotation.text().split_inclusive('(').next().unwrap_or_default().trim().trim_end_matches(']');
    path.rsplit(['@', '[', '.', ':']).next().is_some_and(|name| PLAIN_ANNOTATIONS.contains(&name))
}

/// Whether hooks may come from a class's bases, its traits or its heirs, or from anywhere in a Go suite's package.
fn may_share_hooks<'a>(file: &SourceFile<'a>, scope: &Scope<'a>) -> bool {
    let Some(class) = scope.name_node.parent().filter(|parent| parent.kind().starts_with("class")) else {
        return scope.node.field("receiver").is_some();
    };
    let mut bases = class.children().filter(|child| BASE_LISTS.contains(&child.kind())).flat_map(Node::children);
    let mut members = class.field("body").into_iter().flat_map(Node::children);
    let is_for_heirs = ["Abstract", "Base", "Mixin"].iter().any(|word| scope.name.contains(word))
        || class.children().any(|child| child.precedes(scope.name_node) && child.mentions_any(&["abstract"]));
    is_for_heirs
        || bases.any(|base| !is_plain_base(file, base.text()))
        || members.any(|member| member.kind() == "use_declaration")
}

fn is_plain_base(file: &SourceFile, base: &str) -> bool {
    let is_from_runner = || PLAIN_TEST_CASES.iter().any(|import| file.root.text().contains(import));
    PLAIN_BASES.contains(&base) || (base == "TestCase" && is_from_runner())
}

/// Any other function may be run inside a wrapper, in another process, or never.
fn is_called_by_runner<'a>(file: &SourceFile<'a>, function: Node<'a>) -> bool {
    let decorated = function.parent().filter(|parent| parent.kind() == "decorated_definition");
    file.scopes.at(function.passed_to().or(decorated).unwrap_or(function)).is_some()
}

/// A parameter is a fixture, unless `parametrize` fills it with data.
fn has_plain_parameters<'a>(file: &SourceFile<'a>, function: Node<'a>) -> bool {
    let annotations = || file.scopes.around(function).flat_map(annotations_of);
    let is_data = |name: &str| {
        let tables = annotations().filter(|annotation| !annotation.text().contains("indirect"));
        let mut headings = tables.filter_map(|table| table.find_all(Role::String).next());
        headings.any(|heading| heading.unquoted().split(',').any(|column| column.trim() == name))
    };
    let parameters = function.child(Role::Parameters).into_iter().flat_map(Node::children);
    let mut names = parameters.map(|parameter| parameter.find_all(Role::Name).next().unwrap_or(parameter).text());
    names.all(|name| PLAIN_PARAMETERS.contains(&name) || is_data(name))
}

/// A hook nearly always calls code that is out of sight, so what it holds is not looked into.
fn has_hook<'a>(file: &SourceFile<'a>, change: Node<'a>) -> bool {
    let hooks = file.scopes.iter().filter(|scope| matches!(scope.kind, ScopeKind::Setup | ScopeKind::Teardown));
    // Go's own hooks run once, and never between two tests.
    let mut between_tests = hooks.filter(|hook| !matches!(hook.name.as_str(), "TestMain" | "init"));
    between_tests.any(|hook| file.scopes.around(hook.node).nth(1).is_none_or(|group| group.node.contains(change)))
}

/// Whether a statement like `include Sandbox` or `useSandbox()` stands among the tests, and so may add hooks.
fn has_unknown_neighbour<'a>(file: &SourceFile<'a>, test: Node<'a>) -> bool {
    let bodies = test.ancestors().filter(|around| around.is(Role::Block) || *around == file.root);
    let statements = bodies.flat_map(Node::children).map(expression_of);
    statements.filter(|statement| file.scopes.at(*statement).is_none()).any(|statement| {
        // Ruby calls a method without brackets.
        statement.is(Role::Name) || file.calls.at(statement).is_some_and(|call| !call.matches(PLAIN_NEIGHBOURS))
    })
}

/// The only test of a file may have no other test to disturb.
fn may_have_own_process<'a>(file: &SourceFile<'a>, test: Node<'a>) -> bool {
    file.language.may_run_file_alone() && file.scopes.tests().all(|other| test.contains(other.node))
}
