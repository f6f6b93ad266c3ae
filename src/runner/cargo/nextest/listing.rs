//! Has nextest build the test binaries once and list their tests, and saves what lets it start without Cargo.

use super::names::PackageBinaries;
use crate::model::TestId;
use crate::runner::builder::Builder;
use crate::runner::cargo::targets::{self, LIST_MEMBERS};
use crate::runner::files::repository_path;
use crate::runner::target::Target;
use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

/// A test that nextest would run.
#[derive(Clone)]
pub struct ListedTest {
    pub id: TestId,
    /// The binary's ID, which is the class in a report.
    pub binary: String,
    pub name: String,
    /// The path of the binary.
    pub program: PathBuf,
    package: String,
    /// The filterset that selects its binary among those of its package. Older versions have no `binary_id()`.
    binary_filter: String,
}

impl ListedTest {
    /// The filterset that selects it where only one binary of its package is built.
    pub fn filter_in_target(&self) -> String {
        format!("package(={}) & test(={})", self.package, escape(&self.name))
    }

    pub fn filter_in_workspace(&self) -> String {
        format!("{} & {}", self.binary_filter, self.filter_in_target())
    }
}

#[derive(Default)]
pub struct Listing {
    pub tests: Vec<ListedTest>,
    /// The output of `cargo metadata`.
    pub metadata: String,
    binaries: Value,
}

#[derive(Deserialize)]
struct TestList {
    #[serde(rename = "rust-suites")]
    binaries: BTreeMap<String, BinaryTests>,
}

#[derive(Deserialize)]
struct BinaryTests {
    #[serde(rename = "package-name")]
    package: String,
    #[serde(rename = "binary-name")]
    target: String,
    #[serde(rename = "binary-path")]
    program: PathBuf,
    kind: String,
    /// The package's folder.
    cwd: PathBuf,
    #[serde(default)]
    testcases: BTreeMap<String, TestCase>,
}

#[derive(Deserialize)]
struct TestCase {
    #[serde(rename = "filter-match")]
    filter_match: FilterMatch,
}

#[derive(Deserialize)]
struct FilterMatch {
    status: String,
}

impl Listing {
    /// `options` are those of `cargo nextest list`.
    pub fn build(target: &Target, folder: &Path, options: &[String], builder: &mut Builder) -> Result<Self> {
        let list = target.job(["cargo", "nextest", "list", "--message-format=json"], folder);
        let tests: TestList = json_in(&builder.output_of(&list.clone().args(options))?)?;
        let binaries = json_in(&builder.output_of(&list.args(["--list-type=binaries-only"]).args(options))?)?;
        let metadata = builder.output_of(&target.job(LIST_MEMBERS, folder))?;
        Ok(Self { tests: identify(&target.root, tests), metadata: json_in::<Value>(&metadata)?.to_string(), binaries })
    }

    pub fn members(&self) -> Result<Vec<targets::Package>> {
        targets::members(&self.metadata)
    }

    /// Drops the other binaries, each of which nextest would start twice for its list before every attempt.
    pub fn keep_only(&mut self, binary: &str) {
        self.tests.retain(|test| test.binary == binary);
        if let Some(binaries) = self.binaries.get_mut("rust-binaries").and_then(Value::as_object_mut) {
            binaries.retain(|id, _| id == binary);
        }
    }

    /// Writes the build's description into `folder`, and gives the options with which nextest reuses it.
    pub fn save(&self, folder: &Path) -> Result<Vec<String>> {
        let mut options = Vec::new();
        for (name, json) in [("binaries-metadata", &self.binaries.to_string()), ("cargo-metadata", &self.metadata)] {
            let file = folder.join(format!("{name}.json"));
            fs::write(&file, json).with_context(|| format!("cannot write {}", file.display()))?;
            options.push(format!("--{name}={}", file.display()));
        }
        Ok(options)
    }
}

/// Cargo's messages come before the answer.
fn json_in<Answer: for<'text> Deserialize<'text>>(output: &str) -> Result<Answer> {
    output.lines().rev().find_map(|line| serde_json::from_str(line).ok()).context("cargo nextest gave no list of tests")
}

fn identify(root: &Path, list: TestList) -> Vec<ListedTest> {
    let mut packages: HashMap<String, PackageBinaries> = HashMap::new();
    let mut tests = Vec::new();
    for (binary, BinaryTests { package, target, program, kind, cwd, testcases }) in list.binaries {
        let binary_filter = format!("kind(={kind}) & binary(={target})");
        let names = packages.entry(package.clone()).or_insert_with(|| PackageBinaries::read(root, &cwd, &package));
        for (name, _) in testcases.into_iter().filter(|(_, case)| case.filter_match.status == "matches") {
            // A test must never be lost for want of a file, so the manifest stands in for one.
            let in_manifest =
                || TestId::new(&repository_path(root, cwd.join("Cargo.toml")), &format!("{binary} {name}"));
            let id = names.test_id(&binary, &name).unwrap_or_else(in_manifest);
            tests.push(ListedTest {
                id,
                binary: binary.clone(),
                name,
                program: program.clone(),
                package: package.clone(),
                binary_filter: binary_filter.clone(),
            });
        }
    }
    tests
}

/// A custom harness may name its tests anything.
fn escape(name: &str) -> String {
    name.replace('\\', r"\\").replace(')', r"\)").replace(',', r"\,")
}
