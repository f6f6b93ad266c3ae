//! A draw from a global, default or clock-seeded generator.

use super::{Example, Hit, Options, Rule};
use crate::detect::control::{Controls, Wanted};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Unit};
use crate::model::Severity;

pub const RULE: Rule = Rule {
    id: "unseeded-random",
    severity: Severity::Low,
    by_default: true,
    example: Example {
        file: "test_price.py",
        bad: "def test_discount():\n    assert price(random.randint(0, 9)) > 0",
        better: "def test_discount():\n    assert price(random.Random(7).randint(0, 9)) > 0",
    },
    tokens: &["rand", "rng", "shuffle", "sample", "lcg_value"],
    check,
};

fn check<'a>(unit: &Unit<'a>, _: &Options) -> Vec<Hit<'a>> {
    let words = unit.language.words;
    let is_chance = |call: &&Call<'a>| match () {
        () if call.is(words.generators) => !has_fixed_seed(unit, call.node) && !is_seeded_later(unit, call.node),
        // In `generator().draw()`, it is the generator that is seeded or not.
        () => {
            call.is(words.draws)
                && !call.is(words.not_draws)
                && (call.path.starts_with('?')
                    || !call.path.contains("()")
                    || !unit.calls_in(call.node).skip(1).any(|inner| {
                        call.path.starts_with(&inner.path) && (inner.is(words.draws) || inner.is(words.generators))
                    }))
        }
    };
    let mut seeded: Vec<(&str, Controls)> = Vec::new();
    let mut hits = Vec::new();
    for call in unit
        .calls
        .iter()
        .filter(is_chance)
        .filter(|call| !is_given_generator(call))
        .filter(|call| !is_type_only(unit, call.node))
    {
        // `random.seed` does nothing for NumPy, nor `fastrand::seed` for `rand`.
        let family = library(&call.path);
        if seeded.iter().all(|(known, _)| *known != family) {
            let seeds = |seed: &Call| {
                let is_general = !["random", "numpy", "fastrand"].contains(&library(&seed.path));
                seed.is(words.seeds)
                    && (is_general || library(&seed.path) == family)
                    && unit.call(seed.node).is_some_and(|seed| has_fixed_seed(unit, seed.node))
            };
            let wanted = Wanted {
                calls: &seeds,
                undone_by: &[],
                implied_by: &[],
                marks: &[],
                patched: &["random", "rand", call.name()],
            };
            seeded.push((family, Controls::find(unit, &wanted)));
        }
        let is_seeded = seeded.iter().any(|(known, controls)| *known == family && controls.cover(call.node));
        if call.is(words.generators) || !is_seeded {
            hits.push(call.node.into());
        }
    }
    hits
}

/// As in `list.shuffled(rng)`, where the generator is what is seeded or not.
fn is_given_generator(call: &Call) -> bool {
    let takes_one = call.is(&["*.random", "*.randomOrNull", "*.shuffle*", "*.sample"])
        && !["random", "numpy"].contains(&library(&call.path));
    takes_one
        && call.node.arguments().any(|it| ["rand", "rng"].iter().any(|word| it.text().to_lowercase().contains(word)))
}

fn is_seeded_later<'a>(unit: &Unit<'a>, generator: Node<'a>) -> bool {
    let Some(name) = generator.parent().filter(|it| it.is(Role::Assign)).and_then(Node::first).map(Node::text) else {
        return false;
    };
    let seeds = |call: &Call<'a>| {
        call.path.strip_prefix(name).is_some_and(|it| matches!(it, ".setSeed" | ".seed"))
            && has_fixed_seed(unit, call.node)
    };
    unit.calls_in(generator.function().unwrap_or(unit.root)).any(seeds)
}

fn library(path: &str) -> &str {
    path.split('.').next().unwrap_or(path)
}

fn has_fixed_seed<'a>(unit: &Unit<'a>, call: Node<'a>) -> bool {
    let words = unit.language.words;
    let values: Vec<Node> = call.arguments().flat_map(Node::subtree).map(|it| unit.value(it)).collect();
    let reads_clock = |value: &Node<'a>| {
        unit.calls_in(*value).any(|call| call.is(words.wall_clocks) || call.is(words.monotonic_clocks))
    };
    !values.is_empty()
        && !values.iter().any(|value| reads_clock(value) || matches!(value.text(), "None" | "null" | "nil"))
}

/// A test of types takes a random branch only to get a union.
fn is_type_only<'a>(unit: &Unit<'a>, node: Node<'a>) -> bool {
    // Always true, and there only so that the compiler cannot tell.
    if node.parent().is_some_and(|it| it.is(Role::Binary) && it.text().ends_with(">= 0")) {
        return true;
    }
    let Some(test) = unit.test_around(node).filter(|_| unit.language.has_selectors) else {
        // A file with no tests that is checked by the compiler is never run.
        let is_compiled_only =
            ["@ts-expect-error", "$types", "expectType"].iter().any(|sign| unit.root.text().contains(sign));
        return is_compiled_only && unit.tests().next().is_none();
    };
    let checks_types =
        unit.calls_in(test.node).any(|call| call.is(&["expectTypeOf*", "assertType", "expectType", "*assertEqual<*"]));
    checks_types && !unit.calls_in(test.node).any(|call| call.path == "expect")
}
