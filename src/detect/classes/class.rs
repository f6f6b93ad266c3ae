//! A class in a test file, as that file alone shows it.

use crate::model::TestId;

#[derive(Clone, Debug)]
pub struct Class {
    /// Its file, the classes around it, and its own name.
    pub id: TestId,
    /// Its package, namespace or module, with dots between the parts.
    pub package: String,
    pub line: u32,
    /// Its JUnit display name.
    pub(super) title: Option<String>,
    /// Whether its tests run only in other classes: it is abstract, an interface, a trait or a mixin.
    pub is_abstract: bool,
    /// What it extends, implements or uses, with as much of each one's package as the file tells.
    pub(super) bases: Vec<String>,
    /// The tests that it defines itself.
    pub(super) methods: Vec<Method>,
}

#[derive(Clone, Debug)]
pub(super) struct Method {
    pub name: String,
    /// Its JUnit display name.
    pub title: Option<String>,
    /// The types of its parameters as JUnit lists them, such as `int, String`.
    pub types: String,
    /// Whether another test of its class has the same name.
    pub is_overloaded: bool,
    /// The offset in its file at which its definition starts.
    pub start: usize,
}

impl Class {
    /// Its package and its names, all joined with dots.
    pub fn dotted_name(&self) -> String {
        self.qualified(".")
    }

    /// Its name on the JVM, such as `shop.CartTest$Empty`.
    pub fn binary_name(&self) -> String {
        self.qualified("$")
    }

    fn qualified(&self, nesting_mark: &str) -> String {
        let names = self.id.name().replace("::", nesting_mark);
        if self.package.is_empty() { names } else { format!("{}.{names}", self.package) }
    }

    pub fn has_bases(&self) -> bool {
        !self.bases.is_empty()
    }

    pub fn is_nested(&self) -> bool {
        self.id.name().contains("::")
    }

    /// The ID of one of its tests. `name` may end in parameters.
    pub fn test(&self, name: &str) -> TestId {
        TestId::parse(&format!("{}::{name}", self.id))
    }

    /// The ID of each test that it defines itself, after the offset at which its definition starts.
    pub(in crate::detect) fn own_tests(&self) -> impl Iterator<Item = (usize, TestId)> {
        self.methods.iter().map(|method| (method.start, self.test(&method.name_in_id())))
    }
}

impl Method {
    /// Only the types tell overloads apart, so only an overload keeps them.
    pub fn name_in_id(&self) -> String {
        if self.is_overloaded && !self.types.is_empty() {
            format!("{}({})", self.name, self.types)
        } else {
            self.name.clone()
        }
    }
}
