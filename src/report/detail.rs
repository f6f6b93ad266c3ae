//! Keeps the text of a failure within a fixed size, however much a test prints.

use std::ops::Range;

const MOST_BYTES: usize = 32 * 1024;
const KEPT_AT_START: usize = 8 * 1024;
const KEPT_AT_END: usize = 16 * 1024;
const KEPT_OF_RACE_REPORT: usize = 6 * 1024;
const GAP: &str = "\n[…]\n";

/// The line with which Go's race detector begins a report.
const RACE_HEADING: &str = "WARNING: DATA RACE";

/// Adds to a failure's text. Past the limit the middle is dropped, since both ends tend to matter. The first report
/// of a data race is kept wherever it is, because nothing else in the text says what raced.
pub fn append(text: &mut String, more: &str) {
    text.push_str(more);
    if text.len() <= MOST_BYTES {
        return;
    }
    let middle = KEPT_AT_START..text.len() - KEPT_AT_END;
    match race_report_start(text) {
        None => drop_part(text, middle),
        Some(race_start) => {
            let race_end = race_start + KEPT_OF_RACE_REPORT;
            // The later part goes first, so that the positions of the earlier one still hold.
            drop_part(text, race_end.max(middle.start)..middle.end);
            drop_part(text, middle.start..race_start.min(middle.end));
        }
    }
}

/// The text from the first report of a data race onwards, if it has one.
pub fn from_race_report(text: &str) -> Option<&str> {
    race_report_start(text).map(|start| &text[start..])
}

fn race_report_start(text: &str) -> Option<usize> {
    if text.len() < RACE_HEADING.len() {
        return None;
    }
    memchr::memmem::find(text.as_bytes(), RACE_HEADING.as_bytes())
}

fn drop_part(text: &mut String, part: Range<usize>) {
    if part.len() > GAP.len() {
        let whole_characters = text.floor_char_boundary(part.start)..text.floor_char_boundary(part.end);
        text.replace_range(whole_characters, GAP);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ends_and_a_race_report_survive_any_amount_of_output() {
        let race_report = format!("{RACE_HEADING}\n{}last frame\n", "  a frame\n".repeat(300));
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..200 {
            let before = "état\n".repeat(random.usize(..12_000));
            let after = "漢字\n".repeat(random.usize(..12_000));
            let output = format!("first\n{before}{race_report}{after}last\n");

            let mut text = String::new();
            let mut rest = output.as_str();
            let longest_piece = [100, 5000, 200_000][random.usize(..3)];
            while !rest.is_empty() {
                let (piece, later) = rest.split_at(rest.floor_char_boundary(random.usize(4..longest_piece)));
                append(&mut text, piece);
                rest = later;
            }

            assert!(text.len() <= MOST_BYTES);
            assert!(text.starts_with("first\n") && text.ends_with("last\n") && text.contains(&race_report));
        }
    }
}
