//! Recognises a wait whose signal the test has already given or seen, so that no time has to pass.

use super::outcome::select_case_of;
use super::started_work::channels_beside;
use super::{is_tight, limit};
use crate::detect::semantics::{Call, Patterns};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// The names of calls that let a wait end, in lower case.
const SIGNALS: &[&str] = &[
    "set",
    "put",
    "put_nowait",
    "set_result",
    "setresult",
    "complete",
    "countdown",
    "count_down",
    "release",
    "offer",
    "add",
    "push",
    "oncomplete",
    "onerror",
    "resolve",
];

/// A channel of Rust's is sent to through another name than it is read through.
const CHANNEL_SENDS: Patterns = &["tx*.send", "sender.send", "s.send"];

pub fn is_already_over<'a>(file: &SourceFile<'a>, wait: &Call<'a>) -> bool {
    let Some(function) = wait.node.enclosing_function() else { return false };
    let awaited = awaited_objects(file, wait);
    let is_own_earlier_code = |node: &Node<'a>| node.precedes(wait.node) && node.enclosing_function() == Some(function);
    function.subtree().filter(is_own_earlier_code).any(|node| {
        signalled_by(file, node).is_some_and(|object| awaited.contains(&object.text()))
            || file.calls.at(node).is_some_and(|call| has_just_sent(call, wait) || has_waited(file, call, wait))
    })
}

/// What is waited on. For a timer in a `select`, that is the channels of the other cases.
fn awaited_objects<'a>(file: &SourceFile<'a>, wait: &Call<'a>) -> Vec<&'a str> {
    if let Some(case) = select_case_of(file, wait) {
        return channels_beside(case);
    }
    // `wait_for(done.wait(), limit)` waits on `done`.
    let wrapped = wait.node.arguments().filter_map(|argument| file.calls.at(argument));
    wrapped.chain([wait]).filter_map(Call::receiver).map(Node::text).collect()
}

/// The object that a piece of code signals: the `done` in `done.set()`, `done <- true` or `close(done)`.
fn signalled_by<'a>(file: &SourceFile<'a>, code: Node<'a>) -> Option<Node<'a>> {
    if code.kind() == "send_statement" {
        return code.first_child();
    }
    let call = file.calls.at(code)?;
    if call.path == "close" {
        return call.node.first_argument();
    }
    let is_signal = SIGNALS.iter().any(|name| name.eq_ignore_ascii_case(call.name()));
    call.receiver().filter(|_| is_signal)
}

fn has_just_sent<'a>(earlier: &Call<'a>, wait: &Call<'a>) -> bool {
    let statement = wait.node.ancestors().find(|around| around.parent().is_some_and(|parent| parent.is(Role::Block)));
    let statement_before = statement.and_then(Node::previous_sibling);
    earlier.matches(CHANNEL_SENDS) && statement_before.is_some_and(|before| before.contains(earlier.node))
}

/// Whether an earlier call has made the same wait with time to spare. A latch or a future then answers at once.
fn has_waited<'a>(file: &SourceFile<'a>, earlier: &Call<'a>, wait: &Call<'a>) -> bool {
    let is_on_variable = wait.receiver().is_some_and(|object| file.names.binding(object).is_some());
    let is_same_wait = is_on_variable && earlier.path == wait.path;
    is_same_wait && limit::of_call(file, earlier).is_none_or(|seconds| seconds > 0.0 && !is_tight(seconds))
}
