//! PHP, with PHPUnit and Pest.

use super::language::{Language, TestCode};
use super::paths::{is_test_class_file, is_under};
use super::rspec_style;
use crate::detect::semantics::{Imports, KnownNames, Names, Scope, ScopeKind};
use crate::detect::syntax::{Grammar, Node, Role};
use std::sync::LazyLock;

pub struct Php;

impl Language for Php {
    fn extensions(&self) -> &'static [&'static str] {
        &["php"]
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

    fn counts_in_seconds(&self) -> bool {
        true
    }

    fn test_code(&self, path: &str) -> TestCode {
        let is_test_file = is_test_class_file(path) || is_under(path, &["test", "tests"]);
        TestCode::whole_if(is_test_file && !is_under(path, &["vendor"]))
    }

    /// Classes go by their simple names, without their namespaces, so only an alias needs an entry.
    fn read_import(&self, node: Node, imports: &mut Imports) {
        if node.kind() == "namespace_use_clause"
            && let Some(qualified_name) = node.first_child()
            && let Some(alias) = node.field("alias")
        {
            imports.add(alias.text(), qualified_name.text().rsplit('\\').next().unwrap_or_default());
        }
    }

    fn scope<'a>(&self, names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        match node.kind() {
            "class_declaration" => Scope::of_definition(ScopeKind::Group, node),
            "method_declaration" => Scope::of_definition(method_kind(node)?, node),
            "function_call_expression" => rspec_style::scope(node, &names.callee(node)),
            _ => None,
        }
    }
}

fn method_kind(method: Node) -> Option<ScopeKind> {
    let name = method.field_text("name");
    if name.starts_with("setUp") {
        Some(ScopeKind::Setup)
    } else if name.starts_with("tearDown") {
        Some(ScopeKind::Teardown)
    } else if (name.starts_with("test") || has_test_tag(method)) && method.enclosing_function().is_none() {
        Some(ScopeKind::Test)
    } else {
        None
    }
}

/// Whether a method has the attribute `#[Test]`, or `@test` in its docblock.
fn has_test_tag(method: Node) -> bool {
    // Comments are not nodes, so the docblock is the text between the method and whatever comes before it.
    let before = method.previous_sibling().or_else(|| method.parent()?.previous_sibling());
    let docblock = before.map_or("", |before| before.text_up_to(method));
    docblock.split_whitespace().any(|word| word == "@test") || method.field_text("attributes").contains("Test]")
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_php::LANGUAGE_PHP, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "name" | "variable_name" => Role::Name,
        "member_access_expression" | "nullsafe_member_access_expression" | "qualified_name" => Role::Member,
        "parenthesized_expression" | "argument" => Role::Wrapper,
        "function_call_expression"
        | "member_call_expression"
        | "nullsafe_member_call_expression"
        | "scoped_call_expression" => Role::Call,
        "object_creation_expression" => Role::New,
        "arguments" => Role::Arguments,
        "function_definition" | "method_declaration" | "anonymous_function" | "arrow_function" => Role::Function,
        "formal_parameters" => Role::Parameters,
        "compound_statement" => Role::Block,
        "assignment_expression" | "const_element" => Role::Assignment,
        "for_statement" | "foreach_statement" => Role::For,
        "while_statement" | "do_statement" => Role::While,
        "break_statement" | "return_statement" => Role::Jump,
        "if_statement" => Role::If,
        "binary_expression" => Role::Binary,
        "unary_op_expression" => Role::Unary,
        "attribute_list" => Role::Annotation,
        "string" | "encapsed_string" | "heredoc" | "nowdoc" => Role::String,
        "integer" | "float" => Role::Number,
        "namespace_name" | "string_content" | "escape_sequence" => Role::Ignored,
        _ => Role::Other,
    }
}

static KNOWN_NAMES: KnownNames = KnownNames {
    sleeps: &["sleep", "usleep"],
    races_and_retries: &["retry", "*.waitUsing", "*.waitUntil"],
    fake_timers: &["ClockMock.withClockMock"],
    frozen_clocks: &["*.setTestNow", "*.travelTo", "*.freezeTime", "*.freezeSecond"],
    random_draws: &["rand", "mt_rand", "array_rand", "shuffle", "str_shuffle", "lcg_value"],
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
    global_tables: &["$_ENV"],
    // PHPUnit itself puts the working folder back.
    global_settings: &["date_default_timezone_set"],
    port_listeners: &["socket_create_listen", "new TcpServer"],
    address_listeners: &["stream_socket_server", "socket_bind", "new SocketServer"],
    network_calls: &[
        "file_get_contents",
        "fopen",
        "get_headers",
        "curl_exec",
        "new Client().*",
        "Http.get",
        "Http.post",
    ],
    host_calls: &["fsockopen", "stream_socket_client", "gethostbyname", "dns_get_record"],
    network_fakes: &["Http.fake", "VCR.*", "stream_wrapper_register"],
    temp_folders: &["sys_get_temp_dir"],
    file_operations: &[
        "file_put_contents",
        "file_get_contents",
        "fopen",
        "mkdir",
        "touch",
        "unlink",
        "rmdir",
        "file_exists",
    ],
    unordered_listings: &["new FilesystemIterator", "new DirectoryIterator", "new RecursiveDirectoryIterator"],
    background_starts: &["*Async"],
    slow_waits: &["$client.get", "$client.post", "$client.request", "Http.timeout", "*process.setTimeout"],
    setup_files: &["TestCase.php", "Pest.php"],
    runner_configs: &["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"],
    suite_hooks: &[
        "backupGlobals=\"true\"",
        "processIsolation=\"true\"",
        "<listener",
        "<extension",
        "uses(",
        "pest()",
        "Each(",
    ],
    shadowable: &["sleep", "time"],
    ..KnownNames::NONE
};
