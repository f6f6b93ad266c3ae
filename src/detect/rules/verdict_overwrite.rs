//! Flags cleanup code that replaces the exit code of the test run, so that a failure can look like a pass.

use super::rule::{Example, Hit, Options, Rule};
use crate::detect::semantics::{Call, Patterns, ScopeKind};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::{Edition, Severity};

pub const RULE: Rule = Rule {
    id: "verdict-overwrite",
    severity: Severity::High,
    default_since: Some(Edition::FIRST),
    proof: None,
    example: Example {
        file: "main_test.go",
        bad: "func TestMain(m *testing.M) {\n\tm.Run()\n\tstopDatabase()\n\tos.Exit(0)\n}",
        better: "func TestMain(m *testing.M) {\n\tcode := m.Run()\n\tstopDatabase()\n\tos.Exit(code)\n}",
    },
    keywords: &["testmain", "exit"],
    check,
};

const GO_EXITS: Patterns = &["os.Exit", "syscall.Exit", "log.Fatal*"];

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let mut overwrites = Vec::new();
    for scope in file.scopes.iter() {
        match scope.kind {
            ScopeKind::Setup if scope.name == "TestMain" => overwrites.extend(in_test_main(file, scope.node)),
            ScopeKind::Teardown => overwrites.extend(in_teardown(file, scope.node)),
            _ => {}
        }
    }
    overwrites.into_iter().map(Hit::at).collect()
}

/// The conditions of the `if` and `switch` statements around a node, within a function.
fn conditions_around<'a>(node: Node<'a>, function: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let is_branch = |ancestor: &Node| ancestor.is(Role::If) || ancestor.kind().contains("switch");
    let branches = node.ancestors_inside(function).filter(is_branch);
    branches.filter_map(|branch| branch.field("condition").or(branch.field("value")).or(branch.first_child()))
}

/// The places in a teardown hook that always set the exit code to a constant.
fn in_teardown<'a>(file: &SourceFile<'a>, hook: Node<'a>) -> Vec<Node<'a>> {
    let mut overwrites = Vec::new();
    for call in file.calls.within(hook) {
        if call.matches(file.language.known_names().exits) && call.node.arguments().all(is_constant) {
            overwrites.push(call.node);
        }
    }
    for assignment in hook.find_all(Role::Assignment) {
        let target = assignment.first_child().map_or("", Node::text);
        let sets_exit_code = matches!(target, "session.exitstatus" | "process.exitCode");
        if sets_exit_code && assignment.last_child().is_some_and(is_constant) {
            overwrites.push(assignment);
        }
    }
    // Under a condition it is a decision, such as that a run without tests is no failure.
    overwrites.retain(|overwrite| conditions_around(*overwrite, hook).next().is_none());
    overwrites
}

fn is_constant(value: Node) -> bool {
    value.is(Role::Number) || value.text() == "true" || value.text().ends_with("ExitCode.OK")
}

/// The places in a Go `TestMain` that lose the result of `m.Run()`.
///
/// Dropping the result and returning is sound, since Go then exits with that result by itself.
fn in_test_main<'a>(file: &SourceFile<'a>, function: Node<'a>) -> Vec<Node<'a>> {
    let parameter = function.child(Role::Parameters).and_then(|parameters| parameters.find_all(Role::Name).next());
    let run_path = format!("{}.Run", parameter.map_or("m", Node::text));
    let Some(run) = file.calls.within(function).filter(|call| call.path == run_path).last() else { return Vec::new() };

    let exits: Vec<&Call> = file.calls.within(function).filter(|call| call.matches(GO_EXITS)).collect();
    // A closure may run at any time, so the order of the code says nothing of what comes after the run.
    let is_in_closure = run.node.enclosing_function() != Some(function);
    // A result that is sent on a channel cannot be followed to the exit.
    let is_sent = run.node.has_parent_of_kind("send_statement");
    if is_in_closure || is_sent || exits.iter().any(|exit| exit.node.contains(run.node)) {
        return Vec::new();
    }
    let ends_in_exit = exits.iter().any(|exit| is_unconditional(exit.node, function));
    let mut test_main = TestMain { function, run: run.node, exits, ends_in_exit, result_variables: Vec::new() };
    let mut overwrites = test_main.follow_assignments();
    overwrites.extend(test_main.exits_without_result());
    overwrites
}

/// Whether a call is a statement of a function's own body, outside any branch, closure or `defer`.
fn is_unconditional<'a>(call: Node<'a>, function: Node<'a>) -> bool {
    let mut around = call.ancestors_inside(function);
    around.all(|outer| matches!(outer.kind(), "expression_statement" | "statement_list" | "block"))
}

struct TestMain<'f, 'a> {
    function: Node<'a>,
    /// The call of `m.Run()`.
    run: Node<'a>,
    exits: Vec<&'f Call<'a>>,
    /// Whether the function ends the process instead of returning. Go then skips what it has deferred.
    ends_in_exit: bool,
    /// The variables that hold the result of the run, or something worked out from it.
    result_variables: Vec<&'a str>,
}

impl<'a> TestMain<'_, 'a> {
    /// Learns which variables hold the result, and returns the assignments that overwrite one with something else.
    fn follow_assignments(&mut self) -> Vec<Node<'a>> {
        let mut overwrites = Vec::new();
        for assignment in self.function.find_all(Role::Assignment) {
            if !assignment.contains(self.run) && !self.is_reached_from_run(assignment) {
                continue;
            }
            let Some(target) = assignment.first_child().map(Node::unwrapped) else { continue };
            let Some(value) = assignment.last_child() else { continue };
            let comes_from_result = self.mentions_result(value) || self.is_conditional_on_result(assignment);
            if self.result_variables.contains(&target.text()) {
                // An operator such as `|=` keeps a failure.
                if !comes_from_result && target.text_up_to(value) == "=" {
                    overwrites.push(assignment);
                }
            } else if comes_from_result && target.text() != "_" {
                self.result_variables.push(target.text());
            }
        }
        overwrites
    }

    /// The exits that happen after the run, and take no notice of its result.
    fn exits_without_result(&self) -> Vec<Node<'a>> {
        let after_run = self.exits.iter().filter(|exit| self.happens_after_run(exit.node));
        after_run.filter(|exit| !self.passes_result_on(exit)).map(|exit| exit.node).collect()
    }

    fn passes_result_on(&self, exit: &Call<'a>) -> bool {
        // The arguments of a directly deferred call are read on the spot, before the tests run.
        let reads_too_early = exit.node.precedes(self.run) && exit.node.has_parent_of_kind("defer_statement");
        let exits_with_result = exit.name() == "Exit" && self.mentions_result(exit.node) && !reads_too_early;
        exits_with_result || self.is_conditional_on_result(exit.node)
    }

    fn happens_after_run(&self, node: Node<'a>) -> bool {
        match node.ancestors_inside(self.function).find(|ancestor| ancestor.kind() == "defer_statement") {
            // An exit after `recover()` ends a run that has panicked, and so has no result.
            Some(deferred) => !self.ends_in_exit && !deferred.text().contains("recover()"),
            None => self.is_reached_from_run(node),
        }
    }

    /// Whether code is below the run, and neither in another branch nor beyond a `return`.
    fn is_reached_from_run(&self, node: Node<'a>) -> bool {
        let mut left_behind = self.run.ancestors().take_while(|around| !around.contains(node));
        let Some(shared) = self.run.ancestors().find(|around| around.contains(node)) else { return false };
        let is_in_branch = |branch: Node<'a>| {
            branch.contains(self.run) && (branch.is(Role::Block) || branch.kind().ends_with("_case"))
        };
        let has_branches = shared.is(Role::If) || shared.kind().contains("switch");
        let is_other_branch = has_branches && shared.children().any(is_in_branch);
        let returns = |block: Node| block.last_child().is_some_and(|last| last.kind() == "return_statement");
        self.run.precedes(node) && !is_other_branch && !left_behind.any(returns)
    }

    fn mentions_result(&self, node: Node<'a>) -> bool {
        node.contains(self.run) || node.find_all(Role::Name).any(|name| self.result_variables.contains(&name.text()))
    }

    fn is_conditional_on_result(&self, node: Node<'a>) -> bool {
        conditions_around(node, self.function).any(|condition| self.mentions_result(condition))
            || self.follows_guard(node)
    }

    /// After `if code != 0 { os.Exit(code) }`, the rest of the function is that statement's `else` in all but name.
    fn follows_guard(&self, node: Node<'a>) -> bool {
        let returns = self.function.subtree().filter(|inner| inner.kind() == "return_statement");
        let ways_out = returns.chain(self.exits.iter().map(|exit| exit.node));
        let mut earlier = ways_out.filter(|way_out| self.run.precedes(*way_out) && way_out.precedes(node));
        earlier.any(|way_out| conditions_around(way_out, self.function).any(|guard| self.mentions_result(guard)))
    }
}
