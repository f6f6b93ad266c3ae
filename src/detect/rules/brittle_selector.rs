//! Flags a browser test that finds an element by its position.

use super::rule::{Example, Hit, Options, Rule};
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::{Edition, Severity};
use regex::Regex;
use std::sync::LazyLock;

pub const RULE: Rule = Rule {
    id: "brittle-selector",
    severity: Severity::Low,
    default_since: Some(Edition::FIRST),
    proof: None,
    example: Example {
        file: "cart.spec.ts",
        bad: r#"await page.locator("button").nth(2).click();"#,
        better: r#"await page.getByRole("button", { name: "Pay" }).click();"#,
    },
    keywords: &["nth", ".eq(", "/html", "xpath", "'//", "\"//", "`//", "(//"],
    check,
};

/// The functions whose first argument is a selector.
const TAKES_SELECTOR: &[&str] = &[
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

static POSITIONAL_SELECTOR: LazyLock<Regex> = LazyLock::new(|| {
    let css_position = r":nth-(?:last-)?(?:child|of-type)\( *[0-9$]";
    let playwright_position = r">> *nth *=";
    let xpath_from_root = r"^(?:xpath=)?/html(?:/|\[)";
    // The index must stand outside any quoted text.
    let xpath_with_index = r#"^(?:xpath=)?\(?\.?//(?:[^'"]|'[^']*'|"[^"]*")*\[[0-9]+\]"#;
    let pattern = [css_position, playwright_position, xpath_from_root, xpath_with_index].join("|");
    Regex::new(&pattern).expect("the pattern is valid")
});

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    if !file.language.is_javascript() {
        return Vec::new();
    }
    let mut hits = Vec::new();
    for call in file.calls.iter() {
        if picks_element_by_index(call) && has_literal_index(call) {
            hits.push(Hit::at(call.name_node()));
        } else if let Some(selector) = positional_selector(file, call) {
            hits.push(Hit::at(selector));
        }
    }
    hits
}

fn picks_element_by_index(call: &Call) -> bool {
    match call.name() {
        // Lodash and Ramda have an `nth` for arrays.
        "nth" => call.path.contains('.') && !call.matches(&["_.*", "lodash.*", "R.*"]),
        // Chai has an `eq` that compares.
        "eq" => {
            call.matches(&["cy.*", "$*", "*.find().eq", "*.children().eq", "*.get().eq"])
                && !call.matches(&["*.to.*", "*.should.*", "*.be.*"])
        }
        _ => false,
    }
}

/// Whether the only argument of a call is a whole number.
fn has_literal_index(call: &Call) -> bool {
    let mut arguments = call.node.arguments();
    arguments.next().is_some_and(|index| index.text().parse::<i32>().is_ok()) && arguments.next().is_none()
}

/// The selector that a call takes, if it goes by position.
fn positional_selector<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> Option<Node<'a>> {
    if !TAKES_SELECTOR.contains(&call.name()) {
        return None;
    }
    let selector = call.node.first_argument()?;
    let value = file.names.value_of(selector);
    // Outside Cypress, `get("/html/…")` asks a server for a page.
    if call.name() == "get" && !call.path.starts_with("cy.") && value.unquoted().starts_with("/html") {
        return None;
    }
    let is_positional = |string: Node| POSITIONAL_SELECTOR.is_match(string.unquoted());
    let goes_by_position = match value.role() {
        Role::String => is_positional(value),
        Role::Binary => value.find_all(Role::String).any(is_positional),
        _ => false,
    };
    goes_by_position.then_some(selector)
}
