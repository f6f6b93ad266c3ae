//! A simulated suite, with a clock of its own that its tests and processes move on.

use crate::diagnose::{self, Executor, Hints, Outset, Pace, Profile, Steer, Trail};
use crate::hunt::{Ground, Sweep, Swept};
use crate::model::conditions::{Condition, Load, Twice};
use crate::model::diagnosis::Diagnosis;
use crate::model::trace::SourceLine;
use crate::model::{Attempt, Conditions, Millis, Outcome, TestId};
use crate::runner::{LoadScope, OrderFreedom, Unsupported};
use crate::session::{Observation, TestEnd};
use anyhow::Result;
use std::collections::HashMap;
use std::time::Duration;

/// A Friday, at 08:00 UTC.
pub const NOW: Millis = 1_800_000_000_000;
const TESTS_PER_FILE: usize = 50;
const TIME_OF_A_TEST: Duration = Duration::from_millis(4);
const TIME_OF_A_PROCESS: Duration = Duration::from_millis(200);

pub fn test(number: usize) -> TestId {
    TestId::new(&format!("test_{:03}.py", number / TESTS_PER_FILE), &format!("test_{number:04}"))
}

/// All that a test's outcome can depend on.
pub struct Moment<'a> {
    pub before: &'a [TestId],
    pub conditions: &'a Conditions,
}

impl Moment<'_> {
    /// Whichever of these tests has run last.
    pub fn last_of(&self, tests: &[&TestId]) -> Option<&TestId> {
        self.before.iter().rfind(|test| tests.contains(test))
    }
}

type FailureRate = Box<dyn Fn(&Moment) -> f64>;

pub struct Suite {
    pub size: usize,
    /// The other tests fail only in a hiccup.
    pub failure_rates: HashMap<TestId, FailureRate>,
    /// How often the machine fails any test.
    pub hiccup_rate: f64,
    pub rng: fastrand::Rng,
    pub time_left: Duration,
}

impl Suite {
    pub fn new(size: usize, seed: u64) -> Self {
        let rng = fastrand::Rng::with_seed(seed);
        Self { size, failure_rates: HashMap::new(), hiccup_rate: 0.0, rng, time_left: Duration::ZERO }
    }

    pub fn with(mut self, test: TestId, failure_rate: impl Fn(&Moment) -> f64 + 'static) -> Self {
        self.failure_rates.insert(test, Box::new(failure_rate));
        self
    }

    pub fn tests(&self) -> Vec<TestId> {
        (0..self.size).map(test).collect()
    }

    pub fn time_of_one_run(&self) -> Duration {
        time_of(self.size, &Conditions::none())
    }

    fn outcome(&mut self, test: &TestId, moment: &Moment) -> Outcome {
        let rate = self.failure_rates.get(test).map_or(0.0, |rate| rate(moment));
        if self.rng.f64() < rate.max(self.hiccup_rate) { Outcome::Fail } else { Outcome::Pass }
    }

    /// Says whether the time was there.
    fn spend(&mut self, time: Duration) -> bool {
        self.time_left = self.time_left.saturating_sub(time);
        !self.time_left.is_zero()
    }
}

fn time_of(tests: usize, conditions: &Conditions) -> Duration {
    let executions = if conditions.has::<Twice>() { 2 * tests } else { tests };
    let slowdown = conditions.get().map_or(1, |Load(busy_loops)| busy_loops + 1);
    TIME_OF_A_PROCESS + TIME_OF_A_TEST * executions as u32 * slowdown
}

fn supports(condition: &Condition) -> Result<(), Unsupported> {
    match condition {
        Condition::Beside(_) | Condition::Loading(_) | Condition::TraceLines(_) | Condition::Delays(_) => {
            Err(Unsupported::new(condition, "it is not simulated"))
        }
        _ => Ok(()),
    }
}

impl Ground for Suite {
    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        supports(condition)
    }

    fn order_freedom(&self) -> Option<OrderFreedom> {
        Some(OrderFreedom::Exact)
    }

    fn has_random_hash_seed(&self) -> bool {
        true
    }

    fn at_once(&self) -> usize {
        2
    }

    fn sweep(&mut self, _anchor: &TestId, sweeps: &[Sweep], _timeout: Duration) -> Result<Vec<Option<Swept>>> {
        let swept = |Sweep { tests, conditions, .. }: &Sweep| {
            let end = |(position, test): (usize, &TestId)| TestEnd {
                test: test.clone(),
                outcome: self.outcome(test, &Moment { before: &tests[..position], conditions }),
                duration_ms: TIME_OF_A_TEST.as_secs_f64() * 1000.0,
                message: String::new(),
                was_last: false,
            };
            let ends = tests.iter().enumerate().map(end).collect();
            let duration = time_of(tests.len(), conditions);
            self.spend(duration).then_some(Swept { ends, duration, ..Swept::default() })
        };
        Ok(sweeps.iter().map(swept).collect())
    }

    fn follow(&mut self, test: &TestId, trail: &Trail, budget: Duration) -> Result<Diagnosis> {
        let outset = Outset {
            diagnosis: Diagnosis { test: test.clone(), ..Diagnosis::default() },
            hints: Hints { now: NOW, seed: self.rng.u64(..), ..Hints::default() },
            ..Outset::default()
        };
        let mut executor = Suspect { test: test.clone(), budget, spent: Duration::ZERO, suite: self };
        Ok(diagnose::follow(&mut executor, outset, trail))
    }

    fn depends_on_timing(&mut self, _test: &TestId) -> bool {
        false
    }

    fn place_of(&mut self, _test: &TestId) -> Option<SourceLine> {
        None
    }

    fn time_left(&self) -> Duration {
        self.time_left
    }
}

/// One test of a suite, under a diagnosis.
struct Suspect<'a> {
    suite: &'a mut Suite,
    test: TestId,
    budget: Duration,
    spent: Duration,
}

impl Executor for Suspect<'_> {
    fn profile(&self) -> Profile {
        Profile { order_freedom: Some(OrderFreedom::Exact), has_random_hash_seed: true, ..Profile::default() }
    }

    fn supports(&self, condition: &Condition) -> Result<(), Unsupported> {
        supports(condition)
    }

    fn execute(&mut self, conditions: &[Conditions], _pace: Pace) -> Vec<Observation> {
        let attempt = |conditions: &Conditions| {
            let before = conditions.tests_before();
            let time = time_of(before.len() + 1, conditions);
            let has_time = !self.is_out_of_time() && self.suite.spend(time);
            self.spent += time;
            let outcome = if has_time {
                self.suite.outcome(&self.test, &Moment { before, conditions })
            } else {
                Outcome::Unknown
            };
            let attempt =
                Attempt::new(self.test.clone(), outcome, 0).explained(String::new(), Some("simulated".into()));
            Observation::new(Attempt { conditions: conditions.clone(), ..attempt })
        };
        conditions.iter().map(attempt).collect()
    }

    fn timeout(&self, _conditions: &Conditions) -> Duration {
        Duration::MAX
    }

    fn take_unrequested(&mut self) -> Vec<Observation> {
        Vec::new()
    }

    fn neighbours(&mut self, _scope: LoadScope) -> Vec<TestId> {
        self.suite.tests().into_iter().filter(|test| *test != self.test).collect()
    }

    fn source(&self, _file: &str) -> Option<String> {
        None
    }

    fn stop_forking(&mut self) {}

    fn runner_command(&self, _conditions: &Conditions) -> Option<Vec<String>> {
        None
    }

    fn output_if_it_fails(&mut self, _command: &[String]) -> Option<String> {
        None
    }

    fn take_steer(&mut self) -> Option<Steer> {
        None
    }

    fn set_ceiling(&mut self, _share: Option<f64>) {}

    fn budget_spent(&self) -> f64 {
        if self.suite.time_left.is_zero() { 1.0 } else { self.spent.div_duration_f64(self.budget).min(1.0) }
    }
}
