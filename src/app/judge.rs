//! Judges a run and stores it. `run` and `gate` both end here.

use super::evidence::SUMMARY_RULES;
use super::look_back::look_back;
use super::{App, RunReport};
use crate::config::quarantine::Quarantine;
use crate::model::quarantine::Entry;
use crate::model::time::now;
use crate::model::{Millis, Run, RunTest, RunVerdicts, Totals};
use crate::policy::gate::{self, Tolerance};
use crate::policy::quarantine::{Branch, Covers};
use crate::policy::{class, coverage, outage};
use crate::report::Input;
use crate::report::coverage::LineCoverage;
use crate::store::Store;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// File times come from a coarser clock than ours, and can lag it by this much.
const FILE_CLOCK_LAG: Millis = 20;

/// The options that `run` and `gate` share.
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
    /// Names what was tested. Results on two targets are not on the same inputs.
    pub(super) fn target(&self) -> Option<String> {
        match (&self.project, &self.target_url) {
            (Some(project), Some(url)) => Some(format!("{project} {url}")),
            (project, url) => project.clone().or_else(|| url.clone()),
        }
    }
}

/// What is known of a run's coverage, besides the files that the options name.
pub(super) struct CoverageInput {
    /// Lines that came in among the reports.
    lines: LineCoverage,
    /// A file from before this time is not this run's.
    written_since: Option<Millis>,
}

impl CoverageInput {
    pub fn among_reports(lines: LineCoverage) -> Self {
        Self { lines, written_since: None }
    }

    pub fn written_since(start: Millis) -> Self {
        Self { lines: LineCoverage::default(), written_since: Some(start) }
    }
}

impl App {
    /// Classes the tests, decides the gate, stores the run, and quarantines the tests that have earned it.
    /// The tests' attempts must be in the store already.
    pub(super) fn judge(
        &self,
        store: &Store,
        mut run: Run,
        mut tests: Vec<RunTest>,
        options: &GateOptions,
        coverage_input: CoverageInput,
    ) -> Result<RunReport> {
        let mut config = self.config()?;
        config.gate.allow_still_failing |= options.allow_still_failing;
        let quarantine = Quarantine::load(&self.repo.root)?;
        let default_branch = config.run.default_branch.clone().unwrap_or_else(|| self.repo.default_branch());

        run.project = options.project.clone().unwrap_or_else(|| self.name());
        run.series = options.project.clone();
        run.target_url = options.target_url.clone().or(run.target_url);
        run.extent.gaps = gate::gaps(&run.extent, &tests);
        run.notes.extend(gate::possible_hidden_retries(&tests));

        let against = baseline(store, &run, &default_branch)?;
        let verdicts_before = match &against {
            Some(baseline) => store.run_verdicts(&baseline.id)?,
            None => RunVerdicts::new(),
        };
        let covers = Covers::new(&quarantine.tests, now()).in_run(&tests);
        store.catch_up_summaries(SUMMARY_RULES)?;
        let branch = Branch { name: run.branch.as_deref(), default: &default_branch };
        let broken = look_back(store, &mut tests, &quarantine.tests, &covers, branch)?;
        run.notes.extend(outage::notes(&tests));
        let tolerance = Tolerance { quarantine: covers, broken, settings: &config.gate };
        class::classify(&run, &mut tests, verdicts_before, |test| tolerance.is_quarantined(test));
        run.gate = gate::decide(&mut tests, &run.extent.gaps, &tolerance);
        run.totals = Totals::of(&tests);
        run.baseline = against.as_ref().map(|baseline| baseline.id.clone());

        match self.read_coverage(coverage_input, &options.coverage) {
            Ok(Some(lines)) => {
                let has_coverage = |other: &Run| other.coverage.is_some();
                let earlier = earlier_runs(store, &run, &default_branch, config.coverage.window, has_coverage)?;
                run.coverage = Some(coverage::assess(&lines, &run, &earlier, config.coverage));
            }
            Ok(None) => {}
            Err(error) => run.notes.push(format!("This run has no coverage: {error:#}.")),
        }

        store.add_run(&run, &tests)?;
        let quarantined = if config.quarantine.auto && !options.no_auto_quarantine {
            self.quarantine_flakes(store, &tests, &quarantine, config.quarantine)?
        } else {
            Vec::new()
        };
        let mut expiring: Vec<Entry> = quarantine.tests.into_iter().filter(|entry| entry.is_expiring(now())).collect();
        expiring.sort_by_key(|entry| entry.expires.0);
        Ok(RunReport { run, tests, against, quarantined, expiring })
    }

    /// The run against which `run` is going to be judged.
    pub(super) fn baseline_of(&self, store: &Store, run: &Run) -> Result<Option<Run>> {
        let default_branch = self.default_branch()?;
        baseline(store, run, &default_branch)
    }

    fn read_coverage(&self, input: CoverageInput, files: &[PathBuf]) -> Result<Option<LineCoverage>> {
        let CoverageInput { mut lines, written_since } = input;
        for path in files {
            add_coverage(&mut lines, &self.folder.join(path), written_since)
                .with_context(|| path.display().to_string())?;
        }
        let total = lines.lines().total;
        ensure!(files.is_empty() || total > 0, "its coverage report has no lines");
        Ok((total > 0).then_some(lines))
    }
}

fn add_coverage(lines: &mut LineCoverage, path: &Path, written_since: Option<Millis>) -> Result<()> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let written_at = metadata.mtime() * 1000 + metadata.mtime_nsec() / 1_000_000;
    ensure!(written_since.is_none_or(|start| written_at + FILE_CLOCK_LAG >= start), "it is older than the run");
    lines.read(&mut Input::new(file)?)
}

/// The pinned run, else the latest complete one.
fn baseline(store: &Store, run: &Run, default_branch: &str) -> Result<Option<Run>> {
    match store.pinned()?.into_iter().find(|pinned| class::is_comparable(run, pinned)) {
        Some(pinned) => Ok(Some(pinned)),
        None => Ok(earlier_runs(store, run, default_branch, 1, |_| true)?.pop()),
    }
}

/// Up to `most` complete runs before `run`, newest first, from the first of its baseline branches that has any.
fn earlier_runs(
    store: &Store,
    run: &Run,
    default_branch: &str,
    most: usize,
    wanted: fn(&Run) -> bool,
) -> Result<Vec<Run>> {
    let fits = |other: &Run| class::is_comparable(run, other) && other.may_be_relied_on() && wanted(other);
    for branch in class::baseline_branches(run, default_branch) {
        let runs = store.complete_runs(run.series.as_deref(), branch, run.started_at, most, fits)?;
        if !runs.is_empty() {
            return Ok(runs);
        }
    }
    Ok(Vec::new())
}
