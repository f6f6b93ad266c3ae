//! The `runner` section: how tests are run, for the whole repository and per folder.

use crate::model::string_enum;
use anyhow::{Result, bail};
use regex::{Captures, Regex};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::LazyLock;

string_enum! {
    RunnerKind {
        Pytest = "pytest",
        Go = "go",
        Cargo = "cargo",
        Jest = "jest",
        Vitest = "vitest",
        Mocha = "mocha",
        Node = "node",
        Playwright = "playwright",
        Maven = "maven",
    }
}

/// Serialised into the digest of a test's inputs, so a key that is not set must not appear.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerSettings {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Argv>,
    #[serde(rename = "use", skip_serializing_if = "Option::is_none")]
    pub kind: Option<RunnerKind>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_each: Option<Argv>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_each: Option<Argv>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    folders: BTreeMap<String, RunnerSettings>,
}

impl RunnerSettings {
    pub(super) fn check(&self) -> Result<()> {
        for (folder, settings) in &self.folders {
            if !settings.folders.is_empty() {
                bail!("runner.folders.{folder} has folders of its own. List them all under runner.folders");
            }
        }
        if self.folders.values().chain([self]).any(|it| it.command.is_some() && it.kind.is_some()) {
            bail!("`command` and `use` stand side by side under runner. Keep one of them");
        }
        Ok(())
    }

    pub(super) fn for_file(&self, path: &str) -> Self {
        let mut layers: Vec<_> = (self.folders.iter())
            .map(|(folder, settings)| (folder.trim_start_matches("./").trim_matches('/'), settings))
            .filter(|(folder, _)| *folder == "." || Path::new(path).starts_with(folder))
            .collect();
        layers.sort_by_key(|(folder, _)| folder.len());
        let mut merged = Self { folders: BTreeMap::new(), ..self.clone() };
        for layer in layers.into_iter().map(|(_, layer)| layer.clone()) {
            if layer.command.is_some() || layer.kind.is_some() {
                (merged.command, merged.kind) = (layer.command, layer.kind);
            }
            merged.args.extend(layer.args);
            merged.env.extend(layer.env);
            merged.tags.extend(layer.tags);
            merged.features.extend(layer.features);
            merged.before_each = layer.before_each.or(merged.before_each);
            merged.after_each = layer.after_each.or(merged.after_each);
        }
        merged
    }

    pub(super) fn commands(&self, key: &str) -> Vec<(String, Vec<String>)> {
        let words = |argv: &Option<Argv>| argv.clone().map(|argv| argv.0).unwrap_or_default();
        let env = self.env.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let own = [
            ("command", words(&self.command)),
            ("before_each", words(&self.before_each)),
            ("after_each", words(&self.after_each)),
            ("args", self.args.clone()),
            ("env", env),
        ];
        let own = own
            .into_iter()
            .filter(|(_, words)| !words.is_empty())
            .map(|(name, words)| (format!("{key}.{name}"), words));
        own.chain(
            self.folders.iter().flat_map(|(folder, settings)| settings.commands(&format!("{key}.folders.{folder}"))),
        )
        .collect()
    }

    pub fn has_hooks(&self) -> bool {
        self.before_each.is_some() || self.after_each.is_some()
    }

    /// Changes whenever the settings do.
    pub fn digest(&self) -> String {
        blake3::hash(&serde_json::to_vec(self).unwrap_or_default()).to_hex()[..32].to_owned()
    }
}

const PLACEHOLDERS: [&str; 7] = ["File", "Dir", "Test", "Name", "ID", "Line", "Report"];

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{\{ *\.([A-Za-z0-9_]*) *\}\}").expect("a valid pattern"));

/// A program and its arguments, which may hold placeholders. Never empty.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Argv(Vec<String>);

impl Argv {
    pub fn mentions(&self, placeholder: &str) -> bool {
        placeholders(&self.0).any(|name| name == placeholder)
    }

    /// Fills each placeholder once, so a value that looks like one stays text.
    pub fn fill(&self, value: impl Fn(&str) -> String) -> Vec<String> {
        self.0.iter().map(|word| PLACEHOLDER.replace_all(word, |found: &Captures| value(&found[1])).into()).collect()
    }
}

fn placeholders(words: &[String]) -> impl Iterator<Item = &str> {
    words.iter().flat_map(|word| PLACEHOLDER.captures_iter(word)).filter_map(|found| Some(found.get(1)?.as_str()))
}

impl<'de> Deserialize<'de> for Argv {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ArgvVisitor)
    }
}

struct ArgvVisitor;

impl<'de> Visitor<'de> for ArgvVisitor {
    type Value = Argv;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"a list such as ["./run-one", "{{.Test}}"], never a shell string"#)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Argv, A::Error> {
        let mut words: Vec<String> = Vec::new();
        while let Some(word) = list.next_element()? {
            words.push(word);
        }
        if words.first().is_none_or(String::is_empty) {
            return Err(de::Error::custom("the list must name a program"));
        }
        if let Some(name) = placeholders(&words).find(|name| !PLACEHOLDERS.contains(name)) {
            let known = PLACEHOLDERS.join(", ");
            return Err(de::Error::custom(format!("unknown placeholder {{{{.{name}}}}}; the known ones are {known}")));
        }
        Ok(Argv(words))
    }
}
