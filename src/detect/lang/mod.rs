//! One file per language: which files are tests, what its syntax means, and the names that matter to the rules.

mod csharp;
mod go;
mod java;
mod javascript;
mod kotlin;
mod php;
mod python;
mod ruby;
mod rust;

use super::tree::{Node, Role};
use super::unit::{Call, Imports, Unit, matches};
use std::borrow::Cow;
use std::sync::OnceLock;

const LANGUAGES: &[&Language] = &[
    &go::GO,
    &python::PYTHON,
    &javascript::JAVASCRIPT,
    &javascript::TYPESCRIPT,
    &javascript::TSX,
    &rust::RUST,
    &java::JAVA,
    &kotlin::KOTLIN,
    &csharp::CSHARP,
    &php::PHP,
    &ruby::RUBY,
];

pub fn of(path: &str) -> Option<&'static Language> {
    let (_, ending) = path.rsplit_once('.')?;
    LANGUAGES.iter().copied().find(|language| language.endings.contains(&ending))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestCode {
    None,
    Whole,
    /// Only what the file marks as such.
    Marked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Test,
    /// A class, module or `describe`.
    Group,
    /// Runs before each test of its group.
    Setup,
    Teardown,
    /// Never part of a test run, as a benchmark is not.
    NotRun,
}

pub struct Scope<'a> {
    pub kind: ScopeKind,
    pub node: Node<'a>,
    /// Its part of a test ID, and where the source names it.
    pub name: String,
    pub name_node: Node<'a>,
}

impl<'a> Scope<'a> {
    fn named(kind: ScopeKind, node: Node<'a>, name_node: Node<'a>) -> Option<Self> {
        Some(Self { kind, node, name: name_node.text().into(), name_node })
    }

    /// For the RSpec style, in which a call takes a title and a block.
    fn of_block(call: Node<'a>, callee: &str) -> Option<Self> {
        let kind = match callee {
            "describe" | "context" | "feature" | "shared_examples" => ScopeKind::Group,
            "it" | "specify" | "example" | "scenario" | "test" => ScopeKind::Test,
            "before" | "around" | "setup" | "beforeEach" | "beforeAll" | "config.before" | "config.around" => {
                ScopeKind::Setup
            }
            "after" | "teardown" | "afterEach" | "afterAll" | "at_exit" | "config.after" | "Minitest.after_run" => {
                ScopeKind::Teardown
            }
            _ => return None,
        };
        let title = call.arguments().next().filter(|it| !it.is(Role::Function));
        let name = title.map_or("", |it| if it.is(Role::Text) { it.unquoted() } else { it.text() });
        Some(Self { kind, node: call, name: name.into(), name_node: title.or(call.first())? })
    }
}

/// Call patterns, as [`matches`] reads them.
type Patterns = &'static [&'static str];

pub struct Words {
    pub sleeps: Patterns,
    /// Calls whose argument is a timeout arm, or a callback that they retry.
    pub races: Patterns,
    /// These take over sleeps and the clock.
    pub fake_timers: Patterns,
    pub real_timers: Patterns,
    pub timer_advances: Patterns,
    pub fake_timer_marks: Patterns,
    /// These take over the clock alone.
    pub frozen_clocks: Patterns,
    pub frozen_clock_marks: Patterns,
    /// Calls that replace what their arguments name.
    pub patchers: Patterns,
    pub draws: Patterns,
    pub not_draws: Patterns,
    /// Make a generator, which is unseeded if it gets nothing or the time.
    pub generators: Patterns,
    pub seeds: Patterns,
    pub wall_clocks: Patterns,
    pub monotonic_clocks: Patterns,
    pub elapsed: Patterns,
    pub assertions: Patterns,
    pub mocks: Patterns,
    /// Members that are read like fields but act like calls.
    pub properties: Patterns,
    pub exits: Patterns,
    /// Calls that set a value for the whole process, and tables that hold such values.
    pub global_writes: Patterns,
    pub global_tables: Patterns,
}

impl Words {
    const NONE: Self = Self {
        sleeps: &[],
        races: &[],
        fake_timers: &[],
        real_timers: &[],
        timer_advances: &[],
        fake_timer_marks: &[],
        frozen_clocks: &[],
        frozen_clock_marks: &[],
        patchers: &[],
        draws: &[],
        not_draws: &[],
        generators: &[],
        seeds: &[],
        wall_clocks: &[],
        monotonic_clocks: &[],
        elapsed: &[],
        assertions: &[],
        mocks: &[],
        properties: &[],
        exits: &[],
        global_writes: &[],
        global_tables: &[],
    };

    /// Whether a path is spelled out here, so that a wildcard import may be taken to have brought it.
    pub fn knows(&self, path: &str) -> bool {
        let lists =
            [self.sleeps, self.draws, self.generators, self.seeds, self.wall_clocks, self.monotonic_clocks, self.mocks];
        let begins =
            |pattern: &&str| pattern.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        lists.iter().any(|list| list.iter().any(begins))
    }
}

pub struct Language {
    pub endings: &'static [&'static str],
    load: fn() -> tree_sitter::Language,
    roles: &'static [(Role, &'static str)],
    pub words: &'static Words,
    /// Heads of paths that mean something else when a local binding has their name.
    pub shadowable: &'static [&'static str],
    pub test_code: fn(&str) -> TestCode,
    /// For [`TestCode::Marked`]: whether a node is inside the marked part.
    pub is_marked: fn(Node) -> bool,
    /// Rewrites the text for the parser, keeping every offset.
    pub prepare: fn(&str) -> Cow<str>,
    pub import: fn(Node, &mut Imports),
    pub scope: for<'a> fn(&Unit<'a>, Node<'a>) -> Option<Scope<'a>>,
    /// For a call that the words alone cannot settle: the expression that says how long it waits.
    pub delay: for<'a> fn(&Unit<'a>, &Call<'a>) -> Option<Node<'a>>,
    /// For a language without assertions: whether this `if` fails the test.
    pub fails_test: for<'a> fn(&Unit<'a>, Node<'a>) -> bool,
    pub has_selectors: bool,
    /// Between the names in a test's ID.
    pub separator: &'static str,
}

impl Language {
    const fn new(endings: &'static [&'static str], load: fn() -> tree_sitter::Language) -> Self {
        Self {
            endings,
            load,
            roles: &[],
            words: &Words::NONE,
            shadowable: &[],
            test_code: |_| TestCode::None,
            is_marked: |_| true,
            prepare: |text| Cow::Borrowed(text),
            import: |_, _| {},
            scope: |_, _| None,
            delay: listed_delay,
            fails_test: |_, _| false,
            has_selectors: false,
            separator: "::",
        }
    }

    pub fn grammar(&self) -> &'static Grammar {
        static LOADED: [OnceLock<Grammar>; LANGUAGES.len()] = [const { OnceLock::new() }; LANGUAGES.len()];
        let slot = LANGUAGES.iter().position(|language| language.endings == self.endings).unwrap_or_default();
        LOADED[slot].get_or_init(|| Grammar::new((self.load)(), self.roles))
    }
}

fn listed_delay<'a>(unit: &Unit<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    call.node.arguments().next().filter(|_| matches(unit.language.words.sleeps, &call.path))
}

/// A grammar's node kinds and fields, looked up once.
pub struct Grammar {
    pub language: tree_sitter::Language,
    kinds: Vec<(String, Role)>,
    fields: Vec<String>,
}

impl Grammar {
    /// Each entry of `roles` lists its node kinds, with spaces between.
    fn new(language: tree_sitter::Language, roles: &[(Role, &str)]) -> Self {
        let roles: std::collections::HashMap<_, _> =
            roles.iter().flat_map(|(role, kinds)| kinds.split_whitespace().map(|kind| (kind, *role))).collect();
        let kinds = (0..language.node_kind_count() as u16).map(|id| {
            let kind = language.node_kind_for_id(id).unwrap_or_default();
            let role = match roles.get(kind) {
                _ if !language.node_kind_is_named(id) => Role::Noise,
                _ if kind.ends_with("comment") => Role::Comment,
                role => role.copied().unwrap_or_default(),
            };
            (kind.into(), role)
        });
        let fields =
            (0..=language.field_count() as u16).map(|id| language.field_name_for_id(id).unwrap_or_default().into());
        Self { kinds: kinds.collect(), fields: fields.collect(), language }
    }

    pub fn role(&self, kind: u16) -> Role {
        self.kinds.get(usize::from(kind)).map_or(Role::Error, |(_, role)| *role)
    }

    pub fn kind(&self, kind: u16) -> &str {
        self.kinds.get(usize::from(kind)).map_or("ERROR", |(name, _)| name)
    }

    pub fn field(&self, field: u16) -> &str {
        self.fields.get(usize::from(field)).map_or("", String::as_str)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_named_for_tests(path: &str) -> bool {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    stem.ends_with("Test") || stem.ends_with("Tests")
}

fn is_under(path: &str, folders: &[&str]) -> bool {
    path.rsplit('/').skip(1).any(|folder| folders.contains(&folder))
}

fn whole_if(is_test: bool) -> TestCode {
    if is_test { TestCode::Whole } else { TestCode::None }
}
