//! The `runner` section: how tests are run, for the whole repository and per folder.

use super::argv::Argv;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

/// How many hexadecimal digits of the hash a digest keeps.
const DIGEST_LENGTH: usize = 32;

/// The JSON form of these settings is part of the digest of a test's inputs, and of approval keys. So a key that is
/// not set must not appear in it, and the fields must keep their order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerSettings {
    /// A command that runs one test, in place of a built-in runner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Argv>,
    /// The built-in runner to use. `runner::check_names` makes sure that there is one of this name.
    #[serde(rename = "use", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// Go's build tags.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Cargo's features.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before_each: Option<Argv>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_each: Option<Argv>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    folders: BTreeMap<String, RunnerSettings>,
}

/// The settings at one place in the config: under `runner`, or under one of its folders.
pub struct RunnerSection<'a> {
    /// Such as `runner.folders.web`.
    pub key: String,
    pub settings: &'a RunnerSettings,
}

impl RunnerSettings {
    pub(super) fn sections(&self) -> Vec<RunnerSection<'_>> {
        let mut sections = vec![RunnerSection { key: "runner".into(), settings: self }];
        for (folder, settings) in &self.folders {
            sections.push(RunnerSection { key: format!("runner.folders.{folder}"), settings });
        }
        sections
    }

    pub(super) fn check(&self) -> Result<()> {
        for (folder, settings) in &self.folders {
            if !settings.folders.is_empty() {
                bail!("runner.folders.{folder} has folders of its own. List them all under runner.folders");
            }
        }
        for RunnerSection { key, settings } in self.sections() {
            if settings.command.is_some() && settings.name.is_some() {
                bail!("`command` and `use` stand side by side under {key}. Keep one of them");
            }
        }
        Ok(())
    }

    /// The settings in force for a file. Deeper folders add to shallower ones, and override them.
    pub(super) fn for_file(&self, file: &str) -> Self {
        let mut folders: Vec<&String> = self.folders.keys().filter(|folder| holds(folder, file)).collect();
        folders.sort_by_key(|folder| without_decoration(folder).len());
        let mut merged = Self { folders: BTreeMap::new(), ..self.clone() };
        for folder in folders {
            merged.apply(self.folders[folder].clone());
        }
        merged
    }

    fn apply(&mut self, deeper: Self) {
        if deeper.command.is_some() || deeper.name.is_some() {
            self.command = deeper.command;
            self.name = deeper.name;
        }
        self.args.extend(deeper.args);
        self.env.extend(deeper.env);
        self.tags.extend(deeper.tags);
        self.features.extend(deeper.features);
        self.before_each = deeper.before_each.or(self.before_each.take());
        self.after_each = deeper.after_each.or(self.after_each.take());
    }

    /// Every command, hook, argument list and variable in these settings, each after its key.
    pub(super) fn commands(&self) -> Vec<(String, Vec<String>)> {
        let words = |argv: &Option<Argv>| argv.as_ref().map_or_else(Vec::new, |argv| argv.words().to_vec());
        let mut commands = Vec::new();
        for RunnerSection { key, settings } in self.sections() {
            let mut add = |name: &str, words: Vec<String>| {
                if !words.is_empty() {
                    commands.push((format!("{key}.{name}"), words));
                }
            };
            add("command", words(&settings.command));
            add("before_each", words(&settings.before_each));
            add("after_each", words(&settings.after_each));
            add("args", settings.args.clone());
            add("env", settings.assignments());
        }
        commands
    }

    /// The configured variables, each as `NAME=value`.
    pub fn assignments(&self) -> Vec<String> {
        self.env.iter().map(|(name, value)| format!("{name}={value}")).collect()
    }

    pub fn has_hooks(&self) -> bool {
        self.before_each.is_some() || self.after_each.is_some()
    }

    /// Changes whenever the settings do.
    pub fn digest(&self) -> String {
        let json = serde_json::to_vec(self).unwrap_or_default();
        blake3::hash(&json).to_hex()[..DIGEST_LENGTH].to_owned()
    }
}

/// A key of `folders` without a leading `./` or slashes at its ends.
fn without_decoration(folder: &str) -> &str {
    folder.trim_start_matches("./").trim_matches('/')
}

fn holds(folder: &str, file: &str) -> bool {
    let folder = without_decoration(folder);
    folder == "." || Path::new(file).starts_with(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stored results and approvals are found by a digest of exactly this text.
    #[test]
    fn the_digested_form_never_changes() {
        for digested in [
            "{}",
            r#"{"command":["run","{{.Test}}"],"args":["-v"]}"#,
            concat!(
                r#"{"use":"go","args":["-v"],"env":{"A":"1"},"tags":["t"],"features":["f"],"#,
                r#""before_each":["up"],"after_each":["down"],"folders":{"web":{"use":"jest"}}}"#
            ),
        ] {
            let settings: RunnerSettings = serde_json::from_str(digested).unwrap();
            assert_eq!(settings.digest(), blake3::hash(digested.as_bytes()).to_hex()[..32]);
        }
    }
}
