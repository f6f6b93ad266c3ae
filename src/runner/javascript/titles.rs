//! Patterns for the titles of JavaScript tests.
//!
//! Two things make them more than an escaped name. A title may itself hold the `::` that separates titles in an ID.
//! And a title in the source may have placeholders, which are filled in when the test runs.

use crate::runner::target::Target;
use crate::runner::words::escape_pattern;
use anyhow::{Context, Result};
use regex::Regex;
use std::sync::LazyLock;

/// `${name}` in a template literal, and `%s` or `$name` in a table of cases.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{[^}]*\}|%[sdifjopO#$]|\$[A-Za-z_#][A-Za-z0-9_.]*").expect("a valid pattern"));

#[derive(Clone)]
pub struct Titles {
    own_name: String,
    /// The names of the tests that the file's source defines.
    source_names: Vec<String>,
    /// Whether a `::` in the test's name may be part of a title, as it can be if the source has one anywhere.
    may_hold_separator: bool,
    /// Matches the test's titles, joined with `::`.
    own_titles: Regex,
}

impl Titles {
    pub fn new(target: &Target) -> Result<Self> {
        let own_name = target.test.name();
        let own_titles = pattern(own_name, &target.file_tests, "::", regex::escape);
        Ok(Self {
            own_name: own_name.into(),
            source_names: target.file_tests.clone(),
            may_hold_separator: own_name.contains("::") && target.source().contains("::"),
            own_titles: Regex::new(&format!("(?s)^{own_titles}$")).context("the test's name is too long")?,
        })
    }

    /// A JavaScript pattern, without anchors, for a test's titles joined with spaces.
    pub fn filter_for(&self, name: &str) -> String {
        let is_split_certain = self.is_in_source(name) && !self.may_hold_separator;
        let separator = if is_split_certain { " " } else { "(?: |::)" };
        pattern(name, &self.source_names, separator, |text| escape_pattern(text).replace('/', r"\/"))
    }

    /// Whether reported titles, joined with `::`, are the test's. A placeholder never stands for another test.
    pub fn are_own(&self, reported: &str) -> bool {
        self.own_titles.is_match(reported) && (reported == self.own_name || !self.is_in_source(reported))
    }

    pub fn is_in_source(&self, name: &str) -> bool {
        self.source_names.iter().any(|source_name| source_name == name)
    }
}

/// Placeholders are wildcards only in a name that the source gave. A name that a report gave is literal.
fn pattern(name: &str, source_names: &[String], separator: &str, escape: impl Fn(&str) -> String) -> String {
    let is_from_source = source_names.iter().any(|source| source.ends_with(name) || source.starts_with(name));
    let title_pattern = |title: &str| {
        if is_from_source {
            PLACEHOLDER.split(title).map(&escape).collect::<Vec<_>>().join(".*")
        } else {
            escape(title)
        }
    };
    name.split("::").map(title_pattern).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TestId;
    use crate::runner::words::words;

    fn titles(name: &str, source_names: &[&str]) -> Titles {
        let target =
            Target { test: TestId::new("a.test.js", name), file_tests: words(source_names), ..Target::default() };
        Titles::new(&target).unwrap()
    }

    #[test]
    fn a_placeholder_stands_for_any_text_but_not_for_another_test() {
        let titles = titles("cart::adds %s", &["cart::adds %s", "cart::adds tax"]);
        assert_eq!(titles.filter_for("cart::adds %s"), "cart adds .*");
        assert!(titles.are_own("cart::adds a coupon"));
        assert!(!titles.are_own("cart::adds tax"));
    }

    #[test]
    fn a_name_from_a_report_is_literal() {
        let titles = titles("costs $price", &[]);
        assert!(titles.are_own("costs $price"));
        assert!(!titles.are_own("costs 5"));
    }
}
