//! Diagnosing a test, showing its failure again, and proving a fix.

use super::{App, Proposal, evidence};
use crate::diagnose::{self, Hints, Lab, Pace, Reach, RealLab, Seen};
use crate::git::Touched;
use crate::model::diagnosis::{Cause, Diagnosis, Investigation, Proof, Replay, Trigger};
use crate::model::time::now;
use crate::model::{Attempt, InvestigationKind, TestId};
use crate::runner::Abilities;
use crate::sandbox::Cancel;
use crate::store::{InvestigationId, Store};
use anyhow::{Context, Result};
use std::collections::HashSet;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub const BUDGET: Duration = Duration::from_secs(120);

/// The causes that a rule's findings point to, and words in a failure that do.
const BY_RULE: [(&str, Cause); 4] = [
    ("hard-sleep", Cause::CpuLoad),
    ("unseeded-random", Cause::RandomSeed),
    ("time-dependency", Cause::Clock),
    ("leaked-global-state", Cause::Polluted),
];
const BY_MESSAGE: [(&str, Cause); 4] = [
    ("race detected", Cause::DataRace),
    ("concurrent map", Cause::DataRace),
    ("timed out", Cause::CpuLoad),
    ("already exists", Cause::NotRepeatable),
];

/// Stores each attempt that a lab makes.
struct Recording<'a, 'lab> {
    lab: &'a mut RealLab<'lab>,
    store: &'a Store,
    id: InvestigationId,
    test: &'a TestId,
    /// The kinds of failure whose output has been kept.
    kept: HashSet<String>,
    stored: Result<()>,
}

impl<'a, 'lab> Recording<'a, 'lab> {
    fn begin(lab: &'a mut RealLab<'lab>, store: &'a Store, kind: InvestigationKind, test: &'a TestId) -> Result<Self> {
        let id = store.begin_investigation(kind, test, now())?;
        Ok(Self { lab, store, id, test, kept: HashSet::new(), stored: Ok(()) })
    }
}

impl Lab for Recording<'_, '_> {
    fn run(&mut self, triggers: &[Trigger], pace: Pace) -> Vec<Seen> {
        let all = self.lab.run(triggers, pace);
        for (seen, trigger) in all.iter().zip(triggers).filter(|(seen, _)| seen.outcome.observed()) {
            let attempt = Attempt {
                inputs: Some(self.lab.inputs.clone()),
                conditions: trigger.into(),
                output: if self.kept.insert(seen.signature.clone()) { seen.output.clone() } else { String::new() },
                ..Attempt::new(self.test.clone(), seen.outcome, now())
            };
            if self.stored.is_ok() {
                let attempt = attempt.explained(seen.message.clone(), Some(seen.signature.clone()));
                self.stored = self.store.add_experiment(self.id, &attempt);
            }
        }
        all
    }

    fn abilities(&self) -> Abilities {
        self.lab.abilities()
    }

    fn neighbours(&mut self, reach: Reach) -> Vec<TestId> {
        self.lab.neighbours(reach)
    }

    fn forks(&self) -> bool {
        self.lab.forks()
    }

    fn stop_forking(&mut self) {
        self.lab.stop_forking();
    }

    fn spent(&self) -> f64 {
        self.lab.spent()
    }

    fn clock_obstacle(&self) -> Option<String> {
        self.lab.clock_obstacle()
    }
}

/// `date` knows the zones, and `zone` is the runner's own if config gives one.
fn zone_offset(zone: Option<&String>) -> Option<i64> {
    let output = std::process::Command::new("date").arg("+%z").envs(zone.map(|zone| ("TZ", zone))).output().ok()?;
    let digits: i64 = str::from_utf8(&output.stdout).ok()?.trim().parse().ok()?;
    Some(digits / 100 * 3600 + digits % 100 * 60)
}

impl App {
    fn hints(&self, store: &Store, test: &TestId) -> Result<Hints> {
        let (text, detector) = (self.text_of(test.path()).unwrap_or_default(), self.detector()?);
        let mut findings = detector.scan(test.path(), &text, &|_| true).findings;
        findings.retain(|it| it.test.as_ref().is_some_and(|owner| owner.covers(test)));
        let failures: Vec<_> = evidence::rounds(store, test)?.into_iter().flat_map(|round| round.failures).collect();
        let by_rule = BY_RULE.iter().filter(|(rule, _)| findings.iter().any(|it| it.rule == *rule));
        let by_message = BY_MESSAGE.iter().filter(|(words, _)| failures.iter().any(|it| it.message.contains(words)));
        let suspects = by_rule.chain(by_message).map(|(_, cause)| *cause).collect();
        Ok(Hints {
            suspects,
            signatures: failures.into_iter().map(|it| it.signature).collect(),
            failing_order: store.order_of_failure(test)?,
            now: now(),
            zone_offset: zone_offset(self.config()?.runner_for(test.path()).env.get("TZ")).unwrap_or(0),
            seed: fastrand::u64(..),
        })
    }

    fn lab(&self, proposal: &Proposal, budget: Duration, cancel: &Cancel) -> Result<RealLab<'_>> {
        let known = || self.tests().unwrap_or_default().into_iter().map(|site| site.id).collect();
        RealLab::open(&self.repo, &proposal.target, Box::new(known), &proposal.plan, budget, cancel)
    }

    /// One that saw no result, as after a failed build, says why in its notes and is not stored.
    pub fn diagnose(
        &self,
        proposal: &Proposal,
        budget: Duration,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Diagnosis),
    ) -> Result<Diagnosis> {
        let (store, test) = (Store::open(&self.store)?, proposal.test());
        let blank = Diagnosis {
            test: test.clone(),
            at: now(),
            commit: self.repo.head()?.commit,
            folder: proposal.folder.clone(),
            ..Diagnosis::default()
        };
        let hints = self.hints(&store, test)?;
        let mut lab = match self.lab(proposal, budget, cancel) {
            Ok(lab) => lab,
            Err(error) => return Ok(Diagnosis { notes: vec![format!("{error:#}")], ..blank }),
        };
        let mut recording = Recording::begin(&mut lab, &store, InvestigationKind::Diagnosis, test)?;
        let mut found = diagnose::investigate(&mut recording, &hints, blank, show);
        let id = recording.stored.map(|()| recording.id)?;
        found.notes.extend(lab.edited.iter().map(|file| format!("It stopped because {file} changed.")));
        (found.inputs, found.elapsed_ms) = (lab.inputs.clone(), now().saturating_sub(found.at) as u64);
        if let Some(proof) = &found.proof {
            let runs = format!("--runs={}", diagnose::attempts_to_show(proof.with_trigger));
            found.reproducer = Some(
                [vec!["flakelab".into(), "provoke".into(), test.to_string()], proof.trigger.options(), vec![runs]]
                    .concat(),
            );
            found.runner_command = lab.runner_command(&proof.trigger);
        }
        if found.natural.observed() > 0 {
            store.end_investigation(id, &Investigation::Diagnosis(Box::new(found.clone())))?;
        }
        Ok(found)
    }

    fn replay(
        &self,
        proposal: &Proposal,
        plan: Replay,
        budget: Duration,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Replay),
    ) -> Result<Replay> {
        let (store, plan) = (Store::open(&self.store)?, Replay { test: proposal.test().clone(), at: now(), ..plan });
        show(&plan);
        let mut lab = match self.lab(proposal, budget, cancel) {
            Ok(lab) => lab,
            Err(error) => return Ok(Replay { message: format!("{error:#}"), ..plan }),
        };
        let (kind, conclusion): (_, fn(_) -> _) = match plan.earlier_rate {
            Some(_) => (InvestigationKind::Verification, Investigation::Verification),
            None => (InvestigationKind::Provocation, Investigation::Provocation),
        };
        let inputs = lab.inputs.clone();
        let mut recording = Recording::begin(&mut lab, &store, kind, proposal.test())?;
        let done = Replay { inputs, ..diagnose::replay(&mut recording, plan, show) };
        recording.stored?;
        if done.tally.observed() > 0 {
            store.end_investigation(recording.id, &conclusion(Box::new(done.clone())))?;
        }
        Ok(done)
    }

    pub fn provoke(
        &self,
        proposal: &Proposal,
        mut trigger: Trigger,
        runs: u32,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Replay),
    ) -> Result<Replay> {
        trigger.after = trigger.after.iter().map(|typed| self.find_test(typed.as_str())).collect::<Result<_>>()?;
        let plan = Replay { trigger, needed: runs, exact: runs, ..Replay::default() };
        self.replay(proposal, plan, Duration::from_secs(u32::MAX.into()), cancel, show)
    }

    /// Without a diagnosis, the trigger is the test alone, if a campaign has seen it fail so.
    pub fn verify(
        &self,
        proposal: &Proposal,
        budget: Duration,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Replay),
    ) -> Result<Replay> {
        let test = proposal.test();
        let known = self.known_trigger(test)?.unwrap_or_default();
        let trigger = serde_json::to_value(&known.conditions).and_then(serde_json::from_value)?;
        let proof = Proof { trigger, with_trigger: known.tally, failed_first: known.failed_first, ..Proof::default() };
        let plan = diagnose::verification(proof, known.natural);
        if plan.earlier_rate.is_none() {
            let message = "no way to make it fail is known. Run `flakelab diagnose` on the code before the fix".into();
            return Ok(Replay { test: test.clone(), message, ..plan });
        }
        self.replay(proposal, plan, budget, cancel, show)
    }

    /// Calls `again` once it is watching, and then after every save until it is cancelled.
    pub fn on_every_save(&self, cancel: &Cancel, mut again: impl FnMut() -> Result<()>) -> Result<()> {
        let ((sender, saves), app) = (mpsc::channel(), self.clone());
        let watcher = std::thread::spawn(move || {
            app.watch(|touched| matches!(touched, Touched::Bell | Touched::Polling(_)) || sender.send(()).is_ok())
        });
        while !cancel.is_cancelled() {
            match saves.recv_timeout(Duration::from_millis(200)) {
                Ok(()) => {
                    saves.try_iter().for_each(drop);
                    again()?;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return watcher.join().unwrap_or(Ok(())).context("cannot watch the working tree");
                }
            }
        }
        Ok(())
    }
}
