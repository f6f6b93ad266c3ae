//! JavaScript and TypeScript, with Jest, Vitest, Mocha, `node:test`, Playwright and Cypress.

mod helpers;
mod imports;
mod known_names;
mod scopes;
mod sleeps;

use super::language::{Language, TestCode};
use super::paths::{file_name, is_under};
use crate::detect::semantics::{Call, Calls, Imports, KnownNames, Names, Scope, Scopes};
use crate::detect::syntax::{Grammar, Node, Role};
use std::sync::LazyLock;

/// The dialects differ only in their grammars.
pub enum Dialect {
    JavaScript,
    TypeScript,
    Tsx,
}

impl Language for Dialect {
    fn extensions(&self) -> &'static [&'static str] {
        match self {
            Self::JavaScript => &["js", "jsx", "mjs", "cjs"],
            Self::TypeScript => &["ts", "mts", "cts"],
            Self::Tsx => &["tsx"],
        }
    }

    fn grammar(&self) -> &'static Grammar {
        match self {
            Self::JavaScript => &JAVASCRIPT,
            Self::TypeScript => &TYPESCRIPT,
            Self::Tsx => &TSX,
        }
    }

    fn known_names(&self) -> &'static KnownNames {
        &known_names::KNOWN_NAMES
    }

    fn may_run_file_alone(&self) -> bool {
        true
    }

    fn line_comment(&self) -> &'static str {
        "//"
    }

    fn test_code(&self, path: &str) -> TestCode {
        let name_has_any = |parts: &[&str]| parts.iter().any(|part| file_name(path).contains(part));
        let is_test_file = name_has_any(&[".test.", ".spec.", ".cy."])
            || is_under(path, &["__tests__", "test", "tests", "e2e", "cypress"]);
        let is_never_run =
            name_has_any(&[".test-d.", ".spec-d.", ".tst.", ".d.ts", ".min.js"]) || is_under(path, &["node_modules"]);
        TestCode::whole_if(is_test_file && !is_never_run)
    }

    fn read_import(&self, node: Node, imports: &mut Imports) {
        imports::read(node, imports);
    }

    fn scope<'a>(&self, names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        scopes::scope(names, node)
    }

    fn full_names<'a>(&self, scopes: &Scopes<'a>, scope: &Scope<'a>) -> Vec<String> {
        helpers::full_names(scopes, scope.node)
    }

    fn sleep_length<'a>(&self, names: &Names<'a>, calls: &Calls<'a>, call: &Call<'a>) -> Option<Node<'a>> {
        sleeps::length(names, calls, call)
    }

    fn is_javascript(&self) -> bool {
        true
    }
}

static JAVASCRIPT: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_javascript::LANGUAGE, role_of));
static TYPESCRIPT: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, role_of));
static TSX: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_typescript::LANGUAGE_TSX, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "identifier"
        | "property_identifier"
        | "shorthand_property_identifier"
        | "shorthand_property_identifier_pattern" => Role::Name,
        "member_expression" => Role::Member,
        "parenthesized_expression"
        | "await_expression"
        | "non_null_expression"
        | "as_expression"
        | "satisfies_expression" => Role::Wrapper,
        "call_expression" => Role::Call,
        "new_expression" => Role::New,
        "arguments" => Role::Arguments,
        "function_declaration"
        | "function_expression"
        | "arrow_function"
        | "method_definition"
        | "generator_function"
        | "generator_function_declaration" => Role::Function,
        "formal_parameters" => Role::Parameters,
        "statement_block" => Role::Block,
        "variable_declarator" | "assignment_expression" => Role::Assignment,
        "for_statement" | "for_in_statement" => Role::For,
        "while_statement" | "do_statement" => Role::While,
        "break_statement" | "return_statement" => Role::Jump,
        "if_statement" => Role::If,
        "binary_expression" => Role::Binary,
        "unary_expression" => Role::Unary,
        "string" | "template_string" | "regex" => Role::String,
        "number" => Role::Number,
        "type_annotation" | "type_arguments" | "type_parameters" | "optional_chain" | "string_fragment"
        | "escape_sequence" => Role::Ignored,
        _ => Role::Other,
    }
}
