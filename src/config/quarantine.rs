//! `.flakelab/quarantine.yml` lists the tests whose known failures the gate tolerates, and who decided that.

use super::file::{self, Versioned};
use crate::model::quarantine::{Entry, LogEntry, QuarantineChange};
use crate::model::{Millis, TestId};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::Path;

pub const PATH: &str = ".flakelab/quarantine.yml";

/// Version 2 added the faults of each known failure. A file of version 1 reads as one in which none has any.
const VERSION: u32 = 2;

/// How the lines begin that git puts around a merge conflict.
const CONFLICT_MARKERS: [&str; 2] = ["<<<<<<<", ">>>>>>>"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quarantine {
    version: u32,
    pub tests: Vec<Entry>,
    /// Every change to the quarantine, oldest first. The log comes last in the file and is required, so that a file
    /// which was cut off does not read as a shorter list of tests.
    pub log: Vec<LogEntry>,
}

impl Quarantine {
    /// Reads the quarantine of the repository at `root`. It is empty if there is no file.
    pub fn load(root: &Path) -> Result<Self> {
        match file::read_text(&root.join(PATH)).with_context(advice_on_damage)? {
            Some(text) => Self::parse(&text),
            None => Ok(Self::default()),
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        check_for_conflict(text)?;
        let parsed = serde_yaml::from_str::<Self>(text);
        // A newer file may not fit this version's fields, and its version is then the thing to report. Only such a
        // file is parsed twice, because a long quarantine takes a while.
        let version = match &parsed {
            Ok(quarantine) => Some(quarantine.version),
            Err(_) => serde_yaml::from_str::<Versioned>(text).ok().and_then(|file| file.version),
        };
        file::check_version(PATH, version.unwrap_or(VERSION), VERSION)?;
        let quarantine = parsed.with_context(advice_on_damage)?;
        quarantine.check_for_duplicates()?;
        Ok(quarantine)
    }

    /// Changes the file under a lock, so that two writers lose nothing. If `change` fails or changes nothing, the file
    /// is not written.
    pub fn update<T>(root: &Path, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = file::lock_folder(root)?;
        let mut quarantine = Self::load(root)?;
        quarantine.version = VERSION;
        let before = quarantine.clone();
        let result = change(&mut quarantine)?;
        if quarantine != before {
            quarantine.tests.sort_by(|one, other| one.id.cmp(&other.id));
            file::write_atomically(&root.join(PATH), serde_yaml::to_string(&quarantine)?.as_bytes())?;
        }
        Ok(result)
    }

    /// When the test was last released. The release of a test that it is a case of, or of a case of it, counts too.
    pub fn released_at(&self, test: &TestId) -> Option<Millis> {
        let releases = self.log.iter().filter(|logged| logged.action == QuarantineChange::Release);
        let related = releases.filter(|release| release.test.covers(test) || test.covers(&release.test));
        related.map(|release| release.at.0).max()
    }

    fn check_for_duplicates(&self) -> Result<()> {
        let mut seen = HashSet::new();
        for entry in &self.tests {
            ensure!(seen.insert(&entry.id), "{PATH} lists {} twice. Keep one of the entries", entry.id);
        }
        Ok(())
    }
}

fn check_for_conflict(text: &str) -> Result<()> {
    let is_marker = |line: &str| CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker));
    if let Some(index) = text.lines().position(is_marker) {
        bail!("{PATH}:{} has a merge conflict. Resolve it, keeping the entries of both sides", index + 1);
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
