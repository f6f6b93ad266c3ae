//! Counts a campaign's attempts and stores each as it ends.

use super::worker::Finished;
use crate::model::{Campaign, Outcome, Process};
use crate::store::{CampaignId, Store};
use anyhow::Result;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Logs kept per kind of failure. One pass is kept to compare them with. Further attempts keep
/// their message and signature.
const LOGS_PER_KIND: u32 = 3;
const MOST_KINDS: usize = 50;
const MOST_LEFT_BEHIND: usize = 20;
const ANNOUNCE_EVERY: Duration = Duration::from_secs(2);

pub struct Ledger<'a> {
    pub campaign: Campaign,
    pub id: CampaignId,
    store: &'a Store,
    logs: HashMap<(Outcome, Option<String>), u32>,
    announced: Option<Instant>,
}

impl<'a> Ledger<'a> {
    pub fn begin(store: &'a Store, campaign: Campaign) -> Result<Self> {
        Ok(Self { id: store.begin_campaign(&campaign)?, campaign, store, logs: HashMap::new(), announced: None })
    }

    /// Stores the attempt before the next can start, so that a kill loses none that has ended.
    pub fn count(&mut self, finished: Finished) -> Result<()> {
        let Finished { mut attempt, new_process, left_behind, notes, .. } = finished;
        let campaign = &mut self.campaign;
        campaign.tally.count(attempt.outcome, 1);
        attempt.number = campaign.tally.runs();
        campaign.planned = campaign.planned.max(attempt.number);
        campaign.fresh_processes += u32::from(new_process && attempt.outcome.observed());
        campaign.forked += u32::from(attempt.setting.process == Process::Forked);
        campaign.peak_memory_bytes = campaign.peak_memory_bytes.max(attempt.peak_memory_bytes);
        notes.into_iter().for_each(|note| campaign.note(note));
        if !attempt.outcome.observed() {
            campaign.reason.get_or_insert_with(|| attempt.message().into());
        }
        // One attempt's list, since temporary names would pile up for ever.
        if left_behind.len().min(MOST_LEFT_BEHIND) > campaign.left_behind.len() {
            campaign.left_behind = left_behind;
            campaign.left_behind.sort();
            campaign.left_behind.truncate(MOST_LEFT_BEHIND);
        }
        let kind = (attempt.outcome, attempt.signature().map(String::from).filter(|_| self.logs.len() < MOST_KINDS));
        let logs = self.logs.entry(kind).or_default();
        *logs += 1;
        if *logs > if attempt.outcome == Outcome::Pass { 1 } else { LOGS_PER_KIND } {
            attempt.output = String::new();
        }
        self.store.add_attempt(self.id, &attempt)?;
        if self.announced.is_none_or(|then| then.elapsed() > ANNOUNCE_EVERY) {
            self.store.announce();
            self.announced = Some(Instant::now());
        }
        Ok(())
    }

    pub fn end(self) -> Result<(CampaignId, Campaign)> {
        self.store.end_campaign(self.id, &self.campaign)?;
        Ok((self.id, self.campaign))
    }
}
