//! Runs the team's own command, and has the reports that it wrote judged as a run of this tree.

mod request;
mod untouched;
mod written;

pub use request::OwnCommandRequest;
pub(super) use written::reports_written_earlier;

use super::early_stop::CommandBy;
use super::gate::gaps_of_file;
use super::import::{Imported, Keeping};
use super::{App, RunProposal, RunReport};
use crate::checkout::Checkout;
use crate::model::time::now;
use crate::model::{Inputs, Run, RunTest, TestId};
use crate::policy::join::Joined;
use crate::sandbox::Cancel;
use crate::store::{Store, new_uuid};
use crate::suite::own_command::{Echo, Failures, NamedPath, OwnCommand, ReportFile};
use anyhow::Result;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

impl App {
    pub fn run_own_command(
        &self,
        proposal: &RunProposal,
        command: &OwnCommand,
        cancel: &Cancel,
        echo: Echo,
    ) -> Result<RunReport> {
        let store = Store::open(&self.store)?;
        let origin = self.origin_of_run(&proposal.request)?;
        let has_edits = self.repo.has_edits()?;
        let mut checkout = Checkout::working_tree(&self.repo)?;
        let started_at = now();
        let ended = command.execute(&mut checkout, cancel, echo)?;
        let ended_at = now();

        let (written, untouched): (Vec<_>, Vec<_>) = each_once(&ended.paths).partition(|file| file.was_written);
        let mut reports = self.read_listed_reports(&store, &written, &origin, Keeping::Names)?.files;
        let report_files = self.files_among(&written, &reports);
        let mut gaps: Vec<String> = reports.iter().flat_map(gaps_of_report).collect();
        if ended.has_started() {
            gaps.extend(ended.paths.iter().filter_map(|path| lack_at(path, &report_files)));
        }

        let mut failures = Failures { all_reports: reports.len(), ..Failures::default() };
        failures.kinds.extend(
            reports.iter().filter(|report| report.failed > 0).flat_map(|report| report.format).map(String::from),
        );
        name_variants_after_reports(&mut reports);
        let joined = Joined::of(reports.into_iter().map(|report| report.batches).collect());
        let extent = joined.run(&origin, proposal.request.own.is_partial, gaps, started_at).extent;
        let mut tests = joined.into_tests();
        count_failures(&tests, &mut failures);

        let mut run = Run {
            id: new_uuid(),
            series: proposal.request.judging.project.clone(),
            commit: origin.commit.clone(),
            has_edits,
            branch: origin.branch.clone(),
            started_at,
            elapsed_ms: ended_at.saturating_sub(started_at) as u64,
            extent,
            ..Run::default()
        };
        run.extent.gaps.splice(..0, ended.gap(&failures));
        if run.extent.gaps.is_empty() {
            let old_reports = self.read_listed_reports(&store, &untouched, &origin, Keeping::Nothing)?.files;
            self.account_for_untouched(&old_reports, &tests, &mut run)?;
        }

        self.remember_reports(&mut checkout, &report_files)?;
        self.place_in_tree(&checkout, &mut tests, &mut run)?;
        self.conclude_run(&store, run, &origin, tests, proposal, CommandBy::Others)
    }

    /// Those of `files` that have turned out to be reports, or archives of reports.
    fn files_among(&self, files: &[ReportFile], reports: &[Imported]) -> HashSet<PathBuf> {
        let outer_files = |report: &Imported| -> Vec<PathBuf> {
            let ends = report.path.match_indices('!').map(|(end, _)| end).chain([report.path.len()]);
            ends.map(|end| self.folder.join(&report.path[..end])).collect()
        };
        let read: HashSet<PathBuf> = reports.iter().flat_map(outer_files).collect();
        files.iter().map(|file| file.path.clone()).filter(|path| read.contains(path)).collect()
    }

    /// Whatever the reports say of inputs and times, the results are of this tree and of this run.
    fn place_in_tree(&self, checkout: &Checkout, tests: &mut [RunTest], run: &mut Run) -> Result<()> {
        let config = self.config()?;
        let changed_midway = checkout.rewritten_file()?.map(|file| {
            run.notes
                .push(format!("{file} changed during the run, so its results count as being on inputs of their own."));
            Inputs::changed_midway()
        });
        let mut inputs_by_file: HashMap<String, Inputs> = HashMap::new();
        let ended_at = run.started_at.saturating_add_unsigned(run.elapsed_ms);
        for test in tests {
            let file = test.id.path();
            let of_file = || changed_midway.clone().unwrap_or_else(|| checkout.inputs(&config.runner_for(file)));
            let inputs = inputs_by_file.entry(file.into()).or_insert_with(of_file);
            for run_attempt in &mut test.attempts {
                run_attempt.attempt.inputs = Some(inputs.clone());
                run_attempt.attempt.at = ended_at;
            }
        }
        Ok(())
    }
}

/// Overlapping paths and links would otherwise count a report twice.
fn each_once(paths: &[NamedPath]) -> impl Iterator<Item = ReportFile> {
    let mut seen = HashSet::new();
    let files = paths.iter().flat_map(|path| &path.files);
    files.filter(move |file| seen.insert(real_path(&file.path))).cloned()
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

fn gaps_of_report(report: &Imported) -> Vec<String> {
    gaps_of_file(report).iter().map(|gap| format!("{}: {gap}", report.path)).collect()
}

/// The command has to write a report at each of the named paths.
fn lack_at(named: &NamedPath, report_files: &HashSet<PathBuf>) -> Option<String> {
    if named.files.iter().any(|file| report_files.contains(&file.path)) {
        return None;
    }
    let real_files: HashSet<PathBuf> = report_files.iter().map(|file| real_path(file)).collect();
    if named.files.iter().any(|file| real_files.contains(&real_path(&file.path))) {
        return None;
    }
    let path = named.path.display();
    Some(match named.files.iter().find(|file| !file.was_written) {
        Some(file) if file.is_named => format!("{path} is from before this run: the command left it untouched"),
        Some(file) => {
            let name = file.path.file_name().unwrap_or_default().display();
            format!("the command wrote no report at {path}, and left older files there untouched, such as {name}")
        }
        None => format!("the command wrote no report at {path}"),
    })
}

/// A test that is in several reports has run in several environments, as under tox. A failure in one of them and a
/// pass in another is no flake, so each report is then a variant.
fn name_variants_after_reports(reports: &mut [Imported]) {
    let mut first_report: HashMap<(TestId, Option<String>), usize> = HashMap::new();
    let mut repeated = HashSet::new();
    for (index, report) in reports.iter().enumerate() {
        for attempt in report.batches.iter().flat_map(|batch| &batch.attempts) {
            if *first_report.entry((attempt.test.clone(), attempt.variant.clone())).or_insert(index) != index {
                repeated.insert(attempt.test.clone());
            }
        }
    }
    for report in reports {
        let name = last_names(&report.path);
        for attempt in report.batches.iter_mut().flat_map(|batch| &mut batch.attempts) {
            if repeated.contains(&attempt.test) {
                attempt.variant = Some(attempt.variant.as_ref().map_or(name.clone(), |own| format!("{own}, {name}")));
            }
        }
    }
}

/// Of a path outside the tree, only the file's and its folder's names. The rest may differ from run to run.
fn last_names(path: &str) -> String {
    let start =
        if path.starts_with('/') { path.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1) } else { 0 };
    path[start..].into()
}

fn count_failures(tests: &[RunTest], failures: &mut Failures) {
    let mut parts = HashSet::new();
    for test in tests.iter().filter(|test| test.ends_in_failure()) {
        failures.tests += 1;
        failures.kinds.extend(test.id.path().rsplit_once('.').map(|(_, ending)| ending.to_owned()));
        parts.extend(test.attempts.iter().map(|attempt| attempt.part));
    }
    failures.failed_reports = parts.len();
}
