//! Vouches for a file as a whole, by its text: it brings in no hook from elsewhere.

use crate::detect::lang::Language;

/// Signs that a test file gives its tests a fixture, an extension or a process of their own.
const EXTENSION_SIGNS: &[&str] = &[
    "autouse",
    "pytestmark",
    "pytest_plugins",
    "tearDown",
    "@Rule",
    "@ClassRule",
    "RegisterExtension",
    "backupGlobals",
    "InSeparateProcess",
];

/// How a statement starts that loads a file for its effects alone.
const LOADS: &[&str] = &["require ", "require(", "require_", "--require ", "-r ", "import '", "import \"."];

/// What may be loaded: the runners, and the set-up files that are read in their turn.
const PLAIN_LOADS: &[&str] = &["rspec", "minitest/autorun", "test/unit", "spec_helper", "test_helper"];

/// Words in the path of a JavaScript module that supports tests, and is not the code under test.
const SUPPORT_WORDS: &[&str] = &["helper", "support", "fixture", "setup", "common", "util", "test"];

/// Whether a test file may get hooks that its tests and groups do not show.
pub fn may_extend_own_tests(text: &str) -> bool {
    EXTENSION_SIGNS.iter().any(|sign| text.contains(sign)) || loads_unknown_code(text)
}

/// Whether a set-up file or a runner's config may put a hook around every test of a suite.
pub fn may_extend_suite(language: &dyn Language, text: &str) -> bool {
    language.known_names().suite_hooks.iter().any(|sign| text.contains(sign)) || loads_unknown_code(text)
}

fn loads_unknown_code(text: &str) -> bool {
    text.lines().any(|line| is_unknown_load(line) || imports_support_module(line)) || may_import_fixture(text)
}

fn is_unknown_load(line: &str) -> bool {
    let line = line.trim();
    let loaded = line.split_whitespace().nth(1).unwrap_or_default().trim_matches(['"', '\'']);
    LOADS.iter().any(|start| line.starts_with(start)) && !PLAIN_LOADS.contains(&loaded.trim_start_matches(['.', '/']))
}

/// A JavaScript module may add hooks as it loads, or hand out a `test` that has some.
fn imports_support_module(line: &str) -> bool {
    let Some((_, rest)) = line.split_once("from ").or_else(|| line.split_once("require(")) else { return false };
    let path = rest.strip_prefix(['"', '\'']).filter(|path| path.starts_with('.')).unwrap_or_default();
    path.starts_with("./") || SUPPORT_WORDS.iter().any(|word| path.contains(word))
}

/// A Python file takes on a fixture or a hook by importing it, and then has no need to name it again.
fn may_import_fixture(text: &str) -> bool {
    let statements = text.match_indices("from ").filter(|(start, _)| *start == 0 || text[..*start].ends_with('\n'));
    let mut names = statements.flat_map(|(start, _)| imported_names(&text[start..]));
    names.any(|name| name == "*" || text.matches(name).nth(1).is_none())
}

/// The names in the `from … import` statement with which a text starts.
fn imported_names(text: &str) -> impl Iterator<Item = &str> {
    let statement = text.split_once(" import ").filter(|(module, _)| !module.contains("__future__"));
    let rest = statement.map_or("", |(_, rest)| rest);
    let list = rest.strip_prefix('(').map_or_else(|| rest.lines().next(), |inside| inside.split(')').next());
    let lines = list.unwrap_or_default().lines().filter_map(|line| line.split('#').next());
    lines.flat_map(|line| line.split(',')).filter_map(|item| item.split_whitespace().last())
}
