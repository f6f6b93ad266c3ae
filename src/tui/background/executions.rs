//! Background work that runs the repository's tests. Each sends its progress, and then one last event.

use super::worker::{Worker, for_screen};
use crate::app::{BUDGET, BlameRequest, DiagnosisRequest, HuntProposal, Proposal, RunProposal, Steering};
use crate::model::Campaign;
use crate::model::blame::Blame;
use crate::model::diagnosis::{Diagnosis, Investigation, Replay};
use crate::sandbox::Cancel;
use crate::tui::effect::{Execution, StartedId, Steer};
use crate::tui::event::{Event, RunProgress};

pub fn campaign(worker: &Worker, id: StartedId, proposal: &Proposal, cancel: &Cancel) {
    let mut show_progress =
        |phase, so_far: &Campaign| worker.send(Event::CampaignProgressed(id, phase, Box::new(so_far.clone())));
    let result = worker.app().rerun(proposal, cancel, &mut show_progress);
    worker.send(Event::CampaignFinished(id, for_screen(result.map(Box::new))));
}

pub fn diagnosis(
    worker: &Worker,
    proposal: &Proposal,
    request: &DiagnosisRequest,
    steering: &Steering,
    cancel: &Cancel,
) {
    let mut show_progress = |so_far: &Diagnosis| {
        worker.send(Event::TimeLeft(steering.time_left()));
        worker.send(Event::InvestigationProgressed(Investigation::Diagnosis(Box::new(so_far.clone()))));
    };
    let found = worker.app().diagnose(proposal, request, steering, cancel, &mut show_progress);
    worker.send(Event::InvestigationFinished(for_screen(found.map(Box::new).map(Investigation::Diagnosis))));
}

pub fn steer(worker: &Worker, steering: &Steering, steer: Steer) {
    match steer {
        Steer::Skip => steering.skip(),
        Steer::Choose(cause) => steering.choose(cause),
        Steer::GiveMoreTime(more) => steering.give_more_time(more),
    }
    worker.send(Event::TimeLeft(steering.time_left()));
}

pub fn verification(worker: &Worker, proposal: &Proposal, cancel: &Cancel) {
    let mut show_progress = |so_far: &Replay| {
        worker.send(Event::InvestigationProgressed(Investigation::Verification(Box::new(so_far.clone()))));
    };
    let replay = worker.app().verify(proposal, BUDGET, cancel, &mut show_progress);
    worker.send(Event::InvestigationFinished(for_screen(replay.map(Box::new).map(Investigation::Verification))));
}

pub fn blame(worker: &Worker, proposal: &Proposal, request: &BlameRequest, cancel: &Cancel) {
    let mut show_progress =
        |so_far: &Blame| worker.send(Event::InvestigationProgressed(Investigation::Blame(Box::new(so_far.clone()))));
    let found = worker.app().blame(proposal, request, cancel, &mut show_progress);
    worker.send(Event::InvestigationFinished(for_screen(found.map(Box::new).map(Investigation::Blame))));
}

pub fn run(worker: &Worker, proposal: &RunProposal, cancel: &Cancel) {
    // If the approval cannot be kept, the only harm is that the user is asked again.
    let _ = worker.app().approve_run(proposal);
    let mut show_progress =
        |activity: &str, tally| worker.send(Event::RunProgressed(RunProgress { activity: activity.into(), tally }));
    let report = worker.app().run(proposal, cancel, &mut show_progress);
    worker.send(Event::RunFinished(for_screen(report.map(Box::new))));
}

pub fn hunt(worker: &Worker, proposal: &HuntProposal, cancel: &Cancel) {
    // If the approval cannot be kept, the only harm is that the user is asked again.
    let _ = worker.app().approve_hunt(proposal);
    let hunt =
        worker.app().hunt(proposal, cancel, &mut |so_far| worker.send(Event::HuntProgressed(Box::new(so_far.clone()))));
    worker.send(Event::HuntFinished(for_screen(hunt.map(Box::new))));
}

/// The last event of an execution that could not even be started.
pub fn not_started(execution: Execution, error: &anyhow::Error) -> Event {
    let problem = format!("{error:#}");
    match execution {
        Execution::Campaign(id) => Event::CampaignFinished(id, Err(problem)),
        Execution::Investigation => Event::InvestigationFinished(Err(problem)),
        Execution::Run => Event::RunFinished(Err(problem)),
        Execution::Hunt => Event::HuntFinished(Err(problem)),
    }
}
