//! Other time zones, and other hours of the day reached through a zone's offset.

use super::clock::{self, HOUR, ZONE_WITH_DST};
use crate::diagnose::confirm::confirm;
use crate::diagnose::diagnoser::{Diagnoser, Lead, ProvenCause};
use crate::diagnose::executor::Pace;
use crate::model::conditions::{LocalTime, Zone};
use crate::model::diagnosis::Cause;
use crate::model::{Conditions, Millis, Outcome};
use std::path::Path;

const HOUR_IN_SECONDS: i64 = 3600;

#[derive(Clone, Copy)]
struct NamedZone {
    name: &'static str,
    /// Its standard offset, in seconds east of UTC.
    offset: i64,
}

/// Far east, far west, on the half hour, and what CI has. None of them changes its clocks.
const FAR_ZONES: [NamedZone; 4] = [
    NamedZone { name: "Pacific/Kiritimati", offset: 14 * HOUR_IN_SECONDS },
    NamedZone { name: "Pacific/Pago_Pago", offset: -11 * HOUR_IN_SECONDS },
    NamedZone { name: "Asia/Kolkata", offset: 11 * HOUR_IN_SECONDS / 2 },
    NamedZone { name: "UTC", offset: 0 },
];

/// Where many tests are written.
const POPULOUS_ZONES: [NamedZone; 4] = [
    NamedZone { name: "Europe/Berlin", offset: HOUR_IN_SECONDS },
    NamedZone { name: ZONE_WITH_DST, offset: -5 * HOUR_IN_SECONDS },
    NamedZone { name: "America/Los_Angeles", offset: -8 * HOUR_IN_SECONDS },
    NamedZone { name: "Asia/Shanghai", offset: 8 * HOUR_IN_SECONDS },
];

/// 23:59, 00:01, 12:01, 05:00 and 19:00.
const TIMES_OF_DAY: [LocalTime; 5] =
    [LocalTime(86_340), LocalTime(60), LocalTime(43_260), LocalTime(18_000), LocalTime(68_400)];

/// A trigger that comes down to an offset from UTC, in seconds east.
#[derive(PartialEq)]
pub(super) struct Shift {
    pub trigger: Conditions,
    pub offset: i64,
}

impl Shift {
    pub fn to(time: LocalTime, now: Millis) -> Self {
        Self { trigger: Conditions::of(time), offset: time.offset_at(now / 1000) }
    }
}

impl NamedZone {
    /// A machine without the zone's file would silently use UTC, so there the fixed offset stands in.
    fn zone(self) -> Zone {
        if Path::new("/usr/share/zoneinfo").join(self.name).exists() {
            Zone(self.name.into())
        } else {
            Zone::fixed(self.offset)
        }
    }

    fn shift(self) -> Shift {
        Shift { trigger: Conditions::of(self.zone()), offset: self.offset }
    }
}

/// The far zones other than the test's own, which is so many seconds east of UTC.
fn far_from(own_offset: i64) -> impl Iterator<Item = NamedZone> {
    FAR_ZONES.into_iter().filter(move |zone| zone.offset != own_offset)
}

pub fn far_zones(own_offset: i64) -> Vec<Zone> {
    far_from(own_offset).map(NamedZone::zone).collect()
}

/// Tries one of the [`far_zones`].
pub fn try_zone(diagnoser: &mut Diagnoser, zone: &Zone) -> Option<ProvenCause> {
    let named = FAR_ZONES.into_iter().find(|far| far.zone() == *zone)?;
    try_shifts(diagnoser, Cause::Timezone, &named.shift().trigger.to_string(), &[named.shift()])
}

pub fn other_zones(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    let zones: Vec<NamedZone> = far_from(diagnoser.hints.zone_offset).collect();
    let in_zones: Vec<Shift> = zones.iter().map(|zone| zone.shift()).collect();
    try_shifts(diagnoser, Cause::Timezone, "in far and half-hour zones", &in_zones)
        .or_else(|| try_zones_at_other_hours(diagnoser, &zones[..2]))
}

pub fn other_hours(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    // The hour is reached through the zone, so it would only show that cause again.
    if diagnoser.has_proven(&[Cause::Timezone]) {
        return None;
    }
    let at_hours = TIMES_OF_DAY.map(|time| Shift::to(time, diagnoser.hints.now));
    try_shifts(diagnoser, Cause::Clock, "at other hours of the day", &at_hours)
}

/// For a test that always fails here, and may have been written elsewhere.
pub fn zone_it_was_written_for(diagnoser: &mut Diagnoser) -> Option<ProvenCause> {
    diagnoser.begin_row(Cause::Timezone, "in other zones");
    let zones = FAR_ZONES.into_iter().rev().chain(POPULOUS_ZONES);
    let candidates: Vec<Conditions> = zones.map(|zone| Conditions::of(zone.zone())).collect();
    let observations = diagnoser.run(&candidates, Pace::Fresh);
    let passing = observations.iter().position(|observation| observation.outcome() == Outcome::Pass)?;
    let lead = Lead {
        trigger: Conditions::of(Zone::fixed(diagnoser.hints.zone_offset)),
        control: candidates[passing].clone(),
        failure_rate: 1.0,
    };
    confirm(diagnoser, Cause::Timezone, lead, Pace::Fresh)
}

/// Moving the offset changes both the zone and the hour, so a failure may be the doing of either.
pub(super) fn try_shifts(
    diagnoser: &mut Diagnoser,
    sought: Cause,
    what: &str,
    shifts: &[Shift],
) -> Option<ProvenCause> {
    diagnoser.begin_row(sought, what);
    let triggers: Vec<Conditions> = shifts.iter().map(|shift| shift.trigger.clone()).collect();
    let mut lead = diagnoser.screen(&triggers, 1, Pace::Fresh)?;
    let offset = shifts.iter().find(|shift| shift.trigger == lead.trigger)?.offset;
    let cause = if is_the_hour_to_blame(diagnoser, offset) { Cause::Clock } else { Cause::Timezone };
    if diagnoser.has_proven(&[cause]) {
        return None;
    }

    // A reproducer must hold at any time of day, so it has to name whichever of the two matters.
    let names_a_zone = lead.trigger.has::<Zone>();
    if cause == Cause::Clock && names_a_zone {
        lead.trigger = Conditions::of(LocalTime::from_seconds(diagnoser.hints.now / 1000 + offset));
    } else if cause == Cause::Timezone && !names_a_zone {
        lead.trigger = Conditions::of(Zone::fixed(offset / 60 * 60));
    }
    confirm(diagnoser, cause, lead, Pace::Fresh)
}

/// The hour is to blame if the test fails at two offsets a day apart, which share the hour, and not six hours off.
/// The offsets are fixed ones, as a named zone may have had another offset at the date that a test uses.
fn is_the_hour_to_blame(diagnoser: &mut Diagnoser, offset: i64) -> bool {
    let towards_utc = if offset > 0 { -HOUR_IN_SECONDS } else { HOUR_IN_SECONDS };
    let zones = [0, 24, 6].map(|hours| Conditions::of(Zone::fixed(offset + hours * towards_utc)));
    match &diagnoser.run(&zones, Pace::Fresh)[..] {
        [same, a_day_off, six_hours_off] => same.failed() && a_day_off.failed() && !six_hours_off.failed(),
        _ => false,
    }
}

/// Some tests only fail while the local date differs from the date in UTC.
fn try_zones_at_other_hours(diagnoser: &mut Diagnoser, zones: &[NamedZone]) -> Option<ProvenCause> {
    let now = diagnoser.hints.now;
    if !clock::can_fake_the_date(diagnoser, Cause::Timezone) {
        return None;
    }
    diagnoser.begin_row(Cause::Timezone, "in far zones at other hours");
    let tomorrow = clock::next_day(now, |_| true);
    let mut triggers = Vec::new();
    for zone in zones {
        for hour in [1, 10, 22] {
            triggers.push(clock::at(tomorrow + hour * HOUR + HOUR / 2).with(zone.zone()));
        }
    }
    let lead = diagnoser.screen(&triggers, 1, Pace::Fresh)?;
    let control = lead.trigger.clone().without::<Zone>();
    confirm(diagnoser, Cause::Timezone, Lead { control, ..lead }, Pace::Fresh)
}
