//! One test point: its description, its directive and its diagnostics.

use crate::model::{Outcome, text};
use crate::report::case::Case;
use regex::Regex;
use std::sync::LazyLock;

static TEST_POINT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^ *(?<not>not )?ok(?:[ \t]+(?<number>[0-9]+))?(?:[ \t]+(?:-(?: |$))?(?<description>.*))?$")
        .expect("a valid pattern")
});

/// The line of a test point, in its parts.
pub struct PointLine<'a> {
    pub is_ok: bool,
    pub number: Option<u64>,
    pub description: &'a str,
}

impl<'a> PointLine<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let parts = TEST_POINT.captures(line)?;
        Some(Self {
            is_ok: parts.name("not").is_none(),
            number: parts.name("number").map(|number| number.as_str().parse().unwrap_or(u64::MAX)),
            description: parts.name("description").map_or("", |text| text.as_str()),
        })
    }
}

pub struct Point {
    pub indent: usize,
    pub name: String,
    outcome: Outcome,
    /// `SKIP` or `TODO` with its reason, or nothing.
    directive: String,
    /// The comments and the YAML block that follow the point.
    pub diagnostics: String,
}

impl Point {
    /// A point that has no description is named after its `number`.
    pub fn new(line: &PointLine, indent: usize, number: u64, version: u32) -> Self {
        let (mut name, directive) = split_description(line.description);
        if name.is_empty() {
            name = format!("test {number}");
        }
        let outcome = if line.is_ok {
            if directive.is_empty() { Outcome::Pass } else { Outcome::Skip }
        } else if excuses_failure(directive, version) {
            Outcome::Skip
        } else {
            Outcome::Fail
        };
        Self { indent, name, outcome, directive: directive.to_owned(), diagnostics: String::new() }
    }

    pub fn to_case(&self, names: Vec<String>) -> Case {
        let case = Case {
            listed_once: true,
            duration_ms: self.diagnostic("duration_ms:").and_then(|millis| millis.parse().ok()).unwrap_or(0.0),
            ..Case::new("", names, self.outcome)
        };
        if !self.outcome.failed() {
            return Case { message: self.directive.clone(), ..case };
        }
        let stated = self.diagnostic("message:").or_else(|| self.diagnostic("error:"));
        // In YAML, `|` and `>` only announce that the text is on the next lines.
        let message = stated.filter(|message| !message.starts_with(['|', '>'])).unwrap_or(&self.name);
        Case { message: text::headline(message), ..case }.explained(&self.diagnostics)
    }

    /// The value that follows `key` on a line of the diagnostics, without its quotes.
    fn diagnostic(&self, key: &str) -> Option<&str> {
        let value = self.diagnostics.lines().find_map(|line| line.trim().strip_prefix(key))?;
        Some(value.trim().trim_matches(['\'', '"']))
    }
}

/// Version 14 lets any directive excuse a failure. Before it only `TODO` does, and only as a word by itself.
fn excuses_failure(directive: &str, version: u32) -> bool {
    if version >= 14 {
        return !directive.is_empty();
    }
    after_word(directive, "todo").is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// Splits a description into the test's name, with its escapes undone, and the directive, which may be empty.
///
/// A `#` inside a word, as in a URL, starts no directive. Nor does any after the first that stands alone.
fn split_description(description: &str) -> (String, &str) {
    let mut name = String::new();
    let mut directive = "";
    let mut has_had_comment = false;
    let mut characters = description.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        let starts_word = name.chars().next_back().is_none_or(|before| before.is_whitespace() || before == '\\');
        match character {
            '\\' if rest.starts_with(['#', '\\']) => name.extend(characters.next()),
            '#' if starts_word && !has_had_comment && is_directive(rest) => {
                directive = rest.trim_start();
                break;
            }
            // node-tap puts the duration after the name.
            '#' if rest.trim_start().starts_with("time=") => break,
            _ => {
                has_had_comment |= character == '#' && starts_word && rest.starts_with(char::is_whitespace);
                name.push(character);
            }
        }
    }
    (name.trim().to_owned(), directive)
}

/// Whether what follows a `#` is a directive. `# Skipped` and `#skip` are, and a tag such as `#todos` is not.
fn is_directive(comment: &str) -> bool {
    let Some(rest) = ["skip", "todo"].iter().find_map(|word| after_word(comment.trim_start(), word)) else {
        return false;
    };
    comment.starts_with(char::is_whitespace) || rest.is_empty() || rest.starts_with([' ', '\t', ':'])
}

/// The rest of a text that begins with `word`, in capitals or not.
pub fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    start.eq_ignore_ascii_case(word).then_some(rest)
}
