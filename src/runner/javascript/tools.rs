//! The signs by which each JavaScript framework is recognised in a project.

/// The endings of JavaScript and TypeScript files.
pub const ENDINGS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

#[derive(Debug, PartialEq, Eq)]
pub struct Tool {
    /// The name of its program, which is also its key in `package.json` and its value for `runner.use`.
    pub program: &'static str,
    /// The package that a project depends on. A tool that comes with Node has none.
    pub package: Option<&'static str>,
    /// The module that its tests import.
    pub module: &'static str,
    /// How the names of its config files begin.
    pub config_prefix: Option<&'static str>,
}

pub const VITEST: Tool =
    Tool { program: "vitest", package: Some("vitest"), module: "vitest", config_prefix: Some("vitest.config.") };

pub const JEST: Tool =
    Tool { program: "jest", package: Some("jest"), module: "@jest/globals", config_prefix: Some("jest.config.") };

pub const MOCHA: Tool =
    Tool { program: "mocha", package: Some("mocha"), module: "mocha", config_prefix: Some(".mocharc.") };

pub const PLAYWRIGHT: Tool = Tool {
    program: "playwright",
    package: Some("@playwright/test"),
    module: "@playwright/test",
    config_prefix: Some("playwright.config."),
};

pub const NODE: Tool = Tool { program: "node", package: None, module: "node:test", config_prefix: None };

/// Where a project shows equal signs of several tools, the earlier one wins.
pub const TOOLS: [&Tool; 5] = [&VITEST, &JEST, &MOCHA, &PLAYWRIGHT, &NODE];

impl Tool {
    /// Whether a word of a package's script shows that the script runs tests with this tool.
    pub fn is_started_by(&self, word: &str) -> bool {
        if *self == NODE {
            return word == "--test";
        }
        let file_name = word.rsplit('/').next().unwrap_or(word);
        file_name.trim_start_matches('_').trim_end_matches(".js") == self.program
    }
}
