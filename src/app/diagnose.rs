//! Diagnoses a test, shows its failure again, and proves a fix.

use super::{App, Proposal};
use crate::diagnose::{self, SessionExecutor};
use crate::git::Touched;
use crate::model::conditions::{After, Beside};
use crate::model::diagnosis::{Diagnosis, Investigation, Proof, Replay, ReplayResult};
use crate::model::time::now;
use crate::model::{Conditions, Inputs, InvestigationKind, TestId};
use crate::sandbox::Cancel;
use crate::session::Session;
use crate::store::Store;
use anyhow::{Context, Result};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How long a diagnosis or a verification may take after the build, unless the user says otherwise.
pub const BUDGET: Duration = Duration::from_secs(120);
/// How soon a wait for the next save notices that it has been cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(200);

impl App {
    /// A diagnosis that saw no result, as after a failed build, says why in its notes and is not stored.
    pub fn diagnose(
        &self,
        proposal: &Proposal,
        budget: Duration,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Diagnosis),
    ) -> Result<Diagnosis> {
        let store = Store::open(&self.store)?;
        let (mut checkout, target) = self.check_out(proposal)?;
        let hints = self.hints(&store, &target)?;
        let mut diagnosis = Diagnosis {
            test: target.test.clone(),
            at: now(),
            commit: checkout.repo().head()?.commit,
            folder: proposal.folder.clone(),
            ..Diagnosis::default()
        };
        let opened = Session::open(&mut checkout, &target, &proposal.plan.session_options(), cancel);
        let built = opened.and_then(|mut session| {
            diagnosis.notes = session.take_notes();
            show(&diagnosis);
            session.build_for_experiments()?;
            Ok(session)
        });
        let mut session = match built {
            Ok(session) => session,
            Err(error) => return Ok(Diagnosis { notes: vec![format!("{error:#}")], ..diagnosis }),
        };

        let id = store.begin_investigation(InvestigationKind::Diagnosis, &target.test, diagnosis.at)?;
        let tests_in_source = || self.tests_in_source();
        let mut executor = SessionExecutor::new(&mut session, &store, id, &tests_in_source, budget);
        let mut diagnosis = diagnose::diagnose(&mut executor, &hints, diagnosis, show);
        executor.finish()?;

        diagnosis.inputs = session.inputs();
        diagnosis.elapsed_ms = now().saturating_sub(diagnosis.at) as u64;
        diagnosis.notes.extend(closing_notes(&mut session));
        if let Some(proof) = &diagnosis.proof {
            diagnosis.reproducer = Some(reproducer(&target.test, proof));
            diagnosis.runner_command = session.runner_command(&proof.trigger);
        }
        if diagnosis.natural.observed() > 0 {
            store.end_investigation(id, &Investigation::Diagnosis(Box::new(diagnosis.clone())))?;
        }
        Ok(diagnosis)
    }

    /// Runs the test under `trigger` up to `runs` times, and stops at the first failure.
    pub fn provoke(
        &self,
        proposal: &Proposal,
        trigger: Conditions,
        runs: u32,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Replay),
    ) -> Result<Replay> {
        let as_typed = trigger.other_tests().iter();
        let others = as_typed.map(|typed| self.find_test(typed.as_str())).collect::<Result<_>>()?;
        let trigger = if trigger.has::<Beside>() { trigger.with(Beside(others)) } else { trigger.with(After(others)) };
        let plan = Replay { trigger, needed: runs, exact: runs, ..Replay::default() };
        self.replay(proposal, plan, None, Duration::MAX, cancel, show)
    }

    /// Replays the best known way to make the test fail, until that failure is ruled out.
    pub fn verify(
        &self,
        proposal: &Proposal,
        budget: Duration,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Replay),
    ) -> Result<Replay> {
        let trigger = self.known_trigger(proposal.test())?.unwrap_or_default();
        let broken = trigger.inputs.clone();
        let plan = diagnose::plan_verification(trigger);
        if plan.earlier_rate.is_none() {
            let message = "no way to make it fail is known. Run `flakelab diagnose` on the code before the fix".into();
            return Ok(Replay { test: proposal.test().clone(), message, ..plan });
        }
        self.replay(proposal, plan, Some(&broken), budget, cancel, show)
    }

    /// A verification is given the inputs on which the test was `broken`.
    fn replay(
        &self,
        proposal: &Proposal,
        plan: Replay,
        broken: Option<&Inputs>,
        budget: Duration,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Replay),
    ) -> Result<Replay> {
        let store = Store::open(&self.store)?;
        let (mut checkout, target) = self.check_out(proposal)?;
        let mut plan = Replay { test: target.test.clone(), at: now(), ..plan };
        let opened = Session::open(&mut checkout, &target, &proposal.plan.session_options(), cancel);
        let built = opened.and_then(|mut session| {
            plan.notes = session.take_notes();
            show(&plan);
            // Only the build shows whether there is a launcher, which can apply more conditions than the runner.
            session.build_for_experiments()?;
            session.supports_all(&plan.trigger)?;
            Ok(session)
        });
        let mut session = match built {
            Ok(session) => session,
            Err(error) => return Ok(Replay { message: format!("{error:#}"), ..plan }),
        };

        let is_verification = plan.earlier_rate.is_some();
        let kind = if is_verification { InvestigationKind::Verification } else { InvestigationKind::Provocation };
        let id = store.begin_investigation(kind, &target.test, plan.at)?;
        let tests_in_source = || self.tests_in_source();
        let mut executor = SessionExecutor::new(&mut session, &store, id, &tests_in_source, budget);
        let mut replay = diagnose::replay(&mut executor, plan, show);
        executor.finish()?;

        replay.inputs = session.inputs();
        replay.notes.extend(closing_notes(&mut session));
        if let Some(broken) = broken.filter(|_| replay.result == ReplayResult::Fixed) {
            let today = self.today()?;
            if today.inputs(&replay.test) == replay.inputs {
                replay.fix = today.fix_since(&replay.test, broken);
            }
        }
        if replay.tally.observed() > 0 {
            let conclude = if is_verification { Investigation::Verification } else { Investigation::Provocation };
            store.end_investigation(id, &conclude(Box::new(replay.clone())))?;
        }
        Ok(replay)
    }

    fn tests_in_source(&self) -> Vec<TestId> {
        self.tests().unwrap_or_default().into_iter().map(|site| site.id).collect()
    }

    /// Calls `again` once it is watching, and then after every save until it is cancelled.
    pub fn on_every_save(&self, cancel: &Cancel, mut again: impl FnMut() -> Result<()>) -> Result<()> {
        let (sender, saves) = mpsc::channel();
        let app = self.clone();
        let watcher = std::thread::spawn(move || {
            app.watch(|touched| match touched {
                // Neither of these is a save.
                Touched::Store | Touched::Polling(_) => true,
                _ => sender.send(()).is_ok(),
            })
        });
        while !cancel.is_cancelled() {
            match saves.recv_timeout(CANCEL_CHECK) {
                Ok(()) => {
                    // Saves that came in a burst need only one verification.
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

/// What the session has to tell once its attempts have ended.
fn closing_notes(session: &mut Session) -> Vec<String> {
    let mut notes = session.take_notes();
    notes.extend(session.change().map(|change| format!("It stopped because {change}.")));
    notes
}

/// The `flakelab provoke` command that shows a proven failure without any history.
fn reproducer(test: &TestId, proof: &Proof) -> Vec<String> {
    let mut command = vec!["flakelab".into(), "provoke".into(), test.to_string()];
    command.extend(proof.trigger.options());
    command.push(format!("--runs={}", diagnose::attempts_to_show(proof.with_trigger)));
    command
}
