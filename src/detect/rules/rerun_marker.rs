//! Flags a test that its author has already declared flaky, by asking the runner to retry it.

use super::rule::{Example, Hit, Options, Rule};
use crate::detect::semantics::{Call, ScopeKind};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::{Edition, Severity};

pub const RULE: Rule = Rule {
    id: "rerun-marker",
    severity: Severity::Info,
    default_since: Some(Edition::FIRST),
    proof: None,
    example: Example {
        file: "test_mail.py",
        bad: "@pytest.mark.flaky(reruns=3)\ndef test_sends():\n    assert outbox.sent",
        better: "def test_sends():\n    outbox.wait_until_empty(timeout=30)\n    assert outbox.sent",
    },
    keywords: &["flaky", "retry", "retries", "repeatedifexceptions"],
    check,
};

const RETRY_ANNOTATIONS: &[&str] =
    &["flaky", "Flaky", "FlakyTest", "RetryingTest", "RepeatedIfExceptionsTest", "RetryFact", "RetryTheory", "Retry"];

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    let annotations = file.root.subtree().filter(|node| is_retry_annotation(file, *node));
    let settings = file.calls.iter().filter_map(|call| retry_setting(file, call));
    annotations.chain(settings).filter(|marker| !asks_for_no_retries(*marker)).map(Hit::at).collect()
}

fn is_retry_annotation<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    // C# lists several attributes between one pair of brackets.
    if !node.is(Role::Annotation) && !node.has_parent_of_kind("attribute_list") {
        return false;
    }
    let without_arguments = node.text().split('(').next().unwrap_or_default();
    let name = without_arguments.rsplit(['.', '@']).next().unwrap_or_default();
    if !RETRY_ANNOTATIONS.contains(&name) {
        return false;
    }
    match file.scopes.innermost(node).map(|scope| scope.kind) {
        Some(ScopeKind::Test) => true,
        // On a class, `Retry` is as likely to come from a resilience library that is being tested.
        Some(ScopeKind::Group) => name != "Retry" && node.enclosing_function().is_none(),
        _ => false,
    }
}

/// The part of a call that sets a number of retries.
fn retry_setting<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    if call.matches(&["jest.retryTimes", "this.retries"]) {
        return call.node.first_argument().is_some().then_some(call.node);
    }
    let takes_test_options = call.matches(&["*describe.configure"]) || file.scopes.at(call.node).is_some();
    if takes_test_options { call.node.arguments().find_map(retry_option) } else { None }
}

/// The `retry: 3` in an argument. JavaScript puts options in an object, and Ruby among the arguments themselves.
fn retry_option(argument: Node) -> Option<Node> {
    let is_retry = |node: &Node| node.kind() == "pair" && matches!(node.field_text("key"), "retry" | "retries");
    if argument.kind() == "object" { argument.children().find(is_retry) } else { Some(argument).filter(is_retry) }
}

fn asks_for_no_retries(marker: Node) -> bool {
    marker.find_all(Role::Number).next().is_some_and(|count| count.text() == "0")
}
