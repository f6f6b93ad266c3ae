//! The files that a remote has, week by week.

use crate::git::{Remote, TreeFile};
use crate::model::sync::RecordKey;
use crate::share::{RecordName, Week};
use anyhow::Result;
use std::collections::{BTreeMap, HashSet};

#[derive(Default)]
pub struct Listing {
    pub weeks: BTreeMap<Week, Tree>,
}

pub struct Tree {
    pub commit: String,
    pub files: Vec<TreeFile>,
}

impl Listing {
    /// Fetches, and returns whether anything has changed.
    pub fn refresh(&mut self, remote: &Remote) -> Result<bool> {
        let mut earlier = std::mem::take(&mut self.weeks);
        let mut has_changed = false;
        for (name, commit) in remote.fetch()? {
            let Some(week) = Week::named(&name) else { continue };
            let tree = match earlier.remove(&week).filter(|tree| tree.commit == commit) {
                Some(tree) => tree,
                None => {
                    has_changed = true;
                    Tree { files: remote.files(&commit)?, commit }
                }
            };
            self.weeks.insert(week, tree);
        }
        Ok(has_changed || !earlier.is_empty())
    }

    pub fn files(&self) -> impl Iterator<Item = &TreeFile> {
        self.weeks.values().flat_map(|tree| &tree.files)
    }

    pub fn keys(&self) -> HashSet<RecordKey> {
        self.files().filter_map(|file| RecordName::at(&file.path)).map(|name| name.key).collect()
    }
}
