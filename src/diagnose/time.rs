//! The date, the hour and the zone.

use super::inquest::{Inquest, Lead};
use super::scene::fixed_zone;
use super::{Found, Pace};
use crate::model::Millis;
use crate::model::diagnosis::{Cause, Trigger};
use crate::model::time::{DAY, Moment};

const HOUR: Millis = 3_600_000;
/// Far east, far west, on the half hour, and what CI has. None of them changes its clocks.
const ZONES: [(&str, i64); 4] =
    [("Pacific/Kiritimati", 14 * 3600), ("Pacific/Pago_Pago", -11 * 3600), ("Asia/Kolkata", 19_800), ("UTC", 0)];
const WITH_DST: &str = "America/New_York";

/// The start of the first day after `now` that fits, given its month, its day, and its weekday from Sunday.
fn next_day(now: Millis, fits: fn(i64, i64, i64) -> bool) -> Millis {
    let is_it = |day: &i64| {
        let (_, month, date) = Moment(day * DAY).civil();
        fits(month, date, (day + 4) % 7)
    };
    (now / DAY + 1..now / DAY + 3000).find(is_it).unwrap_or_default() * DAY
}

fn zone_named((name, offset): (&str, i64)) -> String {
    if std::path::Path::new("/usr/share/zoneinfo").join(name).exists() { name.into() } else { fixed_zone(offset) }
}

fn in_zone(zone: String) -> Trigger {
    Trigger { zone: Some(zone), ..Trigger::default() }
}

fn at(clock: Millis, zone: Option<&str>) -> Trigger {
    Trigger { clock: Some(Moment(clock)), zone: zone.map(Into::into), ..Trigger::default() }
}

pub fn clock(inquest: &mut Inquest) -> Found {
    if let Some(why) = inquest.lab.clock_obstacle() {
        return inquest.cannot(Cause::Clock, &format!("no other date was tried, because {why}"));
    }
    let now = inquest.hints.now / 1000 * 1000;
    let day = |fits| next_day(now, fits) - inquest.hints.zone_offset * 1000;
    let (noon, last_moment) = (12 * HOUR, DAY - 20);
    let dates = [
        day(|month, date, _| month != 12 && month != 7 && date == 31) + noon,
        day(|month, date, _| (month, date) == (2, 29)) + noon,
        day(|month, date, _| (month, date) == (12, 31)) + last_moment,
        day(|month, date, _| (month, date) == (1, 1)) + 30_000,
        day(|_, _, _| true) + last_moment,
        day(|_, _, _| true) + DAY - 60_000,
        day(|_, _, weekday| weekday == 0) + noon,
        day(|_, _, weekday| weekday == 6) + noon,
        now + 2 * 365 * DAY,
        now + 15 * 365 * DAY,
    ];
    // New York's clocks change at 2:00 on March's second Sunday and November's first.
    let spring = next_day(now, |month, date, weekday| month == 3 && weekday == 0 && (8..15).contains(&date));
    let autumn = next_day(now, |month, date, weekday| month == 11 && weekday == 0 && date < 8);
    let changes = [spring + 6 * HOUR + HOUR / 2, spring + 18 * HOUR, autumn + 5 * HOUR + HOUR / 2, autumn - 6 * HOUR];
    for (what, zone, clocks) in [
        ("at midnights, month ends and years ahead", None, &dates[..]),
        ("as the clocks change", Some(WITH_DST), &changes),
    ] {
        inquest.begin(Cause::Clock, what);
        let Some(lead) = inquest.screen(&Vec::from_iter(clocks.iter().map(|&clock| at(clock, zone))), 1, Pace::Fresh)
        else {
            continue;
        };
        // The control has a faked clock too, so that the faking cannot be the cause.
        let control = at(now, zone);
        if inquest.tally(&control, 2, Pace::Fresh).fails == 2 {
            return if zone.is_none() {
                inquest.cannot(Cause::Clock, "it also fails under libfaketime at today's date")
            } else {
                None
            };
        }
        if let Some(found) = inquest.confirm(Cause::Clock, Lead { control, ..lead }, Pace::Fresh) {
            return Some(found);
        }
    }
    None
}

/// The hour is the cause if it fails at that hour at two offsets a day apart, and not six hours off. A named
/// zone may have had another offset at the date that a test uses.
fn is_the_hour(inquest: &mut Inquest, offset: i64) -> bool {
    let towards_utc = if offset > 0 { -1 } else { 1 };
    let seen =
        inquest.run(&[0, 24, 6].map(|hours| in_zone(fixed_zone(offset + towards_utc * hours * 3600))), Pace::Fresh);
    seen[0].outcome.failed() && seen[1].outcome.failed() && !seen[2].outcome.failed()
}

pub fn zone(inquest: &mut Inquest) -> Found {
    let zones: Vec<_> = ZONES.into_iter().filter(|(_, offset)| *offset != inquest.hints.zone_offset).collect();
    let time_of_day = inquest.hints.now.rem_euclid(DAY) / 1000;
    let at_local = |seconds: i64| Trigger { local_time: Some(seconds.rem_euclid(86_400) as u32), ..Trigger::default() };
    let far = zones.iter().map(|&zone| (in_zone(zone_named(zone)), zone.1));
    let hours = [86_340, 60, 12 * 3600 + 60, 5 * 3600, 19 * 3600]
        .map(|time| (at_local(time), super::scene::offset_for(time, time_of_day)));
    for (what, variants) in
        [("in far and half-hour zones", Vec::from_iter(far)), ("at other hours of the day", hours.into())]
    {
        inquest.begin(Cause::Timezone, what);
        let Some(mut lead) = inquest.screen(&Vec::from_iter(variants.iter().map(|it| it.0.clone())), 1, Pace::Fresh)
        else {
            continue;
        };
        let offset = variants.iter().find(|it| it.0 == lead.trigger)?.1;
        let cause = if is_the_hour(inquest, offset) { Cause::Clock } else { Cause::Timezone };
        // A reproducer must hold at any time of day.
        lead.trigger = match (cause, &lead.trigger.zone) {
            (Cause::Clock, Some(_)) => at_local(time_of_day + offset),
            (Cause::Timezone, None) => in_zone(fixed_zone(offset / 60 * 60)),
            _ => lead.trigger,
        };
        if let Some(found) = inquest.confirm(cause, lead, Pace::Fresh) {
            return Some(found);
        }
    }
    inquest.lab.clock_obstacle().is_none().then_some(())?;
    inquest.begin(Cause::Timezone, "in far zones at other hours");
    let tomorrow = next_day(inquest.hints.now, |_, _, _| true);
    let both = zones
        .iter()
        .take(2)
        .flat_map(|&zone| [1, 10, 22].map(|hour| at(tomorrow + hour * HOUR + HOUR / 2, Some(&zone_named(zone)))));
    let lead = inquest.screen(&Vec::from_iter(both), 1, Pace::Fresh)?;
    inquest.confirm(
        Cause::Timezone,
        Lead { control: Trigger { zone: None, ..lead.trigger.clone() }, ..lead },
        Pace::Fresh,
    )
}

/// For a test that always fails here, and may have been written elsewhere.
pub fn kinder_zone(inquest: &mut Inquest) -> Found {
    inquest.begin(Cause::Timezone, "in other zones");
    let others = [
        ("Europe/Berlin", 3600),
        (WITH_DST, -5 * 3600),
        ("America/Los_Angeles", -8 * 3600),
        ("Asia/Shanghai", 8 * 3600),
    ];
    let zones: Vec<Trigger> = ZONES.into_iter().rev().chain(others).map(|zone| in_zone(zone_named(zone))).collect();
    let passing =
        inquest.run(&zones, Pace::Fresh).iter().position(|seen| seen.outcome == crate::model::Outcome::Pass)?;
    let trigger = in_zone(fixed_zone(inquest.hints.zone_offset));
    inquest.confirm(Cause::Timezone, Lead { trigger, control: zones[passing].clone(), rate: 1.0 }, Pace::Fresh)
}
