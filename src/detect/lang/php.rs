use super::{Language, Scope, ScopeKind, Words, is_named_for_tests, is_under, whole_if};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Imports, Unit};

pub static PHP: Language = Language {
    roles: &[
        (Role::Name, "name variable_name"),
        (Role::Member, "member_access_expression nullsafe_member_access_expression qualified_name"),
        (Role::Wrapper, "parenthesized_expression argument"),
        (
            Role::Call,
            "function_call_expression member_call_expression nullsafe_member_call_expression scoped_call_expression",
        ),
        (Role::New, "object_creation_expression"),
        (Role::Arguments, "arguments"),
        (Role::Function, "function_definition method_declaration anonymous_function arrow_function"),
        (Role::Parameters, "formal_parameters"),
        (Role::Block, "compound_statement"),
        (Role::Assign, "assignment_expression"),
        (Role::For, "for_statement foreach_statement"),
        (Role::While, "while_statement do_statement"),
        (Role::Exit, "break_statement return_statement"),
        (Role::If, "if_statement"),
        (Role::Binary, "binary_expression"),
        (Role::Unary, "unary_op_expression"),
        (Role::Annotation, "attribute_list"),
        (Role::Text, "string encapsed_string heredoc nowdoc"),
        (Role::Number, "integer float"),
        // Classes go by their simple names.
        (Role::Noise, "namespace_name string_content escape_sequence"),
    ],
    words: &Words {
        sleeps: &["sleep", "usleep"],
        races: &["retry", "*.waitUsing", "*.waitUntil"],
        fake_timers: &["ClockMock.withClockMock"],
        frozen_clocks: &["*.setTestNow", "*.travelTo", "*.freezeTime", "*.freezeSecond"],
        draws: &["rand", "mt_rand", "array_rand", "shuffle", "str_shuffle", "lcg_value"],
        seeds: &["srand", "mt_srand"],
        wall_clocks: &[
            "time",
            "microtime",
            "date",
            "gmdate",
            "new DateTime",
            "new DateTimeImmutable",
            "Carbon.now",
            "Carbon.today",
            "CarbonImmutable.now",
            "now",
            "today",
        ],
        monotonic_clocks: &["hrtime"],
        assertions: &["*.assert*", "assert*", "expect*"],
        mocks: &[
            "*.createMock",
            "*.createStub",
            "*.getMockBuilder",
            "*.prophesize",
            "Mockery.mock",
            "Mockery.spy",
            "m.mock",
            "m.spy",
            "*.shouldReceive",
            "*.expects",
            "*.allows",
            "*.willReturn*",
        ],
        global_writes: &["putenv"],
        ..Words::NONE
    },
    shadowable: &["sleep", "time"],
    test_code: |path| {
        whole_if((is_named_for_tests(path) || is_under(path, &["test", "tests"])) && !is_under(path, &["vendor"]))
    },
    import,
    scope,
    ..Language::new(&["php"], || tree_sitter_php::LANGUAGE_PHP.into())
};

fn import(node: Node, imports: &mut Imports) {
    if node.kind() == "namespace_use_clause"
        && let Some((name, alias)) = node.first().zip(node.field("alias"))
    {
        imports.add(alias.text(), name.text().rsplit('\\').next().unwrap_or_default());
    }
}

fn scope<'a>(unit: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    let kind = match (node.kind(), node.field_text("name")) {
        ("class_declaration", _) => ScopeKind::Group,
        ("method_declaration", name) if name.starts_with("setUp") => ScopeKind::Setup,
        ("method_declaration", name) if name.starts_with("tearDown") => ScopeKind::Teardown,
        ("method_declaration", name) => {
            let docblock =
                node.previous().or(node.parent().and_then(Node::previous)).map_or("", |before| before.gap_to(node));
            let is_marked = docblock.split_whitespace().any(|word| word == "@test")
                || node.field_text("attributes").contains("Test]");
            Some(ScopeKind::Test).filter(|_| (name.starts_with("test") || is_marked) && node.function().is_none())?
        }
        // Pest.
        ("function_call_expression", _) => return Scope::of_block(node, &unit.callee(node)),
        _ => return None,
    };
    Scope::named(kind, node, node.field("name")?)
}
