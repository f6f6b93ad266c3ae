//! The revisions that a blame chooses among, and how likely each is before any attempt.

use crate::app::App;
use crate::blame::{self, Lineage};
use crate::git::Commit;
use crate::model::blame::Revision;
use crate::model::{Attempt, Tally, TestId, commit};
use crate::store::Store;
use crate::suite::revision_to_compare;
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;

/// The cost of choosing the next commit grows with the square of their number.
const MOST_COMMITS: usize = 3000;

/// On the default branch, the base is so many commits before the test's first stored failure, or before HEAD.
const LOOK_BACK: usize = 30;
/// That failure is looked for among so many commits.
const LOOK_FOR_FAILURES: usize = 200;

/// How likely a commit is beside an ordinary one, by what it changed.
const WEIGHT_OF_TESTS_OWN_FILE: f64 = 4.0;
const WEIGHT_OF_PROSE: f64 = 0.2;
const WEIGHT_OF_A_MERGE: f64 = 0.3;
const PROSE_ENDINGS: [&str; 3] = [".md", ".rst", ".adoc"];

pub struct Range {
    /// The base, and then the commits since, each after its parents.
    commits: Vec<Commit>,
    has_uncommitted_work: bool,
    /// The base would be further back, if the clone were not shallow.
    pub is_cut_short: bool,
}

impl Range {
    /// `typed` is the base that the user has named, if any.
    pub fn before_checkout(app: &App, store: &Store, test: &TestId, typed: Option<&str>) -> Result<Self> {
        let repo = &app.repo;
        let head = repo.head()?.commit.context("there is no commit yet to compare with")?;
        let merge_base = revision_to_compare(repo, &app.config()?, typed).map(|revision| repo.merge_base(&revision));
        let mut base = merge_base.transpose()?.unwrap_or_else(|| head.clone());
        let has_edits = repo.has_edits()?;
        let looks_back = typed.is_none() && base == head && !has_edits;
        if looks_back {
            base =
                base_on_default_branch(repo.mainline(LOOK_FOR_FAILURES + LOOK_BACK)?, &store.reported_attempts(test)?);
        }
        let count = repo.count_commits_since(&base)?;
        ensure!(
            count <= MOST_COMMITS,
            "there are {count} commits since the base. Name one that is at most {MOST_COMMITS} back"
        );
        let commits = [vec![repo.commit(&base)?], repo.commits_since(&base)?].concat();
        let is_cut_short = looks_back && repo.is_shallow() && commits[0].parents.is_empty();
        Ok(Self { commits, has_uncommitted_work: false, is_cut_short })
    }

    pub fn end_with_uncommitted_work(&mut self, has_any: bool) {
        self.has_uncommitted_work = has_any;
    }

    /// `None` for the uncommitted work.
    pub fn commit_at(&self, revision: usize) -> Option<&str> {
        self.commits.get(revision).map(|commit| &*commit.id)
    }

    pub fn revisions(&self) -> Vec<Revision> {
        let of_commit = |commit: &Commit| Revision {
            commit: Some(commit.id.clone()),
            subject: commit.subject.clone(),
            author: commit.author.clone(),
            ..Revision::default()
        };
        self.commits.iter().map(of_commit).chain(self.has_uncommitted_work.then(Revision::default)).collect()
    }

    pub fn lineage(&self) -> Lineage {
        let indexes: HashMap<&str, usize> = self.commits.iter().map(|commit| &*commit.id).zip(0..).collect();
        let parents_of = |commit: &Commit| commit.parents.iter().filter_map(|id| indexes.get(&**id)).copied().collect();
        let mut parents: Vec<Vec<usize>> = self.commits.iter().map(parents_of).collect();
        parents.extend(self.has_uncommitted_work.then(|| vec![self.commits.len() - 1]));
        Lineage::of(&parents)
    }

    pub fn priors(&self, store: &Store, test: &TestId) -> Result<Vec<f64>> {
        let mut attempts = store.all_attempts(test)?;
        attempts.retain(|attempt| attempt.is_trial() && attempt.conditions.is_empty() && attempt.outage.is_none());
        let mut by_name: HashMap<&str, Tally> = HashMap::new();
        for attempt in &attempts {
            if let Some(name) = &attempt.origin.commit {
                by_name.entry(name).or_default().count(attempt.outcome, 1);
            }
        }
        let tally_at =
            |id: &str| by_name.iter().filter(|(name, _)| commit::is_same(name, id)).map(|(_, tally)| *tally).sum();
        let mut history: Vec<Tally> = self.commits.iter().map(|commit| tally_at(&commit.id)).collect();
        let mut weights: Vec<f64> = self.commits.iter().map(|commit| weight_of(commit, test)).collect();
        if self.has_uncommitted_work {
            history.push(Tally::default());
            weights.push(1.0);
        }
        Ok(blame::seeded(&self.lineage(), &weights, &history))
    }
}

/// `mainline` has HEAD first, and is never empty.
fn base_on_default_branch(mut mainline: Vec<String>, reported: &[Attempt]) -> String {
    let failures = reported.iter().filter(|attempt| attempt.outcome.failed());
    let failed_at: Vec<&String> = failures.filter_map(|failure| failure.origin.commit.as_ref()).collect();
    let has_failed = |id: &String| failed_at.iter().any(|name| commit::is_same(name, id));
    let first_failure = mainline.iter().take(LOOK_FOR_FAILURES).rposition(has_failed).unwrap_or(0);
    mainline.truncate(first_failure + LOOK_BACK + 1);
    mainline.pop().unwrap_or_default()
}

fn weight_of(commit: &Commit, test: &TestId) -> f64 {
    let is_prose = |path: &String| PROSE_ENDINGS.iter().any(|ending| path.ends_with(ending));
    if commit.parents.len() > 1 {
        WEIGHT_OF_A_MERGE
    } else if commit.paths.iter().any(|path| path == test.path()) {
        WEIGHT_OF_TESTS_OWN_FILE
    } else if commit.paths.iter().all(is_prose) {
        WEIGHT_OF_PROSE
    } else {
        1.0
    }
}
