//! The rows of the summary cache.

use crate::model::{
    FailureGroup, Lapses, Millis, Precedent, RecentRuns, RunResult, Signal, SourceId, Summary, Tally, TestId,
};
use crate::store::columns;
use crate::store::names::TestKey;
use crate::store::reader::{Outputs, Reader};
use anyhow::Result;
use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

type Branches = BTreeSet<String>;

/// A proof's attempts, each as its source and its position there.
type ProofKeys = Vec<(i64, u32)>;

/// A [`Summary`] as JSON. It refers to its proof, and its branches and its runs are columns of their own.
#[derive(Serialize, Deserialize)]
struct StoredSummary {
    tally: Tally,
    outage_fails: u32,
    skips: u32,
    replays: u32,
    last_at: Millis,
    signal: Option<Signal>,
    proof: ProofKeys,
    time_lost_ms: f64,
    failures: Vec<FailureGroup>,
    status: Option<String>,
    precedent: Precedent,
    #[serde(default, skip_serializing_if = "Lapses::is_empty")]
    lapses: Lapses,
}

impl StoredSummary {
    fn pack(summary: Summary, proof: ProofKeys) -> Self {
        Self {
            tally: summary.tally,
            outage_fails: summary.outage_fails,
            skips: summary.skips,
            replays: summary.replays,
            last_at: summary.last_at,
            signal: summary.signal,
            proof,
            time_lost_ms: summary.time_lost_ms,
            failures: summary.failures,
            status: summary.status,
            precedent: summary.precedent,
            lapses: summary.lapses,
        }
    }

    /// The summary without its proof and its branches, and the keys of that proof.
    fn unpack(self, runs: &[u8]) -> (Summary, ProofKeys) {
        let summary = Summary {
            tally: self.tally,
            outage_fails: self.outage_fails,
            skips: self.skips,
            replays: self.replays,
            last_at: self.last_at,
            runs: unpack_runs(runs),
            signal: self.signal,
            proof: Vec::new(),
            time_lost_ms: self.time_lost_ms,
            failures: self.failures,
            branches: Arc::default(),
            status: self.status,
            precedent: self.precedent,
            lapses: self.lapses,
        };
        (summary, self.proof)
    }
}

/// Each run becomes its fields in little-endian bytes, one after another. As JSON the runs would be most
/// of a summary, and reading them would be most of the time that it takes to open the history.
fn pack_runs(runs: &[RunResult]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for run in runs {
        bytes.extend_from_slice(&run.at.to_le_bytes());
        bytes.extend_from_slice(&run.fails.to_le_bytes());
        bytes.extend_from_slice(&run.place.to_le_bytes());
        bytes.push(run.is_outage.into());
    }
    bytes
}

fn unpack_runs(mut bytes: &[u8]) -> Vec<RunResult> {
    let mut runs = Vec::with_capacity(bytes.len() / (size_of::<Millis>() + 2 * size_of::<u32>() + size_of::<bool>()));
    while let Some((at, rest)) = bytes.split_first_chunk()
        && let Some((fails, rest)) = rest.split_first_chunk()
        && let Some((place, rest)) = rest.split_first_chunk()
        && let Some((&is_outage, rest)) = rest.split_first()
    {
        runs.push(RunResult {
            at: Millis::from_le_bytes(*at),
            fails: u32::from_le_bytes(*fails),
            place: u32::from_le_bytes(*place),
            is_outage: is_outage != 0,
        });
        bytes = rest;
    }
    runs
}

/// One test's row, unpacked.
pub(super) struct SummaryRow {
    pub is_outdated: bool,
    /// This lacks its proof and its branches, which the next two fields refer to.
    pub summary: Summary,
    proof: ProofKeys,
    branches: Option<i64>,
}

pub(super) enum Cached {
    /// The test has no attempt that the summaries cover.
    Nothing,
    /// Its summary is waiting to be made afresh.
    Discarded,
    Row(Box<SummaryRow>),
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

    pub fn read(&self, test: TestKey) -> Result<Cached> {
        let mut query =
            self.db.prepare_cached("SELECT is_outdated, branches, summary, runs FROM summaries WHERE test = ?")?;
        let mut rows = query.query([test])?;
        let Some(row) = rows.next()? else { return Ok(Cached::Nothing) };
        let Some(stored) = columns::optional_json::<StoredSummary>(row, 2)? else { return Ok(Cached::Discarded) };
        let (summary, proof) = stored.unpack(row.get_ref(3)?.as_blob()?);
        Ok(Cached::Row(Box::new(SummaryRow { is_outdated: row.get(0)?, branches: row.get(1)?, summary, proof })))
    }

    /// Stores a summary that was made from all of a test's attempts.
    pub fn write_whole(&mut self, test: TestKey, mut summary: Summary) -> Result<()> {
        let proof = summary.proof.iter().map(|attempt| (attempt.source.id.0, attempt.source.position)).collect();
        let branches = Arc::unwrap_or_clone(std::mem::take(&mut summary.branches));
        self.write(test, SummaryRow { is_outdated: false, summary, proof, branches: None }, branches)
    }

    /// Stores a row, with `more_branches` besides those that it has.
    pub fn write(&mut self, test: TestKey, row: SummaryRow, more_branches: Branches) -> Result<()> {
        let branches = self.grow_branches(row.branches, more_branches)?;
        let has_failed = row.summary.tally.fails > 0;
        let recent = row.summary.recent_runs();
        let runs = pack_runs(&row.summary.runs);
        let json = serde_json::to_string(&StoredSummary::pack(row.summary, row.proof))?;
        let mut replace = self.db.prepare_cached("REPLACE INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
        replace.execute(params![test, row.is_outdated, has_failed, recent.runs, recent.fails, branches, json, runs])?;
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
        "SELECT test, parent, part, branches, summary, runs FROM summaries JOIN names ON id = test
         WHERE summary IS NOT NULL",
    )?;
    let mut rows = query.query([])?;
    let mut branch_sets: HashMap<Option<i64>, Arc<Branches>> = HashMap::new();
    let mut summaries = Vec::new();
    while let Some(row) = rows.next()? {
        let key = row.get(0)?;
        let test = reader.names.join(row.get(1)?, row.get_ref(2)?.as_str()?)?;
        let (mut summary, proof) = columns::json::<StoredSummary>(row, 4)?.unpack(row.get_ref(5)?.as_blob()?);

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

pub(super) fn read_recent_runs_of_failed(reader: &mut Reader) -> Result<HashMap<TestId, Option<RecentRuns>>> {
    let mut query = reader.db().prepare(
        "SELECT parent, part, recent_runs, recent_fails FROM summaries JOIN names ON id = test
         WHERE has_failed IS NOT FALSE",
    )?;
    let tests = query.query_and_then([], |row| {
        let test = reader.names.join(row.get(0)?, row.get_ref(1)?.as_str()?)?;
        let Some(runs) = row.get(2)? else { return Ok((test, None)) };
        Ok((test, Some(RecentRuns { runs, fails: row.get(3)? })))
    })?;
    tests.collect()
}
