//! Flags asynchronous work that the test does not wait for.

mod background;
mod dropped;

use super::rule::{Example, Hit, Options, Proof, Rule};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::diagnosis::Cause;
use crate::model::{Edition, Severity};

pub const RULE: Rule = Rule {
    id: "unawaited",
    severity: Severity::Medium,
    default_since: Some(Edition::SECOND),
    proof: Some(Proof::Causes(&[Cause::Timing])),
    example: Example {
        file: "pay.test.js",
        bad: "test(\"refuses\", async () => {\n  expect(pay(-1)).rejects.toThrow();\n});",
        better: "test(\"refuses\", async () => {\n  await expect(pay(-1)).rejects.toThrow();\n});",
    },
    keywords: &[
        "async",
        "reject",
        "resolves",
        "eventually",
        ".then(",
        "waitfor",
        "findby",
        "findallby",
        "settimeout",
        "thread",
        "task.",
        "spawn",
        "xecutor",
        "submit",
        "timer(",
        "launch",
        "process(",
        "\tgo ",
        " go ",
        "expect.poll",
    ],
    check,
};

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let mut unawaited = dropped::find(file);
    unawaited.extend(background::find(file));
    unawaited.into_iter().map(Hit::at).collect()
}

/// The statement that consists of this expression alone, so that its value is thrown away.
fn statement_of(expression: Node) -> Option<Node> {
    let parent = expression.parent()?;
    if parent.kind() == "expression_statement" {
        return Some(parent);
    }
    // Ruby and Kotlin have no node for a statement. In Rust, such an expression is the value of its block.
    let is_last = expression.next_sibling().is_none();
    (parent.is(Role::Block) && (!is_last || parent.kind() != "block")).then_some(expression)
}

/// Whether some code has an assertion in it, or fails the test.
fn checks_something<'a>(file: &SourceFile<'a>, code: Node<'a>) -> bool {
    let known = file.language.known_names();
    code.find_all(Role::Assert).next().is_some()
        || file.calls.within(code).any(|call| call.matches(known.assertions) || call.matches(known.failures))
}
