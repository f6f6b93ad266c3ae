//! Finds the calls and assignments that change something for the whole process.

use crate::detect::semantics::{Argument, Call};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::Edition;

pub struct Change<'a> {
    pub node: Node<'a>,
    pub target: Target<'a>,
    pub value: Node<'a>,
    pub edition: Edition,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// An environment variable or a system property.
    Entry { key: Node<'a> },
    /// A setting such as the working folder. It goes by the name of the function that sets it.
    Setting { setter: Node<'a> },
}

pub fn changes_in<'a>(file: &SourceFile<'a>) -> Vec<Change<'a>> {
    let calls = file.calls.iter().filter_map(|call| change_by_call(file, call));
    let assignments = file.root.find_all(Role::Assignment).filter_map(|node| change_by_assignment(file, node));
    calls.chain(assignments).collect()
}

fn change_by_call<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> Option<Change<'a>> {
    let known = file.language.known_names();
    let (target, edition) = if call.matches(known.global_writes) {
        (Target::Entry { key: call.node.first_argument()? }, Edition::FIRST)
    } else if call.matches(known.global_updates) {
        (Target::Entry { key: first_key_of(call.node)? }, Edition::SECOND)
    } else if call.matches(known.global_settings) && !has_block(call.node) {
        (Target::Setting { setter: call.name_node() }, Edition::SECOND)
    } else {
        return None;
    };
    Some(Change { node: call.node, target, value: call.node.arguments().last()?, edition })
}

/// Ruby changes the folder only while the block runs.
fn has_block(call: Node) -> bool {
    call.child(Role::Function).is_some() || call.arguments().any(|argument| argument.kind() == "block_argument")
}

/// The first key in `update({"KEY": …})` or `setdefault("KEY", …)`.
fn first_key_of(update: Node) -> Option<Node> {
    let argument = Argument::of_call(update).next()?;
    if argument.label.is_some() {
        return argument.value.previous_sibling();
    }
    argument.value.find_all(Role::String).next()
}

fn change_by_assignment<'a>(file: &SourceFile<'a>, node: Node<'a>) -> Option<Change<'a>> {
    let entry = node.first_child()?;
    let table = entry.first_child().filter(|table| is_global_table(file, *table))?;
    let edition = if table.text() == "$_ENV" { Edition::SECOND } else { Edition::FIRST };
    Some(Change { node, target: Target::Entry { key: entry.last_child()? }, value: node.last_child()?, edition })
}

/// Whether a node is the table in `table[key]` or `table.key`, and no variable of the same name.
fn is_global_table<'a>(file: &SourceFile<'a>, table: Node<'a>) -> bool {
    // Web frameworks call the data of a request `environ` too.
    let is_variable = || table.is(Role::Name) && file.names.binding(table).is_some();
    let is_unpacked_into = table.has_parent_of_kind("pattern_list");
    file.language.known_names().global_tables.contains(&table.text()) && !is_unpacked_into && !is_variable()
}
