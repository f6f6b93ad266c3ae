//! Finds the environment variables and system properties that a test sets and never puts back.

use super::is_in_cleanup;
use crate::detect::rules::Hit;
use crate::detect::semantics::{Argument, Scope, ScopeKind};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::Edition;

/// Signs that a file saves the whole environment and puts it back.
const RESTORES_EVERYTHING: &[&str] = &[
    "patch.dict",
    "Clearenv",
    "os.Environ()",
    "environ.clear",
    "environ.copy",
    "process.env =",
    "unstubAllEnvs",
    "setProperties",
    "RestoreSystemProperties",
    "ENV.replace",
    "ClimateControl",
    "backupGlobals",
    "InSeparateProcess",
    "dict(os.environ",
    "os.environ =",
    "delete process.env[",
    "Object.assign(process.env",
    "ENV.clear",
    "ENV.delete_if",
    "ENV.to_h",
    "ENV.each",
    "ENV.keys",
    "stub_const(\"ENV",
    "stub_const('ENV",
    "System.getProperties",
    "dotenv/autorestore",
    "$_ENV =",
    "process, 'env'",
    "process, \"env\"",
    "'os.environ'",
    "\"os.environ\"",
    "os, 'environ'",
    "os, \"environ\"",
];

/// Words, in lower case, in the names of the tables and of helpers that look after them.
const TABLE_WORDS: &[&str] = &["env", "systemprop", "sysprop", "clearprop"];

/// Words, in lower case, in the names of helpers that save a table or put it back.
const UNDO_WORDS: &[&str] =
    &["restor", "reset", "clean", "clear", "unset", "remove", "guard", "stash", "save", "backup", "snapshot"];

/// Words, in lower case, in code that changes an entry.
const CHANGE_WORDS: &[&str] = &["setenv", "setprop", "clearprop", "_var(", ".pop(", "delete"];

/// How many nodes above a key the call or assertion that reads it can be.
const READ_DEPTH: usize = 3;

/// A call or an assignment that sets a value for the whole process.
struct Write<'a> {
    node: Node<'a>,
    /// The name of what is set.
    key: Node<'a>,
    edition: Edition,
}

pub fn leaks_in<'a>(file: &SourceFile<'a>) -> Vec<Hit<'a>> {
    let mut leaking: Vec<Write> = global_writes(file).into_iter().filter(|write| leaks(file, write)).collect();
    if !leaking.is_empty() && restores_everything(file.root.text()) {
        leaking.clear();
    }
    leaking.retain(|write| !is_under_sweeping_hook(file, write.node));
    leaking.into_iter().map(|write| Hit { edition: write.edition, ..Hit::at(write.node) }).collect()
}

pub fn restores_everything(text: &str) -> bool {
    RESTORES_EVERYTHING.iter().any(|sign| text.contains(sign))
}

/// Whether a hook around a write deals with the table as a whole, or through a helper, so that it names no key.
fn is_under_sweeping_hook<'a>(file: &SourceFile<'a>, write: Node<'a>) -> bool {
    let covers_write =
        |hook: &&Scope<'a>| file.scopes.around(hook.node).nth(1).is_none_or(|group| group.node.contains(write));
    let hooks = file.scopes.iter().filter(|scope| matches!(scope.kind, ScopeKind::Setup | ScopeKind::Teardown));
    let mut names = hooks.filter(covers_write).flat_map(|hook| hook.node.find_all(Role::Name));
    names.any(|name| name.mentions_any(TABLE_WORDS) && !comes_with_key(name))
}

/// Whether a name is like the `environ` in `environ["KEY"]`, `environ.pop("KEY")` or `env.KEY`.
fn comes_with_key(name: Node) -> bool {
    let mut around = name.ancestors().take(READ_DEPTH).take_while(|ancestor| !ancestor.is(Role::Block));
    around.any(|access| {
        let operand = access.first_argument().or_else(|| access.last_child());
        operand.is_some_and(|key| key.is(Role::String))
            || (access.text().starts_with("process.env.") && access.is(Role::Member))
    })
}

fn global_writes<'a>(file: &SourceFile<'a>) -> Vec<Write<'a>> {
    let known = file.language.known_names();
    let mut writes = Vec::new();
    for call in file.calls.iter() {
        if call.matches(known.global_writes)
            && let Some(key) = call.node.first_argument()
        {
            writes.push(Write { node: call.node, key, edition: Edition::FIRST });
        } else if call.matches(known.global_updates)
            && let Some(key) = first_key_of(call.node)
        {
            writes.push(Write { node: call.node, key, edition: Edition::SECOND });
        }
    }
    for assignment in file.root.find_all(Role::Assignment) {
        if let Some(target) = assignment.first_child()
            && let Some(table) = target.first_child().filter(|table| is_global_table(file, *table))
            && let Some(key) = target.last_child()
        {
            let edition = if table.text() == "$_ENV" { Edition::SECOND } else { Edition::FIRST };
            writes.push(Write { node: assignment, key, edition });
        }
    }
    writes
}

/// Whether a node is the table in `table[key]` or `table.key`, and no variable of the same name.
fn is_global_table<'a>(file: &SourceFile<'a>, table: Node<'a>) -> bool {
    // Web frameworks call the data of a request `environ` too.
    let is_variable = || table.is(Role::Name) && file.names.binding(table).is_some();
    let is_unpacked_into = table.has_parent_of_kind("pattern_list");
    file.language.known_names().global_tables.contains(&table.text()) && !is_unpacked_into && !is_variable()
}

/// The first key in `update({"KEY": …})` or `setdefault("KEY", …)`.
fn first_key_of(update: Node) -> Option<Node> {
    let argument = Argument::of_call(update).next()?;
    if argument.label.is_some() {
        return argument.value.previous_sibling();
    }
    argument.value.find_all(Role::String).next()
}

fn leaks<'a>(file: &SourceFile<'a>, write: &Write<'a>) -> bool {
    let Some(test) = file.scopes.test_of(write.node) else { return false };
    if !matches!(write.key.role(), Role::String | Role::Name) || is_in_cleanup(file, test, write.node) {
        return false;
    }
    if is_in_inner_function(write.node) || calls_restorer(file, test) {
        return false;
    }
    // Removing a key is how a test makes sure that nothing has leaked to it.
    if write.node.last_child().is_some_and(|value| matches!(value.text(), "nil" | "undefined")) {
        return false;
    }
    let mut other_mentions = mentions_of(write.key, file.root).filter(|mention| *mention != write.key);
    !other_mentions.any(|mention| may_restore(file, test, write.key, mention))
}

/// A function that a Python test defines may be sent to another process.
fn is_in_inner_function(write: Node) -> bool {
    write.enclosing_function().is_some_and(|inner| {
        let is_python_lambda = inner.kind() == "lambda" && inner.text().starts_with("lambda");
        is_python_lambda || (inner.kind() == "function_definition" && inner.enclosing_function().is_some())
    })
}

/// Whether a test has a call like `defer resetEnv()` or `EnvGuard::new()`, which names no key and so may restore any.
fn calls_restorer<'a>(file: &SourceFile<'a>, test: &Scope<'a>) -> bool {
    file.calls.within(test.node).any(|call| {
        let path = call.path.to_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| path.contains(word));
        let names_key = call.node.first_argument().is_some_and(|key| key.is(Role::String));
        has_any(TABLE_WORDS) && !names_key && (has_any(UNDO_WORDS) || is_in_cleanup(file, test, call.node))
    })
}

fn mentions_of<'a>(key: Node<'a>, root: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    // JavaScript's `env.KEY` and `env["KEY"]` are the same entry.
    let is_member_of_table = |node: Node| node.previous_sibling().is_some_and(|table| table.text() == "process.env");
    let is_alike = move |node: Node| node.role() == key.role() || is_member_of_table(node);
    let names_and_strings = root.subtree().filter(|node| matches!(node.role(), Role::Name | Role::String));
    names_and_strings.filter(move |node| key_name(*node) == key_name(key) && is_alike(*node))
}

/// The name in a key. `putenv` takes the name and the value in one string, as `NAME=value`.
fn key_name(key: Node<'_>) -> &str {
    if key.is(Role::String) { key.unquoted().split('=').next().unwrap_or_default() } else { key.text() }
}

/// Whether another mention of the key that a test sets may be part of putting the old value back.
fn may_restore<'a>(file: &SourceFile<'a>, test: &Scope<'a>, key: Node<'a>, mention: Node<'a>) -> bool {
    // An earlier mention saves the old value, or else is the first write, which is the one to judge.
    if test.node.contains(mention) && mention.precedes(key) {
        return true;
    }
    match file.scopes.innermost(mention) {
        Some(scope) if scope.node == test.node => is_in_cleanup(file, test, mention) || !is_read(mention),
        // A hook, a helper or the test around a subtest may clean up after it. Another test does not.
        Some(scope) => scope.kind != ScopeKind::Test || scope.node.contains(test.node),
        None => mention.enclosing_function().is_some(),
    }
}

/// Whether a key is only read. A change may be inside a check too, as in `assert.Nil(t, os.Unsetenv("KEY"))`.
fn is_read(mention: Node) -> bool {
    let around = mention.ancestors().take(READ_DEPTH).take_while(|ancestor| !ancestor.is(Role::Block));
    let Some(outermost) = around.last() else { return false };
    // The key itself has no say, although `TARGET` holds a `get`.
    let code = outermost.text().replace(mention.text(), "").to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| code.contains(word));
    has_any(&["get", "assert", "expect"]) && !has_any(CHANGE_WORDS)
}
