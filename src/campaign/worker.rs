//! Makes attempts, one at a time, in a sandbox of its own.

use super::Bench;
use super::turn::Turn;
use crate::model::Conditions;
use crate::model::conditions::ShuffleSeed;
use crate::model::time::now;
use crate::model::{Attempt, Company, Isolation, Network, Outcome, Process, Setting};
use crate::report::Report;
use crate::runner::{self, Judged, Launch, Reading, Sharing};
use crate::sandbox::{Ending, HostShell, JobResult, Limits, Sandbox, WarmProcess};
use anyhow::Result;
use std::path::Path;
use std::time::Duration;

const AGE_PROBES: u32 = 4;

#[derive(Clone, Copy)]
pub struct Ticket {
    pub conditions: Setting,
    pub forks_per_parent: u32,
    /// Other attempts may be using the host's network too.
    pub overlaps: bool,
    /// Other attempts may be running at all.
    pub in_parallel: bool,
}

pub struct Finished {
    pub attempt: Attempt,
    pub cancelled: bool,
    /// No earlier attempt came from the same process start.
    pub new_process: bool,
    pub reached_out: bool,
    pub overlapped: bool,
    pub in_parallel: bool,
    /// Its parent's forks passed at first and now only fail, so the parent's age may be the cause.
    pub parent_aged: bool,
    pub cannot_fork: Option<String>,
    pub left_behind: Vec<String>,
    pub notes: Vec<String>,
}

struct Parent {
    warm: WarmProcess,
    forks: u32,
    spent: Duration,
    has_passed: bool,
}

pub struct Worker<'a> {
    bench: &'a Bench<'a>,
    limits: Limits<'a>,
    sandbox: Option<((Isolation, Network), Sandbox)>,
    parent: Option<Parent>,
    shell: Option<HostShell>,
}

impl Finished {
    fn new(conditions: Setting, ran: &JobResult, judged: Judged) -> Self {
        let Judged { outcome, message, failure, output, notes } = judged;
        let reason = (failure.is_none() && !message.is_empty()).then_some(message);
        let duration_ms = ran.duration.as_secs_f64() * 1000.0;
        Self {
            attempt: Attempt {
                setting: conditions,
                failure,
                reason,
                duration_ms,
                peak_memory_bytes: ran.peak_memory,
                output,
                ..Attempt::new(Default::default(), outcome, now())
            },
            cancelled: ran.ending == Ending::Cancelled,
            new_process: true,
            reached_out: ran.side_effects.reached_out,
            overlapped: false,
            in_parallel: false,
            parent_aged: false,
            cannot_fork: None,
            left_behind: Vec::new(),
            notes,
        }
    }

    /// An attempt that could not be made.
    pub fn broken(conditions: Setting, reason: String) -> Self {
        let ran = JobResult::ended(Ending::Broken(reason));
        Self::new(conditions, &ran, runner::judge(&Report::default(), &[], &ran, Sharing::Alone))
    }

    #[cfg(test)]
    pub fn sample(outcome: Outcome) -> Self {
        let mut finished = Self::broken(Setting::default(), String::new());
        finished.attempt.outcome = outcome;
        finished
    }
}

impl<'a> Worker<'a> {
    pub fn new(bench: &'a Bench, limits: Limits<'a>, sandbox: Option<((Isolation, Network), Sandbox)>) -> Self {
        Self { bench, limits, sandbox, parent: None, shell: None }
    }

    pub fn run(&mut self, ticket: Ticket) -> Finished {
        let (bench, conditions) = (self.bench, ticket.conditions);
        let _turn = (conditions.network == Network::Host).then(|| Turn::wait(bench.repo, ticket.overlaps, self.limits));
        let mut shell = self.shell.take();
        let (attempted, note) =
            bench.target.between_hooks(bench.site, &mut shell, self.limits, || self.attempt(ticket));
        self.shell = shell;
        let mut finished = attempted.unwrap_or_else(|error| {
            (self.parent, self.sandbox) = (None, None);
            Finished::broken(conditions, format!("{error:#}"))
        });
        finished.cancelled |= self.limits.cancelled() && finished.attempt.outcome != Outcome::Pass;
        (finished.overlapped, finished.in_parallel) = (ticket.overlaps, ticket.in_parallel);
        finished.notes.extend(note);
        finished
    }

    fn attempt(&mut self, ticket: Ticket) -> Result<Finished> {
        let (bench, limits, mut conditions) = (self.bench, self.limits, ticket.conditions);
        let level = (conditions.isolation, conditions.network);
        if self.sandbox.take_if(|(was, _)| *was != level).is_some() {
            self.parent = None;
        }
        let (_, sandbox) = match &mut self.sandbox {
            Some(sandbox) => sandbox,
            empty => empty.insert((level, bench.site.sandbox(level.0, level.1, &bench.files)?)),
        };
        // Where start-up is cheap beside the test, forking saves little and a fresh process proves more.
        let is_spent = |it: &mut Parent| {
            !it.warm.reusable || it.forks >= ticket.forks_per_parent || it.spent > 3 * it.warm.start_up
        };
        if self.parent.take_if(|parent| conditions.process == Process::Fresh || is_spent(parent)).is_some() {
            sandbox.abandon();
        }

        let paths = sandbox.paths().clone();
        let shuffled = Conditions::none().with_optional(ticket.conditions.shuffle_seed.map(ShuffleSeed));
        let prepare = || bench.runner.launch(&paths, &shuffled);
        let mut cannot_fork = None;
        if conditions.process == Process::Forked && self.parent.is_none() {
            let Launch { job, reading, .. } = prepare()?;
            match WarmProcess::start(sandbox, job, limits)? {
                Ok(warm) => self.parent = Some(Parent { warm, forks: 0, spent: Duration::ZERO, has_passed: false }),
                Err(ran) => {
                    conditions.process = Process::Fresh;
                    let why = reading
                        .report(&ran)
                        .errors
                        .pop()
                        .unwrap_or_else(|| "it had left temp files or not come up".into());
                    cannot_fork = (ran.ending != Ending::Cancelled).then_some(why);
                }
            }
        }

        let Launch { job, mut reading, .. } = prepare()?;
        let ran = match &mut self.parent {
            Some(parent) => {
                let ran = parent.warm.attempt(sandbox, limits, &mut *reading)?;
                (parent.forks, parent.spent) = (parent.forks + 1, parent.spent + ran.duration);
                ran
            }
            None => {
                sandbox.begin(job)?;
                sandbox.finish(limits, &mut *reading)
            }
        };
        let judge = |reading: Box<dyn Reading>, ran: &JobResult| {
            let report = reading.report(ran);
            runner::judge(
                &report,
                &bench.runner.pick(&paths, &report.cases),
                ran,
                if conditions.company == Company::Alone { Sharing::Alone } else { Sharing::WithOtherTests },
            )
        };
        let judged = judge(reading, &ran);
        let new_process = self.parent.as_ref().is_none_or(|parent| parent.forks == 1);
        let has_passed = self.parent.as_ref().is_some_and(|parent| parent.has_passed);
        // A value made at import, such as a token, grows old in a parent. A flake passes again, and that does not.
        let mut parent_aged = false;
        if let Some(parent) = self.parent.as_mut().filter(|_| judged.outcome.failed() && has_passed) {
            for _ in 0..AGE_PROBES {
                if !parent.warm.reusable {
                    break;
                }
                let mut reading = prepare()?.reading;
                let probe = parent.warm.attempt(sandbox, limits, &mut *reading)?;
                parent_aged = judge(reading, &probe).failure.map(|failure| failure.signature)
                    == judged.failure.as_ref().map(|failure| failure.signature.clone());
                if !parent_aged {
                    break;
                }
            }
        }
        self.parent.iter_mut().for_each(|parent| parent.has_passed |= judged.outcome == Outcome::Pass);
        if matches!(ran.ending, Ending::Broken(_)) {
            (self.parent, self.sandbox) = (None, None);
        }
        Ok(Finished {
            parent_aged,
            new_process,
            cannot_fork,
            left_behind: left_behind(&ran, &bench.repo.root),
            ..Finished::new(conditions, &ran, judged)
        })
    }
}

pub fn left_behind(ran: &JobResult, root: &Path) -> Vec<String> {
    let files = ran
        .side_effects
        .files
        .iter()
        .map(|file| file.strip_prefix(root).unwrap_or(file).to_string_lossy().into_owned());
    let in_temp = ran.temp_files.iter().map(|name| format!("$TMPDIR/{name}"));
    files.chain(in_temp).filter(|file| !runner::is_own_litter(file)).collect()
}
