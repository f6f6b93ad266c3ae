//! Names the tests that a function declares, such as `behavesLikeStore()`, after the groups that call it.

use crate::detect::semantics::{ScopeKind, Scopes};
use crate::detect::syntax::{Node, Role};

/// How many helpers that call each other are followed. It also ends a recursion.
const MOST_NESTED_HELPERS: usize = 4;

/// A test gets no more names than this, however often its helper is called.
const MOST_NAMES: usize = 64;

/// The full names of the test or group at `node`, one for each call of the helper that declares it.
pub fn full_names<'a>(scopes: &Scopes<'a>, node: Node<'a>) -> Vec<String> {
    titles_around(scopes, node, &[]).into_iter().map(|titles| titles.join("::")).collect()
}

/// Each list of titles is outermost first. `followed` are the helpers through which `node` was reached.
fn titles_around<'s, 'a>(scopes: &'s Scopes<'a>, node: Node<'a>, followed: &[Node<'a>]) -> Vec<Vec<&'s str>> {
    let mut titles = Vec::new();
    for around in node.self_and_ancestors() {
        if let Some(scope) = scopes.at(around) {
            if matches!(scope.kind, ScopeKind::Test | ScopeKind::Group) && !scope.name.is_empty() {
                titles.insert(0, scope.name.as_str());
            }
        } else if followed.len() < MOST_NESTED_HELPERS && !followed.contains(&around) {
            let followed = [followed, &[around]].concat();
            let outer = uses_of(around).flat_map(|usage| titles_around(scopes, usage, &followed));
            let names: Vec<Vec<&str>> = outer.take(MOST_NAMES).map(|outer| [outer, titles.clone()].concat()).collect();
            if !names.is_empty() {
                return names;
            }
        }
    }
    vec![titles]
}

/// Where a named function is called, or is handed to a call such as `describe` or `forEach`. Other nodes have none.
fn uses_of(function: Node) -> impl Iterator<Item = Node> {
    let is_helper = function.is(Role::Function) && function.passed_to().is_none();
    let name = is_helper.then(|| function.function_name()).flatten().filter(|name| name.is(Role::Name));
    // The name is known in the function around the helper, or else in the whole file.
    let home = name.and_then(|_| function.enclosing_function().or_else(|| function.ancestors().last()));
    home.into_iter().flat_map(|home| home.find_all(Role::Name)).filter(move |usage| {
        let is_in_call = || usage.parent().is_some_and(|parent| parent.is(Role::Call) || parent.is(Role::Arguments));
        name.is_some_and(|name| name.text() == usage.text()) && !function.contains(*usage) && is_in_call()
    })
}
