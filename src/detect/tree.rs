//! A syntax tree flattened in document order, with each node given a role that is the same in every
//! language. A subtree is a slice, so nothing here recurses, and a node knows its parent.

use super::lang::Grammar;
use std::ops::Range;

/// Deeper nodes are left out, which bounds every walk towards the root.
const DEEPEST: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Other,
    /// Left out of the tree, with all that it holds.
    Noise,
    Comment,
    Name,
    /// `a.b`, `a::b`, `a->b`.
    Member,
    /// Brackets, `await`, `?` and type arguments: stands for its first child.
    Wrapper,
    Call,
    New,
    Arguments,
    Function,
    Parameters,
    Block,
    /// Its first child is the target and its last the value.
    Assign,
    /// A loop that goes through a list or a count.
    For,
    /// A loop that runs while something holds, or for ever.
    While,
    /// `break` and `return`.
    Exit,
    If,
    Binary,
    Unary,
    Assert,
    /// A decorator, annotation or attribute.
    Annotation,
    Text,
    Number,
    Error,
}

struct Slot {
    kind: u16,
    field: u16,
    role: Role,
    broken: bool,
    parent: u32,
    /// One past its last descendant.
    after: u32,
    bytes: Range<u32>,
    line: u32,
}

pub struct Tree<'a> {
    pub text: &'a str,
    grammar: &'static Grammar,
    slots: Vec<Slot>,
    pub comments: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    pub index: u32,
}

impl<'a> Tree<'a> {
    pub fn new(text: &'a str, grammar: &'static Grammar, parsed: &tree_sitter::Tree) -> Self {
        let mut tree = Self { text, grammar, slots: Vec::with_capacity(text.len() / 8), comments: Vec::new() };
        let any_error = parsed.root_node().has_error();
        let mut cursor = parsed.walk();
        let mut open: Vec<u32> = Vec::new();
        loop {
            let node = cursor.node();
            let kind = node.kind_id();
            let role = grammar.role(kind);
            if role == Role::Comment {
                tree.comments.push(node.byte_range());
            } else if open.is_empty() || (role != Role::Noise && open.len() < DEEPEST) {
                let index = tree.slots.len() as u32;
                tree.slots.push(Slot {
                    kind,
                    field: cursor.field_id().map_or(0, Into::into),
                    role,
                    broken: any_error && node.has_error(),
                    parent: open.last().copied().unwrap_or(0),
                    after: index + 1,
                    bytes: node.start_byte() as u32..node.end_byte() as u32,
                    line: node.start_position().row as u32 + 1,
                });
                if cursor.goto_first_child() {
                    open.push(index);
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some(done) = open.pop() else { return tree };
                tree.slots[done as usize].after = tree.slots.len() as u32;
                cursor.goto_parent();
            }
        }
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'a> Node<'a> {
    fn slot(self) -> &'a Slot {
        &self.tree.slots[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn kind(self) -> &'static str {
        self.tree.grammar.kind(self.slot().kind)
    }

    pub fn role(self) -> Role {
        self.slot().role
    }

    pub fn is(self, role: Role) -> bool {
        self.role() == role
    }

    /// Whether it holds a syntax error.
    pub fn is_broken(self) -> bool {
        self.slot().broken
    }

    pub fn bytes(self) -> Range<usize> {
        self.slot().bytes.start as usize..self.slot().bytes.end as usize
    }

    pub fn text(self) -> &'a str {
        self.tree.text.get(self.bytes()).unwrap_or_default()
    }

    pub fn line(self) -> u32 {
        self.slot().line
    }

    pub fn last_line(self) -> u32 {
        self.line() + self.text().trim_end().matches('\n').count() as u32
    }

    pub fn parent(self) -> Option<Self> {
        (self.index > 0).then(|| self.at(self.slot().parent))
    }

    /// Innermost first, without itself.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// In document order, itself first.
    pub fn subtree(self) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.slot().after).map(move |index| self.at(index))
    }

    pub fn contains(self, other: Self) -> bool {
        (self.index..self.slot().after).contains(&other.index)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let inside = move |index: u32| (index < self.slot().after).then(|| self.at(index));
        std::iter::successors(inside(self.index + 1), move |child| inside(child.slot().after))
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    /// The sibling before it.
    pub fn previous(self) -> Option<Self> {
        let before = self.at(self.index.checked_sub(1)?);
        [before].into_iter().chain(before.ancestors()).find(|node| node.parent() == self.parent() && node.index > 0)
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.children().find(|child| self.tree.grammar.field(child.slot().field) == name)
    }

    pub fn field_text(self, name: &str) -> &'a str {
        self.field(name).map_or("", Self::text)
    }

    pub fn child(self, role: Role) -> Option<Self> {
        self.children().find(|child| child.is(role))
    }

    /// The innermost function around it.
    pub fn function(self) -> Option<Self> {
        self.ancestors().find(|node| node.is(Role::Function))
    }

    /// A call's arguments.
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        self.child(Role::Arguments).into_iter().flat_map(Self::children).map(Self::unwrapped)
    }

    pub fn unwrapped(self) -> Self {
        std::iter::successors(Some(self), |node| node.first().filter(|_| node.is(Role::Wrapper))).last().unwrap_or(self)
    }

    /// The call of which it is an argument or the trailing block.
    pub fn passed_to(self) -> Option<Self> {
        let mut around = self.ancestors().skip_while(|node| node.is(Role::Wrapper));
        let parent = around.next()?;
        let call = if parent.is(Role::Arguments) {
            around.next()?
        } else {
            Some(parent).filter(|_| self.is(Role::Function))?
        };
        matches!(call.role(), Role::Call | Role::New).then_some(call)
    }

    /// The source between it and `later`, which for operands is their operator.
    pub fn gap_to(self, later: Self) -> &'a str {
        self.tree.text.get(self.bytes().end..later.bytes().start).unwrap_or_default().trim()
    }

    /// A string literal without its prefix and quotes.
    pub fn unquoted(self) -> &'a str {
        self.text().trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '@').trim_matches(['"', '\'', '`'])
    }
}
