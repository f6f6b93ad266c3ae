//! The queue of campaigns. A few run at once, and the rest wait their turn.

use crate::app::{CampaignResult, Proposal};
use crate::campaign::Phase;
use crate::model::Campaign;
use crate::output::Tone;
use crate::tui::action::Tab;
use crate::tui::effect::{Effect, Execute, Execution, JobId};
use crate::tui::event::Fallible;
use crate::tui::overlay::Overlay;
use crate::tui::state::{Job, RowKey, Stage, State};

impl State {
    pub(super) fn enqueue_campaign(&mut self, proposal: Proposal) {
        let is_same = |job: &Job| job.proposal.test() == proposal.test() && job.proposal.plan == proposal.plan;
        if self.unfinished_jobs().any(is_same) {
            return self.say(Tone::Quiet, "That campaign is already under way.");
        }
        // A test that was picked by search may have no row on which to watch it.
        let has_row = self.rows().iter().any(|row| row.test() == Some(proposal.test()));
        if !has_row && !self.is_user_busy() {
            self.tab = Tab::Campaigns;
        }
        let id = JobId(self.jobs.len());
        self.list_of_mut(Tab::Campaigns).selected = Some(RowKey::Job(id));
        let campaign = Campaign {
            test: proposal.test().clone(),
            command: proposal.command.clone(),
            planned: proposal.plan.planned(),
            company: proposal.plan.company,
            started_at: self.now,
            ..Campaign::default()
        };
        self.jobs.push(Job { id, proposal, campaign, stage: Stage::Queued });
    }

    pub(super) fn start_queued_campaigns(&mut self) {
        let active = self.jobs.iter().filter(|job| job.is_active()).count();
        let free_places = self.most_parallel_campaigns.saturating_sub(active);
        for job in self.jobs.iter_mut().filter(|job| job.is_queued()).take(free_places) {
            job.stage = Stage::Active(Phase::Building);
            self.effects.push(Effect::Execute(Execute::Campaign(job.id, Box::new(job.proposal.clone()))));
        }
    }

    pub(super) fn cancel_job(&mut self, id: JobId) {
        let job = &mut self.jobs[id.0];
        if job.is_queued() {
            job.stage = Stage::Done(Err("Cancelled before it began.".into()));
            self.say(Tone::Quiet, "Taken out of the queue.");
        } else {
            self.cancel_execution(Execution::Campaign(id));
        }
    }

    pub(super) fn on_campaign_progressed(&mut self, id: JobId, phase: Phase, campaign: Campaign) {
        let job = &mut self.jobs[id.0];
        job.stage = Stage::Active(phase);
        job.campaign = campaign;
    }

    pub(super) fn on_campaign_finished(&mut self, id: JobId, result: Fallible<Box<CampaignResult>>) {
        match &result {
            Ok(result) => self.jobs[id.0].campaign = result.campaign.clone(),
            // Campaigns that were queued together tend to fail together. Each one's row keeps its error.
            Err(_) if self.overlay.is_some() => {}
            Err(problem) => self.present(Overlay::Problem(problem.clone())),
        }
        self.forget_earlier_outputs(id);
        self.jobs[id.0].stage = Stage::Done(result);
        self.last_finished_job = Some(id);
        self.message = None;
        self.reload_records();
    }

    /// Only a test's latest output is kept in memory. The detail pane loads the others from the store.
    fn forget_earlier_outputs(&mut self, latest: JobId) {
        let test = self.jobs[latest.0].campaign.test.clone();
        for job in &mut self.jobs[..latest.0] {
            if job.campaign.test == test
                && let Stage::Done(Ok(result)) = &mut job.stage
            {
                result.first_problem = None;
            }
        }
    }
}
