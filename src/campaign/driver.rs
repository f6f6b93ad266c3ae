//! Asks a session for a campaign's attempts, and counts and stores each as it ends.

use super::{Phase, Plan, Progress};
use crate::model::conditions::ShuffleSeed;
use crate::model::{Campaign, Company, Conditions, Process, Stop};
use crate::session::{Driver, Flow, Observation, OutputQuota, ParentPlan, Request, Start};
use crate::store::{CampaignId, Store};
use anyhow::Result;
use std::time::{Duration, Instant};

/// What is decided at start-up, such as Python's hash seed, gets this many chances before any attempt is forked.
const FRESH_ATTEMPTS_FIRST: u32 = 12;
const FEWEST_FORKS_PER_PARENT: u32 = 4;
const MOST_FORKS_PER_PARENT: u32 = 50;
const MOST_LEFT_BEHIND: usize = 20;
const SHOW_EVERY: Duration = Duration::from_millis(50);
/// How often other flakelab processes are told that there are new attempts.
const ANNOUNCE_EVERY: Duration = Duration::from_secs(2);

pub struct CampaignDriver<'a> {
    pub campaign: Campaign,
    id: CampaignId,
    plan: &'a Plan,
    store: &'a Store,
    progress: Progress<'a>,
    outputs: OutputQuota,
    began: Instant,
    last_shown: Instant,
    last_announced: Option<Instant>,
}

impl<'a> CampaignDriver<'a> {
    pub fn begin(plan: &'a Plan, store: &'a Store, campaign: Campaign, progress: Progress<'a>) -> Result<Self> {
        Ok(Self {
            id: store.begin_campaign(&campaign)?,
            campaign,
            plan,
            store,
            progress,
            outputs: OutputQuota::default(),
            began: Instant::now(),
            last_shown: Instant::now(),
            last_announced: None,
        })
    }

    pub fn end(mut self, stop: Stop) -> Result<(CampaignId, Campaign)> {
        self.campaign.elapsed_ms = self.began.elapsed().as_millis() as u64;
        self.campaign.stop = Some(stop);
        self.store.end_campaign(self.id, &self.campaign)?;
        Ok((self.id, self.campaign))
    }

    pub fn reason_to_stop(&self, unsettled: u32) -> Option<Stop> {
        self.plan.reason_to_stop(self.campaign.tally, unsettled, self.began.elapsed())
    }

    pub fn show_progress(&mut self) {
        self.last_shown = Instant::now();
        self.campaign.elapsed_ms = self.began.elapsed().as_millis() as u64;
        (self.progress)(Phase::Running, &self.campaign);
    }

    /// Adds an attempt to the campaign's counts and notes.
    fn count(&mut self, observation: &mut Observation) {
        let campaign = &mut self.campaign;
        let attempt = &observation.attempt;
        campaign.tally.count(attempt.outcome, 1);
        campaign.planned = campaign.planned.max(campaign.tally.runs());
        campaign.jobs = campaign.jobs.max(observation.at_once);
        campaign.peak_memory_bytes = campaign.peak_memory_bytes.max(attempt.peak_memory_bytes);
        match attempt.setting.process {
            Process::Fresh => {}
            Process::Forked => campaign.forked += 1,
            Process::Launched => campaign.launched += 1,
        }
        if !attempt.outcome.observed() {
            campaign.reason.get_or_insert_with(|| attempt.message().to_owned());
        } else if observation.is_new_process {
            campaign.fresh_processes += 1;
        }
        for note in observation.notes.drain(..) {
            campaign.note(note);
        }
        // The longest list of any one attempt is kept, because temporary names would pile up for ever.
        if observation.left_behind.len().min(MOST_LEFT_BEHIND) > campaign.left_behind.len() {
            campaign.left_behind = std::mem::take(&mut observation.left_behind);
            campaign.left_behind.sort();
            campaign.left_behind.truncate(MOST_LEFT_BEHIND);
        }
    }
}

impl Driver for CampaignDriver<'_> {
    fn next_request(&mut self, unsettled: u32) -> Option<Request> {
        if self.reason_to_stop(unsettled).is_some() {
            return None;
        }
        let mut request = Request::new(self.plan.timeout);
        if self.plan.company == Company::Shuffled {
            request.conditions = Conditions::of(ShuffleSeed(fastrand::u32(1..1 << 31)));
        }
        let started = self.campaign.tally.runs() + unsettled;
        if started >= FRESH_ATTEMPTS_FIRST {
            // Parents are renewed often at first, so that a short campaign still sees many start-ups.
            let most_forks = (started / 3).clamp(FEWEST_FORKS_PER_PARENT, MOST_FORKS_PER_PARENT);
            request.start = Start::Forked(ParentPlan { most_forks: Some(most_forks), ..ParentPlan::default() });
        }
        Some(request)
    }

    /// Stores the attempt at once, so that a kill loses none that has been counted.
    fn record(&mut self, mut observation: Observation) -> Result<Flow> {
        self.count(&mut observation);
        let mut attempt = observation.attempt;
        attempt.number = self.campaign.tally.runs();
        // A seed drawn at random provokes nothing, so it is stored as part of the setting and not as a condition.
        attempt.setting.shuffle_seed = std::mem::take(&mut attempt.conditions).get().map(|&ShuffleSeed(seed)| seed);
        self.outputs.trim(&mut attempt);
        self.store.add_attempt(self.id, &attempt)?;
        if self.last_announced.is_none_or(|then| then.elapsed() > ANNOUNCE_EVERY) {
            self.store.announce();
            self.last_announced = Some(Instant::now());
        }
        Ok(if self.reason_to_stop(0) == Some(Stop::EarlyExit) { Flow::Stop } else { Flow::Continue })
    }

    fn tick(&mut self) {
        if self.last_shown.elapsed() >= SHOW_EVERY {
            self.show_progress();
        }
    }
}
