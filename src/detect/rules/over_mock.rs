//! So many doubles in one test that it mostly tests them.

use super::{Example, Hit, Options, Rule};
use crate::detect::lang::Scope;
use crate::detect::tree::{Node, Role};
use crate::detect::unit::Unit;
use crate::model::Severity;
use std::collections::BTreeMap;

pub const RULE: Rule = Rule {
    id: "over-mock",
    severity: Severity::Low,
    by_default: true,
    example: Example {
        file: "test_order.py",
        bad: "def test_places(mocker):\n    mocker.patch(\"shop.cart\")\n    mocker.patch(\"shop.stock\")\n    mocker.patch(\"shop.price\")\n    mocker.patch(\"shop.tax\")\n    mocker.patch(\"shop.pay\")\n    mocker.patch(\"shop.save\")\n    mocker.patch(\"shop.mail\")\n    mocker.patch(\"shop.log\")\n    assert place()",
        better: "def test_places():\n    assert place(FakeShop())",
    },
    tokens: &[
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

fn check<'a>(unit: &Unit<'a>, options: &Options) -> Vec<Hit<'a>> {
    let hit = |test: &Scope<'a>| {
        let causes = set_ups(unit, test);
        (causes.len() >= options.mock_threshold).then(|| Hit { causes, ..test.name_node.into() })
    };
    unit.tests().filter_map(hit).collect()
}

/// The set-ups of one execution: the test's own, and those of its heaviest subtest or table row.
fn set_ups<'a>(unit: &Unit<'a>, test: &Scope<'a>) -> Vec<Node<'a>> {
    let calls = unit
        .calls_in(test.node)
        .filter(|call| call.is(unit.language.words.mocks) && !call.is(&["*.expect_err", "*verify*", "*.stopall"]));
    // A generated Go mock takes a controller or the test. Anything else of that name is hand-made data.
    let is_controlled =
        |it: Node| it.text() == "t" || it.text().to_lowercase().contains("ctrl") || it.text().contains("Controller");
    let calls = calls.filter(|call| !call.name().starts_with("New") || call.node.arguments().any(is_controlled));
    let stubs = test.node.subtree().filter(|it| {
        it.is(Role::Assign)
            && it.first().is_some_and(|it| it.text().ends_with(".return_value") || it.text().ends_with(".side_effect"))
    });
    // `spyOn(…).mockReturnValue(…)` is one set-up, and its calls all start at the same byte.
    let chains: BTreeMap<usize, Node> =
        calls.map(|call| call.node).chain(stubs).map(|it| (it.bytes().start, it)).collect();
    let mut parts: BTreeMap<Option<u32>, Vec<Node>> = BTreeMap::new();
    for node in chains.into_values().filter(|it| unit.test_around(*it).is_some_and(|own| own.node == test.node)) {
        let closure = node
            .ancestors()
            .find(|it| it.kind() == "func_literal" && it.passed_to() != Some(test.node))
            .filter(|it| test.node.contains(*it));
        parts.entry(closure.map(|it| it.index)).or_default().push(node);
    }
    let own = parts.remove(&None).unwrap_or_default();
    [own, parts.into_values().max_by_key(Vec::len).unwrap_or_default()].concat()
}
