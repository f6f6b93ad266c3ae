//! One parsed file, with everything that the rules ask about it.

use super::lang::Language;
use super::semantics::{Calls, Imports, Names, Scopes};
use super::syntax::{Node, Tree};

pub struct SourceFile<'a> {
    pub language: &'static dyn Language,
    pub tree: &'a Tree<'a>,
    pub root: Node<'a>,
    pub names: Names<'a>,
    pub calls: Calls<'a>,
    pub scopes: Scopes<'a>,
}

impl<'a> SourceFile<'a> {
    pub fn new(language: &'static dyn Language, tree: &'a Tree<'a>) -> Self {
        let root = Node::root_of(tree);
        let mut names = imported_names(language, root);
        // Scopes are read before local bindings are known, so that they are the same here as in `scopes_of`.
        let scopes = read_scopes(language, &names, root);
        names.read_bindings(root);
        let calls = Calls::read(root, &names, language.known_names().properties);
        Self { language, tree, root, names, calls, scopes }
    }
}

/// Only the scopes of a file. That is enough to list its tests, and takes less work than a whole [`SourceFile`].
pub fn scopes_of<'a>(language: &'static dyn Language, tree: &'a Tree<'a>) -> Scopes<'a> {
    let root = Node::root_of(tree);
    read_scopes(language, &imported_names(language, root), root)
}

fn imported_names<'a>(language: &dyn Language, root: Node<'a>) -> Names<'a> {
    let mut imports = Imports::default();
    for node in root.subtree() {
        language.read_import(node, &mut imports);
    }
    Names::new(language.known_names(), imports)
}

fn read_scopes<'a>(language: &dyn Language, names: &Names<'a>, root: Node<'a>) -> Scopes<'a> {
    let scopes = root.subtree().filter_map(|node| language.scope(names, node));
    Scopes::new(scopes.collect(), language.name_separator())
}
