//! The queue of campaigns. A few run at once, and the rest wait their turn.

use crate::app::{CampaignResult, Proposal};
use crate::campaign::Phase;
use crate::model::Campaign;
use crate::output::Tone;
use crate::tui::action::Tab;
use crate::tui::effect::{Effect, Execute, Execution, StartedId};
use crate::tui::event::Fallible;
use crate::tui::overlay::Overlay;
use crate::tui::state::{RowKey, Stage, StartedCampaign, State};

impl State {
    pub(super) fn enqueue_campaign(&mut self, proposal: Proposal) {
        let is_same = |started: &StartedCampaign| {
            started.proposal.test() == proposal.test() && started.proposal.plan == proposal.plan
        };
        if self.unfinished_campaigns().any(is_same) {
            return self.say(Tone::Quiet, "That campaign is already under way.");
        }
        // A test that was picked by search may have no row on which to watch it.
        let has_row = self.rows().iter().any(|row| row.test() == Some(proposal.test()));
        if !has_row && !self.is_user_busy() {
            self.tab = Tab::Campaigns;
        }
        let id = StartedId(self.started_campaigns.len());
        self.list_of_mut(Tab::Campaigns).selected = Some(RowKey::Started(id));
        let campaign = Campaign {
            test: proposal.test().clone(),
            command: proposal.command.clone(),
            planned: proposal.plan.planned(),
            company: proposal.plan.company,
            started_at: self.now,
            ..Campaign::default()
        };
        self.started_campaigns.push(StartedCampaign { id, proposal, campaign, stage: Stage::Queued });
    }

    pub(super) fn start_queued_campaigns(&mut self) {
        let active = self.started_campaigns.iter().filter(|started| started.is_active()).count();
        let free_places = self.most_parallel_campaigns.saturating_sub(active);
        for started in self.started_campaigns.iter_mut().filter(|started| started.is_queued()).take(free_places) {
            started.stage = Stage::Active(Phase::Building);
            self.effects.push(Effect::Execute(Execute::Campaign(started.id, Box::new(started.proposal.clone()))));
        }
    }

    pub(super) fn cancel_campaign(&mut self, id: StartedId) {
        let started = &mut self.started_campaigns[id.0];
        if started.is_queued() {
            started.stage = Stage::Done(Err("Cancelled before it began.".into()));
            self.say(Tone::Quiet, "Taken out of the queue.");
        } else {
            self.cancel_execution(Execution::Campaign(id));
        }
    }

    pub(super) fn on_campaign_progressed(&mut self, id: StartedId, phase: Phase, campaign: Campaign) {
        let started = &mut self.started_campaigns[id.0];
        started.stage = Stage::Active(phase);
        started.campaign = campaign;
    }

    pub(super) fn on_campaign_finished(&mut self, id: StartedId, result: Fallible<Box<CampaignResult>>) {
        match &result {
            Ok(result) => self.started_campaigns[id.0].campaign = result.campaign.clone(),
            // Campaigns that were queued together tend to fail together. Each one's row keeps its error.
            Err(_) if self.overlay.is_some() => {}
            Err(problem) => self.present(Overlay::Problem(problem.clone())),
        }
        self.forget_earlier_outputs(id);
        self.started_campaigns[id.0].stage = Stage::Done(result);
        self.last_finished_campaign = Some(id);
        self.message = None;
        self.reload_records();
    }

    /// Only a test's latest output is kept in memory. The detail pane loads the others from the store.
    fn forget_earlier_outputs(&mut self, latest: StartedId) {
        let test = self.started_campaigns[latest.0].campaign.test.clone();
        for started in &mut self.started_campaigns[..latest.0] {
            if started.campaign.test == test
                && let Stage::Done(Ok(result)) = &mut started.stage
            {
                result.first_problem = None;
            }
        }
    }
}
