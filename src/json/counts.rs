//! Counts of attempts and failure rates, which many answers hold.

use crate::model::{self, stats};
use serde::Serialize;

#[derive(Serialize)]
pub struct Tally {
    passes: u32,
    fails: u32,
    /// Attempts that gave no result.
    errors: u32,
}

impl From<model::Tally> for Tally {
    fn from(tally: model::Tally) -> Self {
        Self { passes: tally.passes, fails: tally.fails, errors: tally.errors }
    }
}

/// A failure rate from 0 to 1, with the ends of its 95% interval.
#[derive(Serialize)]
pub struct Rate {
    estimate: f64,
    low: f64,
    high: f64,
}

impl From<stats::Rate> for Rate {
    fn from(rate: stats::Rate) -> Self {
        Self { estimate: rate.estimate, low: rate.low, high: rate.high }
    }
}
