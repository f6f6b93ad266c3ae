//! Gathers what it takes to see that a run stopped at a failure: its baseline, and the source.

use super::App;
use crate::detect;
use crate::git::Scope;
use crate::model::encoding::decode;
use crate::model::{Run, RunTest, TestId};
use crate::policy::early_stop::{self, Expected, Presence, Source};
use crate::store::Store;
use anyhow::Result;
use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::time::{Duration, UNIX_EPOCH};

/// Who put together the command that ran the tests.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CommandBy {
    Flakelab,
    Others,
}

impl App {
    /// Says which tests a failure kept from running, if any. `tests` are in the order of their reports.
    pub(super) fn early_stop(
        &self,
        store: &Store,
        run: &Run,
        tests: &[RunTest],
        by: CommandBy,
    ) -> Result<Option<String>> {
        // A run that has a gap is not complete in any case, and the gap may be why tests are missing.
        if !run.extent.gaps.is_empty() || !tests.iter().any(RunTest::ends_in_failure) {
            return Ok(None);
        }
        let baseline = self.baseline_of(store, run)?;
        let mut verdicts = baseline.as_ref().map(|baseline| store.run_verdicts(&baseline.id)).transpose()?;
        if let Some(verdicts) = &mut verdicts
            && by == CommandBy::Flakelab
        {
            let excluded = self.config()?.run.exclude;
            verdicts.retain(|(test, _variant), _| !excluded.matches(test.path()));
        }
        let expected = Expected {
            baseline: verdicts.as_ref(),
            is_partial: run.extent.is_partial(),
            is_foreign: by == CommandBy::Others,
        };
        let source = WorkingTree { app: self, baseline, tests: OnceCell::new(), added_tests: RefCell::default() };
        Ok(early_stop::gap(tests, expected, &source))
    }
}

struct WorkingTree<'a> {
    app: &'a App,
    baseline: Option<Run>,
    tests: OnceCell<Vec<TestId>>,
    /// For each file that was asked about, the tests that it may have gained since the baseline.
    added_tests: RefCell<HashMap<String, Vec<TestId>>>,
}

impl WorkingTree<'_> {
    fn tests_added_to(&self, file: &str, baseline: &Run) -> Vec<TestId> {
        let written_at = self.app.repo.root.join(file).metadata().and_then(|metadata| metadata.modified());
        let baseline_began = UNIX_EPOCH + Duration::from_millis(baseline.started_at.unsigned_abs());
        if written_at.is_ok_and(|written_at| written_at < baseline_began) {
            return Vec::new();
        }
        let mut tests: Vec<TestId> = self.app.tests_in(file).into_iter().map(|site| site.id).collect();
        // A shallow clone may lack the baseline's commit, and then any of the tests may be new.
        if let Some(commit) = &baseline.commit
            && let Ok(mut changes) = self.app.repo.changes(&Scope::Base(commit.clone()), &[], &|path| path == file)
        {
            let Some(change) = changes.pop() else { return Vec::new() };
            let old_sites = detect::tests_in(file, &decode(&change.old.unwrap_or_default()));
            tests.retain(|test| old_sites.iter().all(|site| site.id != *test));
        }
        tests
    }
}

impl Source for WorkingTree<'_> {
    fn tests(&self) -> &[TestId] {
        self.tests.get_or_init(|| self.app.tests().into_iter().flatten().map(|site| site.id).collect())
    }

    fn text_of(&self, file: &str) -> String {
        self.app.text_of(file).unwrap_or_default()
    }

    fn presence(&self, absent: &[&TestId], ran: &[&TestId]) -> Vec<Presence> {
        self.app.presence(absent, ran).unwrap_or_else(|_| vec![Presence::Unknown; absent.len()])
    }

    fn may_be_new(&self, test: &TestId) -> bool {
        let Some(baseline) = &self.baseline else { return true };
        let mut added_tests = self.added_tests.borrow_mut();
        added_tests
            .entry(test.path().into())
            .or_insert_with(|| self.tests_added_to(test.path(), baseline))
            .contains(test)
    }
}
