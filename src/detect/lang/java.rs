//! Java, with JUnit and TestNG.

use super::jvm;
use super::language::{Language, TestCode};
use crate::detect::semantics::{Imports, KnownNames, Names, Scope, ScopeKind};
use crate::detect::syntax::{Grammar, Node, Role};
use std::sync::LazyLock;

pub struct Java;

impl Language for Java {
    fn extensions(&self) -> &'static [&'static str] {
        &["java"]
    }

    fn grammar(&self) -> &'static Grammar {
        &GRAMMAR
    }

    fn known_names(&self) -> &'static KnownNames {
        &jvm::KNOWN_NAMES
    }

    fn may_run_file_alone(&self) -> bool {
        true
    }

    fn line_comment(&self) -> &'static str {
        "//"
    }

    fn test_code(&self, path: &str) -> TestCode {
        jvm::test_code(path)
    }

    /// Classes go by their simple names, so only a static import needs an entry.
    fn read_import(&self, node: Node, imports: &mut Imports) {
        if node.kind() == "import_declaration" && node.text().contains(" static ") {
            let qualified_name = node.text().trim_end_matches(';').rsplit(' ').next().unwrap_or_default();
            jvm::import_member(qualified_name, None, imports);
        }
    }

    fn scope<'a>(&self, _names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        let kind = match node.kind() {
            "class_declaration" if node.enclosing_function().is_none() => ScopeKind::Group,
            "method_declaration" => {
                jvm::kind_by_annotation(node).or_else(|| junit3_kind(node)).or_else(|| kind_by_class(node))?
            }
            _ => return None,
        };
        Scope::of_definition(kind, node)
    }
}

/// JUnit 3 has no annotations. It goes by the names of the public methods in a subclass of `TestCase`.
fn junit3_kind(method: Node) -> Option<ScopeKind> {
    let class = method.parent()?.parent()?;
    if class.field("superclass").is_none() || !method.text().starts_with("public void ") {
        return None;
    }
    match method.field_text("name") {
        "setUp" => Some(ScopeKind::Setup),
        name if name.starts_with("test") => Some(ScopeKind::Test),
        _ => None,
    }
}

/// TestNG's `@Test` on a class makes a test of each public method that returns nothing.
fn kind_by_class(method: Node) -> Option<ScopeKind> {
    let class = method.parent()?.parent()?;
    // A baseline knows a method of a nested class by its bare name, which that of a test would not be.
    let is_outermost = class.parent()?.kind() == "program";
    let is_test_class = is_outermost && jvm::kind_by_annotation(class) == Some(ScopeKind::Test);
    (is_test_class && method.text().starts_with("public void ")).then_some(ScopeKind::Test)
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_java::LANGUAGE, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "identifier" | "type_identifier" => Role::Name,
        "field_access" | "scoped_type_identifier" => Role::Member,
        "parenthesized_expression" | "generic_type" => Role::Wrapper,
        "method_invocation" => Role::Call,
        "object_creation_expression" => Role::New,
        "argument_list" => Role::Arguments,
        "method_declaration" | "constructor_declaration" | "lambda_expression" => Role::Function,
        "formal_parameters" | "inferred_parameters" => Role::Parameters,
        "block" => Role::Block,
        "variable_declarator" | "assignment_expression" => Role::Assignment,
        "for_statement" | "enhanced_for_statement" => Role::For,
        "while_statement" | "do_statement" => Role::While,
        "break_statement" | "return_statement" => Role::Jump,
        "if_statement" => Role::If,
        "binary_expression" => Role::Binary,
        "unary_expression" => Role::Unary,
        "assert_statement" => Role::Assert,
        "annotation" | "marker_annotation" => Role::Annotation,
        "string_literal" | "character_literal" => Role::String,
        "decimal_integer_literal" | "decimal_floating_point_literal" | "hex_integer_literal" => Role::Number,
        "type_arguments" | "string_fragment" | "multiline_string_fragment" | "escape_sequence" => Role::Ignored,
        _ => Role::Other,
    }
}
