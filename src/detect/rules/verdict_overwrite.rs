//! Cleanup that replaces the runner's verdict.

use super::{Example, Hit, Options, Rule};
use crate::detect::lang::ScopeKind;
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Unit};
use crate::model::Severity;

pub const RULE: Rule = Rule {
    id: "verdict-overwrite",
    severity: Severity::High,
    by_default: true,
    tokens: &["testmain", "exit"],
    example: Example {
        file: "main_test.go",
        bad: "func TestMain(m *testing.M) {\n\tm.Run()\n\tstopDatabase()\n\tos.Exit(0)\n}",
        better: "func TestMain(m *testing.M) {\n\tcode := m.Run()\n\tstopDatabase()\n\tos.Exit(code)\n}",
    },
    check,
};

fn check<'a>(unit: &Unit<'a>, _: &Options) -> Vec<Hit<'a>> {
    let mut found = Vec::new();
    for scope in &unit.scopes {
        match scope.kind {
            ScopeKind::Setup if scope.name == "TestMain" => found.extend(in_test_main(unit, scope.node)),
            ScopeKind::Teardown => found.extend(in_teardown(unit, scope.node)),
            _ => {}
        }
    }
    found.into_iter().map(Hit::from).collect()
}

/// Whether a branch around the node, inside `scope`, depends on something that `asks`.
fn is_guarded<'a>(node: Node<'a>, scope: Node<'a>, asks: impl Fn(Node<'a>) -> bool) -> bool {
    let mut branches =
        node.ancestors().take_while(|it| *it != scope).filter(|it| it.is(Role::If) || it.kind().contains("switch"));
    branches.any(|branch| branch.field("condition").or(branch.field("value")).or(branch.first()).is_some_and(&asks))
}

/// Dropping the result and returning is sound: Go then exits with it by itself.
fn in_test_main<'a>(unit: &Unit<'a>, main: Node<'a>) -> Vec<Node<'a>> {
    let suite =
        main.child(Role::Parameters).and_then(|it| it.subtree().find(|it| it.is(Role::Name))).map_or("m", Node::text);
    let Some(run) = unit.calls_in(main).filter(|call| call.path == format!("{suite}.Run")).last().map(|call| call.node)
    else {
        return Vec::new();
    };
    let is_exit = |call: &&Call| call.is(&["os.Exit", "syscall.Exit", "log.Fatal*"]);
    if unit.calls_in(main).filter(is_exit).any(|exit| exit.node.contains(run)) {
        return Vec::new();
    }
    // The names that hold the result, or something worked out from it.
    let mut holders: Vec<&str> = Vec::new();
    let mut overwrites = Vec::new();
    let mentions = |holders: &[&str], node: Node<'a>| {
        node.contains(run) || node.subtree().any(|it| it.is(Role::Name) && holders.contains(&it.text()))
    };
    for assignment in main.subtree().filter(|it| it.is(Role::Assign) && (it.contains(run) || it.index > run.index)) {
        let (Some(target), Some(value)) = (assignment.first().map(Node::unwrapped), assignment.children().last())
        else {
            continue;
        };
        let is_derived = mentions(&holders, value) || is_guarded(assignment, main, |it| mentions(&holders, it));
        match holders.contains(&target.text()) {
            true if !is_derived && target.gap_to(value) == "=" => overwrites.push(assignment),
            false if is_derived && target.text() != "_" => holders.push(target.text()),
            _ => {}
        }
    }
    let mut was_passed_on = false;
    for exit in unit.calls_in(main).filter(is_exit) {
        let deferred = exit.node.ancestors().take_while(|it| *it != main).any(|it| it.kind() == "defer_statement");
        // The arguments of a directly deferred call are read before the tests run.
        let is_early =
            exit.node.index < run.index && exit.node.parent().is_some_and(|it| it.kind() == "defer_statement");
        let passes_on = (exit.name() == "Exit" && mentions(&holders, exit.node) && !is_early)
            || is_guarded(exit.node, main, |it| mentions(&holders, it));
        let is_plain_success = exit.node.arguments().next().is_some_and(|it| it.text() == "0");
        if (deferred || exit.node.index > run.index) && !passes_on && !(was_passed_on && is_plain_success) {
            overwrites.push(exit.node);
        }
        was_passed_on |= passes_on;
    }
    overwrites
}

fn in_teardown<'a>(unit: &Unit<'a>, hook: Node<'a>) -> Vec<Node<'a>> {
    let is_constant =
        |value: Node| value.is(Role::Number) || value.text() == "true" || value.text().ends_with("ExitCode.OK");
    let exits =
        unit.calls_in(hook).filter(|call| call.is(unit.language.words.exits) && call.node.arguments().all(is_constant));
    let statuses = hook.subtree().filter(|it| {
        let is_status = |target: Node| matches!(target.text(), "session.exitstatus" | "process.exitCode");
        it.is(Role::Assign) && it.first().is_some_and(is_status) && it.children().last().is_some_and(is_constant)
    });
    // A branch is a decision, such as that no tests is no failure.
    exits.map(|call| call.node).chain(statuses).filter(|it| !is_guarded(*it, hook, |_| true)).collect()
}
