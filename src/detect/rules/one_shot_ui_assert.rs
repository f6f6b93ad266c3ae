//! An assertion that looks at a page once, where the runner's own would wait.

use super::{Example, Hit, Options, Rule};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Unit};
use crate::model::Severity;

pub const RULE: Rule = Rule {
    id: "one-shot-ui-assert",
    severity: Severity::Low,
    by_default: false,
    tokens: &["expect(await", "networkidle"],
    example: Example {
        file: "cart.spec.ts",
        bad: "test(\"adds\", async ({ page }) => {\n  expect(await page.getByRole(\"row\").count()).toBe(1);\n});",
        better: "test(\"adds\", async ({ page }) => {\n  await expect(page.getByRole(\"row\")).toHaveCount(1);\n});",
    },
    check,
};

const READS: [&str; 11] = [
    "count",
    "textContent",
    "innerText",
    "allTextContents",
    "allInnerTexts",
    "inputValue",
    "isVisible",
    "isHidden",
    "isEnabled",
    "isDisabled",
    "isChecked",
];

fn check<'a>(unit: &Unit<'a>, _: &Options) -> Vec<Hit<'a>> {
    let is_retried = |node: Node<'a>| {
        node.ancestors().filter_map(|it| unit.call(it)).any(|call| call.is(&["*.toPass", "*.poll", "*waitFor"]))
    };
    let calls = unit
        .calls
        .iter()
        .filter(|call| unit.language.has_selectors && (reads_once(unit, call) || waits_for_quiet(call)));
    calls
        .filter(|call| !is_retried(call.node) && !super::hard_sleep::is_polling(unit, call.node))
        .map(|call| call.node.into())
        .collect()
}

fn reads_once<'a>(unit: &Unit<'a>, call: &Call<'a>) -> bool {
    let read = call.node.arguments().next().filter(|_| call.path == "expect").and_then(|it| unit.call(it));
    read.filter(|read| READS.contains(&read.name())).is_some_and(|read| {
        // A database has `count` too, so the receiver must be a page or come from one.
        let receiver = read.node.first().and_then(Node::first).map_or("", |it| unit.value(it).text());
        receiver == "page" || [".locator(", ".getBy"].iter().any(|sign| receiver.contains(sign))
    })
}

fn waits_for_quiet(call: &Call) -> bool {
    let is_wait = matches!(call.name(), "waitForLoadState" | "goto" | "reload" | "waitForNavigation" | "waitForURL");
    is_wait
        && call.node.arguments().flat_map(Node::subtree).any(|it| it.is(Role::Text) && it.unquoted() == "networkidle")
}
