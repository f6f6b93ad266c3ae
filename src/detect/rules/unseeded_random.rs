//! Flags a draw from a random generator that is global, has no seed, or is seeded with the time.

use super::overrides::{Overrides, Signs};
use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::semantics::{Call, Patterns};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};
use std::collections::HashMap;

pub const RULE: Rule = Rule {
    id: "unseeded-random",
    severity: Severity::Low,
    default_since: Some(Edition::FIRST),
    proof: Some(Proof::Causes(&[Cause::RandomSeed])),
    example: Example {
        file: "test_price.py",
        bad: "def test_discount():\n    assert price(random.randint(0, 9)) > 0",
        better: "def test_discount():\n    assert price(random.Random(7).randint(0, 9)) > 0",
    },
    keywords: &["rand", "rng", "shuffle", "sample", "lcg_value"],
    check,
};

/// Libraries whose seed holds for their own draws alone: `random.seed` does nothing for NumPy.
const SEEDED_APART: &[&str] = &["random", "numpy", "fastrand"];

const TYPE_ASSERTIONS: Patterns = &["expectTypeOf*", "assertType", "expectType", "*assertEqual<*"];

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let mut seeds_by_library: HashMap<&str, Overrides> = HashMap::new();
    let mut hits = Vec::new();
    for call in file.calls.iter() {
        let makes_generator = call.matches(file.language.known_names().random_generators);
        let is_random = if makes_generator { !is_seeded_generator(file, call.node) } else { is_draw(file, call) };
        if !is_random || is_given_generator(call) || is_only_for_types(file, call.node) {
            continue;
        }
        let seeds = seeds_by_library.entry(library_of(call)).or_insert_with(|| find_seeds(file, call));
        // A global seed does nothing for a generator of the test's own.
        if makes_generator || !seeds.cover(call.node) {
            hits.push(Hit::at(call.node));
        }
    }
    hits
}

/// The first name in the path of a call.
fn library_of<'c>(call: &'c Call) -> &'c str {
    call.path.split('.').next().unwrap_or_default()
}

fn is_draw<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let known = file.language.known_names();
    call.matches(known.random_draws)
        && !call.matches(known.not_random_draws)
        && !is_chained_to_generator(file, call)
        && !is_namesake_of_sample(file, call)
}

/// An array's `sample` takes a count. One that is handed the array is the code under test.
fn is_namesake_of_sample<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let is_array = |argument| matches!(file.names.value_of(argument).kind(), "array" | "string_array");
    call.name() == "sample" && !file.language.is_javascript() && call.node.first_argument().is_some_and(is_array)
}

/// Whether a call is the second in `generator().draw()`. There it is the first call that is seeded or not.
fn is_chained_to_generator<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    if call.path.starts_with('?') || !call.path.contains("()") {
        return false;
    }
    let known = file.language.known_names();
    let mut earlier_in_chain = file.calls.within(call.node).skip(1).filter(|inner| call.path.starts_with(&inner.path));
    earlier_in_chain.any(|inner| inner.matches(known.random_draws) || inner.matches(known.random_generators))
}

/// Whether a call is like `list.shuffled(rng)`. There it is the generator that is seeded or not.
fn is_given_generator(call: &Call) -> bool {
    call.matches(&["*.random", "*.randomOrNull", "*.shuffle*", "*.sample"])
        && !matches!(library_of(call), "random" | "numpy")
        && call.node.arguments().any(|argument| argument.mentions_any(&["rand", "rng"]))
}

/// Whether a new generator gets a fixed seed, as its argument or from a call on the variable that holds it.
fn is_seeded_generator<'a>(file: &SourceFile<'a>, generator: Node<'a>) -> bool {
    if has_fixed_seed(file, generator) {
        return true;
    }
    let Some(variable) = generator.assigned_to() else { return false };
    let surroundings = generator.enclosing_function().unwrap_or(file.root);
    file.calls.within(surroundings).any(|call| {
        matches!(call.path.strip_prefix(variable.text()), Some(".setSeed" | ".seed")) && has_fixed_seed(file, call.node)
    })
}

/// Whether a call has arguments, none of which is null or comes from a clock.
fn has_fixed_seed<'a>(file: &SourceFile<'a>, call: Node<'a>) -> bool {
    let known = file.language.known_names();
    let reads_clock = |call: &Call| call.matches(known.wall_clocks) || call.matches(known.monotonic_clocks);
    let varies =
        |value: Node<'a>| matches!(value.text(), "None" | "null" | "nil") || file.calls.within(value).any(reads_clock);
    let mut values = call.arguments().flat_map(Node::subtree).map(|part| file.names.value_of(part));
    call.first_argument().is_some() && !values.any(varies)
}

/// The seeds and patches that hold for the library of a draw.
fn find_seeds<'f, 'a>(file: &'f SourceFile<'a>, draw: &Call<'a>) -> Overrides<'f, 'a> {
    let seeds_the_library = |call: &Call<'a>| {
        call.matches(file.language.known_names().seeds)
            && (library_of(call) == library_of(draw) || !SEEDED_APART.contains(&library_of(call)))
            && has_fixed_seed(file, call.node)
    };
    let signs = Signs {
        installs: &seeds_the_library,
        removed_by: &[],
        implied_by: &[],
        markers: &[],
        patched_names: &["random", "rand", draw.name()],
    };
    Overrides::find(file, &signs)
}

/// Whether a draw is there only for the type checker. A test of types takes a random branch to get a union.
fn is_only_for_types<'a>(file: &SourceFile<'a>, draw: Node<'a>) -> bool {
    // `Math.random() >= 0` is always true, and is written so that the compiler cannot tell.
    if draw.parent().is_some_and(|parent| parent.is(Role::Binary) && parent.text().ends_with(">= 0")) {
        return true;
    }
    if file.language.is_javascript()
        && let Some(test) = file.scopes.test_of(draw)
    {
        let checks_types = file.calls.within(test.node).any(|call| call.matches(TYPE_ASSERTIONS));
        return checks_types && !file.calls.within(test.node).any(|call| call.path == "expect");
    }
    // A file that checks types and has no tests is compiled, but never run.
    let checks_types =
        || ["@ts-expect-error", "$types", "expectType"].iter().any(|sign| file.root.text().contains(sign));
    file.scopes.tests().next().is_none() && checks_types()
}
