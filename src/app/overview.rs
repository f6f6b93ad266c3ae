//! All that the dashboard and a job's summary show.

use super::{App, QuarantineStatus, RunReport, Runs, TestHistory, evidence};
use crate::model::time::{WEEK, now};
use crate::model::{Millis, RunTest, Signal, SourceKind, Tally};
use crate::policy::rounds::{Round, natural, total};
use crate::store::Store;
use anyhow::Result;

const MOST_RUNS: usize = 200;
const MOST_REPORTS: usize = 30;
const MOST_FLAKES: usize = 200;

pub struct Overview {
    pub name: String,
    pub at: Millis,
    pub runs: Runs,
    /// The worst first. A broken test is among them too.
    pub flakes: Vec<Flake>,
    pub quarantine: QuarantineStatus,
    pub default_branch: String,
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
}

impl App {
    pub fn overview(&self) -> Result<Overview> {
        let mut runs = self.runs()?;
        runs.all.truncate(MOST_RUNS);

        let is_suspect = |test: &TestHistory| test.signal.is_some() || test.investigations.has_real_trigger();
        let suspects = self.history()?.tests.into_iter().filter(is_suspect).take(MOST_FLAKES);
        let mut flakes = Vec::new();
        if let Some(store) = Store::existing(&self.store)? {
            for test in suspects {
                let rounds = evidence::rounds(&store, &test.id)?;
                flakes.push(Flake::of(test, &rounds, now()));
            }
        }
        let default_branch = self.default_branch()?;
        let quarantine = self.quarantine_status()?;
        Ok(Overview { name: self.name(), at: now(), runs, flakes, quarantine, default_branch })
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
