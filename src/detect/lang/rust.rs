use super::{Language, Scope, ScopeKind, TestCode, Words, is_under, listed_delay};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Imports, Unit};
use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

pub static RUST: Language = Language {
    roles: &[
        (Role::Name, "identifier field_identifier type_identifier"),
        (Role::Member, "field_expression scoped_identifier"),
        (
            Role::Wrapper,
            "parenthesized_expression await_expression try_expression generic_function reference_expression type_cast_expression generic_type",
        ),
        (Role::Call, "call_expression"),
        (Role::Arguments, "arguments"),
        (Role::Function, "function_item closure_expression"),
        (Role::Parameters, "parameters closure_parameters"),
        (Role::Block, "block"),
        (Role::Assign, "let_declaration assignment_expression const_item static_item"),
        (Role::For, "for_expression"),
        (Role::While, "while_expression loop_expression"),
        (Role::Exit, "break_expression return_expression"),
        (Role::If, "if_expression"),
        (Role::Binary, "binary_expression"),
        (Role::Unary, "unary_expression"),
        (Role::Annotation, "attribute_item inner_attribute_item"),
        (Role::Text, "string_literal raw_string_literal char_literal"),
        (Role::Number, "integer_literal float_literal"),
        (Role::Noise, "mutable_specifier visibility_modifier type_arguments token_tree string_content"),
    ],
    words: &Words {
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
        races: &["*timeout", "*select", "*.race", "*.or"],
        fake_timers: &["*time.pause", "*.start_paused"],
        real_timers: &["*time.resume"],
        timer_advances: &["*time.advance"],
        fake_timer_marks: &["start_paused"],
        draws: &[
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
        not_draws: &["fastrand.seed", "fastrand.get_seed", "fastrand.Rng.with_seed"],
        generators: &["*Rng.seed_from_u64"],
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
        elapsed: &["*.elapsed"],
        assertions: &["assert*", "debug_assert*"],
        mocks: &["*.expect_*", "Mock*.new", "Mock*.default", "*.Mock*.new"],
        global_writes: &["*env.set_var"],
        ..Words::NONE
    },
    shadowable: &["thread_rng"],
    test_code: |path| {
        if is_under(path, &["tests"]) || path.ends_with("/tests.rs") { TestCode::Whole } else { TestCode::Marked }
    },
    is_marked,
    prepare,
    import,
    scope,
    delay,
    ..Language::new(&["rs"], || tree_sitter_rust::LANGUAGE.into())
};

/// A macro's arguments are plain tokens to the parser, so the common ones are dressed as calls.
fn prepare(text: &str) -> Cow<'_, str> {
    static MACRO: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(?:(?:debug_)?assert(?:_eq|_ne)?!\(|format!\(|vec!\[)").expect("a valid pattern")
    });
    MACRO.replace_all(
        text,
        |found: &Captures| if &found[0] == "vec![" { "    [".into() } else { found[0].replace('!', " ") },
    )
}

/// What stands between the brackets of each of an item's attributes, without spaces.
fn attributes(item: Node) -> impl Iterator<Item = String> {
    let before =
        std::iter::successors(item.previous(), |it| it.previous()).take_while(|it| it.kind() == "attribute_item");
    let inside = item.children().take_while(|it| it.kind() == "inner_attribute_item");
    before.chain(inside).map(|it| it.text().trim_matches(['#', '!', '[', ']']).split_whitespace().collect())
}

fn is_test(attribute: &str) -> bool {
    let name = attribute.split('(').next().unwrap_or_default().rsplit("::").next().unwrap_or_default();
    matches!(name, "test" | "rstest" | "test_case" | "quickcheck" | "wasm_bindgen_test" | "async_test")
}

fn is_marked(node: Node) -> bool {
    let only_in_tests = |it: &str| {
        it == "cfg(test)"
            || (it.starts_with("cfg(all(")
                && (it.contains("all(test,") || it.contains(",test)") || it.contains(",test,")))
    };
    node.ancestors().flat_map(attributes).any(|it| only_in_tests(&it) || is_test(&it))
}

fn import(node: Node, imports: &mut Imports) {
    if node.kind() != "use_declaration" {
        return;
    }
    let mut pending = Vec::from_iter(node.first().map(|tree| (String::new(), tree)));
    while let Some((prefix, tree)) = pending.pop() {
        let full = |path: &str| {
            format!("{prefix}{}", path.trim_start_matches("::").replace("::", ".")).trim_end_matches(".self").to_owned()
        };
        match tree.kind() {
            "use_list" => pending.extend(tree.children().map(|it| (prefix.clone(), it))),
            "scoped_use_list" => {
                pending.extend(tree.field("list").map(|list| (full(tree.field_text("path")) + ".", list)))
            }
            "use_wildcard" => imports.wildcards.push(full(tree.text().trim_end_matches("::*"))),
            "use_as_clause" => imports.add(tree.field_text("alias"), full(tree.field_text("path"))),
            _ => {
                let full = full(tree.text());
                imports.add(full.rsplit('.').next().unwrap_or_default(), &full);
            }
        }
    }
}

fn scope<'a>(_: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    let kind = match node.kind() {
        "mod_item" => ScopeKind::Group,
        "function_item" if attributes(node).any(|it| is_test(&it)) => ScopeKind::Test,
        "function_item" if attributes(node).any(|it| it == "bench") => ScopeKind::NotRun,
        _ => return None,
    };
    Scope::named(kind, node, node.field("name")?)
}

/// An asynchronous sleep that is not awaited on the spot is a timer to race or to test.
fn delay<'a>(unit: &Unit<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    let blocks = call.path.ends_with("thread.sleep") || call.node.parent()?.kind() == "await_expression";
    listed_delay(unit, call).filter(|_| blocks)
}
