//! Ruby, with RSpec and Minitest.

use super::language::{Language, TestCode};
use super::paths::is_under;
use super::rspec_style;
use crate::detect::semantics::{Imports, KnownNames, Names, Scope, ScopeKind, Scopes};
use crate::detect::syntax::{Grammar, Node, Role};
use std::sync::LazyLock;

pub struct Ruby;

impl Language for Ruby {
    fn extensions(&self) -> &'static [&'static str] {
        &["rb"]
    }

    fn grammar(&self) -> &'static Grammar {
        &GRAMMAR
    }

    fn known_names(&self) -> &'static KnownNames {
        &KNOWN_NAMES
    }

    fn line_comment(&self) -> &'static str {
        "#"
    }

    fn counts_in_seconds(&self) -> bool {
        true
    }

    fn test_code(&self, path: &str) -> TestCode {
        let is_named_as_test = path.ends_with("_spec.rb") || path.ends_with("_test.rb");
        TestCode::whole_if(is_named_as_test || is_under(path, &["spec", "test"]))
    }

    /// Ruby's `require` loads a file, and gives nothing a new name.
    fn read_import(&self, _node: Node, _imports: &mut Imports) {}

    fn scope<'a>(&self, names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        match node.kind() {
            "call" if node.child(Role::Function).is_some() => {
                let callee = names.callee(node);
                rspec_style::scope(node, without_mark(callee.trim_start_matches("RSpec."))).map(with_second_title)
            }
            "class" => Scope::of_definition(ScopeKind::Group, node),
            "method" => Scope::of_definition(minitest_kind(node.field_text("name"))?, node),
            _ => None,
        }
    }

    /// An example without a title would otherwise have its group's name.
    fn full_names<'a>(&self, scopes: &Scopes<'a>, scope: &Scope<'a>) -> Vec<String> {
        let name = scopes.full_name(scope);
        let is_untitled = scope.kind == ScopeKind::Test && scope.name.is_empty() && !name.is_empty();
        vec![if is_untitled { format!("{name}::(untitled)") } else { name }]
    }
}

/// `fit` focuses an example and `xit` skips it, and neither changes its name.
fn without_mark(callee: &str) -> &str {
    let is_markable = |rest: &&str| matches!(*rest, "describe" | "context" | "it" | "specify" | "example");
    callee.strip_prefix(['f', 'x']).filter(is_markable).unwrap_or(callee)
}

/// `describe Cart, "#total"` is as one group inside another.
fn with_second_title(mut scope: Scope) -> Scope {
    let second = scope.node.arguments().nth(1).filter(|argument| argument.is(Role::String));
    if let Some(title) = second.filter(|_| scope.kind == ScopeKind::Group) {
        scope.name = format!("{}::{}", scope.name, title.unquoted());
    }
    scope
}

fn minitest_kind(method_name: &str) -> Option<ScopeKind> {
    match method_name {
        "setup" => Some(ScopeKind::Setup),
        "teardown" => Some(ScopeKind::Teardown),
        name if name.starts_with("test_") => Some(ScopeKind::Test),
        _ => None,
    }
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_ruby::LANGUAGE, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "identifier" | "constant" | "instance_variable" => Role::Name,
        "scope_resolution" => Role::Member,
        "parenthesized_statements" => Role::Wrapper,
        "call" => Role::Call,
        "argument_list" => Role::Arguments,
        "method" | "singleton_method" | "block" | "do_block" => Role::Function,
        "method_parameters" | "block_parameters" => Role::Parameters,
        "body_statement" | "block_body" | "do" | "then" => Role::Block,
        "assignment" => Role::Assignment,
        "for" => Role::For,
        "while" | "until" | "while_modifier" | "until_modifier" => Role::While,
        "break" | "return" | "retry" => Role::Jump,
        "if" | "unless" | "if_modifier" | "unless_modifier" => Role::If,
        "binary" => Role::Binary,
        "unary" => Role::Unary,
        "string" | "heredoc_body" | "regex" => Role::String,
        "integer" | "float" => Role::Number,
        "string_content" | "heredoc_content" | "escape_sequence" => Role::Ignored,
        _ => Role::Other,
    }
}

static KNOWN_NAMES: KnownNames = KnownNames {
    sleeps: &["sleep", "Kernel.sleep"],
    races_and_retries: &["eventually", "wait_for", "wait_until"],
    frozen_clocks: &["Timecop.freeze", "Timecop.travel", "travel_to", "travel", "freeze_time"],
    real_timers: &["Timecop.return", "travel_back", "unfreeze_time"],
    patchers: &["receive", "*.stub", "*.stubs", "*.expects"],
    random_draws: &["rand", "Kernel.rand", "Random.rand", "Random.bytes", "*.sample", "*.shuffle", "*.shuffle!"],
    random_generators: &["Random.new"],
    seeds: &["srand", "Kernel.srand", "Random.srand"],
    wall_clocks: &[
        "Time.now",
        "Time.current",
        "Time.zone.now",
        "Time.zone.today",
        "Date.today",
        "Date.current",
        "DateTime.now",
    ],
    monotonic_clocks: &["Process.clock_gettime"],
    elapsed_times: &["Benchmark.realtime"],
    assertions: &["expect*", "assert*", "refute*", "*.must_*", "*.should", "is_expected.*"],
    mocks: &[
        "double",
        "instance_double",
        "class_double",
        "spy",
        "instance_spy",
        "receive",
        "receive_messages",
        "receive_message_chain",
        "*.stubs",
        "*.expects",
        "Minitest.Mock.new",
    ],
    exits: &["exit", "exit!", "Kernel.exit", "Process.exit"],
    global_tables: &["ENV"],
    global_updates: &["ENV.store", "ENV.update", "ENV.merge!"],
    global_settings: &["Dir.chdir"],
    port_listeners: &["TCPServer.new", "TCPServer.open", "Socket.tcp_server_sockets"],
    address_listeners: &["*.bind", "WEBrick.HTTPServer.new", "*.add_tcp_listener"],
    network_calls: &[
        "Net.HTTP.get",
        "Net.HTTP.get_response",
        "Net.HTTP.post",
        "Net.HTTP.post_form",
        "URI.open",
        "HTTParty.get",
        "HTTParty.post",
        "Faraday.get",
        "Faraday.post",
        "RestClient.get",
        "RestClient.post",
        "HTTP.get",
        "HTTP.post",
        "Excon.get",
    ],
    host_calls: &["TCPSocket.new", "TCPSocket.open", "Socket.tcp", "Net.HTTP.start", "Resolv.getaddress"],
    network_fakes: &["*stub_request", "VCR.*", "WebMock.*", "FakeWeb.*", "Excon.stub"],
    temp_folders: &["Dir.tmpdir"],
    file_operations: &[
        "File.open",
        "File.new",
        "File.write",
        "File.binwrite",
        "File.read",
        "File.delete",
        "File.unlink",
        "IO.write",
        "Dir.mkdir",
        "FileUtils.*",
        "CSV.open",
        "UNIXServer.new",
        "File.exist?",
    ],
    slow_waits: &["Timeout.timeout"],
    reporting_waits: &["*.wait", "*.join", "*.pop", "*.wait_for_termination"],
    failures: &["flunk", "fail", "raise"],
    unordered_listings: &["Dir.entries", "Dir.children", "Dir.each_child"],
    background_starts: &["Thread.new", "Thread.start"],
    setup_files: &[
        "spec_helper.rb",
        "rails_helper.rb",
        "test_helper.rb",
        "helper.rb",
        "support/webmock.rb",
        "support/vcr.rb",
    ],
    runner_configs: &[".rspec"],
    suite_hooks: &[
        "before", "after", "around", "setup", "teardown", "include", "extend", "Dir[", "Dir.glob", ".require",
    ],
    ..KnownNames::NONE
};
