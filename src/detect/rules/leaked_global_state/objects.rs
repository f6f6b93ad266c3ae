//! Finds a member of a module, or of an object at the top of the file, that a test replaces for good.

use super::is_in_cleanup;
use crate::detect::rules::Hit;
use crate::detect::rules::expected_failure::may_fail;
use crate::detect::semantics::ScopeKind;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::Edition;
use std::collections::HashSet;

/// JavaScript's objects that every test of a file shares without importing them.
const BUILT_IN_OBJECTS: &[&str] = &["Date", "Math", "console", "global", "globalThis"];

/// Signs that a file makes its modules anew, or has their members put back.
const RESTORERS: &[&str] = &["reload", "resetModules", "isolateModules", "override_settings", "autouse", "usefixtures"];

pub fn leaks_in<'a>(file: &SourceFile<'a>) -> Vec<Hit<'a>> {
    let imports = file.root.children().filter(|statement| statement.kind().starts_with("import"));
    let imported: HashSet<&str> = imports.flat_map(|import| import.find_all(Role::Name)).map(Node::text).collect();
    let mut leaking: Vec<Node> =
        file.root.find_all(Role::Assignment).filter(|write| leaks(file, &imported, *write)).collect();
    if !leaking.is_empty() && RESTORERS.iter().any(|sign| file.root.text().contains(sign)) {
        leaking.clear();
    }
    leaking.into_iter().map(|write| Hit { edition: Edition::SECOND, ..Hit::at(write) }).collect()
}

fn leaks<'a>(file: &SourceFile<'a>, imported: &HashSet<&str>, assignment: Node<'a>) -> bool {
    let Some(target) = assignment.first_child().map(Node::unwrapped) else { return false };
    let is_part = target.is(Role::Member) || matches!(target.kind(), "subscript" | "subscript_expression");
    let Some(object) = target.first_child().filter(|object| is_part && object.is(Role::Name)) else { return false };
    let Some(test) = file.scopes.test_of(assignment).filter(|_| is_shared(file, imported, object)) else {
        return false;
    };
    // A callback may be the very code that puts the value back.
    let is_in_callback = assignment.ancestors_inside(test.node).filter(|around| around.is(Role::Function)).count() > 1;
    // A write under a condition fills a cache, and leaves the same value whichever test comes first.
    let is_conditional = assignment.ancestors_inside(test.node).any(|around| around.is(Role::If));
    if is_in_callback || is_conditional || is_in_cleanup(file, test, assignment) {
        return false;
    }
    // A test of an immutable object expects the write to be refused.
    if may_fail(file, assignment) {
        return false;
    }

    let mentions = file.root.find_all(Role::Name).filter(|name| name.text() == object.text() && *name != object);
    let mut has_victim = false;
    let mut writers = Vec::new();
    for mention in mentions {
        let access = mention.parent().filter(|access| access.text() == target.text());
        let other_test = file.scopes.test_of(mention).filter(|other| other.node != test.node);
        if let Some(other) = other_test {
            if access.is_some_and(is_written) {
                writers.push(other.node);
            }
            has_victim |= access.is_some() && !writers.contains(&other.node);
            continue;
        }
        let is_handled_here = test.node.contains(mention)
            && (may_restore(mention, access) || is_in_cleanup(file, test, mention) || is_local_target(mention));
        if is_handled_here || is_in_hook_or_helper(file, mention) {
            return false;
        }
    }
    // Fakes are set up like this all the time, and matter only if another test reads what was left.
    has_victim || (file.language.is_javascript() && matches!(object.text(), "Date" | "Math"))
}

fn is_in_hook_or_helper<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    match file.scopes.innermost(node).map(|scope| scope.kind) {
        Some(ScopeKind::Test) => false,
        Some(ScopeKind::Group) | None => {
            node.enclosing_function().is_some_and(|helper| helper.function_name().is_some())
        }
        Some(ScopeKind::Setup | ScopeKind::Teardown | ScopeKind::Benchmark) => true,
    }
}

/// Whether an object outlives the test: it is a module, a class, or made at the top of the file.
fn is_shared<'a>(file: &SourceFile<'a>, imported: &HashSet<&str>, object: Node<'a>) -> bool {
    if matches!(object.text(), "self" | "this" | "$this" | "environ") {
        return false;
    }
    match file.names.binding(object) {
        Some(binding) => binding.function.is_none() && file.scopes.innermost(binding.name).is_none(),
        None => BUILT_IN_OBJECTS.contains(&object.text()) || imported.contains(object.text()),
    }
}

/// Whether another mention in the same test saves the old value, writes again, or hands the object to a patcher.
fn may_restore(object: Node, access: Option<Node>) -> bool {
    let is_in_statement_of_its_own = |access: Node| {
        let statement = statement_around(access);
        statement.is_some_and(|statement| statement.is(Role::Assignment) || statement.text().starts_with("del"))
    };
    let resets = || object.parent().is_some_and(|member| member.mentions_any(&["reset", "restore", "clear", "pop"]));
    access.is_some_and(is_in_statement_of_its_own) || object.passed_to().is_some() || resets()
}

fn is_written(access: Node) -> bool {
    let statement = statement_around(access).filter(|statement| statement.is(Role::Assignment));
    statement.and_then(Node::first_child).is_some_and(|target| target.contains(access))
}

/// Go wraps each side of an assignment in a list.
fn statement_around(access: Node) -> Option<Node> {
    access.ancestors().find(|around| !around.is(Role::Wrapper))
}

/// Whether a name is the target of Python's `with` or `for`, and so hides what the file has imported.
fn is_local_target(name: Node) -> bool {
    name.has_parent_of_kind("as_pattern_target") || name.has_parent_of_kind("for_statement")
}
