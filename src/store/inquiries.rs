//! Diagnoses and replays. Their attempts were provoked, so they are no part of any failure rate.

use super::{Store, new_uuid};
use crate::model::diagnosis::Inquiry;
use anyhow::Result;
use rusqlite::{Connection, params};

pub(super) fn insert(db: &Connection, uuid: &str, inquiry: &Inquiry) -> Result<usize> {
    let values = params![uuid, inquiry.subject().1, serde_json::to_string(inquiry)?];
    Ok(db.execute("INSERT OR IGNORE INTO inquiries VALUES (?, ?, ?)", values)?)
}

impl Store {
    pub fn add_inquiry(&self, inquiry: &Inquiry) -> Result<()> {
        self.with(|db| insert(db, &new_uuid(), inquiry))?;
        self.announce();
        Ok(())
    }

    /// Oldest first, each with its UUID.
    pub fn inquiries(&self) -> Result<Vec<(String, Inquiry)>> {
        self.with(|db| {
            let mut query = db.prepare("SELECT uuid, record FROM inquiries ORDER BY at, rowid")?;
            query
                .query_and_then([], |row| Ok((row.get(0)?, serde_json::from_str(row.get_ref(1)?.as_str()?)?)))?
                .collect()
        })
    }
}
