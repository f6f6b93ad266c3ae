//! A real wait of fixed length.

use super::{Example, Hit, Options, Rule};
use crate::detect::control::{Controls, Wanted};
use crate::detect::lang::ScopeKind;
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Unit, matches};
use crate::model::Severity;

pub const RULE: Rule = Rule {
    id: "hard-sleep",
    severity: Severity::Medium,
    by_default: true,
    example: Example {
        file: "test_pay.py",
        bad: "def test_settles(order):\n    time.sleep(0.5)\n    assert order.settled",
        better: "def test_settles(order):\n    assert order.settled_event.wait(timeout=30)",
    },
    tokens: &[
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

/// Callbacks that the test itself runs through, as opposed to those that it hands to the code under test.
const INLINE: &[&str] = &[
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

const DRIVERS: &[&str] = &["cy.wait", "cy.*.wait", "*.waitForTimeout"];

fn check<'a>(unit: &Unit<'a>, _: &Options) -> Vec<Hit<'a>> {
    let mut sleeps =
        unit.calls.iter().filter_map(|call| Some((call.node, (unit.language.delay)(unit, call)?))).peekable();
    if sleeps.peek().is_none() {
        return Vec::new();
    }
    let words = unit.language.words;
    let virtual_time = Controls::find(
        unit,
        &Wanted {
            calls: &|call| call.is(words.fake_timers) && !leaves_timers_real(call.node.text()),
            undone_by: words.real_timers,
            implied_by: words.timer_advances,
            marks: words.fake_timer_marks,
            patched: &["sleep", "setTimeout", "delay"],
        },
    );
    // A fake clock reaches neither a browser driver's own process nor, under `runTest`, a blocked thread.
    let leaves_the_test_dispatcher =
        |sleep: Node| sleep.ancestors().any(|it| it.text().starts_with("withContext(Dispatchers."));
    let is_faked = |sleep| {
        virtual_time.cover(sleep)
            && !leaves_the_test_dispatcher(sleep)
            && !unit.call(sleep).is_some_and(|call| call.is(DRIVERS) || call.is(&["*hread.sleep"]))
    };
    sleeps
        .filter(|&(sleep, delay)| {
            is_fixed(unit, delay) && !is_polling(unit, sleep) && !is_raced(unit, sleep) && !is_faked(sleep)
        })
        .map(|(sleep, _)| Hit { minor: is_simulated(unit, sleep), ..sleep.into() })
        .collect()
}

fn leaves_timers_real(options: &str) -> bool {
    options.contains("useFakeTimers")
        && (options.contains("shouldAdvanceTime: true")
            || (options.contains("toFake") && !options.contains("setTimeout")))
}

fn is_fixed<'a>(unit: &Unit<'a>, delay: Node<'a>) -> bool {
    let value = unit.value(delay);
    let mut numbers = value.subtree().filter(|it| it.is(Role::Number)).peekable();
    let is_zero = |number: Node| {
        !number.text().split(char::is_alphabetic).next().unwrap_or_default().contains(|c| ('1'..='9').contains(&c))
    };
    let zero = (numbers.peek().is_some() && numbers.all(is_zero) && !value.text().contains('['))
        || value.text().to_lowercase().ends_with("zero");
    // A helper that waits as long as it is told to is not the place to mend.
    let is_handed_in = |name: Node<'a>| {
        let parameter =
            unit.binding(name).filter(|binding| binding.is_parameter && !matches!(name.text(), "self" | "s" | "cls"));
        parameter.is_some() && unit.test_around(name).is_none()
    };
    let mut sources = value.subtree().flat_map(|part| unit.calls_in(unit.value(part)));
    let varies = sources.any(|call| call.path.to_lowercase().contains("rand") || call.is(&["*rng.*"]));
    !zero && !varies && !delay.subtree().filter(|it| it.is(Role::Name)).any(is_handed_in)
}

/// Whether the node is inside a loop that ends on a condition.
pub fn is_polling<'a>(unit: &Unit<'a>, node: Node<'a>) -> bool {
    let is_loop = |it: &Node<'a>| {
        matches!(it.role(), Role::For | Role::While) || (it.is(Role::Function) && is_loop_body(unit, *it))
    };
    let around = node.ancestors().take_while(|it| !it.is(Role::Function) || is_loop(it));
    let ends_on_condition = |it: Node<'a>| {
        let own = if it.is(Role::Function) { Some(it) } else { it.function() };
        let exits = it
            .subtree()
            .filter(|exit| (exit.is(Role::Exit) || exit.text() == "break") && exit.function() == own)
            .any(|exit| {
                // A plain `break` leaves only the innermost loop.
                exit.text().trim_end_matches(';') != "break" || exit.ancestors().find(is_loop) == Some(it)
            });
        let header = it.text().split(['{', '\n']).next().unwrap_or_default();
        // Go spells `while` as `for`, and a counted loop may check something too.
        let is_bare = it.kind() == "for_statement"
            && it.first().is_some_and(|first| !matches!(first.kind(), "range_clause" | "for_clause"))
            && !header.contains(" in ")
            && !header.contains(';');
        exits || it.is(Role::While) || is_bare || (header.contains(';') && header.contains("&&"))
    };
    let name = node.function().map_or("", |function| function.field_text("name"));
    let calls_itself = || node.function().is_some_and(|function| unit.calls_in(function).any(|call| call.path == name));
    let retries = node.ancestors().any(|it| it.kind() == "rescue" && it.subtree().any(|it| it.kind() == "retry"));
    around.filter(is_loop).any(ends_on_condition) || calls_itself() || retries
}

/// Ruby and Kotlin loop by passing a block.
fn is_loop_body<'a>(unit: &Unit<'a>, function: Node<'a>) -> bool {
    function
        .passed_to()
        .and_then(|it| unit.call(it))
        .is_some_and(|call| call.is(&["loop", "*.times", "*.upto", "repeat"]))
}

/// Whether it is an arm of a race, or inside something that is retried.
fn is_raced<'a>(unit: &Unit<'a>, sleep: Node<'a>) -> bool {
    let around = sleep.ancestors().take_while(|it| unit.test_around(sleep).is_none_or(|test| test.node != *it));
    let mut calls = around
        .filter(|it| matches!(it.role(), Role::Arguments | Role::Function))
        .filter_map(|it| unit.call(it.parent()?));
    calls.any(|call| matches(unit.language.words.races, &call.path))
}

/// Whether it plays slow work inside a stub or a worker, rather than making the test wait.
fn is_simulated<'a>(unit: &Unit<'a>, sleep: Node<'a>) -> bool {
    if unit.call(sleep).is_some_and(|call| call.is(DRIVERS)) {
        return false;
    }
    let scope = unit.scopes_around(sleep).next();
    let is_inline = |function: Node<'a>| {
        // Go hands a test's body its `t`.
        (function.kind() == "func_literal" && function.field_text("parameters").contains("testing.T"))
            || function.passed_to().and_then(|it| unit.call(it)).is_some_and(|call| {
                call.is(INLINE) && call.path != "Task.Run"
                    || call.path == "new Promise"
                    || scope.is_some_and(|scope| scope.node == call.node)
            })
    };
    let is_spawned =
        |it: Node<'a>| it.kind() == "async_block" && it.passed_to().is_some_and(|it| unit.callee(it).contains("spawn"));
    let mut within_scope = sleep.ancestors().take_while(|it| scope.is_none_or(|scope| scope.node.contains(*it)));
    let Some(function) = within_scope.find(|it| (it.is(Role::Function) && !is_inline(*it)) || is_spawned(*it)) else {
        return false;
    };
    if scope.is_some_and(|scope| {
        scope.node == function || Some(scope.node) == function.parent().filter(|it| it.kind() == "decorated_definition")
    }) {
        return false;
    }
    if function.function().is_some() && scope.is_none_or(|scope| scope.kind != ScopeKind::Group) {
        return true;
    }
    // Out here it is a helper if the tests call it, and a stub if its type has no tests or it is only passed on.
    let name = function
        .field("name")
        .or_else(|| function.parent().filter(|it| it.is(Role::Assign))?.first())
        .map_or("", Node::text);
    let is_method = function.field("receiver").is_some()
        || function.ancestors().take(3).any(|it| it.kind() == "impl_item" || it.kind().contains("class"));
    let among_tests = scope.is_some_and(|scope| unit.tests().any(|test| scope.node.contains(test.node)));
    let is_fixture = function
        .parent()
        .is_some_and(|it| it.children().any(|it| it.is(Role::Annotation) && it.text().contains("fixture")));
    let is_called = unit.calls.iter().any(|call| call.name() == name);
    let is_passed = || unit.root.subtree().filter(|it| it.is(Role::Name) && it.text() == name).count() > 1;
    !is_fixture && (name.is_empty() || (is_method && !(among_tests && is_called)) || (!is_called && is_passed()))
}
