//! `.flakelab/quarantine.yml` lists the tests whose known failures the gate tolerates, and who decided that.

mod blocks;
mod edit;
mod merge;

use super::file::{self, Versioned};
use crate::model::quarantine::{Breadth, Entry, LogEntry, QuarantineChange};
use crate::model::{Millis, TestId};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::Path;

pub const PATH: &str = ".flakelab/quarantine.yml";

/// Version 2 added the faults of each known failure, and people's choices. A file of version 1 reads as one without any.
const VERSION: u32 = 2;

/// How the lines begin that git puts around a merge conflict.
const CONFLICT_MARKERS: [&str; 2] = ["<<<<<<<", ">>>>>>>"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quarantine {
    version: u32,
    pub tests: Vec<Entry>,
    /// Every change to the quarantine, test by test. The log comes last in the file and is required, so that a file
    /// which was cut off does not read as a shorter list of tests.
    pub log: Vec<LogEntry>,
}

impl Quarantine {
    /// Reads the quarantine of the repository at `root`. It is empty if there is no file.
    pub fn load(root: &Path) -> Result<Self> {
        read_text(root)?.map_or_else(|| Ok(Self::default()), |text| Self::parse(&text))
    }

    pub fn parse(text: &str) -> Result<Self> {
        check_for_conflict(text)?;
        let quarantine = Self::parse_unchecked(text)?;
        quarantine.check_entries()?;
        Ok(quarantine)
    }

    fn parse_unchecked(text: &str) -> Result<Self> {
        let parsed = serde_yaml::from_str::<Self>(text);
        // A newer file may not fit this version's fields, and its version is then the thing to report. Only such a
        // file is parsed twice, because a long quarantine takes a while.
        let version = match &parsed {
            Ok(quarantine) => Some(quarantine.version),
            Err(_) => serde_yaml::from_str::<Versioned>(text).ok().and_then(|file| file.version),
        };
        file::check_version(PATH, version.unwrap_or(VERSION), VERSION)?;
        parsed.with_context(advice_on_damage)
    }

    /// Changes the file under a lock, so that two writers lose nothing. If `change` fails or changes nothing, the file
    /// is not written.
    pub fn update<T>(root: &Path, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = file::lock_folder(root)?;
        let text = read_text(root)?;
        let mut quarantine = text.as_deref().map_or_else(|| Ok(Self::default()), Self::parse)?;
        quarantine.version = VERSION;
        let before = quarantine.clone();
        let result = change(&mut quarantine)?;
        if quarantine != before {
            let new_text = edit::rewritten(&text.unwrap_or_default(), "", &quarantine)?;
            file::write_atomically(&root.join(PATH), new_text.as_bytes())?;
        }
        Ok(result)
    }

    /// Writes the file with what both sides of its conflicts have done, and returns whether it had any. `base` is what
    /// the sides began with, if that is known.
    pub fn resolve_conflicts(root: &Path, base: Option<&Self>) -> Result<bool> {
        let _lock = file::lock_folder(root)?;
        let Some(text) = read_text(root)?.filter(|text| Self::parse(text).is_err()) else { return Ok(false) };
        let sides = merge::Sides::of(&text)?;
        let parse_side = |side: &str| {
            let has_conflict = side != text;
            let parsed = Self::parse_unchecked(side);
            if has_conflict {
                parsed.with_context(|| format!("a side cannot be read. {}", merge::START_AGAIN))
            } else {
                parsed
            }
        };
        let mut merged = merge::merged(&parse_side(&sides.ours)?, &parse_side(&sides.theirs)?, base);
        merged.version = VERSION;
        merged.check_entries()?;
        file::write_atomically(&root.join(PATH), edit::rewritten(&sides.ours, &sides.theirs, &merged)?.as_bytes())?;
        Ok(true)
    }

    fn entry(&self, test: &TestId) -> Option<&Entry> {
        self.tests.iter().find(|entry| entry.id == *test)
    }

    fn last_changed(&self, test: &TestId) -> Option<Millis> {
        self.log.iter().filter(|logged| logged.test == *test).map(|logged| logged.at.0).max()
    }

    /// The same in the order of a file that flakelab writes.
    fn sorted(&self) -> Self {
        let mut sorted = self.clone();
        sorted.tests.sort_by_key(|entry| entry.id.clone());
        sorted.log.sort_by_key(|logged| (logged.test.clone(), logged.at.0, logged.action));
        sorted
    }

    fn is_same_as(&self, other: &Self) -> bool {
        self.sorted() == other.sorted()
    }

    /// When the test was last released. The release of a test that it is a case of, or of a case of it, counts too.
    pub fn released_at(&self, test: &TestId) -> Option<Millis> {
        let releases = self.log.iter().filter(|logged| logged.action == QuarantineChange::Release);
        let related = releases.filter(|release| release.test.covers(test) || test.covers(&release.test));
        related.map(|release| release.at.0).max()
    }

    fn check_entries(&self) -> Result<()> {
        let mut seen = HashSet::new();
        for entry in &self.tests {
            ensure!(
                seen.insert(&entry.id),
                "{PATH} lists {} twice. `flakelab quarantine merge` makes one entry of them",
                entry.id
            );
            let has_empty_match = entry.matching.as_deref().is_some_and(|text| Breadth::parse_text(text).is_err());
            ensure!(!has_empty_match, "{PATH} has an empty `match` for {}. Give it a text, or remove it", entry.id);
        }
        Ok(())
    }
}

fn read_text(root: &Path) -> Result<Option<String>> {
    file::read_text(&root.join(PATH)).with_context(advice_on_damage)
}

fn check_for_conflict(text: &str) -> Result<()> {
    let is_marker = |line: &str| CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker));
    if let Some(index) = text.lines().position(is_marker) {
        bail!("{PATH}:{} has a merge conflict. `flakelab quarantine merge` resolves it", index + 1);
    }
    Ok(())
}

fn advice_on_damage() -> String {
    format!("{PATH} is damaged. Mend it, or restore it with git")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        format!("{:#}", Quarantine::parse(text).unwrap_err())
    }

    #[test]
    fn a_newer_file_is_refused_whether_or_not_its_keys_are_known() {
        assert!(refusal("version: 3\ntests: []\nlog: []\n").contains("newer flakelab"));
        assert!(refusal("version: 3\ngroups: []\n").contains("newer flakelab"));
    }

    #[test]
    fn a_file_that_was_cut_off_or_merged_badly_is_refused() {
        assert!(refusal("version: 1\ntests: []\n").contains("is damaged"));
        assert!(refusal("version: 1\n<<<<<<< HEAD\ntests: []\n").contains("quarantine.yml:2 has a merge conflict"));
    }
}
