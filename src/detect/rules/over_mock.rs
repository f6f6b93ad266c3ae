//! Flags a test with so many test doubles that it mostly tests them.

use super::rule::{Example, Hit, Options, Rule};
use crate::detect::semantics::{Call, Patterns, Scope};
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::{Edition, Severity};
use std::collections::BTreeMap;

pub const RULE: Rule = Rule {
    id: "over-mock",
    severity: Severity::Low,
    default_since: Some(Edition::FIRST),
    proof: None,
    example: Example {
        file: "test_order.py",
        bad: concat!(
            "def test_places(mocker):\n",
            "    mocker.patch(\"shop.cart\")\n",
            "    mocker.patch(\"shop.stock\")\n",
            "    mocker.patch(\"shop.price\")\n",
            "    mocker.patch(\"shop.tax\")\n",
            "    mocker.patch(\"shop.pay\")\n",
            "    mocker.patch(\"shop.save\")\n",
            "    mocker.patch(\"shop.mail\")\n",
            "    mocker.patch(\"shop.log\")\n",
            "    assert place()",
        ),
        better: "def test_places():\n    assert place(FakeShop())",
    },
    keywords: &[
        "mock",
        "spy",
        "stub",
        ".fn(",
        "expect()",
        ".on(",
        "expect_",
        "patch",
        "return_value",
        "when",
        "given",
        "setup(",
        "returns",
        "every",
        "double",
        "allow(",
        "substitute",
        "sinon",
        "expects(",
        "receive",
        "doreturn",
        "dothrow",
        "doanswer",
        "donothing",
        "a.callto",
        "willreturn",
    ],
    check,
};

/// Calls that look like those of a mocking library, but set nothing up.
const NOT_SET_UPS: Patterns = &["*.expect_err", "*verify*", "*.stopall"];

fn check<'a>(file: &SourceFile<'a>, options: &Options) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for test in file.scopes.tests() {
        let set_ups = set_ups_of_one_run(file, test);
        if set_ups.len() >= options.mock_threshold {
            hits.push(Hit { related: set_ups, ..Hit::at(test.name_node) });
        }
    }
    hits
}

/// The test's own set-ups, and those of its heaviest Go closure. Each closure is a subtest or a row of a table, and
/// those run one at a time.
fn set_ups_of_one_run<'a>(file: &SourceFile<'a>, test: &Scope<'a>) -> Vec<Node<'a>> {
    let mut set_ups = Vec::new();
    let mut by_closure: BTreeMap<u32, Vec<Node>> = BTreeMap::new();
    for set_up in all_set_ups(file, test) {
        match closure_around(set_up, test) {
            Some(closure) => by_closure.entry(closure.index()).or_default().push(set_up),
            None => set_ups.push(set_up),
        }
    }
    set_ups.extend(by_closure.into_values().max_by_key(Vec::len).unwrap_or_default());
    set_ups
}

/// The set-ups that are written in a test, without those of its named subtests.
fn all_set_ups<'a>(file: &SourceFile<'a>, test: &Scope<'a>) -> Vec<Node<'a>> {
    let calls = file.calls.within(test.node).filter(|call| sets_up_mock(file, call)).map(|call| call.node);
    let assignments = test.node.find_all(Role::Assignment).filter(|assignment| stubs_result(*assignment));
    // `spyOn(…).mockReturnValue(…)` is one set-up, and its calls all start at the same byte.
    let by_start: BTreeMap<usize, Node> = calls.chain(assignments).map(|node| (node.bytes().start, node)).collect();
    let is_own = |set_up: &Node<'a>| file.scopes.test_of(*set_up).is_some_and(|owner| owner.node == test.node);
    by_start.into_values().filter(is_own).collect()
}

fn sets_up_mock(file: &SourceFile, call: &Call) -> bool {
    if !call.matches(file.language.known_names().mocks) || call.matches(NOT_SET_UPS) {
        return false;
    }
    // A generated Go mock takes a controller or the test. Any other `NewMock…` makes hand-written data.
    !call.name().starts_with("New") || call.node.arguments().any(is_controller_or_test)
}

fn is_controller_or_test(argument: Node) -> bool {
    argument.text() == "t" || argument.mentions_any(&["ctrl"]) || argument.text().contains("Controller")
}

/// Whether an assignment says what a Python mock does.
fn stubs_result(assignment: Node) -> bool {
    let target = assignment.first_child().map_or("", Node::text);
    target.ends_with(".return_value") || target.ends_with(".side_effect")
}

/// The innermost Go closure around a set-up, inside the test and other than the test's own body.
fn closure_around<'a>(set_up: Node<'a>, test: &Scope<'a>) -> Option<Node<'a>> {
    let mut closures = set_up.ancestors().filter(|ancestor| ancestor.kind() == "func_literal");
    let closure = closures.find(|closure| closure.passed_to() != Some(test.node))?;
    test.node.contains(closure).then_some(closure)
}
