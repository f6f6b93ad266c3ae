//! Makes untrusted text (names, logs and reports) safe to show, and fits text to the columns of a terminal.

use std::fmt::Display;
use textwrap::{WordSeparator, WordSplitter, WrapAlgorithm};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

const ESCAPE: char = '\x1b';
/// How the escape sequences that set a colour or move the cursor begin.
const CONTROL_SEQUENCE: &str = "\x1b[";
const TAB_AS_SPACES: &str = "    ";
const ELLIPSIS: &str = "…";
const HEADLINE_COLUMNS: usize = 300;

/// Drops escape sequences, control characters and direction overrides. Newlines stay, and tabs become spaces.
pub fn clean(text: &str) -> String {
    sanitise(text, Colours::Drop)
}

/// Like [`clean`], but keeps the escape sequences that only set a colour or a style.
pub fn keeping_colours(text: &str) -> String {
    sanitise(text, Colours::Keep)
}

#[derive(Clone, Copy, PartialEq)]
enum Colours {
    Keep,
    Drop,
}

/// Cleans the stretches between the colour sequences. Colours are nearly all the escapes in a log, so most stretches
/// need no terminal parser, which is many times slower than copying.
fn sanitise(text: &str, colours: Colours) -> String {
    let mut cleaned = String::with_capacity(text.len());
    let mut stretch_start = 0;
    for (offset, _) in text.match_indices(ESCAPE) {
        if let Some(colour) = leading_colour(&text[offset..]) {
            push_without_escapes(&mut cleaned, &text[stretch_start..offset]);
            if colours == Colours::Keep {
                cleaned.push_str(colour);
            }
            stretch_start = offset + colour.len();
        }
    }
    push_without_escapes(&mut cleaned, &text[stretch_start..]);
    cleaned
}

/// The colour sequence, such as `ESC[1;31m`, with which `text` begins.
fn leading_colour(text: &str) -> Option<&str> {
    let parameters = text.strip_prefix(CONTROL_SEQUENCE)?;
    let command = parameters.trim_start_matches(|character| matches!(character, '0'..='9' | ';'));
    let rest = command.strip_prefix('m')?;
    Some(&text[..text.len() - rest.len()])
}

fn push_without_escapes(cleaned: &mut String, text: &str) {
    if !text.contains(ESCAPE) {
        push_printable(cleaned, text);
        return;
    }
    // Each line is stripped by itself, so that a sequence which is never closed cannot swallow the rest of a log.
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            cleaned.push('\n');
        }
        if line.contains(ESCAPE) {
            // The library would drop tabs.
            push_printable(cleaned, &strip_ansi_escapes::strip_str(line.replace('\t', TAB_AS_SPACES)));
        } else {
            push_printable(cleaned, line);
        }
    }
}

/// Appends the text with spaces for its tabs, and without its other unprintable characters.
fn push_printable(cleaned: &mut String, text: &str) {
    let mut copied_up_to = 0;
    for (offset, unprintable) in text.match_indices(is_unprintable) {
        cleaned.push_str(&text[copied_up_to..offset]);
        if unprintable == "\t" {
            cleaned.push_str(TAB_AS_SPACES);
        }
        copied_up_to = offset + unprintable.len();
    }
    cleaned.push_str(&text[copied_up_to..]);
}

fn is_unprintable(character: char) -> bool {
    match character {
        ' '..='~' | '\n' => false,
        _ => character.is_control() || overrides_direction(character),
    }
}

/// Whether the character makes a terminal show what follows in another order than it is written.
fn overrides_direction(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Like [`clean`], but newlines become spaces.
pub fn one_line(text: &str) -> String {
    clean(text).replace('\n', " ")
}

/// The first line that is not blank, cleaned and cut to a length fit for a summary.
pub fn headline(text: &str) -> String {
    let line = text.lines().map(clean).find(|line| !line.trim().is_empty()).unwrap_or_default();
    fit(line.trim(), HEADLINE_COLUMNS)
}

/// How many columns of a terminal the text takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// Cuts the end off `text`, so that it takes at most `columns`. An ellipsis marks the cut.
pub fn fit(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let Some(room) = columns.checked_sub(ELLIPSIS.width()) else { return String::new() };
    let kept = bytes_that_fit(text.graphemes(true), room);
    format!("{}{ELLIPSIS}", &text[..kept])
}

/// Cuts the start off `text`, so that it takes at most `columns`. It suits paths and IDs, whose ends say the most.
pub fn fit_end(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let Some(room) = columns.checked_sub(ELLIPSIS.width()) else { return String::new() };
    let kept = bytes_that_fit(text.graphemes(true).rev(), room);
    format!("{ELLIPSIS}{}", &text[text.len() - kept..])
}

/// The length in bytes of as many of the graphemes as fit in `columns`.
fn bytes_that_fit<'a>(graphemes: impl Iterator<Item = &'a str>, columns: usize) -> usize {
    let mut bytes = 0;
    let mut used_columns = 0;
    for grapheme in graphemes {
        used_columns += grapheme.width();
        if used_columns > columns {
            break;
        }
        bytes += grapheme.len();
    }
    bytes
}

/// Cuts `text`, or fills it with spaces, so that it takes exactly `columns`.
pub fn pad(text: &str, columns: usize) -> String {
    let text = fit(text, columns);
    let gap = columns.saturating_sub(text.width());
    text + &" ".repeat(gap)
}

/// Breaks one line into rows of at most `columns`, at spaces where it can.
///
/// There is always at least one row, and each is a slice of `line`, so a caller can tell where in the line it lies.
pub fn wrap(line: &str, columns: usize) -> Vec<&str> {
    if line.width() <= columns {
        return vec![line];
    }
    // Hyphens are no place to break: they are part of flags, paths and the names of rules.
    let options = textwrap::Options::new(columns)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    let mut rows = Vec::new();
    let mut rest = line;
    for row in textwrap::wrap(line, options) {
        // An indent before a word that fills a row by itself comes back as an empty row.
        if !row.is_empty()
            && let Some(start) = rest.find(row.as_ref())
        {
            let end = start + row.len();
            rows.push(&rest[start..end]);
            rest = &rest[end..];
        }
    }
    if rows.is_empty() {
        rows.push(&line[..0]);
    }
    rows
}

/// A number with its noun: `1 test`, `2 tests`, `2 passes`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    let ending = if number == "1" {
        ""
    } else if noun.ends_with('s') {
        "es"
    } else {
        "s"
    };
    format!("{number} {noun}{ending}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removes_what_a_terminal_would_obey() {
        assert_eq!(clean("\x1b[31mred\x1b[0m\x07 \x1b]0;title\x07ok\r\n\u{9b}\u{202e}x"), "red ok\nx");
        assert_eq!(clean("\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\"), "link");
    }

    #[test]
    fn tabs_become_spaces_with_or_without_colour() {
        assert_eq!(clean("a\tb\n\x1b[1m\tc"), "a    b\n    c");
    }

    #[test]
    fn a_sequence_that_is_never_closed_ends_with_its_line() {
        for opening in ["\x1b", "\x1b[3", "\x1b]0;title", "\x1bP"] {
            assert_eq!(clean(&format!("one{opening}\ntwo\n")), "one\ntwo\n", "{opening:?}");
        }
    }

    #[test]
    fn colours_can_stay_while_other_sequences_go() {
        assert_eq!(keeping_colours("\x1b[2J\x1b[1;31mred\x1b[m\x1b[3A\x07!"), "\x1b[1;31mred\x1b[m!");
    }

    #[test]
    fn the_headline_is_the_first_line_with_words() {
        assert_eq!(headline("\n\x1b[0m \n  \x1b[31mexpected 1\x1b[0m\r\ngot 2"), "expected 1");
        assert_eq!(width(&headline(&"x".repeat(1000))), HEADLINE_COLUMNS);
    }

    #[test]
    fn an_ellipsis_marks_the_cut() {
        assert_eq!(fit("tests/pay.py", 7), "tests/…");
        assert_eq!(fit_end("tests/pay.py", 7), "…pay.py");
    }

    #[test]
    fn wraps_at_spaces() {
        assert_eq!(wrap("poll for the condition", 12), ["poll for the", "condition"]);
        assert_eq!(wrap("  see hard-sleep", 12), ["  see", "hard-sleep"]);
        assert_eq!(wrap("  abcdefgh", 5), ["abcde", "fgh"]);
        assert_eq!(wrap("", 5), [""]);
    }

    #[test]
    fn any_text_fits_any_width() {
        let pieces = ["a", " ", "漢", "e\u{301}", "👩‍🔬", "\x1b[", "\x1b]", "m", "\t", "\u{0}"];
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let raw: String = (0..rng.usize(..20)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let text = one_line(&raw);
            let columns = rng.usize(..12);
            assert!(!text.chars().any(char::is_control));
            assert!(width(&fit(&text, columns)) <= columns);
            assert!(width(&fit_end(&text, columns)) <= columns);
            assert_eq!(width(&pad(&text, columns)), columns);

            let rows = wrap(&text, columns);
            assert_eq!(rows.concat().replace(' ', ""), text.replace(' ', ""));
            assert!(columns < 2 || rows.iter().all(|row| width(row) <= columns), "{rows:?}");
        }
    }
}
