use super::{CampaignId, Store};
use crate::model::{Attempt, Campaign};
use anyhow::Result;
use rusqlite::{Transaction, TransactionBehavior, params};

impl Store {
    pub fn begin_campaign(&self, campaign: &Campaign) -> Result<CampaignId> {
        self.with(|db| {
            let change = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
            change.execute("INSERT OR IGNORE INTO tests (name) VALUES (?)", [campaign.test.as_str()])?;
            change.execute(
                "INSERT INTO campaigns (test, inputs, started_at, record) SELECT id, ?, ?, ? FROM tests WHERE name = ?",
                params![campaign.inputs, campaign.started_at, serde_json::to_string(campaign)?, campaign.test.as_str()],
            )?;
            let id = CampaignId(change.last_insert_rowid());
            change.commit()?;
            Ok(id)
        })
    }

    pub fn end_campaign(&self, id: CampaignId, campaign: &Campaign) -> Result<()> {
        self.with(|db| {
            db.execute(
                "UPDATE campaigns SET record = ? WHERE id = ?",
                params![serde_json::to_string(campaign)?, id.0],
            )?;
            Ok(())
        })
    }

    pub fn add_attempt(&self, campaign: CampaignId, attempt: &Attempt) -> Result<()> {
        self.with(|db| {
            let digest = (!attempt.output.is_empty()).then(|| *blake3::hash(attempt.output.as_bytes()).as_bytes());
            if let Some(digest) = digest {
                db.prepare_cached("INSERT OR IGNORE INTO outputs (digest, text) VALUES (?, ?)")?
                    .execute(params![digest, attempt.output])?;
            }
            db.prepare_cached(
                "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT id FROM outputs WHERE digest = ?))",
            )?
            .execute(params![
                campaign.0,
                attempt.number,
                attempt.outcome.as_str(),
                serde_json::to_string(&attempt.conditions)?,
                attempt.ended_at,
                attempt.duration_ms,
                attempt.message,
                attempt.signature,
                attempt.peak_memory_bytes.map(u64::cast_signed),
                digest,
            ])?;
            Ok(())
        })
    }
}
