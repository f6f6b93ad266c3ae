//! All that the dashboard shows.

use super::{App, QuarantineStatus, RunReport, Runs, TestHistory, evidence};
use crate::model::time::now;
use crate::model::{Millis, RunTest, Tally};
use crate::policy::rounds::natural;
use crate::store::Store;
use anyhow::Result;

const MOST_RUNS: usize = 200;
const MOST_REPORTS: usize = 30;
const MOST_FLAKES: usize = 200;

pub struct Overview {
    pub name: String,
    pub at: Millis,
    pub runs: Runs,
    /// The latest runs, with only the tests that are worth a mention.
    pub reports: Vec<RunReport>,
    /// The worst first, each with its results run by run.
    pub flakes: Vec<(TestHistory, Vec<(Millis, Tally)>)>,
    pub quarantine: QuarantineStatus,
}

impl App {
    pub fn overview(&self) -> Result<Overview> {
        let mut runs = self.runs()?;
        runs.all.truncate(MOST_RUNS);
        let mut reports = Vec::new();
        for run in runs.all.iter().take(MOST_REPORTS) {
            let mut report = self.run_report(&run.id, None)?;
            report.tests.retain(RunTest::is_notable);
            reports.push(report);
        }

        let is_suspect = |test: &TestHistory| test.signal.is_some() || test.investigations.has_real_trigger();
        let suspects = self.history()?.tests.into_iter().filter(is_suspect).take(MOST_FLAKES);
        let mut flakes = Vec::new();
        if let Some(store) = Store::existing(&self.store)? {
            for test in suspects {
                let rounds = evidence::rounds(&store, &test.id)?;
                flakes.push((test, natural(&rounds).map(|round| (round.at, round.tally)).collect()));
            }
        }
        Ok(Overview { name: self.name(), at: now(), runs, reports, flakes, quarantine: self.quarantine_status()? })
    }
}
