//! Tells which of a report's tests are the one that was asked for, and makes filters that select it.
//!
//! Three things make that more than comparing names. A title may itself hold the `::` that separates titles in an ID.
//! A title in the source may have placeholders. And two tests may have the same title.

use super::title_pattern::{TitlePattern, namesake_number};
use crate::model::TestId;
use crate::report::Case;
use crate::runner::target::Target;
use crate::runner::words::escape_pattern;
use std::collections::HashMap;

pub struct Titles {
    own_file: String,
    own_name: String,
    /// The names of the tests that the file's source defines.
    source_names: Vec<String>,
    /// Whether a `::` in the test's name may be part of a title, as it can be if the source has one anywhere.
    may_hold_separator: bool,
    /// A pattern for what the framework puts between titles.
    separator: &'static str,
}

impl Titles {
    pub fn new(target: &Target, separator: &'static str) -> Self {
        let own_name = target.test.name();
        Self {
            own_file: target.test.path().into(),
            own_name: own_name.into(),
            source_names: target.file_tests.clone(),
            may_hold_separator: own_name.contains("::") && target.source().contains("::"),
            separator,
        }
    }

    /// A JavaScript pattern, without anchors, for a test's titles as the framework joins them.
    pub fn filter_for(&self, name: &str) -> String {
        let filter = match namesake_number(name).filter(|_| !self.is_in_source(name)) {
            Some((title, number)) => format!("{}(?: #{number})?", self.expression_for(title)),
            None => self.expression_for(name),
        };
        let rivals: Vec<String> = self.rivals_of(name).map(|rival| self.expression_for(rival)).collect();
        if rivals.is_empty() { filter } else { format!("(?!(?:{})$){filter}", rivals.join("|")) }
    }

    /// The same for a test of any file. Another file's source is not known, so whatever may be a placeholder is one.
    pub fn filter_for_test(&self, test: &TestId) -> String {
        if test.path() == self.own_file {
            return self.filter_for(test.name());
        }
        self.expression_of(&TitlePattern::new(test.name()), false)
    }

    fn expression_for(&self, name: &str) -> String {
        self.expression_of(&self.pattern_of(name), self.is_in_source(name) && !self.may_hold_separator)
    }

    fn expression_of(&self, pattern: &TitlePattern, is_split_certain: bool) -> String {
        let separator = if is_split_certain { self.separator.into() } else { format!("(?:{}|::)", self.separator) };
        let escape = |piece: &String| escape_pattern(piece).replace('/', r"\/").replace("::", &separator);
        // A title may have several lines, and `.` would stop at the first.
        pattern.pieces().iter().map(escape).collect::<Vec<_>>().join("[^]*")
    }

    /// The cases that are the test's, given each case's titles joined with `::`.
    pub fn pick<'a>(&self, cases: &[(String, &'a Case)]) -> Vec<&'a Case> {
        let own = self.pattern_of(&self.own_name);
        let rivals: Vec<TitlePattern> = self.rivals_of(&self.own_name).map(TitlePattern::new).collect();
        let named = |is_own: &dyn Fn(&str) -> bool| -> Vec<&Case> {
            cases.iter().filter(|(name, _)| is_own(name)).map(|(_, case)| *case).collect()
        };
        let fitting = named(&|name| own.fits(name) && !rivals.iter().any(|rival| rival.fits(name)));
        match namesake_number(&self.own_name) {
            _ if own.has_placeholders() => fitting,
            Some((title, number)) if fitting.is_empty() => nth_namesake(named(&|name| name == title), number),
            _ => nth_namesake(fitting, 1),
        }
    }

    /// Whether a title without those of its groups can only be the test's.
    pub fn is_only_one_titled(&self, title: &str) -> bool {
        let has_title = |name: &str| TitlePattern::new(name.rsplit("::").next().unwrap_or(name)).fits(title);
        let mut namesakes = self.source_names.iter().filter(|name| has_title(name));
        namesakes.next() == Some(&self.own_name) && namesakes.next().is_none()
    }

    /// How many of the file's tests are defined before this one, if the source shows it.
    pub fn position_of(&self, name: &str) -> Option<usize> {
        let exactly = self.source_names.iter().position(|source_name| source_name == name);
        exactly.or_else(|| self.source_names.iter().position(|source_name| TitlePattern::new(source_name).fits(name)))
    }

    pub fn is_in_source(&self, name: &str) -> bool {
        self.source_names.iter().any(|source_name| source_name == name)
    }

    /// Placeholders are wildcards only in a name that the source gave. A name that a report gave is literal.
    fn pattern_of(&self, name: &str) -> TitlePattern {
        let is_from_source = self.source_names.iter().any(|source| source.ends_with(name) || source.starts_with(name));
        if is_from_source { TitlePattern::new(name) } else { TitlePattern::literal(name) }
    }

    /// The file's other tests that a name's placeholders would take in, as `reads %s` takes in `reads %s twice`.
    fn rivals_of(&self, name: &str) -> impl Iterator<Item = &str> {
        let own = self.pattern_of(name);
        let is_rival = move |other: &&str| {
            let pattern = TitlePattern::new(other);
            // Each placeholder of the other is filled with something that no title has.
            own.has_placeholders() && pattern.precision() > own.precision() && own.fits(&pattern.pieces().join("\0"))
        };
        self.source_names.iter().map(String::as_str).filter(is_rival)
    }
}

/// The executions of one of several tests that share a title, counted from 1 as a run counts them.
fn nth_namesake(cases: Vec<&Case>, number: usize) -> Vec<&Case> {
    let mut times_listed: HashMap<&Option<String>, usize> = HashMap::new();
    let mut chosen = Vec::new();
    for &case in &cases {
        let count = times_listed.entry(&case.variant).or_default();
        *count += usize::from(case.attempt == 1);
        if *count == number {
            chosen.push(case);
        }
    }
    // Without an order, or with fewer tests than the source has, there is no telling which is which.
    let is_in_order = cases.iter().all(|case| case.listed_once);
    if is_in_order && !chosen.is_empty() { chosen } else { cases }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome;
    use crate::runner::words::words;

    fn titles(name: &str, source_names: &[&str]) -> Titles {
        let test = TestId::new("a.test.js", name);
        Titles::new(&Target { test, file_tests: words(source_names), ..Target::default() }, " ")
    }

    /// The positions in `reported` of the cases that are picked.
    fn picked(titles: &Titles, reported: &[&str]) -> Vec<usize> {
        let case = |name: &&str| Case { listed_once: true, ..Case::new("", words(&[name]), Outcome::Pass) };
        let cases: Vec<Case> = reported.iter().map(case).collect();
        let named: Vec<(String, &Case)> = cases.iter().map(|case| (case.name().to_owned(), case)).collect();
        let position = |own: &Case| cases.iter().position(|case| std::ptr::eq(case, own)).unwrap();
        titles.pick(&named).into_iter().map(position).collect()
    }

    #[test]
    fn a_placeholder_stands_for_any_text_but_not_for_another_test() {
        let source = ["reads %s", "reads %s twice", "reads all"];
        let reported = ["reads a", "reads a twice", "reads all", "reads b"];
        assert_eq!(picked(&titles("reads %s", &source), &reported), [0, 3]);
        assert_eq!(picked(&titles("reads %s twice", &source), &reported), [1]);
        assert_eq!(titles("reads %s", &source).filter_for("reads %s"), "(?!(?:reads [^]* twice|reads all)$)reads [^]*");
    }

    #[test]
    fn a_name_from_a_report_is_literal() {
        assert_eq!(picked(&titles("costs $price", &[]), &["costs 5", "costs $price"]), [1]);
    }

    #[test]
    fn a_number_chooses_among_namesakes_unless_it_is_part_of_a_title() {
        assert_eq!(picked(&titles("adds", &["adds"]), &["adds", "adds"]), [0]);
        assert_eq!(picked(&titles("adds #2", &["adds"]), &["adds", "adds"]), [1]);
        assert_eq!(picked(&titles("bug #2", &["bug", "bug #2"]), &["bug", "bug", "bug #2"]), [2]);
    }
}
