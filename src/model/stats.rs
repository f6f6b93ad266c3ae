//! How much a count of failures proves: exact binomial (Clopper-Pearson) bounds at 95%.

use serde::Serialize;
use statrs::function::beta::beta_reg;

const ALPHA: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rate {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Rate {
    /// With no failures, or nothing but failures, only one side is open, so that side gets all of the 5%.
    pub fn of(fails: u32, trials: u32) -> Option<Self> {
        if trials == 0 || fails > trials {
            return None;
        }
        let (k, n) = (f64::from(fails), f64::from(trials));
        let edge = ALPHA.powf(1.0 / n);
        let (low, high) = match fails {
            0 => (0.0, 1.0 - edge),
            _ if fails == trials => (edge, 1.0),
            _ => (beta_quantile(ALPHA / 2.0, k, n - k + 1.0), beta_quantile(1.0 - ALPHA / 2.0, k + 1.0, n - k)),
        };
        Some(Self { estimate: k / n, low, high })
    }
}

/// Bisection always ends, where Newton's method can wander for very lopsided shapes.
fn beta_quantile(p: f64, a: f64, b: f64) -> f64 {
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        if beta_reg(a, b, middle) < p { low = middle } else { high = middle }
    }
    f64::midpoint(low, high)
}

/// Wilson's lower bound: near the exact one, and quick enough to rank thousands of tests by.
pub fn rough_low(fails: u32, trials: u32) -> f64 {
    let (k, n, z) = (f64::from(fails), f64::from(trials.max(1)), 1.96);
    (k + z * z / 2.0 - z * (k * (n - k) / n + z * z / 4.0).sqrt()) / (n + z * z)
}

/// The passes in a row that rule out, at 95%, a failure rate of `rate` or more.
pub fn passes_to_rule_out(rate: f64) -> u32 {
    ((ALPHA.ln() / (1.0 - rate).ln()).ceil() as u32).max(1)
}

/// Changes between neighbouring results, divided by the number of neighbours.
pub fn flip_rate(failed: &[bool]) -> f64 {
    let changes = failed.windows(2).filter(|pair| pair[0] != pair[1]).count();
    changes as f64 / failed.len().saturating_sub(1).max(1) as f64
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
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let trials = 1 + rng.u32(..10u32.pow(rng.clone().u32(1..6)));
            let fails = rng.u32(..=trials);
            let (rate, mirror) = (Rate::of(fails, trials).unwrap(), Rate::of(trials - fails, trials).unwrap());
            assert!(0.0 <= rate.low && rate.low <= rate.estimate && rate.estimate <= rate.high && rate.high <= 1.0);
            assert!((rate.low + mirror.high - 1.0).abs() < 1e-5, "{fails}/{trials}");
        }
    }

    #[test]
    fn intervals_cover_the_true_rate() {
        let mut rng = fastrand::Rng::with_seed(2);
        let covered = (0..1000).filter(|_| {
            let truth = rng.f64();
            let rate = Rate::of((0..40).filter(|_| rng.f64() < truth).count() as u32, 40).unwrap();
            (rate.low..=rate.high).contains(&truth)
        });
        assert!(covered.count() >= 950);
    }

    #[test]
    fn flip_rate_counts_changes() {
        assert_eq!(flip_rate(&[]), 0.0);
        assert_eq!(flip_rate(&[true]), 0.0);
        assert_eq!(flip_rate(&[false, true, true, false, false]), 0.5);
    }
}
