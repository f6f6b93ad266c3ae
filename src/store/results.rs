//! Reads what came from reports, and keeps its summaries.

use super::Store;
use crate::model::{Identity, Millis, Origin, Reported, RunEnd, Sighting, Summary, TestId};
use anyhow::{Error, Result};
use rusqlite::{Connection, Row, Transaction, TransactionBehavior, params};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

const COLUMNS: &str =
    "report, at, attempt, outcome, execution, duration_ms, inputs, variant, status, message, signature, peak_memory";
const RESULTS: &str = "results LEFT JOIN notes ON notes.id = note";

#[derive(Default)]
struct Origins(HashMap<i64, Arc<Origin>>);

impl Origins {
    fn sighting(&mut self, db: &Connection, row: &Row) -> Result<Sighting> {
        let report = row.get(0)?;
        let origin = match self.0.get(&report) {
            Some(origin) => Arc::clone(origin),
            None => {
                let json: String = db
                    .prepare_cached("SELECT origin FROM reports WHERE id = ?")?
                    .query_row([report], |row| row.get(0))?;
                Arc::clone(self.0.entry(report).or_insert(serde_json::from_str(&json)?))
            }
        };
        let attempt = Reported {
            at: row.get(1)?,
            attempt: row.get(2)?,
            outcome: row.get_ref(3)?.as_str()?.parse().map_err(Error::msg)?,
            execution: row.get_ref(4)?.as_str()?.parse().map_err(Error::msg)?,
            duration_ms: row.get(5)?,
            inputs: row.get(6)?,
            variant: row.get(7)?,
            status: row.get(8)?,
            message: row.get::<_, Option<String>>(9)?.unwrap_or_default(),
            signature: row.get::<_, Option<String>>(10)?.filter(|it| !it.is_empty()),
            peak_memory_bytes: row.get::<_, Option<i64>>(11)?.map(i64::cast_unsigned),
        };
        Ok(Sighting { attempt, origin, report })
    }

    /// Oldest first.
    fn of_test(&mut self, db: &Connection, test: i64) -> Result<Vec<Sighting>> {
        let mut query =
            db.prepare_cached(&format!("SELECT {COLUMNS} FROM {RESULTS} WHERE test = ? ORDER BY report, sequence"))?;
        let mut sightings = query.query_and_then([test], |row| self.sighting(db, row))?.collect::<Result<Vec<_>>>()?;
        sightings.sort_by_key(|it| it.attempt.at);
        Ok(sightings)
    }
}

/// A result with all that an export says about it.
pub struct Exported {
    pub invocation: String,
    pub sequence: u32,
    pub test: TestId,
    pub identity: Option<Identity>,
    pub sighting: Sighting,
    pub output: String,
}

impl Store {
    /// Every reported test. An import deletes the summaries that it outdates, and they are made again here.
    pub fn summaries(&self, summarise: fn(&[Sighting]) -> Summary) -> Result<Vec<(TestId, Summary)>> {
        const OUTDATED: &str = "SELECT id FROM tests WHERE id NOT IN (SELECT test FROM summaries) AND EXISTS (SELECT 1 FROM results WHERE test = tests.id)";
        self.with(|db| {
            if db.prepare(OUTDATED)?.exists([])? {
                let (change, mut origins) =
                    (Transaction::new_unchecked(db, TransactionBehavior::Immediate)?, Origins::default());
                for test in db.prepare(OUTDATED)?.query_map([], |row| row.get(0))?.collect::<Result<Vec<i64>, _>>()? {
                    let summary = serde_json::to_string(&summarise(&origins.of_test(db, test)?))?;
                    db.prepare_cached("INSERT INTO summaries VALUES (?, ?)")?.execute(params![test, summary])?;
                }
                change.commit()?;
            }
            let mut query = db.prepare("SELECT name, summary FROM summaries JOIN tests ON id = test")?;
            query
                .query_and_then([], |row| {
                    Ok((row.get::<_, String>(0)?.into(), serde_json::from_str(row.get_ref(1)?.as_str()?)?))
                })?
                .collect()
        })
    }

    /// A test's reported attempts, oldest first, and the text of its latest failure.
    pub fn sightings(&self, test: &TestId) -> Result<(Vec<Sighting>, String)> {
        self.with(|db| {
            let id = db.query_row("SELECT coalesce(max(id), 0) FROM tests WHERE name = ?", [test.as_str()], |row| {
                row.get(0)
            })?;
            let sightings = Origins::default().of_test(db, id)?;
            let failure = sightings.iter().rfind(|it| it.attempt.outcome.failed()).map(|it| &it.attempt);
            let sql = "SELECT coalesce(max(output), '') FROM notes WHERE message = ? AND signature = ?";
            let output =
                db.query_row(sql, params![failure.map(|it| &it.message), failure.map(|it| &it.signature)], |row| {
                    row.get(0)
                })?;
            Ok((sightings, output))
        })
    }

    /// The invocations that are runs of ours.
    pub fn seals(&self) -> Result<std::collections::BTreeMap<String, (RunEnd, Origin)>> {
        self.with(|db| {
            let mut query = db.prepare("SELECT uuid, seal, origin FROM reports WHERE seal IS NOT NULL")?;
            let read = |row: &Row| {
                Ok((
                    row.get(0)?,
                    (
                        serde_json::from_str(row.get_ref(1)?.as_str()?)?,
                        serde_json::from_str(row.get_ref(2)?.as_str()?)?,
                    ),
                ))
            };
            query.query_and_then([], read)?.collect()
        })
    }

    /// The tests that came before this one in the latest report in which it failed.
    pub fn order_of_failure(&self, test: &TestId) -> Result<Vec<TestId>> {
        self.with(|db| { let mut query = db.prepare(
                "WITH failure AS (SELECT report, sequence FROM results JOIN tests ON id = test
                                  WHERE name = ? AND outcome IN ('fail', 'timeout', 'fatal') ORDER BY at DESC LIMIT 1)
                 SELECT name FROM failure CROSS JOIN tests CROSS JOIN results ON test = id AND results.report = failure.report
                 WHERE results.sequence < failure.sequence ORDER BY results.sequence")?;
query.query_and_then([test.as_str()], |row| Ok(row.get::<_, String>(0)?.into()))?.collect() })
    }

    /// The tests that have ever failed, in a report or a campaign.
    pub fn once_failed(&self) -> Result<HashSet<TestId>> {
        self.with(|db| {
            let mut query = db.prepare(
                "SELECT name FROM tests WHERE id IN (
                     SELECT test FROM results INDEXED BY failed_results WHERE outcome IN ('fail', 'timeout', 'fatal')
                     UNION SELECT test FROM campaigns JOIN counts ON campaign = id WHERE outcome != 'pass')",
            )?;
            query.query_and_then([], |row| Ok(row.get::<_, String>(0)?.into()))?.collect()
        })
    }

    /// A test's own ID, and those of its parameters and subtests.
    pub fn cases_of(&self, test: &TestId) -> Result<Vec<TestId>> {
        self.with(|db| {
            let mut query = db.prepare_cached("SELECT name FROM tests WHERE name BETWEEN ?1 AND ?1 || '\\'")?;
            let names = query
                .query_map([test.as_str()], |row| row.get::<_, String>(0).map(TestId::from))?
                .collect::<Result<Vec<_>, _>>()?;
            Ok(names.into_iter().filter(|name| test.covers(name)).collect())
        })
    }

    /// Of one invocation, or of all.
    pub fn each_result(&self, only: Option<&str>, mut each: impl FnMut(Exported) -> Result<()>) -> Result<()> {
        let (db, mut origins) = (&self.db, Origins::default());
        let mut query = db.prepare(&format!(
            "SELECT {COLUMNS}, uuid, sequence, name, identity, output FROM {RESULTS}
             JOIN reports ON reports.id = report JOIN tests ON tests.id = test
             WHERE ?1 IS NULL OR uuid = ?1 ORDER BY report, sequence"
        ))?;
        let mut rows = query.query([only])?;
        while let Some(row) = rows.next()? {
            let identity = row.get_ref(15)?.as_str_or_null()?.map(serde_json::from_str).transpose()?;
            let (test, output) =
                (row.get::<_, String>(14)?.into(), row.get::<_, Option<String>>(16)?.unwrap_or_default());
            each(Exported {
                invocation: row.get(12)?,
                sequence: row.get(13)?,
                test,
                identity,
                sighting: origins.sighting(db, row)?,
                output,
            })?;
        }
        Ok(())
    }

    /// The one thing that deletes. A campaign goes whole. Returns how many attempts went.
    pub fn prune(&self, before: Millis) -> Result<usize> {
        const OLD: &str = "(SELECT id FROM campaigns WHERE started_at < ?1)";
        let pruned = self.with(|db| {
            let change = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
            let delete = |what: &str| db.execute(&format!("DELETE FROM {what}"), [before]);
            delete("summaries WHERE test IN (SELECT test FROM results WHERE at < ?1)")?;
            let pruned = delete("results WHERE at < ?1")? + delete(&format!("attempts WHERE campaign IN {OLD}"))?;
            delete("inquiries WHERE at < ?1")?;
            delete("runs WHERE started_at < ?1 AND uuid NOT IN (SELECT run FROM pins)")?;
            delete(&format!("counts WHERE campaign IN {OLD}"))?;
            delete(&format!("campaigns WHERE id IN {OLD}"))?;
            db.execute_batch(
                "DELETE FROM reports WHERE id NOT IN (SELECT report FROM results);
                 DELETE FROM notes WHERE id NOT IN (SELECT note FROM results WHERE note IS NOT NULL);
                 DELETE FROM outputs WHERE id NOT IN (SELECT output FROM attempts WHERE output IS NOT NULL);",
            )?;
            change.commit()?;
            Ok(pruned)
        })?;
        self.announce();
        Ok(pruned)
    }
}
