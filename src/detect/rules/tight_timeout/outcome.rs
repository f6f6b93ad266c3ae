//! Works out whether the test fails when a wait runs out. Many a test waits briefly to see that nothing happens.

use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};

/// The words that turn a check round. `assertNotNull` has two, and so asks for a result.
const NEGATIONS: &[&str] =
    &["not", "ne", "false", "falsey", "falsy", "null", "nil", "none", "err", "refute", "wont", "empty"];

/// How many nodes above a timer the `<-timer.C` of a `select` can be.
const RECEIVE_DEPTH: usize = 3;

/// Rust's ways to panic on an error.
const UNWRAPS: &[&str] = &["unwrap", "expect"];

/// Whether the test needs a wait, which reports its result, to end in time.
pub fn must_succeed<'a>(file: &SourceFile<'a>, wait: &Call<'a>) -> bool {
    if wait.name().eq_ignore_ascii_case("join")
        && let Some(is_alive) = liveness_check_after(file, wait.node)
    {
        return asserted_as(file, is_alive) == Some(false);
    }
    let result = use_of_result(file, wait.node).unwrap_or(wait.node);
    asserted_as(file, result) == Some(true)
}

/// The `thread.is_alive()` in the statement after a `join`.
fn liveness_check_after<'a>(file: &SourceFile<'a>, join: Node<'a>) -> Option<Node<'a>> {
    let statement = join.parent().filter(|parent| parent.kind() == "expression_statement").unwrap_or(join);
    let mut names = statement.next_sibling()?.find_all(Role::Name);
    let name = names.find(|name| matches!(name.text(), "is_alive" | "isAlive" | "IsAlive" | "alive?"))?;
    let access = name.parent()?;
    Some(access.parent().filter(|call| file.calls.at(*call).is_some() && access.is(Role::Member)).unwrap_or(access))
}

/// The first use of the variable to which a wait's result is assigned.
fn use_of_result<'a>(file: &SourceFile<'a>, wait: Node<'a>) -> Option<Node<'a>> {
    let assignment = wait.ancestors().find(|around| !around.is(Role::Wrapper) || around.kind() == "try_expression")?;
    let variable = assignment.first_child().filter(|_| assignment.is(Role::Assignment))?.unwrapped();
    let mut later = assignment.enclosing_function()?.find_all(Role::Name).filter(|name| wait.precedes(*name));
    later.find(|name| {
        name.text() == variable.text() && file.names.binding(*name).is_some_and(|binding| binding.name == variable)
    })
}

/// Whether the test needs a value to be true or present, or the opposite. `None` if it does not check it.
fn asserted_as<'a>(file: &SourceFile<'a>, value: Node<'a>) -> Option<bool> {
    let mut is_wanted = true;
    let mut is_asserted = false;
    let mut inner = value;
    for outer in value.ancestors() {
        match outer.role() {
            Role::Wrapper if outer.kind() == "try_expression" && outer.text().ends_with('?') => return Some(is_wanted),
            // A field of the result, such as the futures that are not done, says nothing of the wait itself.
            Role::Member if !outer.parent().is_some_and(|parent| parent.is_call()) => return None,
            Role::Wrapper | Role::Member | Role::Arguments => {}
            Role::Unary => is_wanted = !is_wanted,
            Role::Binary => {
                let left = outer.first_child()?;
                let right = outer.last_child()?;
                let operator = left.text_up_to(right);
                if matches!(operator, "||" | "or" | "<" | ">" | "<=" | ">=") {
                    return None;
                }
                is_wanted ^= matches!(operator, "!=" | "is not") != negates(if left == inner { right } else { left });
            }
            // Kotlin hands a block to a call in a second call.
            Role::Call if outer.child(Role::Arguments).is_none() && outer.first_child() == Some(value) => {}
            Role::Call => {
                let call = file.calls.at(outer)?;
                if UNWRAPS.contains(&call.name()) && call.receiver().is_some() {
                    return Some(is_wanted);
                }
                is_asserted |= call.matches(file.language.known_names().assertions);
                let others = call.node.arguments().filter(|argument| !argument.contains(value));
                is_wanted ^= others.chain([call.name_node()]).filter(|part| negates(*part)).count() % 2 == 1;
            }
            Role::Assert => return Some(is_wanted),
            Role::If => return fails_test(file, inner.next_sibling()?).then_some(!is_wanted),
            _ => break,
        }
        inner = outer;
    }
    is_asserted.then_some(is_wanted)
}

/// Whether a name or an operand has an odd number of negations in it. A message has no say.
fn negates(node: Node) -> bool {
    if node.find_all(Role::String).next().is_some() {
        return false;
    }
    let mut spaced = String::new();
    for character in node.text().chars() {
        if character.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
    }
    let words = spaced.split(|character: char| !character.is_alphabetic());
    words.filter(|word| NEGATIONS.contains(word)).count() % 2 == 1
}

/// Whether some code fails the test, whatever else holds.
fn fails_test<'a>(file: &SourceFile<'a>, code: Node<'a>) -> bool {
    let calls = file.calls.within(code).filter(|call| call.matches(file.language.known_names().failures));
    let throws = code.find_all(Role::Other).filter(|node| matches!(node.kind(), "raise_statement" | "throw_statement"));
    calls.map(|call| call.node).chain(throws).any(|failure| {
        let mut around = failure.ancestors().take_while(|ancestor| code.contains(*ancestor));
        !around.any(|ancestor| ancestor.is(Role::If) || ancestor.kind() == "default_case")
    })
}

/// The `<-time.After(limit)` or `<-timer.C` with which a case of Go's `select` waits for a timer.
pub fn select_case_of<'a>(file: &SourceFile<'a>, timer: &Call<'a>) -> Option<Node<'a>> {
    let channel = use_of_result(file, timer.node).unwrap_or(timer.node);
    channel.ancestors().take(RECEIVE_DEPTH).find(|around| around.kind() == "receive_statement")
}

/// Whether the test fails when a timer fires before something else has happened.
pub fn timer_fails_test<'a>(file: &SourceFile<'a>, timer: &Call<'a>) -> bool {
    if let Some(case) = select_case_of(file, timer) {
        return case.next_sibling().is_some_and(|body| fails_test(file, body));
    }
    let Some(callback) = timer.node.first_argument().filter(|argument| argument.is(Role::Function)) else {
        return false;
    };
    let is_raced =
        timer.node.ancestors().any(|around| file.calls.at(around).is_some_and(|call| call.path == "Promise.race"));
    let gives_up = file.calls.within(callback).next().is_some_and(|call| {
        (call.path == "done" && call.node.first_argument().is_some()) || (call.path == "reject" && is_raced)
    });
    (gives_up || fails_test(file, callback)) && callback.mentions_any(&["time", "slow", "never", "too long"])
}

/// Whether a wait is only set up here, as a promise or a task whose fate is decided elsewhere.
pub fn is_kept_for_later<'a>(file: &SourceFile<'a>, wait: &Call<'a>) -> bool {
    let is_stored =
        wait.node.assigned_to().is_some() && (file.language.is_javascript() || wait.name().ends_with("Async"));
    let is_scheduled = file.calls.receiving(wait.node).is_some_and(|call| call.matches(&["*create_task", "*gather"]));
    is_stored || is_scheduled
}
