//! Spells a call on a variable as if it were chained to the call that made the object.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use std::iter;

/// A longer chain of calls is not followed to its start.
const MAX_LINKS: usize = 12;

/// The call that made the object with which a chain of calls starts, if that object is in a variable.
pub fn maker_of_receiver<'f, 'a>(file: &'f SourceFile<'a>, call: &Call<'a>) -> Option<&'f Call<'a>> {
    let receivers = iter::successors(call.receiver(), |receiver| file.calls.at(*receiver)?.receiver());
    let variable = receivers.take(MAX_LINKS).last().filter(|receiver| receiver.is(Role::Name))?;
    let value = opened_as(variable).unwrap_or_else(|| file.names.settled_value_of(variable));
    file.calls.at(value)
}

/// `client.get` after `client = httpx.Client()` is `httpx.Client().get`.
pub fn chained_path(maker: &Call, call: &Call) -> String {
    let after_variable = call.path.split_once('.').map_or("", |(_, rest)| rest);
    format!("{}().{after_variable}", maker.path)
}

/// The `X` in Python's `with X as variable`.
fn opened_as(variable: Node) -> Option<Node> {
    let clauses = variable.ancestors().filter(|around| around.kind() == "with_statement").filter_map(Node::first_child);
    let mut patterns = clauses.flat_map(Node::children).filter_map(Node::first_child);
    patterns.find(|pattern| pattern.field_text("alias") == variable.text())?.first_child()
}
