//! Finds a thread or a task that the test starts and then checks, or leaves to check things, without waiting for it.

use super::{checks_something, statement_of};
use crate::detect::rules::made_by::{chained_path, maker_of_receiver};
use crate::detect::semantics::{Call, matches_any};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use std::iter;

/// The calls, in lower case, that read a value and cannot be waiting for it.
const PLAIN_READS: &[&str] = &[
    "len",
    "length",
    "size",
    "count",
    "load",
    "loadint32",
    "loadint64",
    "lock",
    "unwrap",
    "isempty",
    "is_set",
    "eq",
    "be",
];

/// Words, in lower case, with which a test waits for its background work.
const WAIT_WORDS: &[&str] = &["wait", "join", "sleep", "eventually", "recv", "shutdown", "yield", "timeout"];

/// Work that has been started beside the test.
struct Start<'a> {
    node: Node<'a>,
    statement: Node<'a>,
    /// The code that says what the work is.
    work: Node<'a>,
}

pub fn find<'a>(file: &SourceFile<'a>) -> Vec<Node<'a>> {
    let mut starts: Vec<Start> = file.calls.iter().filter_map(|call| start_at(file, call)).collect();
    starts.retain(|start| is_left_running(file, start));
    starts.into_iter().map(|start| start.node).collect()
}

/// Whether the test checks what an asynchronous function of its own does, straight after calling it.
pub fn is_checked_at_once<'a>(file: &SourceFile<'a>, call: Node<'a>, function: Node<'a>) -> bool {
    let statement = statement_of(call).filter(|statement| statement.next_sibling().is_some());
    statement.is_some_and(|statement| is_left_running(file, &Start { node: call, statement, work: function }))
}

fn start_at<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> Option<Start<'a>> {
    if let Some(statement) = call.node.parent().filter(|parent| parent.kind() == "go_statement") {
        // A server runs for as long as the test does, and is not work whose end the test needs.
        let serves = ["Serve", "Listen", "Accept"].iter().any(|verb| call.name().starts_with(verb));
        return (!serves).then_some(Start { node: statement, statement, work: call.node });
    }
    let patterns = file.language.known_names().background_starts;
    if call.matches(patterns) {
        // A static `…Async` is as often a factory for something asynchronous.
        if call.name().ends_with("Async") && call.node.kind() == "invocation_expression" {
            file.names.binding(call.receiver()?)?;
        }
        return Some(Start { node: call.node, statement: statement_of(call.node)?, work: call.node });
    }
    if !matches!(call.name(), "start" | "Start" | "submit" | "execute") {
        return None;
    }
    let maker = maker_of_receiver(file, call).filter(|maker| matches_any(patterns, &chained_path(maker, call)))?;
    let work = if call.node.first_argument().is_some() { call.node } else { maker.node };
    Some(Start { node: call.node, statement: statement_of(call.node)?, work })
}

fn is_left_running<'a>(file: &SourceFile<'a>, start: &Start<'a>) -> bool {
    let Some(test) = file.scopes.test_of(start.node) else { return false };
    let mut rest = test.node.subtree().filter(|node| node.bytes().start >= start.statement.bytes().end);
    if !is_in_body_of(test.node, start.statement) || rest.any(waits) {
        return false;
    }
    // Any other call may be one that blocks until the work is done.
    let mut later = iter::successors(start.statement.next_sibling(), |statement| statement.next_sibling()).peekable();
    let Some(next) = later.peek().copied() else {
        return checks_something(file, start.work) && !test.node.mentions_any(&["defer ", "cleanup"]);
    };
    // A loop may go through a channel or a queue, and so wait for it.
    !next.is(Role::For)
        && checks_something(file, next)
        && only_reads(file, next)
        && shares_variable(file, start.work, next)
}

fn waits(node: Node) -> bool {
    match node.role() {
        Role::Name => {
            node.mentions_any(WAIT_WORDS) || matches!(node.text(), "result" | "Result") && is_member_name(node)
        }
        Role::Unary => node.text().starts_with("<-"),
        _ => node.kind().starts_with("await"),
    }
}

fn is_member_name(name: Node) -> bool {
    name.previous_sibling().is_some() && name.parent().is_some_and(|parent| parent.is(Role::Member))
}

/// Whether a statement is one of the test's own, and not in a loop, a branch or a closure.
fn is_in_body_of<'a>(test: Node<'a>, statement: Node<'a>) -> bool {
    let around = || statement.ancestors().take_while(|ancestor| test.contains(*ancestor));
    around().filter(|ancestor| ancestor.is(Role::Function)).count() == 1
        && around().filter(|ancestor| ancestor.is(Role::Block)).count() == 1
}

fn only_reads<'a>(file: &SourceFile<'a>, check: Node<'a>) -> bool {
    let known = file.language.known_names();
    file.calls.within(check).all(|call| {
        let is_atomic_read =
            call.name() == "get" && maker_of_receiver(file, call).is_some_and(|maker| maker.path.contains("Atomic"));
        is_atomic_read
            || call.matches(known.assertions)
            || call.matches(known.failures)
            || PLAIN_READS.iter().any(|name| name.eq_ignore_ascii_case(call.name()))
    })
}

/// Whether a check reads a variable that the work also uses.
fn shares_variable<'a>(file: &SourceFile<'a>, work: Node<'a>, check: Node<'a>) -> bool {
    let is_variable =
        |name: &Node<'a>| !matches!(name.text(), "t" | "self" | "err") && file.names.binding(*name).is_some();
    // A thread gets its own handle on what is shared, or a function that the test has defined.
    let sources = work.find_all(Role::Name).filter(is_variable).flat_map(|name| {
        let definition = file.names.binding(name).and_then(|binding| binding.value.or(binding.name.parent()));
        let is_followed = |code: &Node| code.is(Role::Function) || code.text().contains("clone");
        iter::once(name).chain(definition.filter(is_followed).into_iter().flat_map(|code| code.find_all(Role::Name)))
    });
    let used: Vec<&str> = sources.map(Node::text).collect();
    check.find_all(Role::Name).filter(is_variable).any(|name| used.contains(&name.text()))
}
