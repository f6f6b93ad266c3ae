//! Times and spans as reports and people write them.

use super::Millis;

/// ISO 8601 and its near misses. Without a zone it is taken as UTC. A clock that was never set gives `None`.
pub fn parse(text: &str) -> Option<Millis> {
    let text = text.trim();
    let number =
        |range: std::ops::Range<usize>, most| text.get(range)?.parse::<i64>().ok().filter(|it| (0..=most).contains(it));
    let (year, month, day) = (number(0..4, 9999).filter(|&it| it > 1970)?, number(5..7, 12)?, number(8..10, 31)?);
    let clock =
        if text.len() == 10 { 0 } else { number(11..13, 24)? * 3600 + number(14..16, 59)? * 60 + number(17..19, 60)? };
    let rest = text.get(19..).unwrap_or_default();
    let (fraction, zone) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(rest.len()));
    let digits = zone.trim().get(1..).unwrap_or_default().replace(':', "");
    let offset =
        format!("{digits:0<4}").parse::<u16>().map_or(0, |it| i64::from(it / 100) * 3600 + i64::from(it % 100) * 60);
    // Counting from March puts the leap day at the end of the year.
    let (year, month) = if month <= 2 { (year - 1, month + 9) } else { (year, month - 3) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    let seconds = days * 86_400 + clock + if zone.trim().starts_with('-') { offset } else { -offset };
    Some(seconds * 1000 + (fraction.parse::<f64>().unwrap_or(0.0).fract() * 1000.0).round() as i64)
}

pub const DAY: Millis = 86_400_000;

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}

/// A time that is written as ISO 8601, in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Moment(pub Millis);

impl Moment {
    /// The year, month and day.
    pub fn civil(self) -> (i64, i64, i64) {
        let days = self.0.div_euclid(DAY) + 719_468;
        let (era, day) = (days.div_euclid(146_097), days.rem_euclid(146_097));
        let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
        let day = day - (365 * year + year / 4 - year / 100);
        let month = (5 * day + 2) / 153;
        (era * 400 + year + month / 10, (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1)
    }

    pub fn date(self) -> String {
        let (year, month, day) = self.civil();
        format!("{year:04}-{month:02}-{day:02}")
    }

    pub fn clock(self) -> String {
        let seconds = self.0.rem_euclid(DAY) / 1000;
        format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}

impl From<Moment> for String {
    fn from(it: Moment) -> Self {
        format!("{}T{}.{:03}Z", it.date(), it.clock(), it.0.rem_euclid(1000))
    }
}

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse(&text).map(Self).ok_or_else(|| format!("`{text}` is no date such as 2026-01-31"))
    }
}

/// `90d`, `12h`, `2w`.
pub fn parse_span(text: &str) -> Result<Millis, String> {
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("w", 604_800)];
    let span = units
        .iter()
        .find_map(|(unit, seconds)| Some(Millis::from(text.strip_suffix(unit)?.parse::<u32>().ok()?) * seconds * 1000));
    span.ok_or_else(|| "give a number and a unit (s, m, h, d or w), such as 90d".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_moment_reads_back() {
        let mut rng = fastrand::Rng::with_seed(8);
        for at in (0..2000).map(|_| rng.i64(400 * DAY..90_000 * DAY)) {
            assert_eq!(parse(&String::from(Moment(at))), Some(at));
        }
    }

    #[test]
    fn reads_the_spellings_of_one_moment() {
        for text in [
            "2024-02-29T23:30:00Z",
            "2024-02-29 23:30:00 UTC",
            "2024-03-01T05:00:00+05:30",
            "2024-02-29T18:30:00.000-0500",
            "2024-03-01T01:30:00+02",
        ] {
            assert_eq!(parse(text), Some(1_709_249_400_000), "{text}");
        }
        assert_eq!(parse("2026-12-25T05:14:54.701246+00:00"), Some(1_798_175_694_701));
        assert_eq!([parse("1970-01-01T00:00:00"), parse("yesterday"), parse("2024-02-2é")], [None; 3]);
    }
}
