//! A syntax tree, flattened into one list in document order.
//!
//! A subtree is a stretch of that list and each node knows its parent, so no walk over the tree needs recursion.

use super::grammar::Grammar;
use super::role::Role;
use std::ops::Range;

/// Deeper nodes are left out, which bounds every walk towards the root.
const MAX_DEPTH: usize = 400;

/// About how much source there is for each node, to size the list in advance.
const BYTES_PER_NODE: usize = 8;

pub struct Tree<'a> {
    pub(super) text: &'a str,
    pub(super) grammar: &'static Grammar,
    pub(super) nodes: Vec<NodeData>,
    /// Where the comments are in the text. They are not among the nodes.
    pub comments: Vec<Range<usize>>,
}

pub(super) struct NodeData {
    pub kind_id: u16,
    /// The field of its parent that the node fills, or 0.
    pub field_id: u16,
    pub role: Role,
    pub has_syntax_error: bool,
    pub parent: u32,
    /// The index after that of the node's last descendant.
    pub subtree_end: u32,
    pub bytes: Range<u32>,
    pub line: u32,
}

impl<'a> Tree<'a> {
    pub fn flatten(text: &'a str, grammar: &'static Grammar, parsed: &tree_sitter::Tree) -> Self {
        let mut nodes = Vec::with_capacity(text.len() / BYTES_PER_NODE);
        let mut comments = Vec::new();
        let has_any_error = parsed.root_node().has_error();
        let mut cursor = parsed.walk();
        // The indexes of the nodes above the cursor, from the root down.
        let mut ancestors: Vec<u32> = Vec::new();
        loop {
            let node = cursor.node();
            let kind_id = node.kind_id();
            let role = grammar.role(kind_id);
            if role == Role::Comment {
                comments.push(node.byte_range());
            } else if ancestors.is_empty() || (role != Role::Ignored && ancestors.len() < MAX_DEPTH) {
                let index = nodes.len() as u32;
                nodes.push(NodeData {
                    kind_id,
                    field_id: cursor.field_id().map_or(0, Into::into),
                    role,
                    has_syntax_error: has_any_error && node.has_error(),
                    parent: ancestors.last().copied().unwrap_or(0),
                    subtree_end: index + 1,
                    bytes: node.start_byte() as u32..node.end_byte() as u32,
                    line: node.start_position().row as u32 + 1,
                });
                if cursor.goto_first_child() {
                    ancestors.push(index);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = ancestors.pop() else { return Self { text, grammar, nodes, comments } };
                nodes[finished as usize].subtree_end = nodes.len() as u32;
                cursor.goto_parent();
            }
        }
    }
}
