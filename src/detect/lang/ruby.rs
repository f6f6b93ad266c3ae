use super::{Language, Scope, ScopeKind, Words, is_under, whole_if};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::Unit;

pub static RUBY: Language = Language {
    roles: &[
        (Role::Name, "identifier constant instance_variable"),
        (Role::Member, "scope_resolution"),
        (Role::Wrapper, "parenthesized_statements"),
        (Role::Call, "call"),
        (Role::Arguments, "argument_list"),
        (Role::Function, "method singleton_method block do_block"),
        (Role::Parameters, "method_parameters block_parameters"),
        (Role::Block, "body_statement block_body do then"),
        (Role::Assign, "assignment"),
        (Role::For, "for"),
        (Role::While, "while until while_modifier until_modifier"),
        (Role::Exit, "break return retry"),
        (Role::If, "if unless if_modifier unless_modifier"),
        (Role::Binary, "binary"),
        (Role::Unary, "unary"),
        (Role::Text, "string heredoc_body regex"),
        (Role::Number, "integer float"),
        (Role::Noise, "string_content heredoc_content escape_sequence"),
    ],
    words: &Words {
        sleeps: &["sleep", "Kernel.sleep"],
        races: &["eventually", "wait_for", "wait_until"],
        frozen_clocks: &["Timecop.freeze", "Timecop.travel", "travel_to", "travel", "freeze_time"],
        real_timers: &["Timecop.return", "travel_back", "unfreeze_time"],
        patchers: &["receive", "*.stub", "*.stubs", "*.expects"],
        draws: &["rand", "Kernel.rand", "Random.rand", "Random.bytes", "*.sample", "*.shuffle", "*.shuffle!"],
        generators: &["Random.new"],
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
        elapsed: &["Benchmark.realtime"],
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
        ..Words::NONE
    },
    test_code: |path| {
        whole_if(path.ends_with("_spec.rb") || path.ends_with("_test.rb") || is_under(path, &["spec", "test"]))
    },
    scope,
    ..Language::new(&["rb"], || tree_sitter_ruby::LANGUAGE.into())
};

fn scope<'a>(unit: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    let kind = match (node.kind(), node.field_text("name")) {
        ("call", _) if node.child(Role::Function).is_some() => {
            return Scope::of_block(node, unit.callee(node).trim_start_matches("RSpec."));
        }
        ("class", _) => ScopeKind::Group,
        ("method", "setup") => ScopeKind::Setup,
        ("method", "teardown") => ScopeKind::Teardown,
        ("method", name) if name.starts_with("test_") => ScopeKind::Test,
        _ => return None,
    };
    Scope::named(kind, node, node.field("name")?)
}
