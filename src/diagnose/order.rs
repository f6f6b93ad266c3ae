//! Other tests: one that makes it fail, or one that it cannot pass without.

use super::inquest::{Inquest, Lead};
use super::{Found, Pace, Reach};
use crate::model::diagnosis::{Cause, Trigger};
use crate::model::{Outcome, TestId};
use crate::runner::Ordering;

/// In a larger file, bisecting comes first.
const MOST_PAIRS_FIRST: usize = 40;
const MOST_CONFIRMATIONS: u32 = 3;

struct Hunt<'a, 'b> {
    inquest: &'a mut Inquest<'b>,
    cause: Cause,
    ordering: Ordering,
    /// The share of the budget at which it gives up.
    until: f64,
    confirmations: u32,
}

pub fn polluter(inquest: &mut Inquest) -> Found {
    with_and_without_forks(inquest, |inquest| Hunt::new(inquest, Cause::Polluted, 0.4)?.likely())
}

pub fn hidden_polluter(inquest: &mut Inquest) -> Found {
    with_and_without_forks(inquest, |inquest| Hunt::new(inquest, Cause::Polluted, 0.3)?.unlikely())
}

/// A generator that is seeded once for a whole file gives a test other values after every other set of tests.
pub fn shared_generator(inquest: &mut Inquest) -> Found {
    inquest.lab.abilities().draws.then_some(())?;
    let near = inquest.lab.neighbours(Reach::File);
    let some = |_| {
        let mut after = near.clone();
        inquest.rng.shuffle(&mut after);
        after.truncate(inquest.rng.usize(1..=4));
        Trigger { after, ..Trigger::default() }
    };
    let lineups: Vec<Trigger> = (0..near.len().saturating_pow(3).min(2000)).map(some).collect();
    Hunt::new(inquest, Cause::Polluted, 0.25)?.search("after a few tests of its file, at random", &lineups)
}

pub fn setter(inquest: &mut Inquest) -> Found {
    with_and_without_forks(inquest, |inquest| {
        let mut hunt = Hunt::new(inquest, Cause::NeedsSetup, 0.6)?;
        hunt.likely().or_else(|| hunt.unlikely())
    })
}

/// Merely loading the other tests may be what matters, which forks of one parent cannot tell apart.
fn with_and_without_forks(inquest: &mut Inquest, hunt: fn(&mut Inquest) -> Found) -> Found {
    let forked = inquest.lab.forks();
    hunt(inquest).or_else(|| (forked && !inquest.lab.forks() && !inquest.is_over()).then(|| hunt(inquest))?)
}

impl<'a, 'b> Hunt<'a, 'b> {
    fn new(inquest: &'a mut Inquest<'b>, cause: Cause, share: f64) -> Option<Self> {
        let ordering = inquest.lab.abilities().ordering;
        match ordering {
            Ordering::None => inquest.cannot(cause, "runner.command runs one test at a time").map(drop)?,
            Ordering::Fixed => _ = inquest.cannot(cause, "this runner cannot run a later test first"),
            Ordering::Seeded | Ordering::Exact => {}
        }
        Some(Self { until: (inquest.lab.spent() + share).min(1.0), inquest, cause, ordering, confirmations: 0 })
    }

    fn is_over(&self) -> bool {
        self.inquest.lab.spent() >= self.until || self.confirmations >= MOST_CONFIRMATIONS
    }

    fn is_hit(&self, outcome: Outcome) -> bool {
        if self.cause == Cause::Polluted { outcome.failed() } else { outcome == Outcome::Pass }
    }

    /// The first of the triggers that changes its outcome. A test that fails by itself must do so several times over.
    fn first_hit(&mut self, triggers: &[Trigger]) -> Option<usize> {
        let seen = self.inquest.run(triggers, Pace::Quick);
        (0..triggers.len()).find(|&at| {
            let is_noisy = self.cause == Cause::Polluted && self.inquest.diagnosis.natural.fails > 0;
            let repeats =
                if is_noisy { (0.01f64.ln() / self.inquest.natural_rate().ln()).min(8.0) as usize } else { 0 };
            self.is_hit(seen[at].outcome)
                && (0..repeats).all(|_| self.inquest.tally(&triggers[at], 1, Pace::Quick).fails == 1)
        })
    }

    /// Each group in its usual order, and where only a shuffle can put a later test first, in a few of those.
    fn lineups<'t>(&self, groups: impl Iterator<Item = &'t [TestId]>, shuffles: u32) -> Vec<Trigger> {
        let seeds = || [None].into_iter().chain((1..=shuffles).filter(|_| self.ordering == Ordering::Seeded).map(Some));
        let groups: Vec<&[TestId]> = groups.filter(|group| !group.is_empty()).collect();
        seeds()
            .flat_map(|shuffle_seed| {
                groups.iter().map(move |after| Trigger { after: after.to_vec(), shuffle_seed, ..Trigger::default() })
            })
            .collect()
    }

    /// Side by side they take half the time of the whole, and are the first step of bisecting it.
    fn halves(&self, tests: &[TestId]) -> Vec<Trigger> {
        self.lineups(tests.chunks(tests.len().div_ceil(2).max(1)).filter(|_| tests.len() > MOST_PAIRS_FIRST), 0)
    }

    fn search(&mut self, what: &str, triggers: &[Trigger]) -> Found {
        if triggers.is_empty() || self.is_over() {
            return None;
        }
        self.inquest.begin(self.cause, what);
        for triggers in triggers.chunks(if triggers[0].after.len() > 1 { 2 } else { 8 }) {
            if self.is_over() {
                return None;
            }
            let Some(at) = self.first_hit(triggers) else { continue };
            if self.is_void() {
                return None;
            }
            let after = self.shrink(&triggers[at], &[], &triggers[at].after, &[]);
            if let Some(found) = self.confirm(Trigger { after, ..triggers[at].clone() }) {
                return Some(found);
            }
            self.inquest.begin(self.cause, what);
        }
        None
    }

    /// Whether it does the same with no other test before it, time after time.
    fn is_void(&mut self) -> bool {
        let alone = [Trigger::default(), Trigger::default()];
        let mut is_hit = |pace| {
            let seen = self.inquest.run(&alone, pace);
            seen.iter().all(|it| self.is_hit(it.outcome))
        };
        if !(0..3).all(|_| is_hit(Pace::Quick)) {
            return false;
        }
        if !is_hit(Pace::Fresh) {
            self.inquest.lab.stop_forking();
        }
        self.confirmations = MOST_CONFIRMATIONS;
        true
    }

    /// The fewest of `tests` that still do it, between those that are known to be needed.
    fn shrink(&mut self, like: &Trigger, before: &[TestId], tests: &[TestId], behind: &[TestId]) -> Vec<TestId> {
        if tests.len() <= 1 || self.inquest.is_over() {
            return tests.to_vec();
        }
        let (left, right) = tests.split_at(tests.len() / 2);
        match self
            .first_hit(&[right, left].map(|half| Trigger { after: [before, half, behind].concat(), ..like.clone() }))
        {
            Some(at) => self.shrink(like, before, [right, left][at], behind),
            // A smaller set may shuffle differently, so there it cannot be told what is needed.
            None if like.shuffle_seed.is_some() && !self.inquest.lab.abilities().keeps_shuffle => tests.to_vec(),
            None => {
                let left = self.shrink(like, before, left, &[right, behind].concat());
                let right = self.shrink(like, &[before, &left].concat(), right, behind);
                [left, right].concat()
            }
        }
    }

    fn confirm(&mut self, mut found: Trigger) -> Found {
        if found.after.len() > 1 && found.shuffle_seed.is_some() {
            let pairs = self.lineups(found.after.chunks(1), 4);
            let mut batches = pairs.chunks(8);
            found = batches
                .find_map(|pairs| (!self.is_over()).then(|| Some(pairs[self.first_hit(pairs)?].clone()))?)
                .unwrap_or(found);
        }
        self.confirmations += 1;
        let (trigger, control) =
            if self.cause == Cause::Polluted { (found, Trigger::default()) } else { (Trigger::default(), found) };
        self.inquest.confirm(self.cause, Lead { trigger, control, rate: 1.0 }, Pace::Quick)
    }

    fn likely(&mut self) -> Found {
        let (near, shuffles) =
            (self.inquest.lab.neighbours(Reach::File), if self.inquest.lab.abilities().is_light { 6 } else { 0 });
        let pairs = self.lineups(near.chunks(1), shuffles);
        let (first, last) = if near.len() <= MOST_PAIRS_FIRST { (&pairs[..], &[][..]) } else { (&[][..], &pairs[..]) };
        let halves = self.halves(&near);
        if let Some(found) = self
            .search("after each test of its file", first)
            .or_else(|| self.search("after each half of its file", &halves))
        {
            return Some(found);
        }
        let all = if self.is_over() { Vec::new() } else { self.inquest.lab.neighbours(Reach::Suite) };
        let known: std::collections::HashSet<&TestId> = all.iter().collect();
        let in_ci: Vec<TestId> =
            self.inquest.hints.failing_order.iter().filter(|it| known.contains(it)).cloned().collect();
        let reversed: Vec<TestId> =
            all.iter().rev().filter(|_| self.ordering == Ordering::Exact && all.len() > 1).cloned().collect();
        self.search("in the order of a run that failed", &self.lineups([&in_ci[..]].into_iter(), 0))
            .or_else(|| {
                self.search(
                    "after each half of the suite",
                    &self.halves(if all.len() > near.len() { &all } else { &[] }),
                )
            })
            .or_else(|| self.search("after the whole suite", &self.lineups([&all[..], &reversed].into_iter(), 5)))
            .or_else(|| self.search("after each test of its file", last))
    }

    /// For a test whose work a later one undoes.
    fn unlikely(&mut self) -> Found {
        let all = self.inquest.lab.neighbours(Reach::Suite);
        let files = self
            .lineups(all.chunk_by(|one, other| one.path() == other.path()).filter(|file| file.len() < all.len()), 0);
        let shuffle = |_| {
            let (mut after, seed) = (all.clone(), self.inquest.rng.u32(6..100_000));
            if self.ordering == Ordering::Exact {
                self.inquest.rng.shuffle(&mut after);
            }
            Trigger {
                after,
                shuffle_seed: Some(seed).filter(|_| self.ordering == Ordering::Seeded),
                ..Trigger::default()
            }
        };
        let shuffles: Vec<Trigger> =
            (0..if all.len() > 1 && self.ordering != Ordering::Fixed { 12 } else { 0 }).map(shuffle).collect();
        let is_cheap = self.inquest.lab.abilities().is_light || self.inquest.lab.forks();
        let far = all.chunks(1).filter(|it| is_cheap && it[0].path() != self.inquest.diagnosis.test.path());
        let pairs = self.lineups(far, 3);
        self.search("after each other file", &files)
            .or_else(|| self.search("after the suite, shuffled", &shuffles))
            .or_else(|| self.search("after each other test", &pairs))
    }
}
