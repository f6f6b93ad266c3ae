//! Which lines of a file are new, compared with an earlier version of it.

use anyhow::Result;
use std::ops::Range;

const EVERY_LINE: Range<u32> = 1..u32::MAX;

/// A set of line numbers, counted from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AddedLines {
    ranges: Vec<Range<u32>>,
}

impl AddedLines {
    /// The lines of `new` that are not in `old`, or every line if there is no old version. A change of line endings
    /// alone adds none.
    pub fn between(old: Option<&str>, new: &str) -> Result<Self> {
        let Some(old) = old else { return Ok(Self { ranges: Vec::from([EVERY_LINE]) }) };
        let old = with_unix_line_endings(old);
        let new = with_unix_line_endings(new);
        let mut options = git2::DiffOptions::new();
        options.context_lines(0).force_text(true).indent_heuristic(true);
        let patch = git2::Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?;
        let mut ranges = Vec::new();
        for index in 0..patch.num_hunks() {
            let (hunk, _line_count) = patch.hunk(index)?;
            ranges.push(hunk.new_start()..hunk.new_start() + hunk.new_lines());
        }
        Ok(Self { ranges })
    }

    /// Whether any of `lines` is in the set.
    pub fn overlap(&self, lines: Range<u32>) -> bool {
        self.ranges.iter().any(|added| added.start.max(lines.start) < added.end.min(lines.end))
    }
}

fn with_unix_line_endings(text: &str) -> String {
    text.lines().flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_added_lines_whatever_the_line_endings() {
        let added = AddedLines::between(Some("a\nb\nc"), "a\r\nnew\r\nb\r\nc\r\nlast\r\n").unwrap();
        let numbers: Vec<u32> = (1..=5).filter(|&line| added.overlap(line..line + 1)).collect();
        assert_eq!(numbers, [2, 5]);
    }

    #[test]
    fn a_deletion_adds_nothing() {
        let added = AddedLines::between(Some("a\nb\nc\n"), "a\nc\n").unwrap();
        assert!(!added.overlap(1..9));
    }
}
