//! Finds a promise, a task or a coroutine that is thrown away, although the test depends on it.

use super::background::is_checked_at_once;
use super::checks_something;
use crate::detect::rules::expected_failure::may_fail;
use crate::detect::semantics::{Call, Patterns, Scope};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use std::collections::HashMap;

/// Playwright's assertions and actions. Other libraries have the same names for calls that answer at once.
const BROWSER_CALLS: Patterns = &[
    "expect()*.toBeVisible",
    "expect()*.toBeHidden",
    "expect()*.toBeEnabled",
    "expect()*.toBeDisabled",
    "expect()*.toBeChecked",
    "expect()*.toHaveText",
    "expect()*.toContainText",
    "expect()*.toHaveCount",
    "expect()*.toHaveValue",
    "expect()*.toHaveURL",
    "expect()*.toHaveTitle",
    "expect()*.toHaveAttribute",
    "expect()*.toHaveClass",
    "page*.click",
    "page*.fill",
    "page*.press",
    "page.goto",
    "page.waitFor*",
];

/// Words, in lower case, in the calls with which a test lets pending callbacks run.
const WAIT_WORDS: &[&str] = &["wait", "tick", "timers", "flush", "digest", "apply", "run"];

pub fn find<'a>(file: &SourceFile<'a>) -> Vec<Node<'a>> {
    let mut async_functions = None;
    let mut dropped = Vec::new();
    // Asserting a coroutine drops it too, since it is true whatever it would have given.
    let is_dropped = |parent: Node| parent.is(Role::Assert) || parent.kind() == "expression_statement";
    for call in file.calls.iter().filter(|call| call.node.parent().is_some_and(is_dropped)) {
        let async_functions = async_functions.get_or_insert_with(|| find_async_functions(file));
        let is_lost = is_known_awaitable(file, call)
            || calls_async_function(file, call, async_functions)
            || loses_callback(file, call);
        // TypeScript's grammar takes `await find<T>()` for a call of `await find`.
        let is_awaited = call.node.text().starts_with("await ");
        if is_lost && !is_awaited && !may_fail_on_purpose(file, call) {
            dropped.push(call.node);
        }
    }
    dropped
}

/// A test of the warning that a dropped coroutine gives, or of an error that comes before the first `await`.
fn may_fail_on_purpose<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let expects_warning = |around: Node| around.kind() == "with_statement" && around.mentions_any(&["warn"]);
    may_fail(file, call.node) || call.node.ancestors().any(expects_warning)
}

fn is_known_awaitable<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let text = file.root.text();
    if call.matches(file.language.known_names().awaitables) {
        // NUnit's and Bun's assertions block until the task has ended, and Chai's `notify` reports to `done`.
        let blocks = (call.path.contains("Assert.") && !text.contains("Xunit") && text.contains("[Test]"))
            || text.contains("bun:test");
        // A helper of this name that takes no callback is the project's own.
        let is_namesake =
            call.path == "waitFor" && !call.node.first_argument().is_some_and(|first| first.is(Role::Function));
        return !blocks && !is_namesake && call.name() != "notify" && !is_counted(file, call.node);
    }
    file.language.is_javascript() && call.matches(BROWSER_CALLS) && text.contains("@playwright/test")
}

/// The functions of the file by name, if every function of that name is `async` and has no decorator to change that.
fn find_async_functions<'a>(file: &SourceFile<'a>) -> HashMap<&'a str, Option<Node<'a>>> {
    let mut functions = HashMap::new();
    if !file.root.text().contains("async ") {
        return functions;
    }
    for function in file.root.find_all(Role::Function) {
        let Some(name) = function.function_name() else { continue };
        let is_decorated = function.previous_sibling().is_some_and(|before| before.is(Role::Annotation));
        let is_plain = is_async(function) && !is_decorated;
        let known = functions.entry(name.text()).or_insert(Some(function));
        *known = known.filter(|_| is_plain);
    }
    functions
}

fn is_async(function: Node) -> bool {
    let mut words = function.text().split(['(', '\n']).next().unwrap_or_default().split_whitespace();
    words.any(|word| word == "async")
}

fn calls_async_function<'a>(
    file: &SourceFile<'a>,
    call: &Call<'a>,
    functions: &HashMap<&str, Option<Node<'a>>>,
) -> bool {
    let name = call.path.strip_prefix("self.").unwrap_or(&call.path);
    let Some(Some(function)) = functions.get(name) else { return false };
    let is_method = function.ancestors().nth(1).is_some_and(|around| around.kind().contains("class"));
    let is_that_function = match file.names.binding(call.name_node()) {
        _ if call.receiver().is_some() => function.parent().is_some_and(|class| is_method && class.contains(call.node)),
        Some(binding) => function.function_name() == Some(binding.name),
        None => false,
    };
    if !is_that_function || function.contains(call.node) {
        return false;
    }
    // A coroutine that is not awaited never runs. A promise does, and may well be meant to run beside the test.
    let never_runs = matches!(function.kind(), "function_definition" | "function_item");
    never_runs
        || (checks_something(file, *function) && ends_without_waiting(file, call.node))
        || is_checked_at_once(file, call.node, *function)
}

/// Whether a call is like `promise.then(() => expect(…))`, and the test ends without waiting for that callback.
fn loses_callback<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    if !matches!(call.name(), "then" | "catch" | "forEach" | "setTimeout") {
        return false;
    }
    let Some(callback) = call.node.first_argument().filter(|argument| argument.is(Role::Function)) else {
        return false;
    };
    let is_lost = match call.name() {
        "forEach" => {
            is_async(callback) && callback.text().contains("await ") && file.scopes.test_of(call.node).is_some()
        }
        // Cypress and jQuery have a `then` of their own, and most of PHP's promises are settled at once.
        _ if file.language.is_javascript() => !call.matches(&["cy.*", "$*"]) && !file.root.text().contains("cy."),
        _ => call.path.contains("Async()"),
    };
    is_lost && checks_something(file, callback) && ends_without_waiting(file, call.node)
}

/// Whether a call stands in the test's own body, and nothing after it keeps the test going.
fn ends_without_waiting<'a>(file: &SourceFile<'a>, call: Node<'a>) -> bool {
    let Some(test) = file.scopes.test_of(call) else { return false };
    let Some(body) = call.enclosing_function().filter(|function| is_body_of(test, *function)) else { return false };
    let mut rest = body.subtree().filter(|node| node.bytes().start >= call.bytes().end);
    let waits = |node: Node| match node.role() {
        Role::Name => node.mentions_any(WAIT_WORDS),
        _ => matches!(node.kind(), "await_expression" | "return_statement"),
    };
    !rest.any(waits) && !is_counted(file, call)
}

fn is_body_of<'a>(test: &Scope<'a>, function: Node<'a>) -> bool {
    function == test.node || function.passed_to() == Some(test.node)
}

/// Whether the test has another way to wait: it is ended by a callback, or when it has counted its assertions.
fn is_counted<'a>(file: &SourceFile<'a>, call: Node<'a>) -> bool {
    let Some(test) = file.scopes.test_of(call).filter(|_| file.language.is_javascript()) else { return false };
    let mut names = test.node.find_all(Role::Name);
    let takes_callback = test.node.arguments().filter(|body| body.is(Role::Function)).any(|body| {
        let parameter = body.field("parameter").or_else(|| body.field("parameters")?.last_child());
        parameter.is_some_and(|parameter| parameter.text() != "t" && !parameter.text().starts_with('{'))
    });
    takes_callback || names.any(|name| matches!(name.text(), "plan" | "end"))
}
