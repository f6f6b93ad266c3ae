//! Go, with the `testing` package, testify and Gomega.

use super::language::{Language, TestCode, known_sleep_length};
use super::paths::is_under;
use crate::detect::semantics::{Call, Calls, Imports, KnownNames, Names, Patterns, Scope, ScopeKind};
use crate::detect::syntax::{Grammar, Node, Role};
use std::sync::LazyLock;

/// The methods of `testing.T` that fail a test.
const FAILURES: Patterns = &["*.Fatal", "*.Fatalf", "*.Error", "*.Errorf", "*.Fail", "*.FailNow", "*.Failf"];

pub struct Go;

impl Language for Go {
    fn extensions(&self) -> &'static [&'static str] {
        &["go"]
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
        TestCode::whole_if(path.ends_with("_test.go") && !is_under(path, &["testdata", "vendor"]))
    }

    fn read_import(&self, node: Node, imports: &mut Imports) {
        if node.kind() != "import_spec" {
            return;
        }
        let path = node.field("path").map_or("", Node::unquoted);
        let package = path.rsplit('/').find(|part| !is_major_version(part)).unwrap_or(path);
        // Other packages share the names `rand` and `time`, `crypto/rand` above all. Those go by their whole paths.
        let is_namesake = matches!(package, "rand" | "time")
            && !matches!(path, "time" | "math/rand" | "math/rand/v2" | "golang.org/x/exp/rand");
        let known_as = if is_namesake { path } else { package };
        match node.field_text("name") {
            "." => imports.add_wildcard(known_as),
            "" => imports.add(package, known_as),
            alias => imports.add(alias, known_as),
        }
    }

    fn scope<'a>(&self, _names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        match node.role() {
            Role::Call => subtest_scope(node),
            Role::Function => function_scope(node),
            _ => None,
        }
    }

    fn is_never_run(&self, scope: &Scope) -> bool {
        scope.node.field_text("name").starts_with("Example") && !scope.node.mentions_any(&["output:"])
    }

    fn name_separator(&self) -> &'static str {
        "/"
    }

    fn sleep_length<'a>(&self, _names: &Names<'a>, _calls: &Calls<'a>, call: &Call<'a>) -> Option<Node<'a>> {
        // `<-time.After(d)` is a sleep when it is a statement by itself. In a `select` it is a timeout.
        if call.path == "time.After"
            && let Some(receive) = call.node.parent().filter(|parent| parent.is(Role::Unary))
            && receive.has_parent_of_kind("expression_statement")
        {
            return call.node.first_argument();
        }
        known_sleep_length(&KNOWN_NAMES, call)
    }

    fn fails_test<'a>(&self, calls: &Calls<'a>, if_statement: Node<'a>) -> bool {
        let Some(body) = if_statement.field("consequence") else { return false };
        calls.within(body).any(|call| {
            // `err.Error()` matches too, but is never a statement by itself.
            call.matches(FAILURES)
                && call.node.has_parent_of_kind("expression_statement")
                && call.node.ancestors().find(|ancestor| ancestor.is(Role::If)) == Some(if_statement)
        })
    }
}

/// Whether a part of an import path is like the `v2` in `math/rand/v2`.
fn is_major_version(part: &str) -> bool {
    part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Whether a name starts with a word, as `TestAdds` starts with `Test` and `Testify` does not.
fn starts_with_word(name: &str, word: &str) -> bool {
    name.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn function_scope(function: Node) -> Option<Scope> {
    let mut scope = Scope::of_definition(function_kind(function)?, function)?;
    // A method of a testify suite runs as a subtest of the function that starts the suite.
    if scope.kind == ScopeKind::Test
        && let Some(receiver) = function.field("receiver")
    {
        let suite_type = receiver.subtree().find(|node| node.kind() == "type_identifier")?;
        scope.name = format!("{}/{}", suite_starter(suite_type), scope.name);
    }
    Some(scope)
}

fn function_kind(function: Node) -> Option<ScopeKind> {
    let name = function.field("name")?.text();
    if matches!(name, "TestMain" | "init" | "SetupTest" | "SetupSuite") {
        Some(ScopeKind::Setup)
    } else if matches!(name, "TearDownTest" | "TearDownSuite") {
        Some(ScopeKind::Teardown)
    } else if starts_with_word(name, "Benchmark") || function.field_text("parameters").contains("testing.B") {
        Some(ScopeKind::Benchmark)
    } else if ["Test", "Example", "Fuzz"].iter().any(|word| starts_with_word(name, word)) {
        Some(ScopeKind::Test)
    } else {
        None
    }
}

fn is_test_function(node: Node) -> bool {
    node.kind() == "function_declaration" && starts_with_word(node.field_text("name"), "Test")
}

/// The name of the test function that starts a suite. If that is in another file, the usual name is assumed.
fn suite_starter(suite_type: Node) -> String {
    let suite = suite_type.text();
    let root = suite_type.ancestors().last().unwrap_or(suite_type);
    let mut tests = root.children().filter(|node| is_test_function(*node));
    match tests.find(|test| test.subtree().any(|node| node.text() == suite)) {
        Some(starter) => starter.field_text("name").to_owned(),
        None => format!("Test{suite}"),
    }
}

/// The scope of a `t.Run` whose full name is certain. Any other subtest counts as part of the test around it.
fn subtest_scope(call: Node) -> Option<Scope> {
    let title = subtest_title(call)?;
    if call.ancestors().any(makes_name_uncertain) {
        return None;
    }
    let mut name = spelled_by_go(title);
    // Go numbers a subtest whose name is taken or empty.
    let namesakes = earlier_subtest_titles(call).filter(|earlier| spelled_by_go(*earlier) == name).count();
    if namesakes > 0 || name.is_empty() {
        name = format!("{name}#{namesakes:02}");
    }
    Some(Scope { kind: ScopeKind::Test, node: call, name, name_node: title })
}

fn spelled_by_go(title: Node) -> String {
    let text = title.text();
    text.get(1..text.len().saturating_sub(1)).unwrap_or_default().replace(char::is_whitespace, "_")
}

/// The titles of the subtests that are sure to start before this one in its function. One in another branch is not.
fn earlier_subtest_titles(call: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let around = call.ancestors().take_while(|ancestor| !ancestor.is(Role::Function));
    let before = around.flat_map(move |block| block.children().take_while(move |child| !child.contains(call)));
    let statements = before.filter(|statement| statement.kind() == "expression_statement");
    statements.filter_map(|statement| subtest_title(statement.first_child()?))
}

/// The title of a `t.Run`, if it is a literal without escapes.
fn subtest_title(call: Node) -> Option<Node> {
    if !call.first_child()?.text().ends_with(".Run") {
        return None;
    }
    let mut arguments = call.arguments();
    let title = arguments.next()?;
    let body = arguments.next()?;
    let is_plain_literal = title.is(Role::String) && !title.text().contains('\\');
    (is_plain_literal && body.field_text("parameters").contains("testing.T")).then_some(title)
}

/// A subtest's name is certain only if there is no loop around it, and nothing but such subtests and a test function.
fn makes_name_uncertain(ancestor: Node) -> bool {
    match ancestor.kind() {
        "func_literal" => ancestor.passed_to().and_then(subtest_title).is_none(),
        "function_declaration" => !is_test_function(ancestor),
        "for_statement" | "method_declaration" => true,
        _ => false,
    }
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_go::LANGUAGE, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "identifier" | "field_identifier" | "package_identifier" | "type_identifier" => Role::Name,
        "selector_expression" | "qualified_type" => Role::Member,
        "parenthesized_expression" | "expression_list" | "literal_element" => Role::Wrapper,
        "call_expression" => Role::Call,
        "argument_list" => Role::Arguments,
        "function_declaration" | "method_declaration" | "func_literal" => Role::Function,
        "parameter_list" => Role::Parameters,
        "block" => Role::Block,
        "short_var_declaration" | "assignment_statement" | "var_spec" | "const_spec" => Role::Assignment,
        "for_statement" => Role::For,
        "break_statement" | "return_statement" | "goto_statement" => Role::Jump,
        "if_statement" => Role::If,
        "binary_expression" => Role::Binary,
        "unary_expression" => Role::Unary,
        "interpreted_string_literal" | "raw_string_literal" | "rune_literal" => Role::String,
        "int_literal" | "float_literal" => Role::Number,
        _ => Role::Other,
    }
}

static KNOWN_NAMES: KnownNames = KnownNames {
    sleeps: &["time.Sleep"],
    races_and_retries: &["*.Eventually*", "Eventually", "wait.Poll*", "retry.*", "backoff.Retry*", "*.Never"],
    fake_timers: &["synctest.Test", "synctest.Run"],
    timer_advances: &["synctest.Wait"],
    random_draws: &["rand.*"],
    not_random_draws: &["rand.New*", "rand.Seed"],
    random_generators: &["rand.NewSource", "rand.NewPCG"],
    seeds: &["rand.Seed"],
    wall_clocks: &["time.Now"],
    elapsed_times: &["time.Since"],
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
    global_settings: &["os.Chdir"],
    address_listeners: &[
        "net.Listen*",
        "tls.Listen",
        "*.ListenAndServe",
        "*.ListenAndServeTLS",
        "app.Listen",
        "lc.Listen",
        "?.Listen",
        "gin.*.Run",
        "router.Run",
    ],
    network_calls: &["http.Get", "http.Post", "http.PostForm", "http.Head", "http.DefaultClient.*"],
    host_calls: &["net.Dial", "net.DialTimeout", "tls.Dial", "net.LookupHost", "net.LookupIP", "grpc.Dial"],
    network_fakes: &["httpmock.*", "gock.*"],
    temp_folders: &["os.TempDir"],
    file_operations: &[
        "os.Create",
        "os.Open",
        "os.OpenFile",
        "*.WriteFile",
        "os.ReadFile",
        "ioutil.ReadFile",
        "os.Mkdir",
        "os.MkdirAll",
        "os.Remove",
        "os.RemoveAll",
        "net.Listen",
        "os.Stat",
    ],
    slow_waits: &["*.Eventually", "*.Eventuallyf", "*.EventuallyWithT", "*Eventually().WithTimeout", "Eventually"],
    timers: &["time.After", "time.NewTimer"],
    failures: &["*.Fatal", "*.Fatalf", "t.Error", "t.Errorf", "*.Fail", "*.FailNow", "*.Failf", "panic"],
    unordered_literals: &["map_type"],
    unordered_listings: &["maps.Keys", "maps.Values", "reflect.ValueOf().MapKeys", "*.Readdirnames"],
    shadowable: &["rand", "time"],
    ..KnownNames::NONE
};
