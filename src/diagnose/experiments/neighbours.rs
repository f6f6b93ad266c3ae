//! Other tests that run at the same time in the test's process, as the runner's own parallelism lets them.

use crate::diagnose::confirm::confirm;
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::conditions::{After, Beside, ShuffleSeed};
use crate::model::diagnosis::{Cause, ExperimentResult};
use crate::model::{Conditions, TestId, text};
use crate::runner::{LoadScope, OrderFreedom};

const SHARE_OF_BUDGET: f64 = 0.3;
/// More tests than this at once would try the machine more than the test.
const GROUP_SIZE: usize = 7;
/// An overlap is a matter of chance, so each set of tests gets this many rounds.
const ROUNDS: usize = 3;
const ROUNDS_IF_CHEAP: usize = 12;
const ATTEMPTS_PER_ROUND: usize = 2;
/// The further attempts that tell how often a set of tests makes the test fail.
const ATTEMPTS_FOR_A_RATE: usize = 4;
/// Below this rate, a test that is needed cannot be told from one that is not.
const LEAST_RATE_FOR_SEVERAL_CULPRITS: f64 = 0.5;
const MOST_CULPRITS: usize = 3;
const MOST_GROUPS_FOLLOWED: usize = 3;
/// Where only a shuffle can put a later test first, one of this many seeds nearly always does.
const SHUFFLES: u32 = 6;

pub fn neighbour(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let mut candidates = candidates(diagnoser);
    let deadline = diagnoser.deadline_after(SHARE_OF_BUDGET);
    let rounds = if diagnoser.profile().is_cheap { ROUNDS_IF_CHEAP } else { ROUNDS };
    let mut search = Search { diagnoser, deadline, rounds };
    for _ in 0..MOST_GROUPS_FOLLOWED {
        let group = search.failing_group(&candidates)?;
        let culprits = search.shrink(&group);
        if let Some(proven) = culprits.as_deref().and_then(|culprits| search.confirm(culprits)) {
            return Some(proven);
        }
        let ruled_out = culprits.unwrap_or(group);
        candidates.retain(|test| !ruled_out.contains(test));
    }
    None
}

/// The tests that can run beside this one, those of its own file first.
fn candidates(diagnoser: &mut Diagnoser) -> Vec<TestId> {
    // Listing may load the whole suite, so the runner is first asked whether it runs any tests at the same time.
    if let Err(unsupported) = diagnoser.executor.supports(&Beside(Vec::new()).into()) {
        note_none_tried(diagnoser, &unsupported.reason);
        return Vec::new();
    }
    let mut candidates = Vec::new();
    let mut refusal = None;
    for test in diagnoser.neighbours(LoadScope::Suite) {
        match diagnoser.executor.supports(&Beside(vec![test.clone()]).into()) {
            Ok(()) => candidates.push(test),
            Err(unsupported) => refusal = Some(unsupported.reason),
        }
    }
    if let Some(reason) = refusal.filter(|_| candidates.is_empty()) {
        note_none_tried(diagnoser, &reason);
    }
    candidates.sort_by_key(|test| test.path() != diagnoser.diagnosis.test.path());
    candidates
}

fn note_none_tried(diagnoser: &mut Diagnoser, reason: &str) {
    diagnoser.note_not_tried(Cause::Concurrency, &format!("no other test was run beside it, because {reason}"));
}

fn beside(tests: &[TestId]) -> Conditions {
    Conditions::of(Beside(tests.to_vec()))
}

struct Search<'search, 'diagnosis> {
    diagnoser: &'search mut Diagnoser<'diagnosis>,
    /// The share of the budget at which no further group is tried. A group that has failed is followed beyond it.
    deadline: f64,
    rounds: usize,
}

impl Search<'_, '_> {
    fn failing_group(&mut self, candidates: &[TestId]) -> Option<Vec<TestId>> {
        if candidates.is_empty() {
            return None;
        }
        self.diagnoser.begin_row(Cause::Concurrency, format!("beside {}", text::count(candidates.len(), "other test")));
        self.first_failing(candidates.chunks(GROUP_SIZE).collect(), self.rounds, self.deadline)
    }

    /// Tries the sets in turn, round after round, and gives the first beside which the test fails.
    fn first_failing(&mut self, sets: Vec<&[TestId]>, rounds: usize, deadline: f64) -> Option<Vec<TestId>> {
        for round in 0..rounds {
            for tests in &sets {
                if !self.needs_round(tests, round) {
                    continue;
                }
                if self.diagnoser.is_past(deadline) {
                    // The further rounds of a cheap test are only made if there is time.
                    if round < ROUNDS {
                        self.diagnoser.leave_unfinished();
                    }
                    return None;
                }
                let latest = self.diagnoser.repeat(&beside(tests), ATTEMPTS_PER_ROUND, Pace::Quick);
                if latest.fails > 0 && self.is_beyond_chance(tests) {
                    return Some(tests.to_vec());
                }
            }
        }
        None
    }

    /// An earlier diagnosis may have made the round. A set that has given no result cannot run beside the test.
    fn needs_round(&self, tests: &[TestId], round: usize) -> bool {
        let so_far = self.diagnoser.tally_so_far(&beside(tests), Pace::Quick);
        let gives_no_result = round > 0 && so_far.observed() == 0;
        let is_made = so_far.fails == 0 && so_far.passes as usize >= (round + 1) * ATTEMPTS_PER_ROUND;
        !gives_no_result && !is_made
    }

    /// One failure means nothing for a test that also fails by itself.
    fn is_beyond_chance(&mut self, tests: &[TestId]) -> bool {
        !self.diagnoser.has_failed_by_itself()
            || self.diagnoser.screen(&[beside(tests)], ATTEMPTS_FOR_A_RATE, Pace::Quick).is_some()
    }

    /// The fewest tests of a failing group that are needed, if that can be told.
    fn shrink(&mut self, group: &[TestId]) -> Option<Vec<TestId>> {
        if group.len() == 1 {
            return Some(group.to_vec());
        }
        self.diagnoser.end_row(ExperimentResult::Lead);
        self.diagnoser.begin_row(Cause::Concurrency, "beside fewer of them");
        let deadline = self.diagnoser.deadline_after(SHARE_OF_BUDGET);
        let single = self.first_failing(group.chunks(1).collect(), 2 * self.rounds, deadline);
        single.or_else(|| self.needed_together(group, deadline))
    }

    /// Leaves out each test in turn, for good if the test still fails without it.
    fn needed_together(&mut self, group: &[TestId], deadline: f64) -> Option<Vec<TestId>> {
        if self.failure_rate(group) < LEAST_RATE_FOR_SEVERAL_CULPRITS {
            return None;
        }
        let mut needed = group.to_vec();
        for left_out in group {
            let rest: Vec<TestId> = needed.iter().filter(|test| *test != left_out).cloned().collect();
            if !rest.is_empty() && self.first_failing(vec![&rest], self.rounds, deadline).is_some() {
                needed = rest;
            }
        }
        // A search that was cut short may have kept an innocent test.
        (needed.len() <= MOST_CULPRITS && !self.diagnoser.is_past(deadline)).then_some(needed)
    }

    /// It counts the failure that led here, so it is never 0.
    fn failure_rate(&mut self, tests: &[TestId]) -> f64 {
        let tally = self.diagnoser.repeat(&beside(tests), ATTEMPTS_FOR_A_RATE, Pace::Quick);
        f64::from(tally.fails + 1) / f64::from(tally.observed() + 1)
    }

    fn confirm(&mut self, culprits: &[TestId]) -> Option<ProvenCause> {
        let failure_rate = self.failure_rate(culprits);
        prove(self.diagnoser, culprits, failure_rate)
    }
}

pub fn prove(diagnoser: &mut Diagnoser, culprits: &[TestId], failure_rate: f64) -> Option<ProvenCause> {
    if fails_after(diagnoser, culprits) {
        return None;
    }
    let lead = Lead { trigger: beside(culprits), control: Conditions::none(), failure_rate };
    confirm(diagnoser, Cause::Concurrency, lead, Pace::Quick)
}

/// Whether the tests do their harm even when they have ended. They are then polluters, and no overlap is needed.
fn fails_after(diagnoser: &mut Diagnoser, culprits: &[TestId]) -> bool {
    let after = Conditions::of(After(culprits.to_vec()));
    let mut orders = vec![after.clone()];
    if diagnoser.profile().order_freedom == Some(OrderFreedom::Seeded) {
        orders.extend((1..=SHUFFLES).map(|seed| after.clone().with(ShuffleSeed(seed))));
    }
    let observations = diagnoser.run_outside_table(&orders, Pace::Quick);
    let mut failing = orders.iter().zip(observations).filter(|(_, observation)| observation.failed());
    failing.any(|(order, _)| {
        let again = diagnoser.run_outside_table(&[order.clone(), order.clone()], Pace::Quick);
        again.iter().all(|observation| observation.failed())
    })
}
