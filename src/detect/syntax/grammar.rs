//! A tree-sitter grammar, with the names and roles of its node kinds looked up once.

use super::role::Role;
use std::cell::RefCell;

thread_local! {
    static PARSER: RefCell<tree_sitter::Parser> = RefCell::default();
}

pub struct Grammar {
    language: tree_sitter::Language,
    /// The node kinds, indexed by tree-sitter's ID for them.
    kinds: Vec<NodeKind>,
    /// The names of the fields, indexed by tree-sitter's ID for them.
    fields: Vec<String>,
}

struct NodeKind {
    name: String,
    role: Role,
}

impl Grammar {
    /// `role_of` gives the role of a node kind. It is not asked about comments, keywords or punctuation.
    pub fn new(language: impl Into<tree_sitter::Language>, role_of: fn(&str) -> Role) -> Self {
        let language = language.into();
        let mut kinds = Vec::with_capacity(language.node_kind_count());
        for id in 0..language.node_kind_count() as u16 {
            let name = language.node_kind_for_id(id).unwrap_or_default();
            let role = if !language.node_kind_is_named(id) {
                Role::Ignored
            } else if name.ends_with("comment") {
                Role::Comment
            } else {
                role_of(name)
            };
            kinds.push(NodeKind { name: name.to_owned(), role });
        }
        let field_ids = 0..=language.field_count() as u16;
        let fields = field_ids.map(|id| language.field_name_for_id(id).unwrap_or_default().to_owned()).collect();
        Self { language, kinds, fields }
    }

    pub fn parse(&self, text: &str) -> Option<tree_sitter::Tree> {
        PARSER.with_borrow_mut(|parser| {
            parser.set_language(&self.language).ok()?;
            parser.parse(text, None)
        })
    }

    /// The role of a node kind. Tree-sitter gives syntax errors an ID beyond those of the grammar.
    pub fn role(&self, kind_id: u16) -> Role {
        self.kinds.get(usize::from(kind_id)).map_or(Role::Error, |kind| kind.role)
    }

    pub fn kind_name(&self, kind_id: u16) -> &str {
        self.kinds.get(usize::from(kind_id)).map_or("ERROR", |kind| &kind.name)
    }

    pub fn field_name(&self, field_id: u16) -> &str {
        self.fields.get(usize::from(field_id)).map_or("", String::as_str)
    }
}
