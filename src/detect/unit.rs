//! One parsed file, and what its names, calls and scopes mean.

use super::lang::{Language, Scope, ScopeKind};
use super::tree::{Node, Role};
use std::collections::HashMap;

/// Longer chains keep their end.
const LONGEST_PATH: usize = 24;

/// A call, with what is called spelled the same way in every language: `time.sleep`, `page.locator().nth`,
/// `new Random`. Imports are resolved, and a name that a local binding shadows starts with `local:`.
pub struct Call<'a> {
    pub node: Node<'a>,
    pub path: String,
}

impl<'a> Call<'a> {
    /// The last name in its path.
    pub fn name(&self) -> &str {
        self.path.rsplit(['.', ' ', ':']).next().unwrap_or_default()
    }

    pub fn is(&self, patterns: &[&str]) -> bool {
        matches(patterns, &self.path)
    }

    /// Where that last name stands, which in a chain may be lines below the start.
    pub fn name_node(&self) -> Node<'a> {
        let callee = pieces(self.node).last().unwrap_or(self.node).unwrapped();
        if callee.is(Role::Member) { callee.children().last().unwrap_or(callee) } else { callee }
    }
}

/// A pattern is a whole path, in which one `*` may stand for anything, or a `*word*`.
pub fn matches(patterns: &[&str], path: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.as_bytes().iter().position(|&byte| byte == b'*') {
        None => *pattern == path,
        Some(0) if pattern.len() > 1 && pattern.ends_with('*') => path.contains(&pattern[1..pattern.len() - 1]),
        Some(at) => {
            path.len() >= pattern.len() - 1 && path.starts_with(&pattern[..at]) && path.ends_with(&pattern[at + 1..])
        }
    })
}

/// A name bound by an assignment, a parameter or a definition.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub name: Node<'a>,
    pub value: Option<Node<'a>>,
    pub function: Option<Node<'a>>,
    pub is_parameter: bool,
}

#[derive(Default)]
pub struct Imports {
    names: HashMap<String, String>,
    /// Modules whose every name was imported.
    pub wildcards: Vec<String>,
}

impl Imports {
    pub fn add(&mut self, local: &str, full: impl Into<String>) {
        self.names.insert(local.into(), full.into());
    }
}

pub struct Unit<'a> {
    pub language: &'static Language,
    pub root: Node<'a>,
    /// In document order, as are the scopes.
    pub calls: Vec<Call<'a>>,
    pub scopes: Vec<Scope<'a>>,
    imports: Imports,
    bindings: HashMap<&'a str, Vec<Binding<'a>>>,
}

/// The parts of a call that say what is called.
fn pieces(call: Node) -> impl Iterator<Item = Node> {
    call.children()
        .enumerate()
        .take_while(|(at, it)| *at == 0 || !matches!(it.role(), Role::Arguments | Role::Function))
        .map(|(_, it)| it)
}

impl<'a> Unit<'a> {
    /// Enough to list the tests. `with_calls` adds what the rules need.
    pub fn new(language: &'static Language, root: Node<'a>) -> Self {
        let (calls, scopes, imports, bindings) = Default::default();
        let mut unit = Self { language, root, calls, scopes, imports, bindings };
        for node in root.subtree() {
            (language.import)(node, &mut unit.imports);
        }
        unit.scopes = root.subtree().filter_map(|node| (language.scope)(&unit, node)).collect();
        unit.scopes.sort_by_key(|scope| scope.node.index);
        unit
    }

    pub fn with_calls(mut self) -> Self {
        self.root.subtree().for_each(|node| self.bind(node));
        let properties = self.language.words.properties;
        let is_property = |node: &Node| {
            node.is(Role::Member)
                && properties.iter().any(|name| node.text().strip_suffix(name).is_some_and(|it| it.ends_with('.')))
        };
        let calls =
            self.root.subtree().filter(|node| matches!(node.role(), Role::Call | Role::New) || is_property(node));
        self.calls = calls.map(|node| Call { node, path: self.callee(node) }).collect();
        self
    }

    fn bind(&mut self, node: Node<'a>) {
        let (names, value, function): (Vec<Node>, _, _) = match node.role() {
            Role::Assign => {
                let Some(target) = node.first().map(Node::unwrapped).filter(|it| !it.is(Role::Member)) else { return };
                let names = if target.is(Role::Name) {
                    vec![target]
                } else {
                    target.children().filter(|it| it.is(Role::Name)).collect()
                };
                let value = node.children().skip(1).last().map(Node::unwrapped);
                (
                    if target.kind().contains("subscript") || target.kind().contains("index") {
                        Vec::new()
                    } else {
                        names
                    },
                    value,
                    node.function(),
                )
            }
            Role::Parameters => {
                let name = |it: Node<'a>| {
                    it.field("name").or(it.field("pattern")).unwrap_or(it).subtree().find(|it| it.is(Role::Name))
                };
                (node.children().filter_map(name).collect(), None, node.function())
            }
            Role::Function
                if !node.kind().contains("method")
                    && node.ancestors().take(3).all(|it| !it.kind().contains("class")) =>
            {
                (Vec::from_iter(node.field("name")), None, node.function())
            }
            _ => return,
        };
        for name in names {
            let binding = Binding { name, value, function, is_parameter: node.is(Role::Parameters) };
            self.bindings.entry(name.text()).or_default().push(binding);
        }
    }

    /// The binding that a use of a name refers to.
    pub fn binding(&self, name: Node<'a>) -> Option<Binding<'a>> {
        let visible = self.bindings.get(name.text())?.iter().filter(|binding| {
            let in_force = binding.name.index < name.index && !binding.value.is_some_and(|value| value.contains(name));
            binding.function.is_none_or(|function| function.contains(name))
                && (in_force || binding.function != name.function())
        });
        visible.max_by_key(|binding| (binding.function.map(|function| function.index), binding.name.index)).copied()
    }

    /// What an expression stands for, through a few names.
    pub fn value(&self, node: Node<'a>) -> Node<'a> {
        let next =
            |node: &Node<'a>| Some(*node).filter(|node| node.is(Role::Name)).and_then(|name| self.binding(name)?.value);
        std::iter::successors(Some(node.unwrapped()), next).take(4).last().unwrap_or(node)
    }

    pub fn call(&self, node: Node) -> Option<&Call<'a>> {
        self.calls.binary_search_by_key(&node.index, |call| call.node.index).ok().map(|at| &self.calls[at])
    }

    pub fn calls_in(&self, node: Node<'a>) -> impl Iterator<Item = &Call<'a>> {
        let start = self.calls.partition_point(|call| call.node.index < node.index);
        self.calls[start..].iter().take_while(move |call| node.contains(call.node))
    }

    /// The path of what a call calls.
    pub fn callee(&self, call: Node<'a>) -> String {
        let path = self.join(pieces(call).collect());
        match path.strip_suffix("()") {
            _ if call.is(Role::New) => format!("new {path}"),
            // Kotlin may parse `repeat(3) { … }` as a call of a call.
            Some(inner) if call.child(Role::Arguments).is_none() && call.child(Role::Function).is_some() => {
                inner.into()
            }
            _ => path,
        }
    }

    fn join(&self, mut pending: Vec<Node<'a>>) -> String {
        // Gathered from the right: each name, and whether it was called.
        let mut names: Vec<(Node, bool)> = Vec::new();
        let (mut called, mut constructed) = (false, false);
        while let Some(node) = pending.pop().map(Node::unwrapped).filter(|_| names.len() < LONGEST_PATH) {
            match node.role() {
                Role::Member => pending.extend(node.children()),
                Role::Call | Role::New => {
                    (called, constructed) = (true, node.is(Role::New));
                    pending.extend(pieces(node));
                }
                _ => names.push((node, std::mem::take(&mut called))),
            }
        }
        let mut path = String::from(if constructed { "new " } else { "" });
        for (position, &(node, called)) in names.iter().rev().enumerate() {
            match () {
                _ if !node.is(Role::Name) && (node.first().is_some() || node.is(Role::Text)) => path.push('?'),
                _ if position == 0 => self.resolve(node, &mut path),
                _ => path.push_str(node.text()),
            }
            path.push_str(if called { "()." } else { "." });
        }
        path.pop();
        path
    }

    fn resolve(&self, head: Node<'a>, path: &mut String) {
        let name = head.text();
        let binding = self.binding(head);
        match self.imports.names.get(name) {
            // `const x = require(…)` is a binding and an import.
            Some(full)
                if binding.is_none_or(|it| {
                    it.function.is_none() || it.value.is_some_and(|it| it.text().starts_with("require("))
                }) =>
            {
                path.push_str(full)
            }
            _ if binding.is_some() && self.language.shadowable.contains(&name) => path.extend(["local:", name]),
            _ => {
                let mut candidates = self.imports.wildcards.iter().map(|module| format!("{module}.{name}"));
                let known = candidates.find(|full| binding.is_none() && self.language.words.knows(full));
                path.push_str(known.as_deref().unwrap_or(name));
            }
        }
    }

    /// The scopes around a node, innermost first.
    pub fn scopes_around(&self, node: Node<'a>) -> impl Iterator<Item = &Scope<'a>> {
        let around = [node].into_iter().chain(node.ancestors());
        around
            .filter_map(|it| self.scopes.binary_search_by_key(&it.index, |scope| scope.node.index).ok())
            .map(|at| &self.scopes[at])
    }

    pub fn test_around(&self, node: Node<'a>) -> Option<&Scope<'a>> {
        self.scopes_around(node).next().filter(|scope| scope.kind == ScopeKind::Test)
    }

    pub fn tests(&self) -> impl Iterator<Item = &Scope<'a>> {
        self.scopes.iter().filter(|scope| scope.kind == ScopeKind::Test)
    }

    /// A test's name within its file: the second part of its ID.
    pub fn full_name(&self, test: &Scope<'a>) -> String {
        let named =
            self.scopes_around(test.node).filter(|scope| matches!(scope.kind, ScopeKind::Test | ScopeKind::Group));
        let mut names: Vec<&str> = named.map(|scope| &*scope.name).filter(|name| !name.is_empty()).collect();
        names.reverse();
        names.join(self.language.separator)
    }

    /// The name of the function that a test is or is in, else its innermost title.
    pub fn short_name(&self, test: &Scope<'a>) -> String {
        let function = self.scopes_around(test.node).find(|scope| {
            scope.kind == ScopeKind::Test && scope.name_node.is(Role::Name) && !scope.node.is(Role::Call)
        });
        function.map_or_else(|| test.name.clone(), |function| function.name_node.text().trim_matches('`').into())
    }
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn patterns_are_anchored_at_both_ends() {
        assert!(matches(&["time.sleep"], "time.sleep") && !matches(&["time.sleep"], "mytime.sleep"));
        assert!(matches(&["*.wait"], "a().wait") && !matches(&["*.wait"], "a.waiter"));
        assert!(matches(&["a.*.b"], "a.x.b") && !matches(&["a.*.b"], "a.b"));
        assert!(matches(&["*.to.*"], "expect().to.eq"));
    }
}
