//! Hash seeds and random seeds. A seed drawn at random is as good as none, so these attempts also show how the
//! test does by itself.

use super::inquest::{Inquest, Lead};
use super::{Found, Pace};
use crate::model::diagnosis::{Cause, Trigger};

/// Enough to show, at 95%, that it fails less than 1% of the time.
const ENOUGH: u32 = 299;
/// Enough to be sure of meeting a seed that fails one time in six.
const FRESH_SEEDS: u32 = 80;

fn draw(inquest: &mut Inquest, count: usize, pace: Pace) {
    let abilities = inquest.lab.abilities();
    let has_own_hash_seed = pace == Pace::Fresh || !inquest.lab.forks();
    let mut seed = |can: bool| can.then(|| inquest.rng.u32(1..100_000));
    let trigger = |_| Trigger {
        hash_seed: seed(abilities.hash_seed && has_own_hash_seed),
        random_seed: seed(abilities.random_seed),
        ..Trigger::default()
    };
    let triggers: Vec<Trigger> = (0..count).map(trigger).collect();
    for (seen, trigger) in inquest.run(&triggers, pace).iter().zip(triggers) {
        // A fork's failure counts once a fresh process has repeated it.
        let is_counted = has_own_hash_seed && trigger == Trigger::default();
        if !is_counted && (has_own_hash_seed || !seen.outcome.failed()) {
            inquest.count_as_natural(seen);
        }
        inquest.seeded.extend(seen.outcome.observed().then(|| (trigger, seen.outcome.failed())));
    }
}

/// Just enough to tell a test that can pass from one that may not.
pub fn first_look(inquest: &mut Inquest) {
    inquest.begin(Cause::Unexplained, "alone, as it is");
    for count in [2, 2, 4] {
        if inquest.has_only_failed() && !inquest.is_over() {
            draw(inquest, count, Pace::Fresh);
        }
    }
}

fn search(inquest: &mut Inquest, count: u32, share: f64, pace: Pace) -> Found {
    let abilities = inquest.lab.abilities();
    let (cause, what) =
        match (abilities.hash_seed && (pace == Pace::Fresh || !inquest.lab.forks()), abilities.random_seed) {
            (true, _) => (Cause::HashSeed, "other hash and random seeds"),
            (false, true) => (Cause::RandomSeed, "other random seeds"),
            (false, false) => (Cause::Unexplained, "alone, many times"),
        };
    let until = (inquest.lab.spent() + share).min(1.0);
    inquest.begin(cause, what);
    for _ in 0..count.div_ceil(4) {
        if inquest.lab.spent() >= until || (count > ENOUGH && inquest.diagnosis.natural.fails >= 5) {
            break;
        }
        draw(inquest, 4, pace);
        if let Some(found) = follow_seeds(inquest) {
            return Some(found);
        }
        if inquest.diagnosis.experiments.last().is_none_or(|row| row.what != what) {
            inquest.begin(cause, what);
        }
    }
    None
}

pub fn seeds(inquest: &mut Inquest) -> Found {
    let abilities = inquest.lab.abilities();
    if !abilities.hash_seed {
        inquest
            .cannot(Cause::HashSeed, "only Python's can be pinned, and only where PYTHONHASHSEED is not set already");
    }
    if !abilities.random_seed {
        inquest.cannot(Cause::RandomSeed, "only Python's random, NumPy's and Go's math/rand can be pinned");
    }
    let forked =
        if inquest.lab.forks() && !inquest.has_only_failed() { search(inquest, 60, 0.05, Pace::Quick) } else { None };
    forked.or_else(|| search(inquest, 24, 0.15, Pace::Fresh))
}

pub fn more_seeds(inquest: &mut Inquest) -> Found {
    if inquest.diagnosis.natural.fails >= 5 {
        return None;
    }
    let fresh =
        if inquest.lab.abilities().hash_seed { search(inquest, FRESH_SEEDS - 24, 0.25, Pace::Fresh) } else { None };
    fresh.or_else(|| search(inquest, ENOUGH.saturating_sub(inquest.diagnosis.natural.observed()), 0.25, Pace::Quick))
}

/// With a reason to think that it fails by chance, 1% is not rare enough to stop at.
pub fn rare_seeds(inquest: &mut Inquest) -> Found {
    const MOST: u32 = 10_000;
    let is_suspect = inquest.lab.abilities().draws
        || inquest.hints.suspects.contains(&Cause::RandomSeed)
        || !inquest.hints.signatures.is_empty();
    let left = 0.85 - inquest.lab.spent();
    (is_suspect && inquest.diagnosis.natural.fails < 2).then(|| search(inquest, MOST, left, Pace::Quick))?
}

/// Looks into unprovoked failures that have not been looked into.
pub fn follow_up(inquest: &mut Inquest) -> Found {
    let lacks_seed = inquest.diagnosis.natural.fails > 0 && !inquest.seeded.iter().any(|(_, failed)| *failed);
    let can_pin = inquest.lab.abilities().hash_seed || inquest.lab.abilities().random_seed;
    if lacks_seed
        && can_pin
        && inquest.diagnosis.experiments.iter().all(|row| !matches!(row.cause, Cause::HashSeed | Cause::RandomSeed))
    {
        return seeds(inquest);
    }
    follow_seeds(inquest)
}

/// Pins one source at a time, at the seeds of a failure and of a pass.
fn follow_seeds(inquest: &mut Inquest) -> Found {
    const MOST_FOLLOWED: usize = 2;
    type Pin = fn(&Trigger) -> Trigger;
    let pins: [(Cause, Pin); 2] = [
        (Cause::HashSeed, |it| Trigger { hash_seed: it.hash_seed, ..Trigger::default() }),
        (Cause::RandomSeed, |it| Trigger { random_seed: it.random_seed, ..Trigger::default() }),
    ];
    inquest.seeded.iter().find(|(_, failed)| !failed)?;
    let failing =
        inquest.seeded.iter().filter(|(_, failed)| *failed).take(MOST_FOLLOWED).nth(inquest.followed)?.0.clone();
    inquest.followed += 1;
    if failing.hash_seed.is_none() && inquest.lab.forks() {
        inquest.run(&[Trigger::default()], Pace::Fresh);
    }
    for (cause, pin) in pins.into_iter().filter(|(_, pin)| pin(&failing) != Trigger::default()) {
        let trigger = pin(&failing);
        inquest.begin(cause, format!("again {trigger}"));
        if inquest.tally(&trigger, 2, Pace::Fresh).fails < 2 {
            continue;
        }
        // A pass with the other source pinned too may have been that one's doing, which the confirmation shows.
        let passing = inquest
            .seeded
            .iter()
            .filter(|(_, failed)| !failed)
            .map(|(it, _)| pin(it))
            .find(|it| *it != Trigger::default());
        if let Some(found) =
            passing.and_then(|control| inquest.confirm(cause, Lead { trigger, control, rate: 1.0 }, Pace::Fresh))
        {
            return Some(found);
        }
    }
    None
}
