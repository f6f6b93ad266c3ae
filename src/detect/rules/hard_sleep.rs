//! Flags a real wait of fixed length.

use super::fake_timers::find_fake_timers;
use super::polling::is_polling;
use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::semantics::{Call, Patterns, Scope, ScopeKind};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};

pub const RULE: Rule = Rule {
    id: "hard-sleep",
    severity: Severity::Medium,
    default_since: Some(Edition::FIRST),
    proof: Some(Proof::Causes(&[Cause::CpuLoad])),
    example: Example {
        file: "test_pay.py",
        bad: "def test_settles(order):\n    time.sleep(0.5)\n    assert order.settled",
        better: "def test_settles(order):\n    assert order.settled_event.wait(timeout=30)",
    },
    keywords: &[
        "sleep",
        "delay",
        "settimeout",
        "waitfortimeout",
        "wait_for_timeout",
        ".wait(",
        " wait(",
        "pause(",
        "parknanos",
        "after(",
    ],
    check,
};

/// Calls that run their callback as part of the test, as opposed to handing it to the code under test.
const RUNS_CALLBACK_INLINE: Patterns = &[
    "*.Run",
    "*.Test",
    "*act",
    "*.then",
    "*.step",
    "*.forEach",
    "*.each",
    "*.each_*",
    "*.times",
    "*block_on",
    "*runBlocking",
    "*runTest",
    "*withContext",
    "repeat",
    "*.within",
    "*.apply",
];

/// Waits that happen in a browser driver.
const DRIVER_WAITS: Patterns = &["cy.wait", "cy.*.wait", "*.waitForTimeout"];

/// How many nodes above a method its class or `impl` block can be.
const METHOD_DEPTH: usize = 3;

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let mut sleeps: Vec<&Call> = file.calls.iter().filter(|call| is_fixed_wait(file, call)).collect();
    if sleeps.is_empty() {
        return Vec::new();
    }
    let fake_timers = find_fake_timers(file);
    sleeps.retain(|sleep| ignores_fake_timers(sleep) || !fake_timers.cover(sleep.node));
    sleeps.into_iter().map(|sleep| Hit { is_minor: simulates_work(file, sleep), ..Hit::at(sleep.node) }).collect()
}

fn is_fixed_wait<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let Some(length) = file.language.sleep_length(&file.names, &file.calls, call) else { return false };
    is_fixed_length(file, length) && !is_polling(file, call.node) && !is_raced_or_retried(file, call.node)
}

fn is_fixed_length<'a>(file: &SourceFile<'a>, length: Node<'a>) -> bool {
    let value = file.names.value_of(length);
    // A helper that waits as long as it is told to is not the place to mend.
    let is_chosen_by_caller = length.find_all(Role::Name).any(|name| is_parameter_of_helper(file, name));
    !is_chosen_by_caller && !is_zero(value) && !is_random(file, value)
}

fn is_parameter_of_helper<'a>(file: &SourceFile<'a>, name: Node<'a>) -> bool {
    let is_receiver = matches!(name.text(), "self" | "s" | "cls");
    !is_receiver
        && file.names.binding(name).is_some_and(|binding| binding.is_parameter)
        && file.scopes.test_of(name).is_none()
}

/// Whether a length is like `0`, `Duration::from_millis(0)` or `Duration::ZERO`.
fn is_zero(length: Node) -> bool {
    if length.text().to_lowercase().ends_with("zero") {
        return true;
    }
    // The zero in `delays[0]` is an index.
    if length.text().contains('[') {
        return false;
    }
    let mut numbers = length.find_all(Role::Number).peekable();
    numbers.peek().is_some() && numbers.all(is_zero_literal)
}

fn is_zero_literal(number: Node) -> bool {
    let without_suffix = number.text().split(char::is_alphabetic).next().unwrap_or_default();
    !without_suffix.contains(|digit| matches!(digit, '1'..='9'))
}

fn is_random<'a>(file: &SourceFile<'a>, length: Node<'a>) -> bool {
    let mut calls = length.subtree().flat_map(|part| file.calls.within(file.names.value_of(part)));
    calls.any(|call| call.path.to_lowercase().contains("rand") || call.path.contains("rng."))
}

/// Whether a sleep is the timeout arm of a race, or is in a callback that is retried.
fn is_raced_or_retried<'a>(file: &SourceFile<'a>, sleep: Node<'a>) -> bool {
    let test = file.scopes.test_of(sleep).map(|test| test.node);
    let within_test = sleep.ancestors().take_while(|ancestor| Some(*ancestor) != test);
    let handed_over = within_test.filter(|ancestor| matches!(ancestor.role(), Role::Arguments | Role::Function));
    let mut receivers = handed_over.filter_map(|argument| file.calls.at(argument.parent()?));
    receivers.any(|call| call.matches(file.language.known_names().races_and_retries))
}

/// Fake timers reach neither a browser driver, nor a blocked thread, nor a coroutine on a real dispatcher.
fn ignores_fake_timers(sleep: &Call) -> bool {
    sleep.matches(DRIVER_WAITS)
        || sleep.matches(&["*hread.sleep"])
        || sleep.node.ancestors().any(|ancestor| ancestor.text().starts_with("withContext(Dispatchers."))
}

/// Whether a sleep plays slow work inside a stub or a worker, rather than making the test wait.
fn simulates_work<'a>(file: &SourceFile<'a>, sleep: &Call<'a>) -> bool {
    if sleep.matches(DRIVER_WAITS) {
        return false;
    }
    let scope = file.scopes.innermost(sleep.node);
    let is_in_scope = |node: &Node<'a>| scope.is_none_or(|scope| scope.node.contains(*node));
    let mut around = sleep.node.ancestors().take_while(is_in_scope);
    let Some(function) = around.find(|ancestor| runs_apart(file, *ancestor, scope)) else { return false };

    if scope.is_some_and(|scope| is_function_of(scope, function)) {
        return false;
    }
    let is_nested = function.enclosing_function().is_some() && scope.is_none_or(|scope| scope.kind != ScopeKind::Group);
    is_nested || is_stub(file, function, scope)
}

/// Whether a node is a function or a task that does not simply run where it is written.
fn runs_apart<'a>(file: &SourceFile<'a>, node: Node<'a>, scope: Option<&Scope<'a>>) -> bool {
    if node.kind() == "async_block" {
        return file.calls.receiving(node).is_some_and(|call| call.path.contains("spawn"));
    }
    node.is(Role::Function) && !is_inline_callback(file, node, scope)
}

fn is_inline_callback<'a>(file: &SourceFile<'a>, function: Node<'a>, scope: Option<&Scope<'a>>) -> bool {
    // A Go closure that is handed a `testing.T` is the body of a test.
    if function.kind() == "func_literal" && function.field_text("parameters").contains("testing.T") {
        return true;
    }
    let Some(call) = file.calls.receiving(function) else { return false };
    let is_body_of_scope = scope.is_some_and(|scope| scope.node == call.node);
    is_body_of_scope || call.path == "new Promise" || (call.matches(RUNS_CALLBACK_INLINE) && call.path != "Task.Run")
}

/// Whether a function is the test or the hook itself.
fn is_function_of<'a>(scope: &Scope<'a>, function: Node<'a>) -> bool {
    let is_decorated_by_scope = function.parent() == Some(scope.node) && scope.node.kind() == "decorated_definition";
    scope.node == function || is_decorated_by_scope
}

/// Tells a stub from a helper, among the functions outside the tests.
///
/// A function is a helper if the tests call it. It is a stub if its type has no tests, or if it is only passed on.
fn is_stub<'a>(file: &SourceFile<'a>, function: Node<'a>, scope: Option<&Scope<'a>>) -> bool {
    if is_fixture(function) {
        return false;
    }
    let name = function.function_name().map_or("", Node::text);
    if name.is_empty() {
        return true;
    }
    let is_called = file.calls.iter().any(|call| call.name() == name);
    if is_method(function) {
        let has_tests = |scope: &Scope<'a>| file.scopes.tests().any(|test| scope.node.contains(test.node));
        return !(is_called && scope.is_some_and(has_tests));
    }
    !is_called && file.root.find_all(Role::Name).filter(|node| node.text() == name).count() > 1
}

fn is_fixture(function: Node) -> bool {
    let mut decorators = function.parent().into_iter().flat_map(Node::annotations);
    decorators.any(|decorator| decorator.text().contains("fixture"))
}

fn is_method(function: Node) -> bool {
    let is_type = |node: Node| node.kind() == "impl_item" || node.kind().contains("class");
    function.field("receiver").is_some() || function.ancestors().take(METHOD_DEPTH).any(is_type)
}
