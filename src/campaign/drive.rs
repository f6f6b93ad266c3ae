//! The loop of a campaign: hands attempts to workers and counts what comes back.

use super::ledger::Ledger;
use super::schedule::Schedule;
use super::worker::{Finished, Ticket, Worker};
use super::{Bench, Phase, Plan, Progress};
use crate::git::Snapshot;
use crate::model::{Isolation, Network, Outcome, Stop, Tally};
use crate::sandbox::{Cancel, Limits, Sandbox};
use anyhow::{Result, bail};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(50);
const EDIT_CHECK: Duration = Duration::from_millis(250);

/// Campaigns under way in this process, which share the cores.
static ACTIVE: AtomicU32 = AtomicU32::new(0);

pub struct Drive<'a> {
    pub bench: &'a Bench<'a>,
    pub plan: &'a Plan,
    pub schedule: Schedule,
    pub snapshot: Snapshot,
    pub first_sandbox: Option<((Isolation, Network), Sandbox)>,
    pub cancel: &'a Cancel,
    pub progress: Progress<'a>,
}

impl Drive<'_> {
    pub fn run(mut self, ledger: &mut Ledger) -> Result<()> {
        let enough = Cancel::new()?;
        ACTIVE.fetch_add(1, Ordering::SeqCst);
        let stop = thread::scope(|scope| {
            let stop = self.attempts(scope, ledger, &enough);
            enough.cancel();
            stop
        });
        ACTIVE.fetch_sub(1, Ordering::SeqCst);
        self.schedule.set_aside(|_| true);
        self.schedule.notes.drain(..).for_each(|note| ledger.campaign.note(note));
        ledger.campaign.isolation = Some(self.schedule.isolation);
        ledger.campaign.stop = Some(stop?);
        Ok(())
    }

    fn attempts<'scope>(
        &mut self,
        scope: &'scope thread::Scope<'scope, '_>,
        ledger: &mut Ledger,
        enough: &'scope Cancel,
    ) -> Result<Stop>
    where
        Self: 'scope,
    {
        let (bench, plan) = (self.bench, self.plan);
        let limits = Limits { deadline: plan.timeout, cancels: [self.cancel, enough] };
        let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        let (results, finished) = mpsc::channel::<(usize, Option<Finished>)>();
        let (mut workers, mut idle): (Vec<Sender<Ticket>>, Vec<usize>) = Default::default();
        let began = Instant::now();
        let (mut shown, mut edit_check_due) = (began, began);
        let mut stop = None;
        loop {
            let running = |workers: &Vec<_>, idle: &Vec<_>| (workers.len() - idle.len()) as u32;
            while stop.is_none() {
                let (tally, pending) = (ledger.campaign.tally, running(&workers, &idle));
                let reason = plan.enough(tally, pending, began.elapsed());
                if self.cancel.is_cancelled() || reason == Some(Stop::EarlyExit) || (reason.is_some() && pending == 0) {
                    stop = reason.filter(|&reason| pending == 0 || reason == Stop::EarlyExit).or(Some(Stop::Cancelled));
                    enough.cancel();
                }
                let last = plan.runs.is_some_and(|runs| tally.runs() + self.schedule.held() >= runs);
                let share = (cores / ACTIVE.load(Ordering::SeqCst).max(1)).max(1);
                let (ticket, most) = self.schedule.next(tally.runs() + pending, share, last);
                if stop.is_some() || reason.is_some() || pending >= most {
                    break;
                }
                let index = idle.pop().unwrap_or_else(|| {
                    let (index, results, (sender, tickets)) = (workers.len(), results.clone(), mpsc::channel());
                    let mut worker = Worker::new(bench, limits, self.first_sandbox.take());
                    scope.spawn(move || {
                        let report = Report(index, results);
                        tickets.iter().try_for_each(|ticket| report.1.send((index, Some(worker.run(ticket)))).ok())
                    });
                    workers.push(sender);
                    index
                });
                workers[index].send(ticket)?;
                ledger.campaign.jobs = ledger.campaign.jobs.max(pending + 1);
            }
            ledger.campaign.elapsed_ms = began.elapsed().as_millis() as u64;
            if let (Some(stop), 0) = (stop, running(&workers, &idle)) {
                return Ok(stop);
            }
            if shown.elapsed() >= FRAME {
                shown = Instant::now();
                (self.progress)(Phase::Running, &ledger.campaign);
            }

            let Ok((index, result)) = finished.recv_timeout(2 * FRAME) else { continue };
            let Some(result) = result else { bail!("a worker ended unexpectedly. This is a bug in flakelab") };
            idle.push(index);
            if result.cancelled || stop == Some(Stop::InputsChanged) {
                continue;
            }
            if let Some(file) = self.edited(&mut edit_check_due, ledger.campaign.tally, result.attempt.outcome)? {
                ledger.campaign.reason =
                    Some(format!("{file} changed, and attempts on other inputs cannot be compared"));
                stop = stop.or(Some(Stop::InputsChanged));
                enough.cancel();
                continue;
            }
            let counted = self.schedule.admit(result);
            // Held results that only repeat what is known must not take the count past the plan.
            let room = plan.runs.map_or(u32::MAX, |runs| runs.saturating_sub(ledger.campaign.tally.runs())) as usize;
            let surplus = if counted.iter().all(|it| it.attempt.outcome == counted[0].attempt.outcome) {
                counted.len().saturating_sub(room.max(1))
            } else {
                0
            };
            counted.into_iter().skip(surplus).try_for_each(|result| ledger.count(result))?;
        }
    }

    /// Looks for edits before a result that could change the verdict, and now and then besides.
    fn edited(&mut self, due: &mut Instant, so_far: Tally, outcome: Outcome) -> Result<Option<String>> {
        let (began, mut with_it) = (Instant::now(), so_far);
        with_it.count(outcome, 1);
        if began < *due && with_it.verdict() == so_far.verdict() {
            return Ok(None);
        }
        let edited = self.snapshot.edited(self.bench.repo)?;
        *due = if edited.is_some() { began } else { began + EDIT_CHECK.max(20 * began.elapsed()) };
        Ok(edited)
    }
}

/// Tells the loop if its worker panics, so that it does not wait for ever.
struct Report(usize, Sender<(usize, Option<Finished>)>);

impl Drop for Report {
    fn drop(&mut self) {
        if thread::panicking() {
            let _ = self.1.send((self.0, None));
        }
    }
}
