//! Runs projects in the real working tree, as their own commands would.

use super::results::{self, Seen};
use super::{Project, Selection};
use crate::campaign;
use crate::git::{Repo, Snapshot};
use crate::model::{Company, Outcome, Shard, Tally, TestId};
use crate::report::Report;
use crate::runner::{self, Builder, Launch, Reading, Sharing, SuiteRequest, SuiteStep, Target};
use crate::sandbox::{Cancel, HostShell, Job, JobPaths, JobResult, Limits, Observer, SandboxFactory};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(100);
const BUILD_TIMEOUT: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug)]
pub struct Options {
    pub shard: Option<Shard>,
    pub retries: u32,
    /// For one test.
    pub timeout: Duration,
}

/// What is being done, and the results so far.
pub type Progress<'a> = &'a mut dyn FnMut(&str, Tally);

#[derive(Default)]
pub struct Results {
    pub seen: Vec<Seen>,
    pub gaps: Vec<String>,
    pub notes: Vec<String>,
}

struct Execution<'a> {
    site: &'a SandboxFactory,
    shell: HostShell,
    limits: Limits<'a>,
    results: Results,
    tally: Tally,
    doing: String,
    progress: Progress<'a>,
}

/// `alone` gives the target for one test by itself.
pub fn execute(
    repo: &Repo,
    (projects, selection): (&[Project], &Selection),
    options: &Options,
    alone: &dyn Fn(&TestId) -> Result<Target>,
    cancel: &Cancel,
    progress: Progress,
) -> Result<Results> {
    let (site, before) = (SandboxFactory::new(&repo.root, &repo.common_dir)?, Snapshot::take(repo)?);
    let limits = Limits { deadline: options.timeout, cancels: [cancel, cancel] };
    let (results, tally, doing) = Default::default();
    let mut run = Execution { site: &site, shell: site.shell()?, limits, results, tally, doing, progress };
    let mut ends = Vec::new();
    for project in projects.iter().take_while(|_| !cancel.is_cancelled()) {
        let label = project.to_string();
        let (first, files) = (run.results.seen.len(), BTreeSet::from_iter(project.tests.iter().map(TestId::file)));
        let only = match &selection.chosen {
            Some(chosen) => Some(chosen.keys().filter(|test| files.contains(&test.file())).cloned().collect()),
            None => (!project.others.is_empty()).then_some(files),
        };
        if only.as_ref().is_some_and(BTreeSet::is_empty) {
            continue;
        }
        run.show(label.clone());
        let wanted = SuiteRequest {
            known: project.tests.clone(),
            only,
            excluded_files: selection.chosen.is_none().then(|| project.others.clone()),
            shard: options.shard.filter(|it| it.count > 1),
            finished: None,
        };
        let gaps = run.project(project, wanted, alone).unwrap_or_else(|error| vec![format!("{error:#}")]);
        run.results.gaps.extend(gaps.iter().filter(|_| !cancel.is_cancelled()).map(|gap| format!("{label}: {gap}")));
        for _ in 0..options.retries {
            run.retry(first, alone);
        }
        ends.push((first..run.results.seen.len(), &project.target.settings));
    }
    let mut results = run.results;
    results.gaps.extend(cancel.is_cancelled().then(|| "the run was cancelled".into()));
    // Results from a tree that was changing must not pass for results on either state of it.
    let mut tree = before.digest.clone();
    if let Some(file) = before.rewritten(repo)? {
        results
            .notes
            .push(format!("{file} changed during the run, so its results count as being on inputs of their own."));
        tree += &Snapshot::take(repo)?.digest;
    }
    for (range, settings) in ends {
        let inputs = campaign::inputs(&tree, settings);
        results.seen[range].iter_mut().for_each(|seen| seen.attempt.inputs = Some(inputs.clone()));
    }
    Ok(results)
}

impl Execution<'_> {
    fn show(&mut self, doing: String) {
        self.doing = doing;
        (self.progress)(&self.doing, self.tally);
    }

    fn keep(&mut self, seen: Seen) {
        self.tally.count(seen.attempt.outcome, u32::from(seen.attempt.outcome != Outcome::Skip));
        self.results.seen.push(seen);
    }

    fn paths(&self) -> Result<JobPaths> {
        let reports = tempfile::tempdir_in(&self.site.scratch)?.keep();
        Ok(JobPaths { root: self.site.root.clone(), reports, cache: self.site.scratch.join("cache") })
    }

    fn builder(&mut self) -> Builder<'_> {
        Builder {
            shell: &mut self.shell,
            limits: Limits { deadline: BUILD_TIMEOUT, ..self.limits },
            scratch: &self.site.scratch,
        }
    }

    /// One process, between the hooks.
    fn process(&mut self, target: &Target, job: &Job, mut reading: Box<dyn Reading>) -> Result<(Report, JobResult)> {
        // Hooks have a shell of their own, because the end of a job takes every process of its shell with it.
        let (ran, note) = target.between_hooks(self.site, &mut None, self.limits, || {
            let mut show = |so_far| (self.progress)(&self.doing, self.tally + so_far);
            Ok(self.shell.run(
                job,
                self.limits,
                &mut Live { reading: &mut *reading, show: &mut show, shown: Instant::now() },
            ))
        });
        self.results.notes.extend(note);
        ran.map(|ran| (reading.report(&ran), ran))
    }

    /// Returns what it cannot account for. After a crash it goes on with the tests that were not reached.
    fn project(
        &mut self,
        project: &Project,
        mut wanted: SuiteRequest,
        alone: &dyn Fn(&TestId) -> Result<Target>,
    ) -> Result<Vec<String>> {
        if project.target.settings.command.is_some() {
            let is_outermost = |test: &&TestId| {
                !test.name().is_empty()
                    && !project.tests.iter().any(|it| it != *test && !it.name().is_empty() && it.covers(test))
            };
            for test in project.tests.iter().filter(is_outermost).filter(|test| wanted.admits(test)) {
                let seen = self.alone(alone(test)?)?;
                self.keep(seen);
            }
            return Ok(Vec::new());
        }
        let mut runner = runner::choose(&project.target)?;
        let (mut gaps, mut done, mut interrupted) = (Vec::new(), HashSet::new(), BTreeMap::new());
        // Crashes that no test has answered for.
        let mut unexplained = Vec::new();
        loop {
            let (paths, had_done, mut crashes) = (self.paths()?, done.len(), Vec::new());
            let steps = runner.suite(&mut self.builder(), &paths, &wanted)?;
            let mut listed = results::Listed::new();
            for SuiteStep { job, reading, identify } in steps {
                let (mut report, ran) = self.process(&project.target, &job, reading)?;
                let seen = results::read(&mut report, &ran, &mut listed, &identify);
                let is_blamed = report.cases.iter().any(|case| case.was_last() && case.outcome.failed());
                match results::gap(&report, &ran) {
                    Some(gap) if report.cases.iter().any(|case| case.was_last()) && runner.can_resume() => {
                        if is_blamed && wanted.finished.is_some() {
                            unexplained.pop();
                        }
                        unexplained.extend((!is_blamed).then(|| gap.clone()));
                        crashes.push(gap);
                    }
                    gap => gaps.extend(gap),
                }
                gaps.extend(report.errors);
                for seen in seen {
                    if seen.was_interrupted {
                        interrupted.insert(seen.test.clone(), seen);
                    } else {
                        done.insert(seen.test.clone());
                        self.keep(seen);
                    }
                }
            }
            let is_stuck = wanted.finished.is_some() && done.len() == had_done;
            if crashes.is_empty() || is_stuck || self.limits.cancelled() {
                gaps.extend(crashes.into_iter().chain(unexplained));
                break;
            }
            wanted.finished = Some(done.clone());
        }
        interrupted.into_values().filter(|seen| !done.contains(&seen.test)).for_each(|seen| self.keep(seen));
        Ok(Vec::from_iter(BTreeSet::from_iter(gaps)))
    }

    fn alone(&mut self, target: Target) -> Result<Seen> {
        anyhow::ensure!(!self.limits.cancelled(), "cancelled");
        let target = Target { company: Company::Alone, timeout: self.limits.deadline, ..target };
        let (mut runner, paths) = (runner::choose(&target)?, self.paths()?);
        runner.build(&mut self.builder())?;
        let Launch { job, reading, .. } = runner.launch(&paths, &Default::default())?;
        let (report, ran) = self.process(&target, &job, reading)?;
        let judged = runner::judge(&report, &runner.pick(&paths, &report.cases), &ran, Sharing::Alone);
        Ok(Seen::new(target.test, judged, ran.duration.as_secs_f64() * 1000.0))
    }

    /// Gives one more attempt to each test, from `first` on, that has failed and not passed.
    fn retry(&mut self, first: usize, alone: &dyn Fn(&TestId) -> Result<Target>) {
        let mut tallies: BTreeMap<_, Tally> = BTreeMap::new();
        for seen in &self.results.seen[first..] {
            tallies
                .entry((seen.test.clone(), seen.attempt.variant.clone()))
                .or_default()
                .count(seen.attempt.outcome, 1);
        }
        for ((test, variant), tally) in tallies.into_iter().filter(|(_, tally)| tally.fails > 0 && tally.passes == 0) {
            self.show(format!("retrying {}", test.leaf()));
            match alone(&test).and_then(|target| self.alone(target)) {
                Ok(mut seen) if seen.attempt.outcome.observed() => {
                    (seen.attempt.number, seen.attempt.variant) = (tally.runs() + 1, variant);
                    self.keep(seen);
                }
                _ if self.limits.cancelled() => return,
                other => {
                    let why = other.map_or_else(|error| format!("{error:#}"), |seen| seen.attempt.message().into());
                    self.results.notes.push(format!("{test} could not be retried: {why}"));
                }
            }
        }
    }
}

struct Live<'a> {
    reading: &'a mut dyn Reading,
    show: &'a mut dyn FnMut(Tally),
    shown: Instant,
}

impl Observer for Live<'_> {
    fn output(&mut self, bytes: &[u8]) {
        self.reading.output(bytes);
    }

    fn progress(&mut self) -> u64 {
        if self.shown.elapsed() >= FRAME {
            (self.show)(self.reading.so_far());
            self.shown = Instant::now();
        }
        self.reading.progress()
    }
}
