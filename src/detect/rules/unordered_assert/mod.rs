//! Flags an assertion on the order of things that come in no promised order.

mod comparison;
mod order;
mod query;

use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};
use comparison::Comparison;
use order::Unordered;

pub const RULE: Rule = Rule {
    id: "unordered-assert",
    severity: Severity::Medium,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::Causes(&[Cause::HashSeed])),
    example: Example {
        file: "test_tags.py",
        bad: "def test_tags(item):\n    assert list(set(item.tags)) == [\"new\", \"sale\"]",
        better: "def test_tags(item):\n    assert sorted(set(item.tags)) == [\"new\", \"sale\"]",
    },
    keywords: &[
        "set(",
        "list(",
        "tuple(",
        "join(",
        "iter(",
        " in {",
        "= {",
        "dir",
        "glob",
        "map[",
        "maps.",
        "mapkeys",
        "hash",
        ".of(",
        "listfiles",
        "files.",
        "concurrent",
        "filesystemiterator",
        "select ",
    ],
    check,
};

/// The kinds of node that list their elements in order.
const LIST_KINDS: &[&str] = &[
    "list",
    "tuple",
    "array",
    "string_array",
    "symbol_array",
    "array_expression",
    "array_initializer",
    "literal_value",
    "initializer_expression",
    "collection_expression",
];

/// Calls that make a list of their arguments.
const LIST_MAKERS: &[&str] = &["*asList", "List.of", "*List.of", "listOf", "arrayOf", "*newArrayList", "*contains"];

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    comparison::for_each(file, |comparison| {
        if depends_on_order(file, comparison) {
            hits.push(Hit::at(comparison.node));
        }
    });
    hits
}

fn depends_on_order<'a>(file: &SourceFile<'a>, comparison: &Comparison<'a>) -> bool {
    let operands = &comparison.operands;
    if comparison.lists_elements {
        let Some((actual, elements)) = operands.split_first() else { return false };
        return has_different_elements(elements.iter().copied()) && order::of(file, *actual).is_some();
    }
    operands.iter().any(|actual| {
        let Some(order) = order::of(file, *actual) else { return false };
        // Go's assertions take the test as an argument.
        let others = operands.iter().filter(|other| *other != actual && other.text() != "t");
        let mut others = others.map(|other| file.names.value_of(*other));
        // If some other operand is no literal, that is what is expected, and a text is only the message.
        let are_literals = others.clone().all(is_literal);
        match order {
            Unordered::Sequence => others.any(|expected| is_list_of_several(file, expected)),
            Unordered::Element => are_literals && others.next().is_some(),
            Unordered::Text => are_literals && others.any(is_text_of_several),
            Unordered::Collection => false,
        }
    })
}

fn is_literal(value: Node) -> bool {
    matches!(value.role(), Role::String | Role::Number)
}

/// Whether an expected value spells out an order. A list of one element, or of equal ones, has no other.
fn is_list_of_several<'a>(file: &SourceFile<'a>, expected: Node<'a>) -> bool {
    if file.calls.at(expected).is_some_and(|call| call.matches(LIST_MAKERS)) {
        return has_different_elements(expected.arguments());
    }
    // Go writes a map like a list, but compares it without regard to order.
    if expected.field("type").is_some_and(|declared| declared.kind() == "map_type") {
        return false;
    }
    // PHP's literal holds its elements itself. Elsewhere a literal with a type has them in its last part.
    if expected.text().starts_with('[') && expected.kind() == "array_creation_expression" {
        return has_different_elements(expected.children());
    }
    let has_type = matches!(
        expected.kind(),
        "composite_literal" | "array_creation_expression" | "implicit_array_creation_expression"
    ) || expected.text().starts_with("new List<");
    let list = expected.last_child().filter(|_| has_type).unwrap_or(expected);
    LIST_KINDS.contains(&list.kind()) && has_different_elements(list.children())
}

fn has_different_elements<'a>(mut elements: impl Iterator<Item = Node<'a>>) -> bool {
    elements.next().is_some_and(|first| elements.any(|other| other.text() != first.text()))
}

fn is_text_of_several(expected: Node) -> bool {
    expected.is(Role::String) && expected.text().contains([',', ' ', ';', '&', '|'])
}
