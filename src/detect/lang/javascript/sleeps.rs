//! Recognises sleeps. JavaScript has no one function for that, and the same names are used for other things too.

use super::known_names::KNOWN_NAMES;
use crate::detect::semantics::{Call, Calls, Names, Patterns};
use crate::detect::syntax::{Node, Role};

const SET_TIMEOUT: Patterns = &["setTimeout", "window.setTimeout", "global.setTimeout", "globalThis.setTimeout"];

/// Cypress's `wait` takes either a length of time or the alias of a request.
const CYPRESS_WAIT: Patterns = &["cy.wait", "cy.*.wait"];

/// The usual names of helpers that return a promise which resolves after a while.
const HELPERS: Patterns = &[
    "sleep",
    "delay",
    "wait",
    "pause",
    "timers/promises.setTimeout",
    "timers/promises.scheduler.wait",
    "Bun.sleep",
    "Promise.delay",
    "*til.sleep",
    "*tils.sleep",
    "*tils.delay",
    "*elpers.sleep",
    "*elpers.delay",
];

/// Words that show a variable to hold a length of time.
const TIME_WORDS: &[&str] = &["ms", "time", "delay", "interval", "duration", "wait", "ttl"];

/// If a call is a sleep, the expression that says how long it waits.
pub fn length<'a>(names: &Names<'a>, calls: &Calls<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    let first_argument = call.node.first_argument()?;
    if SET_TIMEOUT.contains(&call.path.as_str()) {
        return promised_timeout_length(calls, call.node);
    }
    let is_sleep = if call.matches(CYPRESS_WAIT) {
        is_length_of_time(names, first_argument)
    } else if call.matches(KNOWN_NAMES.sleeps) {
        true
    } else {
        call.matches(HELPERS)
            && is_awaited(call.node)
            && (call.name() == "sleep" || is_length_of_time(names, first_argument))
    };
    is_sleep.then_some(first_argument)
}

/// The length in `await new Promise(resolve => setTimeout(resolve, length))`, where the promise does nothing else.
fn promised_timeout_length<'a>(calls: &Calls<'a>, set_timeout: Node<'a>) -> Option<Node<'a>> {
    let executor = set_timeout.enclosing_function()?;
    let promise = calls.receiving(executor)?;
    if promise.path != "new Promise" || !is_awaited(promise.node) {
        return None;
    }
    let mut arguments = set_timeout.arguments();
    let callback = arguments.next()?;
    let length = arguments.next()?;

    let resolve = executor.first_child()?.find_all(Role::Name).next()?.text();
    let called_back = calls.within(callback).map(|call| call.path.as_str());
    let only_resolves = callback.text() == resolve || called_back.eq([resolve]);
    let does_nothing_else = calls.within(promise.node).skip(1).all(|call| set_timeout.contains(call.node));
    (only_resolves && does_nothing_else).then_some(length)
}

fn is_awaited(node: Node) -> bool {
    let mut wrappers = node.ancestors().take_while(|ancestor| ancestor.is(Role::Wrapper));
    wrappers.any(|wrapper| wrapper.kind() == "await_expression")
}

fn is_length_of_time<'a>(names: &Names<'a>, argument: Node<'a>) -> bool {
    let value = names.value_of(argument);
    match value.role() {
        Role::Number => true,
        Role::Binary => value.find_all(Role::Number).next().is_some(),
        Role::Name | Role::Member => argument.mentions_any(TIME_WORDS),
        _ => false,
    }
}
