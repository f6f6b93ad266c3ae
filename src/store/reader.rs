//! Reads attempts, and puts back together what they share.

use super::columns::{self, Context};
use super::names::{Names, TestKey};
use super::sources::{FIRST_REPORT_BUCKET, Kind, ONE_TEST_BUCKET};
use super::{commits, outages};
use crate::model::time::now;
use crate::model::{Attempt, Failure, Inputs, InvestigationKind, Origin, Source, SourceId, SourceKind, TestId};
use anyhow::Result;
use rusqlite::{Connection, Params, Row, params};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

macro_rules! select_attempts {
    ($rest:literal) => {
        concat!(
            "SELECT test, source, position, number, at, outcome, duration_ms, inputs, context, message, output,
                    peak_memory FROM attempts ",
            $rest
        )
    };
}

/// Which attempts to read.
#[derive(Clone, Copy)]
pub(super) enum Scope {
    /// All those of one source, in order.
    Source(SourceId),
    /// The last ones of a campaign or an investigation, the latest first.
    Latest { source: SourceId, most: usize },
    /// A test's attempts in campaigns and investigations.
    Repeated(TestKey),
    /// A test's attempts in the runs and reports that were stored after the source `after`.
    Reported { test: TestKey, after: SourceId },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outputs {
    Read,
    Skip,
}

/// What the attempts of one source have in common.
struct SourceRow {
    kind: SourceKind,
    bucket: i64,
    test: Option<TestKey>,
    inputs: Option<Inputs>,
    origin: Arc<Origin>,
}

/// It remembers the shared rows that it has read, so it must not outlive its transaction.
pub(super) struct Reader<'a> {
    db: &'a Connection,
    pub names: Names<'a>,
    /// Attempts mostly come test by test, so only the latest test's ID is worth keeping.
    last_test: Option<(TestKey, TestId)>,
    sources: HashMap<SourceId, SourceRow>,
    contexts: HashMap<i64, Context>,
    last_report_bucket: Option<i64>,
}

impl<'a> Reader<'a> {
    pub fn new(db: &'a Connection) -> Self {
        Self {
            db,
            names: Names::new(db),
            last_test: None,
            sources: HashMap::new(),
            contexts: HashMap::new(),
            last_report_bucket: None,
        }
    }

    pub fn db(&self) -> &'a Connection {
        self.db
    }

    pub fn find_test(&mut self, test: &TestId) -> Result<Option<TestKey>> {
        let key = self.names.find(test.as_str())?.map(TestKey);
        if let Some(key) = key {
            self.remember_test(key, test);
        }
        Ok(key)
    }

    /// Spares the reader from looking up an ID that the caller has.
    pub fn remember_test(&mut self, key: TestKey, test: &TestId) {
        self.last_test = Some((key, test.clone()));
    }

    pub fn test_id(&mut self, key: TestKey) -> Result<TestId> {
        if let Some((last_key, test)) = &self.last_test
            && *last_key == key
        {
            return Ok(test.clone());
        }
        let test = self.names.read(key)?;
        self.remember_test(key, &test);
        Ok(test)
    }

    /// The sources of one kind, of one test or of all, in the order in which they were stored.
    pub fn sources(&mut self, kind: Kind, test: Option<&TestId>) -> Result<Vec<SourceId>> {
        match test {
            None => self.ids("SELECT id FROM sources WHERE kind = ? ORDER BY id", [kind.as_str()]),
            Some(test) => {
                let sql = "SELECT id FROM sources INDEXED BY sources_by_test WHERE test = ? AND kind = ? ORDER BY id";
                let test = self.find_test(test)?;
                self.ids(sql, params![test, kind.as_str()])
            }
        }
    }

    /// The investigations of one test or of all, oldest first.
    pub fn investigations(&mut self, test: Option<&TestId>) -> Result<Vec<SourceId>> {
        match test {
            None => {
                self.ids("SELECT id FROM sources WHERE test IS NOT NULL AND kind != 'campaign' ORDER BY at, id", [])
            }
            Some(test) => {
                let test = self.find_test(test)?;
                self.ids("SELECT id FROM sources WHERE test = ? AND kind != 'campaign' ORDER BY at, id", [test])
            }
        }
    }

    fn ids(&self, sql: &str, values: impl Params) -> Result<Vec<SourceId>> {
        Ok(self.db.prepare_cached(sql)?.query_map(values, |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn each(&mut self, scope: Scope, outputs: Outputs, mut visit: impl FnMut(Attempt) -> Result<()>) -> Result<()> {
        match scope {
            Scope::Source(source) => match *self.source(source)? {
                SourceRow { bucket, test: Some(test), .. } => {
                    let sql = select_attempts!("WHERE bucket = ? AND test = ? AND source = ? ORDER BY position");
                    self.query(sql, params![bucket, test, source], outputs, &mut visit)
                }
                SourceRow { bucket, test: None, .. } => {
                    let sql = select_attempts!("WHERE bucket = ? AND source = ? ORDER BY position");
                    self.query(sql, params![bucket, source], outputs, &mut visit)
                }
            },
            Scope::Latest { source, most } => {
                let sql =
                    select_attempts!("WHERE bucket = ? AND test = ? AND source = ? ORDER BY position DESC LIMIT ?");
                let test = self.source(source)?.test;
                self.query(sql, params![ONE_TEST_BUCKET, test, source, i64::try_from(most)?], outputs, &mut visit)
            }
            Scope::Repeated(test) => {
                let sql = select_attempts!("WHERE bucket = ? AND test = ?");
                self.query(sql, params![ONE_TEST_BUCKET, test], outputs, &mut visit)
            }
            Scope::Reported { test, after } => {
                let sql = select_attempts!("WHERE bucket = ? AND test = ? AND source > ?");
                for bucket in Kind::Report.bucket_of(after)..=self.last_report_bucket()? {
                    self.query(sql, params![bucket, test, after], outputs, &mut visit)?;
                }
                Ok(())
            }
        }
    }

    pub fn all(&mut self, scope: Scope, outputs: Outputs) -> Result<Vec<Attempt>> {
        let mut attempts = Vec::new();
        self.each(scope, outputs, |attempt| {
            attempts.push(attempt);
            Ok(())
        })?;
        Ok(attempts)
    }

    /// A test's attempts in its latest reports, in no order and without their output. It reads whole buckets
    /// until it has `enough`.
    pub fn latest_reported(&mut self, test: TestKey, enough: usize) -> Result<Vec<Attempt>> {
        let mut attempts = Vec::new();
        for bucket in (FIRST_REPORT_BUCKET..=self.last_report_bucket()?).rev() {
            if attempts.len() >= enough {
                break;
            }
            let sql = select_attempts!("WHERE bucket = ? AND test = ?");
            self.query(sql, params![bucket, test], Outputs::Skip, &mut |attempt| {
                attempts.push(attempt);
                Ok(())
            })?;
        }
        Ok(attempts)
    }

    /// Attempts by their time, without their output.
    pub fn oldest_first(&mut self, scope: Scope) -> Result<Vec<Attempt>> {
        let mut attempts = self.all(scope, Outputs::Skip)?;
        sort_by_time(&mut attempts);
        Ok(attempts)
    }

    pub fn origin(&mut self, source: SourceId) -> Result<&Origin> {
        Ok(&self.source(source)?.origin)
    }

    pub fn one(&mut self, test: TestKey, source: SourceId, position: u32, outputs: Outputs) -> Result<Option<Attempt>> {
        let bucket = self.source(source)?.bucket;
        let sql = select_attempts!("WHERE bucket = ? AND test = ? AND source = ? AND position = ?");
        let mut query = self.db.prepare_cached(sql)?;
        let mut rows = query.query(params![bucket, test, source, position])?;
        rows.next()?.map(|row| self.attempt(row, outputs)).transpose()
    }

    pub fn text(&self, id: Option<i64>) -> Result<Option<String>> {
        let Some(id) = id else { return Ok(None) };
        Ok(self.db.prepare_cached("SELECT text FROM texts WHERE id = ?")?.query_row([id], |row| row.get(0))?)
    }

    fn last_report_bucket(&mut self) -> Result<i64> {
        if let Some(bucket) = self.last_report_bucket {
            return Ok(bucket);
        }
        let last: Option<i64> =
            self.db.prepare_cached("SELECT max(bucket) FROM attempts")?.query_row([], |row| row.get(0))?;
        Ok(*self.last_report_bucket.insert(last.unwrap_or(FIRST_REPORT_BUCKET)))
    }

    fn query(
        &mut self,
        sql: &str,
        values: impl Params,
        outputs: Outputs,
        visit: &mut impl FnMut(Attempt) -> Result<()>,
    ) -> Result<()> {
        let mut query = self.db.prepare_cached(sql)?;
        let mut rows = query.query(values)?;
        while let Some(row) = rows.next()? {
            visit(self.attempt(row, outputs)?)?;
        }
        Ok(())
    }

    fn attempt(&mut self, row: &Row, outputs: Outputs) -> Result<Attempt> {
        let test = self.test_id(row.get(0)?)?;
        let context = self.context(row.get(8)?)?;
        let (failure, reason) = self.message(row.get(9)?)?;
        let output = if outputs == Outputs::Read { self.text(row.get(10)?)? } else { None };
        let db = self.db;
        let source_id = row.get(1)?;
        let source = self.source(source_id)?;
        let kept_at = Source { kind: source.kind, id: source_id, position: row.get(2)? };
        let is_reported_failure = failure.is_some() && source.bucket >= FIRST_REPORT_BUCKET;
        let own_inputs = row.get_ref(7)?.as_str_or_null()?;
        Ok(Attempt {
            test,
            source: kept_at,
            number: row.get(3)?,
            at: row.get(4)?,
            inputs: source.inputs.clone().or_else(|| own_inputs.map(Inputs::named)),
            conditions: context.conditions,
            setting: context.setting,
            variant: context.variant,
            execution: context.execution,
            status: context.status,
            outcome: columns::word(row, 5)?,
            duration_ms: row.get(6)?,
            failure,
            outage: if is_reported_failure { outages::read(db, kept_at)? } else { None },
            reason,
            peak_memory_bytes: columns::optional_size(row, 11)?,
            output: output.unwrap_or_default(),
            origin: Arc::clone(&source.origin),
        })
    }

    fn context(&mut self, id: Option<i64>) -> Result<Context> {
        let Some(id) = id else { return Ok(Context::default()) };
        if let Some(context) = self.contexts.get(&id) {
            return Ok(context.clone());
        }
        let context: Context = serde_json::from_str(&self.text(Some(id))?.unwrap_or_default())?;
        self.contexts.insert(id, context.clone());
        Ok(context)
    }

    /// Returns an attempt's failure, or its reason.
    fn message(&self, id: Option<i64>) -> Result<(Option<Failure>, Option<String>)> {
        let Some(id) = id else { return Ok((None, None)) };
        let mut query = self.db.prepare_cached(
            "SELECT text, kind, signature, frames, broad_signature, faults FROM messages WHERE id = ?",
        )?;
        query.query_row([id], |row| Ok(read_message(row)))?
    }

    fn source(&mut self, id: SourceId) -> Result<&SourceRow> {
        match self.sources.entry(id) {
            Entry::Occupied(known) => Ok(known.into_mut()),
            Entry::Vacant(unknown) => {
                let mut query = self.db.prepare_cached(
                    "SELECT kind, test, inputs, origin, record IS NOT NULL FROM sources WHERE id = ?",
                )?;
                Ok(unknown.insert(query.query_row([id], |row| Ok(read_source(self.db, id, row)))??))
            }
        }
    }
}

/// Puts the oldest first. Attempts of one moment go in the order in which they were stored. One that is dated in the
/// future would stay the latest whatever came after it, so it takes the latest time that was stored before it.
pub(super) fn sort_by_time(attempts: &mut [Attempt]) {
    attempts.sort_by_key(|attempt| (attempt.source.id, attempt.source.position));
    let now = now();
    let mut latest = attempts.iter().map(|attempt| attempt.at).fold(now, i64::min);
    for attempt in attempts.iter_mut() {
        if attempt.at > now {
            attempt.at = latest;
        }
        latest = latest.max(attempt.at);
    }
    attempts.sort_by_key(|attempt| attempt.at);
}

fn read_message(row: &Row) -> Result<(Option<Failure>, Option<String>)> {
    let message = row.get(0)?;
    let Some(signature) = row.get(2)? else { return Ok((None, Some(message))) };
    let failure = Failure {
        kind: columns::word(row, 1)?,
        message,
        signature,
        frames: columns::json(row, 3)?,
        broad_signature: row.get(4)?,
        faults: columns::json(row, 5)?,
    };
    Ok((Some(failure), None))
}

fn read_source(db: &Connection, id: SourceId, row: &Row) -> Result<SourceRow> {
    let stored_kind: Kind = columns::word(row, 0)?;
    let has_record = row.get(4)?;
    let kind = match stored_kind {
        Kind::Campaign => SourceKind::Campaign,
        Kind::Diagnosis => SourceKind::Experiment(InvestigationKind::Diagnosis),
        Kind::Verification => SourceKind::Experiment(InvestigationKind::Verification),
        Kind::Provocation => SourceKind::Experiment(InvestigationKind::Provocation),
        Kind::Blame => SourceKind::Experiment(InvestigationKind::Blame),
        Kind::Report if has_record => SourceKind::Run,
        Kind::Report => SourceKind::Report,
        Kind::Archive => SourceKind::Run,
    };
    let mut origin: Option<Origin> = columns::optional_json(row, 3)?;
    if let Some(origin) = &mut origin {
        origin.commit = origin.commit.take().map(|name| commits::fullest_name(db, name)).transpose()?;
    }
    Ok(SourceRow {
        kind,
        bucket: stored_kind.bucket_of(id),
        test: row.get(1)?,
        inputs: row.get_ref(2)?.as_str_or_null()?.map(Inputs::named),
        origin: origin.map_or_else(Origin::unknown, Arc::new),
    })
}
