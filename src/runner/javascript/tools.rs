//! The signs by which each JavaScript framework is recognised in a project.

use super::options::{self, Options};

/// The endings of JavaScript and TypeScript files.
pub const ENDINGS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

#[derive(Debug, PartialEq, Eq)]
pub struct Tool {
    /// The name that people read. It is part of approval keys, so a released name never changes.
    pub name: &'static str,
    /// The name of its program, which is also its key in `package.json` and its value for `runner.use`.
    pub program: &'static str,
    /// The subcommand that runs the tests once.
    pub subcommand: Option<&'static str>,
    pub options: &'static Options,
    /// The package that a project depends on. A tool that comes with Node has none.
    pub package: Option<&'static str>,
    /// The module that its tests import.
    pub module: &'static str,
    /// How the names of its config files begin.
    pub config_prefix: Option<&'static str>,
}

pub const VITEST: Tool = Tool {
    name: "vitest",
    program: "vitest",
    subcommand: Some("run"),
    options: &options::VITEST,
    package: Some("vitest"),
    module: "vitest",
    config_prefix: Some("vitest.config."),
};

pub const JEST: Tool = Tool {
    name: "jest",
    program: "jest",
    subcommand: None,
    options: &options::JEST,
    package: Some("jest"),
    module: "@jest/globals",
    config_prefix: Some("jest.config."),
};

pub const MOCHA: Tool = Tool {
    name: "mocha",
    program: "mocha",
    subcommand: None,
    options: &options::MOCHA,
    package: Some("mocha"),
    module: "mocha",
    config_prefix: Some(".mocharc."),
};

pub const PLAYWRIGHT: Tool = Tool {
    name: "playwright",
    program: "playwright",
    subcommand: Some("test"),
    options: &options::PLAYWRIGHT,
    package: Some("@playwright/test"),
    module: "@playwright/test",
    config_prefix: Some("playwright.config."),
};

pub const NODE: Tool = Tool {
    name: "node:test",
    program: "node",
    subcommand: None,
    options: &options::NODE,
    package: None,
    module: "node:test",
    config_prefix: None,
};

/// Where a project shows equal signs of several tools, the earlier one wins.
pub const TOOLS: [&Tool; 5] = [&VITEST, &JEST, &MOCHA, &PLAYWRIGHT, &NODE];
