//! Runs a neighbourhood's sweeps and diagnoses in one session, which turns from test to test.

use super::HuntProposal;
use crate::app::App;
use crate::app::diagnose::{blank_diagnosis, complete, earlier_diagnosis};
use crate::detect::{TestSite, tests_in};
use crate::diagnose::{self, Outset, Selection, SessionExecutor, Steering, Trail, suggests_a_race};
use crate::hunt::{Ground, Launching, Sweep, Swept};
use crate::model::conditions::Condition;
use crate::model::diagnosis::{Diagnosis, Investigation};
use crate::model::trace::SourceLine;
use crate::model::{Company, InvestigationKind, TestId};
use crate::runner::{LoadScope, OrderFreedom, Unsupported};
use crate::sandbox::Cancel;
use crate::session::{Budget, Observation, ParentPlan, Request, Session, Start};
use crate::store::Store;
use anyhow::Result;
use std::collections::HashMap;
use std::time::{Duration, Instant};

pub const WHOLE_NEIGHBOURHOOD: ParentPlan =
    ParentPlan { scope: Some(LoadScope::Suite), hash_seed: None, most_forks: None };

/// When a hunt must end.
#[derive(Clone, Copy)]
pub struct Deadline<'a> {
    pub began: Instant,
    pub budget: Duration,
    pub cancel: &'a Cancel,
}

impl Deadline<'_> {
    pub fn time_left(&self) -> Duration {
        if self.cancel.is_cancelled() { Duration::ZERO } else { self.budget.saturating_sub(self.began.elapsed()) }
    }
}

pub struct SessionGround<'a, 'checkout> {
    pub app: &'a App,
    pub proposal: &'a HuntProposal,
    pub store: &'a Store,
    pub session: &'a mut Session<'checkout>,
    /// The tests that the source shows in the session's project.
    pub known: &'a [TestId],
    pub deadline: Deadline<'a>,
    pub sources: Sources,
}

/// The test files that have been read, by their paths.
#[derive(Default)]
pub struct Sources(HashMap<String, (String, Vec<TestSite>)>);

impl Sources {
    /// The text of a test's file, and the test's place in it.
    fn site_of(&mut self, app: &App, test: &TestId) -> Option<(&str, &TestSite)> {
        let (source, sites) = self.0.entry(test.path().into()).or_insert_with(|| {
            let source = app.text_of(test.path()).unwrap_or_default();
            let sites = tests_in(test.path(), &source);
            (source, sites)
        });
        Some((source, sites.iter().rfind(|site| site.id.covers(test))?))
    }
}

impl SessionGround<'_, '_> {
    fn turn_to(&mut self, test: &TestId, budget: Budget) -> Result<()> {
        let current = self.session.target();
        let target = if current.test == *test {
            current.clone()
        } else {
            self.app.target(test, Company::Alone, current.timeout)?
        };
        self.session.turn_to(target, budget)
    }
}

impl Ground for SessionGround<'_, '_> {
    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        self.session.supports(condition)
    }

    fn order_freedom(&self) -> Option<OrderFreedom> {
        self.session.order_freedom()
    }

    fn has_random_hash_seed(&self) -> bool {
        self.session.runner().has_random_hash_seed()
    }

    fn at_once(&self) -> usize {
        self.session.most_at_once() as usize
    }

    fn sweep(&mut self, anchor: &TestId, sweeps: &[Sweep], timeout: Duration) -> Result<Vec<Option<Swept>>> {
        if let Err(error) = self.turn_to(anchor, Budget::new(self.time_left())) {
            return if self.time_left().is_zero() { Ok(vec![None; sweeps.len()]) } else { Err(error) };
        }
        let request = |sweep: &Sweep| Request {
            conditions: sweep.as_attempt_at(anchor),
            start: match sweep.launching {
                Launching::Fresh => Start::Fresh,
                Launching::Forked => Start::Forked(WHOLE_NEIGHBOURHOOD),
                Launching::Plain => Start::Plain,
            },
            is_search: true,
            reads_every_test: true,
            ..Request::new(timeout)
        };
        let observations = self.session.execute(&Vec::from_iter(sweeps.iter().map(request)), &mut |_| Ok(()))?;
        let swept = |observation: Observation| Swept {
            duration: Duration::from_secs_f64(observation.attempt.duration_ms / 1000.0),
            reached_out: observation.reached_out,
            trouble: observation.attempt.reason.unwrap_or_default(),
            ends: observation.every_test,
        };
        // An attempt that was cut off answers no request.
        Ok(observations.into_iter().map(|observation| observation.request.map(|_| swept(observation))).collect())
    }

    fn follow(&mut self, test: &TestId, trail: &Trail, budget: Duration) -> Result<Diagnosis> {
        let request = &self.proposal.request;
        let blank = blank_diagnosis(test, &request.plan, request.plan.host_network);
        if let Err(error) = self.turn_to(test, Budget::new(self.time_left())) {
            return Ok(Diagnosis { notes: vec![format!("{error:#}")], ..blank });
        }
        let diagnosis = Diagnosis {
            commit: self.app.repo.head()?.commit,
            folder: self.session.runner().folder().to_string_lossy().into(),
            inputs: self.session.inputs(),
            ..blank
        };
        let outset = Outset {
            hints: self.app.hints(self.store, self.session.target())?,
            selection: Selection { within: self.proposal.within.clone(), ..Selection::default() },
            earlier: if request.restart { None } else { earlier_diagnosis(self.store, &diagnosis)? },
            diagnosis,
        };
        let id = self.store.begin_investigation(InvestigationKind::Diagnosis, test, outset.diagnosis.at)?;
        let (steering, known) = (Steering::new(budget.min(self.time_left())), self.known);
        let tests_in_source = || known.to_vec();
        let mut executor = SessionExecutor::new(self.session, self.store, id, &tests_in_source, &steering);
        let mut diagnosis = diagnose::follow(&mut executor, outset, trail);
        executor.finish()?;

        complete(&mut diagnosis, self.session);
        if diagnosis.has_failure() {
            self.app.keep_uncommitted_work(test, &diagnosis.inputs);
        }
        // A brief look that saw no failure would only put a test that nobody asked about into the history.
        let has_seen_a_failure =
            diagnosis.has_failure() || !diagnosis.leads.is_empty() || !diagnosis.provoked.is_empty();
        if diagnosis.natural.observed() > 0 && has_seen_a_failure {
            self.store.end_investigation(id, &Investigation::Diagnosis(Box::new(diagnosis.clone())))?;
        }
        Ok(diagnosis)
    }

    fn depends_on_timing(&mut self, test: &TestId) -> bool {
        self.sources.site_of(self.app, test).is_some_and(|(source, site)| {
            let own_lines = (1..).zip(source.lines()).filter(|(number, _)| site.lines.contains(number));
            own_lines.map(|(_, code)| code).any(suggests_a_race)
        })
    }

    fn place_of(&mut self, test: &TestId) -> Option<SourceLine> {
        let (_, site) = self.sources.site_of(self.app, test)?;
        Some(SourceLine { file: test.path().into(), line: site.line })
    }

    fn time_left(&self) -> Duration {
        if self.session.change().is_some() { Duration::ZERO } else { self.deadline.time_left() }
    }
}
