//! Recognises code whose failure the test expects, or is ready for.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// Words, in lower case, in the names of calls that expect or swallow a failure.
const FAILURE_WORDS: &[&str] = &["raise", "throw", "reject", "fails", "failure", "catch", "suppress", "_err", ".error"];

/// What declares that a whole test ends in an exception.
const DECLARATIONS: &[&str] =
    &["expectException", "(expected =", "(expected=", "expectedExceptions", "xception.expect(", "thrown.expect("];

/// How Go and Rust check that a result is an error.
const ERROR_CHECKS: &[&str] =
    &["err == nil", ".Error(t, err", ".ErrorIs(", ".ErrorContains(", "NotNil(t, err", "_err()"];

pub fn may_fail<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    let scope = file.scopes.innermost(node).map_or(file.root, |scope| scope.node);
    let is_declared = |test: Node| DECLARATIONS.iter().any(|declaration| test.text().contains(declaration));
    node.ancestors_inside(scope).any(|ancestor| expects_failure(file, ancestor))
        || is_followed_by_error_check(node)
        || file.scopes.test_of(node).is_some_and(|test| is_declared(test.node))
}

fn expects_failure<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    if let Some(call) = file.calls.at(node) {
        return is_failure_check(call);
    }
    // Kotlin's grammar may take `assertFailsWith<T> { … }` for two comparisons.
    if node.kind() == "with_statement" || (node.is(Role::Binary) && node.text().ends_with('}')) {
        return node.first_child().is_some_and(|head| head.mentions_any(FAILURE_WORDS));
    }
    node.children().any(|child| matches!(child.kind(), "catch_clause" | "catch_block" | "except_clause" | "rescue"))
}

fn is_failure_check(call: &Call) -> bool {
    // RSpec hands its matcher to `to`.
    if call.name() == "to" {
        return call.node.first_argument().is_some_and(|matcher| matcher.text().starts_with("raise"));
    }
    let path = call.path.to_lowercase();
    FAILURE_WORDS.iter().any(|word| path.contains(word)) && !path.ends_with("raise_for_status")
}

/// Whether a result is assigned, and the next line wants it to be an error.
fn is_followed_by_error_check(node: Node) -> bool {
    let assignment =
        node.ancestors().take_while(|around| !around.is(Role::Block)).find(|around| around.is(Role::Assignment));
    let check = assignment.and_then(Node::next_sibling).and_then(|next| next.text().lines().next());
    check.is_some_and(|check| ERROR_CHECKS.iter().any(|sign| check.contains(sign)))
}
