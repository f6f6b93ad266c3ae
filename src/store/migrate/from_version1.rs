//! Moves the content of a version 1 history into the current tables.
//!
//! Version 1 kept campaigns' attempts in `attempts`, reports' in `results`, and a second copy of each run's in
//! the run's own row. It kept only the conclusions of investigations, in `inquiries`.

use crate::model::diagnosis::Investigation;
use crate::model::{Attempt, Campaign, Class, Identity, Inputs, Outcome, Run, RunAttempt, RunTest, SourceId};
use crate::model::{Tally, TestId};
use crate::store::columns;
use crate::store::names::TestKey;
use crate::store::sources::{self, Kind, NewSource};
use crate::store::writer::Writer;
use crate::store::{campaigns, investigations, runs};
use anyhow::{Context, Result};
use flate2::read::DeflateDecoder;
use rusqlite::{Connection, Row};
use serde::Deserialize;
use std::collections::HashMap;
use std::io::Read;

const OLD_TABLES: [&str; 12] = [
    "tests",
    "campaigns",
    "outputs",
    "attempts",
    "counts",
    "reports",
    "notes",
    "results",
    "summaries",
    "runs",
    "pins",
    "inquiries",
];

/// Runs inside the caller's transaction.
pub(super) fn migrate(db: &Connection, schema: &str) -> Result<()> {
    db.execute_batch("DROP TRIGGER count_attempt; DROP TRIGGER runs_never_change")?;
    for table in OLD_TABLES {
        db.execute_batch(&format!("ALTER TABLE {table} RENAME TO old_{table}"))?;
    }
    db.execute_batch(schema)?;

    let mut writer = Writer::new(db);
    let tests = move_tests(&mut writer)?;
    move_campaigns(&mut writer)?;
    move_investigations(&mut writer)?;
    let reports = move_reports(db)?;
    move_results(&mut writer, &tests, &reports)?;
    move_runs(&mut writer)?;
    db.execute_batch("INSERT INTO pins SELECT series, run FROM old_pins")?;

    for table in OLD_TABLES {
        db.execute_batch(&format!("DROP TABLE old_{table}"))?;
    }
    Ok(())
}

fn each_row(db: &Connection, sql: &str, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
    db.prepare(sql)?.query_and_then([], visit)?.collect()
}

/// Returns each test's new key by its old row number.
fn move_tests(writer: &mut Writer) -> Result<HashMap<i64, TestKey>> {
    let mut keys = HashMap::new();
    each_row(writer.db(), "SELECT id, name, identity FROM old_tests ORDER BY id", |row| {
        let name = TestId::parse(row.get_ref(1)?.as_str()?);
        let key = match columns::optional_json::<Identity>(row, 2)? {
            Some(identity) => writer.reported_test(&name, &identity)?,
            None => writer.test(&name)?,
        };
        keys.insert(row.get(0)?, key);
        Ok(())
    })?;
    Ok(keys)
}

fn move_campaigns(writer: &mut Writer) -> Result<()> {
    let db = writer.db();
    let mut attempts = db.prepare(
        "SELECT number, outcome, conditions, ended_at, duration_ms, message, signature, peak_memory, text
         FROM old_attempts LEFT JOIN old_outputs ON old_outputs.id = output WHERE campaign = ? ORDER BY number",
    )?;
    each_row(db, "SELECT id, uuid, record FROM old_campaigns ORDER BY id", |row| {
        let campaign: Campaign = columns::json(row, 2)?;
        let source = campaigns::insert(writer, row.get_ref(1)?.as_str()?, &campaign)?;
        let test = writer.test(&campaign.test)?;
        let mut rows = attempts.query([row.get::<_, i64>(0)?])?;
        while let Some(row) = rows.next()? {
            let attempt = campaign_attempt(row, &campaign.test)?;
            writer.add_counted(source, attempt.number, test, &attempt)?;
        }
        Ok(())
    })
}

fn campaign_attempt(row: &Row, test: &TestId) -> Result<Attempt> {
    let attempt = Attempt {
        number: row.get(0)?,
        setting: columns::json(row, 2)?,
        duration_ms: row.get(4)?,
        peak_memory_bytes: columns::optional_size(row, 7)?,
        output: row.get::<_, Option<String>>(8)?.unwrap_or_default(),
        ..Attempt::new(test.clone(), columns::word(row, 1)?, row.get(3)?)
    };
    Ok(attempt.explained(row.get(5)?, row.get(6)?))
}

fn move_investigations(writer: &mut Writer) -> Result<()> {
    each_row(writer.db(), "SELECT uuid, record FROM old_inquiries ORDER BY rowid", |row| {
        let investigation: Investigation = columns::json(row, 1)?;
        investigations::insert(writer, row.get_ref(0)?.as_str()?, &investigation)?;
        Ok(())
    })
}

/// Returns each report's new source by its old row number.
fn move_reports(db: &Connection) -> Result<HashMap<i64, SourceId>> {
    let mut ids = HashMap::new();
    each_row(db, "SELECT id, uuid, digest, origin, seal FROM old_reports ORDER BY id", |row| {
        let source = NewSource {
            uuid: row.get_ref(1)?.as_str_or_null()?,
            digest: row.get_ref(2)?.as_str_or_null()?,
            origin: row.get(3)?,
            record: row.get(4)?,
            ..NewSource::of(Kind::Report)
        };
        ids.insert(row.get(0)?, sources::find_or_insert(db, &source)?);
        Ok(())
    })?;
    Ok(ids)
}

fn move_results(writer: &mut Writer, tests: &HashMap<i64, TestKey>, reports: &HashMap<i64, SourceId>) -> Result<()> {
    let sql = "SELECT test, report, sequence, at, attempt, outcome, execution, duration_ms, inputs, variant, status,
                      peak_memory, message, nullif(signature, ''), output
               FROM old_results LEFT JOIN old_notes ON old_notes.id = note";
    // The writer takes the test from its key, so no attempt needs its name.
    let unnamed = TestId::default();
    each_row(writer.db(), sql, |row| {
        let test = *tests.get(&row.get(0)?).context("a result's test is missing")?;
        let source = *reports.get(&row.get(1)?).context("a result's report is missing")?;
        let attempt = Attempt {
            number: row.get(4)?,
            execution: columns::word(row, 6)?,
            duration_ms: row.get(7)?,
            inputs: row.get_ref(8)?.as_str_or_null()?.map(Inputs::named),
            variant: row.get(9)?,
            status: row.get(10)?,
            peak_memory_bytes: columns::optional_size(row, 11)?,
            output: row.get::<_, Option<String>>(14)?.unwrap_or_default(),
            ..Attempt::new(unnamed.clone(), columns::word(row, 5)?, row.get(3)?)
        };
        let message = row.get::<_, Option<String>>(12)?.unwrap_or_default();
        writer.add(Kind::Report, source, row.get(2)?, test, &attempt.explained(message, row.get(13)?))?;
        Ok(())
    })
}

/// A test within a run, as version 1 stored it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct OldRunTest {
    id: TestId,
    variant: Option<String>,
    class: Class,
    attempts: Vec<OldRunAttempt>,
    blocks: bool,
    reason: Option<String>,
    flaked_before: Option<Tally>,
    selected_because: Option<String>,
}

#[derive(Deserialize)]
struct OldRunAttempt {
    outcome: Outcome,
    #[serde(default)]
    part: u32,
    duration_ms: f64,
    #[serde(default)]
    message: String,
    #[serde(default)]
    signature: Option<String>,
    #[serde(default)]
    output: String,
}

/// Version 1 did not record which results a run was made from, so each run's attempts go into its archive.
fn move_runs(writer: &mut Writer) -> Result<()> {
    each_row(writer.db(), "SELECT record, tests FROM old_runs ORDER BY id", |row| {
        let run: Run = columns::json(row, 0)?;
        let mut json = Vec::new();
        DeflateDecoder::new(row.get_ref(1)?.as_blob()?).read_to_end(&mut json)?;
        let old_tests: Vec<OldRunTest> = serde_json::from_slice(&json)?;
        let tests: Vec<RunTest> = old_tests.into_iter().map(|test| run_test(test, &run)).collect();
        runs::insert(writer, &run, &tests)
    })
}

fn run_test(old: OldRunTest, run: &Run) -> RunTest {
    let mut attempts = Vec::new();
    for (old_attempt, number) in old.attempts.into_iter().zip(1..) {
        let attempt = Attempt {
            number,
            variant: old.variant.clone(),
            duration_ms: old_attempt.duration_ms,
            output: old_attempt.output,
            ..Attempt::new(old.id.clone(), old_attempt.outcome, run.started_at)
        };
        let attempt = attempt.explained(old_attempt.message, old_attempt.signature);
        attempts.push(RunAttempt { part: old_attempt.part, attempt });
    }
    RunTest {
        id: old.id,
        variant: old.variant,
        class: old.class,
        attempts,
        blocks: old.blocks,
        reason: old.reason,
        flaked_before: old.flaked_before,
        selected_because: old.selected_because,
    }
}
