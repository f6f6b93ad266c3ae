//! A team's own rule under `scan.custom_rules`, which forbids lines that match a pattern.

use super::globs::Globs;
use crate::model::Severity;
use regex::Regex;
use serde::Deserialize;
use std::ops::Range;

/// What a rule's ID may have besides letters and digits.
const ID_PUNCTUATION: &str = "-_./";

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct CustomRule {
    pub id: String,
    pub severity: Severity,
    /// The files that the rule applies to. Without any pattern, it applies to every test file.
    pub paths: Globs,
    pub message: String,
    pub patterns: Vec<Regex>,
}

impl CustomRule {
    /// The bytes of a line that break the rule, without the space around them.
    pub fn find(&self, line: &str) -> Option<Range<usize>> {
        let found = self.patterns.iter().find_map(|pattern| pattern.find(line))?;
        let start = found.end() - found.as_str().trim_start().len();
        Some(start..start + found.as_str().trim().len())
    }
}

/// A rule as it is written in the config, before it has been checked.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    id: String,
    severity: Option<Severity>,
    #[serde(default)]
    paths: Globs,
    message: String,
    /// Patterns with `*` and `?`, each for a whole line.
    #[serde(default)]
    forbid: Vec<String>,
    #[serde(default)]
    forbid_regex: Vec<String>,
}

impl TryFrom<WrittenRule> for CustomRule {
    type Error = String;

    fn try_from(rule: WrittenRule) -> Result<Self, String> {
        let id = rule.id;
        if !is_valid_id(&id) {
            return Err(format!("the id `{id}` must be one word, such as no-real-network"));
        }
        let mut patterns = Vec::new();
        for pattern in rule.forbid.iter().map(|wildcard| wildcard_to_regex(wildcard)).chain(rule.forbid_regex) {
            match Regex::new(&pattern) {
                Ok(regex) => patterns.push(regex),
                Err(error) => return Err(format!("the rule `{id}` has a bad pattern `{pattern}`: {}", cause(&error))),
            }
        }
        if patterns.is_empty() {
            return Err(format!("the rule `{id}` needs forbid or forbid_regex"));
        }
        let severity = rule.severity.unwrap_or(Severity::Medium);
        Ok(Self { id, severity, paths: rule.paths, message: rule.message, patterns })
    }
}

fn is_valid_id(id: &str) -> bool {
    !id.is_empty() && id.chars().all(|character| character.is_alphanumeric() || ID_PUNCTUATION.contains(character))
}

/// The regular expression for a whole line, apart from the space around it, that a pattern with `*` and `?` matches.
fn wildcard_to_regex(wildcard: &str) -> String {
    let content = regex::escape(wildcard.trim()).replace(r"\*", ".*?").replace(r"\?", ".");
    format!(r"^[ \t]*{content}[ \t]*$")
}

/// The regex crate draws the pattern over several lines, and gives the cause on the last.
fn cause(error: &regex::Error) -> String {
    let message = error.to_string();
    message.lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
}
