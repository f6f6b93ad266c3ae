//! Rust, whose tests may share a file with the code that they test.

use super::language::{Language, TestCode, known_sleep_length};
use super::paths::is_under;
use crate::detect::semantics::{Call, Calls, Imports, KnownNames, Names, Scope, ScopeKind};
use crate::detect::syntax::{Grammar, Node, Role};
use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

/// The openings of the macros whose arguments are ordinary expressions.
static EXPRESSION_MACRO: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(?:(?:debug_)?assert(?:_eq|_ne)?!\(|format!\(|vec!\[)").expect("the pattern is valid")
});

pub struct Rust;

impl Language for Rust {
    fn extensions(&self) -> &'static [&'static str] {
        &["rs"]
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
        if is_under(path, &["tests"]) || path.ends_with("/tests.rs") { TestCode::Whole } else { TestCode::MarkedParts }
    }

    fn read_import(&self, node: Node, imports: &mut Imports) {
        if node.kind() == "use_declaration"
            && let Some(tree) = node.first_child()
        {
            read_use_tree("", tree, imports);
        }
    }

    fn scope<'a>(&self, _names: &Names<'a>, node: Node<'a>) -> Option<Scope<'a>> {
        let kind = match node.kind() {
            "mod_item" => ScopeKind::Group,
            "function_item" if attributes(node).any(|attribute| declares_test(&attribute)) => ScopeKind::Test,
            "function_item" if attributes(node).any(|attribute| attribute == "bench") => ScopeKind::Benchmark,
            _ => return None,
        };
        Scope::of_definition(kind, node)
    }

    /// A macro's arguments are plain tokens to the parser, so the common macros are rewritten as calls and arrays.
    fn text_to_parse<'t>(&self, text: &'t str) -> Cow<'t, str> {
        EXPRESSION_MACRO.replace_all(text, |found: &Captures| match &found[0] {
            "vec![" => "    [".to_owned(),
            opening => opening.replace('!', " "),
        })
    }

    fn is_marked_as_test(&self, node: Node) -> bool {
        let mut around = node.ancestors().flat_map(attributes);
        around.any(|attribute| compiles_only_in_tests(&attribute) || declares_test(&attribute))
    }

    fn sleep_length<'a>(&self, _names: &Names<'a>, _calls: &Calls<'a>, call: &Call<'a>) -> Option<Node<'a>> {
        // An asynchronous sleep that is not awaited on the spot is a timer to race against, or the thing under test.
        let waits = call.path.ends_with("thread.sleep") || call.node.has_parent_of_kind("await_expression");
        if waits { known_sleep_length(&KNOWN_NAMES, call) } else { None }
    }
}

/// Adds what a part of a `use` declaration imports. `prefix` is the dotted path of the lists around that part.
fn read_use_tree(prefix: &str, tree: Node, imports: &mut Imports) {
    let dotted = |path: &str| {
        let path = path.trim_start_matches("::").replace("::", ".");
        format!("{prefix}{path}").trim_end_matches(".self").to_owned()
    };
    match tree.kind() {
        "use_list" => {
            for item in tree.children() {
                read_use_tree(prefix, item, imports);
            }
        }
        "scoped_use_list" => {
            if let Some(list) = tree.field("list") {
                read_use_tree(&format!("{}.", dotted(tree.field_text("path"))), list, imports);
            }
        }
        "use_wildcard" => imports.add_wildcard(dotted(tree.text().trim_end_matches("::*"))),
        "use_as_clause" => imports.add(tree.field_text("alias"), dotted(tree.field_text("path"))),
        _ => {
            let path = dotted(tree.text());
            imports.add(path.rsplit('.').next().unwrap_or_default(), &path);
        }
    }
}

/// The attributes of an item, without their brackets and spaces: `cfg(test)`, `tokio::test`.
fn attributes(item: Node) -> impl Iterator<Item = String> {
    let before = std::iter::successors(item.previous_sibling(), |sibling| sibling.previous_sibling());
    let outer = before.take_while(|sibling| sibling.kind() == "attribute_item");
    let inner = item.children().take_while(|child| child.kind() == "inner_attribute_item");
    outer.chain(inner).map(|attribute| attribute.text().trim_matches(['#', '!', '[', ']']).split_whitespace().collect())
}

fn declares_test(attribute: &str) -> bool {
    let path = attribute.split('(').next().unwrap_or_default();
    let name = path.rsplit("::").next().unwrap_or_default();
    matches!(name, "test" | "rstest" | "test_case" | "quickcheck" | "wasm_bindgen_test" | "async_test")
}

fn compiles_only_in_tests(attribute: &str) -> bool {
    let lists_test = || ["all(test,", ",test)", ",test,"].iter().any(|place| attribute.contains(place));
    attribute == "cfg(test)" || (attribute.starts_with("cfg(all(") && lists_test())
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_rust::LANGUAGE, role_of));

fn role_of(kind: &str) -> Role {
    match kind {
        "identifier" | "field_identifier" | "type_identifier" => Role::Name,
        "field_expression" | "scoped_identifier" => Role::Member,
        "parenthesized_expression"
        | "await_expression"
        | "try_expression"
        | "generic_function"
        | "reference_expression"
        | "type_cast_expression"
        | "generic_type" => Role::Wrapper,
        "call_expression" => Role::Call,
        "arguments" => Role::Arguments,
        "function_item" | "closure_expression" => Role::Function,
        "parameters" | "closure_parameters" => Role::Parameters,
        "block" => Role::Block,
        "let_declaration" | "assignment_expression" | "const_item" | "static_item" => Role::Assignment,
        "for_expression" => Role::For,
        "while_expression" | "loop_expression" => Role::While,
        "break_expression" | "return_expression" => Role::Jump,
        "if_expression" => Role::If,
        "binary_expression" => Role::Binary,
        "unary_expression" => Role::Unary,
        "attribute_item" | "inner_attribute_item" => Role::Annotation,
        "string_literal" | "raw_string_literal" | "char_literal" => Role::String,
        "integer_literal" | "float_literal" => Role::Number,
        "mutable_specifier" | "visibility_modifier" | "type_arguments" | "token_tree" | "string_content" => {
            Role::Ignored
        }
        _ => Role::Other,
    }
}

static KNOWN_NAMES: KnownNames = KnownNames {
    sleeps: &[
        "std.thread.sleep",
        "thread.sleep",
        "tokio.time.sleep",
        "time.sleep",
        "async_std.task.sleep",
        "task.sleep",
        "*Timer.after",
        "actix_rt.time.sleep",
    ],
    races_and_retries: &["*timeout", "*select", "*.race", "*.or"],
    fake_timers: &["*time.pause", "*.start_paused"],
    real_timers: &["*time.resume"],
    timer_advances: &["*time.advance"],
    fake_timer_markers: &["start_paused"],
    random_draws: &[
        "rand.thread_rng",
        "rand.rng",
        "rand.random",
        "rand.random_*",
        "thread_rng",
        "*Rng.from_entropy",
        "*Rng.from_os_rng",
        "*ThreadRng.default",
        "fastrand.*",
    ],
    not_random_draws: &["fastrand.seed", "fastrand.get_seed", "fastrand.Rng.with_seed"],
    random_generators: &["*Rng.seed_from_u64"],
    seeds: &["fastrand.seed"],
    wall_clocks: &[
        "*SystemTime.now",
        "*Utc.now",
        "*Local.now",
        "*OffsetDateTime.now_utc",
        "*Timestamp.now",
        "*Zoned.now",
    ],
    monotonic_clocks: &["*Instant.now"],
    elapsed_times: &["*.elapsed"],
    assertions: &["assert*", "debug_assert*"],
    mocks: &["*.expect_*", "Mock*.new", "Mock*.default"],
    global_writes: &["env.set_var", "std.env.set_var"],
    global_settings: &["*env.set_current_dir"],
    address_listeners: &["*.bind", "*warp.serve().run"],
    network_calls: &["reqwest.get", "reqwest.blocking.get", "reqwest.*.send", "ureq.*.call"],
    host_calls: &["*TcpStream.connect"],
    temp_folders: &["*env.temp_dir"],
    file_operations: &[
        "*File.create",
        "*File.open",
        "*OpenOptions.new()*",
        "*fs.write",
        "*fs.read",
        "*fs.read_to_string",
        "*fs.create_dir",
        "*fs.create_dir_all",
        "*fs.remove_file",
        "*fs.remove_dir_all",
        "*UnixListener.bind",
    ],
    reporting_waits: &["*.recv_timeout", "*time.timeout", "*future.timeout", "timeout"],
    unordered_collections: &[
        "*HashMap.new",
        "*HashSet.new",
        "*HashMap.from",
        "*HashSet.from",
        "*HashMap.from_iter",
        "*HashSet.from_iter",
        "*HashMap.default",
        "*HashSet.default",
        "*HashMap.with_capacity",
        "*HashSet.with_capacity",
    ],
    unordered_listings: &["*fs.read_dir"],
    awaitables: &["tokio.time.sleep", "tokio.time.timeout", "async_std.task.sleep"],
    background_starts: &["*thread.spawn", "tokio.spawn", "*task.spawn", "*task.spawn_blocking"],
    shadowable: &["thread_rng"],
    ..KnownNames::NONE
};
