//! Background work that reads the repository, the config and the store.

use super::worker::{Worker, for_screen};
use crate::app::{App, DiagnosisRequest, HuntRequest, Proposal, RunProposal, RunRequest, Scan, Subject};
use crate::campaign::Plan;
use crate::model::TestId;
use crate::output::Opening;
use crate::tui::effect::{Purpose, ScanRequest};
use crate::tui::event::{Checked, DiagnosisProposal, Event, Project};
use anyhow::Result;

/// Finds the repository, and then reports its changes for as long as the screen is open.
pub fn open_and_watch(worker: &Worker, opening: &Opening) {
    let app = match for_screen(App::open(&opening.folder, opening.store.as_deref())) {
        Ok(app) => worker.share(app.keeping_good_config()),
        Err(problem) => return worker.send(Event::Opened(Err(problem))),
    };
    tracing::debug!(version = env!("CARGO_PKG_VERSION"), root = %app.repo.root.display(), "opened the repository");
    worker.send(Event::Opened(Ok(Project { name: app.name(), root: app.repo.root.clone() })));

    // The watcher's first report is that everything has changed, which loads every tab.
    let watched = app.watch(|touched| {
        worker.send(Event::Touched(touched));
        worker.is_screen_open()
    });
    if let Err(error) = watched {
        worker.send(Event::Failed(format!("cannot watch the working tree: {error:#}. Restart to see changes")));
    }
}

/// Keeps its last scan, so that a save costs only the files that were saved.
#[derive(Default)]
pub struct Scanner {
    last: Option<Scan>,
}

impl Scanner {
    pub fn scan(&mut self, worker: &Worker, request: ScanRequest) {
        let app = worker.app();
        let scan = match self.last.take() {
            Some(mut scan) if scan.scope == request.scope => app.rescan(&mut scan, &request.paths).map(|()| scan),
            _ => app.scan(&request.scope),
        };
        self.last = scan.as_ref().ok().cloned();
        worker.send(Event::Scanned(request.scope, for_screen(scan)));
    }
}

/// Each result is sent as soon as it is there, so that a slow one does not hold back those before it.
pub fn load_records(worker: &Worker) {
    let app = worker.app();
    worker.send(check_config(app));
    worker.send(Event::LastSyncLoaded(app.last_sync()));
    worker.send(Event::HistoryLoaded(app.repo.head().unwrap_or_default(), for_screen(app.history())));
    worker.send(Event::QuarantineLoaded(for_screen(app.quarantine_status())));
    worker.send(Event::RunsLoaded(for_screen(app.runs())));
}

fn check_config(app: &App) -> Event {
    let in_force = app.config().ok();
    let problem = match app.config_as_written() {
        Ok(_) => None,
        Err(error) if in_force.is_some() => Some(format!("Keeping the last good config: {error:#}")),
        Err(error) => Some(format!("{error:#}")),
    };
    Event::ConfigChecked { language: in_force.and_then(|config| config.lang), problem }
}

pub fn load_detail(worker: &Worker, subject: Subject) {
    let detail = for_screen(worker.app().detail(&subject));
    worker.send(Event::DetailLoaded(subject, detail.map(Box::new)));
}

pub fn list_tests(worker: &Worker) {
    let tests = worker.app().tests().map(|sites| sites.into_iter().map(|site| site.id).collect());
    worker.send(Event::TestsListed(for_screen(tests)));
}

pub fn find_place_to_edit(worker: &Worker, test: &TestId) {
    worker.send(Event::FoundPlaceToEdit(worker.app().start_of(test)));
}

pub fn propose(worker: &Worker, purpose: Purpose, tests: &[TestId], plan: &Plan) {
    let proposals = tests.iter().map(|test| checked_proposal(worker.app(), test, plan)).collect();
    worker.send(Event::Proposed(purpose, for_screen(proposals)));
}

fn checked_proposal(app: &App, test: &TestId, plan: &Plan) -> Result<Checked<Proposal>> {
    let proposal = app.propose(test, plan)?;
    Ok(Checked { is_approved: app.is_approved(&proposal)?, proposal })
}

pub fn propose_diagnosis(worker: &Worker, test: &TestId, request: DiagnosisRequest) {
    worker.send(Event::DiagnosisProposed(for_screen(diagnosis_proposal(worker.app(), test, request).map(Box::new))));
}

fn diagnosis_proposal(app: &App, test: &TestId, request: DiagnosisRequest) -> Result<DiagnosisProposal> {
    let plan = Plan { host_network: request.host_network, ..Plan::for_experiments() };
    let command = checked_proposal(app, test, &plan)?;
    let other_tests = app.other_tests(&command.proposal, &request)?;
    // Nobody is asked about other tests if the chosen experiment needs none. One that is chosen later must not run them.
    let must_stay_alone = other_tests == 0 && app.other_tests(&command.proposal, &DiagnosisRequest::default())? > 0;
    let proposed = DiagnosisProposal { command, request, other_tests };
    Ok(if must_stay_alone { proposed.without_other_tests() } else { proposed })
}

pub fn propose_run(worker: &Worker, request: RunRequest) {
    worker.send(Event::RunProposed(for_screen(checked_run_proposal(worker.app(), request))));
}

fn checked_run_proposal(app: &App, request: RunRequest) -> Result<Checked<Box<RunProposal>>> {
    let proposal = Box::new(app.propose_run(request)?);
    Ok(Checked { is_approved: app.is_run_approved(&proposal)?, proposal })
}

pub fn propose_hunt(worker: &Worker, request: HuntRequest) {
    let checked = worker.app().propose_hunt(request).and_then(|proposal| {
        Ok(Checked { is_approved: worker.app().is_hunt_approved(&proposal)?, proposal: Box::new(proposal) })
    });
    worker.send(Event::HuntProposed(for_screen(checked)));
}
