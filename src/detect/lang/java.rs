use super::{Language, Scope, ScopeKind, TestCode, Words, is_named_for_tests, whole_if};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Imports, Unit};

pub static JAVA: Language = Language {
    roles: &[
        (Role::Name, "identifier type_identifier"),
        (Role::Member, "field_access scoped_type_identifier"),
        (Role::Wrapper, "parenthesized_expression generic_type"),
        (Role::Call, "method_invocation"),
        (Role::New, "object_creation_expression"),
        (Role::Arguments, "argument_list"),
        (Role::Function, "method_declaration constructor_declaration lambda_expression"),
        (Role::Parameters, "formal_parameters inferred_parameters"),
        (Role::Block, "block"),
        (Role::Assign, "variable_declarator assignment_expression"),
        (Role::For, "for_statement enhanced_for_statement"),
        (Role::While, "while_statement do_statement"),
        (Role::Exit, "break_statement return_statement"),
        (Role::If, "if_statement"),
        (Role::Binary, "binary_expression"),
        (Role::Unary, "unary_expression"),
        (Role::Assert, "assert_statement"),
        (Role::Annotation, "annotation marker_annotation"),
        (Role::Text, "string_literal character_literal"),
        (Role::Number, "decimal_integer_literal decimal_floating_point_literal hex_integer_literal"),
        (Role::Noise, "type_arguments string_fragment multiline_string_fragment escape_sequence"),
    ],
    words: &WORDS,
    test_code,
    import,
    scope,
    ..Language::new(&["java"], || tree_sitter_java::LANGUAGE.into())
};

/// Classes go by their simple names. Kotlin starts from these.
pub const WORDS: Words = Words {
    sleeps: &[
        "Thread.sleep",
        "java.lang.Thread.sleep",
        "Thread.currentThread().sleep",
        "*TimeUnit.*.sleep",
        "*SECONDS.sleep",
        "*MINUTES.sleep",
        "SystemClock.sleep",
        "Uninterruptibles.sleepUninterruptibly",
        "LockSupport.parkNanos",
        "*.waitForTimeout",
    ],
    races: &["*await().*", "*eventually", "*retry"],
    patchers: &["*mockStatic", "*mockkStatic"],
    draws: &["Math.random", "ThreadLocalRandom.current", "Collections.shuffle", "RandomUtils.next*"],
    generators: &["new Random", "new java.util.Random", "new SplittableRandom"],
    wall_clocks: &[
        "System.currentTimeMillis",
        "Instant.now",
        "LocalDate.now",
        "LocalDateTime.now",
        "LocalTime.now",
        "ZonedDateTime.now",
        "OffsetDateTime.now",
        "Year.now",
        "YearMonth.now",
        "new Date",
        "Date",
        "Clock.System.now",
        "DateTime.now",
    ],
    monotonic_clocks: &["System.nanoTime"],
    elapsed: &["*atch.elapsed"],
    assertions: &["*assert*", "*Assert*", "*.should*"],
    mocks: &[
        "mock",
        "spy",
        "when",
        "given",
        "doReturn",
        "doThrow",
        "doAnswer",
        "doNothing",
        "*Mockito.mock",
        "*Mockito.spy",
        "*Mockito.when",
        "*Mockito.given",
        "*Mockito.do*",
    ],
    exits: &["System.exit", "exitProcess"],
    global_writes: &["System.setProperty"],
    ..Words::NONE
};

pub fn test_code(path: &str) -> TestCode {
    let folders: Vec<&str> = path.split('/').collect();
    let in_test_set =
        folders.windows(2).any(|pair| pair[0] == "src" && (pair[1] == "test" || pair[1].ends_with("Test")));
    let in_main = folders.windows(2).any(|pair| pair == ["src", "main"]);
    whole_if(
        in_test_set || (!in_main && (is_named_for_tests(path) || path.ends_with("IT.java") || path.ends_with("IT.kt"))),
    )
}

fn import(node: Node, imports: &mut Imports) {
    if node.kind() == "import_declaration" && node.text().contains(" static ") {
        add_import(node.text().trim_end_matches(';').rsplit(' ').next().unwrap_or_default(), None, imports);
    }
}

/// Keeps the last two parts of a member's name: `Thread.sleep`.
pub fn add_import(path: &str, alias: Option<&str>, imports: &mut Imports) {
    let mut parts = path.rsplit('.');
    match (parts.next().unwrap_or_default(), parts.next().unwrap_or_default()) {
        ("*", owner) => imports.wildcards.push(owner.into()),
        (name, owner) => imports.add(alias.unwrap_or(name), format!("{owner}.{name}")),
    }
}

/// What JUnit's, TestNG's and kotlin.test's annotations make of a method.
pub fn annotated_kind(method: Node) -> Option<ScopeKind> {
    let modifiers = method.children().find(|it| it.kind() == "modifiers")?;
    modifiers.children().filter(|it| it.is(Role::Annotation)).find_map(|annotation| {
        match annotation.text().split('(').next()?.trim().rsplit(['.', '@']).next()? {
            "Test" | "ParameterizedTest" | "RepeatedTest" | "TestFactory" | "TestTemplate" | "RetryingTest" => {
                Some(ScopeKind::Test)
            }
            "Benchmark" => Some(ScopeKind::NotRun),
            name if name.starts_with("Before") => Some(ScopeKind::Setup),
            name if name.starts_with("After") => Some(ScopeKind::Teardown),
            _ => None,
        }
    })
}

fn scope<'a>(_: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    let kind = match node.kind() {
        "class_declaration" if node.function().is_none() => ScopeKind::Group,
        "method_declaration" => annotated_kind(node).or_else(|| {
            // JUnit 3 goes by names.
            let inherits =
                node.ancestors().nth(1)?.field("superclass").is_some() && node.text().starts_with("public void ");
            match node.field_text("name") {
                "setUp" if inherits => Some(ScopeKind::Setup),
                name => (inherits && name.starts_with("test")).then_some(ScopeKind::Test),
            }
        })?,
        _ => return None,
    };
    Scope::named(kind, node, node.field("name")?)
}
