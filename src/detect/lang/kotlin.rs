use super::{Language, Scope, ScopeKind, Words, java};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Imports, Unit};

pub static KOTLIN: Language = Language {
    roles: &[
        (Role::Name, "identifier"),
        (Role::Member, "navigation_expression"),
        (Role::Wrapper, "parenthesized_expression value_argument variable_declaration"),
        (Role::Call, "call_expression"),
        (Role::Arguments, "value_arguments"),
        (Role::Function, "function_declaration annotated_lambda anonymous_function"),
        (Role::Parameters, "function_value_parameters lambda_parameters"),
        (Role::Block, "block lambda_literal"),
        (Role::Assign, "property_declaration assignment"),
        (Role::For, "for_statement"),
        (Role::While, "while_statement do_while_statement"),
        (Role::Exit, "return_expression"),
        (Role::If, "if_expression"),
        (Role::Binary, "binary_expression"),
        (Role::Unary, "unary_expression"),
        (Role::Annotation, "annotation"),
        (Role::Text, "string_literal multiline_string_literal character_literal"),
        (Role::Number, "number_literal float_literal"),
        (Role::Noise, "type_arguments string_content escape_sequence"),
    ],
    words: &Words {
        sleeps: &[
            "Thread.sleep",
            "*TimeUnit.*.sleep",
            "*SECONDS.sleep",
            "SystemClock.sleep",
            "delay",
            "kotlinx.coroutines.delay",
        ],
        fake_timers: &["*runTest", "*runBlockingTest"],
        timer_advances: &["*advanceTimeBy", "*advanceUntilIdle"],
        draws: &[
            "Math.random",
            "ThreadLocalRandom.current",
            "Random.next*",
            "kotlin.random.Random.next*",
            "Random.Default.*",
            "*.random",
            "*.randomOrNull",
            "*.shuffled",
        ],
        generators: &["Random", "java.util.Random"],
        elapsed: &["*measureTimeMillis", "*measureTime", "*measureNanoTime", "*.elapsedNow"],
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
        ..java::WORDS
    },
    shadowable: &["delay"],
    test_code: java::test_code,
    import,
    scope,
    ..Language::new(&["kt"], || tree_sitter_kotlin_ng::LANGUAGE.into())
};

/// Classes and top-level functions go by their simple names, so only an alias or a class's member needs an entry.
fn import(node: Node, imports: &mut Imports) {
    let Some(path) = node.first().filter(|_| node.kind() == "import").map(Node::text) else { return };
    let alias = node.children().nth(1).map(Node::text);
    let mut parts = path.rsplit('.');
    let (name, owner) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    match alias {
        _ if owner.starts_with(char::is_uppercase) => java::add_import(path, alias, imports),
        Some(alias) => imports.add(alias, name),
        None => {}
    }
}

fn scope<'a>(_: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    let kind = match node.kind() {
        "class_declaration" if node.function().is_none() => ScopeKind::Group,
        "function_declaration" => java::annotated_kind(node)?,
        _ => return None,
    };
    let name_node = node.field("name")?;
    Some(Scope { kind, node, name: name_node.text().trim_matches('`').into(), name_node })
}
