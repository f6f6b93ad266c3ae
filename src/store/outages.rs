//! Which failures were part of an outage. Like the summaries, this is worked out from the attempts.

use super::reader::{Outputs, Reader};
use super::{Store, summaries};
use crate::model::{Attempt, Outage, Source, SourceId};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};
use std::collections::HashMap;

/// Picks out the failures that were part of an outage. They come report by report.
pub type FindOutages = fn(&[Attempt]) -> Vec<(Source, Outage)>;

/// The shards of a run may be imported one at a time, so this many earlier reports are looked at too.
const EARLIER_REPORTS: i64 = 64;

/// The text of the condition must be that of the index `reported_failures`, or SQLite would not use it.
const FAILURES: &str = "SELECT test, source, position FROM attempts INDEXED BY reported_failures
    WHERE bucket > 0 AND outcome IN ('fail', 'timeout', 'fatal') AND source > ? ORDER BY source, position";

/// Marks the outages in the reports that were stored after the source `after`.
pub(super) fn mark_new(reader: &mut Reader, after: SourceId, find: FindOutages) -> Result<()> {
    let db = reader.db();
    if !db.prepare_cached(FAILURES)?.exists([after])? {
        return Ok(());
    }
    let mut query = db.prepare_cached(FAILURES)?;
    let rows = query.query_map([after.0 - EARLIER_REPORTS], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
    let rows: Vec<(_, SourceId, u32)> = rows.collect::<Result<_, _>>()?;

    let mut new_commits = Vec::new();
    for report in rows.chunk_by(|one, other| one.1 == other.1).map(|rows| rows[0].1).filter(|&report| report > after) {
        new_commits.push(reader.origin(report)?.commit.clone());
    }
    let mut failures = Vec::new();
    let mut tests = HashMap::new();
    for (test, report, position) in rows {
        if report > after || new_commits.contains(&reader.origin(report)?.commit) {
            let failure = reader.one(test, report, position, Outputs::Skip)?;
            failures.extend(failure.filter(Attempt::is_trial));
            tests.insert((report, position), test);
        }
    }

    let mut insert = db.prepare_cached("REPLACE INTO outages VALUES (?, ?, ?, ?)")?;
    for (source, outage) in find(&failures) {
        if source.id <= after && read(db, source)?.is_none() {
            summaries::discard(db, tests[&(source.id, source.position)])?;
        }
        insert.execute(params![source.id, source.position, outage.tests, outage.names_a_service])?;
    }
    Ok(())
}

pub(super) fn read(db: &Connection, failure: Source) -> Result<Option<Outage>> {
    let mut query =
        db.prepare_cached("SELECT tests, names_a_service FROM outages WHERE source = ? AND position = ?")?;
    let outage = query.query_row(params![failure.id, failure.position], |row| {
        Ok(Outage { tests: row.get(0)?, names_a_service: row.get(1)? })
    });
    Ok(outage.optional()?)
}

impl Store {
    /// Fills in the `outage` of attempts that were stored and not read back. Catch up the summaries first.
    pub fn fill_in_outages<'a>(&self, attempts: impl Iterator<Item = &'a mut Attempt>) -> Result<()> {
        self.read(|reader| {
            for failure in attempts.filter(|attempt| attempt.outcome.failed()) {
                failure.outage = read(reader.db(), failure.source)?;
            }
            Ok(())
        })
    }
}
