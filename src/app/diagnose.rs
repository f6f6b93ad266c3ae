//! Diagnosing a test, showing its failure again, and proving a fix.

use super::{App, Proposal};
use crate::diagnose::{self, Hints, RealLab};
use crate::git::Touched;
use crate::model::diagnosis::{Cause, Diagnosis, Investigation, Proof, Replay, Trigger};
use crate::model::time::now;
use crate::model::{Company, Tally, TestId};
use crate::sandbox::Cancel;
use crate::store::Store;
use anyhow::{Context, Result};
use std::collections::HashMap;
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

/// The latest of each kind.
#[derive(Clone, Debug, Default)]
pub struct Investigations {
    pub diagnosis: Option<Diagnosis>,
    /// Only one that came after the diagnosis.
    pub verification: Option<Replay>,
}

/// `date` knows the zones, and `zone` is the runner's own if config gives one.
fn zone_offset(zone: Option<&String>) -> Option<i64> {
    let output = std::process::Command::new("date").arg("+%z").envs(zone.map(|zone| ("TZ", zone))).output().ok()?;
    let digits: i64 = str::from_utf8(&output.stdout).ok()?.trim().parse().ok()?;
    Some(digits / 100 * 3600 + digits % 100 * 60)
}

impl App {
    pub(super) fn inquiries(&self) -> Result<HashMap<TestId, Investigations>> {
        let mut by_test: HashMap<TestId, Investigations> = HashMap::new();
        let Some(store) = Store::existing(&self.store)? else { return Ok(by_test) };
        store.each_inquiry(|_, inquiry| {
            match inquiry {
                Investigation::Diagnosis(new) => {
                    let known = by_test.entry(new.test.clone()).or_default();
                    // Once it is mended nothing shows it any more, and its trigger is what proves that.
                    let worth = |it: &Diagnosis| it.proof.as_ref().map(|proof| proof.control.is_some());
                    if known.diagnosis.as_ref().is_none_or(|old| worth(&new) >= worth(old)) {
                        *known = Investigations { diagnosis: Some(*new), verification: None };
                    }
                }
                Investigation::Verification(it) => {
                    by_test.entry(it.test.clone()).or_default().verification = Some(*it.clone())
                }
                Investigation::Provocation(_) => {}
            }
            Ok(())
        })?;
        Ok(by_test)
    }

    fn hints(&self, store: &Store, test: &TestId) -> Result<Hints> {
        let (text, detector) = (self.text_of(test.path()).unwrap_or_default(), self.detector()?);
        let mut findings = detector.scan(test.path(), &text, &|_| true).findings;
        findings.retain(|it| it.test.as_ref().is_some_and(|owner| owner.covers(test)));
        let failures: Vec<_> = self.rounds(store, test)?.into_iter().flat_map(|round| round.failures).collect();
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
        let mut found = diagnose::investigate(&mut lab, &hints, blank, show);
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
            store.add_inquiry(&Investigation::Diagnosis(Box::new(found.clone())))?;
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
        let done = match self.lab(proposal, budget, cancel) {
            Ok(mut lab) => Replay { inputs: lab.inputs.clone(), ..diagnose::replay(&mut lab, plan, show) },
            Err(error) => return Ok(Replay { message: format!("{error:#}"), ..plan }),
        };
        if done.tally.observed() > 0 {
            let kind =
                if done.earlier_rate.is_some() { Investigation::Verification } else { Investigation::Provocation };
            store.add_inquiry(&kind(Box::new(done.clone())))?;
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
        let diagnosis = self.inquiries()?.remove(test).and_then(|it| it.diagnosis);
        let plan = match diagnosis.and_then(|it| Some((it.proof?, it.natural))) {
            Some((proof, natural)) => diagnose::verification(proof, natural),
            None => {
                let mut alone: Vec<_> =
                    Store::open(&self.store)?.campaigns(Some(test))?.into_iter().map(|(_, it)| it).collect();
                alone.retain(|it| it.company == Company::Alone);
                let inputs = alone.iter().rfind(|it| it.tally.fails > 0).map(|it| &it.inputs);
                let earlier = alone
                    .iter()
                    .filter(|it| Some(&it.inputs) == inputs)
                    .fold(Tally::default(), |sum, it| sum + it.tally);
                diagnose::verification(Proof { with_trigger: earlier, ..Proof::default() }, earlier)
            }
        };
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
