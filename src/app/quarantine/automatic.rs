//! Puts the tests that keep flipping into the quarantine, after a run.

use crate::app::{App, evidence};
use crate::config::QuarantineSettings;
use crate::config::quarantine::Quarantine;
use crate::model::quarantine::{Entry, LogEntry, QuarantineChange};
use crate::model::{RunTest, TestId, TestIndex};
use crate::policy::quarantine::{self as policy, Vouched};
use crate::policy::rounds::Round;
use crate::store::Store;
use anyhow::Result;
use std::collections::{BTreeSet, HashSet};

impl App {
    /// Adds those of a run's tests that have crossed the threshold, and returns their entries.
    pub(in crate::app) fn quarantine_flakes(
        &self,
        store: &Store,
        tests: &[RunTest],
        quarantine: &Quarantine,
        settings: QuarantineSettings,
    ) -> Result<Vec<Entry>> {
        let mut listed = index(quarantine);
        let mut entries = Vec::new();
        // In reverse, a subtest comes before its parent, whose failures the subtest's entry then covers.
        for test in suspects(store, tests, quarantine, settings)?.into_iter().rev() {
            if !listed.overlaps(test)
                && let Some(entry) = self.entry_if_earned(store, test, quarantine, settings)?
            {
                listed.insert(test.clone(), ());
                entries.push(entry);
            }
        }
        if entries.is_empty() {
            return Ok(entries);
        }
        Quarantine::update(&self.repo.root, |quarantine| {
            // Another process may have changed the file since it was read.
            let listed = index(quarantine);
            entries.retain(|entry| !listed.overlaps(&entry.id));
            quarantine.log.extend(entries.iter().map(log_entry));
            quarantine.tests.extend(entries.iter().cloned());
            Ok(entries)
        })
    }

    fn entry_if_earned(
        &self,
        store: &Store,
        test: &TestId,
        quarantine: &Quarantine,
        settings: QuarantineSettings,
    ) -> Result<Option<Entry>> {
        // Flips from before a release or a proven fix say nothing about the test as it is now.
        let fresh_start = quarantine.released_at(test).max(evidence::fixed_at(store, test)?);
        let is_recent = |round: &Round| fresh_start.is_none_or(|start| round.at > start);
        let mut own_rounds = evidence::rounds(store, test)?;
        own_rounds.retain(is_recent);
        if !policy::qualifies(&own_rounds, settings) {
            return Ok(None);
        }
        let mut rounds = evidence::rounds_by_case(store, test)?.concat();
        rounds.retain(is_recent);
        let percent = settings.flip_rate * 100.0;
        let reason = format!("its flip rate has stood at {percent}% or more for {} runs", settings.consecutive);
        let mut entry = self.new_entry(test, &reason, rounds, Vouched::ByHistory, settings);
        self.look_up_faults(store, &mut entry)?;
        Ok(Some(entry))
    }
}

/// The tests that have a result in this run and are worth reading the history of.
fn suspects<'a>(
    store: &Store,
    tests: &'a [RunTest],
    quarantine: &Quarantine,
    settings: QuarantineSettings,
) -> Result<BTreeSet<&'a TestId>> {
    let failed_in_reports = store.recent_runs_of_failed_tests()?;
    let failed_in_campaigns: HashSet<TestId> = store.campaign_failures()?.into_iter().map(|(test, _)| test).collect();
    let releases = quarantine.log.iter().filter(|logged| logged.action == QuarantineChange::Release);
    let released: TestIndex<()> = releases.map(|logged| (logged.test.clone(), ())).collect();

    let is_suspect = |test: &&TestId| {
        if failed_in_campaigns.contains(*test) {
            return true;
        }
        let Some(recent) = failed_in_reports.get(*test) else { return false };
        released.overlaps(test) || recent.is_none_or(|recent| policy::may_qualify(recent, settings))
    };
    Ok(tests.iter().filter(|test| test.tally().observed() > 0).map(|test| &test.id).filter(is_suspect).collect())
}

fn index(quarantine: &Quarantine) -> TestIndex<()> {
    quarantine.tests.iter().map(|entry| (entry.id.clone(), ())).collect()
}

fn log_entry(entry: &Entry) -> LogEntry {
    LogEntry {
        at: entry.added,
        action: QuarantineChange::Add,
        test: entry.id.clone(),
        by: "flakelab".into(),
        reason: entry.reason.clone(),
        chose: Vec::new(),
    }
}
