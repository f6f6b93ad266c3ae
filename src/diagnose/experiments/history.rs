//! The times and the zones in which the test has failed in CI.

use super::clock::{can_fake_the_date, confirm_date_or_zone};
use super::zone::{Shift, try_shifts};
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::conditions::{Clock, LocalTime, Zone};
use crate::model::diagnosis::Cause;
use crate::model::list::add_once;
use crate::model::time::Moment;
use crate::model::{Conditions, Millis};
use jiff::Timestamp;

pub fn zones_of_failures(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let now = Timestamp::from_millisecond(diagnoser.hints.now).ok()?;
    let mut shifts = Vec::new();
    for zone in diagnoser.hints.reported_failures.iter().filter_map(|failure| failure.zone.as_ref()) {
        let trigger = Conditions::of(Zone(zone.iana_name()?.into()));
        add_once(&mut shifts, Shift { trigger, offset: zone.to_offset(now).seconds().into() });
    }
    if shifts.is_empty() || !diagnoser.has_passed_by_itself() {
        return None;
    }
    try_shifts(diagnoser, Cause::Timezone, "in the zones of its failures in CI", &shifts)
}

/// CI's machines keep UTC.
pub fn times_of_failures(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let whole_seconds = |moment: Millis| moment / 1000 * 1000;
    let moments: Vec<Millis> = diagnoser.hints.reported_failures.iter().map(|failure| failure.at).collect();
    if moments.is_empty() || !diagnoser.has_passed_by_itself() {
        return None;
    }
    let now = diagnoser.hints.now;
    if !can_fake_the_date(diagnoser, Cause::Clock) {
        let times_of_day = moments.iter().map(|moment| LocalTime::from_seconds(moment / 1000));
        let shifts: Vec<Shift> = times_of_day.map(|time| Shift::to(time, now)).collect();
        return try_shifts(diagnoser, Cause::Clock, "at the hours of its failures in CI", &shifts);
    }

    let in_utc = (diagnoser.hints.zone_offset != 0).then(|| Zone("UTC".into()));
    let at = |moment| Conditions::of(Clock(Moment(whole_seconds(moment)))).with_optional(in_utc.clone());
    diagnoser.begin_row(Cause::Clock, "at the times of its failures in CI");
    let triggers: Vec<Conditions> = moments.into_iter().map(at).collect();
    let lead = diagnoser.screen(&triggers, 1, Pace::Fresh)?;
    // The control has a faked clock too, so that the faking cannot be the cause.
    let control = Conditions::of(Clock::control(now)).with_optional(in_utc);
    confirm_date_or_zone(diagnoser, Lead { control, ..lead })
}
