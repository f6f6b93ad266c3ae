//! Runs orders of tests until one changes the test's outcome, and shrinks it to the tests that matter.

use crate::diagnose::confirm::confirm;
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::conditions::{After, Loading, ShuffleSeed};
use crate::model::diagnosis::Cause;
use crate::model::list::add_once;
use crate::model::{Conditions, Outcome, TestId};
use crate::runner::{LoadScope, OrderFreedom};

const MOST_CONFIRMATIONS: u32 = 3;
const SHORT_ORDERS_PER_BATCH: usize = 8;
const LONG_ORDERS_PER_BATCH: usize = 2;
/// An order must fail often enough that the test's own failures would do so with at most this chance.
const CHANCE_OF_A_FALSE_HIT: f64 = 0.01;
const MOST_REPEATS: f64 = 8.0;
const MOST_SUSPECTS_RETRIED: usize = 8;
const ATTEMPTS_FOR_A_RATE: u32 = 5;
const CHANCE_OF_A_FALSE_MISS: f64 = 0.005;
const MOST_CHANCES: f64 = 16.0;
/// The share of the budget by which an order that has begun may overrun the search's own.
const OVERRUN: f64 = 0.1;

/// A search for an order that is a *hit*: one that makes the test fail, or, for `needs-setup`, makes it pass.
pub struct OrderSearch<'search, 'diagnosis> {
    pub diagnoser: &'search mut Diagnoser<'diagnosis>,
    pub freedom: OrderFreedom,
    pub cause: Cause,
    /// The share of the budget at which the search gives up.
    deadline: f64,
    confirmations_left: u32,
}

impl<'search, 'diagnosis> OrderSearch<'search, 'diagnosis> {
    /// Returns `None`, and notes why, if the runner cannot run other tests first.
    pub fn new(diagnoser: &'search mut Diagnoser<'diagnosis>, cause: Cause, share_of_budget: f64) -> Option<Self> {
        let Some(freedom) = diagnoser.profile().order_freedom else {
            diagnoser.note_not_tried(cause, "this runner runs one test at a time");
            return None;
        };
        if freedom == OrderFreedom::Fixed {
            diagnoser.note_not_tried(cause, "this runner cannot run a later test first");
        }
        let deadline = diagnoser.deadline_after(share_of_budget);
        Some(Self { diagnoser, freedom, cause, deadline, confirmations_left: MOST_CONFIRMATIONS })
    }

    /// Ask only when there is more to try, since a search that is past its share is left unfinished.
    pub fn is_over(&mut self) -> bool {
        let is_late = self.diagnoser.is_past(self.deadline);
        if is_late {
            self.diagnoser.leave_unfinished();
        }
        is_late || self.confirmations_left == 0
    }

    /// The tests to choose from. Listing them may load the whole suite, so a search that is over gets none.
    pub fn neighbours(&mut self, scope: LoadScope) -> Vec<TestId> {
        if self.is_over() {
            return Vec::new();
        }
        let mut tests = self.diagnoser.neighbours(scope);
        // A culprit that is known would hide the others, and so would its other parameters.
        for culprit in self.diagnoser.diagnosis.causes.iter().flat_map(|proven| proven.proof.culprits()) {
            let is_like_it = |test: &TestId| test.path() == culprit.path() && test.bare_name() == culprit.bare_name();
            tests.retain(|test| !culprit.covers(test) && !is_like_it(test));
        }
        tests
    }

    /// Each group of tests in its usual order. Where only a shuffle can put a later test first, each group also
    /// comes with the seeds from 1 to `shuffles`.
    pub fn orders_of<'t>(&self, groups: impl IntoIterator<Item = &'t [TestId]>, shuffles: u32) -> Vec<Conditions> {
        let groups = groups.into_iter().filter(|group| !group.is_empty());
        let unshuffled: Vec<Conditions> = groups.map(|group| Conditions::of(After(group.to_vec()))).collect();
        let mut orders = unshuffled.clone();
        if self.freedom == OrderFreedom::Seeded {
            for seed in 1..=shuffles {
                orders.extend(unshuffled.iter().map(|order| order.clone().with(ShuffleSeed(seed))));
            }
        }
        orders
    }

    /// Runs the orders in turn under the heading `what`, and shrinks and confirms each hit.
    pub fn try_orders(&mut self, what: &str, orders: &[Conditions]) -> Option<ProvenCause> {
        let orders: Vec<Conditions> = orders.iter().filter(|order| !self.is_known_miss(order)).cloned().collect();
        if orders.is_empty() || self.is_over() {
            return None;
        }
        // `neighbours` leaves out a known culprit, so such a row must not seem to clear the whole suite.
        let has_a_culprit = self.diagnoser.diagnosis.causes.iter().any(|proven| !proven.proof.culprits().is_empty());
        let what = &if has_a_culprit { format!("without the culprit, {what}") } else { what.to_owned() };
        self.diagnoser.begin_row(self.cause, what);
        let are_long = orders[0].tests_before().len() > 1;
        for batch in orders.chunks(if are_long { LONG_ORDERS_PER_BATCH } else { SHORT_ORDERS_PER_BATCH }) {
            if self.is_over() {
                return None;
            }
            let Some(hit) = self.first_hit_in_time(batch) else { continue };
            // Of many orders, one will fail several times over by chance. It is dear to shrink, so it must do so again.
            if !self.is_beyond_chance(&batch[hit]) {
                continue;
            }
            if self.is_a_hit_without_other_tests() {
                self.confirmations_left = 0;
                return None;
            }
            let order = &batch[hit];
            let needed = self.shrink(order, &[], order.tests_before(), &[]);
            // A proof of an order that is not yet the shortest would name innocent tests.
            if self.diagnoser.is_out_of_time() {
                return None;
            }
            if let Some(proven) = self.prove(order.clone().with(After(needed)), 1.0) {
                return Some(proven);
            }
            self.diagnoser.begin_row(self.cause, what);
        }
        None
    }

    /// One order of a slow suite could use up the budget, so it is cut off while other experiments wait for a turn.
    fn first_hit_in_time(&mut self, orders: &[Conditions]) -> Option<usize> {
        if !self.diagnoser.are_others_waiting || self.cause != Cause::Polluted {
            return self.first_hit(orders);
        }
        self.diagnoser.executor.set_ceiling(Some(self.deadline + OVERRUN));
        let hit = self.first_hit(orders);
        if hit.is_none() && self.diagnoser.is_out_of_time() {
            self.diagnoser.leave_unfinished();
        }
        self.diagnoser.executor.set_ceiling(None);
        hit
    }

    fn is_hit(&self, outcome: Outcome) -> bool {
        if self.cause == Cause::Polluted { outcome.failed() } else { outcome == Outcome::Pass }
    }

    /// How many of the attempts so far in this order were hits, and how many were not.
    fn hits_and_misses(&self, order: &Conditions) -> (u32, u32) {
        let so_far = self.diagnoser.tally_so_far(order, Pace::Quick);
        let hits = if self.cause == Cause::Polluted { so_far.fails } else { so_far.passes };
        (hits, so_far.runs() - hits)
    }

    fn is_known_miss(&self, order: &Conditions) -> bool {
        matches!(self.hits_and_misses(order), (0, 1..))
    }

    /// Gives the position of an order that is a hit. It runs only those whose outcome is not known yet.
    pub fn first_hit(&mut self, orders: &[Conditions]) -> Option<usize> {
        let known_hit = orders.iter().position(|order| matches!(self.hits_and_misses(order), (1.., 0)));
        if let Some(position) = known_hit.filter(|&position| self.is_beyond_chance(&orders[position])) {
            return Some(position);
        }
        let unknown: Vec<Conditions> = orders.iter().filter(|order| !self.is_known_miss(order)).cloned().collect();
        let observations = self.diagnoser.run(&unknown, Pace::Quick);
        let mut tried = unknown.iter().zip(observations);
        let (hit, _) = tried.find(|(order, seen)| self.is_hit(seen.outcome()) && self.is_beyond_chance(order))?;
        orders.iter().position(|order| order == hit)
    }

    /// A test that also fails by itself must fail several times over after an order before that means anything.
    fn is_beyond_chance(&mut self, order: &Conditions) -> bool {
        if self.cause != Cause::Polluted || !self.diagnoser.has_failed_by_itself() {
            return true;
        }
        let repeats = (CHANCE_OF_A_FALSE_HIT.ln() / self.diagnoser.natural_rate().ln()).min(MOST_REPEATS) as u32;
        (0..repeats).all(|_| self.diagnoser.repeat(order, 1, Pace::Quick).fails == 1)
    }

    /// Whether the test does the same time after time with no other test before it. If only forks do, what their
    /// parent has loaded is to blame, and forking stops.
    fn is_a_hit_without_other_tests(&mut self) -> bool {
        if !(0..3).all(|_| self.is_hit_twice_alone(Pace::Quick)) {
            return false;
        }
        if !self.is_hit_twice_alone(Pace::Fresh) {
            self.diagnoser.executor.stop_forking();
        }
        true
    }

    fn is_hit_twice_alone(&mut self, pace: Pace) -> bool {
        let observations = self.diagnoser.run(&[Conditions::none(), Conditions::none()], pace);
        observations.iter().all(|observation| self.is_hit(observation.outcome()))
    }

    /// Gives the fewest of `tests` that are still a hit when they run between `before` and `behind`, which are
    /// known to be needed. The other conditions are those of `order`.
    fn shrink(&mut self, order: &Conditions, before: &[TestId], tests: &[TestId], behind: &[TestId]) -> Vec<TestId> {
        if tests.len() <= 1 || self.diagnoser.is_out_of_time() {
            return tests.to_vec();
        }
        let (first_half, second_half) = tests.split_at(tests.len() / 2);
        // The second half runs nearer to the test, so it is the likelier one.
        let halves = [second_half, first_half];
        let orders = halves.map(|half| order.clone().with(After([before, half, behind].concat())));
        if let Some(hit) = self.first_hit(&orders) {
            return self.shrink(order, before, halves[hit], behind);
        }
        // A smaller set may shuffle differently, and then a miss does not show that both halves are needed.
        if self.may_shuffle_otherwise(order) {
            return tests.to_vec();
        }
        let whole = order.clone().with(After([before, tests, behind].concat()));
        if let Some(hit) = self.hit_on_a_retry(&orders, &whole) {
            return self.shrink(order, before, halves[hit], behind);
        }
        let from_first = self.shrink(order, before, first_half, &[second_half, behind].concat());
        let from_second = self.shrink(order, &[before, &from_first].concat(), second_half, behind);
        [from_first, from_second].concat()
    }

    fn may_shuffle_otherwise(&self, order: &Conditions) -> bool {
        order.has::<ShuffleSeed>() && !self.diagnoser.profile().keeps_shuffle
    }

    /// A culprit may do harm only now and then, so a miss does not show that a part of the `whole` is too little.
    /// The parts get as many more chances as the whole's own rate of hits calls for.
    fn hit_on_a_retry(&mut self, parts: &[Conditions], whole: &Conditions) -> Option<usize> {
        let tried = self.diagnoser.tally_so_far(whole, Pace::Quick).runs();
        self.diagnoser.repeat(whole, ATTEMPTS_FOR_A_RATE.saturating_sub(tried) as usize, Pace::Quick);
        let (hits, misses) = self.hits_and_misses(whole);
        let miss_rate = f64::from(misses + 1) / f64::from(hits + misses + 2);
        let chances = (CHANCE_OF_A_FALSE_MISS.ln() / miss_rate.ln()).ceil().min(MOST_CHANCES) as u32;
        (0..chances).find_map(|_| {
            let observations = self.diagnoser.run(parts, Pace::Quick);
            let mut tried = parts.iter().zip(observations);
            tried.position(|(part, seen)| self.is_hit(seen.outcome()) && self.is_beyond_chance(part))
        })
    }

    /// Tries the tests of a shuffled order one at a time, as shrinking could not tell which of them are needed.
    fn single_test_of(&mut self, order: &Conditions) -> Option<Conditions> {
        if order.tests_before().len() < 2 || !order.has::<ShuffleSeed>() {
            return None;
        }
        for batch in self.orders_of(order.tests_before().chunks(1), 4).chunks(SHORT_ORDERS_PER_BATCH) {
            if self.is_over() {
                break;
            }
            if let Some(hit) = self.first_hit(batch) {
                return Some(batch[hit].clone());
            }
        }
        None
    }

    /// Shrinking keeps an innocent test whenever the real culprit has by chance done no harm, so each of several
    /// gets more chances to be left out.
    fn without_innocents(&mut self, mut order: Conditions) -> Conditions {
        for test in order.tests_before().to_vec().iter().take(MOST_SUSPECTS_RETRIED) {
            let mut others = order.tests_before().to_vec();
            others.retain(|other| other != test);
            if others.is_empty() {
                break;
            }
            let without_it = order.clone().with(After(others));
            if self.hit_on_a_retry(std::slice::from_ref(&without_it), &order).is_some() {
                order = without_it;
            }
        }
        order
    }

    /// Puts a test's file in its place wherever loading that file is enough, since the test is then innocent.
    fn with_files_only_loaded(&mut self, mut order: Conditions) -> Conditions {
        let own_file = self.diagnoser.diagnosis.test.file();
        let mut files: Vec<String> = Vec::new();
        for test in order.tests_before().iter().filter(|test| !own_file.covers(test)) {
            add_once(&mut files, test.path().into());
        }
        for file in files {
            let mut tests = order.tests_before().to_vec();
            tests.retain(|test| test.path() != file);
            let mut loading = order.get::<Loading>().cloned().unwrap_or(Loading(Vec::new()));
            loading.0.push(file);
            if self.diagnoser.executor.supports(&loading.clone().into()).is_err() {
                break;
            }
            let without_its_tests = order.clone().with(After(tests)).with(loading);
            if self.is_as_much_a_hit(&without_its_tests, &order) {
                order = without_its_tests;
            }
        }
        order
    }

    /// Tries `lesser` in fresh processes. It need only be a hit now and then if the `order` itself is no more.
    fn is_as_much_a_hit(&mut self, lesser: &Conditions, order: &Conditions) -> bool {
        let (_, misses) = self.hits_and_misses(order);
        let may_miss = misses > 0 && !self.diagnoser.has_failed_by_itself();
        let mut hits = (0..MOST_CHANCES as usize / 2).map(|_| {
            let observations = self.diagnoser.run(&[lesser.clone(), lesser.clone()], Pace::Fresh);
            observations.iter().filter(|observation| self.is_hit(observation.outcome())).count()
        });
        if may_miss { hits.any(|count| count > 0) } else { hits.next() == Some(2) }
    }

    /// Leaves out of an order what is innocent, and holds the rest against the test alone.
    pub fn prove(&mut self, order: Conditions, failure_rate: f64) -> Option<ProvenCause> {
        let order = self.single_test_of(&order).unwrap_or(order);
        let order = self.without_innocents(order);
        let order = self.with_files_only_loaded(order);
        if self.diagnoser.is_out_of_time() {
            return None;
        }
        self.confirmations_left -= 1;
        // Nothing tells which tests of such an order are needed, so it stays a lead.
        if order.tests_before().len() > 1 && self.may_shuffle_otherwise(&order) {
            return None;
        }
        // Forks of one parent have all loaded the same files.
        let pace = if order.has::<Loading>() { Pace::Fresh } else { Pace::Quick };
        let lead = if self.cause == Cause::Polluted {
            Lead { trigger: order, control: Conditions::none(), failure_rate }
        } else {
            Lead { trigger: Conditions::none(), control: order, failure_rate }
        };
        confirm(self.diagnoser, self.cause, lead, pace)
    }
}
