//! A person adds tests to the quarantine, renews their entries, hands them over, or releases them.

use super::status::{Assessor, QuarantineRow};
use crate::app::{App, History, TestHistory, evidence};
use crate::config::quarantine::Quarantine;
use crate::model::TestId;
use crate::model::encoding::decode;
use crate::model::quarantine::{Breadth, Choices, Decision, Entry, KnownFailure, LogEntry, QuarantineChange};
use crate::model::time::{Moment, now};
use crate::policy::quarantine::{self as policy, Refusal, Vouched};
use crate::policy::rounds::Round;
use crate::policy::scattered;
use crate::store::Store;
use anyhow::{Context, Result, bail, ensure};

const OVERRULE: &str = "If you know that it is flaky, overrule this with --force, or with Force in the workbench";

/// A change to one entry that has been checked, and is yet to be written.
struct Step {
    test: TestId,
    reason: String,
    /// The entry that an addition makes, or that a renewal takes its news from.
    entry: Option<Entry>,
}

impl App {
    /// Makes the change to all its tests or to none, and logs it. Returns their entries as they now are, or for a
    /// release as they last were.
    pub fn decide(&self, decision: &Decision) -> Result<Vec<QuarantineRow>> {
        if decision.tests.is_empty() {
            return Ok(Vec::new());
        }
        if decision.change == QuarantineChange::Release {
            let rows = self.rows_of(&decision.tests)?;
            let steps = rows.iter().map(|row| release_step(row, decision.reason.trim()));
            self.write_change(decision, steps.collect::<Result<_>>()?)?;
            return Ok(rows);
        }
        self.write_change(decision, self.steps_for(decision)?)?;
        self.rows_of(&decision.tests)
    }

    /// Resolves git's conflicts in the file. Returns whether there were any.
    pub fn merge_quarantine(&self) -> Result<bool> {
        let base = self.repo.content_before_merge(crate::config::quarantine::PATH);
        let base = base.and_then(|bytes| Quarantine::parse(&decode(&bytes)).ok());
        Quarantine::resolve_conflicts(&self.repo.root, base.as_ref())
    }

    fn steps_for(&self, decision: &Decision) -> Result<Vec<Step>> {
        let reason = decision.reason.trim();
        let step = |test: &TestId, entry| Step { test: test.clone(), reason: reason.into(), entry };
        if decision.change == QuarantineChange::HandOver {
            ensure!(decision.choices.owner.is_some(), "name the new owner");
            return Ok(decision.tests.iter().map(|test| step(test, None)).collect());
        }
        ensure!(!reason.is_empty(), "give the reason, for whoever reviews the quarantine");
        let admission = Admission {
            app: self,
            store: Store::existing(&self.store)?,
            history: self.history()?,
            quarantine: Quarantine::load(&self.repo.root)?,
            reason,
            choices: &decision.choices,
        };
        let entry_for = |test| match decision.change {
            QuarantineChange::Add => admission.addition(test),
            _ => admission.renewal(test),
        };
        decision.tests.iter().map(|test| Ok(step(test, Some(entry_for(test)?)))).collect()
    }

    /// Nothing in here may open the store. With the store in the repository's root, both lock the same folder.
    fn write_change(&self, decision: &Decision, steps: Vec<Step>) -> Result<()> {
        let by = self.repo.user();
        Quarantine::update(&self.repo.root, |quarantine| {
            for Step { test, reason, entry } in steps {
                apply(decision, &test, entry, &mut quarantine.tests)?;
                let chose = decision.choices.options();
                let action = decision.change;
                quarantine.log.push(LogEntry { at: Moment(now()), action, test, by: by.clone(), reason, chose });
            }
            Ok(())
        })
    }

    fn rows_of(&self, tests: &[TestId]) -> Result<Vec<QuarantineRow>> {
        let entries = Quarantine::load(&self.repo.root)?.tests;
        let mut assessor = Assessor::new(self)?;
        tests.iter().map(|test| assessor.row(entries[position_of(test, &entries)?].clone())).collect()
    }
}

fn release_step(row: &QuarantineRow, reason: &str) -> Result<Step> {
    let test = row.entry.id.clone();
    let evidence = row.readiness.to_string();
    let reason = if !reason.is_empty() {
        reason.into()
    } else if row.is_gone {
        "the test no longer exists".into()
    } else if row.readiness.ready {
        evidence
    } else {
        bail!("{test} has not earned its release: {evidence}. An early release needs a reason (--reason)");
    };
    Ok(Step { test, reason, entry: None })
}

fn apply(decision: &Decision, test: &TestId, new: Option<Entry>, entries: &mut Vec<Entry>) -> Result<()> {
    if decision.change == QuarantineChange::Add {
        ensure!(
            position_of(test, entries).is_err(),
            "{test} is already in the quarantine. Renew it instead, or release it first to change what it covers"
        );
        entries.extend(new);
    } else if let Some(renewal) = new {
        let position = position_of(test, entries)?;
        policy::renew(&mut entries[position], renewal);
    }
    let position = position_of(test, entries)?;
    if decision.change == QuarantineChange::Release {
        entries.remove(position);
    } else {
        decision.choices.apply_to(&mut entries[position]);
    }
    Ok(())
}

fn position_of(test: &TestId, entries: &[Entry]) -> Result<usize> {
    entries.iter().position(|entry| entry.id == *test).with_context(|| format!("{test} is not in the quarantine"))
}

/// Works out the entry that a test would have from now on, or why it may have none.
struct Admission<'a> {
    app: &'a App,
    store: Option<Store>,
    history: History,
    quarantine: Quarantine,
    reason: &'a str,
    choices: &'a Choices,
}

impl Admission<'_> {
    fn addition(&self, test: &TestId) -> Result<Entry> {
        let vouched = self.choices.breadth.as_ref().map_or(Vouched::ByPerson, Vouched::AsBroadAs);
        let mut entry = self.entry(test, vouched)?;
        self.look_up_faults(&mut entry)?;
        Ok(Entry { added_by: Some(self.app.repo.user()), ..entry })
    }

    fn renewal(&self, test: &TestId) -> Result<Entry> {
        let entries = &self.quarantine.tests;
        let mut entry = entries[position_of(test, entries)?].clone();
        let breadth: Option<Breadth> = entry.breadth();
        let renewal = self.entry(test, breadth.as_ref().map_or(Vouched::ByHistory, Vouched::AsBroadAs))?;

        // The failures in the entry and those that have since been flakes, each as narrow as the history can make it.
        let before: Vec<KnownFailure> = entry.signatures.clone();
        entry.signatures.extend(renewal.signatures.iter().cloned());
        self.look_up_faults(&mut entry)?;
        // A renewal never makes an entry broader.
        entry.signatures.retain(|known| !known.is_broad() || before.is_empty() || before.contains(known));
        Ok(Entry { signatures: entry.signatures, ..renewal })
    }

    fn entry(&self, test: &TestId, vouched: Vouched) -> Result<Entry> {
        let rounds = match &self.store {
            Some(store) => self.rounds_unless_refused(store, test)?,
            None => Vec::new(),
        };
        Ok(self.app.new_entry(test, self.reason, rounds, vouched, self.app.config()?.quarantine))
    }

    fn look_up_faults(&self, entry: &mut Entry) -> Result<()> {
        self.store.as_ref().map_or(Ok(()), |store| self.app.look_up_faults(store, entry))
    }

    fn rounds_unless_refused(&self, store: &Store, test: &TestId) -> Result<Vec<Round>> {
        let mut cases = evidence::rounds_by_case(store, test)?;
        for rounds in &mut cases {
            let history = rounds.first().and_then(|round| self.history.get(&round.test));
            if let Some(suspicion) = history.and_then(|history| history.suspicion.as_ref()) {
                scattered::mark_lone_failures(rounds, suspicion);
            }
        }
        let signal = self.history.get(test).and_then(TestHistory::reported_signal);
        let today = self.app.today()?.code(test);
        // The control of a proved cause is a pass on today's code, though no run may have had one.
        let diagnosis = self.history.get(test).and_then(|history| history.investigations.diagnosis.as_ref());
        let proved = diagnosis.filter(|found| {
            found.has_proven_cause() && found.proof.as_ref().is_some_and(|proof| proof.control.is_some())
        });
        let is_proved_flaky = proved.is_some_and(|found| found.inputs == today.inputs);
        let why = match policy::refusal(&cases, signal, &today).filter(|_| !self.choices.force && !is_proved_flaky) {
            None => return Ok(cases.concat()),
            Some(_) if proved.is_some() => bail!(
                "{test} cannot be quarantined yet. Files have changed since its diagnosis and it has not passed since, \
                 so it may now be broken. `flakelab rerun` shows whether it can still pass. {OVERRULE}"
            ),
            Some(Refusal::RealFailure) => "has only failed on the current inputs, so it is a real failure and",
            Some(Refusal::Broken) => "has failed ever since a commit, so it",
        };
        bail!(
            "{test} {why} cannot be quarantined. Mend it, or show that it can pass with `flakelab rerun` or \
             `flakelab sync`. {OVERRULE}"
        )
    }
}
