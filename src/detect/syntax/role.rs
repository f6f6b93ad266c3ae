//! The kinds of syntax that the rules tell apart.

/// What a node is, in words that hold for every language. Each language maps its grammar's node kinds to these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Syntax that is kept in the tree, but means nothing to the rules.
    Other,
    /// Syntax that is left out of the tree, with all that it holds.
    Ignored,
    Comment,
    Name,
    /// Access to a member: `a.b`, `a::b` or `a->b`.
    Member,
    /// Syntax that stands for its first child, such as brackets, `await` and `?`.
    Wrapper,
    Call,
    /// A call of a constructor with `new`.
    New,
    Arguments,
    /// A function, a method, a closure or a block that is passed to a call.
    Function,
    Parameters,
    Block,
    /// An assignment or a declaration. Its first child is the target, and its last is the value.
    Assignment,
    /// A loop that goes through a list or a count.
    For,
    /// A loop that runs while something holds, or for ever.
    While,
    /// A statement that leaves a loop or a function, such as `break` or `return`.
    Jump,
    If,
    Binary,
    Unary,
    /// An `assert` statement. An assertion that is a function is a `Call`.
    Assert,
    /// A decorator, an annotation or an attribute.
    Annotation,
    /// A literal string, character or regular expression.
    String,
    Number,
    /// Text that the parser could not make sense of.
    Error,
}
