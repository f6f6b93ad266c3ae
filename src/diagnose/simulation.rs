//! The experiments against simulated tests, whose causes are known.

use super::{Hints, Lab, Pace, Reach, Seen, investigate};
use crate::model::diagnosis::{Cause, Diagnosis, Trigger};
use crate::model::{Outcome, TestId};
use crate::runner::{Abilities, Ordering};

/// A budget, in attempts.
const BUDGET: u32 = 1500;

struct Simulated<'a> {
    /// The chance of a failure under a trigger.
    rate: &'a dyn Fn(&Trigger) -> f64,
    rng: fastrand::Rng,
    attempts: u32,
    is_light: bool,
}

fn neighbour(number: usize) -> TestId {
    TestId::new(&format!("file_{}", number / 8), &format!("test_{number}"))
}

impl Lab for Simulated<'_> {
    fn abilities(&self) -> Abilities {
        Abilities {
            ordering: Ordering::Exact,
            twice: true,
            hash_seed: true,
            random_seed: true,
            race: true,
            is_light: self.is_light,
            ..Abilities::default()
        }
    }

    fn run(&mut self, triggers: &[Trigger], _: Pace) -> Vec<Seen> {
        let attempt = |trigger| {
            self.attempts += 1;
            let outcome = if self.rng.f64() < (self.rate)(trigger) { Outcome::Fail } else { Outcome::Pass };
            let (signature, kind, message, output, left_behind, failed_first) = Default::default();
            Seen {
                outcome: if self.attempts > BUDGET { Outcome::Unknown } else { outcome },
                signature,
                kind,
                message,
                output,
                left_behind,
                failed_first,
            }
        };
        triggers.iter().map(attempt).collect()
    }

    fn neighbours(&mut self, reach: Reach) -> Vec<TestId> {
        (0..if reach == Reach::File { 8 } else { 32 }).map(neighbour).collect()
    }

    fn forks(&self) -> bool {
        false
    }

    fn stop_forking(&mut self) {}

    fn spent(&self) -> f64 {
        f64::from(self.attempts) / f64::from(BUDGET)
    }

    fn clock_obstacle(&self) -> Option<String> {
        None
    }
}

fn diagnose(seed: u64, rate: &dyn Fn(&Trigger) -> f64) -> Diagnosis {
    let mut lab =
        Simulated { rate, rng: fastrand::Rng::with_seed(seed), attempts: 0, is_light: seed.is_multiple_of(2) };
    let hints = Hints { now: 1_800_000_000_000, seed: !seed, ..Hints::default() };
    investigate(
        &mut lab,
        &hints,
        Diagnosis { test: TestId::new("file_0", "victim"), ..Diagnosis::default() },
        &mut |_| {},
    )
}

#[test]
fn sound_and_coin_flip_tests_get_under_one_percent_false_causes() {
    for (rate, trials) in [(0.0, 20), (0.02, 300), (0.2, 300), (0.5, 300), (0.9, 300)] {
        let is_false =
            |seed: &u64| !matches!(diagnose(*seed, &|_| rate).cause, Cause::Unexplained | Cause::NotReproduced);
        let wrong = (0..trials).filter(is_false).count();
        println!("fails {rate}: {wrong} false causes in {trials}");
        assert!(wrong * 100 < trials as usize, "{wrong} false causes in {trials} at {rate}");
    }
}

#[test]
fn real_causes_are_found_even_through_noise() {
    let after = |trigger: &Trigger, number| trigger.after.iter().position(|it| *it == neighbour(number));
    let always = |is: bool| f64::from(u8::from(is));
    type Case<'a> = (Cause, &'a [usize], &'a dyn Fn(&Trigger) -> f64);
    let cases: [Case; 7] = [
        (Cause::Polluted, &[19], &|it| always(after(it, 19).is_some()).max(0.1)),
        (Cause::Polluted, &[3, 27], &|it| always(after(it, 3).is_some() && after(it, 27).is_some())),
        (Cause::Polluted, &[20], &|it| always(after(it, 20) > after(it, 19).max(after(it, 21)))),
        (Cause::NeedsSetup, &[30], &|it| always(after(it, 30).is_none())),
        (Cause::HashSeed, &[], &|it| it.hash_seed.map_or(0.1, |seed| always(seed % 10 == 0))),
        (Cause::CpuLoad, &[], &|it| if it.load.is_some() { 0.85 } else { 0.01 }),
        (Cause::CpuLoad, &[], &|it| if it.load.is_some() { 0.01 } else { 0.44 }),
    ];
    for (cause, culprits, rate) in cases {
        let culprits: Vec<TestId> = culprits.iter().map(|&number| neighbour(number)).collect();
        let right = (0..50)
            .map(|seed| diagnose(seed, rate))
            .filter(|it| (it.cause, &it.culprits) == (cause, &culprits))
            .count();
        assert!(right >= 47, "{cause} {culprits:?}: right in {right} of 50");
    }
}
