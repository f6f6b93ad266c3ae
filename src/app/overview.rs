//! All that the dashboard and a job's summary show.

use super::{App, QuarantineStatus, RunReport, Runs, TestHistory, evidence};
use crate::model::time::{WEEK, now};
use crate::model::{Gate, Millis, Run, RunTest, Signal, SourceKind, Tally};
use crate::policy::rounds::{Round, natural, total};
use crate::store::Store;
use anyhow::Result;

const MOST_RUNS: usize = 200;
const MOST_REPORTS: usize = 30;
const MOST_FLAKES: usize = 200;
/// So many of the tests that lost most time are shown, wherever they rank.
const COSTLIEST: usize = 20;

pub struct Overview {
    pub name: String,
    pub at: Millis,
    pub runs: Runs,
    /// The worst first. A broken test is among them too.
    pub flakes: Vec<Flake>,
    pub quarantine: QuarantineStatus,
    pub default_branch: String,
    /// The run that says most about the default branch, with only the tests that block its gate.
    pub default_run: Option<RunReport>,
}

pub struct Flake {
    pub test: TestHistory,
    /// Its results, run by run and campaign by campaign.
    pub results: Vec<(Millis, Tally)>,
    /// Its attempts in the runs and reports of the last seven days, and of the seven before.
    pub this_week: Tally,
    pub week_before: Tally,
}

impl Flake {
    fn of(test: TestHistory, rounds: &[Round], now: Millis) -> Self {
        let reported = || natural(rounds).filter(|round| round.source.kind != SourceKind::Campaign);
        let weeks_ago = |weeks: Millis| total(reported().filter(|round| (now - round.at).max(0) / WEEK == weeks));
        let results = natural(rounds).map(|round| (round.at, round.tally)).collect();
        Self { test, results, this_week: weeks_ago(0), week_before: weeks_ago(1) }
    }

    pub fn is_broken(&self) -> bool {
        self.test.signal == Some(Signal::Broken)
    }

    /// Other signals come from a break and its fix, an outage or one platform.
    pub fn has_flaked(&self) -> bool {
        let has_flaky_signal = matches!(self.test.signal, Some(Signal::StrongFlake | Signal::Scattered));
        has_flaky_signal || (self.test.investigations.has_real_trigger() && !self.is_broken())
    }
}

impl App {
    pub fn overview(&self) -> Result<Overview> {
        let mut runs = self.runs()?;
        runs.all.truncate(MOST_RUNS);

        let is_suspect = |test: &TestHistory| test.signal.is_some() || test.investigations.has_real_trigger();
        let suspects = worth_showing(self.history()?.tests.into_iter().filter(is_suspect).collect());
        let mut flakes = Vec::new();
        if let Some(store) = Store::existing(&self.store)? {
            for test in suspects {
                let rounds = evidence::rounds(&store, &test.id)?;
                flakes.push(Flake::of(test, &rounds, now()));
            }
        }
        let default_branch = self.default_branch()?;
        let quarantine = self.quarantine_status()?;
        let mut default_run = None;
        if let Some(run) = most_telling(&runs.all, &default_branch) {
            let mut report = self.run_report(&run.id, None)?;
            report.tests.retain(|test| test.blocks);
            default_run = Some(report);
        }
        Ok(Overview { name: self.name(), at: now(), runs, flakes, quarantine, default_branch, default_run })
    }

    /// The latest of the runs, with only the tests that are worth a mention.
    pub fn latest_reports(&self, runs: &Runs) -> Result<Vec<RunReport>> {
        let mut reports = Vec::new();
        for run in runs.all.iter().take(MOST_REPORTS) {
            let mut report = self.run_report(&run.id, None)?;
            report.tests.retain(RunTest::is_notable);
            reports.push(report);
        }
        Ok(reports)
    }
}

/// The first of the tests, and of the rest those that the first screen may name: the broken and the costliest.
fn worth_showing(worst_first: Vec<TestHistory>) -> Vec<TestHistory> {
    let mut costs: Vec<f64> = worst_first.iter().map(TestHistory::time_lost_ms).collect();
    costs.sort_by(|one, other| other.total_cmp(one));
    let usual_cost = costs.get(COSTLIEST).copied().unwrap_or(0.0);
    let is_pressing = |test: &TestHistory| test.signal == Some(Signal::Broken) || test.time_lost_ms() > usual_cost;

    let mut tests = worst_first.into_iter();
    let mut shown: Vec<TestHistory> = tests.by_ref().take(MOST_FLAKES).collect();
    shown.extend(tests.filter(is_pressing).take(MOST_FLAKES));
    shown
}

/// The latest run of a branch, apart from green runs of only some tests. A teammate's run may be of any work in
/// progress, and a run that names no branch may be of any, so those count only if there is no other.
fn most_telling<'a>(newest_first: &'a [Run], branch: &str) -> Option<&'a Run> {
    let telling = || newest_first.iter().filter(|run| run.is_complete() || run.gate != Gate::Green);
    let on_branch = || telling().filter(|run| run.branch.as_deref() == Some(branch));
    let sure = on_branch().find(|run| run.may_be_relied_on());
    let latest = sure.or_else(|| on_branch().next()).or_else(|| telling().find(|run| run.branch.is_none()))?;
    // Someone's edits say nothing of the branch. A run of an older commit would say no more, so only this one will do.
    let is_of_the_same = |run: &Run| run.commit == latest.commit && run.series == latest.series;
    let is_as_committed = |run: &&Run| run.may_be_relied_on() && !run.has_edits && is_of_the_same(run);
    if latest.has_edits { on_branch().find(is_as_committed).or(Some(latest)) } else { Some(latest) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Provenance;

    #[test]
    fn a_run_that_is_surely_of_the_branch_outranks_newer_ones() {
        let run = |id: &str, branch: Option<&str>, provenance| Run {
            id: id.into(),
            branch: branch.map(String::from),
            provenance,
            ..Run::default()
        };
        let runs = [
            run("feature", Some("feature"), Provenance::Ci),
            run("unnamed", None, Provenance::Here),
            run("teammate", Some("main"), Provenance::Teammate),
            run("ci", Some("main"), Provenance::Ci),
        ];
        let chosen = [1, 2, 3, 4].map(|count| most_telling(&runs[..count], "main").map(|run| run.id.as_str()));
        assert_eq!(chosen, [None, Some("unnamed"), Some("teammate"), Some("ci")]);
    }

    #[test]
    fn a_run_with_edits_gives_way_only_to_a_run_of_its_commit_without_them() {
        let run = |id: &str, commit: &str, has_edits| Run {
            id: id.into(),
            branch: Some("main".into()),
            commit: Some(commit.into()),
            has_edits,
            ..Run::default()
        };
        let runs = [run("edited", "b", true), run("older", "a", false), run("committed", "b", false)];
        assert_eq!([2, 3].map(|count| &most_telling(&runs[..count], "main").unwrap().id), ["edited", "committed"]);
    }
}
