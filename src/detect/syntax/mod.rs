//! Syntax trees that look the same in every language.

mod grammar;
mod node;
mod role;
mod tree;

pub use grammar::Grammar;
pub use node::Node;
pub use role::Role;
pub use tree::Tree;
