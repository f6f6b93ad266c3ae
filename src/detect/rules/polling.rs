//! Recognises code that is repeated until a condition holds. A sleep or a check in such code is sound.

use crate::detect::semantics::Patterns;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// The calls with which Ruby and Kotlin loop over a block.
const LOOPING_CALLS: Patterns = &["loop", "*.times", "*.upto", "repeat"];

pub fn is_polling<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    is_in_conditional_loop(file, node)
        || is_in_recursive_function(file, node)
        || is_in_retrying_rescue(node)
        || is_before_jump_back(node)
}

fn is_in_conditional_loop<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    for ancestor in node.ancestors() {
        if is_loop(file, ancestor) {
            if has_condition(ancestor) || has_early_exit(file, ancestor) {
                return true;
            }
        } else if ancestor.is(Role::Function) {
            break;
        }
    }
    false
}

fn is_loop<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    match node.role() {
        Role::For | Role::While => true,
        Role::Function => file.calls.receiving(node).is_some_and(|call| call.matches(LOOPING_CALLS)),
        _ => false,
    }
}

/// Whether a loop's header tests for something other than the end of a list or a count.
fn has_condition(loop_node: Node) -> bool {
    if loop_node.is(Role::While) {
        return true;
    }
    let header = loop_node.text().split(['{', '\n']).next().unwrap_or_default();
    if header.contains(';') {
        // A counted loop may check something else too, as in `for (i = 0; i < 9 && !done; i++)`.
        return header.contains("&&");
    }
    // Go spells `while` as `for`.
    loop_node.kind() == "for_statement"
        && !header.contains(" in ")
        && loop_node.first_child().is_some_and(|first| !matches!(first.kind(), "range_clause" | "for_clause"))
}

/// Whether a `break` or a `return` leaves the loop.
fn has_early_exit<'a>(file: &SourceFile<'a>, loop_node: Node<'a>) -> bool {
    let function = if loop_node.is(Role::Function) { Some(loop_node) } else { loop_node.enclosing_function() };
    // Kotlin's grammar takes `break` for a name.
    let jumps = loop_node.subtree().filter(|node| node.is(Role::Jump) || node.text() == "break");
    jumps.filter(|jump| jump.enclosing_function() == function).any(|jump| {
        // A `break` without a label leaves only the innermost loop.
        let is_plain_break = jump.text().trim_end_matches(';') == "break";
        !is_plain_break || jump.ancestors().find(|ancestor| is_loop(file, *ancestor)) == Some(loop_node)
    })
}

fn is_in_recursive_function<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    let Some(function) = node.enclosing_function() else { return false };
    let name = function.field_text("name");
    file.calls.within(function).any(|call| call.path == name)
}

/// Whether the node is in a Ruby `rescue` clause that has a `retry`.
fn is_in_retrying_rescue(node: Node) -> bool {
    let mut rescues = node.ancestors().filter(|ancestor| ancestor.kind() == "rescue");
    rescues.any(|rescue| rescue.subtree().any(|inner| inner.kind() == "retry"))
}

/// Whether the node is between a Go label and a `goto` to that label.
fn is_before_jump_back(node: Node) -> bool {
    let Some(function) = node.enclosing_function().filter(|function| function.text().contains("goto ")) else {
        return false;
    };
    let earlier = || function.subtree().take_while(|other| other.precedes(node));
    let jumps = function.find_all(Role::Jump).filter(|jump| node.precedes(*jump) && jump.kind() == "goto_statement");
    jumps.filter_map(Node::first_child).any(|target| {
        earlier().any(|other| other.kind() == "labeled_statement" && other.field_text("label") == target.text())
    })
}
