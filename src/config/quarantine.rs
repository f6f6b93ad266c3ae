//! `.flakelab/quarantine.yml`: the tests whose known failures the gate tolerates, and who decided that.

use super::file;
use crate::model::quarantine::{Entry, LogEntry, QuarantineChange};
use crate::model::{Millis, TestId};
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const PATH: &str = ".flakelab/quarantine.yml";
const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Quarantine {
    version: u32,
    pub tests: Vec<Entry>,
    /// Oldest first. It comes last and is required, so a file that was cut off does not read as a shorter list.
    pub log: Vec<LogEntry>,
}

fn damaged() -> String {
    format!("{PATH} is damaged. Mend it, or restore it with git")
}

impl Quarantine {
    pub fn load(root: &Path) -> Result<Self> {
        file::read_text(&root.join(PATH)).with_context(damaged)?.map_or(Ok(Self::default()), |text| Self::parse(&text))
    }

    pub fn parse(text: &str) -> Result<Self> {
        if let Some(at) = text.lines().position(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
            bail!("{PATH}:{} has a merge conflict. Resolve it, keeping the entries of both sides", at + 1);
        }
        let version = serde_yaml::from_str::<file::Versioned>(text).with_context(damaged)?.version;
        file::check_version(PATH, version.unwrap_or(VERSION), VERSION)?;
        let quarantine: Self = serde_yaml::from_str(text).with_context(damaged)?;
        let mut seen = std::collections::HashSet::new();
        if let Some(twice) = quarantine.tests.iter().find(|entry| !seen.insert(&entry.id)) {
            bail!("{PATH} lists {} twice. Keep one of the entries", twice.id);
        }
        Ok(quarantine)
    }

    /// Changes the file under a lock, so that two writers lose nothing. No change, or an error, writes nothing.
    pub fn update<T>(root: &Path, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let lock = std::fs::File::open(root)?;
        let _ = lock.lock();
        let before = Self { version: VERSION, ..Self::load(root)? };
        let mut quarantine = before.clone();
        let result = change(&mut quarantine)?;
        if quarantine != before {
            quarantine.tests.sort_by(|one, other| one.id.cmp(&other.id));
            file::write_atomically(&root.join(PATH), serde_yaml::to_string(&quarantine)?.as_bytes())?;
        }
        Ok(result)
    }

    /// When the test, or the one that it is a case of, was last released.
    pub fn released_at(&self, test: &TestId) -> Option<Millis> {
        let is_related = |other: &TestId| other.covers(test) || test.covers(other);
        self.log
            .iter()
            .filter(|it| it.action == QuarantineChange::Release && is_related(&it.test))
            .map(|it| it.at.0)
            .max()
    }
}
