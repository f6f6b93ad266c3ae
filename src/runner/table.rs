//! The table of built-in runners, and the questions that are answered from it.

use super::descriptor::Descriptor;
use super::interface::Runner;
use super::target::Target;
use super::{cargo, custom, go, javascript, maven, pytest};
use crate::config::{self, Config};
use anyhow::{Context, Result, anyhow};
use std::path::Path;

/// The first runner that claims a file gets it.
const RUNNERS: &[&Descriptor] = &[
    &pytest::DESCRIPTOR,
    &go::DESCRIPTOR,
    &cargo::DESCRIPTOR,
    &javascript::jest::DESCRIPTOR,
    &javascript::vitest::DESCRIPTOR,
    &javascript::mocha::DESCRIPTOR,
    &javascript::node::DESCRIPTOR,
    &javascript::playwright::DESCRIPTOR,
    &maven::DESCRIPTOR,
];

/// Makes the runner for a test. It reads files and runs nothing.
pub fn choose(target: &Target) -> Result<Box<dyn Runner>> {
    (descriptor_for(target)?.new)(target)
}

/// The kind of runner for a test: the configured one, or else the first that claims its file.
pub fn descriptor_for(target: &Target) -> Result<&'static Descriptor> {
    if target.settings.command.is_some() {
        return Ok(&custom::DESCRIPTOR);
    }
    if let Some(name) = &target.settings.name {
        return named(name);
    }
    let file = target.test.path();
    candidates_for(file).find(|runner| (runner.claims)(target)).with_context(|| {
        format!(
            "no built-in runner was found for {file}. Set runner.use or runner.command in {}; \
             docs/runners.md has recipes",
            config::PATH
        )
    })
}

/// Checks that each `use` in the config names a runner.
pub fn check_names(config: &Config) -> Result<()> {
    for section in config.runner_sections() {
        if let Some(name) = &section.settings.name {
            named(name).with_context(|| format!("{}: {}.use", config::PATH, section.key))?;
        }
    }
    Ok(())
}

/// Whether a file may hold tests that its syntax tree does not show: generated ones, examples and doctests.
pub fn may_hide_tests(root: &Path, file: &str) -> bool {
    candidates_for(file).any(|runner| (runner.may_hide_tests)(&root.join(file)))
}

/// Whether a path is something that runners leave behind whatever the test does, and so is not worth reporting.
pub fn is_own_litter(path: &str) -> bool {
    // Tools of every language keep their caches here.
    const SHARED: &str = ".cache/";
    let path = format!("/{path}/");
    let mut litter = RUNNERS.iter().flat_map(|runner| runner.litter).chain([&SHARED]);
    litter.any(|name| path.contains(&format!("/{name}")))
}

fn named(name: &str) -> Result<&'static Descriptor> {
    let found = RUNNERS.iter().copied().find(|runner| runner.config_name == name);
    found.ok_or_else(|| {
        let names: Vec<&str> = RUNNERS.iter().map(|runner| runner.config_name).collect();
        anyhow!("`{name}` is not a built-in runner. Use one of {}, or set runner.command", names.join(", "))
    })
}

fn candidates_for(file: &str) -> impl Iterator<Item = &'static Descriptor> {
    RUNNERS.iter().copied().filter(|runner| runner.has_ending_of(file))
}
