//! A node of a [`Tree`], and the ways to get from it to others.

use super::role::Role;
use super::tree::{NodeData, Tree};
use std::iter;
use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

/// What a node is, and where it is in the source.
impl<'a> Node<'a> {
    pub fn root_of(tree: &'a Tree<'a>) -> Self {
        Self { tree, index: 0 }
    }

    fn data(self) -> &'a NodeData {
        &self.tree.nodes[self.index as usize]
    }

    /// The node's place in document order, in which a parent comes before its children.
    pub fn index(self) -> u32 {
        self.index
    }

    pub fn precedes(self, other: Self) -> bool {
        self.index < other.index
    }

    /// Whether `other` is this node or one of its descendants.
    pub fn contains(self, other: Self) -> bool {
        (self.index..self.data().subtree_end).contains(&other.index)
    }

    /// The grammar's own name for this kind of node, such as `function_definition`.
    pub fn kind(self) -> &'static str {
        self.tree.grammar.kind_name(self.data().kind_id)
    }

    pub fn role(self) -> Role {
        self.data().role
    }

    pub fn is(self, role: Role) -> bool {
        self.role() == role
    }

    /// Whether it calls a function or a constructor.
    pub fn is_call(self) -> bool {
        matches!(self.role(), Role::Call | Role::New)
    }

    pub fn has_syntax_error(self) -> bool {
        self.data().has_syntax_error
    }

    pub fn bytes(self) -> Range<usize> {
        let bytes = &self.data().bytes;
        bytes.start as usize..bytes.end as usize
    }

    /// The line on which the node starts, counted from 1.
    pub fn line(self) -> u32 {
        self.data().line
    }

    pub fn last_line(self) -> u32 {
        self.line() + self.text().trim_end().matches('\n').count() as u32
    }

    pub fn text(self) -> &'a str {
        self.tree.text.get(self.bytes()).unwrap_or_default()
    }

    /// The text of a string literal, without its prefix and its quotes.
    pub fn unquoted(self) -> &'a str {
        let is_prefix = |character: char| character.is_ascii_alphabetic() || character == '@';
        self.text().trim_start_matches(is_prefix).trim_matches(['"', '\'', '`'])
    }

    /// Whether the node's text holds any of these lower-case words, in any letter case.
    pub fn mentions_any(self, words: &[&str]) -> bool {
        let text = self.text().to_lowercase();
        words.iter().any(|word| text.contains(word))
    }

    /// The source between this node and a later one. Between two operands, that is their operator.
    pub fn text_up_to(self, later: Self) -> &'a str {
        self.tree.text.get(self.bytes().end..later.bytes().start).unwrap_or_default().trim()
    }
}

/// The ways up and sideways.
impl Node<'_> {
    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.data().parent))
    }

    pub fn has_parent_of_kind(self, kind: &str) -> bool {
        self.parent().is_some_and(|parent| parent.kind() == kind)
    }

    /// The nodes around this one, innermost first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        iter::successors(self.parent(), |node| node.parent())
    }

    /// The nodes around this one, innermost first, up to `outer` and without it.
    pub fn ancestors_inside(self, outer: Self) -> impl Iterator<Item = Self> {
        self.ancestors().take_while(move |ancestor| *ancestor != outer)
    }

    pub fn self_and_ancestors(self) -> impl Iterator<Item = Self> {
        iter::successors(Some(self), |node| node.parent())
    }

    pub fn enclosing_function(self) -> Option<Self> {
        self.ancestors().find(|ancestor| ancestor.is(Role::Function))
    }

    pub fn previous_sibling(self) -> Option<Self> {
        let just_before = self.at(self.index.checked_sub(1)?);
        just_before.self_and_ancestors().find(|node| node.parent() == self.parent())
    }

    pub fn next_sibling(self) -> Option<Self> {
        let just_after = self.data().subtree_end;
        (just_after < self.parent()?.data().subtree_end).then(|| self.at(just_after))
    }

    /// The call of which this node is an argument or the trailing block.
    pub fn passed_to(self) -> Option<Self> {
        let mut around = self.ancestors().skip_while(|ancestor| ancestor.is(Role::Wrapper));
        let parent = around.next()?;
        let call = if parent.is(Role::Arguments) {
            around.next()?
        } else if self.is(Role::Function) {
            parent
        } else {
            return None;
        };
        call.is_call().then_some(call)
    }

    /// The target of the assignment that this node is directly in.
    pub fn assigned_to(self) -> Option<Self> {
        self.parent().filter(|parent| parent.is(Role::Assignment))?.first_child()
    }

    /// The name of a function: its own, or else that of the variable to which it is assigned.
    pub fn function_name(self) -> Option<Self> {
        self.field("name").or_else(|| self.assigned_to())
    }
}

/// The ways down.
impl<'a> Node<'a> {
    /// This node and all its descendants, in document order.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.data().subtree_end).map(move |index| self.at(index))
    }

    /// The nodes of the subtree that have this role, in document order.
    pub fn find_all(self, role: Role) -> impl Iterator<Item = Self> {
        self.subtree().filter(move |node| node.is(role))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let if_inside = move |index: u32| (index < self.data().subtree_end).then(|| self.at(index));
        iter::successors(if_inside(self.index + 1), move |child| if_inside(child.data().subtree_end))
    }

    pub fn first_child(self) -> Option<Self> {
        self.children().next()
    }

    pub fn last_child(self) -> Option<Self> {
        self.children().last()
    }

    /// The first child that has this role.
    pub fn child(self, role: Role) -> Option<Self> {
        self.children().find(|child| child.is(role))
    }

    pub fn annotations(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.is(Role::Annotation))
    }

    /// The child that fills one of the grammar's fields, such as `name` or `condition`.
    pub fn field(self, name: &str) -> Option<Self> {
        self.children().find(|child| self.tree.grammar.field_name(child.data().field_id) == name)
    }

    /// The text of a field, which is empty if the node has no such field.
    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    /// The arguments of a call, each unwrapped.
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.child(Role::Arguments).into_iter().flat_map(Self::children).map(Self::unwrapped)
    }

    pub fn first_argument(self) -> Option<Self> {
        self.arguments().next()
    }

    /// The node without the brackets, `await` and other wrappers around it.
    pub fn unwrapped(self) -> Self {
        let mut node = self;
        while node.is(Role::Wrapper)
            && let Some(inner) = node.first_child()
        {
            node = inner;
        }
        node
    }
}
