//! Hash seeds and random seeds.
//!
//! A seed drawn at random is as good as none, so these attempts also show how the test does by itself.

use crate::diagnose::confirm::confirm;
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause, SeededAttempt};
use crate::diagnose::executor::Pace;
use crate::model::Conditions;
use crate::model::conditions::{HashSeed, RandomSeed};
use crate::model::diagnosis::Cause;
use std::ops::Range;

const SEEDS: Range<u32> = 1..100_000;
const BATCH: u32 = 4;
/// So many passes show, at 95%, that a test fails less than 1% of the time.
const ENOUGH_PASSES: u32 = 299;
/// So many failures are enough to tell whether seeds explain them.
const ENOUGH_FAILURES: u32 = 5;
const FIRST_FORKS: u32 = 60;
const FIRST_FRESH_PROCESSES: u32 = 24;
/// So many fresh processes are sure to meet a hash seed that fails one time in six.
const ALL_FRESH_PROCESSES: u32 = 80;
const SECOND_LOOK_BATCHES: u32 = 12;
const MOST_ATTEMPTS: u32 = 10_000;
/// The search for a rare seed stops at this share of the budget, to leave time for proving one.
const END_OF_SEARCH: f64 = 0.85;
const MOST_FAILURES_FOLLOWED: usize = 2;

/// How far one search through seeds may go.
struct Effort {
    attempts: u32,
    share_of_budget: f64,
    pace: Pace,
}

/// Makes just enough attempts to tell a test that can pass from one that may not.
pub fn first_look(diagnoser: &mut Diagnoser) {
    diagnoser.begin_row(Cause::Unexplained, "alone, as it is");
    for count in [2, 2, 4] {
        if !diagnoser.has_passed_by_itself() && !diagnoser.is_out_of_time() {
            try_new_seeds(diagnoser, count, Pace::Fresh);
        }
    }
}

/// Gives more chances to a test that has only failed by itself, but has passed in an experiment that proved nothing.
/// It may simply be one that seldom passes.
pub fn second_look(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    if !diagnoser.has_ever_passed {
        return None;
    }
    diagnoser.begin_row(Cause::Unexplained, "alone, many more times");
    for _ in 0..SECOND_LOOK_BATCHES {
        if !diagnoser.has_passed_by_itself() && !diagnoser.is_out_of_time() {
            try_new_seeds(diagnoser, BATCH, Pace::Fresh);
        }
    }
    None
}

pub fn some_seeds(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    note_what_cannot_be_pinned(diagnoser);
    if diagnoser.profile().forks && diagnoser.has_passed_by_itself() {
        let proven = search(diagnoser, Effort { attempts: FIRST_FORKS, share_of_budget: 0.05, pace: Pace::Quick });
        if proven.is_some() {
            return proven;
        }
    }
    search(diagnoser, Effort { attempts: FIRST_FRESH_PROCESSES, share_of_budget: 0.15, pace: Pace::Fresh })
}

fn note_what_cannot_be_pinned(diagnoser: &mut Diagnoser) {
    let seeds = [(Cause::HashSeed, HashSeed(SEEDS.start).into()), (Cause::RandomSeed, RandomSeed(SEEDS.start).into())];
    for (cause, seed) in seeds {
        if let Err(unsupported) = diagnoser.executor.supports(&seed) {
            diagnoser.note_not_tried(cause, &unsupported.reason);
        } else if cause == Cause::HashSeed && !diagnoser.profile().has_random_hash_seed {
            diagnoser.note_not_tried(cause, "its hash seed does not vary from one process to the next");
        }
    }
}

pub fn more_seeds(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    if diagnoser.diagnosis.natural.fails >= ENOUGH_FAILURES {
        return None;
    }
    if can_vary_hash_seed(diagnoser, Pace::Fresh) {
        let attempts = ALL_FRESH_PROCESSES - FIRST_FRESH_PROCESSES;
        let share_of_budget = share_for_more_seeds(diagnoser);
        let proven = search(diagnoser, Effort { attempts, share_of_budget, pace: Pace::Fresh });
        if proven.is_some() {
            return proven;
        }
    }
    let attempts = ENOUGH_PASSES.saturating_sub(diagnoser.diagnosis.natural.observed());
    let share_of_budget = share_for_more_seeds(diagnoser);
    search(diagnoser, Effort { attempts, share_of_budget, pace: Pace::Quick })
}

/// Fewer seeds only weaken a bound, whereas the experiments that follow need time to finish at all.
fn share_for_more_seeds(diagnoser: &Diagnoser) -> f64 {
    const MOST: f64 = 0.25;
    const KEPT_FOR_THE_REST: f64 = 0.25;
    (1.0 - KEPT_FOR_THE_REST - diagnoser.executor.budget_spent()).clamp(0.0, MOST)
}

/// Where there is a reason to think that the test fails by chance, 1% is not rare enough to stop at.
pub fn rare_seeds(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let suspects_chance = diagnoser.profile().draws_random_values
        || diagnoser.hints.suspects.contains(&Cause::RandomSeed)
        || !diagnoser.hints.signatures.is_empty();
    if !suspects_chance || diagnoser.diagnosis.natural.fails >= 2 {
        return None;
    }
    let share_of_budget = END_OF_SEARCH - diagnoser.executor.budget_spent();
    search(diagnoser, Effort { attempts: MOST_ATTEMPTS, share_of_budget, pace: Pace::Quick })
}

/// Looks for a seed behind the unprovoked failures that have not been looked into yet.
///
/// Chance is the likeliest cause of those, and it is the noise in every other experiment.
pub fn explain_natural_failures(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    if !diagnoser.has_passed_by_itself() || diagnoser.has_proven(&[Cause::HashSeed, Cause::RandomSeed]) {
        return None;
    }
    let knows_failing_seed = diagnoser.seeded_attempts.iter().any(|attempt| attempt.failed);
    let can_pin = can_vary_hash_seed(diagnoser, Pace::Fresh) || can_pin_random_seed(diagnoser);
    let rows = &diagnoser.diagnosis.experiments;
    let has_searched = rows.iter().any(|row| matches!(row.cause, Cause::HashSeed | Cause::RandomSeed));
    if diagnoser.has_failed_by_itself() && !knows_failing_seed && can_pin && !has_searched {
        return some_seeds(diagnoser);
    }
    follow_next_failure(diagnoser)
}

fn can_pin_random_seed(diagnoser: &Diagnoser) -> bool {
    diagnoser.looks_for(Cause::RandomSeed) && diagnoser.executor.supports(&RandomSeed(SEEDS.start).into()).is_ok()
}

/// Forks share their parent's hash seed, so only fresh processes can each have their own.
fn can_vary_hash_seed(diagnoser: &Diagnoser, pace: Pace) -> bool {
    diagnoser.looks_for(Cause::HashSeed) && diagnoser.profile().has_random_hash_seed && diagnoser.is_fresh(pace)
}

fn search(diagnoser: &mut Diagnoser, effort: Effort) -> Option<ProvenCause> {
    let (cause, what) = if can_vary_hash_seed(diagnoser, effort.pace) {
        (
            Cause::HashSeed,
            if can_pin_random_seed(diagnoser) { "other hash and random seeds" } else { "other hash seeds" },
        )
    } else if can_pin_random_seed(diagnoser) {
        (Cause::RandomSeed, "other random seeds")
    } else {
        (Cause::Unexplained, "alone, many times")
    };
    let deadline = diagnoser.deadline_after(effort.share_of_budget);
    let is_long_search = effort.attempts > ENOUGH_PASSES;
    diagnoser.begin_row(cause, what);
    for _ in 0..effort.attempts.div_ceil(BATCH) {
        let has_enough_failures = diagnoser.diagnosis.natural.fails >= ENOUGH_FAILURES;
        if is_long_search && has_enough_failures {
            break;
        }
        if diagnoser.is_past(deadline) {
            // So few attempts rule out too little to count as a search.
            if diagnoser.diagnosis.natural.observed() < FIRST_FRESH_PROCESSES {
                diagnoser.leave_unfinished();
            }
            break;
        }
        try_new_seeds(diagnoser, BATCH, effort.pace);
        if let Some(proven) = follow_next_failure(diagnoser) {
            return Some(proven);
        }
        // Following a failure adds rows of its own.
        diagnoser.begin_or_keep_row(cause, what);
    }
    None
}

fn try_new_seeds(diagnoser: &mut Diagnoser, count: u32, pace: Pace) {
    let is_fresh = diagnoser.is_fresh(pace);
    let pins_hash_seed = can_vary_hash_seed(diagnoser, pace);
    let pins_random_seed = can_pin_random_seed(diagnoser);
    let mut batch = Vec::new();
    for _ in 0..count {
        let hash_seed = pins_hash_seed.then(|| HashSeed(diagnoser.rng.u32(SEEDS)));
        let random_seed = pins_random_seed.then(|| RandomSeed(diagnoser.rng.u32(SEEDS)));
        batch.push(Conditions::none().with_optional(hash_seed).with_optional(random_seed));
    }

    for (observation, seeds) in diagnoser.run(&batch, pace).iter().zip(batch) {
        let is_counted_already = is_fresh && seeds.is_empty();
        // A fork's failure counts only once a fresh process has repeated it.
        let is_forked_failure = !is_fresh && observation.failed();
        if !is_counted_already && !is_forked_failure {
            diagnoser.count_as_natural(observation);
        }
        if observation.outcome().observed() {
            let attempt = SeededAttempt { seeds, failed: observation.failed(), is_uncounted: is_forked_failure };
            diagnoser.seeded_attempts.push(attempt);
        }
    }
}

/// Tries seeds with which the test has failed among other tests.
pub fn try_again(diagnoser: &mut Diagnoser, seeds: Conditions) -> Option<ProvenCause> {
    if seeds.is_empty() {
        return None;
    }
    let cause = if seeds.has::<HashSeed>() { Cause::HashSeed } else { Cause::RandomSeed };
    diagnoser.begin_row(cause, seeds.to_string());
    if diagnoser.repeat(&seeds, 1, Pace::Fresh).fails == 0 {
        return None;
    }
    [Cause::HashSeed, Cause::RandomSeed].into_iter().find_map(|cause| pin_one_seed(diagnoser, cause, &seeds))
}

/// Repeats the next seeded failure with one of its seeds pinned at a time, against the seed of a pass.
fn follow_next_failure(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let has_passed = diagnoser.seeded_attempts.iter().any(|attempt| !attempt.failed);
    if !has_passed || diagnoser.seeded_failures_followed >= MOST_FAILURES_FOLLOWED {
        return None;
    }
    let mut failures = diagnoser.seeded_attempts.iter().filter(|attempt| attempt.failed);
    let failing_seeds = failures.nth(diagnoser.seeded_failures_followed)?.seeds.clone();
    diagnoser.seeded_failures_followed += 1;
    if !failing_seeds.has::<HashSeed>() && diagnoser.profile().forks {
        // The failure came from a fork, so a fresh process gets the chance to repeat it.
        diagnoser.run(&[Conditions::none()], Pace::Fresh);
    }
    [Cause::HashSeed, Cause::RandomSeed].into_iter().find_map(|cause| pin_one_seed(diagnoser, cause, &failing_seeds))
}

fn pin_one_seed(diagnoser: &mut Diagnoser, cause: Cause, failing_seeds: &Conditions) -> Option<ProvenCause> {
    let trigger = seed_for(cause, failing_seeds).filter(|_| diagnoser.looks_for(cause))?;
    diagnoser.begin_row(cause, format!("again {trigger}"));
    if diagnoser.repeat(&trigger, 2, Pace::Fresh).fails < 2 {
        return None;
    }
    // That pass may have been the other seed's doing. If so, the confirmation shows it.
    let mut passes = diagnoser.seeded_attempts.iter().filter(|attempt| !attempt.failed);
    let control = passes.find_map(|attempt| seed_for(cause, &attempt.seeds))?;
    let proven = confirm(diagnoser, cause, Lead { trigger, control, failure_rate: 1.0 }, Pace::Fresh)?;
    count_forked_failures(diagnoser);
    Some(proven)
}

/// Later experiments must know how often the test fails by chance, or they would take each such failure for a lead.
fn count_forked_failures(diagnoser: &mut Diagnoser) {
    for attempt in diagnoser.seeded_attempts.iter_mut().filter(|attempt| attempt.is_uncounted) {
        attempt.is_uncounted = false;
        diagnoser.diagnosis.natural.fails += 1;
    }
}

/// Keeps only the seed that `cause` is about, if there is one.
fn seed_for(cause: Cause, seeds: &Conditions) -> Option<Conditions> {
    if cause == Cause::HashSeed {
        seeds.get::<HashSeed>().copied().map(Conditions::of)
    } else {
        seeds.get::<RandomSeed>().copied().map(Conditions::of)
    }
}
