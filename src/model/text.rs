//! Names, logs and reports are untrusted text. This is where they become safe to show.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Drops escape sequences, control characters and direction overrides. Keeps newlines; tabs become spaces.
pub fn clean(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match c {
            '\n' => out.push('\n'),
            '\t' => out.push_str("    "),
            '\x1b' => match chars.next_if(|&c| c != '\n') {
                Some('[') => {
                    while chars.next_if(|c| ('\x20'..='\x3f').contains(c)).is_some() {}
                    chars.next_if(|c| ('\x40'..='\x7e').contains(c));
                }
                Some(']') => while chars.next_if(|c| !matches!(c, '\x07' | '\x1b' | '\n')).is_some() {},
                _ => {}
            },
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {}
            c if c.is_control() => {}
            c => out.push(c),
        }
    }
    out
}

/// `clean`, but the sequences that only set a colour stay.
pub fn keeping_colours(text: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("\x1b[") {
        let end = after.find(|c: char| !c.is_ascii_digit() && c != ';').unwrap_or(after.len());
        let is_colour = after[end..].starts_with('m');
        let next = after.find('\x1b').unwrap_or(after.len());
        out += &clean(before);
        out += &if is_colour {
            format!("\x1b[{}m{}", &after[..end], clean(&after[end + 1..next]))
        } else {
            clean(&format!("\x1b[{}", &after[..next]))
        };
        rest = &after[next..];
    }
    out + &clean(rest)
}

/// `clean`, on one line.
pub fn one_line(text: &str) -> String {
    clean(text).replace('\n', " ")
}

/// The first line that says anything, cut to a length fit for a summary.
pub fn headline(text: &str) -> String {
    let line = text.lines().map(clean).find(|line| !line.trim().is_empty()).unwrap_or_default();
    fit(line.trim(), 300)
}

pub fn width(text: &str) -> usize {
    text.width()
}

/// Cuts the end off `text` so that it takes at most `columns`.
pub fn fit(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let kept: String = within(text.graphemes(true), columns.saturating_sub(1)).collect();
    if columns == 0 { kept } else { kept + "…" }
}

/// Cuts the start off instead, for paths and IDs, whose ends say the most.
pub fn fit_end(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let kept: Vec<&str> = within(text.graphemes(true).rev(), columns.saturating_sub(1)).collect();
    (columns > 0).then_some("…").into_iter().chain(kept.into_iter().rev()).collect()
}

/// `fit`, then filled with spaces to exactly `columns`.
pub fn pad(text: &str, columns: usize) -> String {
    let text = fit(text, columns);
    let gap = columns.saturating_sub(text.width());
    text + &" ".repeat(gap)
}

/// Breaks one line into lines of at most `columns`, at spaces where it can.
pub fn wrap(text: &str, columns: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text;
    loop {
        let room: usize = within(rest.graphemes(true), columns).map(str::len).sum();
        if room == rest.len() || room == 0 {
            lines.push(rest);
            return lines;
        }
        let space = if rest[room..].starts_with(' ') { Some(room) } else { rest[..room].rfind(' ') };
        let (line, next) = rest.split_at(space.filter(|&at| at > room / 2).unwrap_or(room));
        lines.push(line);
        rest = next.strip_prefix(' ').unwrap_or(next);
    }
}

fn within<'a>(graphemes: impl Iterator<Item = &'a str>, columns: usize) -> impl Iterator<Item = &'a str> {
    let mut used = 0;
    graphemes.take_while(move |grapheme| {
        used += grapheme.width();
        used <= columns
    })
}

/// `1 test`, `2 tests`.
pub fn count(number: impl std::fmt::Display, noun: &str) -> String {
    let number = number.to_string();
    let plural = match () {
        () if number == "1" => "",
        () if noun.ends_with('s') => "es",
        () => "s",
    };
    format!("{number} {noun}{plural}")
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
    fn wraps_at_spaces() {
        assert_eq!(wrap("poll for the condition", 12), ["poll for the", "condition"]);
        assert_eq!(wrap("", 5), [""]);
    }

    #[test]
    fn any_text_fits_any_width() {
        let pieces = ["a", " ", "漢", "e\u{301}", "👩‍🔬", "\x1b[", "\x1b]", "m", "\t", "\u{0}"];
        let mut rng = fastrand::Rng::with_seed(3);
        for _ in 0..2000 {
            let raw: String = (0..rng.usize(..20)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let (text, columns) = (one_line(&raw), rng.usize(..12));
            assert!(!text.chars().any(char::is_control));
            assert!(width(&fit(&text, columns)) <= columns && width(&fit_end(&text, columns)) <= columns);
            assert_eq!(width(&pad(&text, columns)), columns);
            assert_eq!(wrap(&text, columns).concat().replace(' ', ""), text.replace(' ', ""));
        }
    }
}
