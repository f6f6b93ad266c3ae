//! `.flakelab/baseline.json`: the findings that the team has accepted.

use super::file;
use crate::model::Finding;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

pub const PATH: &str = ".flakelab/baseline.json";

const VERSION: u32 = 1;

/// The rule and test are for the people who review the file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub file: String,
    pub test: Option<String>,
    pub rule: String,
    pub fingerprint: String,
}

impl From<&Finding> for Entry {
    fn from(finding: &Finding) -> Self {
        let Finding { file, test_name, rule, fingerprint, .. } = finding.clone();
        Self { file, test: test_name, rule, fingerprint }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    pub findings: BTreeSet<Entry>,
}

impl Baseline {
    pub fn load(root: &Path) -> Result<Self> {
        let damaged = || format!("{PATH} is damaged or has a merge conflict. Mend it, or restore it with git");
        let Some(text) = file::read_text(&root.join(PATH)).with_context(damaged)? else { return Ok(Self::default()) };
        let version = serde_json::from_str::<file::Versioned>(&text).with_context(damaged)?.version;
        file::check_version(PATH, version.unwrap_or(VERSION), VERSION)?;
        serde_json::from_str(&text).with_context(damaged)
    }

    /// Changes the file under a lock, so that two writers lose nothing.
    pub fn update<T>(root: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let lock = std::fs::File::open(root)?;
        let _ = lock.lock();
        let mut baseline = Self { version: VERSION, ..Self::load(root)? };
        let result = change(&mut baseline);
        file::write_atomically(&root.join(PATH), (serde_json::to_string_pretty(&baseline)? + "\n").as_bytes())?;
        Ok(result)
    }

    /// For each finding, the entry that accepts it. An entry whose file has gone follows one finding to its
    /// new file, so a rename is covered and a copy is not.
    pub fn matches<'a>(&self, root: &Path, findings: impl Iterator<Item = &'a Finding>) -> Vec<Option<&Entry>> {
        let mut unused: HashMap<&str, Vec<&Entry>> = HashMap::new();
        self.findings.iter().for_each(|entry| unused.entry(&entry.fingerprint).or_default().push(entry));
        let take = |finding: &Finding| {
            let entries = unused.get_mut(&*finding.fingerprint)?;
            let own = entries.iter().position(|entry| entry.file == finding.file);
            Some(entries.remove(own.or_else(|| entries.iter().position(|entry| !root.join(&entry.file).exists()))?))
        };
        findings.map(take).collect()
    }
}
