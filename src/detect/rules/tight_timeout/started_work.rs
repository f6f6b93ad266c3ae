//! Looks for work that the test has started, and that may still be running when a wait begins.
//!
//! Without such work, the code under test has often given the signal already. No limit is then too short.

use super::outcome::select_case_of;
use crate::detect::semantics::{Call, Patterns};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// Calls that start work on any object. A language's `background_starts` are the few that are sure to.
const STARTS: Patterns = &[
    "*.start",
    "*.Start",
    "*.submit",
    "*.schedule",
    "*spawn",
    "*.spawn_after",
    "*launch",
    "*.create_task",
    "*.start_soon",
    "*.call_later",
];

/// Calls that return only when started work has ended, if they are given no limit.
const ENDS: Patterns = &["*.join", "*.Join", "*.Wait", "*.stop", "*.Stop", "*.shutdown"];

/// Whether a thread or a task is started before a wait, and is not seen to end in between.
pub fn is_running_at<'a>(file: &SourceFile<'a>, wait: &Call<'a>) -> bool {
    let Some(function) = outermost_code(file, wait.node) else { return false };
    // In `executor.submit(work).get(limit)`, the start is a part of the wait.
    let comes_first = |call: &&Call<'a>| {
        !call.node.contains(wait.node) && (call.node.precedes(wait.node) || wait.node.contains(call.node))
    };
    let starts = file.calls.within(function).filter(comes_first).filter(|call| starts_work(file, call));
    starts.last().is_some_and(|start| !is_ended_between(file, function, start.node, wait.node))
}

/// Whether a goroutine of the test's is at the other end of a channel in the `select` of a timer.
pub fn feeds_select_of<'a>(file: &SourceFile<'a>, timer: &Call<'a>) -> bool {
    let Some(function) = outermost_code(file, timer.node) else { return false };
    let Some(own_case) = select_case_of(file, timer) else { return false };
    let channels = channels_beside(own_case);
    // A `select` inside a goroutine waits for the test itself to get on.
    let is_involved = |goroutine: &Node<'a>| {
        goroutine.contains(own_case) || goroutine.subtree().any(|node| channels.contains(&node.text()))
    };
    let goroutines = function.subtree().filter(|node| node.kind() == "go_statement" && node.precedes(own_case));
    goroutines.filter(is_involved).any(|goroutine| !is_ended_between(file, function, goroutine, own_case))
}

/// The channels that the other cases of a `select` receive from.
pub fn channels_beside(own_case: Node<'_>) -> Vec<&str> {
    let select = own_case.parent().and_then(Node::parent);
    let cases = select.into_iter().flat_map(Node::children).filter_map(Node::first_child);
    let channels = cases.filter(|case| *case != own_case).filter_map(|case| case.field("right")?.first_child());
    // The `ctx.Done()` in a goroutine is a channel that it reads too, and not one that it feeds.
    channels.filter(|channel| !channel.is_call()).map(Node::text).collect()
}

/// The test or the helper that a node is in.
fn outermost_code<'a>(file: &SourceFile<'a>, node: Node<'a>) -> Option<Node<'a>> {
    match file.scopes.test_of(node) {
        Some(test) => Some(test.node),
        None => node.ancestors().filter(|around| around.is(Role::Function)).last(),
    }
}

fn starts_work<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let is_awaited = call.node.parent().is_some_and(|parent| parent.kind().starts_with("await"));
    let is_start = call.matches(STARTS) || call.matches(file.language.known_names().background_starts);
    // What follows in `PayAsync().Wait(limit)` often gets a task that was done before the call returned.
    let may_be_done = call.name().ends_with("Async") && call.node.parent().is_some_and(|next| next.is(Role::Member));
    is_start && !is_awaited && !may_be_done
}

fn is_ended_between<'a>(file: &SourceFile<'a>, function: Node<'a>, start: Node<'a>, wait: Node<'a>) -> bool {
    let is_between = |node: Node<'a>| start.precedes(node) && !start.contains(node) && node.precedes(wait);
    // A call in a callback or under `defer` runs at some other time.
    let runs_in_turn = |node: Node<'a>| {
        node.enclosing_function() == wait.enclosing_function() && !node.has_parent_of_kind("defer_statement")
    };
    let mut calls = file.calls.within(function).filter(|call| is_between(call.node) && runs_in_turn(call.node));
    calls.any(|call| call.matches(ENDS) && call.node.first_argument().is_none())
}
