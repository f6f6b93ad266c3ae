//! Whether a trigger and its control differ beyond chance, however long one keeps looking.
//!
//! Each pair of attempts is a bet that the trigger fails more often, at odds chosen from the earlier pairs. If the
//! two are alike, the winnings reach 1/α with a probability of at most α (Ville's inequality).

use crate::model::diagnosis::Comparison;
use crate::model::{Outcome, Tally};

/// The chance of any false cause in one diagnosis. Its confirmations share it.
const ALPHA: f64 = 0.008;
/// The control's failure rate, as assumed before any of its attempts.
const CONTROL_GUESS: f64 = 0.04;
const PROMISING_WINNINGS: f64 = 10.0;
const HOPELESS_WINNINGS: f64 = 0.005;
/// A trigger has no gap to show if it is not ahead once it should have failed this often.
const FAILURES_TO_SHOW_A_GAP: f64 = 6.0;
const MOST_PAIRS: u32 = 500;

impl Comparison {
    /// `number` counts the diagnosis's confirmations from 1. The kth gets 1/(k(k+1)) of α, and those shares add
    /// up to less than 1.
    pub fn new(number: u32, trigger_guess: f64) -> Self {
        Self {
            trigger: Tally::default(),
            control: Tally::default(),
            trigger_guess: trigger_guess.clamp(0.05, 0.95),
            winnings: 1.0,
            winnings_needed: f64::from(number * (number + 1)) / ALPHA,
        }
    }

    pub fn add_pair(&mut self, with_trigger: Outcome, with_control: Outcome) {
        let trigger_rate = smoothed_rate(self.trigger, self.trigger_guess);
        let control_rate = smoothed_rate(self.control, CONTROL_GUESS);
        if with_trigger.observed() && with_control.observed() && trigger_rate > control_rate {
            let shared_rate = f64::midpoint(trigger_rate, control_rate);
            let if_different = likelihood(trigger_rate, with_trigger) * likelihood(control_rate, with_control);
            let if_alike = likelihood(shared_rate, with_trigger) * likelihood(shared_rate, with_control);
            self.winnings *= if_different / if_alike;
        }
        self.trigger.count(with_trigger, 1);
        self.control.count(with_control, 1);
    }

    pub fn is_significant(&self) -> bool {
        self.winnings >= self.winnings_needed
    }

    pub fn is_promising(&self) -> bool {
        self.winnings >= PROMISING_WINNINGS
    }

    pub fn is_hopeless(&self) -> bool {
        let pairs = self.trigger.runs();
        let expected_failures = f64::from(pairs) * self.trigger_guess;
        let shows_no_gap = expected_failures >= FAILURES_TO_SHOW_A_GAP && self.trigger.fails <= self.control.fails;
        let gives_no_results = self.trigger.errors + self.control.errors > 3 + self.trigger.observed();
        shows_no_gap || gives_no_results || self.winnings < HOPELESS_WINNINGS || pairs >= MOST_PAIRS
    }

    /// Whether the trigger has never passed and the control has never failed.
    pub fn is_clear_cut(&self) -> bool {
        self.trigger.passes == 0 && self.control.fails == 0
    }
}

/// The failure rate, with `guess` counted as one more attempt.
fn smoothed_rate(tally: Tally, guess: f64) -> f64 {
    (f64::from(tally.fails) + guess) / (f64::from(tally.observed()) + 1.0)
}

fn likelihood(failure_rate: f64, outcome: Outcome) -> f64 {
    if outcome.failed() { failure_rate } else { 1.0 - failure_rate }
}

/// The chance that a test which fails at `rate` fails at least as often as in `tally`.
pub fn chance_of_so_many_failures(tally: Tally, rate: f64) -> f64 {
    if tally.fails == 0 {
        return 1.0;
    }
    statrs::function::beta::beta_reg(tally.fails.into(), (tally.passes + 1).into(), rate)
}
