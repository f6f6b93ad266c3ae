//! A package's targets, as Cargo's JSON and `Cargo.toml` describe them.

use crate::runner::files::read_text;
use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The kinds of target, in the order in which Cargo runs their tests. Within a kind it goes by name.
pub const RUN_ORDER: [&str; 5] = ["lib", "bin", "test", "bench", "example"];

/// A library, a program, an integration test, an example or a benchmark.
#[derive(Deserialize)]
pub struct CargoTarget {
    name: String,
    kind: Vec<String>,
    /// The root file of its crate.
    pub src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub required_features: Vec<String>,
    #[serde(default, rename = "doctest")]
    has_doctests_enabled: bool,
}

impl CargoTarget {
    /// The word for its kind in Cargo's options and manifest, or `None` for a build script, which has no tests.
    fn section(&self) -> Option<&str> {
        match self.kind.first()?.as_str() {
            "custom-build" => None,
            kind @ ("bin" | "test" | "example" | "bench") => Some(kind),
            _ => Some("lib"),
        }
    }

    pub fn place_in_run(&self) -> (Option<usize>, String) {
        (RUN_ORDER.iter().position(|kind| self.section() == Some(kind)), self.name.clone())
    }

    pub fn is_example(&self) -> bool {
        self.section() == Some("example")
    }

    pub fn has_doctests(&self) -> bool {
        self.has_doctests_enabled && self.section() == Some("lib")
    }

    /// The option that makes `cargo test` build this target alone.
    pub fn selector(&self) -> Option<String> {
        match self.section()? {
            "lib" => Some("--lib".into()),
            section => Some(format!("--{section}={}", self.name)),
        }
    }
}

pub const LIST_MEMBERS: [&str; 4] = ["cargo", "metadata", "--no-deps", "--format-version=1"];

/// The output of `cargo metadata`.
#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
pub struct Package {
    pub name: String,
    pub manifest_path: PathBuf,
    pub targets: Vec<CargoTarget>,
}

/// The members of a workspace, from the output of `cargo metadata --no-deps`.
pub fn members(output: &str) -> Result<Vec<Package>> {
    let metadata = output.lines().find_map(|line| serde_json::from_str::<Metadata>(line).ok());
    Ok(metadata.context("`cargo metadata` gave no answer")?.packages)
}

/// The option that makes Cargo name its artifacts in JSON.
pub const NAME_ARTIFACTS: &str = "--message-format=json-render-diagnostics";

/// Something that Cargo has built.
#[derive(Deserialize)]
pub struct Artifact {
    pub manifest_path: PathBuf,
    pub target: CargoTarget,
    pub executable: Option<PathBuf>,
    profile: Profile,
}

#[derive(Deserialize)]
struct Profile {
    test: bool,
}

/// The test binaries among the JSON messages of a build.
pub fn test_artifacts(messages: &str) -> Vec<Artifact> {
    let all = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    all.filter(|artifact| artifact.profile.test && artifact.executable.is_some()).collect()
}

/// A `Cargo.toml`. It says one thing that Cargo's JSON does not: whether a target uses the test harness.
pub struct Manifest(toml::Table);

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&read_text(path)).with_context(|| format!("cannot read {}", path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        Ok(Self(text.parse()?))
    }

    pub fn has_harness(&self, target: &CargoTarget) -> bool {
        let harness = self.table_of(target).and_then(|table| table.get("harness")?.as_bool());
        harness.unwrap_or(true)
    }

    fn table_of(&self, target: &CargoTarget) -> Option<&toml::Value> {
        let is_named = |table: &&toml::Value| table.get("name").and_then(toml::Value::as_str) == Some(&target.name);
        match self.0.get(target.section()?)? {
            toml::Value::Array(tables) => tables.iter().find(is_named),
            // A package has one library, whose table needs no name.
            library => Some(library),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_harness(manifest: &str, kind: &str) -> bool {
        let target = serde_json::json!({"name": "shop", "kind": [kind], "src_path": ""});
        Manifest::parse(manifest).unwrap().has_harness(&serde_json::from_value(target).unwrap())
    }

    #[test]
    fn a_target_is_known_by_its_kind_as_well_as_its_name() {
        let manifest = "[package]\nname = 'shop'\n[[bench]]\nname = 'shop'\nharness = false\n";
        assert!(has_harness(manifest, "lib"));
        assert!(has_harness(manifest, "test"));
        assert!(!has_harness(manifest, "bench"));
    }

    #[test]
    fn every_spelling_of_toml_is_understood() {
        assert!(!has_harness("[lib]\nharness = false\n", "proc-macro"));
        assert!(!has_harness("lib.harness = false\n", "lib"));
        assert!(!has_harness("test = [{ name = 'other' }, { name = 'shop', harness = false }]\n", "test"));
        assert!(has_harness("[[test]]\nname = 'shop'\n# harness = false\n", "test"));
    }
}
