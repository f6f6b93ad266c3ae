//! Reads from the pattern of a test's passes and failures what may be behind them.

use super::tracks::{Record, unusual_part};
use crate::diagnose::Clue;
use crate::model::TestId;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

const MOST_UNUSUAL_CONDITIONS: usize = 6;
/// A pattern needs so many passes and so many failures before it is taken for more than chance.
const ENOUGH_FOR_A_PATTERN: usize = 3;
/// The second guess at a culprit takes in so many tests.
const SECOND_GUESS: usize = 64;

/// What is known besides the sweeps.
pub struct Context<'a> {
    /// The culprits of other tests. One polluter often has many victims.
    pub culprits: &'a HashSet<TestId>,
    /// Whether the sweeps have run their tests in the orders that were asked for.
    pub has_exact_orders: bool,
}

/// The clues to a test that has failed in some of these sweeps, the likeliest first.
pub fn clues_to(test: &TestId, records: &[Record], context: &Context) -> Vec<Clue> {
    let (failed, passed): (Vec<&Record>, Vec<&Record>) = records
        .iter()
        .filter(|record| record.order.contains(test))
        .partition(|record| record.failures.contains_key(test));
    let polluters = Candidates::new(test, &failed, &passed);
    let has_failed_as_usual = failed.iter().any(|record| unusual_part(&record.conditions).is_empty());

    let seeds = Vec::from_iter(failed.first().map(|record| Clue::Under(record.seeds())));
    let unusual = unusual_conditions(&failed);
    let (guesses, mut last_resorts) = if context.has_exact_orders {
        let mut whole_orders = vec![polluters.in_order.to_vec()];
        // Merely loading a later test's file may be what fails it.
        whole_orders.extend(failed.first().filter(|_| passed.is_empty()).map(|record| without(&record.order, test)));
        (as_clues(polluters.guesses(context.culprits), Clue::After), as_clues(whole_orders, Clue::After))
    } else {
        (Vec::new(), vec![Clue::SomeOrder])
    };
    last_resorts.push(Clue::Chance);

    let likeliest = if polluters.explain_every_outcome {
        [guesses, seeds, unusual]
    } else if has_failed_as_usual {
        [seeds, guesses, unusual]
    } else {
        [unusual, seeds, guesses]
    };
    // Only one of the two kinds is followed, since the test either passes alone or does not.
    let setups = if context.has_exact_orders { setups_of(test, &passed, &failed, context) } else { Vec::new() };
    let mut clues = Vec::new();
    for clue in [setups, likeliest.concat(), last_resorts].concat() {
        if !clues.contains(&clue) {
            clues.push(clue);
        }
    }
    clues
}

/// The clue to a test that a diff has left as it was: the changed tests that ran before it when it failed.
pub fn clue_among(changed: &HashSet<&TestId>, test: &TestId, records: &[Record]) -> Option<Clue> {
    let failed = records.iter().filter(|record| record.failures.contains_key(test));
    let changed_ones = |before: &[TestId]| Vec::from_iter(before.iter().filter(|test| changed.contains(test)).cloned());
    let orders = failed.filter_map(|record| record.tests_before(test)).map(changed_ones);
    orders.filter(|order| !order.is_empty()).min_by_key(Vec::len).map(Clue::After)
}

fn setups_of(test: &TestId, passed: &[&Record], failed: &[&Record], context: &Context) -> Vec<Clue> {
    let candidates = Candidates::new(test, passed, failed);
    let mut orders = candidates.guesses(context.culprits);
    orders.push(candidates.in_order.to_vec());
    // It may need no more than that a later test's file is loaded.
    orders.extend(passed.first().map(|record| without(&record.order, test)));
    as_clues(orders, Clue::Without)
}

/// One of each kind of condition comes before a second of any.
fn unusual_conditions(failed: &[&Record]) -> Vec<Clue> {
    let mut seen = HashMap::new();
    let mut numbered = Vec::new();
    for conditions in failed.iter().map(|record| unusual_part(&record.conditions)).filter(|unusual| !unusual.is_empty())
    {
        let kinds: Vec<_> = conditions.iter().map(|condition| condition.axis()).collect();
        let number = *seen.entry(kinds).and_modify(|count| *count += 1).or_insert(0);
        numbered.push((number, conditions));
    }
    numbered.sort_by_key(|(number, _)| *number);
    numbered.into_iter().take(MOST_UNUSUAL_CONDITIONS).map(|(_, conditions)| Clue::Under(conditions)).collect()
}

fn as_clues(orders: Vec<Vec<TestId>>, clue: fn(Vec<TestId>) -> Clue) -> Vec<Clue> {
    orders.into_iter().filter(|order| !order.is_empty()).map(clue).collect()
}

fn without(order: &[TestId], test: &TestId) -> Vec<TestId> {
    order.iter().filter(|other| *other != test).cloned().collect()
}

/// The tests that may decide a test's outcome by running before it. A *hit* is a sweep with the outcome in question.
struct Candidates<'a> {
    /// The fewest tests that have run before it in any hit.
    in_order: &'a [TestId],
    /// For each of them, the hits in which it came first, less the other sweeps in which it did.
    scores: Vec<isize>,
    /// One of them came first in every hit, and in no other sweep.
    explain_every_outcome: bool,
    /// Those that were the last of their files before it, as they were in no other sweep. Where a file's set-up is the
    /// cleaner, no other test of that file can matter.
    last_of_their_files: Vec<TestId>,
}

impl<'a> Candidates<'a> {
    fn new(test: &TestId, hits: &[&'a Record], misses: &[&'a Record]) -> Self {
        let orders_of =
            |records: &[&'a Record]| Vec::from_iter(records.iter().filter_map(|record| record.tests_before(test)));
        let (hits, misses) = (orders_of(hits), orders_of(misses));
        let in_order = hits.iter().copied().filter(|order| !order.is_empty()).min_by_key(|order| order.len());
        let in_order = in_order.unwrap_or_default();

        let positions: HashMap<&TestId, usize> = in_order.iter().zip(0..).collect();
        let mut scores = vec![0; in_order.len()];
        for (orders, weight) in [(&hits, 1), (&misses, -1)] {
            for &position in orders.iter().copied().flatten().filter_map(|other| positions.get(other)) {
                scores[position] += weight;
            }
        }
        let has_a_pattern = hits.len().min(misses.len()) >= ENOUGH_FOR_A_PATTERN;
        let explain_every_outcome = has_a_pattern && scores.contains(&hits.len().cast_signed());
        let harmless: HashSet<&TestId> = misses.iter().flat_map(|order| last_of_each_file(order)).collect();
        let mut last_of_their_files: Vec<TestId> =
            last_of_each_file(in_order).filter(|test| !harmless.contains(test)).take(SECOND_GUESS).cloned().collect();
        last_of_their_files.reverse();
        Self { in_order, scores, explain_every_outcome, last_of_their_files }
    }

    /// Sets of them that may hold the culprit, the likeliest first and each in the order in which it ran.
    fn guesses(&self, known_culprits: &HashSet<TestId>) -> Vec<Vec<TestId>> {
        // Of tests with one score, the nearest is the likeliest.
        let mut ranked: Vec<usize> = (0..self.in_order.len()).collect();
        ranked.sort_by_key(|&position| Reverse((self.scores[position], position)));
        let Some(&best) = ranked.first() else { return Vec::new() };
        let equally_good = ranked.iter().take_while(|&&position| self.scores[position] == self.scores[best]).count();

        let first_so_many = |count: usize| {
            let mut positions = Vec::from_iter(ranked.iter().copied().take(count));
            positions.sort_unstable();
            positions.into_iter().map(|position| self.in_order[position].clone()).collect()
        };
        let known = self.in_order.iter().filter(|test| known_culprits.contains(test)).cloned().collect();
        let likeliest = if self.explain_every_outcome { equally_good } else { equally_good.min(SECOND_GUESS) };
        let mut guesses = vec![known, first_so_many(1), first_so_many(likeliest), first_so_many(SECOND_GUESS)];
        let position = if self.explain_every_outcome { guesses.len() } else { 1 };
        guesses.insert(position, self.last_of_their_files.clone());
        guesses
    }
}

/// The latest comes first.
fn last_of_each_file(order: &[TestId]) -> impl Iterator<Item = &TestId> {
    let mut files = HashSet::new();
    order.iter().rev().filter(move |test| files.insert(test.path()))
}
