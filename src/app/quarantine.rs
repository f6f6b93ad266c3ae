//! Tests entering and leaving the quarantine.

use super::{App, Investigations, lookup};
use crate::campaign;
use crate::config::owners;
use crate::config::quarantine::Quarantine;
use crate::git::Snapshot;
use crate::model::diagnosis::{ReplayResult, Trigger};
use crate::model::quarantine::{Entry, LogEntry, QuarantineChange, Round};
use crate::model::time::now;
use crate::model::time::{DAY, Moment};
use crate::model::{FailureGroup, RunTest, Signal, TestId};
use crate::policy::quarantine::{self as policy, Cover, Readiness};
use crate::policy::signal;
use crate::store::Store;
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashMap;

/// An entry as it stands today.
#[derive(Clone, Debug, Default)]
pub struct QuarantineRow {
    pub entry: Entry,
    pub readiness: Readiness,
    pub is_expired: bool,
    pub is_gone: bool,
    pub inquiries: Investigations,
}

#[derive(Clone, Debug, Default)]
pub struct QuarantineStatus {
    pub tests: Vec<QuarantineRow>,
    pub log: Vec<LogEntry>,
}

impl App {
    /// Oldest first.
    pub(super) fn rounds(&self, store: &Store, test: &TestId) -> Result<Vec<Round>> {
        let (mut rounds, mut places) = (Vec::<Round>::new(), HashMap::new());
        for it in store
            .sightings(test)?
            .0
            .into_iter()
            .filter(|it| it.attempt.outcome.observed() && !it.attempt.execution.is_replay())
        {
            let (attempt, origin) = (it.attempt, &it.origin);
            let named = attempt.inputs.or(origin.commit.clone()).unwrap_or_else(|| format!("report {}", it.report));
            let inputs = [Some(named), origin.platform.clone(), origin.target.clone(), attempt.variant]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" ");
            let at = *places.entry((it.report, inputs.clone())).or_insert(rounds.len());
            if at == rounds.len() {
                rounds.push(Round { test: test.clone(), at: attempt.at, inputs, ..Round::default() });
            }
            rounds[at].tally.count(attempt.outcome, 1);
            rounds[at].failures.extend(attempt.signature.map(|signature| FailureGroup {
                signature,
                count: 1,
                message: attempt.message,
            }));
        }
        for (id, it) in store.campaigns(Some(test))?.into_iter().filter(|(_, it)| it.tally.observed() > 0) {
            rounds.push(Round {
                test: test.clone(),
                at: it.started_at,
                inputs: it.inputs,
                tally: it.tally,
                failures: store.failures_in(id)?,
            });
        }
        rounds.sort_by_key(|round| round.at);
        Ok(rounds)
    }

    /// With those of its parameters and subtests, which an entry also covers.
    fn rounds_by_case(&self, test: &TestId) -> Result<Vec<Vec<Round>>> {
        let Some(store) = Store::existing(&self.store)? else { return Ok(Vec::new()) };
        store.cases_of(test)?.iter().map(|case| self.rounds(&store, case)).collect()
    }

    /// What today's inputs are called in our own results, and in reports from CI.
    fn inputs_now(&self, snapshot: &Snapshot, test: &TestId) -> Result<Vec<String>> {
        let own = campaign::inputs(&snapshot.digest, &self.config()?.runner_for(test.path()));
        Ok([own].into_iter().chain(self.repo.head()?.commit.filter(|_| snapshot.unstaged == 0)).collect())
    }

    fn refuse_real_failure(&self, test: &TestId, cases: &[Vec<Round>]) -> Result<()> {
        let inputs = self.inputs_now(&Snapshot::take(&self.repo)?, test)?;
        ensure!(
            !cases.iter().any(|rounds| policy::is_real_failure(rounds, &inputs)),
            "{test} has only failed on the current inputs, so it is a real failure and cannot be quarantined. \
             Mend it, or show that it can pass with `flakelab rerun`"
        );
        let has_passed_now =
            cases.iter().flatten().any(|round| round.tally.passes > 0 && policy::is_on(round, &inputs));
        let is_broken = signal::summarise(&self.sightings(test)?).signal == Some(Signal::Broken);
        ensure!(
            has_passed_now || !is_broken,
            "{test} has failed ever since a commit, so it cannot be quarantined. Mend it, or show that it can pass with `flakelab rerun`"
        );
        Ok(())
    }

    fn entry(&self, test: &TestId, reason: &str, rounds: &[Round], by_operator: bool) -> Result<Entry> {
        let (settings, added) = (self.config()?.quarantine, now());
        let (evidence, signatures) = policy::grounds(test, rounds, settings.window, by_operator);
        Ok(Entry {
            id: test.clone(),
            reason: reason.trim().into(),
            owner: owners::of(&self.repo.root, test.path()).unwrap_or_else(|| self.repo.user()),
            added: Moment(added),
            expires: Moment(added + i64::from(settings.expiry_days) * DAY),
            evidence,
            signatures,
        })
    }

    /// Adds those of a run's tests that have crossed the threshold.
    pub(super) fn quarantine_flakes(&self, store: &Store, tests: &[RunTest]) -> Result<Vec<Entry>> {
        let (settings, suspects) = (self.config()?.quarantine, store.once_failed()?);
        let mut suspects: Vec<&TestId> = tests
            .iter()
            .filter(|it| settings.auto && it.tally().observed() > 0)
            .map(|it| &it.id)
            .filter(|id| suspects.contains(id))
            .collect();
        // Subtests before their parents, which they then cover.
        suspects.sort_by(|one, other| other.cmp(one));
        Quarantine::update(&self.repo.root, |quarantine| {
            let mut added = Vec::new();
            for test in suspects {
                if quarantine.tests.iter().any(|entry| entry.id.covers(test) || test.covers(&entry.id)) {
                    continue;
                }
                let (mut rounds, released) = (self.rounds(store, test)?, quarantine.released_at(test));
                rounds.retain(|round| released.is_none_or(|at| round.at > at));
                if policy::qualifies(&rounds, settings) {
                    let reason = format!(
                        "its flip rate has stood at {}% or more for {} runs",
                        settings.flip_rate * 100.0,
                        settings.consecutive
                    );
                    let mut rounds = self.rounds_by_case(test)?.concat();
                    rounds.retain(|round| released.is_none_or(|at| round.at > at));
                    let entry = self.entry(test, &reason, &rounds, false)?;
                    quarantine.log.push(LogEntry {
                        at: entry.added,
                        action: QuarantineChange::Add,
                        test: test.clone(),
                        by: "flakelab".into(),
                        reason,
                    });
                    quarantine.tests.push(entry.clone());
                    added.push(entry);
                }
            }
            Ok(added)
        })
    }

    pub fn ward(&self) -> Result<QuarantineStatus> {
        let Quarantine { tests, log, .. } = Quarantine::load(&self.repo.root)?;
        let snapshot = (!tests.is_empty()).then(|| Snapshot::take(&self.repo)).transpose()?;
        let inquiries = if tests.is_empty() { HashMap::new() } else { self.inquiries()? };
        let standing = |(entry, snapshot): (Entry, &Snapshot)| {
            let (test, inputs) = (&entry.id, self.inputs_now(snapshot, &entry.id)?);
            let inquiries = inquiries.get(test).cloned().unwrap_or_default();
            let has_trigger =
                inquiries.diagnosis.iter().flat_map(|it| &it.proof).any(|proof| proof.trigger != Trigger::default());
            let cases = self.rounds_by_case(test)?;
            let since =
                cases.iter().flatten().filter(|it| it.tally.fails > 0).map(|it| it.at).fold(entry.added.0, i64::max);
            let unverified = has_trigger
                && inquiries.verification.as_ref().is_none_or(|it| it.result != ReplayResult::Fixed || it.at < since);
            let has_a_say = |last: &Round| {
                last.at >= entry.added.0 || entry.signatures.iter().any(|it| it.case.as_ref() == Some(&last.test))
            };
            let cases = cases.into_iter().filter(|rounds| rounds.last().is_some_and(has_a_say));
            // Of a test with parameters, the one that is least ready speaks for all.
            let readiness = cases
                .map(|rounds| policy::readiness(&entry, &rounds, &inputs, unverified))
                .min_by_key(|it| (!it.always_fails, it.clean_runs));
            let name = test.leaf().split(['[', '/', '(']).next().unwrap_or_default();
            let is_gone = match self.text_of(test.path()) {
                Some(text) => {
                    !self.tests_in(test.path()).iter().any(|site| site.id.covers(test) || test.covers(&site.id))
                        && !text.contains(&format!("{name}("))
                        && !text.contains("${")
                }
                None => crate::detect::is_source(test.path()) && !test.name().is_empty(),
            };
            let is_expired =
                policy::cover(&RunTest { id: test.clone(), ..RunTest::default() }, std::slice::from_ref(&entry), now())
                    == Cover::Expired;
            Ok(QuarantineRow {
                readiness: readiness.unwrap_or_else(|| policy::readiness(&entry, &[], &inputs, unverified)),
                inquiries,
                is_expired,
                is_gone,
                entry,
            })
        };
        Ok(QuarantineStatus {
            tests: tests.into_iter().zip(snapshot.iter().cycle()).map(standing).collect::<Result<_>>()?,
            log,
        })
    }

    /// Takes what a person types for a test that is to be added, or is in the quarantine.
    pub fn find_for(&self, deed: QuarantineChange, typed: &str) -> Result<TestId> {
        if deed != QuarantineChange::Add {
            let listed: Vec<TestId> =
                Quarantine::load(&self.repo.root)?.tests.into_iter().map(|entry| entry.id).collect();
            let by_place = || self.find_by_place(typed).ok().flatten().filter(|test| listed.contains(test));
            return lookup::choose(typed, &listed)?.or_else(by_place).with_context(|| {
                format!("`{typed}` is not in the quarantine. `flakelab quarantine list` shows what is")
            });
        }
        let mut history = self.history()?;
        if history.get(&typed.to_owned().into()).is_some() {
            return Ok(typed.to_owned().into());
        }
        let test = self.narrow(&mut history, typed)?;
        let is_known = !history.tests.is_empty() || self.tests_in(test.path()).iter().any(|site| site.id.covers(&test));
        ensure!(is_known, "{test} is neither in the source nor in the history. Check its name, or run it first");
        Ok(test)
    }

    /// Returns the entry: as it now is, or for a release as it last was.
    pub fn decide(&self, deed: QuarantineChange, test: &TestId, reason: &str) -> Result<QuarantineRow> {
        let standing = || {
            self.ward()?
                .tests
                .into_iter()
                .find(|it| it.entry.id == *test)
                .with_context(|| format!("{test} is not in the quarantine"))
        };
        let (cases, mut reason) = (self.rounds_by_case(test)?, reason.trim().to_owned());
        let released = (deed == QuarantineChange::Release).then(standing).transpose()?;
        match &released {
            Some(it) if reason.is_empty() && it.readiness.ready => reason = it.readiness.to_string(),
            Some(it) if reason.is_empty() => {
                bail!("{test} has not earned its release ({}), so that needs a reason", it.readiness)
            }
            Some(_) => {}
            None if reason.is_empty() => bail!("give the reason, for whoever reviews the quarantine"),
            None => self.refuse_real_failure(test, &cases)?,
        }
        let mut rounds = cases.concat();
        rounds.sort_by_key(|round| round.at);
        Quarantine::update(&self.repo.root, |quarantine| {
            let at = quarantine.tests.iter().position(|entry| entry.id == *test);
            match (deed, at) {
                (QuarantineChange::Add, None) => quarantine.tests.push(self.entry(test, &reason, &rounds, true)?),
                (QuarantineChange::Add, Some(_)) => bail!("{test} is already in the quarantine. Renew it instead"),
                (QuarantineChange::Renew, Some(at)) => {
                    let (new, old) = (self.entry(test, &reason, &rounds, false)?, &mut quarantine.tests[at]);
                    old.signatures.extend(
                        new.signatures
                            .into_iter()
                            .filter(|it| {
                                !old.signatures
                                    .iter()
                                    .any(|known| (&known.signature, &known.case) == (&it.signature, &it.case))
                            })
                            .collect::<Vec<_>>(),
                    );
                    (old.expires, old.reason) = (new.expires, new.reason);
                    old.evidence = if old.evidence.fails == 0 { new.evidence } else { old.evidence };
                }
                (QuarantineChange::Release, Some(at)) => _ = quarantine.tests.remove(at),
                (_, None) => bail!("{test} is not in the quarantine"),
            }
            quarantine.log.push(LogEntry {
                at: Moment(now()),
                action: deed,
                test: test.clone(),
                by: self.repo.user(),
                reason,
            });
            Ok(())
        })?;
        released.map_or_else(standing, Ok)
    }
}
