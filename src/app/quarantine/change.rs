//! A person adds a test to the quarantine, renews its entry, or releases it.

use super::status::{Assessor, QuarantineRow};
use crate::app::{App, TestHistory, evidence};
use crate::config::quarantine::Quarantine;
use crate::model::TestId;
use crate::model::quarantine::{Entry, KnownFailure, LogEntry, QuarantineChange};
use crate::model::time::{Moment, now};
use crate::policy::quarantine::{self as policy, Refusal, Vouched};
use crate::policy::rounds::Round;
use crate::policy::scattered;
use crate::store::Store;
use anyhow::{Context, Result, bail, ensure};

impl App {
    /// Finds the test that a person typed: any known test for an addition, and otherwise one in the quarantine.
    pub fn find_for(&self, change: QuarantineChange, typed: &str) -> Result<TestId> {
        match change {
            QuarantineChange::Add => self.find_known_test(typed),
            QuarantineChange::Renew | QuarantineChange::Release => self.find_listed_test(typed),
        }
    }

    fn find_known_test(&self, typed: &str) -> Result<TestId> {
        let mut history = self.history()?;
        if let Some(stored) = history.get(&TestId::parse(typed)) {
            return Ok(stored.id.clone());
        }
        let test = self.narrow(&mut history, typed)?;
        let is_in_source = || self.tests_in(test.path()).iter().any(|site| site.id.covers(&test));
        ensure!(
            !history.tests.is_empty() || is_in_source(),
            "{test} is neither in the source nor in the history. Check its name, or run it first"
        );
        Ok(test)
    }

    fn find_listed_test(&self, typed: &str) -> Result<TestId> {
        let listed: Vec<TestId> = Quarantine::load(&self.repo.root)?.tests.into_iter().map(|entry| entry.id).collect();
        if let Some(test) = self.choose(typed, &listed)? {
            return Ok(test);
        }
        match self.find_by_place(typed) {
            Ok(Some(test)) if listed.contains(&test) => Ok(test),
            _ => bail!("`{typed}` is not in the quarantine. `flakelab quarantine list` shows what is"),
        }
    }

    /// Makes the change and logs it. Returns the entry as it now is, or for a release as it last was.
    pub fn decide(&self, change: QuarantineChange, test: &TestId, reason: &str) -> Result<QuarantineRow> {
        let reason = reason.trim();
        match change {
            QuarantineChange::Add => self.add_to_quarantine(test, reason),
            QuarantineChange::Renew => self.renew_quarantine(test, reason),
            QuarantineChange::Release => self.release_from_quarantine(test, reason),
        }
    }

    fn add_to_quarantine(&self, test: &TestId, reason: &str) -> Result<QuarantineRow> {
        let mut entry = self.admissible_entry(test, reason, Vouched::ByPerson)?;
        if let Some(store) = Store::existing(&self.store)? {
            self.look_up_faults(&store, &mut entry)?;
        }
        self.log_change(QuarantineChange::Add, test, reason, |entries| {
            ensure!(position_of(test, entries).is_err(), "{test} is already in the quarantine. Renew it instead");
            entries.push(entry);
            Ok(())
        })?;
        self.row_of(test)
    }

    fn renew_quarantine(&self, test: &TestId, reason: &str) -> Result<QuarantineRow> {
        let mut renewal = self.admissible_entry(test, reason, Vouched::ByHistory)?;
        renewal.signatures = self.failures_once_renewed(test, renewal.signatures)?;
        self.log_change(QuarantineChange::Renew, test, reason, |entries| {
            let position = position_of(test, entries)?;
            policy::renew(&mut entries[position], renewal);
            Ok(())
        })?;
        self.row_of(test)
    }

    /// The failures in the test's entry together with its `flakes`, each as narrow as the history can make it.
    fn failures_once_renewed(&self, test: &TestId, flakes: Vec<KnownFailure>) -> Result<Vec<KnownFailure>> {
        let mut entries = Quarantine::load(&self.repo.root)?.tests;
        let mut entry = entries.swap_remove(position_of(test, &entries)?);
        let before = entry.signatures.clone();
        entry.signatures.extend(flakes);
        if let Some(store) = Store::existing(&self.store)? {
            self.look_up_faults(&store, &mut entry)?;
        }
        // A renewal never makes an entry broader.
        entry.signatures.retain(|known| !known.is_broad() || before.is_empty() || before.contains(known));
        Ok(entry.signatures)
    }

    fn release_from_quarantine(&self, test: &TestId, reason: &str) -> Result<QuarantineRow> {
        let row = self.row_of(test)?;
        let evidence = row.readiness.to_string();
        ensure!(
            row.readiness.ready || !reason.is_empty(),
            "{test} has not earned its release ({evidence}), so that needs a reason"
        );
        let reason = if reason.is_empty() { &evidence } else { reason };
        self.log_change(QuarantineChange::Release, test, reason, |entries| {
            entries.remove(position_of(test, entries)?);
            Ok(())
        })?;
        Ok(row)
    }

    /// The entry that a test would have from now on, or why it may have none.
    fn admissible_entry(&self, test: &TestId, reason: &str, vouched: Vouched) -> Result<Entry> {
        ensure!(!reason.is_empty(), "give the reason, for whoever reviews the quarantine");
        let rounds = match Store::existing(&self.store)? {
            Some(store) => self.rounds_unless_refused(&store, test)?,
            None => Vec::new(),
        };
        Ok(self.new_entry(test, reason, rounds, vouched, self.config()?.quarantine))
    }

    fn rounds_unless_refused(&self, store: &Store, test: &TestId) -> Result<Vec<Round>> {
        let history = self.history()?;
        let mut cases = evidence::rounds_by_case(store, test)?;
        for rounds in &mut cases {
            if let Some(suspicion) = rounds.first().and_then(|round| history.get(&round.test)?.suspicion.as_ref()) {
                scattered::mark_lone_failures(rounds, suspicion);
            }
        }
        let signal = history.get(test).and_then(TestHistory::reported_signal);
        let why = match policy::refusal(&cases, signal, &self.today()?.code(test)) {
            None => return Ok(cases.concat()),
            Some(Refusal::RealFailure) => "has only failed on the current inputs, so it is a real failure and",
            Some(Refusal::Broken) => "has failed ever since a commit, so it",
        };
        bail!("{test} {why} cannot be quarantined. Mend it, or show that it can pass with `flakelab rerun`")
    }

    /// `edit` must not open the store. With the store in the repository's root, both lock the same folder.
    fn log_change(
        &self,
        action: QuarantineChange,
        test: &TestId,
        reason: &str,
        edit: impl FnOnce(&mut Vec<Entry>) -> Result<()>,
    ) -> Result<()> {
        let logged =
            LogEntry { at: Moment(now()), action, test: test.clone(), by: self.repo.user(), reason: reason.into() };
        Quarantine::update(&self.repo.root, |quarantine| {
            edit(&mut quarantine.tests)?;
            quarantine.log.push(logged);
            Ok(())
        })
    }

    fn row_of(&self, test: &TestId) -> Result<QuarantineRow> {
        let mut entries = Quarantine::load(&self.repo.root)?.tests;
        let entry = entries.swap_remove(position_of(test, &entries)?);
        Assessor::new(self)?.row(entry)
    }
}

fn position_of(test: &TestId, entries: &[Entry]) -> Result<usize> {
    entries.iter().position(|entry| entry.id == *test).with_context(|| format!("{test} is not in the quarantine"))
}
