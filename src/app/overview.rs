//! All that the dashboard shows.

use super::{App, QuarantineStatus, RunReport, Runs, TestHistory};
use crate::model::time::now;
use crate::model::{Millis, Run, Tally};
use crate::store::Store;
use anyhow::Result;

const MOST_RUNS: usize = 200;
const RUNS_WITH_CHANGES: usize = 30;
const MOST_FLAKES: usize = 200;

pub struct Overview {
    pub name: String,
    pub at: Millis,
    pub runs: Runs,
    /// The latest runs, with only the tests that are worth a mention.
    pub reports: Vec<RunReport>,
    /// Worst first, each with its results run by run.
    pub flakes: Vec<(TestHistory, Vec<(Millis, Tally)>)>,
    pub ward: QuarantineStatus,
}

impl App {
    pub fn overview(&self) -> Result<Overview> {
        let (mut runs, mut tests, store) = (self.runs()?, self.history()?.tests, Store::existing(&self.store)?);
        runs.all.truncate(MOST_RUNS);
        tests.retain(|test| {
            test.signal.is_some() || test.inquiries.diagnosis.as_ref().is_some_and(|it| it.proof.is_some())
        });
        tests.truncate(MOST_FLAKES);
        let report = |run: &Run| {
            let mut report = self.run_report(&run.id, None)?;
            report.tests.retain(crate::model::RunTest::is_notable);
            Ok(report)
        };
        let flake = |test: TestHistory| {
            let rounds = store.as_ref().map(|store| self.rounds(store, &test.id)).transpose()?.unwrap_or_default();
            Ok((test, rounds.iter().map(|round| (round.at, round.tally)).collect()))
        };
        let reports = runs.all.iter().take(RUNS_WITH_CHANGES).map(report).collect::<Result<_>>()?;
        Ok(Overview {
            name: self.name(),
            at: now(),
            reports,
            runs,
            flakes: tests.into_iter().map(flake).collect::<Result<_>>()?,
            ward: self.ward()?,
        })
    }
}
