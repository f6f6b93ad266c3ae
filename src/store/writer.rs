//! Writes tests and attempts within one transaction.

use super::columns::{self, Context, Digest};
use super::names::{Names, TestKey};
use super::sources::{Kind, ONE_TEST_BUCKET};
use crate::model::{Attempt, Identity, Inputs, SourceId, TestId};
use crate::platform::environment;
use anyhow::Result;
use rusqlite::{CachedStatement, Connection, OptionalExtension, params};
use std::collections::HashMap;

/// Bounds the memory of an import in which every attempt has a context of its own.
const MOST_CACHED_CONTEXTS: usize = 10_000;

/// It remembers the rows that it has added, so it must not outlive its transaction.
pub(super) struct Writer<'a> {
    db: &'a Connection,
    names: Names<'a>,
    contexts: HashMap<Context, i64>,
    /// An import runs this statement millions of times, and even finding it in the cache would show.
    insert_attempt: Option<CachedStatement<'a>>,
}

impl<'a> Writer<'a> {
    pub fn new(db: &'a Connection) -> Self {
        Self { db, names: Names::new(db), contexts: HashMap::new(), insert_attempt: None }
    }

    pub fn db(&self) -> &'a Connection {
        self.db
    }

    pub fn name_of(&mut self, test: TestKey) -> Result<TestId> {
        self.names.read(test)
    }

    /// Finds or adds the test with this ID.
    pub fn test(&mut self, id: &TestId) -> Result<TestKey> {
        let key = TestKey(self.names.add(id.as_str())?);
        self.db.prepare_cached("INSERT OR IGNORE INTO tests (id) VALUES (?)")?.execute([key])?;
        Ok(key)
    }

    /// Finds or adds a test that is known only from reports. If another test has its name, it gets `name #2`.
    pub fn reported_test(&mut self, name: &TestId, identity: &Identity) -> Result<TestKey> {
        let identity = self.names.encode_identity(identity)?;
        let mut find = self.db.prepare_cached("SELECT id FROM tests WHERE identity = ?")?;
        if let Some(key) = find.query_row([&identity], |row| row.get(0)).optional()? {
            return Ok(key);
        }
        let mut insert = self.db.prepare_cached("INSERT OR IGNORE INTO tests (id, identity) VALUES (?, ?)")?;
        let mut key = TestKey(self.names.add(name.as_str())?);
        let mut namesakes = 1;
        while insert.execute(params![key, identity])? == 0 {
            namesakes += 1;
            key = TestKey(self.names.add(&format!("{name} #{namesakes}"))?);
        }
        Ok(key)
    }

    /// Adds an attempt at `test`. Returns false, and changes nothing, if that position is taken.
    pub fn add(
        &mut self,
        kind: Kind,
        source: SourceId,
        position: u32,
        test: TestKey,
        attempt: &Attempt,
    ) -> Result<bool> {
        let context = self.context(attempt)?;
        let message = self.message(attempt)?;
        let output = if attempt.output.is_empty() { None } else { Some(self.text(&attempt.output)?) };
        let insert = match &mut self.insert_attempt {
            Some(insert) => insert,
            unprepared => unprepared.insert(
                self.db
                    .prepare_cached("INSERT OR IGNORE INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?,
            ),
        };
        let added = insert.execute(params![
            kind.bucket_of(source),
            test,
            source,
            position,
            attempt.number,
            attempt.at,
            attempt.outcome.as_str(),
            attempt.duration_ms,
            attempt.inputs.as_ref().map(Inputs::as_str),
            context,
            message,
            output,
            attempt.peak_memory_bytes.map(u64::cast_signed),
        ])?;
        Ok(added > 0)
    }

    /// Gives a stored attempt of a report the output that it lacks.
    pub fn fill_in_output(&mut self, test: TestKey, attempt: &Attempt) -> Result<()> {
        if attempt.output.is_empty() {
            return Ok(());
        }
        let source = attempt.source;
        let mut update = self.db.prepare_cached(
            "UPDATE attempts SET output = ?
             WHERE bucket = ? AND test = ? AND source = ? AND position = ? AND output IS NULL",
        )?;
        let output = self.text(&attempt.output)?;
        update.execute(params![output, Kind::Report.bucket_of(source.id), test, source.id, source.position])?;
        Ok(())
    }

    /// Like `add`, for an attempt of a campaign or an investigation, which is also counted.
    pub fn add_counted(&mut self, source: SourceId, position: u32, test: TestKey, attempt: &Attempt) -> Result<bool> {
        // Investigations share their bucket with campaigns, and the kind decides nothing else.
        if !self.add(Kind::Campaign, source, position, test, attempt)? {
            return Ok(false);
        }
        let message = self.message(attempt)?.unwrap_or(0);
        let mut count = self.db.prepare_cached(
            "INSERT INTO counts VALUES (?1, ?2, ?3, ?4, 1, ?5)
             ON CONFLICT DO UPDATE SET count = count + 1, first_position = min(first_position, ?5)",
        )?;
        count.execute(params![
            source,
            attempt.outcome.as_str(),
            attempt.setting.process.as_str(),
            message,
            position
        ])?;
        Ok(true)
    }

    /// The position after the last attempt of a campaign or an investigation.
    pub fn next_position(&self, source: SourceId, test: TestKey) -> Result<u32> {
        let mut query = self
            .db
            .prepare_cached("SELECT max(position) FROM attempts WHERE bucket = ? AND test = ? AND source = ?")?;
        let last: Option<u32> = query.query_row(params![ONE_TEST_BUCKET, test, source], |row| row.get(0))?;
        Ok(last.unwrap_or(0) + 1)
    }

    /// Finds or adds a row of `texts`.
    pub fn text(&self, text: &str) -> Result<i64> {
        columns::intern(self.db, "texts", text)
    }

    /// The default context, which most attempts from reports have, is not stored.
    fn context(&mut self, attempt: &Attempt) -> Result<Option<i64>> {
        let context = Context::of(attempt);
        if context == Context::default() {
            return Ok(None);
        }
        if let Some(&id) = self.contexts.get(&context) {
            return Ok(Some(id));
        }
        let id = self.text(&serde_json::to_string(&context)?)?;
        if self.contexts.len() == MOST_CACHED_CONTEXTS {
            self.contexts.clear();
        }
        self.contexts.insert(context, id);
        Ok(Some(id))
    }

    fn message(&self, attempt: &Attempt) -> Result<Option<i64>> {
        let digest: Digest = match (&attempt.failure, &attempt.reason) {
            (Some(failure), _) => columns::digest(&serde_json::to_vec(failure)?),
            (None, Some(reason)) => columns::digest(&serde_json::to_vec(reason)?),
            (None, None) => return Ok(None),
        };
        let mut find = self.db.prepare_cached("SELECT id FROM messages WHERE digest = ?")?;
        if let Some(id) = find.query_row([digest], |row| row.get(0)).optional()? {
            return Ok(Some(id));
        }
        let failure = attempt.failure.as_ref();
        let kind = failure.map(|failure| failure.kind.as_str());
        let frames = failure.map(|failure| serde_json::to_string(&failure.frames)).transpose()?;
        let faults = failure.map(|failure| serde_json::to_string(&failure.faults)).transpose()?;
        let broad = failure.and_then(|failure| failure.broad_signature.as_ref());
        let mut insert = self.db.prepare_cached(
            "INSERT INTO messages (digest, text, kind, signature, frames, broad_signature, faults)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
        )?;
        // By the time of a sync, the secrets that the test had may no longer be known.
        let text = environment::secrets().mask(attempt.message());
        Ok(Some(insert.insert(params![digest, text, kind, attempt.signature(), frames, broad, faults])?))
    }
}
