//! An element found by its position.

use super::{Example, Hit, Options, Rule};
use crate::detect::tree::{Node, Role};
use crate::detect::unit::{Call, Unit};
use crate::model::Severity;
use regex::Regex;
use std::sync::LazyLock;

pub const RULE: Rule = Rule {
    id: "brittle-selector",
    severity: Severity::Low,
    by_default: true,
    example: Example {
        file: "cart.spec.ts",
        bad: "await page.locator(\"button\").nth(2).click();",
        better: "await page.getByRole(\"button\", { name: \"Pay\" }).click();",
    },
    tokens: &["nth", ".eq(", "/html", "xpath", "'//", "\"//", "`//", "(//"],
    check,
};

const TAKES_SELECTOR: [&str; 34] = [
    "get",
    "find",
    "findAll",
    "locator",
    "frameLocator",
    "$",
    "$$",
    "$x",
    "$eval",
    "$$eval",
    "querySelector",
    "querySelectorAll",
    "closest",
    "children",
    "filter",
    "click",
    "dblclick",
    "fill",
    "hover",
    "type",
    "check",
    "waitForSelector",
    "xpath",
    "css",
    "Selector",
    "contains",
    "textContent",
    "innerText",
    "isVisible",
    "getAttribute",
    "selectOption",
    "focus",
    "press",
    "tap",
];

static POSITIONAL: LazyLock<Regex> = LazyLock::new(|| {
    let css = r":nth-(?:last-)?(?:child|of-type)\( *[0-9$]|>> *nth *=";
    let xpath = r"^(?:xpath=)?(?:/html(?:/|\[)|\(?\.?//(?:[^'\x22]|'[^']*'|\x22[^\x22]*\x22)*\[[0-9]+\])";
    Regex::new(&format!("{css}|{xpath}")).expect("a valid pattern")
});

fn check<'a>(unit: &Unit<'a>, _: &Options) -> Vec<Hit<'a>> {
    let calls = unit.calls.iter().filter(|_| unit.language.has_selectors);
    calls.filter_map(|call| by_index(call).or_else(|| by_selector(unit, call))).map(Hit::from).collect()
}

fn by_index<'a>(call: &Call<'a>) -> Option<Node<'a>> {
    let is_element = match call.name() {
        "nth" => call.path.contains('.') && !call.is(&["_.*", "lodash.*", "R.*"]),
        "eq" => {
            call.is(&["cy.*", "$*", "*.find().eq", "*.children().eq", "*.get().eq"])
                && !call.is(&["*.to.*", "*.should.*", "*.be.*"])
        }
        _ => false,
    };
    let mut arguments = call.node.arguments().filter(|_| is_element);
    let is_literal = arguments.next()?.text().parse::<i32>().is_ok() && arguments.next().is_none();
    is_literal.then(|| call.name_node())
}

fn by_selector<'a>(unit: &Unit<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    let selector = call.node.arguments().next().filter(|_| TAKES_SELECTOR.contains(&call.name()))?;
    let is_positional = |it: Node| it.is(Role::Text) && POSITIONAL.is_match(it.unquoted());
    let value = unit.value(selector);
    let is_url = value.unquoted().starts_with("/html") && call.name() == "get" && !call.path.starts_with("cy.");
    (!is_url && (is_positional(value) || (value.is(Role::Binary) && value.subtree().any(is_positional))))
        .then_some(selector)
}
