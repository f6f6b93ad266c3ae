//! Kotlin, with JUnit, kotlin.test and coroutines.

use super::jvm;
use super::language::{Language, TestCode};
use crate::detect::semantics::{Imports, KnownNames, Names, Scope, ScopeKind};
use crate::detect::syntax::{Grammar, Node, Role};
use std::sync::LazyLock;

pub struct Kotlin;

impl Language for Kotlin {
    fn extensions(&self) -> &'static [&'static str] {
        &["kt"]
    }

    fn grammar(&self) -> &'static Grammar {
        &GRAMMAR
    }

    fn known_names(&self) -> &'static KnownNames {
        &KNOWN_NAMES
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

    /// Classes and top-level functions go by their simple names, so only a member or an alias needs an entry.
    fn read_import(&self, node: Node, imports: &mut Imports) {
        if node.kind() != "import" {
            return;
        }
        let mut children = node.children().map(Node::text);
        let Some(qualified_name) = children.next() else { return };
        let alias = children.next();
        let mut parts = qualified_name.rsplit('.');
        let simple_name = parts.next().unwrap_or_default();
        let is_member_of_class = parts.next().is_some_and(|owner| owner.starts_with(char::is_uppercase));
        if is_member_of_class {
            jvm::import_member(qualified_name, alias, imports);
        } else if let Some(alias) = alias {
            imports.add(alias, simple_name);
        }
    }

    fn scope<'a>(&self, _names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        let kind = match node.kind() {
            "class_declaration" if node.enclosing_function().is_none() => ScopeKind::Group,
            "function_declaration" => jvm::kind_by_annotation(node)?,
            _ => return None,
        };
        // A name with spaces in it stands between backticks.
        let name_node = node.field("name")?;
        Some(Scope { kind, node, name: name_node.text().trim_matches('`').to_owned(), name_node })
    }
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_kotlin_ng::LANGUAGE, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "identifier" => Role::Name,
        "navigation_expression" => Role::Member,
        "parenthesized_expression" | "value_argument" | "variable_declaration" => Role::Wrapper,
        "call_expression" => Role::Call,
        "value_arguments" => Role::Arguments,
        "function_declaration" | "annotated_lambda" | "anonymous_function" => Role::Function,
        "function_value_parameters" | "lambda_parameters" => Role::Parameters,
        "block" | "lambda_literal" => Role::Block,
        "property_declaration" | "assignment" => Role::Assignment,
        "for_statement" => Role::For,
        "while_statement" | "do_while_statement" => Role::While,
        "return_expression" => Role::Jump,
        "if_expression" => Role::If,
        "binary_expression" => Role::Binary,
        "unary_expression" => Role::Unary,
        "annotation" => Role::Annotation,
        "string_literal" | "multiline_string_literal" | "character_literal" => Role::String,
        "number_literal" | "float_literal" => Role::Number,
        "type_arguments" | "string_content" | "escape_sequence" => Role::Ignored,
        _ => Role::Other,
    }
}

static KNOWN_NAMES: KnownNames = KnownNames {
    sleeps: &["Thread.sleep", "*SECONDS.sleep", "SystemClock.sleep", "delay", "kotlinx.coroutines.delay"],
    fake_timers: &["*runTest", "*runBlockingTest"],
    timer_advances: &["*advanceTimeBy", "*advanceUntilIdle"],
    random_draws: &[
        "Math.random",
        "ThreadLocalRandom.current",
        "Random.next*",
        "kotlin.random.Random.next*",
        "Random.Default.*",
        "*.random",
        "*.randomOrNull",
        "*.shuffled",
    ],
    random_generators: &["Random", "java.util.Random"],
    elapsed_times: &["*measureTimeMillis", "*measureTime", "*measureNanoTime", "*.elapsedNow"],
    mocks: &[
        "mock",
        "spy",
        "`when`",
        "whenever",
        "given",
        "doReturn",
        "doThrow",
        "doAnswer",
        "Mockito.*",
        "mockk",
        "spyk",
        "every",
        "coEvery",
        "justRun",
    ],
    not_random_draws: &["*Uuid.random"],
    shadowable: &["delay"],
    ..jvm::KNOWN_NAMES
};
