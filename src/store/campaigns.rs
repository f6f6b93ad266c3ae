//! Campaigns, and their attempts as each one ends.

use super::reader::{Outputs, Reader, Scope};
use super::sources::{self, Kind, NewSource};
use super::writer::Writer;
use super::{Store, columns};
use crate::model::{Attempt, Campaign, CampaignId, FailureGroup, Origin, Outcome, Process, SourceId, Tally, TestId};
use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Row, params};

impl CampaignId {
    fn source(self) -> SourceId {
        SourceId(self.0)
    }
}

/// Stores a campaign's record, unless one with this UUID is there already.
pub(super) fn insert(writer: &mut Writer, uuid: &str, campaign: &Campaign) -> Result<SourceId> {
    let origin = Origin { commit: campaign.commit.clone(), branch: campaign.branch.clone(), ..Origin::default() };
    let source = NewSource {
        uuid: Some(uuid),
        at: Some(campaign.started_at),
        test: Some(writer.test(&campaign.test)?),
        inputs: Some(&campaign.inputs),
        origin: Some(serde_json::to_string(&origin)?),
        record: Some(serde_json::to_string(campaign)?),
        ..NewSource::of(Kind::Campaign)
    };
    sources::find_or_insert(writer.db(), &source)
}

impl Store {
    pub fn begin_campaign(&self, campaign: &Campaign) -> Result<CampaignId> {
        let source = self.write(|writer| insert(writer, &super::new_uuid(), campaign))?;
        Ok(CampaignId(source.0))
    }

    /// Stores an attempt under its `number`, which must be its place in the campaign, counted from 1.
    /// When it is read again, its `source`, `inputs` and `origin` are the campaign's.
    pub fn add_attempt(&self, campaign: CampaignId, attempt: &Attempt) -> Result<()> {
        self.write(|writer| {
            let test = sources::test_of(writer.db(), campaign.source())?;
            writer.add_counted(campaign.source(), attempt.number, test, attempt)?;
            Ok(())
        })
    }

    /// Stores the final record. All the campaign's attempts take the inputs that it has.
    pub fn end_campaign(&self, id: CampaignId, campaign: &Campaign) -> Result<()> {
        self.write(|writer| {
            sources::set_inputs(writer.db(), id.source(), &campaign.inputs)?;
            sources::set_record(writer.db(), id.source(), campaign)
        })?;
        self.announce();
        Ok(())
    }

    /// The campaigns of one test or of all, oldest first. One that made no attempt is left out.
    pub fn campaigns(&self, test: Option<&TestId>) -> Result<Vec<(CampaignId, Campaign)>> {
        self.read(|reader| {
            let mut campaigns = Vec::new();
            for id in reader.sources(Kind::Campaign, test)? {
                let campaign = read_campaign(reader.db(), id)?;
                if campaign.tally.runs() > 0 {
                    campaigns.push((CampaignId(id.0), campaign));
                }
            }
            Ok(campaigns)
        })
    }

    /// How often campaigns have seen each kind of failure in each test.
    pub fn campaign_failures(&self) -> Result<Vec<(TestId, FailureGroup)>> {
        self.read(|reader| {
            let mut query = reader.db().prepare(
                "SELECT signature, sum(count), min(text), test
                 FROM sources JOIN counts ON source = sources.id JOIN messages ON messages.id = message
                 WHERE sources.kind = 'campaign' AND signature IS NOT NULL GROUP BY test, signature",
            )?;
            let mut rows = query.query([])?;
            let mut failures = Vec::new();
            while let Some(row) = rows.next()? {
                failures.push((reader.test_id(row.get(3)?)?, failure_group(row)?));
            }
            Ok(failures)
        })
    }

    /// The kinds of failure that one campaign saw.
    pub fn failures_in(&self, campaign: CampaignId) -> Result<Vec<FailureGroup>> {
        self.read(|reader| {
            let mut query = reader.db().prepare_cached(
                "SELECT signature, sum(count), min(text) FROM counts JOIN messages ON messages.id = message
                 WHERE source = ? AND signature IS NOT NULL GROUP BY signature",
            )?;
            query.query_and_then([campaign.0], failure_group)?.collect()
        })
    }

    /// Visits a campaign's attempts in order, with their output and the campaign's UUID.
    pub fn each_campaign_attempt(
        &self,
        campaign: CampaignId,
        mut visit: impl FnMut(&str, Attempt) -> Result<()>,
    ) -> Result<()> {
        self.read_for_caller(|reader| {
            let uuid = sources::uuid_of(reader.db(), campaign.source())?;
            reader.each(Scope::Source(campaign.source()), Outputs::Read, |attempt| visit(&uuid, attempt))
        })
    }

    /// A test's attempts from campaigns and from every other source, oldest first and without their output.
    pub fn all_attempts(&self, test: &TestId) -> Result<Vec<Attempt>> {
        self.read(|reader| {
            let Some(test) = reader.find_test(test)? else { return Ok(Vec::new()) };
            let mut attempts = reader.all(Scope::Repeated(test), Outputs::Skip)?;
            attempts.extend(reader.all(Scope::Reported { test, after: SourceId::default() }, Outputs::Skip)?);
            attempts.sort_by_key(|attempt| attempt.at);
            Ok(attempts)
        })
    }

    /// The latest attempts of a test's campaigns, oldest first and without their output.
    pub fn recent_attempts(&self, test: &TestId, most: usize) -> Result<Vec<Attempt>> {
        self.read(|reader| {
            let mut attempts = Vec::new();
            for campaign in reader.sources(Kind::Campaign, Some(test))?.into_iter().rev() {
                if attempts.len() == most {
                    break;
                }
                let scope = Scope::Latest { source: campaign, most: most - attempts.len() };
                attempts.extend(reader.all(scope, Outputs::Skip)?);
            }
            attempts.reverse();
            Ok(attempts)
        })
    }

    /// The output of a pass in this campaign, else in the test's latest campaign that has a pass.
    pub fn passing_output(&self, test: &TestId, campaign: Option<CampaignId>) -> Result<Option<String>> {
        self.read(|reader| {
            let latest_first = reader.sources(Kind::Campaign, Some(test))?.into_iter().rev();
            for source in campaign.map(CampaignId::source).into_iter().chain(latest_first) {
                if let Some(pass) = first_attempt(reader, source, "outcome = 'pass'")? {
                    return Ok(Some(pass.output));
                }
            }
            Ok(None)
        })
    }

    /// The attempt that best explains a campaign, with its output: the first failure, else the first error.
    pub fn first_problem(&self, campaign: CampaignId) -> Result<Option<Attempt>> {
        self.read(|reader| match first_attempt(reader, campaign.source(), "outcome IN ('fail', 'timeout', 'fatal')")? {
            Some(failure) => Ok(Some(failure)),
            None => first_attempt(reader, campaign.source(), "outcome != 'pass'"),
        })
    }
}

/// The first attempt of a source whose outcome meets an SQL condition.
fn first_attempt(reader: &mut Reader, source: SourceId, condition: &str) -> Result<Option<Attempt>> {
    let sql = format!(
        "SELECT test, first_position FROM counts JOIN sources ON sources.id = source
         WHERE source = ? AND {condition} ORDER BY first_position LIMIT 1"
    );
    let mut query = reader.db().prepare_cached(&sql)?;
    let found = query.query_row([source.0], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
    match found {
        Some((test, position)) => reader.one(test, source, position, Outputs::Read),
        None => Ok(None),
    }
}

fn failure_group(row: &Row) -> Result<FailureGroup> {
    Ok(FailureGroup { signature: row.get(0)?, count: row.get(1)?, message: row.get(2)? })
}

/// The counts come from the attempts and not from the record, which a kill leaves as it was at the start.
pub(super) fn read_campaign(db: &Connection, id: SourceId) -> Result<Campaign> {
    let mut campaign: Campaign = sources::record_of(db, id)?.unwrap_or_default();
    campaign.tally = Tally::default();
    let mut forked = Tally::default();
    let mut query = db.prepare_cached("SELECT outcome, process = ?, count FROM counts WHERE source = ?")?;
    let mut rows = query.query(params![Process::Forked.as_str(), id.0])?;
    while let Some(row) = rows.next()? {
        let outcome: Outcome = columns::word(row, 0)?;
        campaign.tally.count(outcome, row.get(2)?);
        if row.get(1)? {
            forked.count(outcome, row.get(2)?);
        }
    }
    if campaign.stop.is_none() && forked.runs() > campaign.forked {
        // How many parents the forks had is lost, so they count as the children of one.
        campaign.forked = forked.runs();
        campaign.fresh_processes = campaign.tally.observed() - forked.observed() + 1;
    }
    Ok(campaign)
}
