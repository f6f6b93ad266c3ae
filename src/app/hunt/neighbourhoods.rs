//! Finds out which tests share a process, and hunts one such neighbourhood after another.

use super::HuntProposal;
use super::ground::{Deadline, SessionGround, Sources, WHOLE_NEIGHBOURHOOD};
use super::saved::SavedHunt;
use crate::app::App;
use crate::app::diagnose::options_for_experiments;
use crate::app::hints::zone_offset;
use crate::checkout::Checkout;
use crate::config::RunnerSettings;
use crate::hunt::{Hunter, Neighbourhood, Progress, Settings};
use crate::model::hunt::Hunt;
use crate::model::time::now;
use crate::model::{Company, Inputs, TestId, TestIndex, text};
use crate::runner::{BuildFailure, Runner};
use crate::sandbox::Cancel;
use crate::session::{Budget, Session};
use crate::store::Store;
use crate::suite::Project;
use anyhow::Result;
use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

const NEVER_TRIED: &str =
    "copies of a test side by side, the race detector, and midnight within a test: `flakelab diagnose` tries those";

/// One hunt, from its start or from where an earlier one stopped.
pub struct Course<'a> {
    app: &'a App,
    proposal: &'a HuntProposal,
    wanted: TestIndex<()>,
    store: Store,
    saved: SavedHunt,
    deadline: Deadline<'a>,
    progress: Progress,
    show: &'a mut dyn FnMut(&Hunt),
}

/// Why a hunt has ended before its last neighbourhood.
enum Stop {
    /// It can go on from here.
    Paused,
    /// The checkout has changed, in the way that the text says.
    Outdated(String),
}

fn inputs_of(checkout: &Checkout) -> Inputs {
    checkout.inputs(&RunnerSettings::default())
}

impl<'a> Course<'a> {
    pub fn begin(
        app: &'a App,
        proposal: &'a HuntProposal,
        cancel: &'a Cancel,
        show: &'a mut dyn FnMut(&Hunt),
    ) -> Result<Self> {
        let hunt = Hunt { quarry: proposal.request.quarry.clone(), ..Hunt::default() };
        Ok(Self {
            app,
            proposal,
            wanted: proposal.tests.iter().map(|test| (test.clone(), ())).collect(),
            store: Store::open(&app.store)?,
            saved: SavedHunt::of(&app.store, proposal),
            deadline: Deadline { began: Instant::now(), budget: proposal.request.budget(), cancel },
            progress: Progress::new(hunt, fastrand::u64(..), now()),
            show,
        })
    }

    pub fn run(mut self) -> Result<Hunt> {
        let mut checkout = Checkout::working_tree(&self.app.repo)?;
        if let Some(earlier) = self.saved.load(&inputs_of(&checkout)).filter(|_| !self.proposal.request.restart) {
            self.progress = earlier;
            self.progress
                .hunt
                .note("It went on from an unfinished hunt of the same code. --restart starts anew.".into());
        }
        let stop = self.hunt_projects(&mut checkout)?;
        self.progress.hunt.elapsed_ms += self.deadline.began.elapsed().as_millis() as u64;
        match stop {
            Some(Stop::Paused) => self.saved.save(inputs_of(&checkout), &self.progress)?,
            Some(Stop::Outdated(_)) | None => self.saved.remove(),
        }
        Ok(self.conclude(stop))
    }

    fn hunt_projects(&mut self, checkout: &mut Checkout) -> Result<Option<Stop>> {
        for project in &self.proposal.projects {
            for test in &project.tests {
                if !self.wanted.is_outermost(test) || self.progress.settled.contains(test) {
                    continue;
                }
                if let Some(stop) = self.hunt_around(test, project, checkout)? {
                    return Ok(Some(stop));
                }
            }
        }
        Ok(None)
    }

    /// Hunts the neighbourhood of `test`, and settles that test unless the hunt is stopped.
    fn hunt_around(&mut self, test: &TestId, project: &Project, checkout: &mut Checkout) -> Result<Option<Stop>> {
        self.count_tests_left();
        if self.deadline.time_left().is_zero() {
            return Ok(Some(Stop::Paused));
        }
        self.progress.hunt.activity = format!("building {}", test.path());
        (self.show)(&self.progress.hunt);

        let plan = &self.proposal.request.plan;
        let target = self.app.target(test, Company::Alone, plan.timeout)?;
        let options = options_for_experiments(plan, plan.host_network);
        let mut session = Session::open(checkout, &target, &options, self.deadline.cancel)?;
        session.take_notes().into_iter().for_each(|note| self.progress.hunt.note(note));
        session.set_budget(Budget::new(self.deadline.time_left()));
        let listed = session.build_for_experiments().map(|()| list_tests(&mut session, &project.tests));
        if self.deadline.time_left().is_zero() {
            return Ok(Some(Stop::Paused));
        }
        let listed = match listed {
            Ok(listed) => listed,
            Err(error) => {
                self.give_up_build(test, &neighbours_in_source(session.runner(), test, &project.tests), &error);
                return Ok(None);
            }
        };

        let Some(neighbourhood) = self.neighbourhood_of(&listed, project) else {
            self.give_up_unlisted(&neighbours_in_source(session.runner(), test, &project.tests), session.runner());
            return Ok(None);
        };
        if !self.hunt_in(&neighbourhood, &mut session, project)? {
            return Ok(Some(session.change().map_or(Stop::Paused, |change| Stop::Outdated(change.to_string()))));
        }
        let hunted: TestIndex<()> = neighbourhood.tests.iter().map(|test| (test.clone(), ())).collect();
        let in_source = project.tests.iter().filter(|test| hunted.overlaps(test));
        self.progress.settled.extend(in_source.chain(&neighbourhood.tests).cloned());
        if !self.progress.settled.contains(test) {
            // The runner has not listed this test, and may list no other new ones either.
            drop(session);
            return self.hunt_around(test, project, checkout);
        }
        Ok(None)
    }

    fn hunt_in(&mut self, neighbourhood: &Neighbourhood, session: &mut Session, project: &Project) -> Result<bool> {
        let request = &self.proposal.request;
        let settings = Settings {
            shard: request.shard,
            budget: request.budget(),
            timeout: request.plan.timeout,
            zone_offset: zone_offset(session.target()),
            tests: self.proposal.tests.len(),
        };
        let mut ground = SessionGround {
            app: self.app,
            proposal: self.proposal,
            store: &self.store,
            session,
            known: &project.tests,
            deadline: self.deadline,
            sources: Sources::default(),
        };
        Hunter {
            ground: &mut ground,
            neighbourhood,
            settings: &settings,
            progress: &mut self.progress,
            show: self.show,
        }
        .run()
    }

    /// The listed tests that are still to be hunted, if there are any. Files that did not load are given up.
    fn neighbourhood_of(&mut self, listed: &[TestId], project: &Project) -> Option<Neighbourhood> {
        let is_of_chosen = self.proposal.request.quarry.is_chosen();
        let foreign: HashSet<&str> = project.others.iter().map(String::as_str).collect();
        let index: TestIndex<()> = listed.iter().map(|test| (test.clone(), ())).collect();
        let mut seen = HashSet::new();
        let is_in_scope = |test: &&TestId| {
            self.proposal.is_within_paths(test)
                && !foreign.contains(test.path())
                && index.is_outermost(test)
                && seen.insert((*test).clone())
        };
        let (unloaded, runnable): (Vec<TestId>, Vec<TestId>) =
            listed.iter().filter(is_in_scope).cloned().partition(|test| test.is_only_a_path());

        let is_due =
            |test: &&TestId| (!is_of_chosen || self.wanted.overlaps(test)) && !self.progress.settled.contains(test);
        let tests: Vec<TestId> = runnable.iter().filter(is_due).cloned().collect();
        let unloaded: Vec<TestId> = unloaded.iter().filter(is_due).cloned().collect();
        for file in unloaded {
            self.progress.hunt.note_gap(format!("{file} could not be loaded. `flakelab run` shows why"));
            self.progress.settled.extend(project.tests.iter().filter(|test| file.covers(test)).cloned());
        }
        let name = name_of(&tests)?;
        Some(Neighbourhood { name, tests, with_unchanged: if is_of_chosen { runnable } else { Vec::new() } })
    }

    /// A build that fails does so for all the neighbours. Any other refusal, as for a build tag, is about one test.
    fn give_up_build(&mut self, test: &TestId, neighbours: &[TestId], error: &anyhow::Error) {
        if error.is::<BuildFailure>() {
            self.progress.settled.extend(neighbours.iter().cloned());
            self.progress.hunt.note_gap(format!("{}: {error:#}", name_of(neighbours).unwrap_or_default()));
        } else {
            self.progress.settled.insert(test.clone());
            self.leave_out(format!("{}: {error:#}", test.path()));
        }
    }

    /// The runner's own settings may leave out tests that the source shows.
    fn give_up_unlisted(&mut self, neighbours: &[TestId], runner: &dyn Runner) {
        let is_open = |test: &&TestId| self.wanted.is_outermost(test) && !self.progress.settled.contains(test);
        let unlisted: Vec<TestId> = neighbours.iter().filter(is_open).cloned().collect();
        if let Some(first) = unlisted.first() {
            let tests = text::count(unlisted.len(), "test");
            self.progress.hunt.note_not_tried(format!("{tests} that {} does not run, such as {first}", runner.name()));
        }
        self.progress.settled.extend(unlisted);
    }

    /// A check of a few new tests must not pass without them.
    fn leave_out(&mut self, what: String) {
        let hunt = &mut self.progress.hunt;
        if hunt.quarry.is_chosen() { hunt.note_gap(what) } else { hunt.note_not_tried(what) }
    }

    fn count_tests_left(&mut self) {
        self.progress.hunt.tests_left =
            self.proposal.tests.iter().filter(|test| !self.progress.settled.contains(test)).count();
    }

    fn conclude(mut self, stop: Option<Stop>) -> Hunt {
        self.count_tests_left();
        for file in &self.proposal.unrunnable {
            self.leave_out(format!("{file}, for which no runner was found"));
        }
        let mut hunt = self.progress.hunt;
        hunt.activity.clear();
        self.proposal.not_tried.iter().for_each(|what| hunt.note_not_tried(what.clone()));
        if let Some(shard) = self.proposal.request.shard.filter(|shard| shard.count > 1) {
            hunt.note_not_tried(format!("the sweeps of the other shards: this is shard {shard}"));
        }
        let tests_left = text::count(hunt.tests_left, "test");
        match stop {
            Some(Stop::Paused) => {
                let why = if self.deadline.cancel.is_cancelled() { "it was stopped" } else { "the time ran out" };
                hunt.gaps.insert(0, format!("{why} with {tests_left} unfinished. The same hunt goes on from here"));
            }
            Some(Stop::Outdated(change)) => {
                hunt.gaps.insert(0, format!("it stopped with {tests_left} unfinished, because {change}"))
            }
            None if hunt.tests_hunted > 0 => hunt.note_not_tried(NEVER_TRIED.into()),
            None if hunt.is_finished() && !self.proposal.tests.is_empty() => {
                hunt.note_gap("none of the tests ran".into())
            }
            None => {}
        }
        hunt
    }
}

/// The tests that can share a process with the session's, in their usual order.
fn list_tests(session: &mut Session, known: &[TestId]) -> Vec<TestId> {
    let own_test = session.target().test.clone();
    session.list_tests(WHOLE_NEIGHBOURHOOD).unwrap_or_else(|| match session.runner().ordering() {
        Some(orders) if !session.runner().judged_by_exit_code() => orders.neighbours(known),
        _ => vec![own_test],
    })
}

/// The test and its neighbours, as far as that can be told without a build. Its file stands in where it cannot.
fn neighbours_in_source(runner: &dyn Runner, test: &TestId, known: &[TestId]) -> Vec<TestId> {
    let mut neighbours = runner.ordering().map(|orders| orders.neighbours(known)).unwrap_or_default();
    neighbours.extend(
        known
            .iter()
            .filter(|other| other.path() == test.path() && !neighbours.contains(other))
            .cloned()
            .collect::<Vec<_>>(),
    );
    neighbours
}

/// The file or the folder that holds all the tests. `None` if there are none.
fn name_of(tests: &[TestId]) -> Option<String> {
    let first = Path::new(tests.first()?.path());
    let common = first.ancestors().find(|path| tests.iter().all(|test| Path::new(test.path()).starts_with(path)))?;
    Some(if common.as_os_str().is_empty() { "the suite".into() } else { common.display().to_string() })
}
