//! Records are kept by the week, so that old ones can go without rewriting any history.

use crate::model::Millis;
use crate::model::time::{self, DAY, Moment, WEEK};
use std::collections::BTreeSet;
use std::fmt;

/// With the week that has just begun, this is always more than 90 days.
const KEPT_WEEKS: usize = 14;

/// 1970 began on a Thursday.
const FIRST_MONDAY: Millis = 4 * DAY;

/// It is known by its first moment: a Monday's midnight in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Week(Millis);

impl Week {
    pub fn of(at: Millis) -> Self {
        Self(at - (at - FIRST_MONDAY).rem_euclid(WEEK))
    }

    /// The week that prints as `name`, if there is one.
    pub fn named(name: &str) -> Option<Self> {
        time::parse(name).map(Self::of).filter(|week| week.to_string() == name)
    }
}

impl fmt::Display for Week {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Moment(self.0).date())
    }
}

/// The latest of the weeks that have records. Counting weeks, rather than going by their age, keeps the history of a
/// quiet project, and keeps a machine with a wrong clock from deleting it all.
pub fn weeks_to_keep(weeks: impl IntoIterator<Item = Week>, now: Millis) -> BTreeSet<Week> {
    let mut past: BTreeSet<Week> = weeks.into_iter().collect();
    let future = past.split_off(&Week::of(now + WEEK));
    past.into_iter().rev().take(KEPT_WEEKS).chain(future).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_runs_from_monday_to_sunday() {
        let week_of = |moment| Week::of(time::parse(moment).unwrap()).to_string();
        assert_eq!(week_of("2027-01-03T23:59:59Z"), "2026-12-28");
        assert_eq!(week_of("2027-01-04T00:00:00Z"), "2027-01-04");
        assert!(Week::named("2027-01-04").is_some());
        assert_eq!((Week::named("2027-01-05"), Week::named("main")), (None, None));
    }

    #[test]
    fn no_clock_and_no_week_from_the_future_pushes_out_recent_weeks() {
        let weeks = |numbers: std::ops::Range<i64>| numbers.map(|number| Week::of(number * WEEK));
        let latest = BTreeSet::from_iter(weeks(106..120));
        assert_eq!(weeks_to_keep(weeks(100..120), 119 * WEEK), latest);
        assert_eq!(weeks_to_keep(weeks(100..120), 900 * WEEK), latest);
        assert!(weeks_to_keep(weeks(100..120).chain(weeks(500..520)), 119 * WEEK).is_superset(&latest));
    }
}
