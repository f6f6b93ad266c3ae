//! Measures flakelab beside a baseline, such as the bare runner.

use crate::median;

const ROUNDS: usize = 5;

/// The median of each side's figures.
pub struct Comparison {
    pub baseline: f64,
    pub flakelab: f64,
}

impl Comparison {
    /// The two sides take turns, so that a change in the machine's load falls on both.
    pub fn measure(baseline: impl Fn() -> f64, flakelab: impl Fn() -> f64) -> Self {
        // The first round only warms the caches.
        baseline();
        flakelab();

        let mut baseline_figures = Vec::new();
        let mut flakelab_figures = Vec::new();
        for _ in 0..ROUNDS {
            baseline_figures.push(baseline());
            flakelab_figures.push(flakelab());
        }
        Self { baseline: median(baseline_figures), flakelab: median(flakelab_figures) }
    }

    pub fn ratio(&self) -> f64 {
        self.flakelab / self.baseline
    }
}
