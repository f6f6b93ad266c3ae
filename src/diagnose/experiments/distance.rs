//! Tells a date that fails a test from the mere distance between the faked clock and the real one.
//!
//! Files and servers keep the real time. A test that takes a new file for fresh while it is less than 30 days old fails
//! on every faked date beyond that, and will never fail so on a real one. An expiry also fails on all later dates, but
//! it begins at a moment of its own, and not at a whole number of days from now.

use super::clock::DateFaking;
use crate::diagnose::diagnoser::Diagnoser;
use crate::diagnose::executor::Pace;
use crate::model::conditions::Clock;
use crate::model::diagnosis::Cause;
use crate::model::time::{DAY, Moment};
use crate::model::{Conditions, Millis, text};

/// So many days after a failing date come another weekday, and another part of the month.
const DAYS_LATER: [i64; 2] = [45, 80];
/// How near to a whole number of days from now the failures must begin.
const MARGIN: Millis = 5 * 60_000;

/// Whether the faking is what fails the test under `trigger`. If so, no further date is tried.
pub fn blames_the_faking(diagnoser: &mut Diagnoser, trigger: &Conditions) -> bool {
    let Some(days) = days_that_fail(diagnoser, trigger) else { return false };
    let days = text::count(days, "day");
    let reason = format!("it fails whenever the clock is {days} ahead of the real one, which files and servers keep");
    diagnoser.note_not_tried(Cause::Clock, &format!("no further date was tried, because {reason}"));
    diagnoser.dismiss_failures(Cause::Clock, trigger);
    diagnoser.date_faking = DateFaking::Impossible(reason);
    true
}

/// The whole number of days ahead from which the test always fails, if there is one.
fn days_that_fail(diagnoser: &mut Diagnoser, trigger: &Conditions) -> Option<i64> {
    let now = diagnoser.hints.now / 1000 * 1000;
    let &Clock(Moment(moment)) = trigger.get()?;
    let mut fails_at = |days: i64, beside: Millis| {
        let conditions = trigger.clone().with(Clock(Moment(now + days * DAY + beside)));
        diagnoser.repeat(&conditions, 1, Pace::Fresh).fails == 1
    };
    let days_ahead = (moment - now) / DAY;
    if days_ahead < 0 || !DAYS_LATER.into_iter().all(|later| fails_at(days_ahead + later, MARGIN)) {
        return None;
    }

    let (mut passing, mut failing) = (0, days_ahead + DAYS_LATER[0]);
    while failing - passing > 1 {
        let middle = i64::midpoint(passing, failing);
        if fails_at(middle, MARGIN) { failing = middle } else { passing = middle }
    }
    // Within a day the distance may be some hours, and an expiry is seldom so near.
    (failing == 1 || !fails_at(failing, -MARGIN)).then_some(failing)
}
