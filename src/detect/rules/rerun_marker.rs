//! A test that its author has already declared flaky.

use super::{Example, Hit, Options, Rule};
use crate::detect::lang::ScopeKind;
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Unit};
use crate::model::Severity;

pub const RULE: Rule = Rule {
    id: "rerun-marker",
    severity: Severity::Info,
    by_default: true,
    tokens: &["flaky", "retry", "retries", "repeatedifexceptions"],
    example: Example {
        file: "test_mail.py",
        bad: "@pytest.mark.flaky(reruns=3)\ndef test_sends():\n    assert outbox.sent",
        better: "def test_sends():\n    outbox.wait_until_empty(timeout=30)\n    assert outbox.sent",
    },
    check,
};

const MARKERS: [&str; 8] =
    ["flaky", "Flaky", "FlakyTest", "RetryingTest", "RepeatedIfExceptionsTest", "RetryFact", "RetryTheory", "Retry"];

fn check<'a>(unit: &Unit<'a>, _: &Options) -> Vec<Hit<'a>> {
    let is_marker = |node: &Node<'a>| {
        let name = node.text().split('(').next().unwrap_or_default().rsplit(['.', '@']).next().unwrap_or_default();
        let scope = unit.scopes_around(*node).next().filter(|_| MARKERS.contains(&name) && !is_off(*node));
        scope.is_some_and(|scope| {
            scope.kind == ScopeKind::Test
                || (scope.kind == ScopeKind::Group && name != "Retry" && node.function().is_none())
        })
    };
    let annotations = unit
        .root
        .subtree()
        .filter(|it| it.is(Role::Annotation) || it.parent().is_some_and(|it| it.kind() == "attribute_list"))
        .filter(is_marker);
    let calls = unit.calls.iter().filter_map(|call| asks_for_retries(unit, call)).filter(|it| !is_off(*it));
    annotations.chain(calls).map(Hit::from).collect()
}

fn is_off(marker: Node) -> bool {
    marker.subtree().find(|it| it.is(Role::Number)).is_some_and(|count| count.text() == "0")
}

fn asks_for_retries<'a>(unit: &Unit<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    if call.is(&["jest.retryTimes", "this.retries"]) {
        return call.node.arguments().next().map(|_| call.node);
    }
    // An option of the test itself, in JavaScript or Ruby.
    let declares = call.is(&["*describe.configure"])
        || unit.scopes_around(call.node).next().is_some_and(|scope| scope.node == call.node);
    let options = call
        .node
        .arguments()
        .filter(|_| declares)
        .flat_map(|it| if it.kind() == "object" { it.children().collect() } else { vec![it] });
    options.into_iter().find(|it| it.kind() == "pair" && matches!(it.field_text("key"), "retry" | "retries"))
}
