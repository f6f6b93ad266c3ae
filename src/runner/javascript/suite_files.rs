//! Which files one process of a run is to leave out.
//!
//! The framework finds its files as it always does, and our helper then drops some. To name the files instead would
//! lose those that only the framework's config knows of, and bring in those that its config leaves out.

use crate::model::{Shard, TestId};
use crate::runner::suite::SuiteRequest;
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// `helpers/suite.cjs` reads this.
#[derive(Clone, Serialize)]
pub struct FileFilter {
    root: PathBuf,
    /// Paths relative to the root.
    left_out: BTreeSet<String>,
    shard: Option<Shard>,
    /// It is a shard or a selection, which cannot be held to the coverage of the whole suite.
    pub is_part: bool,
}

impl FileFilter {
    pub fn new(root: &Path, request: &SuiteRequest) -> Self {
        let mut left_out: BTreeSet<String> = request.others.iter().cloned().collect();
        let files = request.known.iter().map(TestId::file);
        left_out.extend(files.filter(|file| !request.admits(file)).map(|file| file.to_string()));
        let is_selection = request.only.is_some() && request.excluded_files.is_none();
        Self { root: root.into(), left_out, shard: request.shard, is_part: is_selection || request.shard.is_some() }
    }

    pub fn leave_out(&mut self, files: impl IntoIterator<Item = String>) {
        self.left_out.extend(files);
    }

    pub fn admits(&self, file: &str) -> bool {
        !self.left_out.contains(file) && self.shard.is_none_or(|shard| shard.owns(file))
    }

    pub fn admits_everything(&self) -> bool {
        self.left_out.is_empty() && self.shard.is_none()
    }

    /// The absolute paths of the files that are known to be left out.
    pub fn left_out(&self) -> impl Iterator<Item = PathBuf> {
        self.left_out.iter().map(|file| self.root.join(file))
    }
}
