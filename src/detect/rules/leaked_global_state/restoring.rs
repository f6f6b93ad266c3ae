//! Looks in a test, and in the helpers of its file, for code that may put back what the test changes.

use super::changes::{Change, Target};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// The functions that change the environment or the properties, or hand out all of them.
const TABLE_FUNCTIONS: &[&str] = &[
    "Setenv",
    "Unsetenv",
    "Clearenv",
    "Environ",
    "putenv",
    "unsetenv",
    "set_var",
    "remove_var",
    "setProperty",
    "clearProperty",
    "setProperties",
    "getProperties",
    "SetEnvironmentVariable",
];

/// Words, in lower case, in the names of the functions that read a setting. Code reads one so as to put it back.
const SETTING_READS: &[&str] =
    &["cwd", "pwd", "getwd", "current_dir", "getcurrentdir", "getdefault", "getlocale", "timezone_get", "getrecursion"];

/// Words, in lower case, in a value that was taken from the process, or was kept from an earlier time.
const OLD_VALUE_WORDS: &[&str] = &["system.", "console.", "getenv", "environ", "process.env", "env[", "self.", "this"];

/// The values that take an entry away, or give a setting its default.
const BLANK_VALUES: &[&str] = &["nil", "null", "undefined", "None", "\"\"", "''", "logging.NOTSET"];

/// Words, in lower case, in code that changes an entry.
const CHANGE_WORDS: &[&str] = &["setenv", "setprop", "clearprop", "_var(", ".pop(", "delete"];

/// How many nodes above a key or a table the call or assertion that uses it can be.
const USE_DEPTH: usize = 3;

/// Whether a change may leave things as they were at first, or is itself what puts them back.
pub fn may_be_no_change<'a>(file: &SourceFile<'a>, change: &Change<'a>) -> bool {
    let value = file.names.value_of(change.value);
    let is_unknown = value.is(Role::Name) && !file.names.binding(value).is_some_and(|name| name.is_parameter);
    let is_old = !value.is(Role::String) && value.mentions_any(OLD_VALUE_WORDS);
    // `setlocale` only reads, if it is given nothing but a category.
    is_unknown || is_old || BLANK_VALUES.contains(&value.text()) || value.text().starts_with("locale.LC_")
}

/// Whether any other code that may run with a test deals with the same state.
pub fn may_be_put_back<'a>(file: &SourceFile<'a>, test: Node<'a>, change: &Change<'a>) -> bool {
    let mut others = code_beside(file, test, change.node);
    match change.target {
        Target::Setting { setter } => {
            others.any(|node| node.is(Role::Name) && (node.text() == setter.text() || node.mentions_any(SETTING_READS)))
        }
        // A key that is worked out may be spelled in another way where it is put back.
        Target::Entry { key } if !matches!(key.role(), Role::String | Role::Name) => true,
        Target::Entry { key } => others.any(|node| {
            let is_harmless = || is_declaration_of(file, key, node) || (key.precedes(node) && is_read_in(test, node));
            may_reach_any_entry(file, node) || (is_same_key(key, node) && !is_harmless())
        }),
    }
}

/// All of a file but its imports, its other tests and the change itself.
fn code_beside<'a>(file: &SourceFile<'a>, test: Node<'a>, change: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let is_import = |node: Node| node.self_and_ancestors().any(|around| around.kind().starts_with("import"));
    let may_run = move |node: Node<'a>| test.contains(node) || file.scopes.test_of(node).is_none();
    file.root.subtree().filter(move |node| !change.contains(*node) && may_run(*node) && !is_import(*node))
}

/// Whether a node is like the `environ` in `environ.clear()` or `environ.pop(name)`, which spell out no key.
fn may_reach_any_entry(file: &SourceFile, node: Node) -> bool {
    let is_function = node.is(Role::Name) && TABLE_FUNCTIONS.contains(&node.text());
    let is_table = matches!(node.role(), Role::Name | Role::Member)
        && file.language.known_names().global_tables.contains(&node.text());
    (is_function || is_table) && !comes_with_key(node)
}

/// Whether a node is like the `environ` in `environ["KEY"]` or `environ.pop("KEY")`, or is in `process.env.KEY`.
pub fn comes_with_key(node: Node) -> bool {
    let is_access = |around: &Node| !matches!(around.role(), Role::Block | Role::Arguments | Role::Assignment);
    node.ancestors().take(USE_DEPTH).take_while(is_access).any(|access| {
        let operand = access.first_argument().or_else(|| access.last_child());
        operand.is_some_and(|key| key.is(Role::String) || is_member_of_env(key))
    })
}

/// JavaScript's `process.env.KEY` and `process.env["KEY"]` are the same entry.
fn is_member_of_env(node: Node) -> bool {
    let is_member = node.parent().is_some_and(|parent| parent.text().starts_with("process.env."));
    is_member && node.previous_sibling().is_some_and(|table| table.text() == "process.env")
}

fn is_same_key(key: Node, node: Node) -> bool {
    matches!(node.role(), Role::Name | Role::String) && key_name(node) == key_name(key)
}

/// The name in a key. `putenv` takes the name and the value in one string, as `NAME=value`.
fn key_name(key: Node<'_>) -> &str {
    if key.is(Role::String) { key.unquoted().split('=').next().unwrap_or_default() } else { key.text() }
}

/// Whether a node is where the file declares a constant that is used as a key.
fn is_declaration_of<'a>(file: &SourceFile<'a>, key: Node<'a>, node: Node<'a>) -> bool {
    file.names.binding(key).is_some_and(|binding| binding.name == node && binding.function.is_none())
}

/// Whether a test only reads a key. A change may be inside a check too, as in `assert.Nil(t, os.Unsetenv("KEY"))`.
fn is_read_in<'a>(test: Node<'a>, key: Node<'a>) -> bool {
    let around = key.ancestors().take(USE_DEPTH).take_while(|ancestor| !ancestor.is(Role::Block));
    let Some(outermost) = around.last().filter(|_| test.contains(key)) else { return false };
    // The key itself has no say, although `TARGET` holds a `get`.
    let code = outermost.text().replace(key.text(), "").to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| code.contains(word));
    has_any(&["get", "assert", "expect"]) && !has_any(CHANGE_WORDS)
}
