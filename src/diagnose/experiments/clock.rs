//! Other dates and times, shown to the test through libfaketime.

use super::distance::blames_the_faking;
use crate::diagnose::confirm::confirm;
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::conditions::{Clock, Zone};
use crate::model::diagnosis::Cause;
use crate::model::time::{DAY, Moment};
use crate::model::{Conditions, Millis};
use jiff::Timestamp;
use jiff::civil::{Date, Weekday};
use jiff::tz::Offset;

pub const HOUR: Millis = 3_600_000;
pub const ZONE_WITH_DST: &str = "America/New_York";
const NOON: Millis = 12 * HOUR;
/// So close to midnight that the date changes while the test runs.
const LAST_MOMENT: Millis = DAY - 20;
const YEAR: Millis = 365 * DAY;
/// How often a test may fail with today's date faked before the faking is blamed.
const TRIES: u32 = 2;
const TRIES_IF_FLAKY: u32 = 8;
/// Leap days can be eight years apart.
const MOST_DAYS_AHEAD: i64 = 3000;

/// What is known of how the test bears a faked date.
#[derive(Clone, PartialEq, Eq)]
pub enum DateFaking {
    Untried,
    Works,
    /// Has a clause that says why.
    Impossible(String),
}

pub fn other_dates(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let now = diagnoser.hints.now / 1000 * 1000;
    if !can_fake_the_date(diagnoser, Cause::Clock) {
        return None;
    }

    diagnoser.begin_row(Cause::Clock, "at midnights, month ends and years ahead");
    let triggers = awkward_moments(now, diagnoser.hints.zone_offset).map(at);
    // The control has a faked clock too, so that the faking cannot be the cause.
    let control = Conditions::of(Clock::control(now));
    if let Some(lead) = diagnoser.screen(&triggers, 1, Pace::Fresh)
        && let Some(proven) = confirm_date(diagnoser, Lead { control: control.clone(), ..lead })
    {
        return Some(proven);
    }
    if diagnoser.date_faking != DateFaking::Works {
        return None;
    }

    diagnoser.begin_row(Cause::Clock, "as the clocks change");
    let with_dst = |conditions: Conditions| conditions.with(Zone(ZONE_WITH_DST.into()));
    let lead = diagnoser.screen(&around_dst_changes(now).map(at).map(with_dst), 1, Pace::Fresh)?;
    confirm_date_or_zone(diagnoser, Lead { control: with_dst(control), ..lead })
}

fn confirm_date(diagnoser: &mut Diagnoser, lead: Lead) -> Option<ProvenCause> {
    if blames_the_faking(diagnoser, &lead.trigger) {
        return None;
    }
    confirm(diagnoser, Cause::Clock, lead, Pace::Fresh)
}

/// Proves a lead whose trigger and control have other dates, and may share a zone. If today fails too, the zone is
/// the suspect.
pub fn confirm_date_or_zone(diagnoser: &mut Diagnoser, lead: Lead) -> Option<ProvenCause> {
    if diagnoser.repeat(&lead.control, 2, Pace::Fresh).fails < 2 {
        return confirm_date(diagnoser, lead);
    }
    let zone = Conditions::of(lead.control.get::<Zone>()?.clone());
    if diagnoser.has_proven(&[Cause::Timezone]) || !diagnoser.looks_for(Cause::Timezone) {
        return None;
    }
    let in_zone = Lead { trigger: zone, control: Conditions::none(), failure_rate: 1.0 };
    confirm(diagnoser, Cause::Timezone, in_zone, Pace::Fresh)
}

/// Whether the date can be faked, and the test passes when it is. If not, that is noted for `cause`.
///
/// Asking first costs one attempt, and spares a test that the faking hangs a timeout on every date.
pub fn can_fake_the_date(diagnoser: &mut Diagnoser, cause: Cause) -> bool {
    if diagnoser.date_faking == DateFaking::Untried {
        diagnoser.date_faking = try_faking(diagnoser);
    }
    if let DateFaking::Impossible(reason) = diagnoser.date_faking.clone() {
        diagnoser.note_not_tried(cause, &format!("no other date was tried, because {reason}"));
    }
    diagnoser.date_faking == DateFaking::Works
}

fn try_faking(diagnoser: &mut Diagnoser) -> DateFaking {
    let today = Clock::control(diagnoser.hints.now);
    if let Err(unsupported) = diagnoser.executor.supports(&today.into()) {
        return DateFaking::Impossible(unsupported.reason);
    }
    let tries = if diagnoser.has_failed_by_itself() { TRIES_IF_FLAKY } else { TRIES };
    let today = Conditions::of(today);
    // These may be the faking's doing, so they become leads only once it is seen to work.
    let mut failures = Vec::new();
    for _ in 0..tries {
        let Some(observation) = diagnoser.executor.execute(std::slice::from_ref(&today), Pace::Fresh).pop() else {
            continue;
        };
        if observation.passed() {
            failures.iter().chain([&observation]).for_each(|seen| diagnoser.note(&today, seen));
            return DateFaking::Works;
        }
        if diagnoser.is_out_of_time() {
            return DateFaking::Untried;
        }
        if !observation.failed() {
            return DateFaking::Impossible(observation.attempt.message().into());
        }
        failures.push(observation);
    }
    DateFaking::Impossible("it also fails with today's date faked".into())
}

/// The awkward dates for a process that runs many tests, and so cannot begin each of them just before midnight.
pub fn dates_for_many_tests(now: Millis, zone_offset: i64) -> Vec<Conditions> {
    let an_hour_earlier_if_last =
        |moment: Millis| if moment % 1000 == 0 { moment } else { moment - LAST_MOMENT + 23 * HOUR };
    let mut dates = awkward_moments(now / 1000 * 1000, zone_offset).map(an_hour_earlier_if_last).map(at).to_vec();
    let [_, after_spring, in_autumn, _] = around_dst_changes(now);
    dates.extend([after_spring, in_autumn].map(|moment| at(moment).with(Zone(ZONE_WITH_DST.into()))));
    dates
}

pub fn at(moment: Millis) -> Conditions {
    Conditions::of(Clock(Moment(moment)))
}

/// The midnight, in UTC, that starts the first day after `now` which fits.
pub fn next_day(now: Millis, fits: fn(Date) -> bool) -> Millis {
    let today = now / DAY;
    let mut midnights = (today + 1..today + MOST_DAYS_AHEAD).map(|day| day * DAY);
    let date_of = |midnight| Timestamp::from_millisecond(midnight).map(|at| Offset::UTC.to_datetime(at).date());
    midnights.find(|&midnight| date_of(midnight).is_ok_and(fits)).unwrap_or(now)
}

/// The moments at which date arithmetic usually goes wrong, in a zone `zone_offset` seconds east of UTC.
fn awkward_moments(now: Millis, zone_offset: i64) -> [Millis; 10] {
    let local_midnight = |fits| next_day(now, fits) - zone_offset * 1000;
    // July and December are followed by another month of 31 days.
    let before_a_shorter_month = local_midnight(|date| date.day() == 31 && ![7, 12].contains(&date.month()));
    let leap_day = local_midnight(|date| date.month() == 2 && date.day() == 29);
    let new_years_eve = local_midnight(|date| date == date.last_of_year());
    let new_years_day = local_midnight(|date| date == date.first_of_year());
    let tomorrow = local_midnight(|_| true);
    let sunday = local_midnight(|date| date.weekday() == Weekday::Sunday);
    let saturday = local_midnight(|date| date.weekday() == Weekday::Saturday);
    [
        before_a_shorter_month + NOON,
        leap_day + NOON,
        new_years_eve + LAST_MOMENT,
        new_years_day + 30_000,
        tomorrow + LAST_MOMENT,
        tomorrow + DAY - 60_000,
        sunday + NOON,
        saturday + NOON,
        now + 2 * YEAR,
        now + 15 * YEAR,
    ]
}

/// New York's clocks change at 2:00 on the second Sunday of March and the first Sunday of November.
fn around_dst_changes(now: Millis) -> [Millis; 4] {
    let spring =
        next_day(now, |date| date.month() == 3 && date.weekday() == Weekday::Sunday && (8..15).contains(&date.day()));
    let autumn = next_day(now, |date| date.month() == 11 && date.weekday() == Weekday::Sunday && date.day() < 8);
    let before_the_skipped_hour = spring + 6 * HOUR + HOUR / 2;
    let after_the_skipped_hour = spring + 18 * HOUR;
    let in_the_repeated_hour = autumn + 5 * HOUR + HOUR / 2;
    let before_the_repeated_hour = autumn - 6 * HOUR;
    [before_the_skipped_hour, after_the_skipped_hour, in_the_repeated_hour, before_the_repeated_hour]
}
