//! Judging a run, storing it, and looking at stored ones.

use super::App;
use crate::config::Config;
use crate::config::quarantine::Quarantine;
use crate::model::quarantine::Entry;
use crate::model::time::now;
use crate::model::{Class, Millis, Run, RunTest, Totals};
use crate::policy::quarantine::{Cover, cover, flaky_record, has_broken};
use crate::policy::{class, coverage, gate};
use crate::report::{Input, coverage::Lines};
use crate::store::Store;
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// What `run` and `gate` share.
#[derive(Clone, Debug, Default)]
pub struct GateOptions {
    pub project: Option<String>,
    pub branch: Option<String>,
    pub target_url: Option<String>,
    pub coverage: Vec<PathBuf>,
    pub allow_still_failing: bool,
    pub no_auto_quarantine: bool,
}

impl GateOptions {
    /// Results on two targets are not on the same inputs.
    pub(super) fn target(&self) -> Option<String> {
        [&self.project, &self.target_url]
            .into_iter()
            .flatten()
            .cloned()
            .reduce(|project, url| format!("{project} {url}"))
    }
}

#[derive(Clone, Debug, Default)]
pub struct RunReport {
    pub run: Run,
    /// The most pressing first.
    pub tests: Vec<RunTest>,
    /// The run against which the classes stand.
    pub against: Option<Run>,
    /// Entries that this run has added.
    pub quarantined: Vec<Entry>,
}

#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// Newest first.
    pub all: Vec<Run>,
    pub pinned: Vec<String>,
}

impl Runs {
    /// Takes the start of an ID, or `latest`.
    pub fn find(&self, typed: &str) -> Result<&Run> {
        ensure!(!self.all.is_empty(), "no run is stored yet. `flakelab run` and `flakelab gate FILE` make one");
        let mut found = self.all.iter().filter(|run| typed == "latest" || run.id.starts_with(typed));
        match (found.next(), found.next()) {
            (Some(run), other) if other.is_none() || typed == "latest" => Ok(run),
            (Some(_), _) => bail!("several runs begin with `{typed}`. Give more of the ID"),
            (None, _) => bail!("there is no run `{typed}`. `flakelab runs` lists them"),
        }
    }
}

impl App {
    /// Keeps files that a command writes out of the digest of its inputs.
    pub fn writing<'a>(mut self, files: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        self.repo = self.repo.writing(&files.into_iter().map(|file| self.folder.join(file)).collect::<Vec<_>>());
        self
    }

    /// Coverage files older than `written_since` are not this run's.
    pub(super) fn judge(
        &self,
        store: &Store,
        mut run: Run,
        mut tests: Vec<RunTest>,
        judging: &GateOptions,
        lines: Lines,
        written_since: Option<Millis>,
    ) -> Result<RunReport> {
        let (Config { mut gate, coverage, run: settings, .. }, quarantine) =
            (self.config()?, Quarantine::load(&self.repo.root)?);
        gate.allow_still_failing |= judging.allow_still_failing;
        (run.project, run.series) = (judging.project.clone().unwrap_or_else(|| self.name()), judging.project.clone());
        run.target_url = judging.target_url.clone().or(run.target_url);
        run.extent.gaps = gate::gaps(&run.extent, &tests);

        // Joining a run's own events again must not make it its own baseline.
        let (mut earlier, pinned) = (store.runs()?, store.pinned()?);
        earlier.retain(|it| !run.parts.contains(&it.id) && !it.parts.iter().any(|part| run.parts.contains(part)));
        let pin = earlier.iter().find(|it| pinned.contains(&it.id) && it.series == run.series).cloned();
        earlier.retain(|it| it.started_at <= run.started_at);
        let trunk = settings.default_branch.unwrap_or_else(|| self.repo.default_branch());
        let against =
            pin.or_else(|| class::forerunners(&run, &earlier, &trunk, |_| true).first().map(|it| (*it).clone()));
        let before = against.as_ref().map(|it| store.run_tests(&it.id)).transpose()?.unwrap_or_default();
        let now = now();

        let mut broken = Vec::new();
        for test in tests.iter_mut().filter(|test| test.failures().next().is_some()) {
            let mut rounds = self.rounds(store, &test.id)?;
            rounds.retain(|round| {
                test.variant.iter().flat_map(|it| it.split(", ")).all(|part| round.inputs.contains(part))
            });
            broken.extend((test.tally().passes == 0 && has_broken(&rounds)).then(|| test.name()));
            rounds.pop();
            test.flaked_before = flaky_record(&rounds);
        }
        class::classify(&run, &mut tests, &before, |test| {
            cover(test, &quarantine.tests, now) == Cover::Whole && !broken.contains(&test.name())
        });
        let (verdict, rulings) = gate::decide(&tests, &run.extent.gaps, (&quarantine.tests, &broken), &gate, now);
        for (test, ruling) in tests.iter_mut().zip(rulings).filter_map(|(test, ruling)| Some((test, ruling?))) {
            (test.blocks, test.reason) = (ruling.blocks, Some(ruling.reason));
        }
        match self.read_coverage(lines, &judging.coverage, written_since) {
            Ok(lines) => run.coverage = lines.map(|lines| coverage::assess(&lines, &run, &earlier, &trunk, coverage)),
            Err(error) => run.notes.push(format!("This run has no coverage: {error:#}.")),
        }
        (run.gate, run.totals, run.baseline) = (verdict, Totals::of(&tests), against.as_ref().map(|it| it.id.clone()));
        store.add_run(&run, &tests)?;
        let quarantined = if judging.no_auto_quarantine { Vec::new() } else { self.quarantine_flakes(store, &tests)? };
        Ok(RunReport { run, tests, against, quarantined })
    }

    fn read_coverage(
        &self,
        mut lines: Lines,
        files: &[PathBuf],
        written_since: Option<Millis>,
    ) -> Result<Option<Lines>> {
        for path in files {
            let mut read = || {
                let file = File::open(self.folder.join(path))?;
                // File times come from a coarser clock.
                let written = file.metadata().map(|it| it.mtime() * 1000 + it.mtime_nsec() / 1_000_000 + 20)?;
                ensure!(written_since.is_none_or(|since| written >= since), "it is older than the run");
                lines.read(&mut Input::new(file)?)
            };
            read().with_context(|| path.display().to_string())?;
        }
        ensure!(files.is_empty() || lines.counts().1 > 0, "its coverage report has no lines");
        Ok(Some(lines).filter(|lines| lines.counts().1 > 0))
    }

    pub fn runs(&self) -> Result<Runs> {
        let runs = Store::existing(&self.store)?.map(|store| Ok(Runs { all: store.runs()?, pinned: store.pinned()? }));
        runs.unwrap_or_else(|| Ok(Runs::default()))
    }

    /// A run as it was judged, or with its classes against another run. Its gate stays what it was.
    pub fn run_report(&self, typed: &str, against: Option<&str>) -> Result<RunReport> {
        let runs = self.runs()?;
        let (mut run, other) = (runs.find(typed)?.clone(), against.map(|typed| runs.find(typed)).transpose()?);
        let store = Store::open(&self.store)?;
        let mut tests = store.run_tests(&run.id)?;
        if let Some(other) = other {
            class::classify(&run, &mut tests, &store.run_tests(&other.id)?, |test| test.class == Class::Quarantined);
            run.totals = Totals::of(&tests);
        }
        let against = other.or_else(|| runs.all.iter().find(|it| Some(&it.id) == run.baseline.as_ref())).cloned();
        Ok(RunReport { run, tests, against, quarantined: Vec::new() })
    }

    pub fn pin(&self, typed: &str) -> Result<Run> {
        let run = self.runs()?.find(typed)?.clone();
        Store::open(&self.store)?.pin(&run).map(|()| run)
    }

    /// With no run, takes every pin away.
    pub fn unpin(&self, run: Option<&str>) -> Result<()> {
        Store::existing(&self.store)?.map_or(Ok(()), |store| store.unpin(run))
    }
}
