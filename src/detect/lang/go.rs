use super::{Language, Scope, ScopeKind, Words, is_under, listed_delay, whole_if};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Imports, Unit};

pub static GO: Language = Language {
    roles: &[
        (Role::Name, "identifier field_identifier package_identifier type_identifier"),
        (Role::Member, "selector_expression qualified_type"),
        (Role::Wrapper, "parenthesized_expression expression_list literal_element"),
        (Role::Call, "call_expression"),
        (Role::Arguments, "argument_list"),
        (Role::Function, "function_declaration method_declaration func_literal"),
        (Role::Parameters, "parameter_list"),
        (Role::Block, "block"),
        (Role::Assign, "short_var_declaration assignment_statement var_spec const_spec"),
        (Role::For, "for_statement"),
        (Role::Exit, "break_statement return_statement goto_statement"),
        (Role::If, "if_statement"),
        (Role::Binary, "binary_expression"),
        (Role::Unary, "unary_expression"),
        (Role::Text, "interpreted_string_literal raw_string_literal rune_literal"),
        (Role::Number, "int_literal float_literal"),
    ],
    words: &Words {
        sleeps: &["time.Sleep"],
        races: &["*.Eventually*", "Eventually", "wait.Poll*", "retry.*", "backoff.Retry*", "*.Never"],
        fake_timers: &["synctest.Test", "synctest.Run"],
        timer_advances: &["synctest.Wait"],
        draws: &["rand.*"],
        not_draws: &["rand.New*", "rand.Seed"],
        generators: &["rand.NewSource", "rand.NewPCG"],
        seeds: &["rand.Seed"],
        wall_clocks: &["time.Now"],
        elapsed: &["time.Since"],
        assertions: &[
            "assert.*",
            "require.*",
            "*.Require().*",
            "*.Assert().*",
            "s.Equal*",
            "s.Less*",
            "s.Greater*",
            "s.Within*",
            "s.InDelta",
            "s.True",
            "s.False",
            "suite.*",
            "is.*",
            "*Expect()*",
            "gomega.Expect",
        ],
        mocks: &["*.EXPECT", "*.On", "*NewMock*", "mocks.New*"],
        global_writes: &["os.Setenv"],
        ..Words::NONE
    },
    shadowable: &["rand", "time"],
    test_code: |path| whole_if(path.ends_with("_test.go") && !is_under(path, &["testdata", "vendor"])),
    import,
    scope,
    delay,
    fails_test,
    separator: "/",
    ..Language::new(&["go"], || tree_sitter_go::LANGUAGE.into())
};

fn import(node: Node, imports: &mut Imports) {
    if node.kind() != "import_spec" {
        return;
    }
    let path = node.field("path").map_or("", Node::unquoted);
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let package = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    // Other packages share these names, `crypto/rand` above all.
    let is_standard = matches!(path, "time" | "math/rand" | "math/rand/v2" | "golang.org/x/exp/rand");
    let full = if matches!(package, "rand" | "time") && !is_standard { path } else { package };
    match node.field_text("name") {
        "." => imports.wildcards.push(full.into()),
        "" => imports.add(package, full),
        alias => imports.add(alias, full),
    }
}

/// `TestX`, but not `Testify`.
fn is_named(name: &str, prefix: &str) -> bool {
    name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn scope<'a>(unit: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    if node.is(Role::Call) {
        return subtest(node);
    }
    let name = node.field("name").filter(|_| node.is(Role::Function))?;
    let kind = match name.text() {
        "TestMain" | "init" | "SetupTest" | "SetupSuite" => ScopeKind::Setup,
        "TearDownTest" | "TearDownSuite" => ScopeKind::Teardown,
        name if is_named(name, "Benchmark") || node.field_text("parameters").contains("testing.B") => ScopeKind::NotRun,
        name if is_named(name, "Test") || is_named(name, "Example") || is_named(name, "Fuzz") => ScopeKind::Test,
        _ => return None,
    };
    let mut scope = Scope::named(kind, node, name)?;
    // A suite's method runs as a subtest of the function that starts the suite.
    if let (ScopeKind::Test, Some(receiver)) = (kind, node.field("receiver")) {
        let suite = receiver.subtree().find(|it| it.kind() == "type_identifier")?.text();
        let starts = |it: &Node| {
            it.kind() == "function_declaration"
                && is_named(it.field_text("name"), "Test")
                && it.subtree().any(|it| it.text() == suite)
        };
        let starter =
            unit.root.children().find(starts).map_or_else(|| format!("Test{suite}"), |it| it.field_text("name").into());
        scope.name = format!("{starter}/{}", scope.name);
    }
    Some(scope)
}

/// A `t.Run` whose name is certain: a literal, with only such calls and no loop between it and its test.
fn subtest(call: Node) -> Option<Scope> {
    fn title(call: Node) -> Option<Node> {
        let is_run = call.first()?.text().ends_with(".Run")
            && call.arguments().nth(1)?.field_text("parameters").contains("testing.T");
        call.arguments().next().filter(|title| is_run && title.is(Role::Text) && !title.text().contains('\\'))
    }
    let name_node = title(call)?;
    let is_certain = call.ancestors().all(|it| match it.kind() {
        "func_literal" => it.passed_to().and_then(title).is_some(),
        "function_declaration" => is_named(it.field_text("name"), "Test"),
        kind => kind != "for_statement" && kind != "method_declaration",
    });
    is_certain.then(|| Scope {
        kind: ScopeKind::Test,
        node: call,
        name: name_node.unquoted().replace(char::is_whitespace, "_"),
        name_node,
    })
}

fn delay<'a>(unit: &Unit<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    let mut around = call.node.ancestors();
    let is_bare_receive =
        call.path == "time.After" && around.next()?.is(Role::Unary) && around.next()?.kind() == "expression_statement";
    if is_bare_receive { call.node.arguments().next() } else { listed_delay(unit, call) }
}

fn fails_test<'a>(unit: &Unit<'a>, node: Node<'a>) -> bool {
    let failures = ["*.Fatal", "*.Fatalf", "*.Error", "*.Errorf", "*.Fail", "*.FailNow", "*.Failf"];
    let is_statement = |call: &Call| call.node.parent().is_some_and(|it| it.kind() == "expression_statement");
    let is_direct = |call: &Call| call.node.ancestors().find(|it| it.is(Role::If)) == Some(node);
    node.field("consequence")
        .is_some_and(|body| unit.calls_in(body).any(|call| call.is(&failures) && is_statement(call) && is_direct(call)))
}
