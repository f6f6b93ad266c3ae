//! Provoked attempts at a real test, each in a sandbox like a campaign's.

use super::{Lab, Pace, Reach, Seen, scene};
use crate::campaign::{self, Plan, Turn};
use crate::git::{Repo, Snapshot};
use crate::model::diagnosis::{Trigger, Twice};
use crate::model::{Campaign, Isolation, Network, Outcome, TestId};
use crate::report::Case;
use crate::runner::{self, Abilities, Builder, Runner, Target};
use crate::sandbox::{Cancel, Ending, Limits, Ran, Sandbox, Shell, Site, Warm};
use anyhow::{Result, bail};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// Under this, a fresh attempt is cheap enough to make by the hundred.
const LIGHT: Duration = Duration::from_millis(60);

/// One sandbox, and the parent that waits in it.
#[derive(Default)]
struct Station {
    sandbox: Option<(Network, Sandbox)>,
    parent: Option<(Reach, Warm)>,
    hooks: Option<Shell>,
}

/// What the stations share.
struct Bench<'a> {
    repo: &'a Repo,
    target: Target,
    runner: Box<dyn Runner>,
    files: Vec<String>,
    isolation: Isolation,
    private: AtomicBool,
    forks: AtomicBool,
    draws: AtomicBool,
    reach: Reach,
    /// One with which the test has passed, for the parents.
    hash_seed: Option<u32>,
    deadline: Duration,
    cancels: [Cancel; 2],
    site: Site,
}

type Known<'a> = Box<dyn Fn() -> Vec<TestId> + 'a>;

pub struct RealLab<'a> {
    stations: Vec<Station>,
    bench: Bench<'a>,
    snapshot: Snapshot,
    /// The source's tests, for a runner that lists none.
    known: Known<'a>,
    pub inputs: String,
    /// The file whose change ended it.
    pub edited: Option<String>,
    began: Instant,
    budget: Duration,
    quickest: Option<Duration>,
    is_network_proven: bool,
    race: Option<Result<(), String>>,
    /// Dropping it ends the thread that keeps the budget.
    _timer: mpsc::Sender<()>,
}

/// The last line of the test's own file that its output names. Lines cannot move during a diagnosis.
fn line_of_failure(test: &TestId, output: &str) -> Option<u32> {
    let file = format!("{}:", test.path().rsplit('/').next()?);
    output
        .rmatch_indices(&file)
        .find_map(|(at, _)| output[at + file.len()..].split(|c: char| !c.is_ascii_digit()).next()?.parse().ok())
}

/// One of a few tests that were to run first and did not. Of many, some may well be skipped.
fn absent<'t, 'c>(after: &'t [TestId], ran: impl Iterator<Item = &'c Case>) -> Option<&'t TestId> {
    let plain = |name: &str| name.replace(char::is_whitespace, "_");
    let names: Vec<String> = ran.map(|case| plain(case.name())).collect();
    // A title may be filled in as it runs.
    let has_run = |test: &TestId| {
        names.iter().any(|name| name.contains(&plain(test.leaf().split(['$', '%', '`']).next().unwrap_or_default())))
    };
    after.iter().find(|test| (after.len() <= 4 || names.is_empty()) && !has_run(test))
}

impl Seen {
    fn nothing(message: String) -> Self {
        let (signature, kind, output, left_behind) = Default::default();
        Self { outcome: Outcome::Unknown, message, signature, kind, output, left_behind }
    }
}

impl<'a> RealLab<'a> {
    /// Builds the test. The budget starts after that.
    pub fn open(
        repo: &'a Repo,
        target: &Target,
        known: Known<'a>,
        plan: &Plan,
        budget: Duration,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (site, mut runner, mut snapshot) =
            (Site::new(&repo.root, &repo.common_dir)?, runner::choose(target)?, Snapshot::take(repo)?);
        let level = campaign::choose_level(&site, plan, &mut Campaign::default())?;
        runner.expect_triggers();
        campaign::build(repo, &site, &mut *runner, plan, cancel, &mut snapshot)?;
        let (isolation, network) = level.as_ref().map_or((Isolation::Copy, Network::Host), |(level, _)| *level);
        let is_free = !target.settings.has_hooks();
        let ((_timer, dropped), out_of_time) = (mpsc::channel(), Cancel::new()?);
        let bench = Bench {
            private: (network == Network::Private && is_free).into(),
            forks: (runner.can_fork() && is_free && !plan.fresh).into(),
            files: snapshot.files().map(Into::into).collect(),
            cancels: [cancel.clone(), out_of_time.clone()],
            target: target.clone(),
            reach: Reach::File,
            hash_seed: None,
            draws: false.into(),
            deadline: plan.timeout,
            repo,
            runner,
            isolation,
            site,
        };
        std::thread::spawn(move || (dropped.recv_timeout(budget), out_of_time.cancel()));
        let jobs =
            plan.jobs.map_or(std::thread::available_parallelism().map_or(1, usize::from).min(8), |jobs| jobs as usize);
        let mut stations: Vec<Station> = (0..jobs).map(|_| Station::default()).collect();
        stations[0].sandbox = level.map(|(_, sandbox)| (network, sandbox));
        let (inputs, began) = (campaign::inputs(&snapshot.digest, &target.settings), Instant::now());
        Ok(Self {
            stations,
            bench,
            snapshot,
            known,
            inputs,
            edited: None,
            began,
            budget,
            quickest: None,
            is_network_proven: false,
            race: None,
            _timer,
        })
    }

    pub fn runner_command(&self, trigger: &Trigger) -> Option<Vec<String>> {
        scene::runner_command(&*self.bench.runner, trigger)
    }

    /// Has the stations work through `count` jobs, and gives the answers in order.
    fn each<T: Send>(
        &mut self,
        count: usize,
        is_serial: bool,
        work: impl Fn(&Bench, &mut Station, usize) -> T + Sync,
    ) -> Vec<T> {
        let (bench, next, work) = (&self.bench, &AtomicUsize::new(0), &work);
        let most = if is_serial || !bench.private.load(Ordering::SeqCst) { 1 } else { count };
        let mut done: Vec<(usize, T)> = std::thread::scope(|scope| {
            let jobs =
                move || std::iter::from_fn(move || Some(next.fetch_add(1, Ordering::SeqCst)).filter(|at| *at < count));
            let threads: Vec<_> = (self.stations.iter_mut().take(most))
                .map(|station| scope.spawn(move || Vec::from_iter(jobs().map(|at| (at, work(bench, station, at))))))
                .collect();
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        done.sort_by_key(|(at, _)| *at);
        done.into_iter().map(|(_, answer)| answer).collect()
    }

    fn build_for_races(&mut self) -> Result<()> {
        let Bench { site, runner, cancels: [user, timer], .. } = &mut self.bench;
        let limits = Limits { deadline: self.budget, cancels: [user, timer] };
        runner.build_for_races(&mut Builder { shell: &mut site.shell()?, limits, scratch: &site.scratch })
    }
}

impl Lab for RealLab<'_> {
    fn abilities(&self) -> Abilities {
        Abilities {
            is_light: self.quickest.is_some_and(|it| it < LIGHT),
            draws: self.bench.draws.load(Ordering::SeqCst),
            ..self.bench.runner.abilities()
        }
    }

    fn run(&mut self, triggers: &[Trigger], pace: Pace) -> Vec<Seen> {
        if triggers.iter().any(|it| it.race) {
            let built =
                self.race.take().unwrap_or_else(|| self.build_for_races().map_err(|error| format!("{error:#}")));
            if let Err(why) = self.race.insert(built) {
                return vec![Seen::nothing(why.clone()); triggers.len()];
            }
        }
        let mut done =
            self.each(triggers.len(), triggers.iter().any(Trigger::needs_the_machine), |bench, station, at| {
                bench.attempt(station, &triggers[at], pace)
            });
        // Until it has passed on a private network, that may be why it does not.
        if !self.is_network_proven
            && done.iter().all(|(seen, _)| seen.outcome != Outcome::Pass)
            && self.bench.private.load(Ordering::SeqCst)
        {
            let mut passes = |is_private| {
                self.bench.private.store(is_private, Ordering::SeqCst);
                self.bench.attempt(&mut self.stations[0], &Trigger::default(), Pace::Fresh).0.outcome == Outcome::Pass
            };
            let needs_host = (0..2).all(|_| !passes(true) && passes(false));
            self.bench.private.store(!needs_host, Ordering::SeqCst);
            if needs_host {
                done =
                    self.each(triggers.len(), true, |bench, station, at| bench.attempt(station, &triggers[at], pace));
            }
        }
        self.is_network_proven = true;
        let durations = done
            .iter()
            .filter(|(seen, _)| seen.outcome.observed() && pace == Pace::Fresh)
            .map(|(_, duration)| *duration);
        self.quickest = durations.chain(self.quickest).min();
        if let Some((trigger, (_, duration))) =
            triggers.iter().zip(&done).find(|(_, (seen, _))| seen.outcome == Outcome::Pass && pace == Pace::Fresh)
        {
            self.bench.hash_seed = self.bench.hash_seed.or(trigger.hash_seed);
            // A hang is worth seeing, but not for the whole budget.
            self.bench.deadline = self.bench.deadline.min(Duration::from_secs(10) + 20 * *duration);
        }
        if let (None, Ok(Some(file))) = (&self.edited, self.snapshot.edited(self.bench.repo)) {
            self.edited = Some(file);
            self.bench.cancels[1].cancel();
        }
        done.into_iter()
            .map(|(seen, _)| self.edited.as_ref().map_or(seen, |file| Seen::nothing(format!("{file} changed"))))
            .collect()
    }

    fn neighbours(&mut self, reach: Reach) -> Vec<TestId> {
        self.bench.reach = self.bench.reach.max(reach);
        let lists = if self.bench.runner.can_fork() { self.stations.len() } else { 0 };
        let listed = self.each(lists, false, |bench, station, _| bench.list(station).ok()).into_iter().flatten().next();
        let (test, mut seen) = (&self.bench.target.test, std::collections::HashSet::new());
        let mut tests = listed.unwrap_or_else(|| self.bench.runner.neighbours(&(self.known)()));
        tests.retain(|it| {
            !it.covers(test)
                && !test.covers(it)
                && (reach == Reach::Suite || it.path() == test.path())
                && seen.insert(it.clone())
        });
        tests
    }

    fn forks(&self) -> bool {
        self.bench.forks.load(Ordering::SeqCst)
    }

    fn stop_forking(&mut self) {
        self.bench.forks.store(false, Ordering::SeqCst);
    }

    fn spent(&self) -> f64 {
        if self.bench.limits().cancelled() {
            1.0
        } else {
            (self.began.elapsed().as_secs_f64() / self.budget.as_secs_f64()).min(0.999)
        }
    }

    fn clock_obstacle(&self) -> Option<String> {
        let missing = || scene::libfaketime().is_none().then(|| "libfaketime is not installed".into());
        self.abilities().is_static.then(|| "libfaketime cannot reach a Go program".into()).or_else(missing)
    }
}

impl Bench<'_> {
    fn limits(&self) -> Limits<'_> {
        Limits { deadline: self.deadline, cancels: [&self.cancels[0], &self.cancels[1]] }
    }

    fn sandbox<'s>(
        &self,
        sandbox: &'s mut Option<(Network, Sandbox)>,
        parent: &mut Option<(Reach, Warm)>,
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
    fn warm_up(&self, sandbox: &mut Sandbox, parent: &mut Option<(Reach, Warm)>) -> Result<()> {
        if parent.take_if(|(reach, warm)| *reach < self.reach || !warm.reusable).is_some() {
            sandbox.abandon();
        }
        if parent.is_none() {
            let job = scene::prepare(
                &*self.runner,
                sandbox.place(),
                &Trigger { hash_seed: self.hash_seed, ..Trigger::default() },
            )?
            .0;
            let job = self.runner.loading(job, sandbox.place(), self.reach == Reach::Suite);
            let patient = Limits { deadline: self.target.timeout, ..self.limits() };
            *parent = Warm::start(sandbox, job, patient)?.ok().map(|warm| (self.reach, warm));
            self.forks.fetch_and(parent.is_some(), Ordering::SeqCst);
        }
        Ok(())
    }

    fn list(&self, station: &mut Station) -> Result<Vec<TestId>> {
        let sandbox = self.sandbox(&mut station.sandbox, &mut station.parent)?;
        self.warm_up(sandbox, &mut station.parent)?;
        self.runner.listed(sandbox.place())
    }

    fn attempt(&self, station: &mut Station, trigger: &Trigger, pace: Pace) -> (Seen, Duration) {
        let is_private = self.private.load(Ordering::SeqCst);
        let _turn = (!is_private).then(|| Turn::wait(self.repo, false, self.limits()));
        match self.between_hooks(station, trigger, pace) {
            Ok((_, ran))
                if ran.traces.reached_out && is_private && trigger.after.is_empty() && trigger.copies.is_none() =>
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

    fn between_hooks(&self, station: &mut Station, trigger: &Trigger, pace: Pace) -> Result<(Seen, Ran)> {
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
        parent: &mut Option<(Reach, Warm)>,
        trigger: &Trigger,
        pace: Pace,
    ) -> Result<(Seen, Ran)> {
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
        let (place, limits) = (sandbox.place().clone(), Limits { deadline, ..self.limits() });
        let (job, mut reading) = scene::prepare(&*self.runner, &place, trigger)?;
        let ran = match parent {
            Some((_, warm)) => warm.attempt(sandbox, limits, &mut *reading)?,
            None => sandbox.begin(job).map(|()| sandbox.finish(limits, &mut *reading))?,
        };
        if let Ending::Broken(reason) = &ran.ending {
            bail!("{reason}");
        }
        self.draws.fetch_or(self.runner.has_drawn(&place), Ordering::SeqCst);
        let report = reading.report(&ran);
        let mut mine = self.runner.pick(&place, &report.cases);
        let second: Vec<Case> =
            mine.iter().skip(mine.len() / 2).map(|case| Case { attempt: 1, ..(*case).clone() }).collect();
        let absent =
            absent(&trigger.after, report.cases.iter().filter(|case| case.outcome.observed() && !mine.contains(case)));
        if trigger.twice == Some(Twice::Process) && mine.len() > 1 {
            mine = second.iter().collect();
        }
        let runner::Judged { outcome, message, signature, output, .. } =
            runner::judge(&report, &mine, &ran, trigger.after.is_empty());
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
            },
        };
        Ok((seen, ran))
    }
}
