//! The arguments of a call with their labels, however the language writes those.

use crate::detect::syntax::{Node, Role};

/// The kinds of node that pair a label with a value, as `port=80`, `port: 80` and `'port' => 80` do.
const LABELLED_KINDS: &[&str] = &[
    "keyword_argument",
    "pair",
    "keyed_element",
    "field_initializer",
    "array_element_initializer",
    "argument",
    "value_argument",
    "attribute_argument",
    "element_value_pair",
    "assignment_expression",
];

/// An argument of a call, or an entry of a literal such as `{ port: 80 }` or `("localhost", 80)`.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub label: Option<&'a str>,
    pub value: Node<'a>,
}

impl<'a> Argument<'a> {
    /// The arguments of a call.
    pub fn of_call(call: Node<'a>) -> impl Iterator<Item = Self> {
        call.child(Role::Arguments).into_iter().flat_map(Self::in_list)
    }

    /// The entries of a list of arguments, a tuple or a literal object.
    pub fn in_list(list: Node<'a>) -> impl Iterator<Item = Self> {
        list.children().map(Self::read)
    }

    pub fn read(entry: Node<'a>) -> Self {
        if entry.kind() == "shorthand_property_identifier" {
            return Self { label: Some(entry.text()), value: entry };
        }
        if LABELLED_KINDS.contains(&entry.kind())
            && let Some(label) = entry.first_child()
            && let Some(value) = label.next_sibling()
        {
            return Self { label: Some(label.text().trim_matches([':', '"', '\''])), value: value.unwrapped() };
        }
        Self { label: None, value: entry.unwrapped() }
    }

    /// Whether its label is one of these, in any letter case.
    pub fn is_labelled(&self, labels: &[&str]) -> bool {
        self.label.is_some_and(|own| labels.iter().any(|label| own.eq_ignore_ascii_case(label)))
    }
}
