//! Whether a trigger and its control differ beyond chance, however long one keeps looking.
//!
//! Each pair of attempts is a bet, at odds chosen from the earlier pairs, that the trigger fails more often. If
//! the two are alike, the winnings reach 1/α with a probability of at most α (Ville's inequality).

use crate::model::{Outcome, Tally};

/// The chance of any false cause in one diagnosis, shared out among its confirmations.
const ALPHA: f64 = 0.008;

pub struct Contest {
    pub trigger: Tally,
    pub control: Tally,
    /// The trigger's failure rate, as the search saw it.
    guess: f64,
    winnings: f64,
    needed: f64,
}

impl Contest {
    /// `number` counts the diagnosis's confirmations from 1. The shares 1/(k(k+1)) add up to less than 1.
    pub fn new(number: u32, guess: f64) -> Self {
        let (trigger, control) = Default::default();
        Self {
            trigger,
            control,
            guess: guess.clamp(0.05, 0.95),
            winnings: 1.0,
            needed: f64::from(number * (number + 1)) / ALPHA,
        }
    }

    pub fn add(&mut self, trigger: Outcome, control: Outcome) {
        let rate = |tally: Tally, guess: f64| (f64::from(tally.fails) + guess) / (f64::from(tally.observed()) + 1.0);
        let (high, low) = (rate(self.trigger, self.guess), rate(self.control, 0.04));
        if trigger.observed() && control.observed() && high > low {
            let likelihood = |rate: f64, outcome: Outcome| if outcome.failed() { rate } else { 1.0 - rate };
            let alike = f64::midpoint(high, low);
            self.winnings *= likelihood(high, trigger) * likelihood(low, control)
                / (likelihood(alike, trigger) * likelihood(alike, control));
        }
        self.trigger.count(trigger, 1);
        self.control.count(control, 1);
    }

    pub fn is_won(&self) -> bool {
        self.winnings >= self.needed
    }

    pub fn is_promising(&self) -> bool {
        self.winnings >= 10.0
    }

    pub fn is_hopeless(&self) -> bool {
        let pairs = f64::from(self.trigger.runs());
        let is_level = self.trigger.fails <= self.control.fails && pairs >= 4.0 / self.guess;
        is_level
            || self.winnings < 0.005
            || self.trigger.errors + self.control.errors > 3 + self.trigger.observed()
            || pairs >= 500.0
    }
}

/// The chance of `fails` or more in `trials`, at `rate`.
pub fn tail(fails: u32, trials: u32, rate: f64) -> f64 {
    if fails == 0 { 1.0 } else { statrs::function::beta::beta_reg(fails.into(), (trials - fails + 1).into(), rate) }
}
