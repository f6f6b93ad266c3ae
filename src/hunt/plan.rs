//! Which sweeps to make. The same seed always gives the same ones, so a hunt can go on where it stopped.

use super::ground::{Ground, Launching, Sweep};
use super::orders::{Tree, reversed, scattered};
use crate::diagnose::{BUSY_LOOPS, dates_for_many_tests, far_zones};
use crate::model::conditions::{Beside, Condition, HashSeed, Load, RandomSeed, ShuffleSeed, Twice};
use crate::model::{Conditions, Millis, TestId};
use crate::runner::OrderFreedom;
use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

const SEEDS: Range<u32> = 1..100_000;
/// An overlap is a matter of chance, so tests that can run at the same time get several chances.
const SWEEPS_SIDE_BY_SIDE: usize = 2;
const FEWEST_SCATTERED_ORDERS: usize = 3;
/// Each piece of a file repeats the file's set-up, so at worst a sweep takes as long as one run for each piece.
const MOST_PIECES_OF_A_FILE: f64 = 16.0;
const LONGEST_SCATTERED_SWEEP: Duration = Duration::from_secs(120);
/// With the other sweeps, these nearly always show a test that fails one time in twenty.
const FURTHER_SEEDS: usize = 40;

/// Draws the sweeps that a neighbourhood's runner can make.
pub struct Planner {
    rng: fastrand::Rng,
    freedom: Option<OrderFreedom>,
    pins_hash_seed: bool,
    pins_random_seed: bool,
    repeats_in_a_process: bool,
}

/// What the main sweeps vary besides the order and the seeds.
pub struct Variety {
    /// The moment from which dates are counted, unless none can be faked.
    pub dates_from: Option<Millis>,
    /// The offset of the tests' own time zone, in seconds east of UTC.
    pub zone_offset: i64,
    /// How long the tests take in their usual order.
    pub usual_time: Duration,
}

impl Planner {
    pub fn new(ground: &dyn Ground, seed: u64) -> Self {
        let supports = |condition: Condition| ground.supports(&condition).is_ok();
        Self {
            rng: fastrand::Rng::with_seed(seed),
            freedom: ground.order_freedom(),
            pins_hash_seed: ground.has_random_hash_seed() && supports(HashSeed(SEEDS.start).into()),
            pins_random_seed: supports(RandomSeed(SEEDS.start).into()),
            repeats_in_a_process: supports(Twice::Process.into()),
        }
    }

    /// A seed that is drawn at random is as good as none, and a failure under it can be repeated.
    pub fn seeded(&mut self, tests: Vec<TestId>, conditions: Conditions) -> Sweep {
        let hash_seed = self.pins_hash_seed.then(|| HashSeed(self.rng.u32(SEEDS)));
        let random_seed = self.pins_random_seed.then(|| RandomSeed(self.rng.u32(SEEDS)));
        Sweep::of(tests, conditions.with_optional(hash_seed).with_optional(random_seed))
    }

    /// A runner that cannot follow an order shuffles instead, if it can.
    fn reordered(&mut self, order: Vec<TestId>, conditions: Conditions) -> Sweep {
        let shuffles = self.freedom == Some(OrderFreedom::Seeded) && order.len() > 1;
        let shuffle_seed = shuffles.then(|| ShuffleSeed(self.rng.u32(SEEDS)));
        self.seeded(order, conditions.with_optional(shuffle_seed))
    }

    /// The sweeps that follow the one in the usual order. Those that find the most come first.
    pub fn main_sweeps(&mut self, tests: &[TestId], variety: &Variety) -> Vec<Sweep> {
        let zones = far_zones(variety.zone_offset).into_iter().map(Conditions::of);
        let dates = variety.dates_from.map(|now| dates_for_many_tests(now, variety.zone_offset));
        let times: Vec<Conditions> = zones.chain(dates.unwrap_or_default()).collect();

        let mut orders = further_orders(tests);
        let count = times.len().max(orders.len() + FEWEST_SCATTERED_ORDERS);
        let pieces = LONGEST_SCATTERED_SWEEP.div_duration_f64(variety.usual_time).clamp(1.0, MOST_PIECES_OF_A_FILE);
        orders.resize_with(count, || scattered(tests, pieces as usize, &mut self.rng));

        let mut sweeps = vec![self.reordered(reversed(tests), Conditions::none())];
        let mut times = times.into_iter();
        sweeps.extend(orders.into_iter().map(|order| self.reordered(order, times.next().unwrap_or_default())));
        sweeps
    }

    /// The sweeps that repeat tests, overlap them or starve them. Each may take many times as long as a usual one.
    pub fn straining_sweeps(&mut self, tests: &[TestId], can_overlap: bool, under_load: &[TestId]) -> Vec<Sweep> {
        let twice = if self.repeats_in_a_process { Twice::Process } else { Twice::Sandbox };
        let mut sweeps = vec![self.seeded(tests.to_vec(), Conditions::of(twice))];
        if can_overlap {
            for _ in 0..SWEEPS_SIDE_BY_SIDE {
                sweeps.push(self.seeded(tests.to_vec(), Conditions::of(Beside(tests.to_vec()))));
            }
        }
        if !under_load.is_empty() {
            sweeps.push(self.seeded(under_load.to_vec(), Conditions::of(Load(BUSY_LOOPS))));
        }
        sweeps
    }

    /// The changed tests before and after the others. `tests` has both kinds.
    pub fn sweeps_around(&mut self, changed: &[TestId], tests: &[TestId]) -> Vec<Sweep> {
        let changed: HashSet<&TestId> = changed.iter().collect();
        let orders = Tree::natural(tests).orders_around(&|test| changed.contains(test));
        orders.into_iter().map(|order| self.reordered(order, Conditions::none())).collect()
    }

    /// Each test right after each other one of its file or class.
    pub fn adjacent_sweeps(&self, tests: &[TestId]) -> Vec<Sweep> {
        if self.freedom != Some(OrderFreedom::Exact) || tests.len() < 3 {
            return Vec::new();
        }
        let tree = Tree::natural(tests);
        (0..tree.adjacent_orders()).map(|row| forked(tree.adjacent_order(row))).collect()
    }

    /// Each test with none before it.
    pub fn lone_sweeps(&self, tests: &[TestId]) -> Vec<Sweep> {
        if tests.len() < 2 {
            return Vec::new();
        }
        tests.iter().map(|test| forked(vec![test.clone()])).collect()
    }

    pub fn sweeps_with_further_seeds(&mut self, tests: &[TestId]) -> Vec<Sweep> {
        (0..FURTHER_SEEDS).map(|_| self.seeded(tests.to_vec(), Conditions::none())).collect()
    }
}

/// The tests of all other files right after the `culprits`, in both directions.
pub fn sweeps_after(culprits: &[TestId], tests: &[TestId]) -> Vec<Sweep> {
    let is_of_another_file = |test: &&TestId| culprits.iter().all(|culprit| culprit.path() != test.path());
    let others = Vec::from_iter(tests.iter().filter(is_of_another_file).cloned());
    if others.is_empty() {
        return Vec::new();
    }
    let orders = [[culprits, &reversed(&others)].concat(), [culprits, &others].concat()];
    orders.into_iter().map(|order| Sweep::of(order, Conditions::none())).collect()
}

/// The distinct orders that are needed besides the usual one and its reverse.
fn further_orders(tests: &[TestId]) -> Vec<Vec<TestId>> {
    let mut seen = HashSet::from([tests.to_vec(), reversed(tests)]);
    let mut orders = Tree::narrow(tests).orders_past_cleaners();
    orders.retain(|order| seen.insert(order.clone()));
    orders
}

fn forked(tests: Vec<TestId>) -> Sweep {
    Sweep { launching: Launching::Forked, ..Sweep::of(tests, Conditions::none()) }
}
