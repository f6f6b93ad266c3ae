//! The `scan` section: which rules apply to which files.

use crate::model::{Severity, Threshold};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::Regex;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};
use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroUsize;
use std::ops::Range;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScanSettings {
    pub enabled: bool,
    /// Attempts per flagged test. It runs nothing without `flakelab trust`.
    pub rerun: u32,
    pub fail_on: Threshold,
    pub mock_threshold: NonZeroUsize,
    pub test_paths: Globs,
    pub exclude: Globs,
    pub rules: BTreeMap<String, RuleSetting>,
    pub custom_rules: Vec<CustomRule>,
}

impl Default for ScanSettings {
    fn default() -> Self {
        let (rerun, fail_on, test_paths, exclude, rules, custom_rules) = Default::default();
        let mock_threshold = NonZeroUsize::MIN.saturating_add(7);
        Self { enabled: true, rerun, fail_on, mock_threshold, test_paths, exclude, rules, custom_rules }
    }
}

/// Paths, written as in `.gitignore`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Globs(Option<Gitignore>);

impl TryFrom<Vec<String>> for Globs {
    type Error = ignore::Error;

    fn try_from(globs: Vec<String>) -> Result<Self, Self::Error> {
        let mut builder = GitignoreBuilder::new("");
        for glob in &globs {
            builder.add_line(None, &glob.strip_prefix("./").map_or(glob.clone(), |rest| format!("/{rest}")))?;
        }
        Ok(Self((!globs.is_empty()).then(|| builder.build()).transpose()?))
    }
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0
            .as_ref()
            .is_some_and(|globs| globs.matched_path_or_any_parents(path.trim_start_matches('/'), false).is_ignore())
    }
}

#[derive(Clone, Copy, Debug)]
pub enum RuleSetting {
    Switch(bool),
    Severity(Severity),
}

impl<'de> Deserialize<'de> for RuleSetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Self::Switch(true))
    }
}

impl Visitor<'_> for RuleSetting {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("on, off or a severity")
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Self, E> {
        match word {
            "on" | "true" | "off" | "false" => Ok(Self::Switch(matches!(word, "on" | "true"))),
            _ => word.parse().map(Self::Severity).map_err(|error| E::custom(format!("{error}, on, off"))),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    id: String,
    severity: Option<Severity>,
    #[serde(default)]
    paths: Globs,
    message: String,
    #[serde(default)]
    forbid: Vec<String>,
    #[serde(default)]
    forbid_regex: Vec<String>,
}

/// A team's own rule: lines that must not be added.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct CustomRule {
    pub id: String,
    pub severity: Severity,
    /// Every test file, if empty.
    pub paths: Globs,
    pub message: String,
    pub patterns: Vec<Regex>,
}

impl TryFrom<WrittenRule> for CustomRule {
    type Error = String;

    fn try_from(
        WrittenRule { id, severity, paths, message, forbid, forbid_regex }: WrittenRule,
    ) -> Result<Self, String> {
        if id.is_empty() || !id.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
            return Err(format!("the id `{id}` must be one word, such as no-real-network"));
        }
        if forbid.is_empty() && forbid_regex.is_empty() {
            return Err(format!("the rule `{id}` needs forbid or forbid_regex"));
        }
        let from_glob = |glob: &String| {
            format!(r"^[ \t]*{}[ \t]*$", regex::escape(glob.trim()).replace(r"\*", ".*?").replace(r"\?", "."))
        };
        let compile = |pattern: String| {
            let cause = |error: regex::Error| {
                error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
            };
            Regex::new(&pattern)
                .map_err(|error| format!("the rule `{id}` has a bad pattern `{pattern}`: {}", cause(error)))
        };
        let patterns = forbid.iter().map(from_glob).chain(forbid_regex).map(compile).collect::<Result<_, _>>()?;
        Ok(Self { id, severity: severity.unwrap_or(Severity::Medium), paths, message, patterns })
    }
}

impl CustomRule {
    /// The part of a line that breaks the rule, without the space around it.
    pub fn find(&self, line: &str) -> Option<Range<usize>> {
        let found = self.patterns.iter().find_map(|pattern| pattern.find(line))?;
        let start = found.end() - found.as_str().trim_start().len();
        Some(start..start + found.as_str().trim().len())
    }
}
