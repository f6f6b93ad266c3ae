//! What a runner is asked for in a whole run, and what it answers with.

use super::reading::Reading;
use crate::model::{Shard, TestId};
use crate::report::Case;
use crate::sandbox::Job;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

/// Which of one project's tests to run.
#[derive(Clone, Debug, Default)]
pub struct SuiteRequest {
    /// The project's tests as its source shows them. A bare path stands for a file that may hold more.
    pub known: Vec<TestId>,
    /// The tests and files to run. `None` means whatever the runner finds.
    pub only: Option<BTreeSet<TestId>>,
    /// Paths to exclude, for runners that discover tests themselves. They follow this in place of `only`.
    pub excluded_files: Option<Vec<String>>,
    /// Files that the runner would also find, but that are excluded or belong to another project.
    pub others: Vec<String>,
    pub shard: Option<Shard>,
    /// After a crash, the tests that have already had their turn. The rest then run one at a time.
    pub finished: Option<HashSet<TestId>>,
}

/// Gives the ID of a reported case, or `None` if the case was not asked for.
pub type Identify = Box<dyn Fn(&Case) -> Option<TestId>>;

/// One process of a run.
pub struct SuiteStep {
    pub job: Job,
    pub reading: Box<dyn Reading>,
    pub identify: Identify,
}

/// All that a suite of several commands will run, for the user to agree to.
pub struct SuiteOutline {
    /// The runner of the first command that runs tests.
    pub runner: &'static str,
    /// That command, without its wrappers.
    pub command: Vec<String>,
    pub steps: Vec<ShownStep>,
    /// It seems to have a coverage threshold, which a shard or a selection is not held to.
    pub checks_coverage: bool,
    /// What the project's own command does and a run leaves out.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ShownStep {
    /// Relative to the repository's root.
    pub folder: PathBuf,
    /// Text for a shell, from the project's own scripts.
    pub command: String,
}

impl SuiteRequest {
    /// Whether the runner is to run everything that it finds.
    pub fn is_everything(&self) -> bool {
        self.only.is_none() && self.shard.is_none() && !self.is_resuming()
    }

    /// Whether this run goes on after a crash.
    pub fn is_resuming(&self) -> bool {
        self.finished.is_some()
    }

    /// Whether to run `test`, which is something that the runner can select by itself: a test or a whole file.
    pub fn admits(&self, test: &TestId) -> bool {
        let is_in_shard = self.shard.is_none_or(|shard| shard.owns(test.as_str()));
        let has_finished = self.finished.as_ref().is_some_and(|finished| finished.contains(test));
        is_in_shard && !has_finished && self.is_selected(test)
    }

    fn is_selected(&self, test: &TestId) -> bool {
        let Some(only) = &self.only else { return true };
        // The set is sorted by path, so a file's entries need no search through all the others.
        let mut in_file = only.range(test.file()..).take_while(|entry| entry.path().starts_with(test.path()));
        in_file.any(|entry| entry.overlaps(test))
    }

    /// The files to run, for a runner that takes whole files. Such a runner cannot resume.
    pub fn files(&self) -> BTreeSet<String> {
        if self.is_resuming() {
            return BTreeSet::new();
        }
        let files = self.known.iter().map(TestId::file);
        files.filter(|file| self.admits(file)).map(|file| file.to_string()).collect()
    }
}
