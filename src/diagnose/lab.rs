//! The lab for a real test: builds it, keeps the budget, and spreads attempts over the cores.

use super::bench::{Bench, Station};
use super::{Lab, Pace, Reach, Seen, scene};
use crate::campaign::{self, Plan};
use crate::git::{Repo, Snapshot};
use crate::model::diagnosis::Trigger;
use crate::model::{Campaign, Inputs, Isolation, Network, Outcome, TestId};
use crate::runner::{self, Abilities, Builder, Target};
use crate::sandbox::{Cancel, Limits, SandboxFactory};
use anyhow::Result;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// Under this, a fresh attempt is cheap enough to make by the hundred.
const LIGHT: Duration = Duration::from_millis(60);

type Known<'a> = Box<dyn Fn() -> Vec<TestId> + 'a>;

pub struct RealLab<'a> {
    stations: Vec<Station>,
    bench: Bench<'a>,
    snapshot: Snapshot,
    /// The source's tests, for a runner that lists none.
    known: Known<'a>,
    pub inputs: Inputs,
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
            (SandboxFactory::new(&repo.root, &repo.common_dir)?, runner::choose(target)?, Snapshot::take(repo)?);
        let level = campaign::choose_level(&site, plan, &mut Campaign::default())?;
        runner.prepare_for_conditions();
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
