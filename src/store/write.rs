use super::new_uuid;
use super::{CampaignId, Store};
use crate::model::{Attempt, Campaign};
use anyhow::Result;
use rusqlite::{Connection, Transaction, TransactionBehavior, params};

pub(super) fn insert_campaign(db: &Connection, uuid: &str, campaign: &Campaign) -> Result<()> {
    db.execute("INSERT OR IGNORE INTO tests (name) VALUES (?)", [campaign.test.as_str()])?;
    db.execute(
        "INSERT OR IGNORE INTO campaigns (test, uuid, started_at, record) SELECT id, ?, ?, ? FROM tests WHERE name = ?",
        params![uuid, campaign.started_at, serde_json::to_string(campaign)?, campaign.test.as_str()],
    )?;
    Ok(())
}

/// Returns 0 if the attempt was there already.
pub(super) fn insert_attempt(db: &Connection, campaign: i64, attempt: &Attempt) -> Result<usize> {
    let digest = (!attempt.output.is_empty()).then(|| *blake3::hash(attempt.output.as_bytes()).as_bytes());
    if let Some(digest) = digest {
        db.prepare_cached("INSERT OR IGNORE INTO outputs (digest, text) VALUES (?, ?)")?
            .execute(params![digest, attempt.output])?;
    }
    let sql = "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT id FROM outputs WHERE digest = ?))
               ON CONFLICT DO NOTHING";
    let Attempt { number, outcome, conditions, ended_at, duration_ms, message, signature, .. } = attempt;
    let (conditions, memory) = (serde_json::to_string(conditions)?, attempt.peak_memory_bytes.map(u64::cast_signed));
    Ok(db.prepare_cached(sql)?.execute(params![
        campaign,
        number,
        outcome.as_str(),
        conditions,
        ended_at,
        duration_ms,
        message,
        signature,
        memory,
        digest
    ])?)
}

impl Store {
    pub fn begin_campaign(&self, campaign: &Campaign) -> Result<CampaignId> {
        self.with(|db| {
            let change = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
            insert_campaign(db, &new_uuid(), campaign)?;
            let id = CampaignId(change.last_insert_rowid());
            change.commit()?;
            Ok(id)
        })
    }

    pub fn end_campaign(&self, id: CampaignId, campaign: &Campaign) -> Result<()> {
        self.with(|db| {
            Ok(db.execute(
                "UPDATE campaigns SET record = ? WHERE id = ?",
                params![serde_json::to_string(campaign)?, id.0],
            )?)
        })?;
        self.announce();
        Ok(())
    }

    pub fn add_attempt(&self, campaign: CampaignId, attempt: &Attempt) -> Result<()> {
        self.with(|db| insert_attempt(db, campaign.0, attempt).map(drop))
    }
}
