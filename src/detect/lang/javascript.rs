//! JavaScript and TypeScript.

use super::{Language, Scope, ScopeKind, TestCode, Words, file_name, is_under, whole_if};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Imports, Unit};

pub static JAVASCRIPT: Language = dialect(&["js", "jsx", "mjs", "cjs"], || tree_sitter_javascript::LANGUAGE.into());
pub static TYPESCRIPT: Language = dialect(&["ts", "mts", "cts"], || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into());
pub static TSX: Language = dialect(&["tsx"], || tree_sitter_typescript::LANGUAGE_TSX.into());

const fn dialect(endings: &'static [&'static str], load: fn() -> tree_sitter::Language) -> Language {
    let mut language = Language::new(endings, load);
    language.roles = &[
        (
            Role::Name,
            "identifier property_identifier shorthand_property_identifier shorthand_property_identifier_pattern",
        ),
        (Role::Member, "member_expression"),
        (
            Role::Wrapper,
            "parenthesized_expression await_expression non_null_expression as_expression satisfies_expression",
        ),
        (Role::Call, "call_expression"),
        (Role::New, "new_expression"),
        (Role::Arguments, "arguments"),
        (
            Role::Function,
            "function_declaration function_expression arrow_function method_definition generator_function generator_function_declaration",
        ),
        (Role::Parameters, "formal_parameters"),
        (Role::Block, "statement_block"),
        (Role::Assign, "variable_declarator assignment_expression"),
        (Role::For, "for_statement for_in_statement"),
        (Role::While, "while_statement do_statement"),
        (Role::Exit, "break_statement return_statement"),
        (Role::If, "if_statement"),
        (Role::Binary, "binary_expression"),
        (Role::Unary, "unary_expression"),
        (Role::Text, "string template_string regex"),
        (Role::Number, "number"),
        (Role::Noise, "type_annotation type_arguments type_parameters optional_chain string_fragment escape_sequence"),
    ];
    language.words = &WORDS;
    language.shadowable = &["Math", "Date", "setTimeout", "performance"];
    language.test_code = test_code;
    language.import = import;
    language.scope = scope;
    language.delay = delay;
    language.has_selectors = true;
    language
}

static WORDS: Words = Words {
    sleeps: &["*.waitForTimeout", "*river.sleep", "browser.sleep", "browser.pause", "cy.wait"],
    races: &["Promise.race", "Promise.any", "*waitFor", "*waitUntil", "*.poll", "*retry", "*.toPass"],
    fake_timers: &[
        "*useFakeTimers",
        "*FakeTimers.install",
        "*fake-timers.install",
        "*mock.timers.enable",
        "cy.clock",
        "*.clock.install",
        "jasmine.clock().install",
        "*fakeAsync",
        "*withFakeTimers",
    ],
    real_timers: &["*useRealTimers"],
    timer_advances: &["*.advanceTimers*", "*.runAllTimers*", "*.runOnlyPendingTimers*", "*clock.tick*", "*timers.tick"],
    frozen_clocks: &["*.setSystemTime", "*ate.set", "*timekeeper.freeze", "*.setFixedTime", "*.mockDate", "*advanceTo"],
    patchers: &["*.spyOn", "spyOn", "*.stub", "*.stubGlobal", "*mock.method", "*.replace", "Object.defineProperty"],
    draws: &["Math.random", "_.random", "_.sample", "_.shuffle", "lodash.random", "lodash.sample", "lodash.shuffle"],
    seeds: &["*seedrandom"],
    wall_clocks: &["Date.now", "new Date", "moment", "dayjs", "DateTime.now", "luxon.DateTime.now"],
    monotonic_clocks: &["performance.now", "perf_hooks.performance.now", "process.hrtime.bigint"],
    assertions: &[
        "expect*",
        "assert*",
        "chai.*",
        "t.is",
        "t.true",
        "t.ok",
        "t.equal",
        "t.deepEqual",
        "t.assert*",
        "*.should.*",
    ],
    mocks: &[
        "jest.fn",
        "jest.spyOn",
        "jest.doMock",
        "vi.fn",
        "vi.spyOn",
        "vi.doMock",
        "spyOn",
        "jasmine.createSpy*",
        "*sinon.stub",
        "*sinon.spy",
        "*sinon.mock",
        "*sinon.fake",
        "sandbox.stub",
        "sandbox.spy",
        "*mock.fn",
        "*mock.method",
        "*.mockReturnValue*",
        "*.mockResolvedValue*",
        "*.mockRejectedValue*",
        "*.mockImplementation*",
    ],
    exits: &["process.exit"],
    global_tables: &["process.env"],
    ..Words::NONE
};

fn test_code(path: &str) -> TestCode {
    let name = file_name(path);
    let is_named = [".test.", ".spec.", ".cy."].iter().any(|mark| name.contains(mark));
    let never_runs = [".test-d.", ".spec-d.", ".d.ts", ".min.js"].iter().any(|mark| name.contains(mark));
    whole_if(
        (is_named || is_under(path, &["__tests__", "test", "tests", "e2e", "cypress"]))
            && !never_runs
            && !is_under(path, &["node_modules"]),
    )
}

/// Frameworks whose exports are known by their own names, as their globals are.
const FRAMEWORKS: [&str; 6] = ["vitest", "@jest/globals", "test", "@playwright/test", "mocha", "bun:test"];

fn import(node: Node, imports: &mut Imports) {
    let (module, names) = match node.kind() {
        "import_statement" => (node.field("source"), node.first()),
        "variable_declarator" => {
            let required = node
                .field("value")
                .filter(|it| it.is(Role::Call) && it.first().is_some_and(|it| it.text() == "require"));
            (required.and_then(|call| call.arguments().next()), node.first())
        }
        _ => return,
    };
    let (Some(module), Some(names)) = (module.map(|it| it.unquoted().trim_start_matches("node:")), names) else {
        return;
    };
    // Of other modules only the name is known, and `sleep` says the same from wherever it comes.
    let prefix = match module {
        "timers/promises" | "perf_hooks" | "lodash" | "assert" | "assert/strict" | "sinon" => format!("{module}."),
        _ => String::new(),
    };
    for item in names.subtree() {
        let (name, local) = match item.kind() {
            "import_specifier" => (item.field_text("name"), item.field("alias").or(item.field("name"))),
            "pair_pattern" => (item.field_text("key"), item.field("value")),
            "shorthand_property_identifier_pattern" => (item.text(), Some(item)),
            "identifier"
                if !prefix.is_empty()
                    && item
                        .parent()
                        .is_some_and(|it| it.kind() != "import_specifier" && it.kind() != "pair_pattern") =>
            {
                imports.add(item.text(), module);
                continue;
            }
            _ => continue,
        };
        if let Some(local) = local.filter(|_| !prefix.is_empty() || FRAMEWORKS.contains(&module)) {
            imports.add(local.text(), format!("{prefix}{name}"));
        }
    }
}

fn scope<'a>(unit: &Unit<'a>, node: Node<'a>) -> Option<Scope<'a>> {
    if !node.is(Role::Call) {
        return None;
    }
    let has_body = node.arguments().any(|it| it.is(Role::Function));
    let first = node.arguments().next().filter(|it| has_body || it.is(Role::Text))?;
    let callee = unit.callee(node);
    let words: Vec<&str> = callee.split('.').map(|word| word.trim_end_matches("()")).collect();
    let has = |any: &[&str]| words.iter().any(|word| any.contains(word));
    let modifiers = [
        "only",
        "skip",
        "todo",
        "each",
        "for",
        "concurrent",
        "sequential",
        "failing",
        "fails",
        "fixme",
        "fail",
        "slow",
        "serial",
        "parallel",
        "skipIf",
        "runIf",
        "shuffle",
        "describe",
    ];
    let is_plain = words[1..].iter().all(|word| modifiers.contains(word));
    let kind = match words[0] {
        _ if has(&["beforeEach", "beforeAll", "before"]) && words.len() <= 2 => ScopeKind::Setup,
        _ if has(&["afterEach", "afterAll", "after", "onTestFinished"]) && words.len() <= 2 => ScopeKind::Teardown,
        "bench" => ScopeKind::NotRun,
        _ if first.is(Role::Function) || node.arguments().count() < 2 => return None,
        "describe" | "context" | "suite" | "xdescribe" | "fdescribe" | "test"
            if is_plain && callee.contains("describe") =>
        {
            ScopeKind::Group
        }
        "context" | "suite" if is_plain => ScopeKind::Group,
        "it" | "test" | "specify" | "xit" | "fit" | "xtest" if is_plain => ScopeKind::Test,
        "t" if callee == "t.test" => ScopeKind::Test,
        _ => return None,
    };
    Some(Scope { kind, node, name: title(first), name_node: first })
}

/// What is only known when the test runs stays as `${…}`, which the runners take for a wildcard.
fn title(node: Node) -> String {
    match node.role() {
        Role::Text => {
            let inner = node.text().get(1..node.text().len().saturating_sub(1)).unwrap_or_default();
            let unescape = |part: &str| {
                part.replace("\\'", "'")
                    .replace("\\\"", "\"")
                    .replace("\\`", "`")
                    .replace("\\n", "\n")
                    .replace("\\t", "\t")
            };
            inner.split("\\\\").map(unescape).collect::<Vec<_>>().join("\\")
        }
        Role::Binary => node.children().map(title).collect(),
        Role::Function => String::new(),
        _ => format!("${{{}}}", node.text()),
    }
}

fn delay<'a>(unit: &Unit<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    let first = call.node.arguments().next()?;
    let is_awaited =
        |node: Node| node.ancestors().take_while(|it| it.is(Role::Wrapper)).any(|it| it.kind() == "await_expression");
    let is_length = |node: Node<'a>| {
        let value = unit.value(node);
        let sounds_like_time = ["ms", "time", "delay", "interval", "duration", "wait", "ttl"]
            .iter()
            .any(|word| node.text().to_lowercase().contains(word));
        value.is(Role::Number)
            || (value.is(Role::Binary) && value.subtree().any(|it| it.is(Role::Number)))
            || (matches!(value.role(), Role::Name | Role::Member) && sounds_like_time)
    };
    match &*call.path {
        "setTimeout" | "window.setTimeout" | "global.setTimeout" | "globalThis.setTimeout" => {
            // The whole job of the promise's executor, and nothing but resolving it.
            let executor = call.node.function()?;
            let promise = executor.passed_to().filter(|it| unit.callee(*it) == "new Promise" && is_awaited(*it))?;
            let resolve = executor.first()?.subtree().find(|it| it.is(Role::Name))?.text();
            let resolves = first.text() == resolve || unit.calls_in(first).map(|it| &*it.path).eq([resolve]);
            let is_alone = unit.calls_in(promise).all(|it| it.node == promise || call.node.contains(it.node));
            call.node.arguments().nth(1).filter(|_| resolves && is_alone)
        }
        _ if call.is(&["cy.wait", "cy.*.wait"]) => Some(first).filter(|it| is_length(*it)),
        _ if call.is(WORDS.sleeps) => Some(first),
        _ => {
            let is_helper = call.is(&[
                "sleep",
                "delay",
                "wait",
                "pause",
                "timers/promises.setTimeout",
                "timers/promises.scheduler.wait",
                "Bun.sleep",
                "Promise.delay",
                "*til.sleep",
                "*tils.sleep",
                "*tils.delay",
                "*elpers.sleep",
                "*elpers.delay",
            ]);
            Some(first).filter(|it| is_helper && is_awaited(call.node) && (is_length(*it) || call.name() == "sleep"))
        }
    }
}
