//! The commands that this user has agreed to run, per repository. Kept outside the repository, so that
//! a clone cannot bring its own.

use super::file;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Approvals {
    version: u32,
    repositories: BTreeMap<String, BTreeSet<String>>,
}

fn path() -> Result<PathBuf> {
    Ok(super::preferences::folder()?.join("approved.json"))
}

fn load(path: &Path) -> Result<Approvals> {
    let damaged = || format!("cannot read {}. Mend it, or delete it to be asked again", path.display());
    let Some(text) = file::read_text(path).with_context(damaged)? else { return Ok(Approvals::default()) };
    let version = serde_json::from_str::<file::Versioned>(&text).with_context(damaged)?.version;
    file::check_version(&path.display().to_string(), version.unwrap_or(VERSION), VERSION)?;
    serde_json::from_str(&text).with_context(damaged)
}

pub fn contains(repository: &Path, key: &str) -> Result<bool> {
    let approvals = load(&path()?)?;
    Ok(approvals.repositories.get(&*repository.to_string_lossy()).is_some_and(|keys| keys.contains(key)))
}

/// Changes one repository's approvals, under a lock so that two writers lose nothing.
pub fn update(repository: &Path, change: impl FnOnce(&mut BTreeSet<String>)) -> Result<()> {
    let path = path()?;
    let folder = path.parent().unwrap_or(&path);
    let lock = fs::create_dir_all(folder).and_then(|()| fs::File::open(folder));
    let lock = lock.with_context(|| format!("cannot write to {}", folder.display()))?;
    lock.lock()?;
    let mut approvals = Approvals { version: VERSION, ..load(&path)? };
    change(approvals.repositories.entry(repository.to_string_lossy().into()).or_default());
    approvals.repositories.retain(|_, keys| !keys.is_empty());
    file::write_atomically(&path, &serde_json::to_vec_pretty(&approvals)?)
}

/// For a repository that is being deleted. Writes nothing if there is nothing to forget.
pub fn forget(repository: &Path) {
    if path()
        .and_then(|path| load(&path))
        .is_ok_and(|all| all.repositories.contains_key(&*repository.to_string_lossy()))
    {
        let _ = update(repository, BTreeSet::clear);
    }
}
