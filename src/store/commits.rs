//! Gives each commit one name. A report keeps the name that it came with, and is read with the fullest one known.

use super::summaries;
use crate::model::{SourceId, commit};
use anyhow::Result;
use rusqlite::{Connection, params};
use std::collections::BTreeSet;

/// A source's commit. The index `sources_by_commit` is on this very text.
const COMMIT: &str = "lower(json_extract(origin, '$.commit'))";

/// A hash in lower case, and in full if it begins exactly one full name in the store. Other names stay as they are.
pub(super) fn fullest_name(db: &Connection, name: String) -> Result<String> {
    if !commit::is_hash(&name) {
        return Ok(name);
    }
    let name = name.to_ascii_lowercase();
    if commit::is_full(&name) {
        return Ok(name);
    }
    // Every hash that begins with the name sorts before the name with a `g` after it.
    let sql = format!("SELECT DISTINCT {COMMIT} FROM sources WHERE {COMMIT} > ?1 AND {COMMIT} < ?1 || 'g'");
    let mut longer: Vec<String> =
        db.prepare_cached(&sql)?.query_map([&name], |row| row.get(0))?.collect::<Result<_, _>>()?;
    longer.retain(|longer| commit::is_full(longer));
    Ok(if longer.len() == 1 { longer.remove(0) } else { name })
}

/// Discards the summaries that took a short name for a commit of its own, now that the reports stored after the
/// source `after` have brought its full name.
pub(super) fn learn_new_names(db: &Connection, after: SourceId) -> Result<()> {
    let mut new = db.prepare_cached(&format!("SELECT {COMMIT} FROM sources WHERE id > ? AND origin IS NOT NULL"))?;
    let names: BTreeSet<Option<String>> = new.query_map([after], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let mut known = db.prepare_cached(&format!("SELECT 1 FROM sources WHERE {COMMIT} = ? AND +id <= ?"))?;
    for name in names.into_iter().flatten().filter(|name| commit::is_full(name)) {
        if !known.exists(params![name, after])? {
            learn_name(db, &name, after)?;
        }
    }
    Ok(())
}

/// Discards the summaries of the reports up to the source `through` that have a short form of this name.
pub(super) fn learn_name(db: &Connection, name: &str, through: SourceId) -> Result<()> {
    if !commit::is_full(name) {
        return Ok(());
    }
    let name = name.to_ascii_lowercase();
    let mut query = db.prepare_cached(&format!("SELECT id FROM sources WHERE {COMMIT} = ? AND +id <= ?"))?;
    for length in commit::SHORTEST..name.len() {
        for report in query.query_map(params![&name[..length], through], |row| row.get(0))? {
            summaries::discard_for_report(db, report?)?;
        }
    }
    Ok(())
}
