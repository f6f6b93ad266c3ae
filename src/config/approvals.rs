//! The commands that this user has agreed to run, for each repository.
//!
//! They are kept outside the repository, so that a clone cannot bring approvals of its own.

use super::{file, user_folder};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

const FILE_NAME: &str = "approved.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Approvals {
    version: u32,
    /// The keys of what has been approved, by the path of the repository.
    repositories: BTreeMap<String, BTreeSet<String>>,
}

impl Approvals {
    fn load() -> Result<Self> {
        let path = user_folder::path()?.join(FILE_NAME);
        let name = path.display().to_string();
        let advice = format!("cannot read {name}. Mend it, or delete it to be asked again");
        file::load_json(&path, &name, VERSION, &advice)
    }

    fn of(&self, repository: &Path) -> Option<&BTreeSet<String>> {
        self.repositories.get(repository.to_string_lossy().as_ref())
    }
}

/// Whether the user has approved what `key` stands for in this repository.
pub fn contains(repository: &Path, key: &str) -> Result<bool> {
    Ok(Approvals::load()?.of(repository).is_some_and(|keys| keys.contains(key)))
}

/// Changes one repository's approvals, under a lock so that two writers lose nothing.
pub fn update(repository: &Path, change: impl FnOnce(&mut BTreeSet<String>)) -> Result<()> {
    let folder = user_folder::path()?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot write to {}", folder.display()))?;
    let _lock = file::lock_folder(&folder)?;

    let mut approvals = Approvals::load()?;
    approvals.version = VERSION;
    change(approvals.repositories.entry(repository.to_string_lossy().into_owned()).or_default());
    approvals.repositories.retain(|_, keys| !keys.is_empty());
    file::write_atomically(&folder.join(FILE_NAME), &serde_json::to_vec_pretty(&approvals)?)
}

/// Removes the approvals of a repository that is being deleted. Nothing is written if it has none.
pub fn forget(repository: &Path) {
    let has_approvals = Approvals::load().is_ok_and(|approvals| approvals.of(repository).is_some());
    if has_approvals && let Err(error) = update(repository, BTreeSet::clear) {
        tracing::debug!("cannot forget the approvals of {}: {error:#}", repository.display());
    }
}
