//! Reads and writes dates, times and spans of time, as they appear in reports, files and flags.

use super::Millis;
use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;
use regex::Regex;
use std::sync::LazyLock;

const SECOND: Millis = 1000;
const MINUTE: Millis = 60 * SECOND;
const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;
pub const WEEK: Millis = 7 * DAY;

const NANOS_PER_MILLI: i128 = 1_000_000;

/// Times are counted from here on the calendar, because a `jiff::Timestamp` cannot hold 9999-12-31, which people
/// write to mean "never".
const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// The spellings that test runners use beside ISO 8601, such as `2024/02/29 23:30:00 +0100 CET`.
static LOOSE_SPELLING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^
        (?<year>[0-9]{4}) [^0-9] (?<month>[0-9]{2}) [^0-9] (?<day>[0-9]{2})
        (?:
            [^0-9] (?<hour>[0-9]{2}) [:.-] (?<minute>[0-9]{2})
            (?: [:.-] (?<second> [0-9]{2} (?:[.,][0-9]{1,9})? ) [0-9]* )?
            \ * (?:UTC|GMT)? (?<offset> [+-][0-9]{2} (?: :?[0-9]{2} )? )?
            (?: [\ A-Za-z\[] .* )?  # The name of a zone is ignored.
        )? $";
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

/// Reads a date, with or without a time of day. A time without an offset is taken as UTC.
///
/// Returns `None` for a date that does not exist, and for one in 1970 or earlier, which comes from a clock that was
/// never set.
pub fn parse(text: &str) -> Option<Millis> {
    let text = text.trim();
    if text.is_empty() {
        return None;
    }
    parse_iso(text).or_else(|| parse_loose_spelling(text))
}

fn parse_iso(text: &str) -> Option<Millis> {
    let pieces = Pieces::parse(text).ok()?;
    if pieces.date().year() <= EPOCH.year() {
        return None;
    }
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    let offset_seconds = pieces.to_numeric_offset().map_or(0, |offset| offset.seconds());
    let since_epoch = local.duration_since(EPOCH) - SignedDuration::from_secs(offset_seconds.into());
    let nearest_milli = (since_epoch.as_nanos() + NANOS_PER_MILLI / 2) / NANOS_PER_MILLI;
    Millis::try_from(nearest_milli).ok()
}

/// Respells the text as ISO 8601, and reads that.
fn parse_loose_spelling(text: &str) -> Option<Millis> {
    let parts = LOOSE_SPELLING.captures(text)?;
    let part = |name, default| parts.name(name).map_or(default, |part| part.as_str());
    let date = format!("{}-{}-{}", &parts["year"], &parts["month"], &parts["day"]);
    let minute = part("minute", "00");
    let second = part("second", "00");
    let offset = part("offset", "Z");
    match part("hour", "00") {
        // The hour 24 is the first hour of the next day.
        "24" => Some(parse_iso(&format!("{date}T00:{minute}:{second}{offset}"))? + DAY),
        hour => parse_iso(&format!("{date}T{hour}:{minute}:{second}{offset}")),
    }
}

/// Reads a span of time such as `90d`, `12h` or `2w`.
pub fn parse_span(text: &str) -> Result<Millis, String> {
    for (suffix, unit) in [('s', SECOND), ('m', MINUTE), ('h', HOUR), ('d', DAY), ('w', WEEK)] {
        if let Some(number) = text.strip_suffix(suffix)
            && let Ok(number) = number.parse::<u32>()
        {
            return Ok(Millis::from(number) * unit);
        }
    }
    Err("give a number and a unit (s, m, h, d or w), such as 90d".into())
}

/// A point in time that is stored and shown as ISO 8601, in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Moment(pub Millis);

impl Moment {
    /// The date and time of day in UTC. A moment beyond the year 9999 gives the end of that year.
    pub fn utc(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_millis(self.0))
    }

    /// The date, such as `2026-01-31`.
    pub fn date(self) -> String {
        self.utc().date().to_string()
    }

    /// The time of day, such as `23:30:00`.
    pub fn clock(self) -> String {
        format!("{:.0}", self.utc().time())
    }
}

impl From<Moment> for String {
    fn from(moment: Moment) -> Self {
        format!("{:.3}Z", moment.utc())
    }
}

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse(&text).map(Self).ok_or_else(|| format!("`{text}` is no date such as 2026-01-31"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2024-02-29 at 23:30 UTC.
    const LEAP_NIGHT: Millis = 1_709_249_400_000;

    #[track_caller]
    fn assert_all_read_as(expected: Option<Millis>, spellings: &[&str]) {
        for spelling in spellings {
            assert_eq!(parse(spelling), expected, "{spelling}");
        }
    }

    #[test]
    fn a_written_moment_reads_back() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..2000 {
            let millis = rng.i64(400 * DAY..90_000 * DAY);
            assert_eq!(parse(&String::from(Moment(millis))), Some(millis));
        }
    }

    #[test]
    fn a_moment_is_written_in_utc_to_the_millisecond() {
        assert_eq!(String::from(Moment(LEAP_NIGHT)), "2024-02-29T23:30:00.000Z");
        assert_eq!(Moment(LEAP_NIGHT + 999).date(), "2024-02-29");
        assert_eq!(Moment(LEAP_NIGHT + 999).clock(), "23:30:00");
        assert_eq!(Moment(Millis::MAX).date(), "9999-12-31");
    }

    #[test]
    fn reads_the_spellings_of_one_moment() {
        let spellings = [
            "2024-02-29T23:30:00Z",
            " 2024-02-29T23:30:00 ",
            "2024-02-29 23:30:00 UTC",
            "2024-03-01T05:00:00+05:30",
            "2024-02-29T18:30:00.000-0500",
            "2024-03-01T01:30:00+02",
            "2024-03-01 00:30:00 +0100",
            "2024-03-01 00:30:00 +0100 CET",
            "2024-03-01T00:30:00+01:00[Europe/Paris]",
            "2024/02/29 23:30:00",
            "2024-02-29_23-30-00",
            "2024-02-29T23:30:00.000000000000Z",
        ];
        assert_all_read_as(Some(LEAP_NIGHT), &spellings);
    }

    #[test]
    fn reads_a_time_without_seconds() {
        let spellings = [
            "2024-02-29T23:30",
            "2024-02-29T23:30Z",
            "2024-03-01T05:00+05:30",
            "2024-02-29T18:30-05:00",
            "2024-02-29 18:30 -0500",
        ];
        assert_all_read_as(Some(LEAP_NIGHT), &spellings);
    }

    #[test]
    fn a_date_alone_is_its_midnight() {
        assert_all_read_as(Some(LEAP_NIGHT + 30 * MINUTE), &["2024-03-01", "2024/03/01", "2024-02-29T24:00:00Z"]);
        assert_eq!(Moment(parse("9999-12-31").unwrap()).date(), "9999-12-31");
    }

    #[test]
    fn a_fraction_is_rounded_to_the_millisecond() {
        assert_eq!(parse("2024-02-29T23:30:00.701246+00:00"), Some(LEAP_NIGHT + 701));
        assert_eq!(parse("2024-02-29T23:30:00,7016"), Some(LEAP_NIGHT + 702));
    }

    #[test]
    fn refuses_what_is_not_on_the_calendar() {
        let impossible = ["2026-02-31", "2025-02-29T10:00:00Z", "2026/04/31", "2026-00-10", "2026-01-31T25:00:00"];
        assert_all_read_as(None, &impossible);
        assert_all_read_as(None, &["", "yesterday", "2024-02-2é"]);
    }

    #[test]
    fn refuses_a_clock_that_was_never_set() {
        assert_all_read_as(None, &["1970-01-01T00:00:00", "0001-01-01T00:00:00Z"]);
    }

    #[test]
    fn a_span_needs_a_number_and_a_unit() {
        assert_eq!(parse_span("90d"), Ok(90 * DAY));
        assert_eq!(parse_span("2w"), Ok(14 * DAY));
        for text in ["90", "d", "-1h", "1.5h"] {
            assert!(parse_span(text).is_err(), "{text}");
        }
    }
}
