//! Writes one file's results, wholly or not at all.

use super::Store;
use crate::model::diagnosis::Investigation;
use crate::model::{Campaign, Identity, Origin, Reported, RunEnd, Setting, TestId};
use anyhow::{Context, Result};
use rusqlite::{OptionalExtension, Transaction, TransactionBehavior, params};
use std::collections::HashMap;

/// Dropping it without `commit` undoes everything.
pub struct Import<'a> {
    change: Transaction<'a>,
    /// Messages with their signatures, once they are stored.
    notes: HashMap<(String, Option<String>), i64>,
    pub added: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TestKey(i64);

#[derive(Clone, Copy)]
pub struct ReportKey(i64);

const MOST_CACHED_NOTES: usize = 20_000;

impl Store {
    pub fn import(&self) -> Result<Import<'_>> {
        // Rows go in by report and lie by test, so a large import touches pages all over the file.
        self.with(|db| Ok(db.pragma_update(None, "cache_size", -96_000)?))?;
        let change = self.with(|_| Ok(Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?))?;
        Ok(Import { change, notes: HashMap::new(), added: 0 })
    }
}

/// The shape of a UUID, from 32 hexadecimal digits.
fn uuid(hex: &str) -> String {
    format!("{}-{}-4{}-a{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..32])
}

pub fn new_uuid() -> String {
    uuid(&format!("{:032x}", fastrand::u128(..)))
}

impl Import<'_> {
    pub fn name(&self, test: TestKey) -> Result<TestId> {
        Ok(self
            .change
            .prepare_cached("SELECT name FROM tests WHERE id = ?")?
            .query_row([test.0], |row| row.get::<_, String>(0))?
            .into())
    }

    pub fn inquiry(&mut self, uuid: &str, inquiry: &Investigation) -> Result<()> {
        super::inquiries::insert(&self.change, uuid, inquiry).map(drop)
    }

    pub fn seal(&self, report: ReportKey, seal: &RunEnd) -> Result<()> {
        self.change
            .execute("UPDATE reports SET seal = ? WHERE id = ?", params![serde_json::to_string(seal)?, report.0])?;
        Ok(())
    }

    fn id(&self, sql: &str, params: impl rusqlite::Params) -> Result<Option<i64>> {
        Ok(self.change.prepare_cached(sql)?.query_row(params, |row| row.get(0)).optional()?)
    }

    /// A test known from its source has no identity. Two identities that read the same get different names.
    pub fn test(&self, name: &TestId, identity: Option<&Identity>) -> Result<TestKey> {
        let identity = identity.map(serde_json::to_string).transpose()?;
        let mut found = match &identity {
            Some(identity) => self.id("SELECT id FROM tests WHERE identity = ?", [identity])?,
            None => self.id("SELECT id FROM tests WHERE name = ?", [name.as_str()])?,
        };
        let mut names = [name.to_string()].into_iter().chain((2..).map(|count| format!("{name} #{count}")));
        while let (None, Some(name)) = (found, names.next()) {
            found = self.id(
                "INSERT OR IGNORE INTO tests (name, identity) VALUES (?, ?) RETURNING id",
                params![name, identity],
            )?;
        }
        self.change.prepare_cached("DELETE FROM summaries WHERE test = ?")?.execute([found])?;
        Ok(TestKey(found.unwrap_or_default()))
    }

    /// A file's own report has no UUID until `settle`.
    pub fn report(&self, uuid: Option<&str>, origin: &Origin) -> Result<ReportKey> {
        let known = self.id("SELECT id FROM reports WHERE uuid = ?", [uuid])?;
        let new = || {
            self.id(
                "INSERT INTO reports (uuid, origin) VALUES (?, ?) RETURNING id",
                params![uuid, serde_json::to_string(origin)?],
            )
        };
        Ok(ReportKey(known.map_or_else(new, |id| Ok(Some(id)))?.unwrap_or_default()))
    }

    pub fn add(
        &mut self,
        (report, sequence): (ReportKey, u32),
        test: TestKey,
        attempt: &Reported,
        output: &str,
    ) -> Result<()> {
        let key = (attempt.message.clone(), attempt.signature.clone());
        let note = match self.notes.get(&key) {
            _ if key.0.is_empty() && key.1.is_none() => None,
            Some(id) => Some(*id),
            None => {
                let sql = "INSERT INTO notes (message, signature, output) VALUES (?, ?, ?)
                           ON CONFLICT DO UPDATE SET message = message RETURNING id";
                let id = self.id(sql, params![key.0, key.1.as_deref().unwrap_or_default(), output])?;
                if self.notes.len() == MOST_CACHED_NOTES {
                    self.notes.clear();
                }
                self.notes.extend(id.map(|id| (key, id)));
                id
            }
        };
        let mut insert = self
            .change
            .prepare_cached("INSERT OR IGNORE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
        let Reported {
            at,
            attempt: number,
            outcome,
            execution,
            duration_ms,
            inputs,
            variant,
            status,
            peak_memory_bytes,
            ..
        } = attempt;
        let (outcome, execution, memory) =
            (outcome.as_str(), execution.as_str(), peak_memory_bytes.map(u64::cast_signed));
        self.added += insert.execute(params![
            test.0,
            report.0,
            sequence,
            at,
            number,
            outcome,
            execution,
            duration_ms,
            inputs,
            variant,
            status,
            note,
            memory
        ])? as u64;
        Ok(())
    }

    /// An exported campaign's attempt. The campaign's record comes with its first.
    pub fn add_to_campaign(
        &mut self,
        (uuid, number): (&str, u32),
        record: Option<&Campaign>,
        conditions: Setting,
        attempt: &Reported,
        output: &str,
    ) -> Result<()> {
        if let Some(record) = record {
            super::write::insert_campaign(&self.change, uuid, record)?;
        }
        let campaign = self
            .id("SELECT id FROM campaigns WHERE uuid = ?", [uuid])?
            .context("an exported campaign lacks its first event")?;
        let Reported { at, outcome, duration_ms, message, signature, peak_memory_bytes, .. } = attempt.clone();
        let attempt = crate::model::Attempt {
            number,
            outcome,
            conditions,
            ended_at: at,
            duration_ms,
            message,
            signature,
            peak_memory_bytes,
            output: output.into(),
        };
        self.added += super::write::insert_attempt(&self.change, campaign, &attempt)? as u64;
        Ok(())
    }

    /// Names a file's report by its content and origin, and commits it unless it is known. The same bytes from
    /// another commit or job are another run, since some formats hold nothing that differs between runs.
    pub fn commit_report(self, report: ReportKey, digest: &str, origin: &Origin) -> Result<u64> {
        let (origin, bare) = (serde_json::to_string(origin)?, serde_json::to_string(&Origin::default())?);
        let uuid = uuid(&blake3::hash(format!("{digest}{origin}").as_bytes()).to_hex());
        if self
            .id(
                "SELECT id FROM reports WHERE uuid = ?1 OR (digest = ?2 AND ?3)",
                params![uuid, digest, origin == bare],
            )?
            .is_some()
        {
            return Ok(0);
        }
        // It came in before with no origin, which is now known.
        if let Some(earlier) = self.id("SELECT id FROM reports WHERE digest = ? AND origin = ?", [digest, &bare])? {
            self.change.execute("DELETE FROM results WHERE report = ?", [report.0])?;
            self.change.execute("DELETE FROM reports WHERE id = ?", [report.0])?;
            self.change
                .execute("UPDATE reports SET uuid = ?, origin = ? WHERE id = ?", params![uuid, origin, earlier])?;
            return self.commit().map(|_| 0);
        }
        self.change.execute("UPDATE reports SET uuid = ?, digest = ? WHERE id = ?", params![uuid, digest, report.0])?;
        self.commit()
    }

    pub fn commit(self) -> Result<u64> {
        self.change.commit()?;
        Ok(self.added)
    }
}
