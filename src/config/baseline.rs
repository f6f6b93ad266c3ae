//! `.flakelab/baseline.json` lists the findings that the team has accepted, so that only new ones are shown.

use super::file;
use crate::model::{Edition, Finding};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

pub const PATH: &str = ".flakelab/baseline.json";

const VERSION: u32 = 2;

/// The format of a baseline that names no edition. It is kept as long as it will do, for teammates who upgrade later.
const VERSION_WITHOUT_EDITION: u32 = 1;

/// An accepted finding. It is matched by its file and its fingerprint. The test and the rule are there for the
/// people who review the baseline.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub file: String,
    pub test: Option<String>,
    pub rule: String,
    pub fingerprint: String,
}

impl From<&Finding> for Entry {
    fn from(finding: &Finding) -> Self {
        Self {
            file: finding.file.clone(),
            test: finding.test_name.clone(),
            rule: finding.rule.clone(),
            fingerprint: finding.fingerprint.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    version: u32,
    /// The edition of the rules with which all the findings in the repository were last accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    edition: Option<Edition>,
    pub findings: BTreeSet<Entry>,
}

impl Baseline {
    /// Reads the baseline of the repository at `root`. It is empty if there is no file.
    pub fn load(root: &Path) -> Result<Self> {
        let advice = format!("{PATH} is damaged or has a merge conflict. Mend it, or restore it with git");
        file::load_json(&root.join(PATH), PATH, VERSION, &advice)
    }

    /// Changes the file under a lock, so that two writers lose nothing.
    pub fn update<T>(root: &Path, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let _lock = file::lock_folder(root)?;
        let mut baseline = Self::load(root)?;
        let result = change(&mut baseline);
        baseline.version = if baseline.edition.is_some() { VERSION } else { VERSION_WITHOUT_EDITION };
        let text = serde_json::to_string_pretty(&baseline)? + "\n";
        file::write_atomically(&root.join(PATH), text.as_bytes())?;
        Ok(result)
    }

    /// The latest edition whose findings in old code the team has seen and accepted.
    pub fn adopted_edition(&self) -> Edition {
        self.edition.unwrap_or(Edition::FIRST)
    }

    /// Records that the baseline now holds everything that today's rules find.
    pub fn adopt_latest_edition(&mut self) {
        self.edition = self.edition.max(Some(Edition::LATEST));
    }

    /// The entry that accepts each finding, in the order of the findings. No entry accepts more than one.
    pub fn matches<'a>(&self, root: &Path, findings: impl Iterator<Item = &'a Finding>) -> Vec<Option<&Entry>> {
        let mut unused: HashMap<&str, Vec<&Entry>> = HashMap::new();
        for entry in &self.findings {
            unused.entry(&entry.fingerprint).or_default().push(entry);
        }
        let mut matches = Vec::new();
        for finding in findings {
            let candidates = unused.get_mut(finding.fingerprint.as_str());
            matches.push(candidates.and_then(|entries| take_entry(entries, &finding.file, root)));
        }
        matches
    }
}

/// Takes the entry for `file` out of those that have a finding's fingerprint. Failing that, it takes an entry whose
/// file has gone, so that a renamed file stays accepted and a copied one does not.
fn take_entry<'a>(entries: &mut Vec<&'a Entry>, file: &str, root: &Path) -> Option<&'a Entry> {
    let in_same_file = entries.iter().position(|entry| entry.file == file);
    let index = in_same_file.or_else(|| entries.iter().position(|entry| !root.join(&entry.file).exists()))?;
    Some(entries.remove(index))
}
