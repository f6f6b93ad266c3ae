//! The variables, parameters and functions that a file defines, and which of them a use of a name refers to.

use crate::detect::syntax::{Node, Role};
use std::collections::HashMap;

/// How many nodes above a method its class can be, with the class's body and any decorators in between.
const METHOD_DEPTH: usize = 3;

/// A name that is bound by an assignment, a parameter or the definition of a function.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: Node<'a>,
    /// What is assigned to the name.
    pub value: Option<Node<'a>>,
    /// The function to which the name is local. A name at the top of the file has none.
    pub function: Option<Node<'a>>,
    pub is_parameter: bool,
}

impl<'a> Binding<'a> {
    fn is_visible_at(&self, usage: Node<'a>) -> bool {
        if self.function.is_some_and(|function| !function.contains(usage)) {
            return false;
        }
        let is_bound_by_then = self.name.precedes(usage) && !self.value.is_some_and(|value| value.contains(usage));
        // An inner function runs later, so it also sees the names that are bound below it.
        is_bound_by_then || self.function != usage.enclosing_function()
    }
}

#[derive(Default)]
pub struct Bindings<'a> {
    by_name: HashMap<&'a str, Vec<Binding<'a>>>,
    /// The values of Kotlin's properties that have modifiers, such as `const`. Only [`Self::settled_value`] sees them.
    properties: HashMap<&'a str, Node<'a>>,
}

impl<'a> Bindings<'a> {
    pub fn read(root: Node<'a>) -> Self {
        let mut bindings = Self::default();
        for node in root.subtree() {
            match node.role() {
                Role::Assignment => bindings.add_assignment(node),
                Role::Parameters => bindings.add_parameters(node),
                Role::Function => bindings.add_function(node),
                _ => {}
            }
        }
        bindings
    }

    /// The binding that a use of a name refers to: the latest one in the innermost function.
    pub fn of(&self, usage: Node<'a>) -> Option<Binding<'a>> {
        let visible = self.by_name.get(usage.text())?.iter().filter(|binding| binding.is_visible_at(usage));
        visible.max_by_key(|binding| (binding.function.map(Node::index), binding.name.index())).copied()
    }

    /// The value of a name, unless code that runs at another time, such as a hook, may have given it another.
    pub fn settled_value(&self, usage: Node<'a>) -> Option<Node<'a>> {
        let Some(binding) = self.of(usage) else { return self.properties.get(usage.text()).copied() };
        if binding.function == usage.enclosing_function() {
            return binding.value;
        }
        let mut others = self.by_name.get(usage.text())?.iter().filter(|other| other.name != binding.name);
        let may_change = others.any(|other| binding.function.is_none_or(|function| function.contains(other.name)));
        binding.value.filter(|_| !may_change)
    }

    fn add(&mut self, binding: Binding<'a>) {
        self.by_name.entry(binding.name.text()).or_default().push(binding);
    }

    fn add_assignment(&mut self, assignment: Node<'a>) {
        let Some(target) = assignment.first_child().map(Node::unwrapped) else { return };
        let is_element = target.kind().contains("subscript") || target.kind().contains("index");
        if is_element || target.is(Role::Member) {
            return;
        }
        let value = assignment.children().skip(1).last().map(Node::unwrapped);
        if target.kind() == "modifiers" {
            let name = target.next_sibling().map(|name| name.unwrapped().text());
            self.properties.extend(name.zip(value));
            return;
        }
        let function = assignment.enclosing_function();
        if target.is(Role::Name) {
            self.add(Binding { name: target, value, function, is_parameter: false });
            return;
        }
        // The target is a pattern, such as `a, b` or `{ a, b }`.
        for name in target.children().filter(|child| child.is(Role::Name)) {
            self.add(Binding { name, value, function, is_parameter: false });
        }
    }

    fn add_parameters(&mut self, parameters: Node<'a>) {
        let function = parameters.enclosing_function();
        for parameter in parameters.children() {
            let declared = parameter.field("name").or_else(|| parameter.field("pattern")).unwrap_or(parameter);
            if let Some(name) = declared.find_all(Role::Name).next() {
                self.add(Binding { name, value: None, function, is_parameter: true });
            }
        }
    }

    fn add_function(&mut self, definition: Node<'a>) {
        // A method is reached through its object, so its name shadows nothing.
        let is_method = definition.kind().contains("method")
            || definition.ancestors().take(METHOD_DEPTH).any(|ancestor| ancestor.kind().contains("class"));
        if !is_method && let Some(name) = definition.field("name") {
            self.add(Binding { name, value: None, function: definition.enclosing_function(), is_parameter: false });
        }
    }
}
