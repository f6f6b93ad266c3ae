//! Short phrases that many subjects use: counts, commands, folders and times.

use crate::model::time::Moment;
use crate::model::{Millis, Tally, text};

const MINUTES_IN_AN_HOUR: i64 = 60;
const MINUTES_IN_A_DAY: i64 = 24 * MINUTES_IN_AN_HOUR;

/// The punctuation that no shell treats specially.
const SHELL_SAFE_PUNCTUATION: &str = "-_=/.,:+@%";

pub fn counters(tally: Tally) -> String {
    format!("pass {}  fail {}  error {}", tally.passes, tally.fails, tally.errors)
}

/// The failures out of the attempts that gave a result, such as `3/20`.
pub fn ratio(tally: Tally) -> String {
    format!("{}/{}", tally.fails, tally.observed())
}

/// A command as it can be pasted into a shell.
pub fn command(argv: &[String]) -> String {
    let words: Vec<String> = argv.iter().map(|word| shell_word(word)).collect();
    text::one_line(&words.join(" "))
}

/// Unlike `shell_words::quote`, this leaves `--name=value` bare, which keeps reproducers readable.
fn shell_word(word: &str) -> String {
    let is_safe = |character: char| character.is_alphanumeric() || SHELL_SAFE_PUNCTUATION.contains(character);
    if !word.is_empty() && word.chars().all(is_safe) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// Where a command runs. The path is relative to the repository's root.
pub fn folder(path: &str) -> String {
    if path.is_empty() { "in the repository's root".into() } else { format!("in {path}/") }
}

pub fn command_in_folder(argv: &[String], path: &str) -> String {
    format!("`{}` {}", command(argv), folder(path))
}

/// The time in UTC, to the minute.
pub fn date_and_time(time: Millis) -> String {
    Moment(time).utc().strftime("%Y-%m-%d %H:%M").to_string()
}

pub fn duration(millis: f64) -> String {
    let seconds = millis / 1000.0;
    if seconds < 1.0 {
        format!("{millis:.0} ms")
    } else if seconds < 120.0 {
        format!("{seconds:.1} s")
    } else {
        format!("{:.0} min", seconds / 60.0)
    }
}

/// An owner without an email address, for a column.
pub fn owner(owner: &str) -> String {
    text::one_line(owner.split(" <").next().unwrap_or_default())
}

/// How long ago something happened.
pub fn age(then: Millis, now: Millis) -> String {
    let minutes = now.saturating_sub(then) / 60_000;
    if minutes < 1 {
        "just now".into()
    } else if minutes < MINUTES_IN_AN_HOUR {
        format!("{minutes} min ago")
    } else if minutes < 2 * MINUTES_IN_A_DAY {
        format!("{} h ago", minutes / MINUTES_IN_AN_HOUR)
    } else {
        format!("{} days ago", minutes / MINUTES_IN_A_DAY)
    }
}

/// The index of the first line of a failure's output that quotes its message.
pub fn line_with_message(lines: &[&str], message: &str) -> Option<usize> {
    // Runners wrap and decorate long messages, so only the start is looked for.
    const COLUMNS_TO_MATCH: usize = 30;
    let shortened = text::fit(message, COLUMNS_TO_MATCH);
    let start = shortened.trim_end_matches('…');
    lines.iter().position(|line| line.contains(start))
}

/// Untrusted lines as text that is safe to print.
pub fn safe_lines(lines: &[String]) -> String {
    lines.iter().map(|line| text::one_line(line) + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_can_be_pasted() {
        let argv = ["go", "-count=1", "^a$", "it's", ""].map(String::from);
        assert_eq!(shell_words::split(&command(&argv)).unwrap(), argv);
    }

    #[test]
    fn times_take_the_unit_that_suits_them() {
        assert_eq!([999.0, 1000.0, 120_000.0].map(duration), ["999 ms", "1.0 s", "2 min"]);
        let ages = [-5, 0, 59, 60, 2879, 2880].map(|minutes| age(0, minutes * 60_000));
        assert_eq!(ages, ["just now", "just now", "59 min ago", "1 h ago", "47 h ago", "2 days ago"]);
    }
}
