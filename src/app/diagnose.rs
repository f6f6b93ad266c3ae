//! Diagnoses a test, going on from what earlier diagnoses of the same code have found.

use super::replay::closing_notes;
use super::{App, Proposal};
use crate::campaign::Plan;
use crate::diagnose::{self, Earlier, Outset, Selection, SessionExecutor, Steering};
use crate::model::diagnosis::{Cause, Diagnosis, Investigation, Progress};
use crate::model::time::now;
use crate::model::{InvestigationKind, TestId};
use crate::runner;
use crate::sandbox::Cancel;
use crate::session::{NetworkRule, Options, Session};
use crate::store::Store;
use anyhow::Result;
use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

/// How long a diagnosis or a verification may take after the build, unless the user says otherwise.
pub const BUDGET: Duration = Duration::from_secs(120);

/// What the user has asked of a diagnosis, and has agreed to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DiagnosisRequest {
    /// The causes to look for. An empty list stands for all of them.
    pub only: Vec<Cause>,
    pub skip: Vec<Cause>,
    /// Leave aside what earlier diagnoses of the same code have found.
    pub restart: bool,
    /// No other test may be run or loaded.
    pub is_alone: bool,
    pub host_network: bool,
}

impl DiagnosisRequest {
    fn selection(&self) -> Selection {
        Selection { only: self.only.clone(), skip: self.skip.clone(), is_alone: self.is_alone, within: Vec::new() }
    }
}

impl App {
    /// How many other tests a diagnosis may run, as far as the source shows them. Finding out runs nothing.
    pub fn other_tests(&self, proposal: &Proposal, request: &DiagnosisRequest) -> Result<usize> {
        let runner = runner::choose(&proposal.target)?;
        let Some(orders) = runner.ordering().filter(|_| request.selection().may_run_other_tests()) else {
            return Ok(0);
        };
        let own_test = proposal.test();
        let mut known = self.tests_in_source();
        let neighbours = orders.neighbours(&known);
        // Some runners know their tests only after the build. Theirs are among those of the same language and folder.
        let ending = |test: &TestId| Path::new(test.path()).extension().map(ToOwned::to_owned);
        known.retain(|test| Path::new(test.path()).starts_with(runner.folder()) && ending(test) == ending(own_test));
        let candidates = if neighbours.is_empty() { known } else { neighbours };
        // A name that the source defines twice is one test.
        let others: HashSet<&TestId> = candidates.iter().filter(|test| !test.overlaps(own_test)).collect();
        Ok(others.len())
    }

    /// A diagnosis that saw no result, as after a failed build, says why in its notes and is not stored.
    pub fn diagnose(
        &self,
        proposal: &Proposal,
        request: &DiagnosisRequest,
        steering: &Steering,
        cancel: &Cancel,
        show: &mut dyn FnMut(&Diagnosis),
    ) -> Result<Diagnosis> {
        let store = Store::open(&self.store)?;
        let (mut checkout, target) = self.check_out(proposal)?;
        let hints = self.hints(&store, &target)?;
        let mut diagnosis = Diagnosis {
            commit: checkout.repo().head()?.commit,
            folder: proposal.folder.clone(),
            ..blank_diagnosis(&target.test, &proposal.plan, request.host_network)
        };
        let options = options_for_experiments(&proposal.plan, request.host_network);
        let built = Session::open(&mut checkout, &target, &options, cancel).and_then(|mut session| {
            diagnosis.notes = session.take_notes();
            show(&diagnosis);
            session.build_for_experiments()?;
            Ok(session)
        });
        let mut session = match built {
            Ok(session) => session,
            Err(error) => return Ok(Diagnosis { notes: vec![format!("{error:#}")], ..diagnosis }),
        };

        diagnosis.inputs = session.inputs();
        let earlier = if request.restart { None } else { earlier_diagnosis(&store, &diagnosis)? };
        let id = store.begin_investigation(InvestigationKind::Diagnosis, &target.test, diagnosis.at)?;
        let tests_in_source = || self.tests_in_source();
        let mut executor = SessionExecutor::new(&mut session, &store, id, &tests_in_source, steering);
        let outset = Outset { diagnosis, hints, selection: request.selection(), earlier };
        let mut diagnosis = diagnose::diagnose(&mut executor, outset, show);
        executor.finish()?;

        complete(&mut diagnosis, &mut session);
        if diagnosis.has_failure() {
            self.keep_uncommitted_work(&diagnosis.test, &diagnosis.inputs);
        }
        if diagnosis.natural.observed() > 0 {
            store.end_investigation(id, &Investigation::Diagnosis(Box::new(diagnosis.clone())))?;
        }
        Ok(diagnosis)
    }

    pub(super) fn tests_in_source(&self) -> Vec<TestId> {
        self.tests().unwrap_or_default().into_iter().map(|site| site.id).collect()
    }
}

pub(super) fn options_for_experiments(plan: &Plan, host_network: bool) -> Options {
    Options { network: if host_network { NetworkRule::Host } else { NetworkRule::Private }, ..plan.session_options() }
}

/// A diagnosis that begins now, and that knows what the user has chosen.
pub(super) fn blank_diagnosis(test: &TestId, plan: &Plan, host_network: bool) -> Diagnosis {
    let timeout = Some(plan.timeout).filter(|timeout| *timeout != Plan::for_experiments().timeout);
    let progress = Progress {
        has_host_network: host_network,
        timeout_seconds: timeout.map(|timeout| timeout.as_secs_f64()),
        isolation: plan.isolation,
        ..Progress::default()
    };
    Diagnosis {
        test: test.clone(),
        at: now(),
        cause: Cause::Inconclusive,
        progress: Some(progress),
        ..Diagnosis::default()
    }
}

/// Adds what is known only once the experiments have ended.
pub(super) fn complete(diagnosis: &mut Diagnosis, session: &mut Session) {
    diagnosis.inputs = session.inputs();
    diagnosis.elapsed_ms = now().saturating_sub(diagnosis.at) as u64;
    diagnosis.notes.extend(closing_notes(session));
    diagnosis.reproducer = diagnosis.proof.as_ref().map(|proof| diagnosis.reproducer_for(proof));
}

/// The latest diagnosis that ran on the same inputs and the same network as the `new` one.
pub(super) fn earlier_diagnosis(store: &Store, new: &Diagnosis) -> Result<Option<Earlier>> {
    let mut alike = Vec::new();
    store.each_investigation(Some(&new.test), |id, investigation| {
        if let Investigation::Diagnosis(diagnosis) = investigation
            && diagnosis.inputs == new.inputs
            && diagnosis.has_host_network() == new.has_host_network()
            && let Some(progress) = &diagnosis.progress
        {
            alike.push((id, progress.began, diagnosis));
        }
        Ok(())
    })?;
    let Some((_, latest_began, latest)) = alike.last().filter(|_| new.inputs.held_still()) else { return Ok(None) };

    let mut attempts = Vec::new();
    for (id, ..) in alike.iter().filter(|(_, began, _)| began == latest_began) {
        attempts.extend(store.investigation_attempts(*id)?.1);
    }
    Ok(Some(Earlier { diagnosis: Diagnosis::clone(latest), attempts }))
}
