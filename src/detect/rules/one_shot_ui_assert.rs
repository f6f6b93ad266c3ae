//! Flags a Playwright assertion that looks at a page once, where the runner's own assertions would wait for it.

use super::polling::is_polling;
use super::rule::{Example, Hit, Options, Rule};
use crate::detect::semantics::Call;
use crate::detect::source_file::SourceFile;
use crate::detect::syntax::{Node, Role};
use crate::model::Severity;

pub const RULE: Rule = Rule {
    id: "one-shot-ui-assert",
    severity: Severity::Low,
    default_since: None,
    proof: None,
    example: Example {
        file: "cart.spec.ts",
        bad: concat!(
            "test(\"adds\", async ({ page }) => {\n",
            "  expect(await page.getByRole(\"row\").count()).toBe(1);\n",
            "});",
        ),
        better: concat!(
            "test(\"adds\", async ({ page }) => {\n",
            "  await expect(page.getByRole(\"row\")).toHaveCount(1);\n",
            "});",
        ),
    },
    keywords: &["expect(await", "networkidle"],
    check,
};

/// The methods of a page or a locator that answer at once.
const IMMEDIATE_READS: &[&str] = &[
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

fn check<'a>(file: &SourceFile<'a>, _options: &Options) -> Vec<Hit<'a>> {
    if !file.language.is_javascript() {
        return Vec::new();
    }
    let mut hits = Vec::new();
    for call in file.calls.iter() {
        let is_one_shot = expects_immediate_read(file, call) || waits_for_idle_network(call);
        if is_one_shot && !is_retried(file, call.node) && !is_polling(file, call.node) {
            hits.push(Hit::at(call.node));
        }
    }
    hits
}

/// Whether a call is like `expect(await locator.count())`.
fn expects_immediate_read<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    if call.path != "expect" {
        return false;
    }
    let Some(read) = call.node.first_argument().and_then(|argument| file.calls.at(argument)) else { return false };
    // A database has a `count` too, so what is read must be a page or come from one.
    IMMEDIATE_READS.contains(&read.name()) && is_called_on_page(file, read)
}

fn is_called_on_page<'a>(file: &SourceFile<'a>, call: &Call<'a>) -> bool {
    let Some(receiver) = call.node.first_child().and_then(Node::first_child) else { return false };
    let receiver = file.names.value_of(receiver).text();
    receiver == "page" || receiver.contains(".locator(") || receiver.contains(".getBy")
}

fn waits_for_idle_network(call: &Call) -> bool {
    if !matches!(call.name(), "waitForLoadState" | "goto" | "reload" | "waitForNavigation" | "waitForURL") {
        return false;
    }
    let mut strings = call.node.arguments().flat_map(|argument| argument.find_all(Role::String));
    strings.any(|string| string.unquoted() == "networkidle")
}

fn is_retried<'a>(file: &SourceFile<'a>, node: Node<'a>) -> bool {
    let mut calls_around = node.ancestors().filter_map(|ancestor| file.calls.at(ancestor));
    calls_around.any(|call| call.matches(&["*.toPass", "*.poll", "*waitFor"]))
}
