//! The stored forms of values, and how they are read from a row.

use crate::model::{Attempt, Conditions, Execution, Setting, SourceId};
use anyhow::{Error, Result};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, Row, ToSql, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// The parts of an attempt that it shares with many others. They are stored once, as JSON.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Context {
    pub conditions: Conditions,
    pub setting: Setting,
    pub variant: Option<String>,
    pub execution: Execution,
    pub status: Option<String>,
}

impl Context {
    pub fn of(attempt: &Attempt) -> Self {
        Self {
            conditions: attempt.conditions.clone(),
            setting: attempt.setting,
            variant: attempt.variant.clone(),
            execution: attempt.execution,
            status: attempt.status.clone(),
        }
    }
}

/// Identifies a piece of content. Half of the hash is still far beyond any chance of a collision.
pub(super) type Digest = [u8; 16];

pub(super) fn digest(content: &[u8]) -> Digest {
    let mut digest = Digest::default();
    blake3::Hasher::new().update(content).finalize_xof().fill(&mut digest);
    digest
}

/// Returns the row that holds `text` in a table of shared texts, adding one if there is none.
pub(super) fn intern(db: &Connection, table: &str, text: &str) -> Result<i64> {
    let digest = digest(text.as_bytes());
    let mut find = db.prepare_cached(&format!("SELECT id FROM {table} WHERE digest = ?"))?;
    if let Some(id) = find.query_row([digest], |row| row.get(0)).optional()? {
        return Ok(id);
    }
    let mut insert = db.prepare_cached(&format!("INSERT INTO {table} (digest, text) VALUES (?, ?)"))?;
    Ok(insert.insert(params![digest, text])?)
}

/// Reads an enum that is stored by its spelling.
pub(super) fn word<T: FromStr<Err = String>>(row: &Row, column: usize) -> Result<T> {
    row.get_ref(column)?.as_str()?.parse().map_err(Error::msg)
}

pub(super) fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str()?)?)
}

pub(super) fn optional_json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<Option<T>> {
    Ok(row.get_ref(column)?.as_str_or_null()?.map(serde_json::from_str).transpose()?)
}

/// SQLite's integers are signed, so a size is stored by its bits.
pub(super) fn optional_size(row: &Row, column: usize) -> Result<Option<u64>> {
    Ok(row.get::<_, Option<i64>>(column)?.map(i64::cast_unsigned))
}

impl ToSql for SourceId {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(target)
    }
}

impl FromSql for SourceId {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}
