//! Tells which JavaScript framework a test file belongs to.

use super::package::Package;
use super::tools::{PLAYWRIGHT, TOOLS, Tool};
use crate::runner::files::{read_text, stem};
use crate::runner::target::Target;
use std::path::Path;

/// Behind a project's own fixtures, only this way of writing gives a Playwright test away.
const PLAYWRIGHT_IDIOMS: [&str; 3] = ["({ page", "({page", "test.describe("];

const TEST_STARTS: [&str; 4] = ["describe(", "suite(", "it(", "test("];

/// The file's own imports say the most. Then comes the nearest folder's set-up, and then its dependencies.
pub fn tool_of(target: &Target) -> Option<&'static Tool> {
    if is_cypress(target) {
        return None;
    }
    let source = target.source();
    let mut tools = TOOLS;
    let looks_like_playwright = PLAYWRIGHT_IDIOMS.iter().any(|idiom| source.contains(idiom));
    if looks_like_playwright {
        tools.sort_by_key(|tool| **tool != PLAYWRIGHT);
    }
    if let Some(imported) = tools.into_iter().find(|tool| imports(&source, tool.module)) {
        return Some(imported);
    }
    target.folders().find_map(|folder| {
        let package = Package::read(&target.root.join(folder));
        let first = |shows: &dyn Fn(&'static Tool) -> bool| tools.into_iter().find(|tool| shows(tool));
        first(&|tool| !looks_like_playwright && *tool != PLAYWRIGHT && package.tests_with(tool))
            .or_else(|| first(&|tool| package.sets_up(tool)))
            .or_else(|| first(&|tool| package.depends_on(tool)))
    })
}

/// Titles can be computed, so any file that is named like a test may hold more than its source shows.
pub fn is_named_like_a_test(file: &Path) -> bool {
    let stem = stem(file);
    if stem.ends_with(".test") || stem.ends_with(".spec") {
        return true;
    }
    // Scripts and helpers have such names too, so the file must show a test.
    let last_word = stem.rsplit(['-', '_']).next().unwrap_or(stem);
    let has_test =
        |text: String| text.lines().any(|line| TEST_STARTS.iter().any(|start| line.trim_start().starts_with(start)));
    ["test", "tests", "spec"].contains(&last_word) && has_test(read_text(file))
}

/// Cypress's tests look like Mocha's, but only Cypress can run them.
fn is_cypress(target: &Target) -> bool {
    target.test.path().contains(".cy.") || target.file().iter().any(|folder| folder == "cypress")
}

fn imports(source: &str, module: &str) -> bool {
    ["from ", "require(", "import "].iter().any(|keyword| {
        source.contains(&format!("{keyword}\"{module}\"")) || source.contains(&format!("{keyword}'{module}'"))
    })
}
