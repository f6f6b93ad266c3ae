//! Vouches for the body of a test: it does make its change, and leaves no other code the chance to undo it.

use super::restoring::comes_with_key;
use crate::detect::semantics::Patterns;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// The names of the object with which a test, or a helper that is given it, can ask for a cleanup.
const HANDLES: &[&str] = &["t", "self", "this", "$this"];

/// How the names of those methods of a handle start, in lower case, that the runners supply and that undo nothing.
const PLAIN_METHODS: &[&str] =
    &["assert", "expect", "fail", "error", "fatal", "log", "skip", "parallel", "tempdir", "name", "setenv"];

/// Libraries that take a handle only to report a failure.
const ASSERTIONS: Patterns = &["assert.*", "require.*"];

/// Deferred calls whose whole effect is known.
const PLAIN_CLEANUPS: Patterns = &["os.Remove", "os.RemoveAll", "os.Unsetenv", "os.Setenv"];

/// Words, in lower case, in the names of things that undo a change, or keep it from the real process.
const UNDO_WORDS: &[&str] =
    &["clean", "clear", "reset", "restor", "unset", "undo", "teardown", "finish", "guard", "stub", "patch", "fork"];

const SKIPS: Patterns = &["t.Skip*", "pytest.skip", "self.skipTest", "skip", "this.skip", "*.markTestSkipped"];

pub fn is_plain<'a>(file: &SourceFile<'a>, test: Node<'a>, change: Node<'a>) -> bool {
    let hides_something = |node: Node<'a>| {
        hands_out_handle(file, node) || is_unknown_cleanup(file, node) || is_named_for_undoing(file, node)
    };
    is_always_run(file, test, change) && !test.subtree().any(hides_something) && !ends_process(file, test)
}

/// A `with`, a `try` or an `if` around a change may undo it or skip it, and an earlier `return` does skip it.
fn is_always_run<'a>(file: &SourceFile<'a>, test: Node<'a>, change: Node<'a>) -> bool {
    let innermost = file.scopes.test_of(change).map_or(test, |subtest| subtest.node);
    let blocks = change.ancestors_inside(innermost).filter(|around| around.is(Role::Block));
    let mut earlier = change.ancestors_inside(test).flat_map(Node::children).filter(|node| node.precedes(change));
    blocks.count() <= 1 && !earlier.any(|statement| leaves_test(file, statement))
}

fn leaves_test<'a>(file: &SourceFile<'a>, statement: Node<'a>) -> bool {
    let expression = expression_of(statement);
    statement.is(Role::Jump)
        || statement.kind() == "raise_statement"
        || expression.text() == "skip"
        || file.calls.at(expression).is_some_and(|call| call.matches(SKIPS))
}

/// Some grammars wrap an expression that is a statement of its own.
pub fn expression_of(statement: Node) -> Node {
    statement.first_child().filter(|_| statement.kind() == "expression_statement").unwrap_or(statement)
}

/// Whether a node is like the `t` in `prepare(t)`, or the `self` in `self.prepare()`.
fn hands_out_handle<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    let is_handle = HANDLES.contains(&node.text()) && !node.has_parent_of_kind("variable_name");
    if !is_handle || node.ancestors().take(2).any(|around| around.is(Role::Parameters)) {
        return false;
    }
    match file.calls.receiving(node) {
        Some(call) => !call.matches(ASSERTIONS),
        None => !node.next_sibling().is_some_and(is_plain_method),
    }
}

fn is_plain_method(method: Node) -> bool {
    let name = method.text().to_lowercase();
    name == "run" || PLAIN_METHODS.iter().any(|start| name.starts_with(start))
}

/// Whether a node has code run when the test ends. In Rust and C#, a variable that is kept until then does.
fn is_unknown_cleanup<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    match node.kind() {
        "defer_statement" => !file.calls.within(node).all(|call| call.matches(PLAIN_CLEANUPS)),
        "finally_clause" | "finally_block" | "ensure" => true,
        "let_declaration" => node.text().starts_with("let _"),
        "local_declaration_statement" => node.text().starts_with("using "),
        _ => false,
    }
}

/// A call like `os.Unsetenv("OTHER")` says what it undoes, and `resetAll()` does not.
fn is_named_for_undoing<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    let is_title = || file.scopes.innermost(node).is_some_and(|scope| scope.name_node == node);
    let is_for_one_entry = || node.mentions_any(&["unsetenv", "clearproperty"]) && comes_with_key(node);
    node.is(Role::Name) && node.mentions_any(UNDO_WORDS) && !is_title() && !is_for_one_entry()
}

/// A test that exits is the child process of another test, and no test runs after it.
fn ends_process<'a>(file: &SourceFile<'a>, test: Node<'a>) -> bool {
    file.calls.within(test).any(|call| matches!(call.name(), "exit" | "_exit" | "Exit"))
}
