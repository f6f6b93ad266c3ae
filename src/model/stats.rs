//! How much a count of failures proves: exact binomial (Clopper-Pearson) bounds at 95%.

use std::collections::HashMap;
use std::hash::Hash;

use statrs::function::beta::beta_reg;

/// The chance that a true rate lies outside its bounds.
const ALPHA: f64 = 0.05;

/// The same confidence in standard deviations of a normal distribution.
const Z_SCORE: f64 = 1.96;

/// Each halves the range, so these give about twelve decimal places.
const BISECTION_STEPS: usize = 40;

/// A failure rate, and the bounds within which the true one lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rate {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    pub fn of(fails: u32, trials: u32) -> Option<Self> {
        if trials == 0 || fails > trials {
            return None;
        }
        let estimate = f64::from(fails) / f64::from(trials);
        // With no failures, or nothing but failures, only one side is open, so that side gets all of the 5%.
        let edge = ALPHA.powf(1.0 / f64::from(trials));
        if fails == 0 {
            return Some(Self { estimate, low: 0.0, high: 1.0 - edge });
        }
        if fails == trials {
            return Some(Self { estimate, low: edge, high: 1.0 });
        }
        let passes = f64::from(trials - fails);
        let fails = f64::from(fails);
        let low = beta_quantile(ALPHA / 2.0, fails, passes + 1.0);
        let high = beta_quantile(1.0 - ALPHA / 2.0, fails + 1.0, passes);
        Some(Self { estimate, low, high })
    }
}

/// Uses bisection, which always ends. Newton's method can wander for very lopsided shapes.
fn beta_quantile(probability: f64, alpha: f64, beta: f64) -> f64 {
    let mut low = 0.0;
    let mut high = 1.0;
    for _ in 0..BISECTION_STEPS {
        let middle = f64::midpoint(low, high);
        if beta_reg(alpha, beta, middle) < probability {
            low = middle;
        } else {
            high = middle;
        }
    }
    f64::midpoint(low, high)
}

/// Wilson's lower bound, which is near the exact one and quick enough to rank thousands of tests by.
pub fn rough_low(fails: u32, trials: u32) -> f64 {
    let fails = f64::from(fails);
    let trials = f64::from(trials.max(1));
    let z_squared = Z_SCORE * Z_SCORE;
    let centre = fails + z_squared / 2.0;
    let spread = Z_SCORE * (fails * (trials - fails) / trials + z_squared / 4.0).sqrt();
    (centre - spread) / (trials + z_squared)
}

/// The passes in a row that rule out, at 95%, a failure rate of `rate` or more.
pub fn passes_to_rule_out(rate: f64) -> u32 {
    let passes = (ALPHA.ln() / (1.0 - rate).ln()).ceil() as u32;
    passes.max(1)
}

/// The share of results that differ from the one before them in the same place. Each is a place, such as a platform,
/// and whether the test failed there.
pub fn flip_rate<Place: Eq + Hash>(results: impl ExactSizeIterator<Item = (Place, bool)>) -> f64 {
    let neighbours = results.len().saturating_sub(1).max(1);
    let mut latest = HashMap::new();
    let mut flips = 0;
    for (place, failed) in results {
        flips += u32::from(latest.insert(place, failed) == Some(!failed));
    }
    f64::from(flips) / neighbours as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_known_bounds() {
        assert!((Rate::of(0, 5).unwrap().high - 0.4507).abs() < 1e-4);
        assert!(Rate::of(0, 299).unwrap().high < 0.01 && Rate::of(0, 298).unwrap().high > 0.01);
        let rate = Rate::of(3, 11).unwrap();
        assert!((rate.low - 0.0602).abs() < 1e-4 && (rate.high - 0.6097).abs() < 1e-4, "{rate:?}");
        assert_eq!(Rate::of(0, 0), None);
    }

    #[test]
    fn intervals_hold_the_estimate_and_mirror() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let trials = 1 + random.u32(..10u32.pow(random.clone().u32(1..6)));
            let fails = random.u32(..=trials);
            let rate = Rate::of(fails, trials).unwrap();
            let mirror = Rate::of(trials - fails, trials).unwrap();
            assert!(0.0 <= rate.low && rate.low <= rate.estimate && rate.estimate <= rate.high && rate.high <= 1.0);
            assert!((rate.low + mirror.high - 1.0).abs() < 1e-5, "{fails}/{trials}");
        }
    }

    #[test]
    fn intervals_cover_the_true_rate() {
        let mut random = fastrand::Rng::with_seed(2);
        let covered = (0..1000).filter(|_| {
            let truth = random.f64();
            let rate = Rate::of((0..40).filter(|_| random.f64() < truth).count() as u32, 40).unwrap();
            (rate.low..=rate.high).contains(&truth)
        });
        assert!(covered.count() >= 950);
    }

    #[test]
    fn flip_rate_counts_changes() {
        let in_one_place = |failed: &[bool]| flip_rate(failed.iter().map(|&failed| ("linux", failed)));
        assert_eq!(in_one_place(&[]), 0.0);
        assert_eq!(in_one_place(&[true]), 0.0);
        assert_eq!(in_one_place(&[false, true, true, false, false]), 0.5);
        assert_eq!(flip_rate([("linux", false), ("mac", true), ("linux", false), ("mac", true)].into_iter()), 0.0);
    }
}
