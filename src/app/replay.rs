//! Shows a failure again, and proves a fix.

use super::{App, Proposal};
use crate::diagnose::{self, SessionExecutor, Steering};
use crate::git::Touched;
use crate::model::conditions::{After, Beside};
use crate::model::diagnosis::{Investigation, Replay, ReplayResult};
use crate::model::time::now;
use crate::model::{Conditions, Inputs, InvestigationKind};
use crate::sandbox::Cancel;
use crate::session::{NetworkRule, Session};
use crate::store::Store;
use anyhow::{Context, Result};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How soon a wait for the next save notices that it has been cancelled.
const CANCEL_CHECK: Duration = Duration::from_millis(200);

const NO_TRIGGER: &str = "no way to make it fail is known. Run `flakelab diagnose` on the code before the fix, \
                          or `flakelab run` to see whether it passes in its suite now";

impl App {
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
        let mut trigger = self.known_trigger(proposal.test())?;
        let mut notes = Vec::new();
        if trigger.is_none()
            && let Some(borrowed) = self.borrowed_trigger(proposal.test())?
        {
            notes.push(format!(
                "The trigger and its rate are those of {}, which failed alike.",
                borrowed.relative.leaf()
            ));
            trigger = Some(borrowed.trigger);
        }
        let trigger = trigger.unwrap_or_default();
        let broken = trigger.inputs.clone();
        let plan = Replay { notes, ..diagnose::plan_verification(trigger) };
        if !plan.is_verification() {
            return Ok(Replay { test: proposal.test().clone(), message: NO_TRIGGER.into(), ..plan });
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
        let mut options = proposal.plan.session_options();
        // The test itself has the network that a campaign would give it. Other tests get the host's only by opt-in.
        let runs_others = plan.others.iter().chain([&plan]).any(|replay| replay.trigger.involve_other_tests());
        if options.network == NetworkRule::AsNeeded && runs_others {
            options.network = NetworkRule::Private;
        }
        let opened = Session::open(&mut checkout, &target, &options, cancel);
        let built = opened.and_then(|mut session| {
            plan.notes.extend(session.take_notes());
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

        let is_verification = plan.is_verification();
        let kind = if is_verification { InvestigationKind::Verification } else { InvestigationKind::Provocation };
        let id = store.begin_investigation(kind, &target.test, plan.at)?;
        let tests_in_source = || self.tests_in_source();
        let steering = Steering::new(budget);
        let mut executor = SessionExecutor::new(&mut session, &store, id, &tests_in_source, &steering);
        let mut replay = diagnose::replay(&mut executor, plan, show);
        executor.finish()?;

        replay.inputs = session.inputs();
        replay.notes.extend(closing_notes(&mut session));
        if let Some(broken) = broken.filter(|_| replay.result == ReplayResult::Fixed) {
            let today = self.today()?;
            if today.inputs(&replay.test) == replay.inputs {
                replay.fix = self.fix_since(&today, &replay.test, broken);
            }
        }
        if !is_verification && replay.tally.fails > 0 {
            self.keep_uncommitted_work(&replay.test, &replay.inputs);
        }
        if replay.tally.observed() > 0 {
            let conclude = if is_verification { Investigation::Verification } else { Investigation::Provocation };
            store.end_investigation(id, &conclude(Box::new(replay.clone())))?;
        }
        Ok(replay)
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
pub(super) fn closing_notes(session: &mut Session) -> Vec<String> {
    let mut notes = session.take_notes();
    notes.extend(session.change().map(|change| format!("It stopped because {change}.")));
    notes
}
