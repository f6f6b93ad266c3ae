//! Which sweeps to make. The same seed always gives the same ones, so a hunt can go on where it stopped.

use super::ground::{Ground, Launching, Sweep};
use super::orders::{Tree, reversed};
use crate::diagnose::{BUSY_LOOPS, dates_for_many_tests, far_zones};
use crate::model::conditions::{Beside, Condition, HashSeed, Load, RandomSeed, ShuffleSeed, Twice};
use crate::model::{Conditions, Millis, TestId};
use crate::runner::OrderFreedom;
use std::collections::HashSet;
use std::ops::Range;

const SEEDS: Range<u32> = 1..100_000;
/// An overlap is a matter of chance, so tests that can run at the same time get several chances.
const SWEEPS_SIDE_BY_SIDE: usize = 2;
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
pub struct Variety<'a> {
    /// The moment from which dates are counted, unless none can be faked.
    pub dates_from: Option<Millis>,
    /// The offset of the tests' own time zone, in seconds east of UTC.
    pub zone_offset: i64,
    pub can_run_side_by_side: bool,
    pub under_load: &'a [TestId],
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
        let twice = if self.repeats_in_a_process { Twice::Process } else { Twice::Sandbox };
        let mut sweeps = vec![
            self.reordered(reversed(tests), Conditions::none()),
            self.seeded(tests.to_vec(), Conditions::of(twice)),
        ];

        let zones = far_zones(variety.zone_offset).into_iter().map(Conditions::of);
        let dates = variety.dates_from.map(|now| dates_for_many_tests(now, variety.zone_offset));
        let times: Vec<Conditions> = zones.chain(dates.unwrap_or_default()).collect();
        let orders = further_orders(tests);
        for position in 0..times.len().max(orders.len()) {
            let order = if orders.is_empty() { tests } else { &orders[position % orders.len()] };
            sweeps.push(self.reordered(order.to_vec(), times.get(position).cloned().unwrap_or_default()));
        }

        if variety.can_run_side_by_side {
            for _ in 0..SWEEPS_SIDE_BY_SIDE {
                sweeps.push(self.seeded(tests.to_vec(), Conditions::of(Beside(tests.to_vec()))));
            }
        }
        if !variety.under_load.is_empty() {
            sweeps.push(self.seeded(variety.under_load.to_vec(), Conditions::of(Load(BUSY_LOOPS))));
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
