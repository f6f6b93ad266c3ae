//! Keeps the uncommitted work on which a test has failed. No commit has that code, and the lines of a later fix can
//! only be told by comparing with it.

use super::Snapshot;
use crate::config::file::write_atomically;
use crate::git::Repo;
use crate::model::Inputs;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// It lies beside the history. Its name makes it one of the store's files, which are never among the inputs.
const FILE_NAME: &str = "history.db.edits";
const MOST_KEPT: usize = 10;
const MOST_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct UncommittedWork {
    inputs: Inputs,
    pub(super) commit: String,
    /// The files that differed from the commit.
    pub(super) files: BTreeMap<String, EditedFile>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct EditedFile {
    /// `None` if it had been deleted.
    pub blob: Option<String>,
    /// `None` if it is not UTF-8. A fix in such a file cannot be told.
    pub text: Option<String>,
}

impl UncommittedWork {
    /// Returns `None` if there is no such work, if it is too large, or if it has changed since the snapshot.
    pub fn take(repo: &Repo, snapshot: &Snapshot, inputs: Inputs) -> Option<Self> {
        let commit = repo.head().ok()?.commit?;
        let mut files = BTreeMap::new();
        let mut bytes = 0;
        for path in snapshot.changed_since(repo, &commit)?.into_keys() {
            let on_disk = repo.root.join(&path);
            let mut content = Vec::new();
            if on_disk.is_file() {
                bytes += on_disk.metadata().ok()?.len();
                if bytes > MOST_BYTES {
                    return None;
                }
                content = fs::read(on_disk).ok()?;
            }
            let blob = snapshot.blob_of(&path).map(String::from);
            files.insert(path, EditedFile { blob, text: String::from_utf8(content).ok() });
        }
        let has_held_still = snapshot.rewritten_file(repo).ok()?.is_none();
        (has_held_still && !files.is_empty()).then_some(Self { inputs, commit, files })
    }

    pub fn load(store_folder: &Path, inputs: &Inputs) -> Option<Self> {
        load_all(store_folder).into_iter().find(|work| work.inputs == *inputs)
    }

    /// Without it a proof merely goes stale sooner, so a file that cannot be written or read is no error.
    pub fn save(self, store_folder: &Path) {
        let mut latest_first = load_all(store_folder);
        latest_first.insert(0, self);
        latest_first.truncate(MOST_KEPT);
        if let Ok(json) = serde_json::to_vec(&latest_first) {
            let _ = write_atomically(&store_folder.join(FILE_NAME), &json);
        }
    }
}

fn load_all(store_folder: &Path) -> Vec<UncommittedWork> {
    serde_json::from_slice(&fs::read(store_folder.join(FILE_NAME)).unwrap_or_default()).unwrap_or_default()
}
