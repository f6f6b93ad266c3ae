//! Holds the experiments against simulated tests, whose causes are known.

use super::executor::{Executor, Pace, Profile};
use super::{Hints, diagnose};
use crate::model::conditions::{Condition, HashSeed, Load, RaceDetector};
use crate::model::diagnosis::{Cause, Diagnosis};
use crate::model::{Attempt, Conditions, FailureKind, Outcome, TestId};
use crate::runner::{LoadScope, OrderFreedom, Unsupported};
use crate::session::Observation;

const BUDGET_IN_ATTEMPTS: u32 = 1500;
const TESTS_PER_FILE: usize = 8;

/// A test's chance of failing under some conditions, at some pace.
type FailureRate = dyn Fn(&Conditions, Pace) -> f64;

struct SimulatedTest<'a> {
    failure_rate: &'a FailureRate,
    rng: fastrand::Rng,
    attempts: u32,
    is_cheap: bool,
}

fn victim() -> TestId {
    TestId::new("file_0", "victim")
}

fn neighbour(number: usize) -> TestId {
    TestId::new(&format!("file_{}", number / TESTS_PER_FILE), &format!("test_{number}"))
}

impl SimulatedTest<'_> {
    fn attempt(&mut self, conditions: &Conditions, pace: Pace) -> Observation {
        self.attempts += 1;
        let outcome = if self.attempts > BUDGET_IN_ATTEMPTS {
            Outcome::Unknown
        } else if self.rng.f64() < (self.failure_rate)(conditions, pace) {
            Outcome::Fail
        } else {
            Outcome::Pass
        };
        let mut attempt = Attempt::new(victim(), outcome, 0).explained(String::new(), Some("simulated".into()));
        // Every failure under the detector is passed off as a race, so that it gets its chance to mislead.
        if let Some(failure) = attempt.failure.as_mut().filter(|_| conditions.has::<RaceDetector>()) {
            failure.kind = FailureKind::DataRace;
        }
        Observation::new(attempt)
    }
}

impl Executor for SimulatedTest<'_> {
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

    fn take_unrequested(&mut self) -> Vec<Observation> {
        Vec::new()
    }

    fn neighbours(&mut self, scope: LoadScope) -> Vec<TestId> {
        let files = if scope == LoadScope::File { 1 } else { 4 };
        (0..files * TESTS_PER_FILE).map(neighbour).collect()
    }

    fn stop_forking(&mut self) {}

    fn budget_spent(&self) -> f64 {
        f64::from(self.attempts) / f64::from(BUDGET_IN_ATTEMPTS)
    }
}

fn diagnose_simulated(seed: u64, failure_rate: &FailureRate) -> Diagnosis {
    let rng = fastrand::Rng::with_seed(seed);
    let mut test = SimulatedTest { failure_rate, rng, attempts: 0, is_cheap: seed.is_multiple_of(2) };
    let hints = Hints { now: 1_800_000_000_000, seed: !seed, ..Hints::default() };
    diagnose(&mut test, &hints, Diagnosis { test: victim(), ..Diagnosis::default() }, &mut |_| {})
}

/// Where a neighbour runs among the tests that come first, if it does.
fn position(conditions: &Conditions, number: usize) -> Option<usize> {
    let wanted = neighbour(number);
    conditions.tests_before().iter().position(|test| *test == wanted)
}

fn certain_if(fails: bool) -> f64 {
    if fails { 1.0 } else { 0.0 }
}

fn assert_found(cause: Cause, culprits: &[usize], failure_rate: fn(&Conditions) -> f64) {
    let culprits: Vec<TestId> = culprits.iter().copied().map(neighbour).collect();
    let diagnoses = (0..50).map(|seed| diagnose_simulated(seed, &move |conditions, _| failure_rate(conditions)));
    let right = diagnoses.filter(|diagnosis| diagnosis.cause == cause && diagnosis.culprits == culprits).count();
    assert!(right >= 47, "{cause} {culprits:?}: right in {right} of 50");
}

#[test]
fn sound_and_coin_flip_tests_get_under_one_percent_false_causes() {
    for (rate, trials) in [(0.0, 20), (0.02, 300), (0.2, 300), (0.5, 300), (0.9, 300)] {
        let causes = (0..trials).map(|seed| diagnose_simulated(seed, &move |_, _| rate).cause);
        let false_causes = causes.filter(|cause| !matches!(cause, Cause::Unexplained | Cause::NotReproduced)).count();
        assert!(false_causes * 100 < trials as usize, "{false_causes} false causes in {trials} at {rate}");
    }
}

#[test]
fn a_polluter_is_found_through_noise() {
    assert_found(Cause::Polluted, &[19], |conditions| certain_if(position(conditions, 19).is_some()).max(0.1));
}

#[test]
fn two_tests_that_only_pollute_together_are_both_found() {
    assert_found(Cause::Polluted, &[3, 27], |conditions| {
        certain_if(position(conditions, 3).is_some() && position(conditions, 27).is_some())
    });
}

#[test]
fn a_polluter_whose_neighbours_clean_up_is_found() {
    assert_found(Cause::Polluted, &[20], |conditions| {
        certain_if(position(conditions, 20) > position(conditions, 19).max(position(conditions, 21)))
    });
}

#[test]
fn a_missing_setup_is_found() {
    assert_found(Cause::NeedsSetup, &[30], |conditions| certain_if(position(conditions, 30).is_none()));
}

#[test]
fn a_hash_seed_is_found() {
    assert_found(Cause::HashSeed, &[], |conditions| match conditions.get() {
        Some(HashSeed(seed)) => certain_if(seed % 10 == 0),
        None => 0.1,
    });
}

#[test]
fn load_is_found_whether_it_shows_the_failure_or_hides_it() {
    assert_found(Cause::CpuLoad, &[], |conditions| if conditions.has::<Load>() { 0.85 } else { 0.01 });
    assert_found(Cause::CpuLoad, &[], |conditions| if conditions.has::<Load>() { 0.01 } else { 0.44 });
}

#[test]
fn a_failure_that_needs_our_sandbox_is_no_cause() {
    let diagnosis =
        diagnose_simulated(1, &|conditions, pace| certain_if(position(conditions, 3).is_some() && pace != Pace::Plain));
    assert_eq!(diagnosis.cause, Cause::NotReproduced);
    assert!(diagnosis.notes.iter().any(|note| note.contains("not in a plain copy")), "{:?}", diagnosis.notes);
}
