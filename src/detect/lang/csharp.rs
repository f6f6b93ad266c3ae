use super::{Language, Scope, ScopeKind, TestCode, Words, is_named_for_tests, is_under, listed_delay, whole_if};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Imports, Unit};

pub static CSHARP: Language = Language {
    roles: &[
        (Role::Name, "identifier implicit_parameter"),
        (Role::Member, "member_access_expression qualified_name"),
        (Role::Wrapper, "parenthesized_expression await_expression argument generic_name"),
        (Role::Call, "invocation_expression"),
        (Role::New, "object_creation_expression"),
        (Role::Arguments, "argument_list"),
        (
            Role::Function,
            "method_declaration constructor_declaration lambda_expression anonymous_method_expression local_function_statement",
        ),
        (Role::Parameters, "parameter_list"),
        (Role::Block, "block"),
        (Role::Assign, "variable_declarator assignment_expression"),
        (Role::For, "for_statement foreach_statement"),
        (Role::While, "while_statement do_statement"),
        (Role::Exit, "break_statement return_statement"),
        (Role::If, "if_statement"),
        (Role::Binary, "binary_expression"),
        (Role::Unary, "prefix_unary_expression"),
        (Role::Annotation, "attribute_list"),
        (
            Role::Text,
            "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression character_literal",
        ),
        (Role::Number, "integer_literal real_literal"),
        (Role::Noise, "type_argument_list modifier string_literal_content string_content escape_sequence"),
    ],
    words: &Words {
        sleeps: &["Thread.Sleep", "Task.Delay", "*.Thread.Sleep", "*.Task.Delay", "*.WaitForTimeoutAsync"],
        races: &["Task.WhenAny", "Task.WaitAny", "*.SpinUntil"],
        draws: &["Random.Shared.*", "System.Random.Shared.*"],
        generators: &["new Random", "new System.Random"],
        properties: &["Now", "UtcNow", "Today", "Elapsed", "ElapsedMilliseconds", "TickCount"],
        wall_clocks: &[
            "*DateTime.Now",
            "*DateTime.UtcNow",
            "*DateTime.Today",
            "*DateTimeOffset.Now",
            "*DateTimeOffset.UtcNow",
        ],
        monotonic_clocks: &["Environment.TickCount", "Stopwatch.GetTimestamp"],
        elapsed: &["*atch.Elapsed", "*.ElapsedMilliseconds", "sw.Elapsed", "timer.Elapsed", "Stopwatch.GetElapsedTime"],
        assertions: &["*Assert.*", "*.Should*"],
        mocks: &[
            "new Mock",
            "Mock.Of",
            "*.Setup",
            "*.SetupGet",
            "*.SetupSequence",
            "Substitute.For",
            "A.Fake",
            "A.CallTo",
            "*.Returns",
            "*.ReturnsForAnyArgs",
        ],
        exits: &["Environment.Exit"],
        global_writes: &["*Environment.SetEnvironmentVariable"],
        ..Words::NONE
    },
    test_code,
    import,
    scope,
    delay,
    ..Language::new(&["cs"], || tree_sitter_c_sharp::LANGUAGE.into())
};

fn test_code(path: &str) -> TestCode {
    let in_project = path
        .rsplit('/')
        .skip(1)
        .any(|folder| folder.contains('.') && folder.ends_with("Tests") || folder.ends_with(".Test"));
    whole_if(in_project || is_named_for_tests(path) || is_under(path, &["test", "tests"]))
}

fn import(node: Node, imports: &mut Imports) {
    let Some(target) = node.children().last().filter(|_| node.kind() == "using_directive") else { return };
    let simple_name = target.text().rsplit('.').next().unwrap_or_default();
    match node.field("name").filter(|alias| *alias != target) {
        Some(alias) => imports.add(alias.text(), simple_name),
        None => imports.wildcards.extend(node.text().contains("static ").then(|| simple_name.into())),
    }
}

fn scope<'a>(_: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    let kind = match node.kind() {
        "class_declaration" => ScopeKind::Group,
        "constructor_declaration" => ScopeKind::Setup,
        "method_declaration" if node.field_text("name").starts_with("Dispose") => ScopeKind::Teardown,
        "method_declaration" => {
            node.children().filter(|it| it.is(Role::Annotation)).flat_map(Node::children).find_map(|attribute| {
                let name = attribute.field_text("name").trim_end_matches("Attribute");
                let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
                match () {
                    () if ends(&["Fact", "Theory", "Test", "TestMethod", "TestCase", "TestCaseSource"]) => {
                        Some(ScopeKind::Test)
                    }
                    () if ends(&["SetUp", "Initialize"]) => Some(ScopeKind::Setup),
                    () if ends(&["TearDown", "Cleanup"]) => Some(ScopeKind::Teardown),
                    () => ends(&["Benchmark"]).then_some(ScopeKind::NotRun),
                }
            })?
        }
        _ => return None,
    };
    Scope::named(kind, node, node.field("name")?)
}

/// A delay only waits if it is awaited on the spot, and takes no time on a test's own time provider.
fn delay<'a>(unit: &Unit<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    let delay = listed_delay(unit, call)?;
    let mut chain = call
        .node
        .ancestors()
        .take_while(|it| matches!(it.role(), Role::Member | Role::Call | Role::Wrapper) && it.kind() != "argument");
    let waits = call.name() != "Delay"
        || chain.any(|it| {
            it.kind() == "await_expression" || it.text().ends_with(".Wait()") || it.text().ends_with(".GetResult()")
        });
    let is_endless = delay.text().contains("Infinite") || delay.text().contains("MaxValue") || delay.text() == "-1";
    let is_provided = call
        .node
        .arguments()
        .skip(1)
        .any(|it| ["time", "clock"].iter().any(|word| it.text().to_lowercase().contains(word)));
    (waits && !is_endless && !is_provided).then_some(delay)
}
