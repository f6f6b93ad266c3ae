//! Reads the attempts of runs and reports.

use super::reader::{Outputs, Scope, sort_by_time};
use super::sources::{self, Kind};
use super::{Store, columns};
use crate::model::{Attempt, Identity, Origin, RunEnd, Source, SourceId, SourceKind, TestId};
use anyhow::Result;
use std::collections::{BTreeMap, HashMap};

/// A report that `flakelab run` made.
pub struct OwnRun {
    pub end: RunEnd,
    pub origin: Origin,
}

impl Store {
    /// Stores the attempts of one of our own runs, in order, and fills in the `source` of each.
    pub fn add_run_attempts(
        &self,
        run_id: &str,
        origin: &Origin,
        attempts: &mut [Attempt],
        end: &RunEnd,
    ) -> Result<()> {
        let mut import = self.import()?;
        let report = import.report(Some(run_id), origin)?;
        for (attempt, position) in attempts.iter_mut().zip(1..) {
            attempt.source = Source { kind: SourceKind::Run, id: report, position };
            let test = import.test(&attempt.test, None)?;
            import.add_to_report(test, attempt)?;
        }
        import.end_run(report, end)?;
        import.commit().map(drop)
    }

    /// A test's attempts in runs and reports, oldest first and without their output.
    pub fn reported_attempts(&self, test: &TestId) -> Result<Vec<Attempt>> {
        self.read(|reader| match reader.find_test(test)? {
            Some(test) => reader.oldest_first(Scope::Reported { test, after: SourceId::default() }),
            None => Ok(Vec::new()),
        })
    }

    /// Like `reported_attempts`, but only from as many of the latest reports as give about `enough` attempts.
    pub fn latest_reported_attempts(&self, test: &TestId, enough: usize) -> Result<Vec<Attempt>> {
        self.read(|reader| {
            let Some(test) = reader.find_test(test)? else { return Ok(Vec::new()) };
            let mut attempts = reader.latest_reported(test, enough)?;
            sort_by_time(&mut attempts);
            Ok(attempts)
        })
    }

    /// What a stored attempt printed, as far as that was kept.
    pub fn output_of(&self, attempt: &Attempt) -> Result<String> {
        self.read(|reader| {
            let Some(test) = reader.find_test(&attempt.test)? else { return Ok(String::new()) };
            let stored = reader.one(test, attempt.source.id, attempt.source.position, Outputs::Read)?;
            Ok(stored.map(|stored| stored.output).unwrap_or_default())
        })
    }

    /// The tests that came before this one in the latest report in which it failed.
    pub fn order_of_failure(&self, test: &TestId) -> Result<Vec<TestId>> {
        let attempts = self.reported_attempts(test)?;
        let Some(failure) = attempts.iter().rfind(|attempt| attempt.outcome.failed()) else { return Ok(Vec::new()) };
        let mut report = self.read(|reader| reader.all(Scope::Source(failure.source.id), Outputs::Skip))?;
        report.retain(|attempt| attempt.source.position < failure.source.position);
        Ok(report.into_iter().map(|attempt| attempt.test).collect())
    }

    /// The stored tests that `test` covers: itself, its parameters and its subtests.
    pub fn cases_of(&self, test: &TestId) -> Result<Vec<TestId>> {
        self.read(|reader| reader.names.cases_of(test))
    }

    /// The reports that `flakelab run` made, by their runs' IDs.
    pub fn own_runs(&self) -> Result<BTreeMap<String, OwnRun>> {
        self.read(|reader| {
            let sql = "SELECT uuid, record, origin FROM sources WHERE kind = 'report' AND record IS NOT NULL";
            let mut query = reader.db().prepare(sql)?;
            let runs = query.query_and_then([], |row| {
                Ok((row.get(0)?, OwnRun { end: columns::json(row, 1)?, origin: columns::json(row, 2)? }))
            })?;
            runs.collect()
        })
    }

    /// What reports call each test that is known only from them.
    pub fn identities(&self) -> Result<HashMap<TestId, Identity>> {
        self.read(|reader| {
            let mut query = reader.db().prepare("SELECT id, identity FROM tests WHERE identity IS NOT NULL")?;
            let identities = query.query_and_then([], |row| {
                Ok((reader.test_id(row.get(0)?)?, reader.names.decode_identity(row.get_ref(1)?.as_str()?)?))
            })?;
            identities.collect()
        })
    }

    /// Visits the attempts of the report with this UUID, or of all reports, with their output and that UUID.
    pub fn each_reported_attempt(
        &self,
        only: Option<&str>,
        mut visit: impl FnMut(&str, Attempt) -> Result<()>,
    ) -> Result<()> {
        self.read_for_caller(|reader| {
            let reports = match only {
                Some(uuid) => Vec::from_iter(sources::find(reader.db(), Kind::Report, uuid)?),
                None => reader.sources(Kind::Report, None)?,
            };
            for report in reports {
                let uuid = sources::uuid_of(reader.db(), report)?;
                reader.each(Scope::Source(report), Outputs::Read, |attempt| visit(&uuid, attempt))?;
            }
            Ok(())
        })
    }
}
