//! Recognises a wait for which the test itself has given the signal, so that no time has to pass.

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

/// Words, in lower case, that show a test to run something beside itself.
const CONCURRENCY_WORDS: &[&str] = &[
    "thread", "executor", "async", "submit", "schedul", "timer", "pool", "spawn", "task", "launch", "start",
    "parallel", "connect", "server", "post",
];

/// A channel of Rust's is sent to through another name than it is read through.
const CHANNEL_SENDS: Patterns = &["tx*.send", "sender.send", "s.send"];

pub fn is_already_over<'a>(file: &SourceFile<'a>, wait: &Call<'a>) -> bool {
    let Some(function) = wait.node.enclosing_function() else { return false };
    let is_own_earlier_code = |node: Node<'a>| node.precedes(wait.node) && node.enclosing_function() == Some(function);
    let mut earlier_calls = file.calls.within(function).filter(|call| is_own_earlier_code(call.node));
    let mut earlier_sends =
        function.subtree().filter(|node| node.kind() == "send_statement" && is_own_earlier_code(*node));

    let awaited = awaited_objects(wait);
    let is_awaited = |object: Node| awaited.contains(&object.text());
    let statement = wait.node.ancestors().find(|around| around.parent().is_some_and(|parent| parent.is(Role::Block)));
    let statement_before = statement.and_then(Node::previous_sibling);
    collects_from_double(file, wait, function)
        || is_signalled_by_plain_callback(wait, function)
        || was_waited_for(file, wait, function)
        || earlier_sends.any(|send| send.first_child().is_some_and(is_awaited))
        || earlier_calls.any(|call| {
            let signals = SIGNALS.iter().any(|name| name.eq_ignore_ascii_case(call.name()));
            let has_just_sent =
                call.matches(CHANNEL_SENDS) && statement_before.is_some_and(|before| before.contains(call.node));
            has_just_sent || (signals && call.receiver().is_some_and(is_awaited))
        })
}

/// A future that has given its result once gives it again at once.
fn was_waited_for<'a>(file: &SourceFile<'a>, wait: &Call<'a>, function: Node<'a>) -> bool {
    let is_on_future = wait.matches(&["*.result"]) || (wait.name() == "get" && wait.node.arguments().count() == 2);
    let mut earlier = file.calls.within(function).take_while(|call| call.node.precedes(wait.node));
    let gave_result = |call: &Call<'a>| call.path == wait.path && call.node.text() != wait.node.text();
    is_on_future && earlier.any(gave_result)
}

/// Whether the signal is in a callback of the test's, and nothing suggests that another thread will run it.
fn is_signalled_by_plain_callback(wait: &Call, function: Node) -> bool {
    let Some(awaited) = wait.receiver() else { return false };
    let is_signal = |name: Node| SIGNALS.iter().any(|signal| signal.eq_ignore_ascii_case(name.text()));
    let mut mentions = function.find_all(Role::Name).filter(|name| name.text() == awaited.text());
    // The class of the signal itself, as in `threading.Event()`, says nothing about who gives it.
    let mut names = function.find_all(Role::Name).filter(|name| name.text() != "threading");
    mentions.any(|mention| mention.next_sibling().is_some_and(is_signal))
        && !names.any(|name| name.mentions_any(CONCURRENCY_WORDS))
}

/// What is waited on. For a timer in a `select`, that is the channels of the other arms, and their owners.
fn awaited_objects<'a>(wait: &Call<'a>) -> Vec<&'a str> {
    let names = other_receives(wait).flat_map(|receive| receive.find_all(Role::Name));
    names.chain(wait.receiver()).map(Node::text).collect()
}

/// The `case` clauses beside that of a timer.
fn other_receives<'a>(timer: &Call<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let own = timer.node.ancestors().find(|around| around.kind() == "receive_statement");
    let arms = own.and_then(|own| own.parent()?.parent()).into_iter().flat_map(Node::children);
    arms.filter_map(Node::first_child).filter(move |receive| Some(*receive) != own)
}

/// A test that starts no goroutine makes a buffered channel so that a double can leave a value there without blocking.
fn collects_from_double<'a>(file: &SourceFile<'a>, timer: &Call<'a>, function: Node<'a>) -> bool {
    let is_buffered = |channel: Node<'a>| {
        file.calls
            .at(file.names.value_of(channel))
            .is_some_and(|made| made.path == "make" && made.node.arguments().count() == 2)
    };
    let mut receives = other_receives(timer).filter(|receive| receive.field("left").is_some());
    receives.any(|receive| receive.field("right").and_then(Node::first_child).is_some_and(is_buffered))
        && !function.subtree().any(|node| node.kind() == "go_statement")
}
