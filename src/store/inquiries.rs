//! Diagnoses and replays. Their attempts were provoked, so they are no part of any failure rate.

use super::{Store, new_uuid};
use crate::model::diagnosis::Investigation;
use anyhow::Result;
use rusqlite::{Connection, params};

pub(super) fn insert(db: &Connection, uuid: &str, inquiry: &Investigation) -> Result<usize> {
    let values = params![uuid, inquiry.subject().1, serde_json::to_string(inquiry)?];
    Ok(db.execute("INSERT OR IGNORE INTO inquiries VALUES (?, ?, ?)", values)?)
}

impl Store {
    pub fn add_inquiry(&self, inquiry: &Investigation) -> Result<()> {
        self.with(|db| insert(db, &new_uuid(), inquiry))?;
        self.announce();
        Ok(())
    }

    /// Oldest first, each with its UUID. One at a time, since verifying on every save makes thousands.
    pub fn each_inquiry(&self, mut visit: impl FnMut(&str, Investigation) -> Result<()>) -> Result<()> {
        // One snapshot, so that a prune meanwhile takes no row from under the loop.
        let _snapshot = self.db.unchecked_transaction()?;
        let numbers: Vec<i64> = self.with(|db| {
            let mut order = db.prepare("SELECT rowid FROM inquiries ORDER BY at, rowid")?;
            Ok(order.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
        })?;
        let mut one = self.db.prepare("SELECT uuid, record FROM inquiries WHERE rowid = ?")?;
        for number in numbers {
            let (uuid, inquiry) = self.with(|_| {
                let (uuid, record): (String, String) = one.query_row([number], |row| row.try_into())?;
                Ok((uuid, serde_json::from_str(&record)?))
            })?;
            visit(&uuid, inquiry)?;
        }
        Ok(())
    }
}
