//! Decides when to look for a change in the checkout. Looking takes a while in a large tree, so it is not done
//! after every attempt.

use crate::checkout::{Change, Checkout};
use crate::model::{Outcome, Tally};
use anyhow::Result;
use std::time::{Duration, Instant};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(250);
/// The interval is at least so many times as long as looking takes.
const INTERVAL_PER_LOOK: u32 = 20;

pub struct InputWatch {
    is_enabled: bool,
    /// What an attempt and its hooks do to ignored files is only known once the first has ended.
    awaits_first_attempt: bool,
    next_look: Instant,
}

impl InputWatch {
    /// `may_touch_the_tree` says whether attempts or their hooks can add and remove the real ignored files.
    pub fn new(may_touch_the_tree: bool) -> Self {
        Self { is_enabled: true, awaits_first_attempt: may_touch_the_tree, next_look: Instant::now() }
    }

    /// For tests that run in the real tree, and may write to it.
    pub fn disabled() -> Self {
        Self { is_enabled: false, ..Self::new(false) }
    }

    /// Makes the next call look, whatever the outcome.
    pub fn look_next_time(&mut self) {
        self.next_look = Instant::now();
    }

    pub fn change_now(&self, checkout: &mut Checkout) -> Result<Option<Change>> {
        if self.is_enabled { checkout.change() } else { Ok(None) }
    }

    /// Looks for a change before an outcome that could alter the verdict, and now and then besides.
    /// `before` counts the earlier attempts that count or still may.
    pub fn change_before(
        &mut self,
        outcome: Outcome,
        before: Tally,
        checkout: &mut Checkout,
    ) -> Result<Option<Change>> {
        if !self.is_enabled {
            return Ok(None);
        }
        if std::mem::take(&mut self.awaits_first_attempt) {
            checkout.note_ignored_files();
        }
        let mut after = before;
        after.count(outcome, 1);
        let alters_verdict = after.verdict() != before.verdict();
        let began = Instant::now();
        if began < self.next_look && !alters_verdict {
            return Ok(None);
        }

        let mut change = checkout.change()?;
        // Ignored files come and go all the time, so they are only suspected when the outcome turns.
        if outcome.failed() && before.passes > 0 {
            change = change.or_else(|| checkout.lost_ignored_file());
        } else if outcome == Outcome::Pass && before.fails > 0 && alters_verdict {
            change = change.or_else(|| checkout.lost_ignored_file()).or_else(|| checkout.new_ignored_file());
        }
        self.next_look = began + SHORTEST_INTERVAL.max(INTERVAL_PER_LOOK * began.elapsed());
        Ok(change)
    }
}
