//! Weighs two accounts of a test's lapses against each other, by Bayes' rule.
//!
//! In one, the test is sound, and people break and mend it at some rate. In the other, it also fails at random.
//! Neither rate is known, so each account is averaged over a range of them.

use crate::model::{Change, Lapse};

/// The share of tests that are taken to be flaky before anything is known of them.
const FLAKY_SHARE: f64 = 0.05;

/// The rates at which a flaky test may fail, all equally likely.
const FLAKE_RATES: [f64; 7] = [0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.5];

/// The breaks in a run of one assertion, each with the share of tests that are broken so often.
const BREAK_RATES: [(f64, f64); 6] =
    [(0.0003, 0.65), (0.001, 0.25), (0.003, 0.075), (0.01, 0.024), (0.03, 0.001), (0.1, 0.00002)];

/// Drafts are broken this many times as often.
const DRAFT_FACTOR: f64 = 3.0;

/// The chance that the next commit mends a break.
const MENDED_AT_ONCE: f64 = 0.5;

/// A break shows again for a while: on branches that were made from it, or because its fix did not hold. This is the
/// chance of that in each of the `ECHO_RUNS` after it.
const ECHO_RATE: f64 = 0.02;
const ECHO_RUNS: u32 = 10;

/// A lapse, with what is known about its cause.
#[derive(Clone, Copy)]
pub struct Clue<'a> {
    pub lapse: &'a Lapse,
    pub change: Change,
}

/// The runs in which lapses could have happened.
#[derive(Clone, Copy)]
pub struct Exposure {
    pub runs: u32,
    pub draft_share: f64,
}

pub struct Weighing<'a> {
    /// The chance that the test is flaky.
    pub confidence: f64,
    /// The clues that are more likely flakes than breaks, if it is.
    pub flakes: Vec<Clue<'a>>,
}

/// The chance that a run begins one lapse, in each way.
struct Causes {
    flake: f64,
    breakage: f64,
}

/// `clues` come oldest first.
pub fn weigh<'a>(clues: &[Clue<'a>], exposure: Exposure) -> Weighing<'a> {
    let mut sound = 0.0;
    let mut flaky = 0.0;
    // For each clue, the part of `flaky` in which it is a flake.
    let mut as_flake = vec![0.0; clues.len()];
    for (break_rate, share) in BREAK_RATES {
        sound += (1.0 - FLAKY_SHARE) * share * likelihood(clues, exposure, 0.0, break_rate);
        for flake_rate in FLAKE_RATES {
            let prior = FLAKY_SHARE / FLAKE_RATES.len() as f64 * share;
            let weight = prior * likelihood(clues, exposure, flake_rate, break_rate);
            flaky += weight;
            for (sum, causes) in as_flake.iter_mut().zip(causes(clues, flake_rate, break_rate)) {
                *sum += weight * causes.flake / (causes.flake + causes.breakage);
            }
        }
    }
    let flakes = clues.iter().zip(as_flake).filter(|(_, weight)| 2.0 * weight > flaky);
    Weighing { confidence: flaky / (flaky + sound), flakes: flakes.map(|(clue, _)| *clue).collect() }
}

/// The chance of these lapses and of no others.
fn likelihood(clues: &[Clue], exposure: Exposure, flake_rate: f64, break_rate: f64) -> f64 {
    let fails: u32 = clues.iter().map(|clue| clue.lapse.length).sum();
    let passes = f64::from(exposure.runs.saturating_sub(fails));
    let mean_break_rate = break_rate * (1.0 + (DRAFT_FACTOR - 1.0) * exposure.draft_share);
    let of_the_passes = ((1.0 - flake_rate) * (1.0 - mean_break_rate)).powf(passes);
    of_the_passes * causes(clues, flake_rate, break_rate).map(|causes| causes.flake + causes.breakage).product::<f64>()
}

fn causes(clues: &[Clue], flake_rate: f64, break_rate: f64) -> impl Iterator<Item = Causes> {
    /// A longer lapse is as surely a break, and its chance would be too small for a float.
    const LONGEST: u32 = 12;
    let earlier = [None].into_iter().chain(clues.iter().map(|clue| Some(clue.lapse)));
    clues.iter().zip(earlier).map(move |(Clue { lapse, change }, earlier)| {
        let is_echo = earlier.is_some_and(|earlier| lapse.run <= earlier.run + earlier.length + ECHO_RUNS);
        let own_rate = if lapse.is_draft { break_rate * DRAFT_FACTOR } else { break_rate };
        let rate = if is_echo { own_rate + ECHO_RATE } else { own_rate };
        let length = lapse.length.min(LONGEST).cast_signed();
        let lasts_so_long = MENDED_AT_ONCE * (1.0 - MENDED_AT_ONCE).powi(length - 1);
        Causes { flake: flake_rate.powi(length), breakage: rate * lasts_so_long * break_factor(*change) }
    })
}

/// How many times as often such changes come with a break as with a flake.
fn break_factor(change: Change) -> f64 {
    match change {
        Change::Unrelated => 0.03,
        Change::Ordinary => 0.3,
        Change::Unknown => 1.0,
        Change::Mended => 3.0,
    }
}
