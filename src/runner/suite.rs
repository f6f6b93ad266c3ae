//! What a runner is asked for in a whole run, and what it answers with.

use super::Reading;
use crate::model::{Shard, TestId};
use crate::report::Case;
use crate::sandbox::Job;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// Which of one project's tests to run.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    /// The project's tests as its source shows them. A bare path stands for a file that may hold more.
    pub known: Vec<TestId>,
    /// Tests and files. Without them, whatever the runner finds.
    pub only: Option<BTreeSet<TestId>>,
    /// The same in other words, for a runner that finds tests which the source does not show.
    pub all_but: Option<Vec<String>>,
    pub shard: Option<Shard>,
    /// After a crash, those that have had their turn. The rest then run one at a time.
    pub done: Option<HashSet<TestId>>,
}

pub type Identify = Box<dyn Fn(&Case) -> Option<TestId>>;

/// One process of a run. A case without an ID is not one that was asked for.
pub struct Step {
    pub job: Job,
    pub reading: Box<dyn Reading>,
    pub identify: Identify,
}

impl Wanted {
    pub fn is_all(&self) -> bool {
        self.only.is_none() && self.shard.is_none() && self.done.is_none()
    }

    /// `test` is one that the runner can select by itself.
    pub fn admits(&self, test: &TestId) -> bool {
        let in_file = |only: &BTreeSet<TestId>| {
            let mut near = only.range(test.file()..).take_while(|it| it.as_str().starts_with(test.path()));
            near.any(|it| it.covers(test) || test.covers(it))
        };
        self.only.as_ref().is_none_or(in_file)
            && self.shard.is_none_or(|shard| shard.owns(test.as_str()))
            && self.done.as_ref().is_none_or(|done| !done.contains(test))
    }

    /// For a runner that takes whole files: those that it is to run.
    pub fn files(&self) -> BTreeSet<String> {
        let files = self.known.iter().map(TestId::file).filter(|file| self.done.is_none() && self.admits(file));
        files.map(|file| file.to_string()).collect()
    }
}

/// Whether a file may hold tests that its syntax tree does not show: generated ones, examples and doctests.
pub fn may_hide_tests(root: &Path, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    match name.rsplit_once('.').unwrap_or_default() {
        (stem, "go") => stem.ends_with("_test"),
        (stem, "py") => stem.starts_with("test_") || stem.ends_with("_test"),
        (stem, ending) if super::js::ENDINGS.contains(&ending) => stem.ends_with(".test") || stem.ends_with(".spec"),
        (_, "rs") => super::cargo_suite::has_doctests(&root.join(path)),
        _ => false,
    }
}

/// A runner's absolute path as the repository knows it.
pub fn relative(root: &Path, reported: Option<&str>) -> String {
    let path = Path::new(reported.unwrap_or_default());
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().into()
}
