//! Resolves names through imports and local bindings, and spells what a call calls as a dotted path.

use super::bindings::{Binding, Bindings};
use super::imports::Imports;
use super::known_names::KnownNames;
use crate::detect::syntax::{Node, Role};

/// The most names in a path. A longer chain of calls keeps only its end.
const MAX_PATH_NAMES: usize = 24;

/// How many variables an expression is followed through.
const MAX_VARIABLE_HOPS: usize = 3;

pub struct Names<'a> {
    known: &'static KnownNames,
    imports: Imports,
    bindings: Bindings<'a>,
}

/// One name of a dotted path.
struct Segment<'a> {
    node: Node<'a>,
    is_called: bool,
}

impl<'a> Names<'a> {
    pub fn new(known: &'static KnownNames, imports: Imports) -> Self {
        Self { known, imports, bindings: Bindings::default() }
    }

    pub fn read_bindings(&mut self, root: Node<'a>) {
        self.bindings = Bindings::read(root);
    }

    /// The binding that a use of a name refers to.
    pub fn binding(&self, usage: Node<'a>) -> Option<Binding<'a>> {
        self.bindings.of(usage)
    }

    /// What an expression stands for: the value assigned to it if it is a variable, or else itself.
    pub fn value_of(&self, expression: Node<'a>) -> Node<'a> {
        let mut value = expression.unwrapped();
        for _ in 0..MAX_VARIABLE_HOPS {
            if value.is(Role::Name)
                && let Some(assigned) = self.binding(value).and_then(|binding| binding.value)
            {
                value = assigned;
            } else {
                break;
            }
        }
        value
    }

    /// Like [`Self::value_of`], but it stops at a variable that a hook may change, and it knows `self.PORT`.
    pub fn settled_value_of(&self, expression: Node<'a>) -> Node<'a> {
        let mut value = expression.unwrapped();
        for _ in 0..MAX_VARIABLE_HOPS {
            let settled = if value.is(Role::Name) {
                self.bindings.settled_value(value)
            } else if value.kind() == "cast_expression" {
                value.last_child()
            } else {
                own_constant(value).and_then(|name| self.bindings.settled_value(name))
            };
            let Some(settled) = settled else { break };
            value = settled;
        }
        value
    }

    /// The dotted path of what a call calls, as [`Call::path`](super::Call::path) describes it.
    pub fn callee(&self, call: Node<'a>) -> String {
        let path = self.dotted_path(call);
        if call.is(Role::New) {
            return format!("new {path}");
        }
        // Kotlin may parse `repeat(3) { … }` as a call of a call.
        if let Some(inner) = path.strip_suffix("()")
            && call.child(Role::Arguments).is_none()
            && call.child(Role::Function).is_some()
        {
            return inner.to_owned();
        }
        path
    }

    fn dotted_path(&self, call: Node<'a>) -> String {
        // The chain is taken apart from its end, so the segments are gathered in reverse.
        let mut pending: Vec<Node> = callee_parts(call).collect();
        let mut segments = Vec::new();
        let mut is_called = false;
        let mut starts_with_new = false;
        while segments.len() < MAX_PATH_NAMES
            && let Some(node) = pending.pop().map(Node::unwrapped)
        {
            if node.is(Role::Member) {
                pending.extend(node.children());
            } else if node.is_call() {
                is_called = true;
                starts_with_new = node.is(Role::New);
                pending.extend(callee_parts(node));
            } else {
                segments.push(Segment { node, is_called });
                is_called = false;
            }
        }

        let mut path = String::from(if starts_with_new { "new " } else { "" });
        for (position, segment) in segments.iter().rev().enumerate() {
            if is_expression(segment.node) {
                path.push('?');
            } else if position == 0 {
                self.push_resolved(segment.node, &mut path);
            } else {
                path.push_str(segment.node.text());
            }
            path.push_str(if segment.is_called { "()." } else { "." });
        }
        path.pop();
        path
    }

    /// Appends what the first name of a path stands for.
    fn push_resolved(&self, first: Node<'a>, path: &mut String) {
        let name = first.text();
        let binding = self.binding(first);
        if let Some(imported) = self.imports.path_of(name)
            && !binding.is_some_and(hides_import)
        {
            path.push_str(imported);
        } else if binding.is_some() {
            if self.known.shadowable.contains(&name) {
                path.push_str("local:");
            }
            path.push_str(name);
        } else {
            let from_wildcard = self.imports.wildcard_paths(name).find(|candidate| self.known.spells_out(candidate));
            path.push_str(from_wildcard.as_deref().unwrap_or(name));
        }
    }
}

/// The children of a call that say what is called: those before its arguments and its trailing block.
pub(super) fn callee_parts(call: Node) -> impl Iterator<Item = Node> {
    let first = call.first_child();
    call.children()
        .take_while(move |child| Some(*child) == first || !matches!(child.role(), Role::Arguments | Role::Function))
}

/// The `PORT` in `self.PORT` or `self::PORT`.
fn own_constant(expression: Node) -> Option<Node> {
    let owner = expression.first_child()?;
    let name = owner.next_sibling()?;
    let is_constant = name.is(Role::Name) && !name.text().contains(char::is_lowercase);
    (matches!(owner.text(), "self" | "cls" | "static") && is_constant).then_some(name)
}

/// Whether a link of a chain is more than a word, as `[1, 2]` is in `[1, 2].sample`.
fn is_expression(node: Node) -> bool {
    !node.is(Role::Name) && (node.first_child().is_some() || node.is(Role::String))
}

/// A local binding hides an import of the same name, unless it is that import, as in `const x = require(…)`.
fn hides_import(binding: Binding) -> bool {
    binding.function.is_some() && !binding.value.is_some_and(|value| value.text().starts_with("require("))
}
