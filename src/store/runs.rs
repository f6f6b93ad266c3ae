//! Runs, which are written once, and the pins that make some of them baselines.
//!
//! A run holds what was made of each test, and refers to the attempts. An attempt that the history does not hold
//! just as the run saw it goes into an *archive*: a source that only this run refers to.

use super::names::TestKey;
use super::reader::{Outputs, Reader};
use super::sources::{self, Kind, NewSource};
use super::writer::Writer;
use super::{Store, columns};
use crate::model::{
    Attempt, Class, Millis, Run, RunAttempt, RunTest, RunVerdicts, SourceId, SourceKind, TestId, Verdict,
};
use anyhow::{Context, Result};
use rusqlite::{Row, params};
use std::collections::{BTreeMap, HashMap};

/// An attempt's part, and its position in that part's source.
type Reference = (u32, u32);

/// The archive that takes the attempts of one part of a run.
struct Archive {
    source: SourceId,
    filled: u32,
}

pub(super) fn insert(writer: &mut Writer, run: &Run, tests: &[RunTest]) -> Result<()> {
    let db = writer.db();
    let mut insert_run = db.prepare_cached(
        "INSERT INTO runs (uuid, started_at, series, branch, is_complete, record) VALUES (?, ?, ?, ?, ?, ?)",
    )?;
    let record = serde_json::to_string(run)?;
    let row = insert_run.insert(params![run.id, run.started_at, run.series, run.branch, run.is_complete(), record])?;

    let keys = tests.iter().map(|test| writer.test(&test.id)).collect::<Result<Vec<_>>>()?;
    let mut archives = HashMap::new();
    for (part, stored_in) in stored_parts(&mut Reader::new(db), tests, &keys)? {
        let source = match stored_in {
            Some(source) => source,
            None => sources::find_or_insert(db, &NewSource::of(Kind::Archive))?,
        };
        db.prepare_cached("INSERT INTO run_parts VALUES (?, ?, ?)")?.execute(params![row, part, source])?;
        if stored_in.is_none() {
            archives.insert(part, Archive { source, filled: 0 });
        }
    }

    let mut insert_test = db.prepare_cached("INSERT INTO run_tests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    for ((test, key), position) in tests.iter().zip(keys).zip(1_u32..) {
        let references = refer_to_attempts(writer, test, key, &mut archives)?;
        let text = |text: &Option<String>| text.as_deref().map(|text| writer.text(text)).transpose();
        insert_test.execute(params![
            row,
            position,
            key,
            text(&test.variant)?,
            test.class.as_str(),
            test.blocks,
            text(&test.reason)?,
            text(&test.selected_because)?,
            test.flaked_before.as_ref().map(serde_json::to_string).transpose()?,
            serde_json::to_string(&references)?,
        ])?;
    }
    Ok(())
}

/// For each part of a run, the source that holds all its attempts, if one does. A report that was imported before
/// may since have been pruned in part, or its tests may have been matched to other names.
fn stored_parts(reader: &mut Reader, tests: &[RunTest], keys: &[TestKey]) -> Result<BTreeMap<u32, Option<SourceId>>> {
    let mut parts = BTreeMap::new();
    for (test, &key) in tests.iter().zip(keys) {
        reader.remember_test(key, &test.id);
        for RunAttempt { part, attempt } in &test.attempts {
            let stored_in = parts.entry(*part).or_insert(Some(attempt.source.id));
            if *stored_in != Some(attempt.source.id) || !is_stored(reader, key, attempt)? {
                *stored_in = None;
            }
        }
    }
    Ok(parts)
}

fn is_stored(reader: &mut Reader, test: TestKey, attempt: &Attempt) -> Result<bool> {
    if attempt.source.id == SourceId::default() {
        return Ok(false);
    }
    // Only the store gives an attempt a run as its source, and it does so as it writes or reads that attempt.
    if attempt.source.kind == SourceKind::Run {
        return Ok(true);
    }
    let stored = reader.one(test, attempt.source.id, attempt.source.position, Outputs::Skip)?;
    Ok(stored.is_some_and(|stored| stored.outcome == attempt.outcome && stored.signature() == attempt.signature()))
}

/// Returns the references to a test's attempts, archiving those that need it.
fn refer_to_attempts(
    writer: &mut Writer,
    test: &RunTest,
    key: TestKey,
    archives: &mut HashMap<u32, Archive>,
) -> Result<Vec<Reference>> {
    let mut references = Vec::new();
    for RunAttempt { part, attempt } in &test.attempts {
        let position = match archives.get_mut(part) {
            Some(Archive { source, filled }) => {
                *filled += 1;
                writer.add(Kind::Archive, *source, *filled, key, attempt)?;
                *filled
            }
            None => attempt.source.position,
        };
        references.push((*part, position));
    }
    Ok(references)
}

/// The sources that hold a run's attempts, by the number of the part.
type Parts = HashMap<u32, SourceId>;

/// Visits the rows of a run's tests, in the order in which they were stored.
fn each_test_row(
    reader: &mut Reader,
    uuid: &str,
    mut visit: impl FnMut(&mut Reader, &Row, &Parts) -> Result<()>,
) -> Result<()> {
    let db = reader.db();
    let run: i64 = db.query_row("SELECT id FROM runs WHERE uuid = ?", [uuid], |row| row.get(0))?;
    let mut parts = db.prepare_cached("SELECT part, source FROM run_parts WHERE run = ?")?;
    let parts = parts.query_map([run], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?;
    let mut tests = db.prepare_cached(
        "SELECT test, parent, part, variant, class, blocks, reason, selected_because, flaked_before, attempts
         FROM run_tests JOIN names ON names.id = test WHERE run = ? ORDER BY position",
    )?;
    let mut rows = tests.query([run])?;
    while let Some(row) = rows.next()? {
        visit(reader, row, &parts)?;
    }
    Ok(())
}

fn read_id(reader: &mut Reader, row: &Row) -> Result<TestId> {
    reader.names.join(row.get(1)?, row.get_ref(2)?.as_str()?)
}

fn read_test(reader: &mut Reader, row: &Row, parts: &Parts, outputs: Outputs) -> Result<RunTest> {
    let key = row.get(0)?;
    let id = read_id(reader, row)?;
    reader.remember_test(key, &id);
    let references: Vec<Reference> = columns::json(row, 9)?;
    let mut attempts = Vec::with_capacity(references.len());
    for (part, position) in references {
        let source = *parts.get(&part).context("a part of a run is missing")?;
        let attempt = reader.one(key, source, position, outputs)?.context("an attempt of a run is missing")?;
        attempts.push(RunAttempt { part, attempt });
    }
    Ok(RunTest {
        id,
        variant: reader.text(row.get(3)?)?,
        class: columns::word(row, 4)?,
        attempts,
        blocks: row.get(5)?,
        reason: reader.text(row.get(6)?)?,
        selected_because: reader.text(row.get(7)?)?,
        flaked_before: columns::optional_json(row, 8)?,
    })
}

impl Store {
    pub fn add_run(&self, run: &Run, tests: &[RunTest]) -> Result<()> {
        self.write(|writer| insert(writer, run, tests))?;
        self.announce();
        Ok(())
    }

    /// Every run, newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        self.read(|reader| {
            let mut query = reader.db().prepare("SELECT record FROM runs ORDER BY started_at DESC, id DESC")?;
            query.query_and_then([], |row| columns::json(row, 0))?.collect()
        })
    }

    /// The latest complete runs of a series on a branch that began no later than `until`, newest first. It
    /// reads only as far back as it takes to find `most` that are `wanted`.
    pub fn complete_runs(
        &self,
        series: Option<&str>,
        branch: Option<&str>,
        until: Millis,
        most: usize,
        wanted: impl Fn(&Run) -> bool,
    ) -> Result<Vec<Run>> {
        self.read(|reader| {
            let mut query = reader.db().prepare_cached(
                "SELECT record FROM runs WHERE is_complete AND series IS ? AND branch IS ? AND started_at <= ?
                 ORDER BY started_at DESC, id DESC",
            )?;
            let runs = query.query_and_then(params![series, branch, until], |row| columns::json::<Run>(row, 0))?;
            runs.filter(|run| run.as_ref().map_or(true, &wanted)).take(most).collect()
        })
    }

    /// The tests of the run with this ID, in the order in which they were stored.
    pub fn run_tests(&self, id: &str) -> Result<Vec<RunTest>> {
        let mut tests = Vec::new();
        self.read(|reader| {
            each_test_row(reader, id, |reader, row, parts| {
                tests.push(read_test(reader, row, parts, Outputs::Read)?);
                Ok(())
            })
        })?;
        Ok(tests)
    }

    /// How each test ended in the run with this ID. Most tests' class says that, so few attempts are read.
    pub fn run_verdicts(&self, id: &str) -> Result<RunVerdicts> {
        let mut verdicts = RunVerdicts::new();
        self.read(|reader| {
            each_test_row(reader, id, |reader, row, parts| {
                if columns::word::<Class>(row, 4)?.is_clean_pass() {
                    verdicts.insert((read_id(reader, row)?, reader.text(row.get(3)?)?), Verdict::Transient);
                    return Ok(());
                }
                let test = read_test(reader, row, parts, Outputs::Skip)?;
                if !test.attempts.is_empty() {
                    let verdict = test.tally().verdict();
                    verdicts.insert((test.id, test.variant), verdict);
                }
                Ok(())
            })
        })?;
        Ok(verdicts)
    }

    /// The pinned runs. Each series has at most one.
    pub fn pinned(&self) -> Result<Vec<Run>> {
        self.read(|reader| {
            let mut query = reader.db().prepare("SELECT record FROM pins JOIN runs ON uuid = run")?;
            query.query_and_then([], |row| columns::json(row, 0))?.collect()
        })
    }

    pub fn pin(&self, run: &Run) -> Result<()> {
        let series = run.series.as_deref().unwrap_or_default();
        self.write(|writer| {
            Ok(writer.db().execute("INSERT OR REPLACE INTO pins VALUES (?, ?)", [series, &run.id])?)
        })?;
        self.announce();
        Ok(())
    }

    /// Takes away the pin of the run with this ID, or every pin.
    pub fn unpin(&self, run: Option<&str>) -> Result<()> {
        self.write(|writer| Ok(writer.db().execute("DELETE FROM pins WHERE ?1 IS NULL OR run = ?1", [run])?))?;
        self.announce();
        Ok(())
    }
}
