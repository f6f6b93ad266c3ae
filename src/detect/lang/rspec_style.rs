//! Tests in the style of RSpec, where a call takes a title and a block. Ruby's frameworks and PHP's Pest write them.

use crate::detect::semantics::{Scope, ScopeKind};
use crate::detect::syntax::{Node, Role};

/// The scope that a call defines. `callee` is the dotted path of what it calls.
pub fn scope<'a>(call: Node<'a>, callee: &str) -> Option<Scope<'a>> {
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
    let title = call.first_argument().filter(|argument| !argument.is(Role::Function));
    let name = match title {
        Some(title) if title.is(Role::String) => title.unquoted(),
        Some(title) => title.text(),
        None => "",
    };
    Some(Scope { kind, node: call, name: name.to_owned(), name_node: title.or(call.first_child())? })
}
