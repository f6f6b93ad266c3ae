//! Writes a changed quarantine as an edit of the file's text, so that comments survive and git can merge it.

use super::Quarantine;
use super::blocks::{self, Block};
use crate::model::TestId;
use crate::model::quarantine::{Entry, LogEntry};
use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_yaml::{Mapping, Value};
use std::collections::HashMap;

/// The text that says `wanted`, and is otherwise like `text`. An entry that is new is taken from `other_side` of a merge
/// if that has it, with its comments. No comment of either text is lost: one whose place has gone moves to the top.
pub fn rewritten(text: &str, other_side: &str, wanted: &Quarantine) -> Result<String> {
    let has_carriage_returns = text.contains("\r\n");
    // YAML also takes a lone carriage return for the end of a line.
    let [text, other_side] =
        [text, other_side].map(|text| blocks::indented(&text.replace("\r\n", "\n").replace('\r', "\n"), 0));
    let says_it = |edited: &String| serde_yaml::from_str(edited).is_ok_and(|read: Quarantine| read.is_same_as(wanted));
    // A layout that cannot be edited line by line, such as one with braces or anchors, is written anew.
    let mut new = match edited(&text, &other_side, wanted).ok().filter(says_it) {
        Some(edited) => edited,
        None => serde_yaml::to_string(&wanted.sorted())?,
    };
    for old in [&other_side, &text] {
        new.insert_str(0, &comment_lines(&blocks::comments_missing_from(&new, old), 0));
    }
    Ok(if has_carriage_returns { new.replace('\n', "\r\n") } else { new })
}

fn edited(text: &str, other_side: &str, wanted: &Quarantine) -> Result<String> {
    let mut keys = blocks::keys(text, 0);
    let mut tests: List<Entry> = List::read(&keys, "tests")?;
    let mut log: List<LogEntry> = List::read(&keys, "log")?;
    let other_keys = blocks::keys(other_side, 0);
    tests.spare = List::read(&other_keys, "tests").map(|list| list.items).unwrap_or_default();
    log.spare = List::read(&other_keys, "log").map(|list| list.items).unwrap_or_default();

    let orphans = tests.update(&wanted.tests)?;
    log.extend(&wanted.log, orphans)?;
    for key in &mut keys {
        if key.has_key("tests") {
            key.body = tests.text();
        } else if key.has_key("log") {
            key.body = log.text();
        } else if key.has_key("version") {
            set_value(key, "version", &wanted.version.into(), 0)?;
        }
    }
    Ok(keys.iter().map(Block::text).collect())
}

struct List<T> {
    key: &'static str,
    /// Any comment that follows the key on its line.
    remark: String,
    indent: usize,
    items: Vec<(T, Block)>,
    /// The items of the other side of a merge.
    spare: Vec<(T, Block)>,
}

impl<T: Clone + PartialEq + Serialize + DeserializeOwned> List<T> {
    fn read(keys: &[Block], key: &'static str) -> Result<Self> {
        let block = keys.iter().find(|block| block.has_key(key)).context("a list is missing")?;
        let (first_line, rest) = block.body.split_once('\n').unwrap_or((&block.body, ""));
        let indent = rest.lines().find(|line| blocks::is_item(line)).map_or(0, blocks::indent_of);
        let mut items = Vec::new();
        for block in blocks::items(rest, indent).into_iter().filter(|block| !block.body.is_empty()) {
            let [item]: [T; 1] = serde_yaml::from_str(&block.body)?;
            items.push((item, block));
        }
        let remark = first_line.find(" #").map_or("", |start| &first_line[start..]).into();
        Ok(Self { key, remark, indent, items, spare: Vec::new() })
    }

    fn text(&self) -> String {
        let value = if self.items.is_empty() { " []" } else { "" };
        let items: String = self.items.iter().map(|(_, block)| block.text()).collect();
        format!("{}:{value}{}\n{items}", self.key, self.remark)
    }

    fn insert(&mut self, position: usize, item: &T, comments: &[String]) -> Result<()> {
        let mut block = match self.spare.iter().find(|(spare, _)| spare == item) {
            Some((_, block)) => block.clone(),
            None => {
                Block { lead: String::new(), body: blocks::indented(&serde_yaml::to_string(&[item])?, self.indent) }
            }
        };
        if block.lead.is_empty() {
            block.lead = comment_lines(comments, self.indent);
        }
        self.items.insert(position, (item.clone(), block));
        Ok(())
    }
}

impl List<Entry> {
    /// Returns the comments of the entries that have gone.
    fn update(&mut self, wanted: &[Entry]) -> Result<HashMap<TestId, Vec<String>>> {
        let mut new: HashMap<&TestId, &Entry> = wanted.iter().map(|entry| (&entry.id, entry)).collect();
        let mut orphans = HashMap::new();
        for (old, mut block) in std::mem::take(&mut self.items) {
            let Some(entry) = new.remove(&old.id) else {
                orphans.insert(old.id, blocks::comments_in(&block.text()));
                continue;
            };
            if *entry != old {
                block.body = with_changed_fields(&block.body, &old, entry, self.indent)?;
            }
            self.items.push((entry.clone(), block));
        }
        for entry in wanted.iter().filter(|entry| new.contains_key(&entry.id)) {
            let position = self.items.iter().position(|(other, _)| other.id > entry.id);
            self.insert(position.unwrap_or(self.items.len()), entry, &[])?;
        }
        Ok(orphans)
    }
}

impl List<LogEntry> {
    /// The log is kept test by test. If it grew at its end, any two branches that changed it would conflict there.
    /// The comments of an entry that has gone move to the line that logs its release.
    fn extend(&mut self, wanted: &[LogEntry], mut orphans: HashMap<TestId, Vec<String>>) -> Result<()> {
        let is_new = |logged: &&LogEntry| !self.items.iter().any(|(known, _)| known == *logged);
        for logged in Vec::from_iter(wanted.iter().filter(is_new)) {
            let after_its_own =
                self.items.iter().rposition(|(other, _)| other.test == logged.test).map(|last| last + 1);
            let before_the_next = self.items.iter().position(|(other, _)| other.test > logged.test);
            let position = after_its_own.or(before_the_next).unwrap_or(self.items.len());
            self.insert(position, logged, &orphans.remove(&logged.test).unwrap_or_default())?;
        }
        Ok(())
    }
}

/// The text of an entry, in which only the fields that differ are written anew.
fn with_changed_fields(item: &str, old: &Entry, new: &Entry, list_indent: usize) -> Result<String> {
    let indent = list_indent + "- ".len();
    let mut fields = blocks::keys(&item.replacen("- ", "  ", 1), indent);
    let [old, new]: [Mapping; 2] = serde_yaml::from_value(serde_yaml::to_value([old, new])?)?;
    let name_of = |key: &Value| key.as_str().unwrap_or_default().to_owned();
    for gone in old.keys().filter(|key| !new.contains_key(key)) {
        fields.retain(|field| !field.has_key(&name_of(gone)));
    }
    let mut next_position = 0;
    for (key, value) in &new {
        let name = name_of(key);
        let position = fields.iter().position(|field| field.has_key(&name));
        if old.get(key) != Some(value) {
            if position.is_none() {
                fields.insert(next_position, Block::default());
            }
            set_value(&mut fields[position.unwrap_or(next_position)], &name, value, indent)?;
        }
        next_position = fields.iter().position(|field| field.has_key(&name)).map_or(next_position, |found| found + 1);
    }
    let mut text: String = fields.iter().map(Block::text).collect();
    text.replace_range(list_indent..indent, "- ");
    Ok(text)
}

/// A comment on the key's own line stays there, and any others in the old value move above it.
fn set_value(block: &mut Block, key: &str, value: &Value, indent: usize) -> Result<()> {
    let mut comments = blocks::comments_in(&block.body);
    let first_line = block.body.lines().next().unwrap_or_default().trim_end();
    let is_on_first_line = comments.first().is_some_and(|comment| first_line.ends_with(comment));
    let mut body =
        blocks::indented(&serde_yaml::to_string(&Mapping::from_iter([(key.into(), value.clone())]))?, indent);
    if is_on_first_line {
        body = body.replacen('\n', &format!(" {}\n", comments.remove(0)), 1);
    }
    block.lead += &comment_lines(&comments, indent);
    block.body = body;
    Ok(())
}

fn comment_lines(comments: &[String], indent: usize) -> String {
    blocks::indented(&comments.join("\n"), indent)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::quarantine::QuarantineChange;
    use crate::model::time::{DAY, Moment};
    use fastrand::Rng;

    const BY_HAND: &str = "\
# Ask in #flakes before you add one.
version: 1 # never mind
tests:
  # The gateway's own.
  - id: b
    reason: 'see #7'
    owner: ann # until June
    added: 2027-01-01
    expires: 2027-02-01
    evidence: {fails: 1, attempts: 9, flip_rate: 0.2}
    signatures: []

  - id: d # slow disk
    reason: disk
    owner: bob
    added: 2027-01-01
    expires: 2027-02-01
    evidence: {fails: 1, attempts: 9, flip_rate: 0.2}
    signatures: []
log: []
";

    fn changed(text: &str, change: impl FnOnce(&mut Quarantine)) -> String {
        let mut wanted = Quarantine::parse(text).unwrap();
        change(&mut wanted);
        let new = rewritten(text, "", &wanted).unwrap();
        assert!(Quarantine::parse(&new).unwrap().is_same_as(&wanted), "{new}");
        new
    }

    fn release(quarantine: &mut Quarantine, position: usize, at: i64) {
        let test = quarantine.tests.remove(position).id;
        let action = QuarantineChange::Release;
        let (by, reason) = ("cy".into(), "fixed".into());
        quarantine.log.push(LogEntry { at: Moment(at), action, test, by, reason, chose: Vec::new() });
    }

    #[test]
    fn only_the_fields_that_change_are_written_anew() {
        let new = changed(BY_HAND, |quarantine| {
            quarantine.tests[0].owner = "@pay".into();
            quarantine.tests[0].issue = Some("PAY-7".into());
        });
        assert_eq!(new, BY_HAND.replace("owner: ann # until June", "owner: '@pay' # until June\n    issue: PAY-7"));
    }

    #[test]
    fn the_comments_of_a_released_entry_move_to_its_line_in_the_log() {
        let new = changed(BY_HAND, |quarantine| release(quarantine, 0, 400 * DAY));
        assert!(new.contains("log:\n# The gateway's own.\n# until June\n- at: "), "{new}");
    }

    #[test]
    fn a_file_keeps_its_line_endings_and_one_with_braces_its_comments() {
        let windows = changed(&BY_HAND.replace('\n', "\r\n"), |quarantine| release(quarantine, 1, 400 * DAY));
        assert_eq!(windows.matches('\n').count(), windows.matches("\r\n").count());
        let release_one = |text: &str| changed(text, |quarantine| release(quarantine, 1, 400 * DAY));
        assert_eq!(release_one(&BY_HAND.replace('\n', "\r")), release_one(BY_HAND));
        let braces = changed("{version: 1, # mine\n tests: [], log: []}", |quarantine| quarantine.version = 2);
        assert_eq!(braces, "# mine\nversion: 2\ntests: []\nlog: []\n");
    }

    #[test]
    fn no_series_of_edits_loses_a_comment_or_the_layout() {
        let awkward = ["a # b", "two\n# lines\n\n- here\n", "- x", "no", " ", "it's: \"so\"", "x\n\n"];
        let comments = blocks::comments_in(BY_HAND);
        for seed in 0..60 {
            let mut rng = Rng::with_seed(seed);
            let mut text = BY_HAND.to_owned();
            for step in 400..408 {
                let words = rng.choice(awkward).unwrap().to_owned();
                text = changed(&text, |quarantine| match (rng.u8(..3), rng.usize(..quarantine.tests.len().max(1))) {
                    (0, position) if !quarantine.tests.is_empty() => release(quarantine, position, step * DAY),
                    (1, position) if !quarantine.tests.is_empty() => quarantine.tests[position].reason = words,
                    _ => {
                        let id = TestId::parse(&format!("{}{step}", rng.lowercase()));
                        let (added, expires) = (Moment(step * DAY), Moment(step * DAY));
                        quarantine.tests.push(Entry { id, reason: words, added, expires, ..Entry::default() });
                    }
                });
            }
            let mut kept = blocks::comments_in(&text);
            kept.sort_by_key(|comment| comments.iter().position(|original| original == comment));
            assert_eq!(kept, comments, "{text}");
            assert!(text.contains("version: 1 # never mind\n"), "{text}");
        }
    }
}
