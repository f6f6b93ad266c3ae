//! The tests of a file, with the groups and the hooks around them.

use crate::detect::syntax::{Node, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Test,
    /// A class, a module or a `describe` block.
    Group,
    /// A hook that runs before the tests of its group.
    Setup,
    /// A hook that runs after the tests of its group.
    Teardown,
    /// A benchmark, which is never part of a test run.
    Benchmark,
}

/// A stretch of code that the test runner knows about.
pub struct Scope<'a> {
    pub kind: ScopeKind,
    pub node: Node<'a>,
    /// The scope's part of a test ID.
    pub name: String,
    /// Where the source names the scope.
    pub name_node: Node<'a>,
}

impl<'a> Scope<'a> {
    /// The scope of a class or a function, which is named by its `name` field.
    pub fn of_definition(kind: ScopeKind, node: Node<'a>) -> Option<Self> {
        let name_node = node.field("name")?;
        Some(Self { kind, node, name: name_node.text().to_owned(), name_node })
    }

    fn is_test_function(&self) -> bool {
        self.kind == ScopeKind::Test && self.name_node.is(Role::Name) && !self.node.is(Role::Call)
    }
}

pub struct Scopes<'a> {
    /// The scopes, in document order.
    scopes: Vec<Scope<'a>>,
    /// What stands between the names in a test's ID.
    name_separator: &'static str,
}

impl<'a> Scopes<'a> {
    pub fn new(mut scopes: Vec<Scope<'a>>, name_separator: &'static str) -> Self {
        scopes.sort_by_key(|scope| scope.node.index());
        Self { scopes, name_separator }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Scope<'a>> {
        self.scopes.iter()
    }

    pub fn tests(&self) -> impl Iterator<Item = &Scope<'a>> {
        self.iter().filter(|scope| scope.kind == ScopeKind::Test)
    }

    /// The scope that this node is, if it is one.
    pub fn at(&self, node: Node<'a>) -> Option<&Scope<'a>> {
        let position = self.scopes.binary_search_by_key(&node.index(), |scope| scope.node.index()).ok()?;
        Some(&self.scopes[position])
    }

    /// The scopes that hold a node, innermost first. A scope holds its own node.
    pub fn around(&self, node: Node<'a>) -> impl Iterator<Item = &Scope<'a>> {
        node.self_and_ancestors().filter_map(|ancestor| self.at(ancestor))
    }

    pub fn innermost(&self, node: Node<'a>) -> Option<&Scope<'a>> {
        self.around(node).next()
    }

    /// The test to which a node belongs. A node in a hook belongs to none, even if the hook is inside a test.
    pub fn test_of(&self, node: Node<'a>) -> Option<&Scope<'a>> {
        self.innermost(node).filter(|scope| scope.kind == ScopeKind::Test)
    }

    /// A test's name within its file, which is the part of its ID after the path.
    pub fn full_name(&self, test: &Scope<'a>) -> String {
        let mut names = Vec::new();
        for scope in self.around(test.node) {
            if matches!(scope.kind, ScopeKind::Test | ScopeKind::Group) && !scope.name.is_empty() {
                names.push(scope.name.as_str());
            }
        }
        names.reverse();
        names.join(self.name_separator)
    }

    /// The name of the test function that a test is or is in, or else the test's own title.
    pub fn short_name(&self, test: &Scope<'a>) -> String {
        match self.around(test.node).find(|scope| scope.is_test_function()) {
            Some(function) => function.name_node.text().trim_matches('`').to_owned(),
            None => test.name.clone(),
        }
    }
}
