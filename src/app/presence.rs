//! Finds out whether the tests that a run lacks still exist, or have been deleted.

use super::App;
use crate::model::{TestId, TestIndex};
use crate::policy::early_stop::Presence;
use aho_corasick::AhoCorasick;
use anyhow::Result;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashSet};

/// Reports, logs and prose mention tests, but define none.
const ENDINGS_OF_MENTIONS: [&str; 9] = [".xml", ".json", ".jsonl", ".ndjson", ".trx", ".tap", ".log", ".md", ".html"];

impl App {
    /// The presence of each `absent` test. One that is known only from reports exists if the source has its name. That
    /// says something only if the source also has the name of a test that `ran`.
    pub(super) fn presence(&self, absent: &[&TestId], ran: &[&TestId]) -> Result<Vec<Presence>> {
        let detector = self.detector()?;
        let is_from_source = |test: &TestId| detector.may_hold_tests(test.path());

        let files: BTreeSet<&str> = absent.iter().filter(|test| is_from_source(test)).map(|test| test.path()).collect();
        let sites = files.into_iter().flat_map(|file| self.tests_in(file));
        let defined: TestIndex<()> = sites.map(|site| (site.id, ())).collect();

        let mut names: Vec<&str> =
            absent.iter().filter(|test| !is_from_source(test)).map(|test| name_of(test)).collect();
        if !names.is_empty() {
            names.extend(ran.iter().map(|test| name_of(test)));
        }
        let written = self.written_in_source(&names)?;
        let shows_names = ran.iter().any(|test| written.contains(name_of(test)));

        let presence_of = |test: &&TestId| {
            if defined.covering(test).next().is_some() || (!is_from_source(test) && written.contains(name_of(test))) {
                Presence::Exists
            } else if is_from_source(test) || shows_names {
                Presence::Deleted
            } else {
                Presence::Unknown
            }
        };
        Ok(absent.iter().map(presence_of).collect())
    }

    /// Those of `names` that stand as whole words in a file of the repository.
    fn written_in_source<'a>(&self, names: &[&'a str]) -> Result<HashSet<&'a str>> {
        let names: Vec<&str> = names.iter().copied().filter(|name| !name.is_empty()).collect();
        if names.is_empty() {
            return Ok(HashSet::new());
        }
        let searcher = AhoCorasick::new(&names)?;
        let mut files = self.repo.files()?;
        files.retain(|file| !ENDINGS_OF_MENTIONS.iter().any(|ending| file.ends_with(ending)));
        files.retain(|file| !self.repo.is_ours(file.as_ref()) && !self.is_generated(file));
        let names_in = |file: &String| {
            let text = self.text_of(file).unwrap_or_default();
            let is_word = |character: char| character.is_alphanumeric() || character == '_';
            let mut found = HashSet::new();
            for place in searcher.find_overlapping_iter(&text) {
                if !text[..place.start()].ends_with(is_word) && !text[place.end()..].starts_with(is_word) {
                    found.insert(names[place.pattern()]);
                }
            }
            found
        };
        Ok(files.par_iter().flat_map_iter(names_in).collect())
    }
}

/// The part of an ID that the source would spell out: `Adds` of `Cart.Adds/0`, and `unit` of `//cart:unit`.
fn name_of(test: &TestId) -> &str {
    let name = if test.is_only_a_path() { test.path() } else { test.bare_name() };
    let name = name.split(['[', '(']).next().unwrap_or(name).trim();
    if name.contains(' ') {
        return name;
    }
    let last = name.rsplit(['.', ':']).next().unwrap_or(name);
    last.split('/').next().unwrap_or(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_what_the_source_would_spell_out() {
        for (id, name) in [
            ("Cart::Adds/0", "Adds"),
            ("Cart.Adds", "Adds"),
            ("//shop/cart:unit [k8-fastbuild]", "unit"),
            ("Cart::adds 1.5 kg", "adds 1.5 kg"),
        ] {
            assert_eq!(name_of(&TestId::parse(id)), name);
        }
    }
}
