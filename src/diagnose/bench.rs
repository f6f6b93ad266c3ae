//! One provoked attempt, in a sandbox like a campaign's.

use super::{Pace, Reach, Seen, scene};
use crate::campaign::{self, Turn};
use crate::git::Repo;
use crate::model::diagnosis::{Trigger, Twice};
use crate::model::{Isolation, Network, Outcome, TestId};
use crate::report::Case;
use crate::runner::{self, Runner, Target};
use crate::sandbox::{Cancel, Ending, HostShell, JobResult, Limits, Sandbox, SandboxFactory, WarmProcess};
use anyhow::{Result, bail};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// One sandbox, and the parent that waits in it.
#[derive(Default)]
pub struct Station {
    pub sandbox: Option<(Network, Sandbox)>,
    pub parent: Option<(Reach, WarmProcess)>,
    pub hooks: Option<HostShell>,
}

/// What the stations share.
pub struct Bench<'a> {
    pub repo: &'a Repo,
    pub target: Target,
    pub runner: Box<dyn Runner>,
    pub files: Vec<String>,
    pub isolation: Isolation,
    pub private: AtomicBool,
    pub forks: AtomicBool,
    pub draws: AtomicBool,
    pub reach: Reach,
    /// One with which the test has passed, for the parents.
    pub hash_seed: Option<u32>,
    pub deadline: Duration,
    pub cancels: [Cancel; 2],
    pub site: SandboxFactory,
}

/// The last line of the test's own file that its output names. Lines cannot move during a diagnosis.
fn line_of_failure(test: &TestId, output: &str) -> Option<u32> {
    let file = format!("{}:", test.path().rsplit('/').next()?);
    output
        .rmatch_indices(&file)
        .find_map(|(at, _)| output[at + file.len()..].split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

/// Of more tests than this, some may well be skipped or fail.
const FEW: usize = 4;

fn is_among(test: &TestId, cases: &[&Case]) -> bool {
    let plain = |name: &str| name.replace(char::is_whitespace, "_");
    // A title may be filled in as it runs.
    let title = plain(test.leaf().split(['$', '%', '`']).next().unwrap_or_default());
    cases.iter().any(|case| plain(case.name()).contains(&title))
}

/// One of a few tests that were to run first and did not.
fn absent<'t>(after: &'t [TestId], ran: &[&Case]) -> Option<&'t TestId> {
    after.iter().find(|test| (after.len() <= FEW || ran.is_empty()) && !is_among(test, ran))
}

fn failed_first(after: &[TestId], ran: &[&Case]) -> Vec<TestId> {
    let failed: Vec<&Case> = ran.iter().copied().filter(|case| case.outcome.failed()).collect();
    after.iter().filter(|test| after.len() <= FEW && is_among(test, &failed)).cloned().collect()
}

impl Seen {
    pub(super) fn nothing(message: String) -> Self {
        let (signature, kind, output, left_behind, failed_first) = Default::default();
        Self { outcome: Outcome::Unknown, message, signature, kind, output, left_behind, failed_first }
    }
}

impl Bench<'_> {
    pub fn limits(&self) -> Limits<'_> {
        Limits { deadline: self.deadline, cancels: [&self.cancels[0], &self.cancels[1]] }
    }

    fn sandbox<'s>(
        &self,
        sandbox: &'s mut Option<(Network, Sandbox)>,
        parent: &mut Option<(Reach, WarmProcess)>,
    ) -> Result<&'s mut Sandbox> {
        let network = if self.private.load(Ordering::SeqCst) { Network::Private } else { Network::Host };
        if sandbox.take_if(|(was, _)| *was != network).is_some() {
            *parent = None;
        }
        Ok(match sandbox {
            Some((_, sandbox)) => sandbox,
            empty => &mut empty.insert((network, self.site.sandbox(self.isolation, network, &self.files)?)).1,
        })
    }

    /// Leaves a parent waiting that has loaded every test in reach, if one can fork.
    fn warm_up(&self, sandbox: &mut Sandbox, parent: &mut Option<(Reach, WarmProcess)>) -> Result<()> {
        if parent.take_if(|(reach, warm)| *reach < self.reach || !warm.reusable).is_some() {
            sandbox.abandon();
        }
        if parent.is_none() {
            let job = scene::prepare(
                &*self.runner,
                sandbox.paths(),
                &Trigger { hash_seed: self.hash_seed, ..Trigger::default() },
            )?
            .0;
            let job = self.runner.loading(job, sandbox.paths(), self.reach == Reach::Suite);
            let patient = Limits { deadline: self.target.timeout, ..self.limits() };
            *parent = WarmProcess::start(sandbox, job, patient)?.ok().map(|warm| (self.reach, warm));
            self.forks.fetch_and(parent.is_some(), Ordering::SeqCst);
        }
        Ok(())
    }

    pub fn list(&self, station: &mut Station) -> Result<Vec<TestId>> {
        let sandbox = self.sandbox(&mut station.sandbox, &mut station.parent)?;
        self.warm_up(sandbox, &mut station.parent)?;
        self.runner.listed(sandbox.paths())
    }

    pub fn attempt(&self, station: &mut Station, trigger: &Trigger, pace: Pace) -> (Seen, Duration) {
        let is_private = self.private.load(Ordering::SeqCst);
        let _turn = (!is_private).then(|| Turn::wait(self.repo, false, self.limits()));
        match self.between_hooks(station, trigger, pace) {
            Ok((_, ran))
                if ran.side_effects.reached_out
                    && is_private
                    && trigger.after.is_empty()
                    && trigger.copies.is_none() =>
            {
                self.private.store(false, Ordering::SeqCst);
                self.attempt(station, trigger, pace)
            }
            Ok((seen, ran)) => (seen, ran.duration),
            Err(error) => {
                (station.parent, station.sandbox) = (None, None);
                (Seen::nothing(format!("{error:#}")), Duration::ZERO)
            }
        }
    }

    fn between_hooks(&self, station: &mut Station, trigger: &Trigger, pace: Pace) -> Result<(Seen, JobResult)> {
        if self.limits().cancelled() {
            bail!("it was stopped");
        }
        let Station { sandbox, parent, hooks } = station;
        let limits = Limits { deadline: self.target.timeout, ..self.limits() };
        self.target.between_hooks(&self.site, hooks, limits, || self.execute(sandbox, parent, trigger, pace)).0
    }

    fn execute(
        &self,
        sandbox: &mut Option<(Network, Sandbox)>,
        parent: &mut Option<(Reach, WarmProcess)>,
        trigger: &Trigger,
        pace: Pace,
    ) -> Result<(Seen, JobResult)> {
        let sandbox = self.sandbox(sandbox, parent)?;
        let in_process = Trigger {
            after: trigger.after.clone(),
            twice: trigger.twice.filter(|it| *it == Twice::Process),
            random_seed: trigger.random_seed,
            ..Trigger::default()
        };
        if pace == Pace::Quick && *trigger == in_process && self.forks.load(Ordering::SeqCst) {
            self.warm_up(sandbox, parent)?;
        } else if parent.take().is_some() {
            sandbox.abandon();
        }
        // Other tests may be slow, and load makes everything so. Neither is a hang.
        let deadline =
            if trigger.load.is_some() || !trigger.after.is_empty() { self.target.timeout } else { self.deadline };
        let (paths, limits) = (sandbox.paths().clone(), Limits { deadline, ..self.limits() });
        let (job, mut reading) = scene::prepare(&*self.runner, &paths, trigger)?;
        let ran = match parent {
            Some((_, warm)) => warm.attempt(sandbox, limits, &mut *reading)?,
            None => sandbox.begin(job).map(|()| sandbox.finish(limits, &mut *reading))?,
        };
        if let Ending::Broken(reason) = &ran.ending {
            bail!("{reason}");
        }
        self.draws.fetch_or(self.runner.has_drawn(&paths), Ordering::SeqCst);
        let report = reading.report(&ran);
        let mut mine = self.runner.pick(&paths, &report.cases);
        let second: Vec<Case> =
            mine.iter().skip(mine.len() / 2).map(|case| Case { attempt: 1, ..(*case).clone() }).collect();
        let others = Vec::from_iter(report.cases.iter().filter(|case| case.outcome.observed() && !mine.contains(case)));
        let absent = absent(&trigger.after, &others);
        if trigger.twice == Some(Twice::Process) && mine.len() > 1 {
            mine = second.iter().collect();
        }
        let runner::Judged { outcome, message, failure, output, .. } = runner::judge(
            &report,
            &mine,
            &ran,
            if trigger.after.is_empty() { runner::Sharing::Alone } else { runner::Sharing::WithOtherTests },
        );
        let signature = failure.map(|failure| failure.signature);
        let seen = match outcome {
            Outcome::Pass if absent.is_some() => {
                Seen::nothing(format!("{} did not run", absent.map_or("", TestId::as_str)))
            }
            Outcome::Timeout if trigger.load.is_some() => Seen::nothing("the load kept it from ending".into()),
            _ => Seen {
                kind: line_of_failure(&self.target.test, &output)
                    .map(|line| format!("{outcome} {line}"))
                    .or(signature.clone())
                    .unwrap_or_default(),
                outcome,
                message,
                signature: signature.unwrap_or_default(),
                output,
                left_behind: campaign::left_behind(&ran, &self.repo.root),
                failed_first: failed_first(&trigger.after, &others),
            },
        };
        Ok((seen, ran))
    }
}
