//! Deletes old history. Nothing else ever deletes an attempt.

use super::Store;
use super::sources::{self, Kind, NewSource};
use crate::model::{Millis, SourceId};
use anyhow::Result;
use rusqlite::{Connection, params};

/// Campaigns and investigations that began before the time `?1`. Each goes whole.
const OLD_SOURCES: &str = "(SELECT id FROM sources WHERE at < ?1)";

/// Attempts in reports that ended before the time `?1`.
const OLD_REPORTED: &str = "bucket > 0 AND at < ?1";

impl Store {
    /// Deletes what is older than `before`, apart from pinned runs. Returns how many attempts left the history.
    pub fn prune(&self, before: Millis) -> Result<usize> {
        let pruned = self.write(|writer| {
            let db = writer.db();
            delete_runs(db, before)?;
            archive_for_remaining_runs(db, before)?;
            let pruned = delete_attempts(db, before)?;
            delete_what_nothing_uses(db)?;
            Ok(pruned)
        })?;
        self.announce();
        Ok(pruned)
    }
}

fn delete_runs(db: &Connection, before: Millis) -> Result<()> {
    db.execute("DELETE FROM runs WHERE started_at < ? AND uuid NOT IN (SELECT run FROM pins)", [before])?;
    Ok(db.execute_batch(
        "DELETE FROM run_tests WHERE run NOT IN (SELECT id FROM runs);
         DELETE FROM run_parts WHERE run NOT IN (SELECT id FROM runs);",
    )?)
}

/// A run that stays must stay whole, so each of its sources that is about to lose attempts is copied first.
fn archive_for_remaining_runs(db: &Connection, before: Millis) -> Result<()> {
    let mut query = db.prepare(&format!(
        "SELECT id, kind FROM sources WHERE id IN (SELECT source FROM run_parts)
         AND (at < ?1 OR id IN (SELECT source FROM attempts WHERE {OLD_REPORTED}))"
    ))?;
    let threatened: Vec<(SourceId, Kind)> = query
        .query_and_then([before], |row| Ok((row.get(0)?, super::columns::word(row, 1)?)))?
        .collect::<Result<_>>()?;
    for (source, kind) in threatened {
        let archive = sources::find_or_insert(db, &NewSource::of(Kind::Archive))?;
        db.execute(
            "INSERT INTO attempts
             SELECT ?, test, ?, position, number, at, outcome, duration_ms, inputs, context, message, output, peak_memory
             FROM attempts WHERE bucket = ? AND source = ?",
            params![Kind::Archive.bucket_of(archive), archive, kind.bucket_of(source), source],
        )?;
        db.execute("UPDATE run_parts SET source = ? WHERE source = ?", [archive, source])?;
    }
    Ok(())
}

fn delete_attempts(db: &Connection, before: Millis) -> Result<usize> {
    let execute = |sql: String| db.execute(&sql, [before]);
    execute(format!(
        "REPLACE INTO summaries (test, is_outdated) SELECT DISTINCT test, TRUE FROM attempts WHERE {OLD_REPORTED}"
    ))?;
    let reported = execute(format!("DELETE FROM attempts WHERE {OLD_REPORTED}"))?;
    let repeated = execute(format!("DELETE FROM attempts WHERE bucket = 0 AND source IN {OLD_SOURCES}"))?;
    execute(format!("DELETE FROM counts WHERE source IN {OLD_SOURCES}"))?;
    execute(format!("DELETE FROM sources WHERE id IN {OLD_SOURCES}"))?;
    Ok(reported + repeated)
}

fn delete_what_nothing_uses(db: &Connection) -> Result<()> {
    Ok(db.execute_batch(
        "DELETE FROM attempts WHERE bucket < 0 AND source NOT IN (SELECT source FROM run_parts);
         DELETE FROM sources WHERE kind IN ('report', 'archive') AND id NOT IN (SELECT source FROM attempts);
         DELETE FROM changes;
         DELETE FROM outages WHERE source NOT IN (SELECT id FROM sources);
         DELETE FROM messages WHERE id NOT IN (SELECT message FROM attempts WHERE message IS NOT NULL);
         DELETE FROM texts WHERE id NOT IN (
             SELECT output FROM attempts WHERE output IS NOT NULL
             UNION SELECT context FROM attempts WHERE context IS NOT NULL
             UNION SELECT variant FROM run_tests WHERE variant IS NOT NULL
             UNION SELECT reason FROM run_tests WHERE reason IS NOT NULL
             UNION SELECT selected_because FROM run_tests WHERE selected_because IS NOT NULL);",
    )?)
}
