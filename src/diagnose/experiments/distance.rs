//! Tells a date that fails a test from the mere distance between the faked clock and the real one.
//!
//! Files and servers keep the real time. A test that takes a new file for fresh while it is less than 30 days old fails
//! on every faked date beyond that, and will never fail so on a real one. An expiry also fails on all later dates, but
//! it begins at a moment of its own. That is not a whole number of days from now, and it does not move on as time passes.

use super::clock::{DateFaking, HOUR};
use crate::diagnose::diagnoser::Diagnoser;
use crate::diagnose::executor::Pace;
use crate::model::conditions::Clock;
use crate::model::diagnosis::Cause;
use crate::model::time::{DAY, Moment};
use crate::model::{Conditions, Millis, Tally, text};

const SECOND: Millis = 1000;
/// So many days after a failing date come another weekday, and another part of the month.
const DAYS_LATER: [i64; 2] = [45, 80];
/// How near to a whole number of days from now the failures must begin.
const MARGIN: Millis = 5 * 60 * SECOND;
/// The failures of an expiry may begin this much earlier or later, as processes take more or less time to start.
const JITTER: Millis = 2 * SECOND;
/// These attempts take the time in which a moment that has just failed comes to pass.
const ATTEMPTS_TO_SEE_A_DRIFT: usize = 16;

/// Whether the faking is what fails the test under `trigger`. If so, no further date is tried.
pub fn blames_the_faking(diagnoser: &mut Diagnoser, trigger: &Conditions) -> bool {
    let Some(days) = (Search { diagnoser, trigger }).days_that_fail() else { return false };
    let days = text::count(days, "day");
    let reason = format!("it fails whenever the clock is {days} ahead of the real one, which files and servers keep");
    diagnoser.note_not_tried(Cause::Clock, &format!("no further date was tried, because {reason}"));
    diagnoser.dismiss_failures(Cause::Clock, trigger);
    diagnoser.date_faking = DateFaking::Impossible(reason);
    true
}

/// A search for the moment at which the failures begin.
struct Search<'a, 'diagnosis> {
    diagnoser: &'a mut Diagnoser<'diagnosis>,
    trigger: &'a Conditions,
}

impl Search<'_, '_> {
    /// From how many days ahead the test always fails, if it is the distance that matters.
    fn days_that_fail(&mut self) -> Option<i64> {
        let now = self.diagnoser.hints.now / SECOND * SECOND;
        let &Clock(Moment(moment)) = self.trigger.get()?;
        let days_ahead = (moment - now) / DAY;
        let [soon_after, long_after] = DAYS_LATER.map(|later| now + (days_ahead + later) * DAY + MARGIN);
        if days_ahead < 0 || !self.fails_at(soon_after) || !self.fails_at(long_after) {
            return None;
        }
        let failing = self.first_failing(now + MARGIN, soon_after, DAY);
        let days = (failing - now) / DAY;
        // Within a day the distance may be some hours, and an expiry is seldom so near.
        let is_whole_days = days == 1 || self.passes_at(failing - 2 * MARGIN);
        (is_whole_days || self.drifts(failing - DAY, failing)).then_some(days)
    }

    /// Whether the start of the failures, which lies between these moments, moves on with the real time.
    fn drifts(&mut self, passing: Millis, failing: Millis) -> bool {
        let hour = self.first_failing(passing / HOUR * HOUR, (failing / HOUR + 1) * HOUR, HOUR);
        let begins_on_the_hour = self.passes_at(hour - 15 * JITTER);
        if begins_on_the_hour {
            return false;
        }
        let second = self.first_failing(hour - HOUR, hour, SECOND);
        (0..ATTEMPTS_TO_SEE_A_DRIFT).any(|_| self.passes_at(second + JITTER))
    }

    /// Bisects the moments that lie whole `step`s after `passing`.
    fn first_failing(&mut self, mut passing: Millis, mut failing: Millis, step: Millis) -> Millis {
        while failing - passing > step {
            let middle = passing + (failing - passing) / step / 2 * step;
            if self.fails_at(middle) { failing = middle } else { passing = middle }
        }
        failing
    }

    fn fails_at(&mut self, moment: Millis) -> bool {
        self.attempt_at(moment).fails == 1
    }

    fn passes_at(&mut self, moment: Millis) -> bool {
        self.attempt_at(moment).passes == 1
    }

    fn attempt_at(&mut self, moment: Millis) -> Tally {
        self.diagnoser.repeat(&self.trigger.clone().with(Clock(Moment(moment))), 1, Pace::Fresh)
    }
}
