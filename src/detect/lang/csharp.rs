//! C#, with xUnit, NUnit and MSTest.

use super::language::{Language, TestCode, known_sleep_length};
use super::paths::{folders, is_test_class_file, is_under};
use crate::detect::semantics::{Call, Calls, Imports, KnownNames, Names, Scope, ScopeKind};
use crate::detect::syntax::{Grammar, Node, Role};
use std::sync::LazyLock;

pub struct CSharp;

impl Language for CSharp {
    fn extensions(&self) -> &'static [&'static str] {
        &["cs"]
    }

    fn grammar(&self) -> &'static Grammar {
        &GRAMMAR
    }

    fn known_names(&self) -> &'static KnownNames {
        &KNOWN_NAMES
    }

    fn line_comment(&self) -> &'static str {
        "//"
    }

    fn test_code(&self, path: &str) -> TestCode {
        let is_in_test_project = folders(path).any(is_test_project);
        TestCode::whole_if(is_in_test_project || is_test_class_file(path) || is_under(path, &["test", "tests"]))
    }

    /// Classes go by their simple names, so only an alias or a `using static` needs an entry.
    fn read_import(&self, node: Node, imports: &mut Imports) {
        if node.kind() != "using_directive" {
            return;
        }
        let Some(target) = node.last_child() else { return };
        let simple_name = target.text().rsplit('.').next().unwrap_or_default();
        if let Some(alias) = node.field("name").filter(|alias| *alias != target) {
            imports.add(alias.text(), simple_name);
        } else if node.text().contains("static ") {
            imports.add_wildcard(simple_name);
        }
    }

    fn scope<'a>(&self, _names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        let kind = match node.kind() {
            "class_declaration" => ScopeKind::Group,
            // xUnit sets a test up in the constructor, and tears it down in `Dispose`.
            "constructor_declaration" => ScopeKind::Setup,
            "method_declaration" if node.field_text("name").starts_with("Dispose") => ScopeKind::Teardown,
            "method_declaration" => node.annotations().flat_map(Node::children).find_map(attribute_kind)?,
            _ => return None,
        };
        Scope::of_definition(kind, node)
    }

    fn sleep_length<'a>(&self, _names: &Names<'a>, _calls: &Calls<'a>, call: &Call<'a>) -> Option<Node<'a>> {
        let length = known_sleep_length(&KNOWN_NAMES, call)?;
        // `Task.Delay` only makes a task, which waits if it is awaited on the spot.
        let waits = call.name() != "Delay" || is_awaited(call.node);
        // On a test's own time provider, a delay takes no time.
        let has_own_clock = call.node.arguments().skip(1).any(|argument| argument.mentions_any(&["time", "clock"]));
        (waits && !is_endless(length) && !has_own_clock).then_some(length)
    }
}

/// Whether a folder is named as `Shop.UnitTests` or `Shop.Test` is.
fn is_test_project(folder: &str) -> bool {
    (folder.contains('.') && folder.ends_with("Tests")) || folder.ends_with(".Test")
}

/// What an attribute makes of its method. Attributes go by how they end, as projects derive their own.
fn attribute_kind(attribute: Node) -> Option<ScopeKind> {
    let name = attribute.field_text("name").trim_end_matches("Attribute");
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if ends_with_any(&["Fact", "Theory", "Test", "TestMethod", "TestCase", "TestCaseSource"]) {
        Some(ScopeKind::Test)
    } else if ends_with_any(&["SetUp", "Initialize"]) {
        Some(ScopeKind::Setup)
    } else if ends_with_any(&["TearDown", "Cleanup"]) {
        Some(ScopeKind::Teardown)
    } else if name.ends_with("Benchmark") {
        Some(ScopeKind::Benchmark)
    } else {
        None
    }
}

/// Whether the chain of calls that starts with a task awaits it or blocks on it.
fn is_awaited(task: Node) -> bool {
    let is_in_chain =
        |node: &Node| matches!(node.role(), Role::Member | Role::Call | Role::Wrapper) && node.kind() != "argument";
    task.ancestors().take_while(is_in_chain).any(|link| {
        link.kind() == "await_expression" || link.text().ends_with(".Wait()") || link.text().ends_with(".GetResult()")
    })
}

fn is_endless(length: Node) -> bool {
    let length = length.text();
    length.contains("Infinite") || length.contains("MaxValue") || length == "-1"
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_c_sharp::LANGUAGE, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "identifier" | "implicit_parameter" => Role::Name,
        "member_access_expression" | "qualified_name" => Role::Member,
        "parenthesized_expression" | "await_expression" | "argument" | "generic_name" => Role::Wrapper,
        "invocation_expression" => Role::Call,
        "object_creation_expression" => Role::New,
        "argument_list" => Role::Arguments,
        "method_declaration"
        | "constructor_declaration"
        | "lambda_expression"
        | "anonymous_method_expression"
        | "local_function_statement" => Role::Function,
        "parameter_list" => Role::Parameters,
        "block" => Role::Block,
        "variable_declarator" | "assignment_expression" => Role::Assignment,
        "for_statement" | "foreach_statement" => Role::For,
        "while_statement" | "do_statement" => Role::While,
        "break_statement" | "return_statement" => Role::Jump,
        "if_statement" => Role::If,
        "binary_expression" => Role::Binary,
        "prefix_unary_expression" => Role::Unary,
        "attribute_list" => Role::Annotation,
        "string_literal"
        | "verbatim_string_literal"
        | "raw_string_literal"
        | "interpolated_string_expression"
        | "character_literal" => Role::String,
        "integer_literal" | "real_literal" => Role::Number,
        "type_argument_list" | "modifier" | "string_literal_content" | "string_content" | "escape_sequence" => {
            Role::Ignored
        }
        _ => Role::Other,
    }
}

static KNOWN_NAMES: KnownNames = KnownNames {
    sleeps: &["Thread.Sleep", "Task.Delay", "*.Thread.Sleep", "*.Task.Delay", "*.WaitForTimeoutAsync"],
    races_and_retries: &["Task.WhenAny", "Task.WaitAny", "*.SpinUntil"],
    random_draws: &["Random.Shared.*", "System.Random.Shared.*"],
    random_generators: &["new Random", "new System.Random"],
    properties: &["Now", "UtcNow", "Today", "Elapsed", "ElapsedMilliseconds", "TickCount"],
    wall_clocks: &[
        "*DateTime.Now",
        "*DateTime.UtcNow",
        "*DateTime.Today",
        "*DateTimeOffset.Now",
        "*DateTimeOffset.UtcNow",
    ],
    monotonic_clocks: &["Environment.TickCount", "Stopwatch.GetTimestamp"],
    elapsed_times: &[
        "*atch.Elapsed",
        "*.ElapsedMilliseconds",
        "sw.Elapsed",
        "timer.Elapsed",
        "Stopwatch.GetElapsedTime",
    ],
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
    global_writes: &["Environment.SetEnvironmentVariable", "System.Environment.SetEnvironmentVariable"],
    global_settings: &[
        "Directory.SetCurrentDirectory",
        "System.IO.Directory.SetCurrentDirectory",
        "Console.SetOut",
        "Console.SetError",
    ],
    port_listeners: &[
        "new TcpListener",
        "new UdpClient",
        "TcpListener.Create",
        "WireMockServer.Start",
        "*.ListenLocalhost",
        "*.ListenAnyIP",
    ],
    address_listeners: &["*.Bind", "*.Prefixes.Add", "*.UseUrls"],
    network_calls: &[
        "new HttpClient().*",
        "new WebClient().*",
        "WebRequest.Create().GetResponse*",
        "*.GotoAsync",
        "*.GoToUrl",
    ],
    host_calls: &["new TcpClient", "new TcpClient().Connect*", "Dns.GetHost*"],
    network_fakes: &["*.RouteAsync", "new HttpTest"],
    temp_folders: &["*Path.GetTempPath"],
    file_operations: &[
        "File.Write*",
        "File.Append*",
        "File.Create*",
        "File.Open*",
        "File.Read*",
        "File.Delete",
        "Directory.CreateDirectory",
        "Directory.Delete",
        "new FileStream",
        "new StreamWriter",
        "File.Exists",
    ],
    failing_waits: &["*.WaitAsync"],
    reporting_waits: &["*.Wait", "*.WaitOne", "*.WaitAll", "*.Join", "*.SpinUntil"],
    failures: &["Assert.Fail"],
    unordered_collections: &["new HashSet*", "new ConcurrentDictionary*", "new ConcurrentBag*", "*.ToHashSet"],
    unordered_listings: &["Directory.GetFiles", "Directory.GetDirectories", "Directory.Enumerate*"],
    awaitables: &[
        "Task.Delay",
        "Task.WhenAll",
        "*Assert.ThrowsAsync",
        "*Assert.ThrowsAnyAsync",
        "*Assert.ThrowsExceptionAsync",
        "*.ThrowAsync",
        "*.NotThrowAsync",
        "*.ThrowExactlyAsync",
        "*.ShouldThrowAsync",
    ],
    background_starts: &[
        "*Async",
        "Task.Run",
        "Task.Factory.StartNew",
        "*Thread().Start",
        "ThreadPool.QueueUserWorkItem",
    ],
    ..KnownNames::NONE
};
