//! The calls in a file, each with the path of what it calls.

use super::arguments::Argument;
use super::names::{Names, callee_parts};
use super::pattern::matches_any;
use crate::detect::syntax::{Node, Role};

pub struct Call<'a> {
    pub node: Node<'a>,
    /// What is called, spelled the same way in every language: `time.sleep`, `page.locator().nth`, `new Random`.
    ///
    /// Imports are resolved. A known name that a local binding shadows starts with `local:`, and an expression that
    /// is no name is `?`.
    pub path: String,
}

impl<'a> Call<'a> {
    pub fn matches(&self, patterns: &[&str]) -> bool {
        matches_any(patterns, &self.path)
    }

    /// The last name in the path.
    pub fn name(&self) -> &str {
        let separator = self.path.bytes().rposition(|byte| matches!(byte, b'.' | b' ' | b':'));
        &self.path[separator.map_or(0, |position| position + 1)..]
    }

    /// The node of the last name in the path. In a chain of calls, it may be lines below the start.
    pub fn name_node(&self) -> Node<'a> {
        let callee = callee_parts(self.node).last().unwrap_or(self.node).unwrapped();
        if callee.is(Role::Member) { callee.last_child().unwrap_or(callee) } else { callee }
    }

    /// What stands before the last name: an object, a class or a module.
    pub fn receiver(&self) -> Option<Node<'a>> {
        let mut parts = callee_parts(self.node);
        let first = parts.next().filter(|_| !self.node.is(Role::New))?.unwrapped();
        if parts.next().is_some() {
            return Some(first);
        }
        let owner = first.first_child().filter(|owner| first.is(Role::Member) && owner.next_sibling().is_some())?;
        Some(owner.unwrapped())
    }

    pub fn arguments(&self) -> impl Iterator<Item = Argument<'a>> + use<'a> {
        Argument::of_call(self.node)
    }
}

/// All the calls of a file, in document order.
pub struct Calls<'a>(Vec<Call<'a>>);

impl<'a> Calls<'a> {
    /// Reading a member that is named in `properties` counts as a call too.
    pub fn read(root: Node<'a>, names: &Names<'a>, properties: &[&str]) -> Self {
        let nodes = root.subtree().filter(|node| node.is_call() || reads_property(*node, properties));
        Self(nodes.map(|node| Call { node, path: names.callee(node) }).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Call<'a>> {
        self.0.iter()
    }

    /// The call that this node is, if it is one.
    pub fn at(&self, node: Node) -> Option<&Call<'a>> {
        let position = self.0.binary_search_by_key(&node.index(), |call| call.node.index()).ok()?;
        Some(&self.0[position])
    }

    /// The calls in a node's subtree. If the node is a call itself, that comes first.
    pub fn within(&self, node: Node<'a>) -> impl Iterator<Item = &Call<'a>> {
        let start = self.0.partition_point(|call| call.node.precedes(node));
        self.0[start..].iter().take_while(move |call| node.contains(call.node))
    }

    /// The call of which this node is an argument or the trailing block.
    pub fn receiving(&self, node: Node<'a>) -> Option<&Call<'a>> {
        self.at(node.passed_to()?)
    }
}

fn reads_property(node: Node, properties: &[&str]) -> bool {
    let is_read = |property: &&str| node.text().strip_suffix(property).is_some_and(|owner| owner.ends_with('.'));
    node.is(Role::Member) && properties.iter().any(is_read)
}
