//! The orders in which tests' histories are listed.

use super::history::TestHistory;
use crate::model::{Settlement, Signal, stats, string_enum};
use std::cmp::Reverse;

string_enum! {
    #[derive(Default)]
    Order {
        /// By signal, then flip rate, then failure rate.
        #[default]
        Worst = "worst",
        Flips = "flips",
        Rate = "rate",
        TimeLost = "time-lost",
        Recent = "recent",
        Name = "name",
        Owner = "owner",
    }
}

/// Sorts tests with the worst, or the latest, first. Those that are level go by their names.
pub fn sort(tests: &mut [TestHistory], order: Order) {
    let owner_of = |test: &TestHistory| (order == Order::Owner).then(|| (test.owner.is_none(), test.owner.clone()));
    tests.sort_by_cached_key(|test| (owner_of(test), Reverse(score(test, order)), test.id.clone()));
}

/// The higher score comes first. A later number only breaks a tie between the earlier ones.
fn score(test: &TestHistory, order: Order) -> [i64; 3] {
    match order {
        Order::Worst | Order::Owner => [gravity(test), millionths(test.flip_rate), cautious_rate(test)],
        Order::Flips => [millionths(test.flip_rate), 0, 0],
        Order::Rate => [cautious_rate(test), 0, 0],
        Order::TimeLost => [test.time_lost_ms() as i64, 0, 0],
        Order::Recent => [test.last_at, 0, 0],
        Order::Name => [0, 0, 0],
    }
}

/// Signals are declared with the flakiest first. A suspicion that a campaign has not borne out is weak evidence.
/// A test that has been fixed comes after all others, and one that only seems so comes just before it.
fn gravity(test: &TestHistory) -> i64 {
    if test.lasting_fix().is_some() {
        return -2;
    }
    if test.seems_fixed() {
        return -1;
    }
    // A test that can be made to fail is a flake, though no run may have seen it fail.
    let trigger = test.investigations.trigger.as_ref().filter(|_| test.investigations.proven_fix().is_none());
    let can_be_provoked = trigger.is_some_and(|trigger| !trigger.is_advice && !trigger.conditions.is_empty());
    let signal = match test.settlement {
        _ if can_be_provoked => Some(Signal::StrongFlake),
        Some(Settlement::NotReproduced { .. }) => Some(Signal::InputsChanged),
        _ => test.signal,
    };
    signal.map_or(0, |signal| Signal::ALL.len() as i64 - signal as i64)
}

/// The low end of the failure rate's interval, so that one failure in two runs does not lead the list.
fn cautious_rate(test: &TestHistory) -> i64 {
    let attempts = test.telling_attempts();
    millionths(stats::rough_low(attempts.fails, attempts.observed()))
}

fn millionths(share: f64) -> i64 {
    (share * 1e6) as i64
}
