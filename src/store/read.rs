use super::{CampaignId, Store};
use crate::model::{Attempt, Campaign, FailureGroup, Outcome, Tally, TestId};
use anyhow::{Error, Result};
use rusqlite::{OptionalExtension, Row, params};

const ATTEMPT: &str = "number, outcome, conditions, ended_at, duration_ms, message, signature, peak_memory";

fn outcome(row: &Row, column: usize) -> Result<Outcome> {
    row.get_ref(column)?.as_str()?.parse().map_err(Error::msg)
}

fn attempt(row: &Row) -> Result<Attempt> {
    Ok(Attempt {
        number: row.get(0)?,
        outcome: outcome(row, 1)?,
        conditions: serde_json::from_str(row.get_ref(2)?.as_str()?)?,
        ended_at: row.get(3)?,
        duration_ms: row.get(4)?,
        message: row.get(5)?,
        signature: row.get(6)?,
        peak_memory_bytes: row.get::<_, Option<i64>>(7)?.map(i64::cast_unsigned),
        output: row.get(8).unwrap_or_default(),
    })
}

impl Store {
    /// The campaigns of one test or of all, oldest first. One that made no attempt is no history.
    pub fn campaigns(&self, test: Option<&TestId>) -> Result<Vec<(CampaignId, Campaign)>> {
        self.with(|db| {
            let mut query = db.prepare_cached(
                "SELECT campaigns.id, record, outcome, count
                 FROM campaigns JOIN tests ON tests.id = test JOIN counts ON campaign = campaigns.id
                 WHERE ?1 IS NULL OR name = ?1 ORDER BY campaigns.id",
            )?;
            let mut rows = query.query([test.map(TestId::as_str)])?;
            let mut campaigns: Vec<(CampaignId, Campaign)> = Vec::new();
            while let Some(row) = rows.next()? {
                let id = CampaignId(row.get(0)?);
                if campaigns.last().is_none_or(|(last, _)| *last != id) {
                    let record = serde_json::from_str(row.get_ref(1)?.as_str()?)?;
                    campaigns.push((id, Campaign { tally: Tally::default(), ..record }));
                }
                if let (Some((_, campaign)), Some(count)) = (campaigns.last_mut(), row.get(3)?) {
                    campaign.tally.count(outcome(row, 2)?, count);
                }
            }
            Ok(campaigns)
        })
    }

    /// How often campaigns have seen each kind of failure in each test.
    pub fn campaign_failures(&self) -> Result<Vec<(TestId, FailureGroup)>> {
        self.with(|db| {
            let mut query = db.prepare(
                "SELECT name, signature, count(*), min(message)
                 FROM attempts INDEXED BY failed_attempts JOIN campaigns ON campaigns.id = campaign JOIN tests ON tests.id = test
                 WHERE signature IS NOT NULL GROUP BY name, signature",
            )?;
            let kind = |row: &Row| Ok((row.get::<_, String>(0)?.into(), FailureGroup { signature: row.get(1)?, count: row.get(2)?, message: row.get(3)? }));
            query.query_and_then([], kind)?.collect()
        })
    }

    pub fn failures_in(&self, campaign: CampaignId) -> Result<Vec<FailureGroup>> {
        self.with(|db| {
            let mut query = db.prepare_cached(
                "SELECT signature, count(*), min(message) FROM attempts
                 WHERE campaign = ? AND signature IS NOT NULL GROUP BY signature",
            )?;
            query
                .query_and_then([campaign.0], |row| {
                    Ok(FailureGroup { signature: row.get(0)?, count: row.get(1)?, message: row.get(2)? })
                })?
                .collect()
        })
    }

    /// A campaign's UUID with each of its attempts.
    pub fn each_attempt(&self, campaign: CampaignId, mut each: impl FnMut(&str, Attempt) -> Result<()>) -> Result<()> {
        let mut query = self.db.prepare_cached(&format!(
            "SELECT {ATTEMPT}, text, uuid FROM attempts JOIN campaigns ON campaigns.id = campaign
             LEFT JOIN outputs ON outputs.id = output WHERE campaign = ? ORDER BY number"
        ))?;
        query.query_and_then([campaign.0], |row| each(row.get_ref(9)?.as_str()?, attempt(row)?))?.collect()
    }

    /// A test's latest attempts, oldest first and without their output.
    pub fn recent_attempts(&self, test: &TestId, most: u32) -> Result<Vec<Attempt>> {
        self.with(|db| {
            let mut query = db.prepare_cached(&format!(
                "SELECT {ATTEMPT} FROM attempts WHERE campaign IN
                     (SELECT campaigns.id FROM campaigns JOIN tests ON tests.id = test WHERE name = ?)
                 ORDER BY campaign DESC, number DESC LIMIT ?"
            ))?;
            let mut attempts: Vec<_> =
                query.query_and_then(params![test.as_str(), most], attempt)?.collect::<Result<_>>()?;
            attempts.reverse();
            Ok(attempts)
        })
    }

    /// The output of a pass in this campaign, else in the test's latest that has one.
    pub fn passing_output(&self, test: &TestId, campaign: Option<CampaignId>) -> Result<Option<String>> {
        self.with(|db| {
            let mut query = db.prepare_cached(
                "SELECT (SELECT coalesce(text, '') FROM attempts LEFT JOIN outputs ON outputs.id = output
                         WHERE attempts.campaign = campaigns.id AND outcome = 'pass' ORDER BY number LIMIT 1)
                 FROM campaigns JOIN tests ON tests.id = test JOIN counts ON counts.campaign = campaigns.id
                 WHERE name = ? AND counts.outcome = 'pass' ORDER BY campaigns.id IS ? DESC, campaigns.id DESC LIMIT 1",
            )?;
            Ok(query.query_row(params![test.as_str(), campaign.map(|id| id.0)], |row| row.get(0)).optional()?)
        })
    }

    /// The attempt that best explains a campaign, with its output: the first failure, else the first error.
    pub fn telling_attempt(&self, campaign: CampaignId) -> Result<Option<Attempt>> {
        self.with(|db| {
            let mut query = db.prepare_cached(&format!(
                "SELECT {ATTEMPT}, text FROM attempts LEFT JOIN outputs ON outputs.id = output
                 WHERE campaign = ? AND outcome != 'pass' ORDER BY signature IS NULL, number LIMIT 1"
            ))?;
            query.query_row([campaign.0], |row| Ok(attempt(row))).optional()?.transpose()
        })
    }
}
