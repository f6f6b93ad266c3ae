//! What each JavaScript reporter keeps of a test's file and titles.

use crate::report::Case;
use crate::runner::title_pattern::is_script;

/// Stands between two titles, where a report shows that one ends. No title has it.
pub const BOUNDARY: &str = "\u{1f}";

/// What Vitest's and Playwright's JUnit reporters put between titles. A title may have these too.
pub const ARROWS: [&str; 2] = [" > ", " › "];

/// The class of every test in node:test's JUnit.
const NODE_CLASS: &str = "test";

pub struct Reported<'a> {
    /// As the report spells it.
    pub file: Option<&'a str>,
    /// The titles, joined with spaces, arrows or [`BOUNDARY`].
    pub titles: String,
    /// Nothing but an arrow stands between its titles.
    pub has_arrows: bool,
}

impl<'a> Reported<'a> {
    /// Returns `None` for a case that none of those reporters has written.
    pub fn of(case: &'a Case) -> Option<Self> {
        let (class, name) = (case.suite.trim(), case.name().trim());
        let file = case.file.as_deref();
        if file.is_some_and(|file| !is_script(file)) {
            return None;
        }
        let joined = |titles: String| Some(Self { file, titles, has_arrows: false });
        if is_script(class) {
            // Vitest and Playwright. jest-junit can be told to put the file there too.
            Some(Self { file: file.or(Some(class)), titles: name.into(), has_arrows: true })
        } else if class == NODE_CLASS || (class.is_empty() && file.is_some() && case.names[0] != "Mocha Tests") {
            // node:test's JUnit, and the JSON of all.
            joined(case.names.join(BOUNDARY))
        } else if class == name {
            // jest-junit.
            joined(name.into())
        } else if file.is_none() {
            None
        } else if let Some(outer) = name.strip_suffix(class).and_then(|outer| outer.strip_suffix(' ')) {
            // mocha-junit-reporter.
            joined([outer, class].join(BOUNDARY))
        } else if case.names[0] == "Mocha Tests" {
            // Mocha's own `xunit`.
            joined([class, name].join(BOUNDARY).trim_start_matches(BOUNDARY).into())
        } else {
            None
        }
    }

    /// The titles of `rest`, the end of this test's, as far as the report alone tells them apart.
    pub fn split<'t>(&self, rest: &'t str) -> Vec<&'t str> {
        let separator = ARROWS.into_iter().find(|arrow| self.has_arrows && rest.contains(arrow)).unwrap_or(BOUNDARY);
        rest.split(separator).collect()
    }
}
