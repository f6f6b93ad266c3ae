//! Holds the experiments against simulated tests, whose causes are known.

mod causes;
mod honesty;
mod races;
mod steering;

use super::executor::{Executor, Pace, Profile};
use super::steering::Steer;
use super::{Earlier, Hints, Outset, Selection, diagnose};
use crate::model::conditions::{CompareState, Condition, RaceDetector, TraceLines};
use crate::model::diagnosis::Diagnosis;
use crate::model::trace::{Hit, SourceLine};
use crate::model::{Attempt, Conditions, FailureKind, Leak, Outcome, TestId};
use crate::runner::{LoadScope, OrderFreedom, Unsupported};
use crate::session::Observation;
use std::time::Duration;

const BUDGET_IN_ATTEMPTS: usize = 1500;
const TESTS_PER_FILE: usize = 8;
/// How many globals every attempt leaves changed.
const CHANGES: usize = 12;

/// A test's chance of failing under some conditions, at some pace.
type FailureRate = dyn Fn(&Conditions, Pace) -> f64;

/// One simulated test, which can be diagnosed several times over.
struct Simulation {
    failure_rate: Box<FailureRate>,
    rng: fastrand::Rng,
    is_cheap: bool,
    files: usize,
    /// The thread and the code of each line that the test runs.
    program: Vec<(&'static str, &'static str)>,
    hints: Hints,
    selection: Selection,
    /// How many attempts each diagnosis may make.
    budget: usize,
    ceiling: Option<f64>,
    /// How much of the budget each other test uses up, as a number of attempts.
    cost_of_other_test: usize,
    /// How much of the budget this diagnosis has used.
    spent: usize,
    /// What the user asks for once so many attempts have been made.
    steer: Option<(usize, Steer)>,
    attempts: Vec<Attempt>,
    latest: Option<Diagnosis>,
}

fn victim() -> TestId {
    TestId::new("file_0", "victim")
}

fn neighbour(number: usize) -> TestId {
    TestId::new(&format!("file_{}", number / TESTS_PER_FILE), &format!("test_{number}"))
}

fn change(number: usize) -> Leak {
    let state = format!("global:shop.VALUE_{number}").parse().unwrap();
    Leak { state, value: Some("1".into()), is_removed: false, can_restore: true }
}

/// Where a neighbour runs among the tests that come first, if it does.
fn position(conditions: &Conditions, number: usize) -> Option<usize> {
    let wanted = neighbour(number);
    conditions.tests_before().iter().position(|test| *test == wanted)
}

fn is_after(conditions: &Conditions, number: usize) -> bool {
    position(conditions, number).is_some()
}

fn certain_if(fails: bool) -> f64 {
    if fails { 1.0 } else { 0.0 }
}

impl Simulation {
    fn new(seed: u64, failure_rate: impl Fn(&Conditions) -> f64 + 'static) -> Self {
        Self {
            failure_rate: Box::new(move |conditions, _| failure_rate(conditions)),
            rng: fastrand::Rng::with_seed(seed),
            is_cheap: seed.is_multiple_of(2),
            files: 4,
            program: [("main", "step()"), ("worker", "step()")].repeat(4),
            hints: Hints { now: 1_800_000_000_000, seed: !seed, ..Hints::default() },
            selection: Selection::default(),
            budget: BUDGET_IN_ATTEMPTS,
            ceiling: None,
            cost_of_other_test: 0,
            spent: 0,
            steer: None,
            attempts: Vec::new(),
            latest: None,
        }
    }

    /// Each call goes on from the one before.
    fn diagnose(&mut self) -> Diagnosis {
        self.spent = 0;
        self.hints.seed = self.rng.u64(..);
        let outset = Outset {
            diagnosis: Diagnosis { test: victim(), at: self.rng.i64(0..), ..Diagnosis::default() },
            hints: self.hints.clone(),
            selection: self.selection.clone(),
            earlier: self.latest.take().map(|diagnosis| Earlier { diagnosis, attempts: self.attempts.clone() }),
        };
        let diagnosis = diagnose(self, outset, &mut |_| {});
        self.latest = Some(diagnosis.clone());
        diagnosis
    }

    fn is_interrupted(&self) -> bool {
        self.steer.is_some_and(|(after, _)| self.attempts.len() >= after)
    }

    fn attempt(&mut self, conditions: &Conditions, pace: Pace) -> Observation {
        for _ in 0..=self.cost_of_other_test * conditions.other_tests().len() {
            if self.is_out_of_time() {
                return Observation::new(Attempt::new(victim(), Outcome::Unknown, 0));
            }
            self.spent += 1;
        }
        let outcome =
            if self.rng.f64() < (self.failure_rate)(conditions, pace) { Outcome::Fail } else { Outcome::Pass };
        let mut attempt = Attempt::new(victim(), outcome, 0).explained(String::new(), Some("simulated".into()));
        attempt.conditions = conditions.clone();
        // Every failure under the detector is passed off as a race, so that it gets its chance to mislead.
        if let Some(failure) = attempt.failure.as_mut().filter(|_| conditions.has::<RaceDetector>()) {
            failure.kind = FailureKind::DataRace;
        }
        self.attempts.push(attempt.clone());
        let is_compared = conditions.has::<CompareState>();
        let leaks = if is_compared { (0..CHANGES).map(change).collect() } else { Vec::new() };
        let hits = if conditions.has::<TraceLines>() { self.hits() } else { Vec::new() };
        Observation { leaks, hits, ..Observation::new(attempt) }
    }

    fn hits(&self) -> Vec<Hit> {
        let hit = |(line, (thread, _)): (u32, &(&str, &str))| Hit {
            place: SourceLine { file: victim().path().into(), line },
            thread: (*thread).into(),
            ..Hit::default()
        };
        (1..).zip(&self.program).map(hit).collect()
    }
}

impl Executor for Simulation {
    fn profile(&self) -> Profile {
        Profile {
            order_freedom: Some(OrderFreedom::Exact),
            has_random_hash_seed: true,
            is_cheap: self.is_cheap,
            ..Profile::default()
        }
    }

    fn supports(&self, _condition: &Condition) -> Result<(), Unsupported> {
        Ok(())
    }

    fn execute(&mut self, conditions: &[Conditions], pace: Pace) -> Vec<Observation> {
        conditions.iter().map(|conditions| self.attempt(conditions, pace)).collect()
    }

    fn timeout(&self, _conditions: &Conditions) -> Duration {
        Duration::MAX
    }

    fn take_unrequested(&mut self) -> Vec<Observation> {
        Vec::new()
    }

    fn neighbours(&mut self, scope: LoadScope) -> Vec<TestId> {
        let files = if scope == LoadScope::File { 1 } else { self.files };
        (0..files * TESTS_PER_FILE).map(neighbour).collect()
    }

    fn source(&self, _file: &str) -> Option<String> {
        Some(self.program.iter().map(|(_, code)| *code).collect::<Vec<_>>().join("\n"))
    }

    fn stop_forking(&mut self) {}

    fn runner_command(&self, _conditions: &Conditions) -> Option<Vec<String>> {
        None
    }

    fn output_if_it_fails(&mut self, _command: &[String]) -> Option<String> {
        None
    }

    fn take_steer(&mut self) -> Option<Steer> {
        let is_due = self.is_interrupted();
        self.steer.take_if(|_| is_due).map(|(_, steer)| steer)
    }

    fn set_ceiling(&mut self, share: Option<f64>) {
        self.ceiling = share;
    }

    fn budget_spent(&self) -> f64 {
        let share = (self.spent as f64 / self.budget as f64).min(1.0);
        let is_at_ceiling = self.ceiling.is_some_and(|ceiling| share >= ceiling);
        if self.is_interrupted() || is_at_ceiling { 1.0 } else { share }
    }
}
