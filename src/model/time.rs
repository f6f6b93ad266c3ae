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
