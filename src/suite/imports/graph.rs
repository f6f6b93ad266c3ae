//! The graph of what uses what, and the search from a changed file to all that depends on it.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

/// A file, or a group of files that is built or imported as one. A group is known by its folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    File(String),
    GoPackage(String),
    /// The test files of a Go package, which are one program.
    GoTests(String),
    Crate(String),
    /// The modules under a crate's `tests/` that its integration tests share.
    CrateTestHelpers(String),
    NpmPackage(String),
    /// What a Python file uses if it has an import that cannot be followed.
    AnyPython,
    /// What a JavaScript or TypeScript file uses if it has an import that cannot be followed.
    AnyScript,
}

impl Node {
    pub fn file(path: &str) -> Self {
        Self::File(path.into())
    }

    pub(super) fn uses(&self, used: Self) -> Edge {
        Edge { user: self.clone(), used }
    }

    fn as_file(&self) -> Option<&str> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

pub struct Edge {
    user: Node,
    used: Node,
}

pub struct Graph {
    users: HashMap<Node, Vec<Node>>,
}

/// How a file depends on the start of a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use<'a> {
    /// It is the start.
    Itself,
    /// No other file lies between them.
    Direct,
    /// It uses this file, which depends on the start.
    Through(&'a str),
}

impl Graph {
    pub(super) fn new(edges: Vec<Edge>) -> Self {
        let mut users: HashMap<Node, Vec<Node>> = HashMap::new();
        for edge in edges {
            users.entry(edge.used).or_default().push(edge.user);
        }
        Self { users }
    }

    /// Every file that depends on `start`, each with the shortest way in which it does.
    pub fn dependents<'a>(&'a self, start: &'a Node) -> BTreeMap<&'a str, Use<'a>> {
        let mut dependents = BTreeMap::from_iter(start.as_file().map(|file| (file, Use::Itself)));
        let mut seen = HashSet::from([start]);
        // Each node waits with the way in which its users depend on the start.
        let mut waiting = VecDeque::from([(start, Use::Direct)]);
        while let Some((node, way)) = waiting.pop_front() {
            for user in self.users.get(node).into_iter().flatten().filter(|user| seen.insert(user)) {
                match user.as_file() {
                    Some(file) => {
                        dependents.insert(file, way);
                        waiting.push_back((user, Use::Through(file)));
                    }
                    None => waiting.push_back((user, way)),
                }
            }
        }
        dependents
    }
}
