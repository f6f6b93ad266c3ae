//! Holds whole hunts, with their real diagnoses, against simulated suites whose flakes are known.

mod suite;

use super::{Hunter, Neighbourhood, Progress, Settings};
use crate::model::conditions::{Clock, HashSeed, Load, Twice, Zone};
use crate::model::diagnosis::Cause;
use crate::model::hunt::Hunt;
use crate::model::{Shard, TestId};
use std::time::Duration;
use suite::{Moment, NOW, Suite, test};

const AMPLE_TIME: Duration = Duration::from_secs(100_000);

/// One hunt, which may take several turns.
struct Trial {
    neighbourhood: Neighbourhood,
    settings: Settings,
    progress: Progress,
}

impl Trial {
    fn of(suite: &Suite, seed: u64) -> Self {
        let tests = suite.tests();
        let settings = Settings {
            budget: AMPLE_TIME,
            timeout: Duration::from_secs(30),
            tests: tests.len(),
            ..Settings::default()
        };
        Self {
            neighbourhood: Neighbourhood { tests, ..Neighbourhood::default() },
            settings,
            progress: Progress::new(Hunt::default(), seed, NOW),
        }
    }

    /// Says whether it has finished.
    fn go_on(&mut self, suite: &mut Suite, time: Duration) -> bool {
        suite.time_left = time;
        let Self { neighbourhood, settings, progress } = self;
        Hunter { ground: suite, neighbourhood, settings, progress, show: &mut |_| {} }.run().unwrap()
    }

    fn finish(mut self, suite: &mut Suite) -> Hunt {
        assert!(self.go_on(suite, AMPLE_TIME));
        self.progress.hunt
    }
}

type Found = Vec<(TestId, Cause, Vec<TestId>)>;

fn found_in(hunt: &Hunt) -> Found {
    let mut found: Found =
        hunt.flakes.iter().map(|flake| (flake.test.clone(), flake.cause, flake.culprits.clone())).collect();
    found.sort_by_key(|(test, ..)| test.clone());
    found
}

fn certain_if(fails: bool) -> f64 {
    f64::from(u8::from(fails))
}

fn is_sunday(Clock(moment): &Clock) -> bool {
    moment.utc().weekday() == jiff::civil::Weekday::Sunday
}

/// A suite with seven flakes of different kinds and one broken test, and the right answer for it.
fn planted(size: usize, seed: u64) -> (Suite, Found) {
    let mut places: Vec<usize> = (0..size).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut places);
    let mut in_a_row = [places[0], places[1], places[2]];
    in_a_row.sort_unstable();
    let [victim, cleaner, polluter] = in_a_row.map(test);
    let (setup, brittle) = (test(places[3].min(places[4])), test(places[3].max(places[4])));
    let [twice, zoned, dated, hashed, chancy, broken] = [5, 6, 7, 8, 9, 10].map(|number| test(places[number]));

    let mut expected = vec![
        (victim.clone(), Cause::Polluted, vec![polluter.clone()]),
        (brittle.clone(), Cause::NeedsSetup, vec![setup.clone()]),
        (twice.clone(), Cause::NotRepeatable, Vec::new()),
        (zoned.clone(), Cause::Timezone, Vec::new()),
        (dated.clone(), Cause::Clock, Vec::new()),
        (hashed.clone(), Cause::HashSeed, Vec::new()),
        (chancy.clone(), Cause::Unexplained, Vec::new()),
    ];
    expected.sort_by_key(|(test, ..)| test.clone());
    let suite = Suite::new(size, seed)
        .with(victim, move |at: &Moment| certain_if(at.last_of(&[&polluter, &cleaner]) == Some(&polluter)))
        .with(brittle, move |at| certain_if(!at.before.contains(&setup)))
        .with(twice, |at| certain_if(at.conditions.has::<Twice>()))
        .with(zoned, |at| {
            certain_if(
                at.conditions.get::<Zone>().is_some_and(|zone| zone.0.contains("Pago") || zone.0.contains("+11")),
            )
        })
        .with(dated, |at| certain_if(at.conditions.get().is_some_and(is_sunday)))
        .with(hashed, |at| at.conditions.get::<HashSeed>().map_or(0.4, |seed| certain_if(seed.0 % 5 < 2)))
        .with(chancy, |_| 0.4)
        .with(broken, |_| 1.0);
    (suite, expected)
}

#[test]
fn planted_flakes_are_found_with_their_causes_and_a_broken_test_is_kept_apart() {
    let is_right = |seed: &u64| {
        let (mut suite, expected) = planted(120, *seed);
        let hunt = Trial::of(&suite, *seed).finish(&mut suite);
        assert_eq!(hunt.broken.len(), 1);
        assert!(hunt.flakes.iter().all(|flake| expected.iter().any(|(test, ..)| *test == flake.test)));
        found_in(&hunt) == expected
    };
    let right = (0..30).filter(is_right).count();
    assert!(right >= 28, "{right} of 30");
}

#[test]
fn five_thousand_tests_cost_at_most_forty_runs_of_the_suite() {
    for seed in 0..3 {
        let (mut suite, expected) = planted(5000, seed);
        let hunt = Trial::of(&suite, seed).finish(&mut suite);
        assert_eq!(found_in(&hunt), expected);
        let suite_runs = (AMPLE_TIME - suite.time_left).div_duration_f64(suite.time_of_one_run());
        assert!(suite_runs <= 40.0, "{suite_runs}");
    }
}

/// The machine fails one execution in a thousand, two tests cannot bear a faked clock, and one is broken.
fn sound(size: usize, seed: u64) -> Suite {
    Suite { hiccup_rate: 0.001, ..Suite::new(size, seed) }
        .with(test(1), |at| certain_if(at.conditions.has::<Clock>()))
        .with(test(2), |at| certain_if(at.conditions.get::<Clock>().is_some_and(|clock| clock.0.0 > NOW + 86_400_000)))
        .with(test(3), |_| 1.0)
}

fn assert_that_few_hunts_accuse_a_sound_suite(size: usize, hunts: u64) {
    let hunt = |seed| {
        let mut suite = sound(size, seed);
        Trial::of(&suite, seed).finish(&mut suite)
    };
    let hunts: Vec<Hunt> = (0..hunts).map(hunt).collect();
    let accusing = hunts.iter().filter(|hunt| !hunt.flakes.is_empty()).count();
    let leads: usize = hunts.iter().map(|hunt| hunt.leads.len()).sum();
    println!("{size} tests: {accusing} of {} hunts accused a test, and they had {leads} leads", hunts.len());
    assert!(accusing * 100 < hunts.len());
    assert!(leads > hunts.len(), "the hiccups must have made suspects");
}

#[test]
fn under_one_percent_of_hunts_of_a_sound_suite_accuse_anything() {
    for (size, hunts) in [(20, 200), (200, 12), (5000, 1)] {
        assert_that_few_hunts_accuse_a_sound_suite(size, hunts);
    }
}

#[test]
#[ignore = "takes minutes; it gives the figures in docs/hunt.md"]
fn that_share_does_not_grow_with_the_suite() {
    for (size, hunts) in [(20, 500), (200, 200), (5000, 20)] {
        assert_that_few_hunts_accuse_a_sound_suite(size, hunts);
    }
}

#[test]
fn thirty_victims_of_one_polluter_cost_far_less_than_thirty_proofs() {
    let time_for = |victims: usize| {
        let polluted = |at: &Moment| certain_if(at.before.contains(&test(1150)));
        let mut suite = (0..victims).fold(Suite::new(1200, 0), |suite, number| suite.with(test(7 * number), polluted));
        let hunt = Trial::of(&suite, 0).finish(&mut suite);
        let expected = (0..victims).map(|number| (test(7 * number), Cause::Polluted, vec![test(1150)]));
        assert_eq!(found_in(&hunt), expected.collect::<Found>());
        AMPLE_TIME - suite.time_left
    };
    let [none, one, thirty] = [0, 1, 30].map(time_for);
    assert!(thirty - none < 10 * (one - none), "{none:?} {one:?} {thirty:?}");
}

#[test]
fn a_polluter_is_found_with_all_its_victims_although_every_other_test_of_its_file_cleans_up() {
    // The last file has sixteen tests.
    let is_right = |seed: &u64| {
        let polluted = |at: &Moment| {
            certain_if(at.before.iter().rfind(|earlier| earlier.path() == test(957).path()) == Some(&test(957)))
        };
        let victims = || (0..12).map(|number| test(70 * number));
        let mut suite = victims().fold(Suite::new(966, *seed), |suite, victim| suite.with(victim, polluted));
        let mut trial = Trial::of(&suite, *seed);
        // That leaves no spare time in which to run each test right after each other one.
        trial.settings.budget = Duration::ZERO;
        let expected: Found = victims().map(|victim| (victim, Cause::Polluted, vec![test(957)])).collect();
        found_in(&trial.finish(&mut suite)) == expected
    };
    let right = (0..8).filter(is_right).count();
    assert!(right >= 6, "{right} of 8");
}

#[test]
fn a_test_that_needs_more_than_the_shared_polluter_gets_its_own_culprits() {
    let [needy, polluter] = [8, 19].map(test);
    let polluted = |at: &Moment| certain_if(at.before.contains(&test(19)));
    let mut suite = (3..6).fold(Suite::new(20, 0), |suite, number| suite.with(test(number), polluted));
    suite = suite.with(needy.clone(), |at| certain_if(at.before.contains(&test(19)) && at.before.contains(&test(5))));
    let hunt = Trial::of(&suite, 0).finish(&mut suite);
    let mut culprits = hunt.flakes.iter().find(|flake| flake.test == needy).unwrap().culprits.clone();
    culprits.sort();
    assert_eq!(culprits, [test(5), polluter]);
}

#[test]
fn a_hunt_that_is_stopped_again_and_again_finds_the_same() {
    let (mut suite, expected) = planted(120, 1);
    let mut trial = Trial::of(&suite, 1);
    let mut turns = 1;
    while !trial.go_on(&mut suite, Duration::from_secs(30)) {
        trial.progress = serde_json::from_str(&serde_json::to_string(&trial.progress).unwrap()).unwrap();
        turns += 1;
        assert!(turns < 50);
    }
    assert!(turns > 3, "{turns}");
    assert_eq!(found_in(&trial.progress.hunt), expected);
    assert_eq!(trial.progress.hunt.tests_hunted, 120);
}

#[test]
fn shards_together_find_what_one_hunt_finds_with_a_part_of_its_sweeps_each() {
    let (mut suite, expected) = planted(1200, 2);
    let whole = Trial::of(&suite, 2).finish(&mut suite);
    let mut found = Vec::new();
    for index in 1..=3 {
        let mut trial = Trial::of(&suite, index.into());
        trial.settings.shard = Some(Shard { index, count: 3 });
        let hunt = trial.finish(&mut suite);
        assert!(2 * hunt.sweeps < whole.sweeps, "{} of {}", hunt.sweeps, whole.sweeps);
        found.extend(found_in(&hunt));
    }
    assert!(expected.iter().all(|flake| found.contains(flake)), "{found:?}");
}

#[test]
fn a_hunt_of_changes_finds_new_victims_and_new_polluters_and_leaves_old_flakes() {
    let [old_victim, new_victim, victim_of_new, new_polluter, old_polluter] = [3, 60, 70, 110, 115].map(test);
    let after = |polluter: &TestId| {
        let polluter = polluter.clone();
        move |at: &Moment| certain_if(at.before.contains(&polluter))
    };
    let mut suite = Suite::new(120, 0)
        .with(old_victim, after(&old_polluter))
        .with(new_victim.clone(), after(&old_polluter))
        .with(victim_of_new.clone(), after(&new_polluter))
        .with(test(5), |_| 0.5)
        .with(test(6), |_| 1.0);
    let mut trial = Trial::of(&suite, 0);
    trial.neighbourhood.with_unchanged = suite.tests();
    trial.neighbourhood.tests = vec![new_victim.clone(), new_polluter.clone()];
    let hunt = trial.finish(&mut suite);
    let expected =
        [(new_victim, Cause::Polluted, vec![old_polluter]), (victim_of_new, Cause::Polluted, vec![new_polluter])];
    assert_eq!(found_in(&hunt), expected);
    assert!(hunt.broken.is_empty() && hunt.leads.is_empty(), "{hunt:?}");
}

#[test]
fn victims_of_one_polluter_are_one_group_and_chance_ranks_above_load() {
    let polluted = |at: &Moment| certain_if(at.before.contains(&test(19)));
    let mut suite = Suite::new(20, 0)
        .with(test(2), |at| certain_if(at.conditions.has::<Load>()))
        .with(test(4), polluted)
        .with(test(5), polluted)
        .with(test(9), |_| 0.4);
    let hunt = Trial::of(&suite, 0).finish(&mut suite);
    let groups: Vec<(Cause, usize)> = hunt.groups().iter().map(|group| (group.cause, group.flakes.len())).collect();
    assert_eq!(groups, [(Cause::Unexplained, 1), (Cause::Polluted, 2), (Cause::CpuLoad, 1)]);
}
