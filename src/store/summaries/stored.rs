//! The rows of the summary cache.

use crate::model::{Attempt, FailureGroup, Millis, Precedent, RunResult, Signal, SourceId, Summary, Tally, TestId};
use crate::store::columns;
use crate::store::names::TestKey;
use crate::store::reader::{Outputs, Reader};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

type Branches = BTreeSet<String>;

/// A proof's attempts, each as its source and its position there.
type ProofKeys = Vec<(i64, u32)>;

/// A [`Summary`] as JSON. It refers to its proof, and its branches are a column of their own.
#[derive(Serialize, Deserialize)]
struct StoredSummary {
    tally: Tally,
    skips: u32,
    replays: u32,
    last_at: Millis,
    /// Each run's time and its number of failures.
    runs: Vec<(Millis, u32)>,
    signal: Option<Signal>,
    proof: ProofKeys,
    time_lost_ms: f64,
    failures: Vec<FailureGroup>,
    status: Option<String>,
    precedent: Precedent,
}

impl StoredSummary {
    fn new(summary: &Summary, proof: ProofKeys) -> Self {
        Self {
            tally: summary.tally,
            skips: summary.skips,
            replays: summary.replays,
            last_at: summary.last_at,
            runs: summary.runs.iter().map(|run| (run.at, run.fails)).collect(),
            signal: summary.signal,
            proof,
            time_lost_ms: summary.time_lost_ms,
            failures: summary.failures.clone(),
            status: summary.status.clone(),
            precedent: summary.precedent.clone(),
        }
    }

    /// The summary without its proof and its branches, and the keys of that proof.
    fn unpack(self) -> (Summary, ProofKeys) {
        let summary = Summary {
            tally: self.tally,
            skips: self.skips,
            replays: self.replays,
            last_at: self.last_at,
            runs: self.runs.into_iter().map(|(at, fails)| RunResult { at, fails }).collect(),
            signal: self.signal,
            proof: Vec::new(),
            time_lost_ms: self.time_lost_ms,
            failures: self.failures,
            branches: Arc::default(),
            status: self.status,
            precedent: self.precedent,
        };
        (summary, self.proof)
    }
}

/// One test's row, on its way to being extended.
pub(super) struct SummaryRow {
    is_outdated: bool,
    branches: Option<i64>,
    summary: Option<StoredSummary>,
}

impl SummaryRow {
    /// Returns false if there is no summary to extend, because it is waiting to be made afresh.
    pub fn extend(&mut self, attempts: &[Attempt], extend: fn(&mut Summary, &[Attempt]) -> bool) -> bool {
        let Some(stored) = self.summary.take() else { return false };
        let (mut summary, proof) = stored.unpack();
        self.is_outdated |= !extend(&mut summary, attempts);
        self.summary = Some(StoredSummary::new(&summary, proof));
        true
    }
}

/// The step of adding some branches to a stored set, or to none.
#[derive(PartialEq, Eq, Hash)]
struct Growth {
    set: Option<i64>,
    added: Branches,
}

pub(super) struct SummaryTable<'a> {
    db: &'a Connection,
    /// The set that each step has led to. Most tests take the same step.
    grown_sets: HashMap<Growth, i64>,
}

impl<'a> SummaryTable<'a> {
    pub fn new(db: &'a Connection) -> Self {
        Self { db, grown_sets: HashMap::new() }
    }

    pub fn read(&self, test: TestKey) -> Result<Option<SummaryRow>> {
        let mut query =
            self.db.prepare_cached("SELECT is_outdated, branches, summary FROM summaries WHERE test = ?")?;
        let read = |row: &rusqlite::Row| {
            Ok(SummaryRow { is_outdated: row.get(0)?, branches: row.get(1)?, summary: columns::optional_json(row, 2)? })
        };
        query.query_row([test], |row| Ok(read(row))).optional()?.transpose()
    }

    /// Stores a summary that was made from all of a test's attempts.
    pub fn write_whole(&mut self, test: TestKey, summary: &Summary) -> Result<()> {
        let proof = summary.proof.iter().map(|attempt| (attempt.source.id.0, attempt.source.position)).collect();
        let row = SummaryRow { is_outdated: false, branches: None, summary: Some(StoredSummary::new(summary, proof)) };
        self.write(test, row, Branches::clone(&summary.branches))
    }

    /// Stores a row, with `more_branches` besides those that it has.
    pub fn write(&mut self, test: TestKey, row: SummaryRow, more_branches: Branches) -> Result<()> {
        let branches = self.grow_branches(row.branches, more_branches)?;
        let has_failed = row.summary.as_ref().is_some_and(|summary| summary.tally.fails > 0);
        let summary = row.summary.as_ref().map(serde_json::to_string).transpose()?;
        let mut replace = self.db.prepare_cached("REPLACE INTO summaries VALUES (?, ?, ?, ?, ?)")?;
        replace.execute(params![test, row.is_outdated, has_failed, branches, summary])?;
        Ok(())
    }

    pub fn delete(&self, test: TestKey) -> Result<()> {
        self.db.prepare_cached("DELETE FROM summaries WHERE test = ?")?.execute([test])?;
        Ok(())
    }

    pub fn delete_unused_branch_sets(&self) -> Result<()> {
        let sql = "DELETE FROM branch_sets WHERE id NOT IN (SELECT branches FROM summaries WHERE branches IS NOT NULL)";
        Ok(self.db.execute_batch(sql)?)
    }

    fn grow_branches(&mut self, set: Option<i64>, added: Branches) -> Result<Option<i64>> {
        if added.is_empty() {
            return Ok(set);
        }
        let step = Growth { set, added };
        if let Some(&grown) = self.grown_sets.get(&step) {
            return Ok(Some(grown));
        }
        let mut branches = read_branches(self.db, set)?;
        branches.extend(step.added.iter().cloned());
        let grown = columns::intern(self.db, "branch_sets", &serde_json::to_string(&branches)?)?;
        self.grown_sets.insert(step, grown);
        Ok(Some(grown))
    }
}

fn read_branches(db: &Connection, set: Option<i64>) -> Result<Branches> {
    let Some(set) = set else { return Ok(Branches::new()) };
    db.prepare_cached("SELECT text FROM branch_sets WHERE id = ?")?.query_row([set], |row| Ok(columns::json(row, 0)))?
}

pub(super) fn read_all(reader: &mut Reader) -> Result<Vec<(TestId, Summary)>> {
    let db = reader.db();
    let mut query = db.prepare(
        "SELECT test, parent, part, branches, summary FROM summaries JOIN names ON id = test WHERE summary IS NOT NULL",
    )?;
    let mut rows = query.query([])?;
    let mut branch_sets: HashMap<Option<i64>, Arc<Branches>> = HashMap::new();
    let mut summaries = Vec::new();
    while let Some(row) = rows.next()? {
        let key = row.get(0)?;
        let test = reader.names.join(row.get(1)?, row.get_ref(2)?.as_str()?)?;
        let (mut summary, proof) = columns::json::<StoredSummary>(row, 4)?.unpack();

        let set = row.get(3)?;
        summary.branches = match branch_sets.get(&set) {
            Some(branches) => Arc::clone(branches),
            None => Arc::clone(branch_sets.entry(set).or_insert(Arc::new(read_branches(db, set)?))),
        };

        reader.remember_test(key, &test);
        summary.proof.reserve_exact(proof.len());
        for (source, position) in proof {
            summary.proof.extend(reader.one(key, SourceId(source), position, Outputs::Skip)?);
        }
        summaries.push((test, summary));
    }
    Ok(summaries)
}

pub(super) fn read_counts_of_failed(reader: &mut Reader) -> Result<HashMap<TestId, Option<Summary>>> {
    let mut query = reader.db().prepare(
        "SELECT parent, part, summary FROM summaries JOIN names ON id = test WHERE has_failed OR summary IS NULL",
    )?;
    let summaries = query.query_and_then([], |row| {
        let test = reader.names.join(row.get(0)?, row.get_ref(1)?.as_str()?)?;
        let stored: Option<StoredSummary> = columns::optional_json(row, 2)?;
        Ok((test, stored.map(|stored| Summary { signal: None, ..stored.unpack().0 })))
    })?;
    summaries.collect()
}
